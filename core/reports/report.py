"""A Report says what to show, and is what is stored: requests for exhibits, and her own words."""

from collections.abc import Callable, Container
from typing import Annotated, Any
from uuid import uuid4

from pydantic import Field

from core.analysis.headlines import target_count
from core.analysis.targets import whole_years
from core.exhibits.catalogue import Request
from core.exhibits.publishing import MOST_HIDDEN
from core.language import say
from core.records.dataset import Dataset, Selection
from core.records.ids import CONTEXT, DATE, DISTRICT
from core.spec import Spec


class Item(Spec):
    """A pinned exhibit, a passage of her own text, or both."""

    key: str = Field(default_factory=lambda: uuid4().hex)
    heading: str = ""
    text: str = ""
    request: Request | None = None
    title: str = ""
    """In place of the exhibit's own."""
    with_table: bool = False
    in_summary: bool = False
    optional: bool = False
    """If the records cannot support it, it is left out without a word."""


class Report(Spec):
    title: str = ""
    """Blank for the usual one, in the report's language."""
    dataset: str
    items: tuple[Item, ...] = ()
    with_methods: bool = False
    brief: bool = False
    """It is set on two pages, with no cover."""
    language: str | None = None
    """By default the one being spoken."""
    hide_under: Annotated[int, Field(ge=0, le=MOST_HIDDEN)] = 0

    @property
    def usual_title(self) -> str:
        return say(t"Road safety brief" if self.brief else t"Road safety report")

    @property
    def target(self) -> dict[str, Any] | None:
        """What has been set of its summary's target, or None if it has no summary."""
        requests = (item.request for item in self.items if item.request)
        return next((each.parameters for each in requests if each.name == "summary"), None)

    def rerun(self, selection: Selection) -> Report:
        """The same exhibits on another selection, in place of all that each was pinned with."""
        return self.with_requests(lambda request: request.following(selection))

    def repointed(self, dataset: str, model: str | None = None) -> Report:
        """The same exhibits on another dataset, and with another model if one is given."""
        other = self.with_requests(
            lambda request: request.but(model=request.model and (model or request.model))
        )
        return other.but(dataset=dataset)

    def with_settings(self, exhibits: Container[str], **settings: Any) -> Report:
        return self.with_requests(
            lambda each: each.but(parameters=each.parameters | settings) if each.name in exhibits else each
        )

    def with_target(self, **target: Any) -> Report:
        """Any of its `baseline`, `cut` and `year`."""
        return self.with_settings(("summary", "target"), **target)

    def with_requests(self, change: Callable[[Request], Request]) -> Report:
        return self.but(items=[item.but(request=item.request and change(item.request)) for item in self.items])

    def added(self, item: Item) -> Report:
        return self.but(items=(*self.items, item))

    def changed(self, key: str, **changes: object) -> Report:
        return self.but(items=[item.but(**changes) if item.key == key else item for item in self.items])

    def without(self, key: str) -> Report:
        return self.but(items=[item for item in self.items if item.key != key])

    def moved(self, key: str, by: int) -> Report:
        items = list(self.items)
        for at in (at for at, item in enumerate(self.items) if item.key == key):
            items.insert(max(at + by, 0), items.pop(at))
        return self.but(items=items)


def annual_report(dataset: Dataset, *, model: str | None = None, comparison: str | None = None) -> Report:
    """Page one, five chapters and an annex, on the selected records."""
    count = target_count(dataset)

    def item(name: str, *, table: bool = False, **parameters: Any) -> Item:
        request = Request(name=name, parameters=parameters, selection=dataset.selection)
        request = request.but(model=model) if name in ("scores", "importance", "model-card") else request
        request = request.but(comparison=comparison) if name == "comparison" else request
        return Item(request=request, with_table=table, optional=True)

    # Too short for a target, the records have their trend on page one.
    trend, long = item("trend", count=count), DATE in dataset and len(whole_years(dataset)) > 1
    items = [item("summary"), item("target", count=count), *[trend] * (not long)]
    items += [
        item("chapter", part="who"),
        *[item("casualties", table=True)] * (dataset.people is not None),
        item("age-and-sex"),
        item("collisions"),
    ]
    maps = [item("district-map", measure=count, per="count"), item("ranking", top=10)]
    items += [item("chapter", part="where"), *maps * _has_districts(dataset)]
    items += [item("sites", table=True, top=10, checked=False)]
    items += [item("chapter", part="when"), *[trend] * long, item("change", count=count)]
    items += [item("timing", count=count)]
    items += [item("chapter", part="severity"), item("findings"), *[item("severity")] * (CONTEXT in dataset)]
    items += [item("chapter", part="schemes"), item("scheme-effect"), item("scheme-table")]
    items += [item("chapter", part="annex"), item("site-check", top=10), item("odds-ratios", top=10)]
    items += [item(name) for name in ("scores", "importance", "model-card") if model]
    items += [item("comparison", table=True)] * bool(comparison) + [item("receipt")]
    return Report(dataset=dataset.name, items=tuple(items), with_methods=True)


def brief(dataset: Dataset) -> Report:
    """Two pages of the same parts."""
    items = {item.request.name: item for item in annual_report(dataset).items if item.request}
    items["who"] = items.get("casualties", items["timing"]).but(with_table=False)
    shown = "summary", "trend", "who", "sites"
    return Report(dataset=dataset.name, items=tuple(map(items.__getitem__, shown)), brief=True).with_settings(
        ["sites"], top=5
    )


def _has_districts(dataset: Dataset) -> bool:
    """Whether a map of them would say anything: a city's records lie in one or two."""
    sizes = dataset[DISTRICT].value_counts().tolist() if DISTRICT in dataset else []
    return len(sizes) > 3 and sizes[3] > sizes[0] / 50
