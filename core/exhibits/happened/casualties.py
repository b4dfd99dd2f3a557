"""Who was hurt, and in which crashes?"""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any

import numpy as np
import pandas as pd

from core.analysis.casualties import (
    AGES,
    CHILDREN_UNDER,
    OLDER_FROM,
    OTHER_PARTY,
    UNRECORDED,
    breakdown,
    has_ages,
)
from core.analysis.measures import MEASURES, label_of
from core.errors import UnsupportedError, require_choice
from core.exhibits import charts
from core.exhibits.draw.charts import Figure, Trace
from core.exhibits.draw.palette import SERIES, severity_colours
from core.exhibits.exhibit import Exhibit, Sources, caption, headed
from core.language import Text, figure, lower_first, say
from core.records.dataset import Dataset
from core.records.dataset.people import counted_user
from core.records.ids import AGE, CASUALTIES, PARTIES, ROAD_USER, SEX
from core.records.profiles import bundled_names, bundled_profile

_TRAVELLING = {
    **{"pedestrian": t"on foot", "cyclist": t"cycling", "motorcyclist": t"on motorcycles"},
    **{"car-occupant": t"in cars", "goods": t"in vans or lorries", "bus": t"in buses or coaches"},
}
_MOST_PANELS = 4


def casualties(sources: Sources, by: list[str] | str = ROAD_USER, ages: tuple[int, ...] = AGES) -> Exhibit:
    """The people hurt, by their own severity and any fields."""
    dataset, by = sources.dataset, fields_named(sources.dataset, [by] if isinstance(by, str) else by)
    table = _table(dataset, by, ages)
    count, who = _gravest(dataset, table)
    first = table[count].groupby(level=0, sort=False).sum()
    total, (top, most) = int(first.sum()), _largest(first)
    title = (
        t"{total} {who}, by {[lower_first(_label(dataset, each)) for each in by]:and}"
        if by
        else t"{total} {who}"
    )
    if top and by[0] == ROAD_USER and (way := way_of(dataset, top)):
        title = t"Of {total} {who}, the most were {way}: {most}"
    elif top:
        title = t"Of {total} {who}, the most come under “{_label(dataset, by[0])}: {top}”: {most}"
    return Exhibit(
        title, _rows(dataset, table, by), _caption(dataset, table), _bars(dataset, table), *_lacks(dataset, by)
    )


def age_and_sex(sources: Sources, count: str | None = None, ages: tuple[int, ...] = AGES) -> Exhibit:
    """A pyramid of one count."""
    dataset = sources.dataset
    if dataset.holder(AGE) is dataset:
        raise UnsupportedError(
            t"This needs each casualty's age, which “{dataset.name}” lacks. {_stored_without(dataset)}"
        )
    table, order = _table(dataset, [AGE, SEX], ages), breakdown(dataset, [AGE], ages).index.get_level_values(0)
    count, who = _gravest(dataset, table, count)
    grid = table[count].unstack(fill_value=0, sort=False).reindex(order, fill_value=0)
    known = grid.drop(index=say(UNRECORDED), errors="ignore")[::-1]
    sexes = sorted(known.sum().nlargest(2).index, key=lambda each: each != say(t"Male"))
    traces = [
        charts.bars(
            known[sex] * (1 if at or not sexes[1:] else -1),
            SERIES[at],
            name=sex,
            cliponaxis=False,
            **charts.labelled(known[sex], ".0f", "outside"),
        )
        for at, sex in enumerate(sexes)
    ]
    ends, room = [0, *np.concatenate([each["x"] for each in traces])], 0.12 * known.to_numpy().max(initial=1)
    x = charts.axis(who.capitalize(), showticklabels=False, range=[min(ends) - room, max(ends) + room])
    drawn = charts.chart(
        traces, x, charts.listed(known.index), charts.rows_height(len(known)), barmode="overlay"
    )
    total, men = grid.to_numpy().sum(), grid.get(say(t"Male"), pd.Series([0])).sum()
    title = t"Of {total} {who}, {men} were male" if men else t"{total} {who}, by age"
    note = t"Bands differ in width, so a longer bar need not mean a greater risk."
    return Exhibit(title, headed(grid, t"Age"), _caption(dataset, table), drawn, note)


