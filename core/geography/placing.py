"""Putting each crash in a district: by its recorded code or name first, then by its coordinates."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, lru_cache

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from core.geography.coordinates import country_of
from core.geography.districts import bundled, merge_by, world
from core.notes import note
from core.text import name_key, value_key, words_of

# A column names these districts if this share of its filled rows is found among them.
ENOUGH = 0.8
# The bundled coastlines are generalised, and leave seaside roads up to about 3 km out at sea.
_COAST_DEGREES = 0.03
_ANYWHERE = re.compile(
    r"(\d+|\w|( ?(north|south|east|west)(ern)?| ?(centr(e|al|o)|center|norte?|nord|sul|sur|sud|o?u?este?))+)"
    r"( district| region)?"
)
_KIND_OF_PLACE = re.compile(
    r"^(district|distrito|provinc(e|ia|ie)|region|departement|county|state) (of |de |do |da |du |d )?"
    r"| (district|province|region|county|ili)$"
)


@dataclass(frozen=True)
class Placement:
    districts: gpd.GeoDataFrame | None
    index: np.ndarray
    """Each crash's row in `districts`, or -1."""
    country: str | None


def place(
    recorded: pd.Categorical,
    lon: np.ndarray,
    lat: np.ndarray,
    *,
    boundaries: gpd.GeoDataFrame | None = None,
    country: str | None = None,
) -> Placement:
    """Each crash's district among `boundaries`, or else among those of its country."""
    counts = pd.Series(recorded.value_counts().to_numpy(), recorded.categories)
    country = country or country_of(lon, lat) or country_named(counts)
    if boundaries is not None:
        country = country or country_of(*shapely.get_coordinates(boundaries.representative_point()).T)
        districts = _at_recorded_level(boundaries, counts)
    elif country:
        districts = bundled(country)
    else:
        return Placement(None, np.full(len(recorded), -1), None)

    margin = _COAST_DEGREES if boundaries is None else 0
    rows = match(counts, districts)
    index = np.append(rows, -1)[recorded.codes]
    numbered = counts.index.str.isdigit().any()
    if share_matched(counts, rows) < ENOUGH or (numbered and _contradicted(index, lon, lat, districts, margin)):
        index = _containing(lon, lat, districts, margin)
        if len(counts) and (index >= 0).any():
            note(t"The recorded districts are not those of the outlines, so coordinates place the crashes.")
        if boundaries is None:
            index = _by_majority(recorded.codes, index)
    else:
        # An unknown code may name a place that the bundled outlines lack, so no named district takes it.
        missed = np.flatnonzero(index < 0 if boundaries is not None else recorded.codes < 0)
        index[missed] = _containing(lon[missed], lat[missed], districts, margin)
        if boundaries is None and (unnamed := np.setdiff1d(range(len(districts)), rows)).size:
            inside = _containing(lon, lat, districts.iloc[unnamed], 0)
            moved = (inside >= 0) & ((index < 0) | _spills(recorded.codes, inside >= 0, np.isfinite(lon)))
            index[moved] = unnamed[inside[moved]]
            if moved.any():
                note(t"Coordinates put {moved.sum():crash} in districts that the file never names.")
    usable = (index >= 0).any() and (boundaries is not None or (index >= 0).mean() > 0.02)
    return Placement(districts if usable else None, index, country)


def restore_signs(lon: np.ndarray, lat: np.ndarray, placed: Placement) -> None:
    """Turn in place each coordinate that is far from its district but for its sign."""
    turned = np.zeros(len(lon), bool)
    if placed.districts is not None:
        bounds = placed.districts.bounds.to_numpy()
        for values, low, high in ((lon, *bounds.T[::2]), (lat, *bounds.T[1::2])):
            middle, reach = (np.append(each / 2, np.nan)[placed.index] for each in (high + low, high - low))
            wrong = (abs(values - middle) > reach + 1) & (abs(values + middle) <= reach + _COAST_DEGREES)
            # A stray few may as well have the wrong district.
            if wrong.sum() > 0.001 * len(wrong):
                values[wrong] *= -1
                turned |= wrong
    if turned.any():
        note(t"A coordinate's sign was changed to put {turned.sum():crash} in the recorded district.")


