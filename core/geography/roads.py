"""A road network as strokes, which run on through junctions under one name, cut into short cells."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd
import shapely
lazy from scipy.spatial import KDTree

from core.geography.areas import Plane

CELL = 50
"""Metres. Each stroke is cut into equal cells of at least this."""
_STRAIGHT = -0.5  # The cosine between two ends that still counts as going on.
_CANDIDATES, _CHUNK = 8, 100_000


@dataclass(frozen=True, eq=False)
class Roads:
    """All in metres on the `plane`. The strokes lie end to end on one scale of distance."""

    plane: Plane
    xy: np.ndarray
    along: np.ndarray
    """Each vertex's distance on that scale."""
    cells: pd.DataFrame
    """In order: `stroke`, `begin`, `metres`, and `segment`, a position among the lines."""
    forks: np.ndarray
    """The points at which three or more ways meet."""

    def at(self, distances: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(distances, self.along, each) for each in self.xy.T])

    def line(self, first: int, last: int) -> shapely.LineString:
        """From the start of one cell to the end of another, in degrees."""
        begin, metres = self.cells["begin"].to_numpy(), self.cells["metres"].to_numpy()
        ends = np.array([begin[first], begin[last] + metres[last]])
        inner = self.xy[slice(*np.searchsorted(self.along, ends))]
        xy = np.column_stack([np.interp(ends, self.along, each) for each in self.xy.T])
        return self.plane.in_degrees(shapely.LineString([xy[0], *inner, xy[1]]))

    def near(self, points: np.ndarray, metres: float) -> pd.DataFrame:
        """For each `point`, the nearest `cell` of each `stroke` within some metres, and its `distance`."""
        (start, turn, lengths, tree), stroke, parts = self._chords, self.cells["stroke"].to_numpy(), []
        rows, spots, reach = np.flatnonzero(np.isfinite(points[:, 0])), _complex(points), metres + CELL / 1.5
        for some in np.array_split(rows, len(rows) // _CHUNK + 1):
            found = tree.query(points[some], _CANDIDATES, distance_upper_bound=reach, workers=-1)[1].ravel()
            point, cell = some[(hit := np.flatnonzero(found < tree.n)) // _CANDIDATES], found[hit]
            # Seen from the start of its cell, along it and across it.
            offset, length = (spots[point] - start[cell]) * turn[cell], lengths[cell]
            distance = abs(offset - offset.real.clip(0, length))
            kept = np.flatnonzero(distance <= metres)
            kept = kept[np.argsort(distance[kept])]
            kept = kept[~pd.Index(point[kept] * len(stroke) + stroke[cell[kept]]).duplicated()]
            parts.append((point[kept], cell[kept], stroke[cell[kept]], distance[kept]))
        columns = map(np.concatenate, zip(*parts, strict=True))
        return pd.DataFrame(dict(zip(("point", "cell", "stroke", "distance"), columns, strict=True)))

    @cached_property
    def _chords(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, KDTree]:
        """Each cell as a straight line: its start, the turn that points it east, and its length."""
        start = self.at(self.cells["begin"].to_numpy())
        step = self.at((self.cells["begin"] + self.cells["metres"]).to_numpy()) - start
        tree = KDTree(start + step / 2, balanced_tree=False, compact_nodes=False)
        return _complex(start), np.exp(-1j * np.angle(_complex(step))), np.hypot(*step.T), tree


def roads_from(lines: np.ndarray, names: np.ndarray) -> Roads:
    """`lines` are in degrees, and `names` are codes that lines with one name share."""
    degrees, line = shapely.get_coordinates(lines, return_index=True)
    plane, sizes = Plane(*degrees[:: len(degrees) // 5000 + 1].T), np.bincount(line)
    xy, last = plane.points(*degrees.T), np.cumsum(sizes) - 1
    first, grid = last - sizes + 1, xy.round().astype(np.int64)
    node = pd.factorize(grid[:, 0] * 2**32 + grid[:, 1])[0]
    ends, inner = (np.column_stack(each).ravel() for each in ((first, last), (first + 1, last - 1)))
    ways = 2 * np.bincount(node) - np.bincount(node[ends], minlength=node.max() + 1)
    forks = xy[np.unique(node, return_index=True)[1][ways >= 3]]

    entries, strokes = _walk(
        _partners(node[ends] * (names.max() + 2) + np.repeat(names, 2) + 1, xy[inner] - xy[ends])
    )
    segment, counts = entries // 2, sizes[entries // 2]
    turn = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    xy = xy[np.repeat(ends[entries], counts) + turn * np.repeat(1 - 2 * (entries % 2), counts)]
    opens = np.diff(np.repeat(strokes, counts), prepend=-1) > 0
    along = np.cumsum(np.where(opens, 1, np.hypot(*np.diff(xy, axis=0, prepend=xy[:1]).T)))

    begins = along[opens]
    lengths = along[np.roll(opens, -1)] - begins
    parts = np.maximum(lengths // CELL, 1).astype(int)
    stroke = np.repeat(np.arange(len(parts)), parts)
    metres = (lengths / parts)[stroke]
    begin = begins[stroke] + metres * (np.arange(len(stroke)) - (np.cumsum(parts) - parts)[stroke])
    own = segment[np.searchsorted(along[turn == 0], begin + metres / 2, "right") - 1]
    return Roads(
        plane,
        xy,
        along,
        pd.DataFrame({"stroke": stroke, "begin": begin, "metres": metres, "segment": own}),
        forks,
    )


def peaks(points: np.ndarray, weights: np.ndarray, metres: float) -> np.ndarray:
    """Each point's centre: the densest points, in turn, take all within some metres that are still free."""
    pairs = KDTree(points).query_pairs(metres, output_type="ndarray").astype(np.int32)
    one, other = np.append(pairs, pairs[:, ::-1], axis=0).T
    centre, free = np.arange(len(points)), np.ones(len(points), bool)
    while len(one):
        # A point's own weight counts a little more, so that a centre is where most crashes are.
        density = np.bincount(one, weights[other], len(points)) + 1.01 * weights
        order = np.argsort(density, kind="stable")
        rank = np.argsort(order)
        best = rank.copy()
        np.maximum.at(best, one, rank[other])
        claim = np.where(top := free & (best == rank), rank, -1)
        np.maximum.at(claim, one[top[other]], rank[other[top[other]]])
        centre[claim >= 0], free[claim >= 0] = order[claim[claim >= 0]], False
        one, other = (each[free[one] & free[other]] for each in (one, other))
    return centre


def _partners(place: np.ndarray, heading: np.ndarray) -> np.ndarray:
    """For each line's end, the end that it runs into, or -1: the straightest at its place, if that agrees."""
    order, heading = np.argsort(place, kind="stable"), heading / np.maximum(np.hypot(*heading.T), 1e-9)[:, None]
    best, cosine = np.full(len(place), -1), np.full(len(place), 2.0)
    alone = pd.Series(place).groupby(place).transform("size").to_numpy() == 2
    for gap in range(1, 5):
        meet = place[order[gap:]] == place[order[:-gap]]
        for one, other in permutations([order[gap:][meet], order[:-gap][meet]]):
            angle = (heading[one] * heading[other]).sum(axis=1)
            better = (angle < cosine[one]) & ((angle < _STRAIGHT) | alone[one]) & (one // 2 != other // 2)
            best[one[better]], cosine[one[better]] = other[better], angle[better]
    return np.where((best >= 0) & (best[best] == np.arange(len(place))), best, -1)


def _walk(partner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The end by which each line is entered, in order, and its stroke. Rings come last, and open anywhere."""
    onward, seen, entries, strokes = partner.tolist(), [False] * (len(partner) // 2), [], []
    for stroke, end in enumerate([*np.flatnonzero(partner < 0).tolist(), *range(0, len(partner), 2)]):
        while end >= 0 and not seen[end // 2]:
            seen[end // 2] = True
            entries.append(end)
            strokes.append(stroke)
            end = onward[end ^ 1]
    return np.array(entries), np.array(strokes)


def _complex(xy: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(xy, float).view(complex)[:, 0]