def age_group(sources: Sources, group: str = "children", age: int | None = None) -> Exhibit:
    """Children under an age, or older people from one, by how they were travelling."""
    require_choice(t"group", group, ("children", "older"))
    dataset, young = sources.dataset, group == "children"
    if not has_ages(dataset):
        raise UnsupportedError(t"This needs each casualty's age in years, which “{dataset.name}” lacks.")
    age = age or (CHILDREN_UNDER if young else OLDER_FROM)
    band = breakdown(dataset, [AGE], (age,)).index[0 if young else 1][0]
    table = _table(dataset, [AGE, ROAD_USER], (age,))
    people = t"children under {age}" if young else t"people aged {age} or over"
    if band not in table.index:
        raise UnsupportedError(t"No {people} were hurt in the selected crashes.")
    table = table.loc[[band]].droplevel(0)
    count, hurt = ("ksi", t"killed or seriously injured") if table["ksi"].notna().all() else ("total", t"hurt")
    total, (top, most) = int(table[count].sum()), _largest(table[count])
    title = t"{total} {people} were {hurt}" if total != 1 else t"One of the {people} was {hurt}"
    title = t"{title}, {most} of them {way}" if top and (way := way_of(dataset, top)) else title
    return Exhibit(title, _rows(dataset, table, [ROAD_USER]), _caption(dataset, table), _bars(dataset, table))


def collisions(sources: Sources, count: str | None = None) -> Exhibit:
    """Who was hurt, in collision with what."""
    dataset = sources.dataset
    if PARTIES not in dataset or dataset.people is None:
        raise UnsupportedError(
            t"This needs tables of vehicles and of casualties, which “{dataset.name}” "
            t"lacks. {_stored_without(dataset)}"
        )
    table = _table(dataset, [ROAD_USER, OTHER_PARTY], AGES)
    count, who = _gravest(dataset, table, count)
    grid = table[count].unstack(fill_value=0, sort=False)
    grid = grid[grid.sum().sort_values(ascending=False, kind="stable").index]
    title, (pair, most) = t"{who.capitalize()}, by what they collided with", _largest(grid.stack())
    if pair and (way := way_of(dataset, pair[0])):
        other = (
            t"with nobody else involved"
            if pair[1] == say(t"Nobody else")
            else t"in collision with a {pair[1]:lower}"
        )
        title = t"The largest group of {who} were {way}, {other}: {most}"
    drawn = charts.grid(grid, unit=who.capitalize(), texts=grid.map(figure).to_numpy(), x=t"In collision with")
    note = t"Where there were several others, the heaviest is given. It says nothing of who was at fault."
    return Exhibit(title, headed(grid, t"Who was hurt"), _caption(dataset, table), drawn, note)


def fields_named(dataset: Dataset, names: Sequence[str]) -> list[str]:
    """Ids from those or from labels, with the common name for a casualty's age or sex."""
    common = {dataset.glossary.field_named(each): each for each in (AGE, SEX)}
    ids = [OTHER_PARTY if each == OTHER_PARTY else dataset.glossary.field_named(each) for each in names]
    return list(dict.fromkeys(common.get(each, each) for each in ids))


def _label(dataset: Dataset, field: str) -> str:
    return say({AGE: t"Age", SEX: t"Sex", OTHER_PARTY: t"In collision with"}.get(field) or dataset.label(field))


def _table(dataset: Dataset, by: list[str], ages: tuple[int, ...]) -> pd.DataFrame:
    if not (table := breakdown(dataset, by, ages))["total"].any():
        raise UnsupportedError(t"Nobody was hurt in the selected crashes.")
    return table


def _gravest(dataset: Dataset, table: pd.DataFrame, count: str | None = None) -> tuple[str, str]:
    """The column of a count, by default KSI or the nearest to it, and what it counts."""
    columns = {"ksi": "ksi", "casualties": "total", "killed": "killed"}
    usual = (
        "ksi" if table["ksi"].sum() else "killed" if table["total"].equals(table["killed"]) else "casualties"
    )
    require_choice(
        t"count of people",
        count := count or usual,
        [each for each in columns if table[columns[each]].notna().all()],
    )
    return columns[count], lower_first(label_of(dataset, MEASURES[count]))


