import csv
import io
from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.files import Upload
from core.records.parse.dates import parse_dates
from core.records.parse.numbers import numbers
from core.records.parse.times import parse_times
from core.records.read.table import Column
from core.records.read.uploads import read_files

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
ORDERS = {
    "%d/%m/%Y": "day-first",
    "%m-%d-%Y": "month-first",
    "%Y.%m.%d": "day-first",
    "%d %B %Y": "month-first",
}


def column(texts):
    return Column.of(pa.array(list(texts), pa.string()))


@quick
@given(st.lists(st.dates(date(1950, 1, 1), date(2099, 12, 31)), min_size=1), st.sampled_from(list(ORDERS)))
def test_dates_come_back(days, spelling):
    found = parse_dates(column(day.strftime(spelling) for day in days), order=ORDERS[spelling])
    assert found.tolist() == days


@quick
@given(st.lists(st.times(), min_size=1), st.sampled_from(["%H:%M", "%H:%M:%S", "%I:%M %p", "%Hh%M"]))
def test_times_come_back(times, spelling):
    found = parse_times(column(time.strftime(spelling) for time in times))
    assert found.tolist() == [60 * time.hour + time.minute for time in times]


@quick
@given(st.lists(st.integers(-(10**10), 10**10), min_size=1), st.sampled_from([",.", ".,", " ,", "'."]))
def test_numbers_come_back(cents, marks):
    texts = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert numbers(column(texts)) == pytest.approx(np.array(cents) / 100)


@quick
@given(st.lists(st.text('ab ,;"\t|', min_size=1), min_size=3, max_size=20), st.sampled_from(",;\t|"))
def test_cells_may_hold_any_separator(cells, separator):
    saved = io.StringIO()
    rows = [[str(at), f"<{cell}>", "Slight"] for at, cell in enumerate(cells)]
    csv.writer(saved, delimiter=separator).writerows([["id", "remark", "severity"], *rows])
    table = read_files([Upload("a.csv", saved.getvalue().encode())]).tables[0]
    assert table.raw("remark").to_pylist() == [row[1] for row in rows]


@settings(quick, max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 80), st.integers(20, 60)), min_size=1, max_size=4), st.booleans())
def test_any_extracts_together_hold_each_crash_once(crashes, imported, spans, with_ids):
    frame = crashes(140) if with_ids else crashes(140).drop(columns="crash_id")
    dataset = imported(*(frame[start : start + length] for start, length in spans))
    assert len(dataset) == len({row for start, length in spans for row in range(start, start + length)})
    assert len(dataset) + len(dataset.left_out) == dataset.about.receipt.rows_read
