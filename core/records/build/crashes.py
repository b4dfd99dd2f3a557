"""Applying a profile to its tables, to give a Dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd

from core.errors import InputError
from core.geography.placing import restore_signs
from core.language import Message, phrase
from core.notes import note, noting
from core.records import words
from core.records.build import severity
from core.records.build.calendar import add_calendar
from core.records.build.casualties import casualty_counts
from core.records.build.fields import Columns, Decoder
from core.records.build.finishing import finish
from core.records.build.links import Links, link
from core.records.build.places import context_of, districts_of, locate, placement, roads_of
from core.records.build.receipt import exclusions, note_ids
from core.records.dataset import About, Dataset, Field, Receipt, Scale
from core.records.dataset.receipt import by_field
from core.records.ids import CONTEXT, CRASH_KEY, DATE, DISTRICT, LAT, LON, REFERENCE, SEVERITY, TIME
from core.records.parse.datetimes import has_days, read_datetimes
from core.records.profiles import CRASH, PERSON, Level, Profile
from core.records.read import TOTALS, Table

_LOCATED = 1000  # Enough crashes to find their time zone.
_LEFT_OVER = 5  # So few rows of an older export may be all that a newer one leaves of it.
_WORST_CRASH = 20  # With fewer casualties, a crash may equal all the others by chance.


@dataclass
class Records:
    """Crashes with their fields, before severity is looked at. New records to be scored stop here."""

    links: Links
    decoder: Decoder
    columns: Columns
    roles: dict[str, object]
    districts: gpd.GeoDataFrame | None


def decode(
    tables: dict[str, Table], profile: Profile, boundaries: gpd.GeoDataFrame | None, *, merge: bool = True
) -> Records:
    """Link the tables, place the crashes and read their fields."""
    moments = read_datetimes(tables[CRASH], profile)
    links = link(tables, profile, moments, merge=merge)
    moments = moments.take(links.heads).reset_index(drop=True)
    decoder = Decoder(links, profile, moments["year"].to_numpy(np.float32))
    lon, lat = locate(links, profile)
    recorded = links.column(profile.district).categories
    placed = placement(recorded, (lon, lat), boundaries, profile.country)
    if boundaries is not None and placed.districts is None and merge:
        raise InputError(
            t"No crash falls in these boundaries, by name, code or coordinates. Check the district column "
            t"(--district) and the grid (--crs)."
        )

    restore_signs(lon, lat, placed)

    columns = Columns()
    columns.add(CONTEXT, context_of(links, profile), profile.context, direct=bool(profile.context))
    recorded = recorded if placed.districts is None else districts_of(placed)
    named = profile.district if links.home(profile.district) else None
    columns.add(DISTRICT, recorded, named, direct=bool(named), group="place")
    decoder.crash_fields(columns)
    located = np.flatnonzero(np.isfinite(lon))[:_LOCATED]
    centre = np.median([lon[located], lat[located]], axis=1) if len(located) else np.full(2, np.nan)
    add_calendar(
        columns, moments, profile, exact=has_days(tables[CRASH], profile), country=placed.country, centre=centre
    )

    columns.leave_out(profile.leave_out)

    roles = {CRASH_KEY: links.identity, REFERENCE: links.reference, DATE: moments["date"]}
    roles |= {LON: lon, LAT: lat} | roads_of(links, profile) | decoder.parties()
    columns.merge(profile.merges)
    _find_unreadable(decoder, moments, lon)
    present = {name: values for name, values in roles.items() if not pd.isna(values).all()}
    note_ids(links, profile)
    return Records(links, decoder, columns, present, placed.districts)


def build(
    name: str,
    tables: dict[str, Table],
    profile: Profile,
    boundaries: gpd.GeoDataFrame | None = None,
    notes: Sequence[Message] = (),
) -> Dataset:
    """The dataset of some prepared tables. Its receipt has `notes`, then every inference made here."""
    with noting() as inferred:
        records = decode(tables, profile, boundaries)
        links = records.links
        level, injuries = severity.crash_levels(links, profile), severity.person_levels(links, profile)
        casualties = casualty_counts(links, profile, injuries)
        totals = _sums_the_rest(casualties, links)
    given = links.column(profile.severity)
    natural = np.isnan(level) & given.each(lambda value: words.names(value, "not_by_crash"), bool)
    ignored = np.isnan(level) & given.isin(profile.ignored) | natural
    dropped = {
        TOTALS: totals,
        phrase("Its severity is a value that you left out"): ignored & ~natural,
        phrase("The death was from natural causes"): natural,
        phrase("No severity is recorded"): np.isnan(level) & ~ignored & ~totals,
    }
    keep = ~np.isnan(level) & ~totals
    _require_severity(links, keep | ignored)
    if not keep.any():
        main = tables[CRASH].name
        raise InputError(t"No row of “{main}” has one of these levels, so there is nothing to import.")
    levels = _as_levels(level, profile.levels)
    own = {SEVERITY: levels} | severity.chance_of_severe(links.column(profile.adjusted), level, profile.levels)
    table = pd.DataFrame(own | records.roles | casualties | records.columns.values, copy=False)
    people, person_fields = _people(records, injuries, keep)
    counts, left_out = links.account(dropped)
    fields, faults = records.columns.fields, records.decoder.faults(keep)
    receipt = Receipt(
        tables=tuple(counts),
        columns={key: header for each in tables.values() for key, header in each.headers.items()},
        impossible=by_field(faults),
        excluded=exclusions(tables, profile, [*fields, *person_fields]),
        notes=(*notes, *inferred),
    )
    about = About(
        profile=profile,
        scale=Scale.of(profile.levels, None, None),
        fields=tuple(fields),
        person_fields=tuple(person_fields),
        has_days=has_days(tables[CRASH], profile),
        own_boundaries=boundaries is not None,
        receipt=receipt,
    )
    table = table if keep.all() else table[keep].reset_index(drop=True)
    return finish(Dataset(name, about, table, people, records.districts, left_out, faults=faults))


def _require_severity(links: Links, given: np.ndarray) -> None:
    """A whole file with no severity has it under another header, or in a table that was forgotten."""
    main = links.tables[CRASH]
    origin = main.origin[links.heads]
    for file in np.flatnonzero(np.bincount(origin, given) == 0):
        name = main.files[file]
        if (origin == file).sum() >= min(_LEFT_OVER, len(given)):
            if len(links.tables) > 1 and links.reference[origin == file].isna().all():
                raise InputError(
                    t"The ids in “{name}” are blank or were rounded by a spreadsheet (2.023E+11), "
                    t"so no other table joins it. Import the file as it was published."
                )
            raise InputError(
                t"No row of “{name}” has a severity. Check that its headers match the other "
                t"files' and that its table of people, if it has one, is included."
            )


def _find_unreadable(decoder: Decoder, moments: pd.DataFrame, lon: np.ndarray) -> None:
    """Dates, times and positions that were filled in but could not be read."""
    links, profile = decoder.links, decoder.profile
    checks = {
        DATE: (profile.date or (profile.year and profile.month), moments["date"]),
        TIME: (profile.time or profile.hour, moments["minute"]),
        LON: (profile.longitude or profile.point or (profile.easting if profile.crs else None), lon),
    }
    for name, (header, read) in checks.items():
        if (unread := np.asarray(pd.isna(read))).any():
            cells = links.column(header)
            decoder.fault(name, cells, cells.filled & unread, np.arange(len(links)))


def _as_levels(positions: np.ndarray, levels: Sequence[Level]) -> pd.Categorical:
    return pd.Categorical.from_codes(
        np.nan_to_num(positions, nan=-1).astype(np.int8), [each.id for each in levels]
    )


def _people(
    records: Records, injuries: tuple[np.ndarray, Sequence[Level]] | None, keep: np.ndarray
) -> tuple[pd.DataFrame | None, list[Field]]:
    if injuries is None:
        return None, []
    level, scale = injuries
    columns, roles = records.decoder.person_fields()
    crash = np.append(np.where(keep, np.cumsum(keep) - 1, -1), -1).astype(np.int32)[records.links.owner[PERSON]]
    own = {CRASH_KEY: crash, SEVERITY: _as_levels(level, scale)}
    own |= severity.chance_of_severe(
        records.links.tables[PERSON][records.decoder.profile.adjusted_injury], level, scale
    )
    people = pd.DataFrame(own | roles | columns.values, copy=False)
    usable = (crash >= 0) & ~np.isnan(level)
    if not usable.any():
        return None, []
    return people if usable.all() else people[usable].reset_index(drop=True), columns.fields


def _sums_the_rest(casualties: dict[str, np.ndarray], links: Links) -> np.ndarray:
    """An unlabelled totals row would pass for the worst crash on record."""
    counts = sum(casualties.values(), np.zeros(len(links)))
    file = links.tables[CRASH].origin[links.heads]
    found = (counts >= _WORST_CRASH) & (2 * counts == np.bincount(file, counts)[file])
    for record in links.heads[found] + 1:
        note(t"Record {record} was left out as a totals row: its casualties are the sum of all the others'.")
    return found
