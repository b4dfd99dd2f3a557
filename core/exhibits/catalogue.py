"""The table of exhibits. A page, a command and a stored report all ask for one by name and plain parameters."""

import inspect
import tomllib
from collections.abc import Callable
from functools import cache
from typing import Any, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from core.base import ASSETS
from core.errors import InputError, require_choice
from core.exhibits.exhibit import Exhibit, Sources
from core.exhibits.files import checks, receipt
from core.exhibits.happened import casualties, overview, target, trends
from core.exhibits.publishing import published, require_publishable
from core.exhibits.schemes import appraisal, evaluation
from core.exhibits.story import chapters, summary
from core.exhibits.where import crashes, districts, hotspots, one_district, one_site, sites
from core.exhibits.why import (
    comparisons,
    dependence,
    explanations,
    factors,
    findings,
    odds,
    performance,
    whatif,
)
from core.language import say, translate
from core.records.dataset import Selection
from core.records.ids import DISTRICT
from core.spec import Spec

EXHIBITS: dict[str, Callable[..., Exhibit]] = {
    "summary": summary.summary,
    "chapter": chapters.chapter,
    "findings": findings.key_findings,
    "change": trends.change,
    "trend": trends.trend,
    "severity": overview.severity,
    "timing": overview.timing,
    "week": overview.week,
    "crosstab": overview.crosstab,
    "target": target.target,
    "casualties": casualties.casualties,
    "age-and-sex": casualties.age_and_sex,
    "age-group": casualties.age_group,
    "collisions": casualties.collisions,
    "receipt": receipt.receipt,
    "fields": receipt.fields,
    "excluded": receipt.excluded,
    "coverage": checks.coverage,
    "blank-fields": checks.blank_fields,
    "recording-steps": checks.steps,
    "district-map": districts.district_map,
    "ranking": districts.ranking,
    "funnel": districts.funnel,
    "change-map": districts.change_map,
    "district-trend": one_district.district_trend,
    "district-profile": one_district.district_profile,
    "hexagon-map": hotspots.hexagon_map,
    "hot-spots": hotspots.hot_spot_list,
    "heat-map": hotspots.heat_map,
    "crash-map": crashes.crash_map,
    "crash-list": crashes.crash_table,
    "sites": sites.site_list,
    "site-check": sites.site_check,
    "site": one_site.site,
    "scheme-effect": evaluation.scheme_effect,
    "scheme-split": evaluation.scheme_split,
    "scheme-table": evaluation.scheme_table,
    "appraisal": appraisal.appraisal,
    "speed-change": appraisal.speed_change,
    "severe-share": factors.severe_share,
    "odds-ratios": odds.odds_ratios,
    "contrasts": odds.contrasts,
    "associations": factors.associations,
    "inflation": factors.inflation,
    "rankings": factors.rankings,
    "rules": factors.rules,
    "scores": performance.scores,
    "per-level": performance.per_level,
    "confusion": performance.confusion,
    "curve": performance.curve,
    "model-card": performance.card,
    "comparison": comparisons.comparison_grid,
    "comparison-table": comparisons.comparison_table,
    "sweep": comparisons.sweep,
    "training-time": comparisons.training_time,
    "leakage": comparisons.leakage,
    "importance": explanations.importance,
    "top-ten": explanations.top_ten,
    "beeswarm": explanations.beeswarm,
    "dependence": dependence.dependence,
    "waterfall": explanations.waterfall,
    "scenarios": whatif.scenarios,
    "what-moved": whatif.what_moved,
    "field-sweep": whatif.field_sweep,
    "all-crashes": whatif.all_crashes,
}


_PERIODS = ("before", "after")


class Request(Spec):
    """How an exhibit is made, apart from the dataset: enough to make it again from next month's."""

    name: str
    parameters: dict[str, Any] = {}
    selection: Selection = Selection()
    model: str | None = None
    comparison: str | None = None

    def following(self, selection: Selection) -> Request:
        """On another selection, without the periods and places that belonged to the old one."""
        own, districts = dict(self.parameters), selection.values.get(DISTRICT)
        if selection.period != self.selection.period:
            # A what-if has a `before` and an `after` too, which are cases and not periods.
            own = {name: each for name, each in own.items() if name not in _PERIODS or isinstance(each, dict)}
        if districts != self.selection.values.get(DISTRICT):
            own.pop("region", None)
        if districts and own.get(DISTRICT, districts[0]) not in districts:
            own[DISTRICT] = districts[0]
        return self.but(selection=selection, parameters=own)


def make(name: str, sources: Sources, /, **parameters: Any) -> Exhibit:
    """One of the `EXHIBITS`: a title, a figure, its table and a caption. Units are in the table's headings.

    >>> core.make("severity", core.Sources(core.sample())).title
    '27.2% of urban crashes and 52.2% of rural crashes were severe'
    """
    require_choice(t"exhibit", name, EXHIBITS)
    wanted = _parameters(name)
    for key in parameters:
        require_choice(t"“{name}” setting", key, wanted)
    if lacking := [key for key, (_, needed) in wanted.items() if needed and key not in parameters]:
        raise InputError(t"The exhibit “{name}” needs the setting “{lacking[0]}”.")
    try:
        checked = {
            key: wanted[key][0].validate_python(value, context=sources.dataset.glossary)
            for key, value in parameters.items()
        }
    except ValidationError as error:
        given = str(error.errors()[0]["input"])
        raise InputError(t"“{given}” will not do as a setting of “{name}”.") from error
    require_publishable(name, sources)
    found, gravest = published(name, EXHIBITS[name](sources, **checked), sources), sources.dataset.gravest_only
    if (costs := sources.dataset.costs) and (name == "appraisal" or "cost" in map(str, checked.values())):
        found.caption += f" {say(costs.describe())}"
    if (
        gravest
        and name != "findings"
        and (".why." in EXHIBITS[name].__module__ or name in ("funnel", "district-profile"))
    ):
        # A share of such crashes would be read as a share of all.
        return found.titled(say(t"{found.title} ({gravest} crashes only)"))
    return found


def method_of(name: str) -> str:
    """How an exhibit is worked out, with the technical names. Blank where its note says all."""
    return translate(_methods().get(name, ""))


@cache
def _methods() -> dict[str, str]:
    return tomllib.loads((ASSETS / "templates" / "methods.toml").read_text(encoding="utf-8"))


@cache
def _parameters(name: str) -> dict[str, tuple[TypeAdapter[Any], bool]]:
    """Each parameter's checker, and whether it must be given."""
    found: dict[str, tuple[TypeAdapter[Any], bool]] = {}
    for each in list(inspect.signature(EXHIBITS[name]).parameters.values())[1:]:
        if each.kind is each.VAR_KEYWORD:
            shared = get_type_hints(get_args(each.annotation)[0], include_extras=True)
            found |= {key: (TypeAdapter(kind), False) for key, kind in shared.items()}
        else:
            found[each.name] = TypeAdapter(each.annotation), each.default is each.empty
    return found
