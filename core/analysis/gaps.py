"""Where the records fall silent: months, districts and fields that were not supplied. Those are not zeros."""

import numpy as np
import pandas as pd

from core.analysis.measures import EACH, Tally
from core.records.dataset import Dataset
from core.records.ids import DATE, DISTRICT

# A run of days with no crash is taken for missing records once this many crashes were due in it (p < 0.01).
_DUE = 4.6
_SURE = 7  # With the log of the number of cells, the crashes due in a silence that chance would not give.
_THIN = 0.4  # A year with under this share of its neighbours' crashes was supplied only in part.
_NEIGHBOURS = 3


def recorded_months(whole: Dataset) -> pd.DataFrame:
    """For each month from first to last: its `start` and `end` as recorded, and if its year is `thin`."""
    return whole.remember("recorded months", lambda: _recorded_days(whole))


def month_index(dataset: Dataset) -> np.ndarray:
    """Each record's row in `recorded_months`, or -1."""
    whole = dataset.whole

    def positions() -> np.ndarray:
        codes, days = pd.factorize(whole[DATE])
        return np.append(recorded_months(whole).index.get_indexer(days.to_period("M")), -1).astype(np.int16)[
            codes
        ]

    return dataset.of_whole(whole.remember("month index", positions))


def by_month(
    dataset: Dataset, counted: Tally, codes: np.ndarray | int = 0, size: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Totals and sums of squares: a row for each of `recorded_months`, and a column for each code from 0."""
    months = len(recorded_months(dataset.whole))
    cells = (month_index(dataset) + np.int32(1)) * np.int32(size + 1) + codes + np.int32(1)
    totals, squares = (
        each.reshape(months + 1, -1)[1:, 1:] for each in counted.by(cells, (months + 1) * (size + 1))
    )
    return totals, squares


def district_months(whole: Dataset) -> pd.DataFrame:
    """Crashes by month and district. NaN where the district is missing from the records."""

    def compute() -> pd.DataFrame:
        districts, months = whole[DISTRICT].array, recorded_months(whole).index
        counts = by_month(whole, EACH, districts.codes, len(districts.categories))[0]
        return pd.DataFrame(counts, months, districts.categories).mask(_silent(whole, counts))

    return whole.remember("district months", compute)


def blank_months(whole: Dataset, field: str) -> np.ndarray:
    """The months in which a field is never filled in, though it is at other times."""

    def compute() -> np.ndarray:
        return _silent(whole, by_month(whole, Tally("", whole[field].notna().to_numpy()))[0])[:, 0]

    return whole.remember(("blank months", field), compute)


def runs(months: pd.PeriodIndex) -> list[tuple[pd.Period, pd.Period]]:
    """The first and last of each unbroken run."""
    parts = np.split(np.arange(len(months)), np.flatnonzero(np.diff(months.asi8) > 1) + 1)
    return [(months[part[0]], months[part[-1]]) for part in parts if len(part)]


def _silent(whole: Dataset, counts: np.ndarray) -> np.ndarray:
    """Runs of zeros in each column that its share of all crashes makes unbelievable."""
    totals = whole.remember("month totals", lambda: by_month(whole, EACH)[0])
    due = totals * counts.sum(axis=0) / totals.sum() * (counts == 0)
    run = np.cumsum(counts > 0, axis=0) * counts.shape[1] + np.arange(counts.shape[1])
    silent = np.bincount(run.ravel(), due.ravel())[run] > _SURE + np.log(counts.size)
    return silent & (counts == 0) & recorded_months(whole)["start"].notna().to_numpy()[:, None]


def _thin(crashes: pd.Series) -> np.ndarray:
    years = crashes.groupby(crashes.index.year).agg(["mean", "sum"]).dropna()
    near = years["mean"].rolling(2 * _NEIGHBOURS + 1, min_periods=_NEIGHBOURS + 1, center=True).quantile(0.6)
    due = years["sum"] / years["mean"] * near
    return crashes.index.year.isin(years.index[(years["mean"] < _THIN * near) & (due > 10 * _DUE)])


def _recorded_days(whole: Dataset) -> pd.DataFrame:
    daily = whole[DATE].value_counts(sort=False).sort_index()
    days, periods = daily.index, daily.index.to_period("M")
    first = np.flatnonzero(~periods.duplicated())
    months = pd.DataFrame(
        {
            "first": days[first],
            "last": days[np.roll(first, -1) - 1],
            "crashes": np.add.reduceat(daily.to_numpy(), first),
        },
        periods[first],
    )
    usual = float(np.median(np.repeat(months["crashes"], np.sqrt(months["crashes"]).astype(int))))
    months = months.reindex(pd.period_range(months.index[0], months.index[-1]))
    # A month far below the rest holds a mistyped date or two, or was never supplied.
    present = (months["crashes"].fillna(0) > usual / 20) | (usual < 2 * _DUE)
    start = pd.Series(months.index.start_time, months.index)
    end = pd.Series(months.index.end_time.normalize(), months.index)
    if whole.about.has_days:
        gap = pd.Timedelta(days=30 * _DUE / usual)
        start = start.mask(
            ~present.shift(1, fill_value=False) & (months["first"] - start > gap), months["first"]
        )
        end = end.mask(~present.shift(-1, fill_value=False) & (end - months["last"] > gap), months["last"])
    thin = _thin(months["crashes"].fillna(0).where(present))
    return pd.DataFrame({"start": start.where(present), "end": end.where(present), "thin": thin})
