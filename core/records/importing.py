"""The one way in: read, recognise or guess, prepare, build. Importing, adding and scoring all take it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import geopandas as gpd

from core.errors import InputError
from core.files import Source
from core.geography.districts import read_boundaries
from core.language import Message
from core.notes import noting
from core.records.build.crashes import build
from core.records.build.expanding import expanded
from core.records.build.person_rows import by_person
from core.records.dataset import Dataset
from core.records.guess.choices import in_words, remembered
from core.records.guess.proposal import Proposal, adjust, propose
from core.records.guess.severity import with_new_spellings
from core.records.guess.tables import note_unused
from core.records.profiles import (
    CRASH,
    PERSON,
    VEHICLE,
    Mapping,
    Profile,
    SavedMapping,
    best_match,
    by_kind,
    respelt,
    signatures,
)
from core.records.read import Contents, Table, read_files, stack


@dataclass(frozen=True)
class Prepared:
    """Tables as a profile expects them."""

    tables: dict[str, Table]
    profile: Profile
    """With whatever these files add to it."""
    given: dict[str, list[Table]]
    """The same tables as they came."""
    unused: list[Table]


def prepare(tables: list[Table], profile: Profile, *, outcomes: bool = True) -> Prepared:
    """Sort tables into the profile's kinds, respell and stack them, and give people's rows their crash.

    Without `outcomes` they are records to be scored, which need no severity.
    """
    given, unused = by_kind(tables, profile, outcomes=outcomes)
    wanted = signatures(profile, outcomes=outcomes)
    if CRASH not in given:
        headers = wanted[CRASH]
        raise InputError(t"None of these files is the table of crashes, with {headers:and}.")
    kinds = {kind: stack([respelt(table, profile) for table in group]) for kind, group in given.items()}
    apart = [wanted[kind] for kind in (PERSON, VEHICLE) if kind in wanted.keys() - kinds.keys()]
    if PERSON in kinds:
        # Tables that first came joined into one may now come apart.
        profile = profile.but(person_rows=False)
    elif any(all(map(kinds[CRASH].has, headers)) for headers in apart):
        # Joined rows do not show how many vehicles there were.
        profile = profile.but(
            person_rows=True, rollups=[each for each in profile.rollups if each.how != "count"]
        )
    profile = with_new_spellings(profile, list(kinds.values()))
    return Prepared(kinds | {CRASH: by_person(kinds[CRASH], profile)}, profile, given, unused)


@dataclass(frozen=True)
class Draft:
    """Files and their profile, ready to be confirmed and built."""

    tables: dict[str, Table]
    profile: Profile
    boundaries: gpd.GeoDataFrame | None
    notes: list[Message]
    mapping: Mapping
    """What the analyst has chosen, now or for an earlier file with these headers."""

    earlier: SavedMapping | None = None

    @property
    def saved_choices(self) -> Message | None:
        """Those of her earlier choices that still hold."""
        earlier, now = self.earlier.mapping.chosen() if self.earlier else {}, self.mapping.chosen()
        choices = in_words(Mapping(**{name: each for name, each in earlier.items() if now.get(name) == each}))
        return Message.of(t"Read with your saved choices: {choices}.") if choices else None

    def build(self, name: str) -> Dataset:
        with noting() as notes:
            tables = self.tables | {CRASH: expanded(self.tables, self.profile)}
        return build(name, tables, self.profile, self.boundaries, [*self.notes, *notes])

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys([*table.headers.values() for table in self.tables.values()]))


def import_files(
    sources: Iterable[Source], name: str, *, boundaries: Iterable[Source] = (), **choices: Any
) -> Dataset:
    """A dataset of one row a crash, from an agency's files. It is not stored.

    `choices` are settings of `Mapping`, such as `severity="harm"`; the rest is recognised or guessed.

    >>> _ = Path("crashes.csv").write_text("Light,Severity\\nDark,Fatal\\nDaylight,Slight\\n")
    >>> core.import_files(["crashes.csv"], "mine").scale.names
    ['Slight', 'Fatal']
    """
    outlines = list(boundaries)
    own = read_boundaries(outlines) if outlines else None
    return draft(read_files(sources), Mapping().but(**choices), boundaries=own).build(name)


def draft(
    contents: Contents,
    chosen: Mapping,
    *,
    boundaries: gpd.GeoDataFrame | None = None,
    saved: Sequence[SavedMapping] = (),
) -> Draft:
    """Files under the profile that fits them best, or a guessed one, with the analyst's choices."""
    boundaries = contents.boundaries if boundaries is None else boundaries
    known, earlier = best_match(contents.tables, saved)
    chosen = remembered(earlier, chosen, contents.tables) if earlier else chosen
    found = (partial(adjust, known) if known else propose)(contents.tables, chosen, boundaries)
    own = replace(drafted(contents, found, boundaries), earlier=earlier)
    return replace(own, notes=[own.saved_choices, *own.notes]) if own.saved_choices else own


def drafted(contents: Contents, proposal: Proposal, boundaries: gpd.GeoDataFrame | None) -> Draft:
    """Files under a profile that is settled."""
    with noting() as notes:
        found = prepare(proposal.tables, proposal.profile)
        note_unused(
            contents.passed_over, proposal.unused + found.unused, found.tables[CRASH], found.profile.key
        )
    return Draft(found.tables, found.profile, boundaries, notes + proposal.reasons, proposal.chosen)
