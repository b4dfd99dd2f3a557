"""Are the records complete and recorded alike? Look here before reading a trend."""

import numpy as np
import pandas as pd

from core.analysis import intervals
from core.analysis.breaks import breaks
from core.analysis.counts import monthly
from core.analysis.gaps import blank_months, by_month, district_months, recorded_months
from core.analysis.measures import EACH, tally
from core.analysis.periods import spans_in
from core.errors import UnsupportedError
from core.exhibits import charts
from core.exhibits.draw.palette import ACCENT
from core.exhibits.exhibit import INTERVAL, Exhibit, Sources, caption, headed
from core.exhibits.happened.trends import break_marks, break_note
from core.language import listing, say
from core.records.ids import DISTRICT, LON

_MOST_COLUMNS, _MOST_DISTRICTS = 60, 24


def coverage(sources: Sources) -> Exhibit:
    """Crashes by district and month, against each district's usual, with the stretches that are missing."""
    whole = sources.dataset.whole
    months = recorded_months(whole)
    everywhere = pd.DataFrame(by_month(whole, EACH)[0], months.index, [say(t"All records")])
    counts = pd.concat([everywhere, district_months(whole)], axis=1) if DISTRICT in whole else everywhere
    counts = counts.mask(months["start"].isna(), axis=0)
    absent, thin = (
        months.index[months["start"].isna()],
        months.index[months["thin"]].difference(months.index[months["start"].isna()]),
    )
    gaps = {
        name: own
        for name, cells in counts.iloc[:, 1:].items()
        if len(own := cells.index[cells.isna()].difference(absent))
    }
    rows = [(say(t"All records"), span, say(t"No records")) for span in spans_in(absent)]
    rows += [(say(t"All records"), span, say(t"Far fewer than in the years around")) for span in spans_in(thin)]
    rows += [(name, span, say(t"No records")) for name, own in gaps.items() for span in spans_in(own)]
    first, last = months.index[[0, -1]].start_time
    lacks = [
        *spans_in(absent.union(thin)),
        *(say(t"{name} in {spans_in(own):and 2}") for name, own in gaps.items()),
    ]
    title = t"The records run from {first:MMMM y} to {last:MMMM y} with no gap"
    title = t"The records lack all or part of {lacks:and 3}" if lacks else title

    shown = counts[
        list(dict.fromkeys([counts.columns[0], *gaps, *counts.sum().sort_values(ascending=False).index]))
    ]
    shown = shown.iloc[:, :_MOST_DISTRICTS]
    if len(shown) > _MOST_COLUMNS:
        shown = shown.groupby(shown.index.asfreq("Y")).agg(
            lambda year: year.mean() if year.count() > len(year) / 2 else np.nan
        )
    usual = (100 * shown / shown.mean()).round().T
    drawn = charts.grid(
        usual.set_axis(usual.columns.astype(str), axis=1), unit=t"% of its usual", zmin=0, zmax=200
    )
    drawn["layout"]["height"] = 190 + 18 * len(usual)
    table = pd.DataFrame(rows, columns=list(map(say, [t"Where", t"When", t"What"])))
    note = t"Blank cells are missing. They are left out of trends, changes and yearly rates."
    return Exhibit(title, table, caption(whole), drawn, note)


def blank_fields(sources: Sources) -> Exhibit:
    """The fields that are filled in at some times and not at others."""
    whole = sources.dataset.whole
    months, fields = recorded_months(whole).index, [each for each in (*whole.fields, LON) if each in whole]
    blank = {whole.label(each): months[blank_months(whole, each)] for each in fields}
    rows = [(label, listing(spans_in(own))) for label, own in blank.items() if len(own)]
    title = (
        t"Blank for part of the period: {[label for label, _ in rows]:and 3}"
        if rows
        else t"No field goes blank for a time"
    )
    table = pd.DataFrame(rows, columns=[say(t"Field"), say(t"Blank in")])
    return Exhibit(
        title, table, caption(whole), None, t"A filter on such a field leaves those months out of trends."
    )


def steps(sources: Sources) -> Exhibit:
    """The severe share through time, with each break in how severity is recorded."""
    whole = sources.dataset.whole
    if whole.gravest_only or len(whole.scale.levels) < 3:
        raise UnsupportedError(
            t"Only records of slight, serious and fatal crashes can show a step between them."
        )
    found, crashes = breaks(whole), monthly(whole, EACH)["all"]
    table = pd.DataFrame({"crashes": crashes, "severe": monthly(whole, tally(whole, "severe"))["all"]}).fillna(
        0
    )
    table = table.groupby(table.index.asfreq("Y")).sum() if len(table) > _MOST_COLUMNS * 2 else table
    table = table[table["crashes"] > 0]
    share, low, high = 100 * np.array(intervals.share(table["severe"], table["crashes"]))
    table, days = (
        table.assign(share=share, low=low, high=high),
        list(table.index.strftime("%Y-%m-15" if table.index.freqstr == "M" else "%Y-07-01")),
    )
    traces = [charts.band(days, low, high, ACCENT), charts.line(days, share)]
    drawn = charts.chart(
        traces,
        charts.month_axis(pd.period_range(days[0], days[-1], freq="M")),
        charts.axis(t"Severe share (%)", rangemode="tozero"),
        280,
    )
    drawn["layout"] |= break_marks(found)
    sure, likely = (
        [say(t"{b.month.start_time:MMMM y}") for b in found if b.known == known] for known in (True, False)
    )
    parts = [say(t"changed in {sure:and}")] * bool(sure) + [say(t"may have changed in {likely:and}")] * bool(
        likely
    )
    title = t"The recording of serious injuries {parts:and}"
    title = title if found else t"The severe share takes no step that suggests a change of recording"
    rows = headed(
        table.set_axis(table.index.astype(str)),
        t"Period",
        crashes=t"Crashes",
        severe=t"Severe",
        share=t"Share (%)",
        **INTERVAL,
    )
    return Exhibit(title, rows, caption(whole), drawn, *map(break_note, found))
