"""A hidden count must not be found again from the table, its totals, its figure or its words."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from core.analysis.disclosure import hidden_cells, hidden_rows
from core.errors import UnsupportedError
from core.exhibits.catalogue import make
from core.exhibits.exhibit import Sources
from core.records.dataset import Selection
from core.reports.exports import export_exhibit


def settled(counts, hidden, sums, least):
    """The small counts that linear programming can pin down from what is shown and some known sums."""
    values = counts.ravel()
    bounds = [(0, None) if gone else (n, n) for n, gone in zip(values, hidden.ravel(), strict=True)]
    for at in np.flatnonzero((values > 0) & (values < least)):
        low, high = (
            sign * linprog(sign * np.eye(len(values))[at], A_eq=sums, b_eq=sums @ values, bounds=bounds).fun
            for sign in (1, -1)
        )
        if high - low < 0.5:
            yield at


def test_the_totals_of_a_grid_give_no_small_count_back():
    random, sums = np.random.default_rng(0), np.vstack([np.kron(np.eye(5), np.ones(4)), np.tile(np.eye(4), 5)])
    # Two hidden blocks that one cell joins: each row and column has several hidden, and yet that cell is known.
    bridged = np.array([[3, 3, 2, 50], [3, 3, 50, 50], [50, 50, 3, 3], [50, 50, 3, 3], [50, 50, 50, 50]])
    for counts in (bridged, *(random.poisson(random.gamma(1, 25, (5, 4))) for _ in range(25))):
        hidden = hidden_cells(counts.astype(float), 5)
        assert hidden[counts < 5].all() and not list(settled(counts, hidden, sums, 5))
    assert not hidden_cells(np.full((3, 3), 5.0), 5).any()


def test_nor_do_the_sums_among_killed_serious_and_all():
    random = np.random.default_rng(1)
    sums = np.vstack([np.kron(np.eye(6), [1, 1, -1, 0]), np.tile(np.eye(4), 6)])
    for _ in range(25):
        killed, serious, slight = random.poisson(random.gamma(2, [[6], [20], [60]], (3, 6)))
        counts = np.column_stack([killed, serious, killed + serious, killed + serious + slight])
        hidden = hidden_rows(counts.astype(float), 5)
        assert hidden[counts < 5].all() and not list(settled(counts, hidden, sums, 5))
        assert hidden[(slight > 0) & (slight < 5), 2].all()


def test_no_published_table_or_figure_holds_a_small_count(sample):
    few = sample.select(
        Selection(
            values={"district": ("Lozère", "Creuse", "Cantal", "Ariège", "Rhône", "Isère")}, road_user="cyclist"
        )
    )
    asked = {
        "casualties": {"by": "age"},
        "crosstab": {"rows": "weekday"},
        "age-and-sex": {"count": "casualties"},
    }
    asked |= {"timing": {"by": "month"}, "district-map": {"measure": "ksi"}}
    for name, settings in asked.items():
        plain, shown = (make(name, Sources(few, hide_under=least), **settings) for least in (0, 10))
        before = plain.table.select_dtypes(int).drop(columns="Rank", errors="ignore")
        after = pd.read_csv(io.BytesIO(export_exhibit(shown, few, "csv"))).reindex(columns=before.columns)
        assert (before < 10).any(axis=None) and not (after < 10).any(axis=None), name
        assert not any(map(str.isdigit, shown.title))
        for trace in shown.chart["data"] if shown.chart else ():
            drawn = np.asarray(trace.get("z", trace.get("x")), float)
            assert not ((drawn > 0) & (drawn < 10)).any(), name
    gone = shown.table[shown.table["95% low"].isna()]
    assert "Lozère" in set(gone["District"]) and gone["Rank"].isna().all()
    assert "Lozère\nHidden" in shown.map.layers[0].tips


def test_single_crashes_are_withheld_and_prose_skips_small_counts(sample):
    few = sample.select(Selection(values={"district": ("Lozère",)}, start="2020-01-01"))
    for name in ("crash-map", "crash-list", "hexagon-map", "heat-map"):
        with pytest.raises(UnsupportedError, match="withheld"):
            make(name, Sources(few, hide_under=10))
    plain, shown = (make("summary", Sources(few, hide_under=least)) for least in (0, 10))
    assert 0 < plain.table["Count"][0] < 10 and " death" in plain.findings[0]
    assert shown.table["Count"].min() >= 10 and " death" not in " ".join(shown.findings)
