"""The confirmation screen for an upload: already filled in, with sample values beside each choice."""

from dataclasses import replace
from string.templatelib import Template
from typing import Any

import numpy as np
import streamlit as st

from core.exhibits.draw.mapview import NO_LAYER, Dots, MapView
from core.exhibits.draw.palette import ACCENT
from core.exhibits.draw.printmap import print_map
from core.geography.coordinates import inside
from core.geography.districts import countries, world
from core.geography.grids import Grid
from core.language import Text, figure, say, translate
from core.records.adding import Addition, Columns, new_severities
from core.records.dataset import Scale
from core.records.form import Form
from core.records.guess.counts import scale_from_counts
from core.records.guess.grids import described
from core.records.ids import RURAL, URBAN
from core.records.profiles import CRASH, HARMS, MADE_KEY, ROLES, Harm, Level, Mapping
from dashboard.widgets.controls import pick, pick_any, pick_some
from dashboard.widgets.text import inform, plain
from dashboard.widgets.uploads import once

_AROUND = 0.25  # Degrees of map about the crashes, so that towns show where they are.
_PARTS = {
    "date": "month",
    "time": "hour",
    "district": "district",
    "longitude": "easting",
    "latitude": "northing",
}
_MORE_ROLES = ("key", "year", "month", "day", "hour", "weekday", "easting", "northing")
_COUNTED: dict[Harm, Template] = {
    "possible": t"Possibly injured",
    "slight": t"Slightly injured",
    "injured": t"Injured, of any degree",
    "serious": t"Seriously injured",
    "fatal": t"Killed",
}


def confirm(form: Form) -> bool:
    """Draw the form, and say whether no question is open."""
    with st.container(border=True):
        st.markdown(f"**{plain(t'Severity')}**")
        settled = _severity(form)
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{plain(t'When and where')}**")
        for (role, part), column in zip(_PARTS.items(), st.columns(5), strict=True):
            _role(form, role, column, t"See “More”" if form.suggested(part) and part != role else t"None")
        _context(form)
        grids = once("grids", form.draft.tables[CRASH], form.grids)
        grid = _grid(grids) if grids else None
    unplaced = form.suggested("easting") and not (grids or form.profile.crs or form.suggested("longitude"))
    with st.expander(say(t"More: ids, date parts, national grid and features"), expanded=bool(unplaced)):
        _more(form, grid)
    return settled


def confirm_addition(guess: Addition) -> tuple[Mapping, Columns]:
    """Draw the form for files to be added, and give her answers: where new severities go, and the columns."""
    form, profile, columns = Form(guess.draft), guess.draft.profile, dict[str, str | None]()
    roles = {header: translate(ROLES[role]) for role, header in profile.role_columns.items()}
    asked = {
        old: roles.get(old, old) for old in (*roles, *guess.lacking) if old in guess.lacking or form.spelt(old)
    }
    asked.pop(MADE_KEY, None)
    with st.container(border=True, gap="xsmall"):
        st.markdown(f"**{plain(t'The columns of “{guess.dataset.name}” in these files')}**")
        places = [*st.columns(4) for _ in range(0, len(asked), 4)]
        for (old, label), place in zip(asked.items(), places, strict=False):
            suggested, unsettled = form.spelt(old), old in guess.unsettled
            header = _column(form, label, suggested, place, t"Choose" if unsettled else t"None")
            if header != suggested or (unsettled and place.checkbox(plain(t"There is no “{old}”"))):
                columns[old] = header
        names = {level.id: translate(level.label) for level in profile.levels} | {
            "": say(t"Leave these rows out")
        }
        values = new_severities(profile, list(guess.draft.tables.values()))[: len(HARMS)]
        picked = {
            value: pick_any(t"“{value}” is new. It counts as", names, t"Choose", width=320) for value in values
        }
    if None in picked.values():
        return Mapping(), columns
    levels = [Level(label=level, values=(value,)) for value, level in picked.items() if level]
    return Mapping().but(
        levels=levels, ignored=[value for value, level in picked.items() if not level]
    ), columns


def _role(form: Form, role: str, place: Any, none: Text = t"None") -> str | None:
    suggested = form.suggested(role)
    return form.answer(role, _column(form, translate(ROLES[role]), suggested, place, none), suggested)


def _column(form: Form, label: str, suggested: str | None, place: Any, none: Text) -> str | None:
    with place:
        header = pick(label, {"": none, **{each: each for each in form.draft.headers}}, suggested) or None
        st.caption(plain(" · ".join(form.samples(header))) or "&nbsp;")
    return header


def _severity(form: Form) -> bool:
    left, right = st.columns(2)
    header = _role(form, "severity", left, t"None: use casualty counts" if form.counted[1] else t"None")
    if not (header or form.counted[1]):
        lacking = (
            t"No column seems to say how badly anyone was hurt, and Roadlens needs that. Choose the column, or "
            t"upload the table of casualties with this one."
        )
        inform(lacking, "help")
        if not (form.count_columns() and st.toggle(say(t"Some of these columns count casualties"))):
            return False
    levels = _from_values(form, header) if header else _from_counts(form)
    if not levels or (len(levels) < 2 and levels != form.levels(header)):
        values = t"Say what the values mean, for at least two levels. The order of codes is never guessed."
        inform(values if header else t"Say which columns count the people hurt or killed.", "help")
        return False
    form.answer("levels", levels, form.profile.levels)
    if len(levels) > 2:
        scale = Scale.of(levels, None, form.profile.severe_from)
        usual = scale.levels[scale.severe_from]
        names = dict(zip(scale.levels[1:], scale.names[1:], strict=True))
        with right:
            form.answer("severe_from", pick(t"Counts as severe, from", names, usual), usual)
    return True


