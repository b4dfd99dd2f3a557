"""Which crashes bring more than their share of the harm?"""

from string.templatelib import Template

import pandas as pd

from core.analysis.findings import findings, grave_count
from core.analysis.measures import tally
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.palette import GREY, severity_colours
from core.exhibits.exhibit import Exhibit, Sources, caption, headed
from core.records.dataset import Dataset
from core.records.ids import HOUR, ROAD_USER, WEEKDAY, YES, involving


def key_findings(sources: Sources) -> Exhibit:
    """Each finding's share of crashes beside its share of the harm."""
    dataset = sources.dataset
    if (table := with_shares(dataset)).empty:
        raise UnsupportedError(t"No kind of crash clearly brings more than its share of the harm.")
    label, every = table["label"].iloc[0], tally(dataset, "crashes").label
    table = table.set_axis([condition(dataset, row.field, row.value) for row in table.itertuples()])
    shown = {"of_crashes": (every, GREY), "of_harm": (label, severity_colours(3)[-1])}
    traces = [
        charts.bars(100 * table[key], colour, name=name, **charts.labelled(table[key], ".0%"))
        for key, (name, colour) in shown.items()
    ]
    drawn = charts.chart(
        traces, charts.axis(t"Share (%)"), charts.listed(table.index), charts.rows_height(len(table), 44)
    )
    table = table.assign(**(100 * table[list(shown)]).round(1), excess=table["excess"].round(1))
    columns = {"crashes": every, "of_crashes": t"{every} (%)", "harm": label, "of_harm": t"{label} (%)"}
    rows = headed(table, t"Condition", **columns, excess=t"Beyond like crashes, at least")
    note = t"In order of the harm that each surely adds. A crash can come under several."
    return Exhibit(
        t"The crashes that bring more than their share of {label:lower}", rows, caption(dataset), drawn, note
    )


def with_shares(dataset: Dataset) -> pd.DataFrame:
    """The findings, with the harm's `label` and their shares `of_crashes` and `of_harm`."""
    if (table := findings(dataset)).empty:
        return table
    counted = tally(dataset, str(grave_count(dataset)))
    total = counted.total(len(dataset))
    return table.assign(
        label=counted.label, of_crashes=table["crashes"] / len(dataset), of_harm=table["harm"] / total
    )


def condition(dataset: Dataset, field: str, value: str) -> str:
    """In few words."""
    return dataset.label(field) if value == YES else dataset.glossary.pair(field, value)


def such_crashes(dataset: Dataset, field: str, value: str) -> Template:
    """The same, for the middle of a sentence."""
    name, users = (
        dataset.glossary.value(field, value),
        {involving(each): each for each in dataset.about.road_users},
    )
    if field in users:
        who = dataset.glossary.value(ROAD_USER, users[field])
        return t"crashes involving a {who:lower}"
    what, kind, road = (
        condition(dataset, field, value),
        t"crashes of the type “{name}”",
        t"crashes on roads classed “{name}”",
    )
    known = {HOUR: t"crashes in the hours {name}", WEEKDAY: t"crashes on a {name}"}
    known |= {"collision-type": kind, "crash-type": kind, "road-class": road, "road-type": road}
    known |= {"speed-limit-km/h": t"crashes where the limit is {name} km/h"}
    return known.get(field, t"crashes recorded under “{what}”")