def _largest(counts: pd.Series) -> tuple[Any, int]:
    """The one largest group, if there is one, that it is recorded, and that there are others."""
    top, most = counts.idxmax(), int(counts.max())
    alone = len(counts) > 1 and (counts == most).sum() == 1 and say(UNRECORDED) not in np.atleast_1d(top)
    return top if alone else None, most


def way_of(dataset: Dataset, label: str) -> Template | None:
    """How a road user travels, such as "on foot"."""
    return _TRAVELLING.get(dataset.glossary.value_named(ROAD_USER, label))


def _rows(dataset: Dataset, table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    groups = {f"by {at}": _label(dataset, each) for at, each in enumerate(by)}
    table = table.assign(**{key: table.index.get_level_values(at) for at, key in enumerate(groups)}).dropna(
        axis=1
    )
    counts = {"killed": t"Killed", "serious": t"Seriously injured", "ksi": t"Killed or seriously injured"}
    counts |= {"total": t"All casualties"} if CASUALTIES in dataset or dataset.people is not None else {}
    return headed(table, **groups, **{name: label for name, label in counts.items() if name in table})


def _bars(dataset: Dataset, table: pd.DataFrame) -> Figure:
    """Stacked by severity, with a panel for each of the commonest values of a second field."""
    rest = table["total"] - table["killed"] - table["serious"].fillna(0)
    parts = {say(t"Killed"): table["killed"], say(t"Seriously injured"): table["serious"].fillna(0)}
    parts[say(t"Slightly injured" if table["serious"].notna().all() else t"Injured")] = rest
    stacked, colours = pd.DataFrame(parts), dict(zip(parts, severity_colours(3)[::-1], strict=True))
    order = charts.commonest(table["total"].groupby(level=0, sort=False).sum())

    def traces(own: pd.DataFrame, keyed: bool) -> list[Trace]:
        sums = own.groupby(level=0).sum().reindex(order, fill_value=0)
        return [
            charts.bars(
                sums[name],
                colours[name],
                name=name,
                tips=[t"{name}: {n}" for n in sums[name]],
                showlegend=keyed,
            )
            for name in stacked.columns[stacked.any()]
        ]

    axes = charts.axis(t"Casualties", showgrid=True), charts.listed(order), charts.rows_height(len(order), 32)
    if table.index.nlevels == 1:
        drawn = charts.chart(traces(stacked, True), *axes)
    else:
        sides = table["total"].groupby(level=1).sum().nlargest(_MOST_PANELS).index
        drawn = charts.panels(
            {side: traces(stacked.xs(side, level=1), not at) for at, side in enumerate(sides)}, *axes
        )
    drawn["layout"]["barmode"] = "stack"
    return drawn


def _caption(dataset: Dataset, table: pd.DataFrame) -> str:
    hurt = table["total"].sum()
    every = (
        t"Everyone hurt in these crashes is counted"
        if dataset.selection.road_user and not counted_user(dataset)
        else None
    )
    return caption(dataset, t"{hurt:casualty}, each by their own severity", every)


def _lacks(dataset: Dataset, by: list[str]) -> list[Text]:
    if dataset.people is None and {AGE, SEX, ROAD_USER} & set(by):
        return [t"These records count their casualties, and do not describe them.", _stored_without(dataset)]
    return [_stored_without(dataset)] * (ROAD_USER in by)


def _stored_without(dataset: Dataset) -> Text:
    """What a fresh import would add to a dataset from an earlier release."""
    profile = dataset.about.profile
    if profile.id in bundled_names() and bundled_profile(profile.id).occupants and not profile.occupants:
        return (
            t"Import its files again, with their casualties and vehicles, to "
            t"see who was in cars, lorries and buses."
        )
    return t"Import a table with one row a casualty to see who they were." if dataset.people is None else ""
