"""What has happened at one ranked site. Together these make its sheet."""

from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from core.analysis.listing import crash_list
from core.analysis.periods import coverage
from core.analysis.sites.patterns import patterns
from core.analysis.sites.screening import screen
from core.analysis.sites.worst import Ranking, at_site
from core.errors import UnsupportedError, require_choice
from core.exhibits import charts
from core.exhibits.draw.palette import severity_colours
from core.exhibits.exhibit import Exhibit, Sources, caption, headed, p_text
from core.exhibits.happened.casualties import casualties
from core.exhibits.where.crashes import crash_map
from core.language import say
from core.records.dataset import Dataset
from core.records.dataset.place import Place
from core.records.ids import DATE, KM, SEVERITY

PARTS = ("map", "strip", "years", "casualties", "patterns", "crashes")
_REACH = 10  # Kilometres of route shown on either side.


def site(sources: Sources, rank: int = 1, part: str = "map", **ranking: Unpack[Ranking]) -> Exhibit:
    """One of the `PARTS` of a site's sheet."""
    require_choice(t"part of a sheet", part, PARTS)
    dataset, (own, row) = sources.dataset, at_site(sources.dataset, rank, **ranking)
    if not len(own):
        raise UnsupportedError(t"No crash counts at this site. It is listed for the kind of road that it is.")
    match part:
        case "strip":
            return _strip(dataset, own)
        case "years":
            return _years(dataset, own, row["name"])
        case "patterns":
            found = screen(dataset, **ranking)
            return _patterns(
                own, patterns(dataset, dataset.of_whole(found.site) == rank, dataset.of_whole(found.peers))
            )
        case "casualties":
            return casualties(Sources(own))
        case "map":
            return crash_map(Sources(own)).titled(say(t"Where the {own.size} counted at {row['name']} were"))
    rows = crash_list(own).sort_values(own.label(SEVERITY), ascending=False, kind="stable")
    note = t"A crash that is as near to another site may count there instead."
    return Exhibit(t"The crashes counted at {row['name']}, the worst first", rows, caption(own), None, note)


def _years(dataset: Dataset, own: Dataset, name: str) -> Exhibit:
    months = pd.Series(coverage(dataset).query("days > 0").index.year).value_counts().sort_index()
    table = _by_severity(own, own[DATE].dt.year, months.index)
    table.index = [str(year) if n == 12 else say(t"{str(year)} (part)") for year, n in months.items()]
    drawn = _stacked(table, charts.axis(type="category"))
    return Exhibit(t"{name}: {own.size}, by year", headed(table, t"Year"), caption(own), drawn)


def _strip(dataset: Dataset, own: Dataset) -> Exhibit:
    place = own.selection.place
    if not (place and place.road and place.km):
        raise UnsupportedError(t"Only a stretch of route has a chart by kilometre.")
    first, last = max(int(place.km[0]) - _REACH, 0), int(place.km[1]) + _REACH
    around = Place.along(place.road, (first, last + 0.999)).but(district=place.district)
    route = dataset.where(around.holds(dataset.__getitem__))
    route = replace(route, selection=dataset.selection.but(place=around))
    table = _by_severity(route, route[KM].astype(int), pd.RangeIndex(first, last + 1))
    drawn = _stacked(table.set_axis(table.index + 0.5), charts.axis(t"Kilometre", separatethousands=False))
    drawn["layout"]["shapes"] = list(map(charts.upright, place.km))
    title = t"{route.size} on {place.road} from km {first} to {last + 1}; the site is between the dotted lines"
    return Exhibit(title, headed(table, t"From km"), caption(route), drawn)


def _patterns(own: Dataset, table: pd.DataFrame) -> Exhibit:
    if table.empty:
        raise UnsupportedError(t"The records say nothing of light, surface, manoeuvre or road users here.")
    names = [say(t"{each:lower}") for each in table.index[table["stands_out"]]]
    title = (
        t"More common here than at other sites: {names:and}"
        if names
        else t"No kind of crash stands out here beyond chance"
    )
    rows = table.assign(
        share=(100 * table["share"]).round(), usual=(100 * table["usual"]).round(), p=table["p"].map(p_text)
    )
    rows = headed(
        rows,
        t"Kind",
        crashes=t"Crashes",
        share=t"Here (%)",
        usual=t"Elsewhere (%)",
        p=t"p",
        stands_out=t"Stands out",
    )
    note = t"Allows for how ordinary sites differ, and for looking at several kinds."
    return Exhibit(title, rows, caption(own), None, note)


def _by_severity(records: Dataset, groups: pd.Series, every: pd.Index) -> pd.DataFrame:
    table = pd.crosstab(groups.to_numpy(), np.asarray(records.banded(SEVERITY)))
    return table.reindex(index=every, columns=records.scale.names, fill_value=0)


def _stacked(table: pd.DataFrame, across: dict[str, object]) -> charts.Figure:
    coloured = zip(table, severity_colours(table.shape[1]), strict=True)
    traces = [
        charts.columns(table.index, table[each], colour, str(each)) | {"showlegend": True}
        for each, colour in coloured
    ]
    return charts.chart(traces[::-1], across, charts.axis(t"Crashes"), 280, barmode="stack")
