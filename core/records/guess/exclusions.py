"""Which columns of an unknown file are features, and why the others are not."""

import numpy as np
import pandas as pd

from core.language import phrase
from core.records import words
from core.records.build.receipt import COORDINATES
from core.records.guess.columns import UNNAMED_CODES, as_numbers, is_yes_or_no, spelt_as_dates
from core.records.guess.leaks import Outcome, binned, needs_harm, reveals_severity, states_harm
from core.records.guess.thresholds import MOST_CODES, NEARLY_ALL
from core.records.parse import is_count
from core.records.profiles import Mapping
from core.records.read import Column
from core.text import words_of

REPEATS_DATE = phrase("Repeats the date or time")
_IDENTIFIER = phrase("An identifier")
# Speed, light or a helmet may matter a great deal. Under such a name only a near copy is suspect.
_FACTORS = ("factor", "speed_limit", "person")
_SHORT_NAME = 25  # Letters. A longer name with "year" or "day" in it is about something else.
_ROWS_A_CODE = 20  # Each code of a list is used at least so often on average.
_MOST_JUDGED = 200  # Distinct cells whose words are read.
_FEWEST_TICKS = 5  # Blank cells that make a column with one value a tick box.
_OFTEN_ZERO = 0.3  # A count of some casualties is zero at least so often, and an age never is.
_FEW_TEXTS, _IN_COMMON_VALUES = 15, 0.85  # Up to so many texts are labels, if the commonest cover this share.
_FEWEST_JUDGED, _NEVER_REPEATED = 30, 1000  # Numbers needed to judge ids, and in which a measure must repeat.
_SERIAL = 1e5
_GAPS = 5
_METRES = 1000  # A grid's coordinates are larger, and any other X and Y smaller.


def reason_against(header: str, column: Column, mapping: Mapping, outcomes: list[Outcome]) -> str | None:
    """Why a column is not a feature, or None."""
    if reason := _reason_from_name(header, column, mapping):
        return reason
    values = as_numbers(column, mapping.decimal or ".")
    if reason := _reason_from_values(header, column, values):
        return reason
    if gives_away(header, column, outcomes):
        return phrase("Outcome: by itself it gives the severity away")
    if values is None and any(states_harm(column.categories, outcome) for outcome in outcomes):
        return phrase("Outcome: some of its values say whether anybody was hurt")
    # Nearly every crash with a pedestrian or a rider hurts somebody.
    expected = words.names(header, *_FACTORS, "vehicle", "group") or words.meaning(header, "road_users")
    if values is not None and not expected and any(needs_harm(values, outcome) for outcome in outcomes):
        return phrase("Outcome: it is above zero only where somebody was hurt")
    return None


def gives_away(header: str, column: Column, outcomes: list[Outcome]) -> bool:
    """Whether a column by itself reveals any of these outcomes."""
    if not outcomes:
        return False
    values = as_numbers(column, ".")
    groups = column.categories.codes if values is None else binned(values)
    return any(reveals_severity(groups, each, known_factor=words.names(header, *_FACTORS)) for each in outcomes)


def _reason_from_name(header: str, column: Column, mapping: Mapping) -> str | None:
    if _records_harm(header, column):
        return phrase("Outcome: its name shows that it records the harm done")
    on_grid = words.names(header, "easting", "northing")
    if words.names(header, "longitude", "latitude") or (on_grid and _is_position(column, mapping)):
        return COORDINATES
    if not mapping.date and words.rank(header, "date") == 0 and not words.names(header, "birth"):
        return phrase("Named as a date, but its values could not be read as dates")
    if words.names(header, "crash_count") and is_count(column) and not column.isin(["0"]).any():
        return phrase("Counts the crashes that a row stands for")
    if words.names(header, "free_text"):
        return phrase("Free text")
    # "Weather id" and "state of the surface" are factors, whatever their other word suggests.
    if words.names(header, "factor", "age"):
        return None
    if words.names(header, "identifier") and not on_grid and not _is_code_list(header, column):
        return _IDENTIFIER
    if words.names(header, "place") or (words.names(header, "district") and mapping.district):
        return phrase("An address or place name: the district stands for place")
    given = ["year", "minute"]
    given += ["month"] if mapping.date or mapping.month else []
    given += ["weekday", "day"] if mapping.date or mapping.day else []
    if (
        words.names(header, *given)
        and not words.names(header, "party", "person", "quantity", "made", "birth")
        and len(header) < _SHORT_NAME
    ):
        return REPEATS_DATE
    return None


