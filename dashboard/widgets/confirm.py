"""The confirmation screen for an upload: already filled in, with sample values beside each choice."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from core.geography.districts import countries
from core.records import roles
from core.records.casualties import columns_by_harm
from core.records.guessing import column_of
from core.records.importing import Draft
from core.records.profile import CRASH, HARMS, Harm, Level, Mapping, Profile
from core.records.severity import (
    BLANK,
    is_count,
    levels_from_counts,
    levels_from_words,
    merged_downwards,
    scale_from_counts,
    scale_of,
)
from core.records.table import Column
from core.text import counted, listing, value_key
from dashboard.widgets.controls import pick
from dashboard.widgets.text import plain

_MORE_ROLES = {
    "key": "Crash id",
    "year": "Year",
    "month": "Month",
    "day": "Day of the month",
    "hour": "Hour",
    "weekday": "Weekday",
    "easting": "Easting (X)",
    "northing": "Northing (Y)",
}

_COUNTED: dict[Harm, str] = {
    "possible": "Possibly injured",
    "slight": "Slightly injured",
    "injured": "Injured, of any degree",
    "serious": "Seriously injured",
    "fatal": "Killed",
}


@dataclass
class Form:
    """Gathers what differs from the guess, so that the rest is still worked out from the file."""

    guess: Draft
    chosen: dict[str, Any] = field(default_factory=dict)

    @property
    def profile(self) -> Profile:
        return self.guess.profile

    def cells(self, header: str) -> Column:
        return column_of(list(self.guess.tables.values()), header)

    def spelt(self, header: str | None) -> str | None:
        """A profile's column as this file heads it."""
        return next(
            (t.headers[t.key(header)] for t in self.guess.tables.values() if header and t.has(header)), None
        )

    def set(self, name: str, value: Any, guessed: Any) -> Any:
        if value != guessed:
            self.chosen[name] = value
        return value

    def role(self, name: str, label: str, *, none: str = "None") -> str | None:
        guessed, headers = self.spelt(getattr(self.profile, name)), self.guess.headers
        header = st.selectbox(label, headers, headers.index(guessed) if guessed else None, placeholder=none)
        samples = [value[:24] for value in self.cells(header).values[:30] if value][:3] if header else []
        st.caption(plain(" · ".join(samples)) or "&nbsp;")
        return self.set(name, header, guessed)


def confirm(guess: Draft) -> dict[str, Any] | None:
    """The analyst's choices, or None while a question is open."""
    form = Form(guess)
    with st.container(border=True):
        st.markdown("**Severity**")
        settled = _severity(form)
    with st.container(border=True, gap="xsmall"):
        st.markdown("**When and where**")
        labels = {
            "date": "Date",
            "time": "Time",
            "district": "District",
            "longitude": "Longitude",
            "latitude": "Latitude",
        }
        parts = {"date": form.profile.month, "time": form.profile.hour, "longitude": form.profile.easting}
        parts["latitude"] = form.profile.northing
        for (name, label), column in zip(labels.items(), st.columns(5), strict=True):
            with column:
                form.role(name, label, none="See “More”" if form.spelt(parts.get(name)) else "None")
        _context(form)
    unplaced = form.spelt(form.profile.easting) and not (form.profile.crs or form.spelt(form.profile.longitude))
    with st.expander("More: ids, date parts, national grid and features", expanded=bool(unplaced)):
        _more(form)
    return form.chosen if settled else None


def _severity(form: Form) -> bool:
    profile, left, right = form.profile, *st.columns(2)
    with left:
        header = form.role("severity", "Severity column", none="None: use casualty counts")
    guessed = (
        profile.levels
        if "severity" not in form.chosen
        else levels_from_words(form.cells(header))
        if header
        else ()
    )
    levels = _from_values(form, header, guessed) if header else _from_counts(form, guessed)
    if (len(levels) < 2 and levels != guessed) or not levels:
        st.info(
            "Say what the values mean, for at least two levels. The order of codes is never guessed.",
            icon=":material/help:",
        )
        return False
    form.set("levels", levels, profile.levels)
    labels = [level.label for level in levels]
    if len(labels) > 2:
        usual = labels[scale_of(levels, labels, profile.severe_from).severe_from]
        with right:
            form.set(
                "severe_from",
                st.selectbox("Counts as severe, from", labels[1:], labels.index(usual) - 1),
                usual,
            )
    return True


def _from_values(form: Form, header: str, guessed: tuple[Level, ...]) -> tuple[Level, ...]:
    cells = form.cells(header)
    counts = cells.counts.head(200).to_dict()
    if blanks := int(cells.uses[cells.values == ""].sum()):
        counts[BLANK] = blanks
    keys = {value_key(value): value for value in counts}
    # A scale that was given without meanings fills the standard levels from the worst down.
    spare = ["none", "possible", "slight", "serious", "fatal"][-len(guessed) :]
    named = all(level.harm for level in guessed)
    start = {level.harm if named else spare[at]: level for at, level in enumerate(guessed)}
    found, unchanged = [], True
    for (harm, label), column in zip(HARMS.items(), [*st.columns(3), *st.columns(3)], strict=True):
        default = [
            keys[key]
            for key in dict.fromkeys(map(value_key, start[harm].values if harm in start else ()))
            if key in keys
        ]
        values = column.multiselect(
            label, list(counts), default, lambda value: f"{value} ({counts[value]:,})", placeholder="No values"
        )
        unchanged &= values == default
        if values:
            found.append(Level(label=label, values=tuple(values), harm=harm))
    rest = [value for value in counts if all(value not in level.values for level in found)]
    if rest and found:
        st.warning(
            plain(
                f"{counted(sum(map(counts.__getitem__, rest)), 'row')} with these values will be left "
                f"out: {listing(rest)}."
            )
        )
        form.chosen["ignored"] = tuple(
            value for value in cells.counts.index if value in rest or value not in counts
        )
    return guessed if unchanged else tuple(found)


