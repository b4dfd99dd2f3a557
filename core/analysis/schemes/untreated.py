"""What became of untreated places of a scheme's size, and so what would have become of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from core.analysis.schemes.effect import without_works
from core.analysis.sites import layouts
from core.analysis.sites.bayes import estimate, performance
from core.errors import UnsupportedError
from core.geography.areas import Plane
from core.geography.coordinates import KM_PER_DEGREE
from core.records.dataset import Dataset
from core.records.dataset.place import Place
from core.records.ids import DATE, DISTRICT, KM, LAT, LON, ROAD

_FEWEST_PLACES = 20
_UNLIKE = 0.06  # The relative error that comes of like places never being quite alike.
_TRUSTED = 10  # A count that has at least half the weight.
_LIKE_PLACES, _LIKE_CRASHES = 60, 100  # The least of each from which a change is taken.


@dataclass(frozen=True)
class Forecast:
    usual: float
    """The count before, without its luck."""
    expected: float
    variance: float
    shared: float
    """The standard error from the untreated places' own counts, which every scheme shares."""


def like_places(records: Dataset, place: Place, own: np.ndarray) -> np.ndarray:
    """Each crash's square of the place's area, or stretch of its length, or -1. `own` are those in it."""
    if place.road:
        km = records[KM].to_numpy(float) if place.km else np.zeros(len(records))
        keys = [records[ROAD].array.codes, np.floor(km / max(np.ptp(place.km or (0, 1)), 0.1))]
        keys += [records[DISTRICT].array.codes + 1] if place.km and DISTRICT in records else []
        known = (keys[0] >= 0) & np.isfinite(km)
    else:
        outline, lon, lat = place.outline(), records[LON].to_numpy(), records[LAT].to_numpy()
        area = shapely.area(Plane(lon[own], lat[own]).flat(outline)).sum()
        side = float(f"{np.sqrt(area):.2g}") / 1000 / KM_PER_DEGREE
        keys, known = (
            [np.floor(lon * np.cos(np.radians(lat.round(1))) / side), np.floor(lat / side)],
            np.isfinite(lon),
        )
    key = np.nan_to_num(np.column_stack(keys)).astype(np.int64) @ (2**21) ** np.arange(len(keys))
    return np.where(known, pd.factorize(key)[0], -1)


def forecast(
    records: Dataset, unit: np.ndarray, amounts: np.ndarray, before: np.ndarray, after: np.ndarray
) -> Forecast:
    """For `unit` 0, from the others. The `amounts` are in clumps, so that their totals are like counts."""
    size = unit.max() + 1

    def total(rows: np.ndarray, weights: np.ndarray | float = 1) -> np.ndarray:
        return np.bincount(unit + 1, rows * weights, size + 1)[1:]

    known = total(before) > 0
    first, later = total(before, amounts)[known], total(after, amounts)[known]
    if known.sum() <= _FEWEST_PLACES or not later[1:].any():
        raise UnsupportedError(t"Too few untreated places of its size have crashes to compare it with.")
    # Lesser crashes say how busy a place is, and had no part in its run of severe ones.
    traits = pd.DataFrame({"lesser": np.log(total(before & (amounts == 0)) + 0.5)})
    older = (records[DATE] < records[DATE][before].min()).to_numpy()
    traits["older"] = np.log(total(older) + 0.5)
    if records.network is not None and LON in records:
        lines, cell = layouts.along_network(records.whole), np.zeros(size + 1, int)
        own = records.of_whole(lines.index)
        cell[unit[before & (own >= 0)] + 1] = own[before & (own >= 0)]
        traits = traits.join(lines.traits(cell[1:]))
    predicted, fitted = performance(first, np.ones(len(first)), traits[known])
    # A gamma's tail is too thin for the worst places: a long record on a quiet-looking road is no fluke.
    dispersion = np.maximum(fitted, (first / _TRUSTED) ** 2 / predicted)
    usual = estimate(predicted, first, dispersion)[0]

    change, drift, shared = _at_its_level(usual[0], usual[1:], later[1:])
    expected, variance = map(float, without_works(predicted[0], first[0], dispersion[0], change))
    return Forecast(
        usual[0], expected, max(variance, drift * expected**2), np.hypot(shared, _UNLIKE) * expected
    )


def _at_its_level(own: float, usual: np.ndarray, later: np.ndarray) -> tuple[float, float, float]:
    """The change at the places nearest to one in risk, its squared spread among them, and its relative error.

    Risk itself drifts, so even a long bad run fades, and the more so the worse it was.
    """
    near = np.argsort(np.abs(np.log(usual / own)), kind="stable")
    near = near[: max(_LIKE_PLACES, np.searchsorted(later[near].cumsum(), _LIKE_CRASHES) + 1)]
    due = usual[near] * (change := later[near].sum() / usual[near].sum())
    misses = ((later[near] - due) ** 2).sum()
    return change, (misses - due.sum()) / (due @ due), np.sqrt(max(misses, due.sum())) / due.sum()
