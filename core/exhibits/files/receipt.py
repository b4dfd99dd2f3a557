"""What became of the files' rows and columns?"""

import pandas as pd

from core.exhibits.exhibit import Exhibit, Sources, caption, headed
from core.language import say
from core.records.dataset.summary import describe, field_table, impossible_lines


def receipt(sources: Sources) -> Exhibit:
    """Rows read, kept, merged and left out, with every inference."""
    dataset = sources.dataset.whole
    found, totals = dataset.about.receipt, describe(dataset)
    read = sum(each.read for each in found.tables)
    left = sum(sum(each.left_out.values()) for each in found.tables)
    title, replaced = t"{read:row} read gave {dataset.size}", sum(each.replaced for each in found.tables)
    title = t"{title}; {replaced} replaced by a later file" if replaced else title
    title = t"{title}; {left} left out" if left else t"{title}; none left out"
    unplaced = totals["unplaced"]
    unlocated = len(dataset) - totals["located"]
    unknown = totals["context"]["unknown"]
    gaps = [t"In no mapped district: {unplaced:crash}."] * bool(unplaced)
    gaps += [t"Without coordinates: {unlocated:crash}."] * bool(unlocated)
    gaps += [t"Not known to be urban or rural: {unknown:crash}."] * bool(unknown)
    return Exhibit(
        title, found.lines(), caption(dataset), findings=(*found.notes, *impossible_lines(dataset), *gaps)
    )


def fields(sources: Sources) -> Exhibit:
    """The features, with their sources and gaps."""
    table = field_table(sources.dataset.whole).round(1).replace({"sources": {"": say(t"coordinates")}})
    rows = headed(
        table, field=t"Field", sources=t"Made from", missing=t"Missing (%)", impossible=t"Impossible values"
    )
    return Exhibit(t"{rows:field} can be used as features", rows, caption(sources.dataset.whole))


def excluded(sources: Sources) -> Exhibit:
    """The columns that are not features, and why."""
    why = pd.Series(sources.dataset.about.receipt.excluded, dtype=object).map(say)
    rows = headed(why.to_frame("why"), t"Column", why=t"Why")
    return Exhibit(t"Kept out of the features: {rows:column}", rows, caption(sources.dataset.whole))