def match(counts: pd.Series, districts: gpd.GeoDataFrame) -> np.ndarray:
    """The row of `districts` for each recorded value in the index of `counts`, or -1."""
    rows = np.full(len(counts), -1)
    if counts.empty:
        return rows
    lookups = [_lookup(districts[column], districts["area_km2"]) for column in _spellings(districts)]
    for keys in (counts.index.map(_key), counts.index.map(_proper_name)):
        found = [lookup.reindex(keys).fillna(-1).to_numpy(int) for lookup in lookups]
        # The column that matches most goes first. Others may add names, but their numbers mean something else.
        for each in sorted(found, key=lambda each: -share_matched(counts, each)):
            free = (rows < 0) & ~(keys.str.isdigit() & (rows >= 0).any())
            rows = np.where(free, each, rows)
    return _with_near_names(counts, rows, districts) if share_matched(counts, rows) >= 0.5 else rows


def share_matched(counts: pd.Series, rows: np.ndarray) -> float:
    """The share of crashes whose recorded value found a row."""
    return float(counts.to_numpy()[rows >= 0].sum() / max(counts.sum(), 1))


@lru_cache(maxsize=50_000)
def _key(value: str) -> str:
    return name_key(value_key(value))


def _proper_name(value: str) -> str:
    """`Waikato Region` and `Distrito de Évora` without the kind of place."""
    name = words_of(value)
    return _key(_KIND_OF_PLACE.sub("", name) if _KIND_OF_PLACE.search(name) else value)


def _with_near_names(counts: pd.Series, rows: np.ndarray, districts: gpd.GeoDataFrame) -> np.ndarray:
    """Pair a name left over with a district left over, where each is near the other and no third."""
    unused, unmatched = np.setdiff1d(range(len(districts)), rows), np.flatnonzero(rows < 0)
    if len(unused) * len(unmatched) > 20_000:
        return rows
    spare = {at: words_of(districts["name"].iloc[at]) for at in unused}
    left = {at: words_of(counts.index[at]) for at in unmatched}
    near = [(at, row) for at, value in left.items() for row, name in spare.items() if _is_near(value, name)]
    pairs = pd.DataFrame(near, columns=["value", "row"], dtype=int)
    pairs = pairs[~pairs["value"].duplicated(keep=False) & ~pairs["row"].duplicated(keep=False)]
    rows = rows.copy()
    rows[pairs["value"]] = pairs["row"]
    for given, name in zip(counts.index[pairs["value"]], districts["name"].iloc[pairs["row"]], strict=True):
        note(t"“{given}” was taken for the district “{name}”.")
    return rows


def _is_near(first: str, second: str) -> bool:
    """One begins the other, as in `San Blas-Canillejas`, shortens it, or differs by a letter or so."""
    short, long = sorted((first, second), key=len)
    if len(short) < 5 or re.search(r"\d", short + long):
        return False
    *initials, last = map(re.escape, short.split())
    # As `V. Castelo` does `Viana do Castelo`.
    shortened = any(len(each) <= 2 for each in initials) and re.fullmatch(
        "".join(rf"{each}\w* (\w{{1,3}} )?" for each in initials) + last, long
    )
    return bool(long.startswith(f"{short} ") or shortened or SequenceMatcher(None, short, long).ratio() >= 0.88)


def _spellings(districts: gpd.GeoDataFrame) -> list[str]:
    return [column for column in districts if column not in ("geometry", "area_km2", "region")]


def _lookup(cells: pd.Series, areas: pd.Series) -> pd.Series:
    """Row by spelling. One that two districts share identifies neither, unless one is an islet of the other."""
    keys = cells.reset_index(drop=True).dropna().str.split("|").explode().map(_key)
    pairs = keys.rename("key").reset_index().drop_duplicates()
    area = areas.iloc[pairs["index"]].set_axis(pairs.index)
    pairs = pairs[~(area < 0.001 * area.groupby(pairs["key"]).transform("max"))]
    return pairs.drop_duplicates("key", keep=False).set_index("key")["index"]