def _from_counts(form: Form, guessed: tuple[Level, ...]) -> tuple[Level, ...]:
    given = form.profile.counts if guessed else None
    guessed = guessed if any(level.count for level in guessed) else levels_from_counts(form.guess.tables[CRASH])
    start = {
        harm: tuple(filter(None, map(form.spelt, columns)))
        for harm, columns in (given or columns_by_harm(guessed)).items()
    }
    known = {*columns for columns in start.values()}
    headers = [header for header in form.guess.headers if header in known or is_count(form.cells(header))]
    counts, (*columns, last) = {}, [*st.columns(3), *st.columns(3)]
    for (harm, label), column in zip(_COUNTED.items(), columns, strict=True):
        if chosen := column.multiselect(label, headers, start.get(harm), placeholder="Not counted"):
            counts[harm] = tuple(chosen)
    scale, kept = scale_from_counts(counts), {level.harm for level in guessed}
    before = [level.label for level in scale[1:] if level.harm in start and level.harm not in kept]
    options = [level.label for level in scale[1:]]
    joined = last.multiselect("Merge into the level below", options, before, placeholder="None")
    if counts == {harm: columns for harm, columns in start.items() if columns} and joined == before:
        return guessed
    form.chosen["counts"] = counts
    return merged_downwards(scale, joined)


def _context(form: Form) -> None:
    profile, (first, second, third) = form.profile, st.columns(3)
    speed = roles.named(form.guess.tables[CRASH], "speed_limit")
    with first:
        header = form.role("context", "Urban or rural")
    proxy = bool(header and (profile.urban_up_to or header == speed))
    if (
        speed
        and not header
        and second.toggle(plain(f"Use “{speed}” as a proxy"), help="Every chart will say that it is one.")
    ):
        header, proxy = form.set("context", speed, None), True
    if proxy:
        usual = profile.urban_up_to or (50 if form.cells(header or "").isin(["80", "90", "100"]).any() else 40)
        form.chosen["urban_up_to"] = third.number_input("Urban up to a limit of", 5, 130, int(usual), 10)
    elif header:
        values = list(form.cells(header).counts.index[:50])
        guessed = (
            roles.context_values(header, form.cells(header))
            if "context" in form.chosen
            else profile.model_dump(include={"urban", "rural"})
        )
        sides = {}
        for (side, known), column in zip(sorted(guessed.items(), reverse=True), (second, third), strict=True):
            default = [value for value in values if value_key(value) in map(value_key, known)]
            sides[side] = (
                tuple(column.multiselect(f"{side.capitalize()} values", values, default, placeholder="Choose")),
                tuple(default),
            )
        if any(now != before for now, before in sides.values()):
            form.chosen |= {side: now for side, (now, _) in sides.items()}


def _more(form: Form) -> None:
    profile = form.profile
    for (name, label), column in zip(_MORE_ROLES.items(), [*st.columns(4), *st.columns(4)], strict=True):
        with column:
            form.role(name, label)
    grid, country = st.columns(2)
    hint = "The code of the grid that easting and northing use: 27700 in Great Britain, 25831 in Catalonia."
    form.set("crs", grid.number_input("Grid (EPSG code)", 1024, 999_999, profile.crs, help=hint), profile.crs)
    with country:
        form.set(
            "country",
            pick("Country", {"": "Work it out"} | countries(), profile.country) or None,
            profile.country,
        )
    features = list(dict.fromkeys(filter(None, (form.spelt(rule.column) for rule in profile.fields))))
    left, right = st.columns(2)
    before = [header for header in features if header in profile.leave_out]
    now = left.multiselect("Leave these features out", features, before, placeholder="None")
    form.set("leave_out", tuple(now), profile.leave_out)
    if not profile.credit:
        hint = (
            "Only if Roadlens is wrong about a column: an outcome used as a feature makes a model look far "
            "better than it is."
        )
        kept = right.multiselect(
            "Use these after all",
            [*profile.keep, *profile.excluded],
            profile.keep,
            placeholder="None",
            help=hint,
        )
        form.set("keep", tuple(kept), profile.keep)


def confirmed(guess: Draft, chosen: dict[str, Any]) -> Mapping:
    """Her choices with the guessed columns that she has now seen, to be remembered for the next such file."""
    seen = (
        {}
        if guess.profile.credit
        else {name: getattr(guess.profile, name) for name in ("date", "time", "district", "context")}
    )
    return Mapping().but(**seen | chosen)
