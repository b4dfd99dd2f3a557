"""Which of a dataset's records are wanted."""

from datetime import date

from core.language import say
from core.records.dataset.glossary import Glossary
from core.records.dataset.place import Place
from core.records.ids import MONTH, ROAD_USER, YEAR, FieldId, Id
from core.spec import Spec


class Selection(Spec):
    """A period (both ends included), values of fields, a road user and a place. Ids and their labels both do.

    >>> wanted = core.Selection(start="2020-01-01", values={"District": ["Paris"]}, road_user="cyclist")
    >>> len(core.sample().select(wanted))
    1172
    """

    start: date | None = None
    end: date | None = None
    values: dict[FieldId, tuple[str, ...]] = {}
    """Allowed values by field. For a number, its bands or ranges such as `0..15`. A field of people picks those
    hurt.
    """
    road_user: Id | None = None
    place: Place | None = None

    def without(self, field: str) -> Selection:
        return self.but(values={each: values for each, values in self.values.items() if each != field})

    def only(self, field: str, *values: str) -> Selection:
        return self.but(values=self.values | {field: values})

    @property
    def period(self) -> tuple[object, ...]:
        """All that it says of time."""
        return self.start, self.end, self.values.get(YEAR), self.values.get(MONTH)

    def describe(self, glossary: Glossary) -> str:
        parts = []
        if self.start or self.end:
            first, last = (t"{day:d MMM y}" if day else "…" for day in (self.start, self.end))
            parts.append(t"{first} to {last}")
        for field, values in self.values.items():
            label, names = glossary.label(field), [glossary.value(field, value) for value in values]
            parts.append(t"{label}: {names:or 4}")
        if self.road_user:
            who = glossary.value(ROAD_USER, self.road_user)
            parts.append(t"involving a {who:lower}")
        parts += [self.place.describe()] if self.place else []
        return "; ".join(map(say, parts or [t"all records"]))
