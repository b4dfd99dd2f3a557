"""Page one: the toll, its trend against the target, who, where, and what matters most."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from string.templatelib import Template

import pandas as pd

from core.analysis.changes import Changes, changes
from core.analysis.headlines import leading_counts, target_count
from core.analysis.measures import measures_of, tally
from core.analysis.periods import Span, coverage, missing_districts, period_of, spans_in
from core.analysis.targets import progress
from core.errors import UnsupportedError
from core.exhibits.exhibit import Passage, Sources, caption
from core.exhibits.story import sentences
from core.exhibits.story.sentences import may_say, paragraph
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import MONTH, YEAR


def summary(sources: Sources, baseline: str | None = None, cut: float = 50, year: int = 2030) -> Passage:
    """The target is a `cut` in per cent from a `baseline`, by default the first whole year, by some `year`."""
    dataset, latest = sources.dataset, None
    with suppress(UnsupportedError):
        latest = changes(dataset)
    now, whole = (
        _within(dataset, latest.after) if latest else dataset,
        partial(_toll, dataset, period_of(dataset)),
    )
    course = partial(_course, Span.parse(baseline) if baseline else None, cut, year)
    first = [partial(_toll, now, latest.after), partial(_change, latest), course] if latest else [whole]
    people = [whole] * (len(now) < len(dataset)) + [sentences.road_users, sentences.ages_and_sex]
    places = [sentences.town_and_country, sentences.districts, sentences.named_site]
    texts = [paragraph(sources, *facts) for facts in (first, people, places, [sentences.weightiest])]
    texts[2] = texts[2] or paragraph(sources, sentences.first_site)
    figures = pd.DataFrame(
        _key_figures(sources, now, latest), columns=list(map(say, (t"Measure", t"Count", t"Period")))
    )
    return Passage(t"Summary", figures, caption(dataset), findings=filter(None, texts))


def _within(dataset: Dataset, span: Span) -> Dataset:
    return dataset.select(
        dataset.selection.but(start=span.first.start_time.date(), end=span.last.end_time.date())
    )


def _key_figures(sources: Sources, records: Dataset, latest: Changes | None) -> Iterator[tuple[str, int, str]]:
    span, totals = latest.after if latest else period_of(records), list[int]()
    lacking = missing_districts(records, span.months) if span else []
    period = say(t"{span}, incomplete") if lacking else str(span or "")
    for count in leading_counts(records):
        counted = tally(records, count)
        total = counted.total(len(records))
        if (
            total not in totals
            and may_say(sources, total)
            and all(may_say(sources, abs(total - n)) for n in totals)
        ):
            totals.append(total)
            yield counted.label, total, period


def _toll(records: Dataset, period: Span | None, sources: Sources) -> Iterator[Template]:
    known = measures_of(records, ("killed", "ksi", "fatal", "severe"))
    n = {count: tally(records, count).total(len(records)) for count in known}
    crashes = t"{len(records)} {records.gravest_only} crashes" if records.gravest_only else records.size
    when = t"In {period}" if period else t"In all"
    dead, grave = n.get("killed", 0), n.get("severe", n.get("fatal", 0))
    hurt = n.get("ksi", dead) - dead
    if "killed" in n and may_say(sources, dead) and may_say(sources, hurt):
        parts = [say(t"{dead:death}")] + [say(t"{hurt:serious injury}")] * ("ksi" in n)
        yield t"{when}, the records show {parts:and}, in {crashes}."
    elif grave and may_say(sources, len(records), grave):
        yield t"{when}, the records show {crashes}, of which {grave} were {records.scale.word}."
    elif may_say(sources, len(records)):
        yield t"{when}, the records show {crashes}."
    if period and (lacking := missing_districts(records, period.months)):
        yield t"The true figures are higher, as some or all records are missing for {lacking:and 3}."
    if period and MONTH not in records.selection.values and YEAR not in records.selection.values:
        months = coverage(records)["whole"][period.months[1:-1]]
        if gaps := spans_in(months.index[~months]):
            yield t"The records do not cover {gaps:and 3} in full."


def _change(found: Changes, sources: Sources) -> Iterator[Template]:
    counts = [each for each in leading_counts(sources.dataset)[:2] if found.table["verdict"][each] != "broken"]
    rows = [
        row
        for _, row in found.table.loc[counts].iterrows()
        if may_say(sources, row.before) and may_say(sources, row.after)
    ]
    if not rows:
        return
    moves = [say(_move(row)) for row in rows]
    yield t"Against {found.before}, {moves:and}."
    match [row.label for row in rows if row.verdict != "usual"]:
        case []:
            yield t"That is within the usual variation."
        case [label] if rows[1:]:
            yield t"Only the change in {label:lower} is beyond the usual variation."
        case _:
            yield t"That is beyond the usual variation."
    if found.without:
        yield t"Both periods are counted without {found.without:and 3}."


def _move(row: pd.Series) -> Template:
    if round(row.before) == round(row.after):
        return t"the number of {row.label:lower} was unchanged"
    if row.verdict == "usual" or not row.before:
        return t"the number of {row.label:lower} went from {row.before:.0f} to {row.after:.0f}"
    size = abs(row.change) / 100
    if row.verdict == "fell":
        return t"the number of {row.label:lower} fell by {size:.0%}"
    return t"the number of {row.label:lower} rose by {size:.0%}"


def _course(baseline: Span | None, cut: float, year: int, sources: Sources) -> Iterator[Template]:
    found = progress(sources.dataset, target_count(sources.dataset), baseline, cut, year)
    if may_say(sources, found.latest) and may_say(sources, found.baseline):
        yield (
            t"A steady path to {cut / 100:.0%} fewer {found.label:lower} by {str(year)}, starting from "
            t"{found.changes.before}, would have reached {found.due:.0f} by now."
        )
        if found.changes.without:
            yield t"That leaves out {found.changes.without:and 3}."
        yield {
            "ahead": t"At {found.latest:.0f}, the figure is ahead of that target.",
            "behind": t"At {found.latest:.0f}, the figure is behind that target.",
            "close": t"At {found.latest:.0f}, the figure is within the usual variation of that path.",
        }[found.verdict]