def _is_code_list(header: str, column: Column) -> bool:
    """A database calls the code for a kind of junction its id."""
    rest = " ".join(word for word in words_of(header).split() if word != "id")
    if not rest or words.names(rest, "identifier", "party", "crash"):
        return False
    return len(column.values) <= min(MOST_CODES, column.filled.sum() / _ROWS_A_CODE)


def _records_harm(header: str, column: Column) -> bool:
    if words.names(header, "not_harm"):
        return False
    if words.names(header, "person"):
        # "Female injured" counts casualties, and "age of the injured" does not.
        counts = (
            words.harm_of(header) and not words.names(header, "age") and column.isin(["0"]).mean() > _OFTEN_ZERO
        )
        return words.names(header, "severity") or bool(counts)
    if words.names(header, "severity", "injury", "outcome"):
        return True
    # A count of the slightly hurt is sometimes zero, and a code for the light is not.
    if words.names(header, "vague") and not column.isin(["0", ""]).any():
        return False
    return words.harm_of(header) is not None and (is_count(column) or is_yes_or_no(column))


def _reason_from_values(header: str, column: Column, values: np.ndarray | None) -> str | None:
    if len(column.values) <= _MOST_JUDGED:
        counts = column.counts
        # A column that is either ticked or blank has two values.
        if len(counts) < 2 and not _FEWEST_TICKS <= len(column.codes) - counts.sum() < len(column.codes):
            return phrase("Has only one value")
        harms = pd.Series([words.harm_of(value) for value in counts.index], counts.index, dtype=object)
        plain = {"fatal", "injured"} & set(
            harms[[not words.names(v, "vague", "not_harm") for v in harms.index]]
        )
        if harms.nunique() >= 2 and plain and counts[harms.notna()].sum() > counts.sum() / 2:
            return phrase("Outcome: its values are severities")
    if values is not None:
        return _IDENTIFIER if _are_ids(header, values) else None
    uses = np.sort(column.uses[column.values != ""])[::-1]
    if (uses > 0).sum() > max(uses.sum() / 2, _FEW_TEXTS) or uses[
        :MOST_CODES
    ].sum() < _IN_COMMON_VALUES * uses.sum():
        return phrase("Free text, or too many different values")
    return phrase("Another date") if spelt_as_dates(column) else None


def _are_ids(header: str, values: np.ndarray) -> bool:
    """Whether many whole numbers name things, such as reports, junctions or towns, and measure nothing."""
    known = values[~np.isnan(values)]
    if len(known) <= _FEWEST_JUDGED or (known % 1).any() or words.names(header, "factor", "age"):
        return False
    distinct = pd.unique(known[known > 0])
    if words.names(header, "numbering"):
        return len(distinct) > min(MOST_CODES, NEARLY_ALL * len(known))
    if words.names(header, "quantity") or len(distinct) <= UNNAMED_CODES:
        return False
    # Measures vary in length: where some have six digits, not all do.
    if distinct.min() >= _SERIAL and distinct.max() < 10 * distinct.min():
        return True
    once = len(distinct) >= len(known) - 1
    return bool(
        once and (len(known) > _NEVER_REPEATED or np.ptp(known) < _GAPS * len(known) or known.min() >= _SERIAL)
    )


def _is_position(column: Column, mapping: Mapping) -> bool:
    """Whether an X or Y is a grid's metres, or the file's degrees over again."""
    values = as_numbers(column, ".")
    if values is None:
        return False
    return bool(np.nanmedian(abs(values)) > _METRES or (mapping.longitude and np.nanmedian(values % 1) > 0))
