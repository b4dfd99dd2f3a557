"""The questions that confirm an upload, each with its suggested answer. A page only draws them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from core.geography.grids import Grid
from core.records.build.casualties import columns_by_harm
from core.records.guess.counts import levels_from_counts, scale_from_counts
from core.records.guess.grids import likely_grids
from core.records.guess.levels import merged_downwards
from core.records.guess.naming import named
from core.records.guess.roles import context_values
from core.records.guess.severity import levels_from_words
from core.records.ids import RURAL, URBAN
from core.records.importing import Draft
from core.records.parse import is_count
from core.records.profiles import BLANK, CRASH, HARMS, Harm, Level, Mapping, Profile
from core.records.read import Column, column_of
from core.text import value_key

_SAMPLES, _SAMPLE_LETTERS = 3, 24  # What fits under a box.
_OFFERED = 200  # Values in a list; a column with more is no scale.
_URBAN_KMH, _URBAN_MPH = 50, 40  # The usual highest urban limit.
_BY_LEVEL: list[Harm] = ["none", "possible", "slight", "serious", "fatal"]


@dataclass
class Form:
    """Gathers what differs from the draft, so that the rest is still worked out from the file."""

    draft: Draft
    chosen: dict[str, Any] = field(default_factory=dict)

    @property
    def profile(self) -> Profile:
        return self.draft.profile

    def cells(self, header: str) -> Column:
        return column_of(self.draft.tables.values(), header)

    def spelt(self, header: str | None) -> str | None:
        return next(filter(None, (table.spelt(header) for table in self.draft.tables.values())), None)

    def suggested(self, role: str) -> str | None:
        return self.spelt(getattr(self.profile, role))

    def samples(self, header: str | None) -> list[str]:
        values = filter(None, self.cells(header).values) if header else ()
        return [value[:_SAMPLE_LETTERS] for value in islice(values, _SAMPLES)]

    def answer[T](self, setting: str, value: T, suggested: T) -> T:
        if value != suggested:
            self.chosen[setting] = value
        return value

    def levels(self, header: str | None) -> tuple[Level, ...]:
        """Those suggested for a severity column, or for counts if there is none."""
        if "severity" not in self.chosen:
            return self.profile.levels
        return levels_from_words(self.cells(header)) if header else ()

    def value_counts(self, header: str) -> dict[str, int]:
        cells = self.cells(header)
        blanks = int(cells.uses[cells.values == ""].sum())
        return cells.counts.head(_OFFERED).to_dict() | ({BLANK: blanks} if blanks else {})

    def values_by_harm(self, header: str) -> dict[Harm, list[str]]:
        levels, keys = self.levels(header), {value_key(value): value for value in self.value_counts(header)}
        # A scale that was given without meanings fills the standard levels from the worst down.
        harms = (
            [each.harm for each in levels] if all(each.harm for each in levels) else _BY_LEVEL[-len(levels) :]
        )
        given = {
            harm: dict.fromkeys(map(value_key, level.values)) for harm, level in zip(harms, levels, strict=True)
        }
        return {harm: [keys[key] for key in given.get(harm, ()) if key in keys] for harm in HARMS}

    def sort_values(
        self, header: str, picked: dict[Harm, list[str]]
    ) -> tuple[tuple[Level, ...], dict[str, int]]:
        """The levels that her sorting gives, and the rows of each value that it leaves out."""
        levels = tuple(
            Level(label=HARMS[harm], values=tuple(each), harm=harm) for harm, each in picked.items() if each
        )
        used = {*each for each in picked.values()}
        rest = {value: rows for value, rows in self.value_counts(header).items() if used and value not in used}
        if rest:
            self.chosen["ignored"] = tuple(
                value for value in self.cells(header).counts.index if value not in used
            )
        return self.levels(header) if picked == self.values_by_harm(header) else levels, rest

    @cached_property
    def counted(self) -> tuple[tuple[Level, ...], dict[Harm, tuple[str, ...]]]:
        """The levels suggested from counts, and the columns that count each kind of harm."""
        levels = self.levels(None)
        given = self.profile.counts if levels else None
        levels = (
            levels if any(level.count for level in levels) else levels_from_counts(self.draft.tables[CRASH])
        )
        spelt = {
            harm: tuple(filter(None, map(self.spelt, each)))
            for harm, each in (given or columns_by_harm(levels)).items()
        }
        return levels, {harm: columns for harm, columns in spelt.items() if columns}

    def count_columns(self) -> list[str]:
        known = {*columns for columns in self.counted[1].values()}
        return [header for header in self.draft.headers if header in known or is_count(self.cells(header))]

    def merged(self, scale: Sequence[Level]) -> list[str]:
        """The levels of a scale of counts that the suggestion merges into the one below."""
        levels, columns = self.counted
        return [
            each.label for each in scale[1:] if each.harm in columns.keys() - {level.harm for level in levels}
        ]

    def count_levels(self, columns: dict[Harm, tuple[str, ...]], merged: list[str]) -> tuple[Level, ...]:
        scale = scale_from_counts(columns)
        if columns == self.counted[1] and merged == self.merged(scale):
            return self.counted[0]
        self.chosen["counts"] = columns
        return merged_downwards(scale, merged)

    @cached_property
    def speed_limit(self) -> str | None:
        return named(self.draft.tables[CRASH], "speed_limit")

    def urban_limit(self, header: str) -> int:
        metric = self.cells(header).isin(["80", "90", "100"]).any()
        return int(self.profile.urban_up_to or (_URBAN_KMH if metric else _URBAN_MPH))

    def roads(self, header: str) -> tuple[list[str], dict[str, list[str]]]:
        """A column's values, and those suggested as urban and as rural."""
        values = list(self.cells(header).counts.index[:_OFFERED])
        known = context_values(header, self.cells(header)) if "context" in self.chosen else self.profile
        keys = {side: set(map(value_key, getattr(known, side))) for side in (URBAN, RURAL)}
        return values, {side: [value for value in values if value_key(value) in keys[side]] for side in keys}

    def grids(self) -> list[Grid]:
        """The likely grids of eastings and northings that nothing else places."""
        profile = self.profile
        if profile.crs or profile.longitude or profile.point or not self.suggested("easting"):
            return []
        return likely_grids(self.draft.tables[CRASH], profile, self.draft.boundaries)[0]

    def features(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.spelt(rule.column) for rule in self.profile.fields))))

    def mapping(self) -> Mapping:
        """Only what she has changed, so that a guess is never remembered as her choice."""
        return Mapping().but(**self.chosen)
