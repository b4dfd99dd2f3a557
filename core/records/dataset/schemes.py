"""What an analyst keeps beside a dataset about works and money."""

from datetime import date
from string.templatelib import Template
from typing import Annotated, Literal

import pydantic

from core.errors import InputError
from core.records.dataset.place import Place
from core.spec import Spec

Money = Annotated[float, pydantic.Field(ge=0, le=1e15)]


class Scheme(Spec):
    """Works at a place. It goes by the place's name."""

    place: Place
    started: date
    finished: date
    type: str = ""
    cost: Money | None = None

    def model_post_init(self, _: object) -> None:
        if self.finished < self.started:
            raise InputError(t"“{self.place.name}” finishes before it starts.")


class Schemes(Spec):
    items: tuple[Scheme, ...] = ()

    def added(self, *new: Scheme) -> Schemes:
        """Each in place of any with its name."""
        return Schemes(items=tuple({each.place.name: each for each in (*self.items, *new)}.values()))

    def without(self, *names: str) -> Schemes:
        return Schemes(items=tuple(each for each in self.items if each.place.name not in names))


class Costs(Spec):
    """What a crash costs by its level of severity, or a casualty by `killed`, `serious` and `slight`."""

    per: Literal["crash", "casualty"] = "crash"
    values: dict[str, Money] = {}
    currency: Annotated[str, pydantic.Field(min_length=1, max_length=12)] = "?"
    price_year: Annotated[int, pydantic.Field(ge=1950, le=2100)] = 2000
    source: Annotated[str, pydantic.Field(min_length=1, max_length=200)] = "?"

    def describe(self) -> Template:
        return t"Costs are in {self.currency} at {str(self.price_year)} prices, from {self.source}."
