"""Where each crash was: its coordinates, its district, and whether that is urban or rural."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from core.geography import coordinates
from core.geography.districts import bundled, countries, together
from core.geography.placing import ENOUGH, Placement, match, place, share_matched
from core.notes import note
from core.records.build.links import Links
from core.records.ids import KM, ROAD, RURAL, URBAN
from core.records.parse import degrees, numbers, split_point
from core.records.profiles import Profile
from core.records.read import Column
from core.text import name_key, value_key

_COAST_DEGREES = 0.03
_HIGHEST_LIMIT = 150  # Anything above is a placeholder, not a speed limit.


def locate(links: Links, profile: Profile) -> coordinates.Points:
    """Each crash's longitude and latitude in degrees, or NaN."""
    pair = [links.column(profile.longitude), links.column(profile.latitude)]
    if links.home(profile.point) and not links.home(profile.longitude):
        pair = split_point(links.column(profile.point))
    lon, lat = coordinates.from_degrees(*map(degrees, pair))
    if profile.crs and links.home(profile.easting) and (missing := np.isnan(lon)).any():
        x, y = (
            numbers(links.column(name), profile.decimal or ".") for name in (profile.easting, profile.northing)
        )
        lon[missing], lat[missing] = coordinates.from_grid(x[missing], y[missing], profile.crs)
    if links.home(profile.easting) and np.isnan(lon).all():
        note(t"“{profile.easting}” and “{profile.northing}” need their grid's EPSG code to be mapped (--crs).")
    return lon, lat


def placement(
    recorded: pd.Categorical,
    points: coordinates.Points,
    boundaries: gpd.GeoDataFrame | None,
    country: str | None,
) -> Placement:
    """Each crash's district, in however many countries the coordinates fall."""
    codes = [] if boundaries is not None or country else coordinates.countries_of(*points)
    if len(codes) < 2:
        return place(recorded, *points, boundaries=boundaries, country=country or next(iter(codes), None))
    names = [countries()[code] for code in codes]
    note(t"The crashes are in {names:and}. Public holidays and daylight saving are those of the first.")
    # As her own boundaries, the outlines would leave out crashes just off their rough coasts.
    outlines = [bundled(code) for code in codes]
    districts, index = together(outlines), np.full(len(recorded), -1)
    located = np.flatnonzero(np.isfinite(points[0]))
    tree = shapely.STRtree(districts.geometry.to_numpy())
    point, nearest = tree.query_nearest(shapely.points(*points)[located], _COAST_DEGREES, all_matches=False)
    index[located[point]] = nearest
    counts = pd.Series(recorded.value_counts().to_numpy(), recorded.categories)
    # Numbers are each country's own, so only a name overrules the coordinates.
    rows = np.where(counts.index.str.isdigit(), -1, match(counts, districts))
    named = np.append(rows, -1)[recorded.codes]
    trusted = share_matched(counts, rows) >= ENOUGH
    return Placement(districts, np.where((named >= 0) & (trusted | (index < 0)), named, index), codes[0])


def context_of(links: Links, profile: Profile) -> pd.Categorical:
    """Whether each crash is urban or rural. Not being one does not make it the other."""
    column = links.column(profile.context)
    if profile.urban_up_to:
        note(t"Urban and rural are a proxy: “{profile.context}” up to {profile.urban_up_to} counts as urban.")
        limit = numbers(column, profile.decimal)
        sides = [
            (limit > 0) & (limit <= profile.urban_up_to),
            (limit > profile.urban_up_to) & (limit <= _HIGHEST_LIMIT),
        ]
    else:
        sides = [column.isin(profile.urban), column.isin(profile.rural)]
        if links.home(profile.context) and not np.any(sides):
            values = column.counts.index
            note(
                t"Say which of {values:and} in “{profile.context}” is urban and which rural (--urban, --rural)."
            )
    return pd.Categorical.from_codes(np.select(sides, [0, 1], -1), [URBAN, RURAL])


def districts_of(placed: Placement) -> pd.Categorical:
    """Each crash's district by name, in the alphabet."""
    assert placed.districts is not None
    found = pd.Categorical.from_codes(placed.index, placed.districts["name"].rename(None))
    return found.reorder_categories(sorted(found.categories, key=name_key))


def roads_of(links: Links, profile: Profile) -> dict[str, pd.Categorical | np.ndarray]:
    """Each crash's road and kilometre point, as far as the files give them."""
    if not links.home(profile.road):
        return {}
    roads = links.column(profile.road).categories
    if prefixes := profile.road_prefixes:
        numbered = np.append(roads.categories.str.fullmatch(r"[1-9]\d*"), False)[roads.codes]
        kinds = list(dict.fromkeys(prefixes.values()))
        kind = links.column(profile.road_class).each(
            lambda code: kinds.index(prefixes[key]) if (key := value_key(code) or "*") in prefixes else -1,
            np.int32,
        )
        pairs = np.where(numbered & (kind >= 0), roads.codes.astype(np.int32) * len(kinds) + kind, np.nan)
        codes, used = pd.factorize(pairs, sort=True)
        names = [kinds[pair % len(kinds)] + roads.categories[pair // len(kinds)] for pair in used.astype(int)]
        roads = pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"))
    # A kilometre point has three decimals as often as not, and is never in the thousands.
    cells = links.column(profile.km)
    km = numbers(Column(cells.codes, cells.values.str.replace(r"[,+]", ".", regex=True)), ".")
    return {ROAD: roads, KM: np.where((km >= 0) & (roads.codes >= 0), km, np.nan).astype(np.float32)}