def _from_values(form: Form, header: str) -> tuple[Level, ...]:
    names = {value: f"{value} ({figure(rows)})" for value, rows in form.value_counts(header).items()}
    picked = {}
    for (harm, values), column in zip(
        form.values_by_harm(header).items(), [*st.columns(3), *st.columns(3)], strict=True
    ):
        with column:
            picked[harm] = pick_some(translate(HARMS[harm]), names, values, t"No values")
    levels, rest = form.sort_values(header, picked)
    if rows := sum(rest.values()):
        st.warning(plain(t"{rows:row} with these values will be left out: {rest:and}."))
    return levels


def _from_counts(form: Form) -> tuple[Level, ...]:
    counts, headers, (*columns, last) = {}, form.count_columns(), [*st.columns(3), *st.columns(3)]
    for (harm, label), column in zip(_COUNTED.items(), columns, strict=True):
        with column:
            if chosen := pick_some(label, headers, form.counted[1].get(harm), t"Not counted"):
                counts[harm] = tuple(chosen)
    scale = scale_from_counts(counts)
    with last:
        names = {level.label: translate(level.label) for level in scale[1:]}
        return form.count_levels(
            counts, pick_some(t"Merge into the level below", names, form.merged(scale), t"None")
        )


def _context(form: Form) -> None:
    (first, second, third), speed = st.columns(3), form.speed_limit
    header, hint = _role(form, "context", first), say(t"Every chart will say that it is one.")
    if speed and not header and second.toggle(plain(t"Use “{speed}” as a proxy"), help=hint):
        header = form.answer("context", speed, None)
    if header and (form.profile.urban_up_to or header == speed):
        form.chosen["urban_up_to"] = third.number_input(
            say(t"Urban up to a limit of"), 5, 130, form.urban_limit(header), 10
        )
    elif header:
        (values, suggested), picked = form.roads(header), {}
        for side, label, column in ((URBAN, t"Urban values", second), (RURAL, t"Rural values", third)):
            with column:
                picked[side] = pick_some(label, values, suggested[side], t"Choose")
        form.chosen |= picked if picked != suggested else {}


def _grid(grids: list[Grid]) -> int | None:
    """The likely grids by name, beside a map of where the one picked, or else the first, puts the crashes."""
    left, right = st.columns([2, 3])
    with left:
        code = st.radio(
            say(t"Which grid puts the crashes where they happened?"),
            [grid.epsg for grid in grids],
            None,
            {grid.epsg: plain(described(grid)) for grid in grids}.__getitem__,
        )
        st.caption(plain(t"Until you choose one, they are not mapped. For any other, see “More”."))
    grid = next((each for each in grids if each.epsg == code), grids[0])
    (west, east), (south, north) = np.quantile([grid.lon, grid.lat], [0.02, 0.98], axis=1).T
    bounds = (west - 2 * _AROUND, south - _AROUND, east + 2 * _AROUND, north + _AROUND)
    shown = inside(grid.lon, grid.lat, bounds)
    dots = Dots(grid.lon[shown], grid.lat[shown], np.zeros(shown.sum(), int), [ACCENT], [])
    land = world().cx[bounds[0] : bounds[2], bounds[1] : bounds[3]].geometry.to_numpy()
    title = say(t"Some of the crashes in the grid {grid.name}")
    figure = print_map(MapView([replace(NO_LAYER, title=title)], "", {}, bounds, land, dots=dots))
    right.plotly_chart(figure, config={"displayModeBar": False}, alt=title)
    return code


def _more(form: Form, picked: int | None) -> None:
    profile, features = form.profile, form.features()
    for role, column in zip(_MORE_ROLES, [*st.columns(4), *st.columns(4)], strict=True):
        _role(form, role, column)
    left, right = st.columns(2)
    with left:
        hint = (
            t"The code of the grid that easting and northing use: 27700 in Great Britain, 25831 in Catalonia."
        )
        grid = st.number_input(say(t"Grid (EPSG code)"), 1024, 999_999, profile.crs, help=say(hint))
        form.answer("crs", grid or picked, profile.crs)
        before = [header for header in features if header in profile.leave_out]
        left_out = pick_some(t"Leave these features out", features, before, t"None")
        form.answer("leave_out", tuple(left_out), profile.leave_out)
    with right:
        country = pick(t"Country", {"": t"Work it out", **countries()}, profile.country)
        form.answer("country", country or None, profile.country)
        if not profile.id:
            hint = t"Take care: an outcome used as a feature makes a model look far better than it is."
            others = [*profile.keep, *profile.excluded]
            kept = pick_some(t"Use these after all", others, profile.keep, t"None", help=say(hint))
            form.answer("keep", tuple(kept), profile.keep)
