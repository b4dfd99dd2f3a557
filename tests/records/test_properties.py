import csv
import io
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.files import Upload
from core.records.adding import add_files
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


def _counted(frame, zero):
    """Severity as counts, of which the first row's are blank."""
    words = {"slightly_injured": "Slight", "seriously_injured": "Serious", "killed": "Fatal"}
    counts = {header: np.where(frame["severity"] == word, "1", zero) for header, word in words.items()}
    frame = frame.drop(columns="severity").assign(**counts)
    frame.loc[0, list(words)] = ""
    return frame


def _reusing_an_id(people):
    return people.assign(
        crash_id=people["crash_id"].replace(people["crash_id"].iloc[-1], people["crash_id"][0])
    )


@pytest.mark.parametrize("rows_are", ["counts", "people"])
@settings(quick, max_examples=2)
@given(order=st.permutations(range(3)), zeros=st.tuples(*[st.sampled_from(["0", ""])] * 3))
def test_files_together_equal_one_with_the_rest_added(
    crashes, people_of, imported, upload, rows_are, order, zeros
):
    years = [crashes(count, at, 2020 + at) for at, count in enumerate((40, 60, 400))]
    years = [each[["crash_id", "date", "time", "severity"]] for each in years]
    if rows_are == "counts":
        files = list(map(_counted, years, zeros, strict=True))
    else:
        files = [_reusing_an_id(people_of(each)) for each in years]
    grown = imported(files[order[0]])
    for at in order[1:]:
        grown = add_files(grown, read_files([upload(files[at])]))
    together = imported(*files)

    def rows(dataset):
        table = dataset.table.drop(columns="crash").astype(str)
        return table.sort_values(["reference", "date"], ignore_index=True)

    pd.testing.assert_frame_equal(rows(grown), rows(together), check_like=True)
    assert len(grown.left_out) == len(together.left_out)
