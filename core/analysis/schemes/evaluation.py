"""Did the schemes work? Each is set against untreated places in its area, over its own months."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.sparse.csgraph import connected_components

from core.analysis.measures import Tally, tally
from core.analysis.periods import coverage
from core.analysis.schemes.effect import Effect
from core.analysis.schemes.untreated import forecast, like_places
from core.errors import UnsupportedError, require_choice
from core.records.dataset import Dataset
from core.records.dataset.schemes import Scheme
from core.records.ids import DATE, DISTRICT, KM, LON, ROAD

FEWEST_BEFORE, MOST_MONTHS = 6, 60
_OWN_TREND = 3000  # Crashes, from which a district gives its own trend.
SOUGHT = 0.2
"""The fall for which `years_to_tell` is given."""
_POWER = 2.8  # Standard errors: a test at 5% with a power of 80%.


@dataclass(frozen=True, eq=False)
class Evaluation:
    label: str
    table: pd.DataFrame
    """By name: `before`, `after`, `pro_rata`, `with_trend`, `expected`, `variance`, `shared` and `years` after.
    """
    by_year: pd.DataFrame
    """`observed` and `expected`, by whole years from the works: -1 is the last before, and 1 the first after.
    """
    left_out: dict[str, str]
    """By name, the reason."""
    clump: float

    def effect(self, name: str | None = None) -> Effect:
        """Of one scheme, or of all."""
        own = self.table.loc[[name]].sum() if name else self.table.sum()
        return Effect(own["after"], own["expected"], own["variance"] + own["shared"] ** 2, self.clump)

    @property
    def naive_ratio(self) -> float:
        """After against before, month for month."""
        return self.table["after"].sum() / (self.table["pro_rata"].sum() or np.nan)

    @property
    def years_to_tell(self) -> float | None:
        """How many more would show the `SOUGHT` fall, if waiting can."""
        effect, yearly = self.effect(), (self.table["expected"] / self.table["years"]).sum()
        room = (np.log(1 - SOUGHT) / _POWER) ** 2 - effect.variance / effect.expected**2
        return max((self.clump / (1 - SOUGHT) / room - effect.expected) / yearly, 0) if room > 0 else None


def evaluate(
    dataset: Dataset, schemes: Sequence[Scheme], count: str = "crashes", others: Sequence[Scheme] = ()
) -> Evaluation:
    """Schemes that share crashes are judged as one. `others` are not judged, but are not untreated either."""
    dataset.require(DATE)
    # The untreated places and the years before are needed, whatever place and period are selected.
    records = dataset.whole.select(dataset.selection.but(place=None, start=None, end=None))
    every = list(dict.fromkeys([*schemes, *others]))
    for place in (each.place for each in every):
        records.require(*([ROAD, KM] if place.km else [ROAD] if place.road else [LON]))
    held = [np.flatnonzero(each.place.holds(records.__getitem__)) for each in every]
    treated, counted = np.isin(np.arange(len(records)), np.concatenate(held)), tally(records, count)
    rows, years, left_out = {}, [], {}
    for group in _overlapping(held):
        if group[0] >= len(schemes):
            continue
        name, own = " + ".join(every[at].place.name for at in group), np.zeros(len(records), bool)
        own[np.concatenate([held[at] for at in group])] = True
        try:
            rows[name], yearly = _judge(records, counted, [every[at] for at in group], own, treated)
            years.append(yearly)
        except UnsupportedError as error:
            left_out[name] = str(error)
    if not rows:
        name, reason = next(iter(left_out.items()))
        raise UnsupportedError(t"No scheme can be judged. {name}: {reason}")
    by_year = pd.concat(years).groupby(level=0).sum()
    return Evaluation(counted.label, pd.DataFrame.from_dict(rows, "index"), by_year, left_out, counted.clump)


def _overlapping(held: list[np.ndarray]) -> list[np.ndarray]:
    """The positions of the schemes in each group that shares crashes."""
    pairs = pd.DataFrame(
        {"crash": np.concatenate(held), "scheme": np.repeat(range(len(held)), list(map(len, held)))}
    )
    links = np.zeros((len(held),) * 2, bool)
    links[pairs["scheme"], pairs.groupby("crash")["scheme"].transform("first")] = True
    count, group = connected_components(links, directed=False)
    return [np.flatnonzero(group == each) for each in range(count)]


def _judge(
    records: Dataset, counted: Tally, schemes: list[Scheme], own: np.ndarray, treated: np.ndarray
) -> tuple[dict[str, float], pd.DataFrame]:
    if not own.any():
        raise UnsupportedError(t"No crash is recorded there. Check its position and radius.")
    area, near = records, np.ones(len(records), bool)
    if DISTRICT in records and len(district := records[DISTRICT][own].mode()):
        if (within := (records[DISTRICT] == district[0]).to_numpy()).sum() >= _OWN_TREND:
            near = within
        # Months in which its district is missing are no evidence.
        area = records.whole.select(records.selection.only(DISTRICT, district[0]))
    months = coverage(area).query("whole and days > 0").index.asi8
    start = pd.Period(min(each.started for each in schemes), "M").ordinal
    end = pd.Period(max(each.finished for each in schemes), "M").ordinal
    early, late = months[months < start][-MOST_MONTHS:], months[months > end][:MOST_MONTHS]
    if len(early) < FEWEST_BEFORE:
        raise UnsupportedError(t"The records hold under {FEWEST_BEFORE} whole months before its works.")
    if not len(late):
        raise UnsupportedError(t"The records hold no whole month after its works yet.")
    month = records.remember(
        "months", lambda: records[DATE].to_numpy().astype("datetime64[M]").astype(np.int64)
    )
    before, after = np.isin(month, early), np.isin(month, late)
    if not (own & before).any():
        raise UnsupportedError(t"No crash is recorded there before its works, so there was nothing to reduce.")

    unit = like_places(records, schemes[0].place, own)
    untreated = (unit >= 0) & near & ~np.isin(unit, unit[treated])
    amounts = np.ones(len(records)) if counted.amounts is None else counted.amounts.astype(float)
    found = forecast(
        records, np.where(own, 0, np.where(untreated, unit + 1, -1)), amounts / counted.clump, before, after
    )
    year = np.where(before, (month - start) // 12, (month - end - 1) // 12 + 1)
    sums = (
        pd.DataFrame({"observed": amounts * own, "usual": amounts * untreated})[before | after]
        .groupby(year[before | after])
        .sum()
    )
    first, later = sums[sums.index < 0].sum(), sums[sums.index > 0].sum()
    scale = np.where(sums.index < 0, found.usual / max(first["usual"], 1), found.expected / later["usual"])
    row = {
        "before": first["observed"],
        "after": later["observed"],
        "pro_rata": first["observed"] * len(late) / len(early),
        "with_trend": first["observed"] * later["usual"] / max(first["usual"], 1),
        "expected": found.expected * counted.clump,
        "variance": found.variance * counted.clump**2,
        "shared": found.shared * counted.clump,
        "years": len(late) / 12,
    }
    return row, sums[["observed"]].assign(expected=sums["usual"] * scale * counted.clump)


def evaluation_of(
    dataset: Dataset, count: str, type: str | None = None, scheme: str | None = None
) -> Evaluation:
    """Of the dataset's schemes: all, those of one type, or one."""
    if not (every := dataset.schemes.items):
        raise UnsupportedError(t"This needs schemes. Add them on the Schemes page.")
    if type:
        require_choice(t"type of scheme", type, dict.fromkeys(each.type for each in every if each.type))
    if scheme:
        require_choice(t"scheme", scheme, [each.place.name for each in every])
    chosen = [each for each in every if (not type or each.type == type) and scheme in (None, each.place.name)]
    if not chosen:
        raise UnsupportedError(t"“{scheme}” is not of that type.")
    return dataset.remember(
        ("evaluation", count, type, scheme), lambda: evaluate(dataset, chosen, count, every)
    )