def _at_recorded_level(districts: gpd.GeoDataFrame, counts: pd.Series) -> gpd.GeoDataFrame:
    if share_matched(counts, match(counts, districts)) < ENOUGH:
        names = counts[[not value.isdigit() for value in counts.index]]
        for column in _spellings(districts):
            known = names.index.map(_key).isin(districts[column].map(_key))
            if names[known].sum() > ENOUGH * counts.sum():
                return merge_by(districts, column)
    return districts


def country_named(counts: pd.Series) -> str | None:
    """The one country whose districts these are. Numbers, letters and compass points fit anywhere."""
    names = counts[[not _ANYWHERE.fullmatch(words_of(value)) for value in counts.index]]
    if names.empty:
        return None
    known = _world_names()
    rows = known["key"].map(names.groupby(names.index.map(_key)).sum())
    rows = rows.fillna(known["key"].map(names.groupby(names.index.map(_proper_name)).sum()))
    shares = rows.groupby(known["country_code"]).sum() / counts.sum()
    fitting = shares.index[shares >= ENOUGH].difference(["-1"])
    return str(fitting[0]) if len(fitting) == 1 else None


@cache
def _world_names() -> pd.DataFrame:
    spellings = world().set_index("country_code")[["name", "other_names", "code", "iso_code"]].stack().dropna()
    keys = spellings.droplevel(1).str.split("|").explode().map(_key)
    return keys.rename("key").reset_index().drop_duplicates()


def _containing(lon: np.ndarray, lat: np.ndarray, districts: gpd.GeoDataFrame, margin: float) -> np.ndarray:
    index = np.full(len(lon), -1)
    rows = np.flatnonzero(np.isfinite(lon))
    points, shapes = shapely.points(lon[rows], lat[rows]), districts.geometry.to_numpy()
    district, point = shapely.STRtree(points).query(shapes, "intersects")
    index[rows[point]] = district
    if margin:
        outside = index[rows] < 0
        point, district = shapely.STRtree(shapes).query_nearest(points[outside], margin, all_matches=False)
        index[rows[outside][point]] = district
    return index


def _spills(codes: np.ndarray, elsewhere: np.ndarray, located: np.ndarray) -> np.ndarray:
    """Whether a crash's recorded district is larger than its outline, as County Dublin is than the city."""
    outside, known = (np.bincount(codes + 1, rows) for rows in (elsewhere, located))
    return ((outside >= 20) & (outside > known / 3))[codes + 1]


def _contradicted(
    index: np.ndarray, lon: np.ndarray, lat: np.ndarray, districts: gpd.GeoDataFrame, margin: float
) -> bool:
    """Whether the coordinates show that the codes match by coincidence, as two numberings from 1 do."""
    rows = np.flatnonzero((index >= 0) & np.isfinite(lon))
    rows = rows[:: len(rows) // 300 + 1]
    located = _containing(lon[rows], lat[rows], districts, margin)
    inside = located >= 0
    return bool(inside.sum() >= 20 and (located == index[rows])[inside].mean() < 0.3)


def _by_majority(codes: np.ndarray, located: np.ndarray) -> np.ndarray:
    """Send all crashes of a recorded code to the outline that holds most of them.

    The outlines lack some national codes, yet a code still beats a generalised border.
    """
    both = (codes >= 0) & (located >= 0)
    pairs = pd.DataFrame({"code": codes[both], "district": located[both]}).value_counts()
    best = pairs.groupby("code").head(1).reset_index()
    best = best[best["count"] >= 0.6 * best["code"].map(pairs.groupby("code").sum())]
    if best["count"].sum() < ENOUGH * both.sum():
        return located
    lookup = np.full(codes.max(initial=0) + 2, -1)
    lookup[best["code"]] = best["district"]
    return np.where(lookup[codes] >= 0, lookup[codes], located)
