"""The labels of a dataset's fields and values, looked up when they are shown."""

lazy from babel.dates import get_day_names, get_month_names

from core.language import Message, Text, current, figure, phrase, say, translate
from core.records import words
from core.records.dataset.bands import band_label
from core.records.ids import (
    AGE,
    CONTEXT,
    DATE,
    DAY_OR_NIGHT,
    DAYLIGHT_SAVING,
    DISTRICT,
    HOLIDAY,
    HOUR,
    LON,
    MONTH,
    MONTHS,
    NO,
    OTHER,
    ROAD,
    ROAD_USER,
    ROLE_COLUMNS,
    RURAL,
    SEVERITY,
    SEX,
    TIME,
    URBAN,
    WEEKDAY,
    WEEKDAYS,
    YEAR,
    YES,
    free_id,
    involving,
)
from core.records.profiles import Profile, bundled_names, bundled_profile
from core.text import slug

_FIELDS = {
    **{CONTEXT: t"Urban or rural", DISTRICT: t"District", ROAD_USER: t"Road user", HOUR: t"Hour"},
    **{WEEKDAY: t"Weekday", MONTH: t"Month", YEAR: t"Year", HOLIDAY: t"Public holiday", DATE: t"Date"},
    **{
        DAYLIGHT_SAVING: t"Daylight saving",
        SEVERITY: t"Severity",
        LON: t"Coordinates",
        DAY_OR_NIGHT: t"Day or night",
        ROAD: t"Road",
    },
}
_ANSWERS = {NO: phrase("No"), YES: phrase("Yes")}
_USERS = {"pedestrian": phrase("Pedestrian"), "motorcyclist": phrase("Motorcyclist")}
_USERS |= {"cyclist": phrase("Cyclist"), OTHER: phrase("Other")}
_USERS |= {"car-occupant": phrase("Car occupant"), "goods": phrase("Van or lorry occupant")}
_USERS |= {"bus": phrase("Bus or coach occupant")}


class Glossary:
    """Made from a profile. A bundled one is read afresh, so that rewording it changes nothing stored."""

    def __init__(self, profile: Profile) -> None:
        self._fields: dict[str, Text] = {TIME: t"Time", **_FIELDS}
        self._numbers = {HOUR, YEAR}
        self._levels = {level.id: level.label for level in (*profile.injury_levels, *profile.levels)}
        self.values = {CONTEXT: {URBAN: phrase("Urban"), RURAL: phrase("Rural")}, HOLIDAY: _ANSWERS}
        self.values |= {
            DAYLIGHT_SAVING: _ANSWERS,
            ROAD_USER: {u: u.capitalize() for u in profile.road_users} | _USERS,
        }
        for user in profile.road_users:
            who = Message.fixed(self.values[ROAD_USER][user])
            self._fields[involving(user)], self.values[involving(user)] = t"{who} involved", _ANSWERS
        self._learn(profile)
        # A casualty's age and sex go by those names in any agency's file.
        own = [rule for rule in profile.fields if rule.each and not words.names(rule.column, "vehicle")]
        own.sort(key=lambda rule: words.meaning(rule.column, "roles") is not None)
        self._common = {
            name: rule.id for rule in own[::-1] for name in (AGE, SEX) if words.names(rule.column, name)
        }
        if profile.id in bundled_names():
            self._learn(bundled_profile(profile.id))

    def _learn(self, profile: Profile) -> None:
        for rule in profile.fields:
            label: Text = Message.fixed(rule.label)
            twin = rule.id != free_id(rule.label) and rule.id.startswith(f"{slug(rule.label)}-as-recorded")
            self._fields[rule.id] = t"{label} (as recorded)" if twin else label
            self.values[rule.id] = self.values.get(rule.id, {}) | rule.labels
            self._numbers |= {rule.id} if rule.number else set()
        for rollup in profile.rollups:
            label, own = self._fields.get(rollup.field, rollup.field), self.values.get(rollup.field, {})
            value = Message.fixed(own.get(first := "".join(rollup.values[:1]), first))
            made = {"min": t"Lowest {label:lower}", "max": t"Highest {label:lower}"}
            made |= {"any": t"{label}: any {value}", "first": t"{label}: the least common"}
            if not rollup.label and rollup.where:
                who = "".join(next(iter(rollup.where.values()))[:1])
                made["min"] = t"Lowest {label:lower} ({who})"
            self._fields[rollup.id] = Message.fixed(rollup.label) if rollup.label else made[rollup.how]
            self.values[rollup.id] = {"any": _ANSWERS, "first": own}.get(rollup.how, {})
            self._numbers |= set() if rollup.how in ("any", "first") else {rollup.id}

    def label(self, field: str) -> str:
        """A field's name."""
        return say(self._fields.get(field, field))

    def value(self, field: str, value: str | float | None) -> str:
        """One of a field's values, bands or numbers. Text with no id is the file's own, and stays as it is."""
        if value is None or value != value:
            return say(t"not recorded")
        if not isinstance(value, str):
            return figure(value)
        if field == SEVERITY:
            return translate(self._levels.get(value, value))
        if field in self._numbers:
            return band_label(field, value)
        if field == MONTH and value in MONTHS:
            return get_month_names("wide", "stand-alone", current())[MONTHS.index(value) + 1]
        if field == WEEKDAY and value in WEEKDAYS:
            return get_day_names("wide", "stand-alone", current())[WEEKDAYS.index(value)]
        labels = self.values.get(field, {})
        return translate(labels[value]) if value in labels else value

    def pair(self, field: str, value: str | float | None) -> str:
        """Both, as in `Light: Daylight`."""
        label, name = self.label(field), self.value(field, value)
        return say(t"{label}: {name}")

    def value_named(self, field: str, name: str) -> str:
        """A value's id, from that or from its label."""
        known = {MONTH: MONTHS, WEEKDAY: WEEKDAYS}.get(field) or self.values.get(field, {})
        return next((each for each in known if slug(name) in (each, slug(self.value(field, each)))), name)

    def field_named(self, name: str) -> str:
        """A field's id, from that or from its label in any case."""
        if name in self._fields or name in ROLE_COLUMNS:
            return name
        labelled = (each for each in reversed(self._fields) if slug(self.label(each)) == slug(name))
        return next(labelled, None) or self._common.get(slug(name)) or free_id(name)
