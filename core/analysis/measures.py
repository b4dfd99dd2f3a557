"""What can be counted, as one table that every exhibit reads. Crashes are never mistaken for casualties."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from core.errors import UnsupportedError, require_choice
from core.language import Message, phrase, say
from core.records.dataset import Dataset, Scale
from core.records.dataset.people import chosen, counted_user, grades
from core.records.ids import ADJUSTED, CASUALTIES, CRASH_KEY, KILLED, SERIOUSLY_HURT


@dataclass(frozen=True)
class Measure:
    """Something to count. It counts people if it has `columns`, and otherwise crashes."""

    label: str
    """A phrase, which may name the worst `{level}`."""
    first_level: Callable[[Scale], int] | None = None
    """The least severe level of crash that counts."""
    columns: tuple[str, ...] = ()
    """Those that add up to each crash's people. Several to a crash make the count vary more than Poisson."""
    grade: int = 0
    """The least of the people's `grades` that counts."""
    of_users: str = ""
    """The label where only the selected `{users}` count."""
    per_100: str | None = None
    """For a ratio, the measure that is divided by a hundred crashes."""
    graded: bool = False
    """It depends on where the police draw the line between slight and serious."""
    of_gravest: str = ""
    """The label where only the `{gravest}` crashes are recorded."""

    @property
    def unit(self) -> str:
        return "person" if self.columns else "crash"


_KSI = phrase("People killed or seriously injured"), phrase("{users} killed or seriously injured")
MEASURES = {
    "crashes": Measure(phrase("Crashes"), of_gravest=phrase("{gravest} crashes")),
    "severe": Measure(phrase("Severe crashes"), lambda scale: scale.severe_from, graded=True),
    "fatal": Measure(phrase("{level} crashes"), lambda scale: len(scale.levels) - 1),
    "casualties": Measure(phrase("Casualties"), None, (CASUALTIES,), 1, phrase("{users} hurt")),
    "ksi": Measure(_KSI[0], None, (KILLED, SERIOUSLY_HURT), 2, _KSI[1], graded=True),
    "killed": Measure(phrase("People killed"), None, (KILLED,), 3, phrase("{users} killed")),
    "cost": Measure(phrase("Costs in {currency} ({year} prices)"), graded=True),
    "severe-share": Measure(
        phrase("Severe share (%)"),
        per_100="severe",
        of_gravest=phrase("{level} share of {gravest:lower} crashes (%)"),
    ),
    "deaths-per-100": Measure(
        phrase("Deaths per 100 crashes"),
        per_100="killed",
        of_gravest=phrase("Deaths per 100 {gravest:lower} crashes"),
    ),
}
CASUALTY_COSTS = {"killed": t"Killed", "serious": t"Seriously injured", "slight": t"Slightly injured"}
COUNTS = [name for name, each in MEASURES.items() if not each.per_100]


@dataclass(frozen=True)
class Tally:
    """A measure applied to some records."""

    label: str
    amounts: np.ndarray | None
    """How much each crash adds; None where each adds one."""

    @property
    def clump(self) -> float:
        """Its variance over its mean: above 1 where one crash adds several."""
        amounts = np.ones(1) if self.amounts is None else self.amounts.astype(float)
        return max(float(amounts @ amounts / max(amounts.sum(), 1)), 1)

    def total(self, records: int) -> int:
        return records if self.amounts is None else round(float(self.amounts.sum()))

    def by(self, codes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
        """For each code from 0, the total and the sum of squares."""
        if self.amounts is None or self.amounts.dtype == bool:
            totals = np.bincount(
                (codes if self.amounts is None else codes[self.amounts]) + np.int32(1), minlength=size + 1
            )
            return totals[1:], totals[1:]
        rows = np.flatnonzero(self.amounts)
        totals, squares = (
            np.bincount(codes[rows] + np.int32(1), self.amounts[rows] ** power, size + 1) for power in (1, 2)
        )
        return totals[1:].astype(int) if self.amounts.dtype.kind != "f" else totals[1:], squares[1:]


EACH = Tally("", None)


def require_levels(dataset: Dataset) -> None:
    """Refuse records that all have one severity."""
    if len(dataset.scale.levels) < 2:
        only = dataset.scale.names[0]
        raise UnsupportedError(
            t"This needs more than one severity level, and every {dataset.unit:one} here is {only:lower}."
        )


def measures_of(dataset: Dataset, names: Iterable[str] = MEASURES) -> dict[str, str]:
    """The label of each measure that these records can give."""
    scale, found = dataset.scale, {}
    for name in (each for each in names if each != "cost" or dataset.costs):
        counted = MEASURES[MEASURES[name].per_100 or name]
        # Where only the worst level is severe, the two counts are one.
        twin = name == "severe" and scale.severe_from == len(scale.levels) - 1
        if (
            all(each in dataset for each in counted.columns)
            and not twin
            and (scale.levels[1:] or not counted.first_level)
        ):
            found[name] = label_of(dataset, MEASURES[name])
    return found


def tally(dataset: Dataset, count: str) -> Tally:
    """How much each selected crash adds to one of the `COUNTS`."""
    require_choice(t"count", count, COUNTS)
    measure, scale = MEASURES[count], dataset.scale
    dataset.require(*measure.columns)
    if count == "cost":
        amounts = _cost(dataset)
        return Tally(label_of(dataset, measure), amounts)
    if measure.first_level:
        require_levels(dataset)
        first = measure.first_level(scale)
        return Tally(
            label_of(dataset, MEASURES["fatal"] if first == len(scale.levels) - 1 else measure),
            dataset.level >= first,
        )
    return Tally(label_of(dataset, measure), _people(dataset, count) if measure.unit == "person" else None)


def adjusted(dataset: Dataset, count: str) -> Tally | None:
    """A graded count as the agency has adjusted it for changes of recording, if it has. NaN where not."""
    plain, people, scale = tally(dataset, count), dataset.people, dataset.scale
    if count == "severe" and ADJUSTED in dataset and scale.severe_from == len(scale.levels) - 2:
        amounts = dataset[ADJUSTED].to_numpy()
    elif count == "ksi" and people is not None and ADJUSTED in people:
        own = people if (wanted := chosen(dataset, counted_user(dataset))) is None else people[wanted]
        amounts = dataset.of_whole(np.bincount(own[CRASH_KEY], own[ADJUSTED], len(dataset.table)))
    else:
        return None
    return Tally(say(t"{plain.label} (adjusted)"), amounts) if (amounts % 1 > 0).any() else None


def deaths(dataset: Dataset) -> str:
    """The nearest that these records come to a count of the dead."""
    return "killed" if KILLED in dataset else "fatal"


def label_of(dataset: Dataset, measure: Measure) -> str:
    """What a measure is called on these records."""
    worst, user = dataset.scale.names[-1], counted_user(dataset)
    if dataset.gravest_only and measure.of_gravest:
        return say(Message(measure.of_gravest, {"gravest": dataset.gravest_only.capitalize(), "level": worst}))
    if measure is MEASURES["cost"] and (costs := dataset.costs):
        return say(Message(measure.label, {"currency": costs.currency, "year": str(costs.price_year)}))
    if user and measure.of_users:
        return say(Message(measure.of_users, {"users": say(t"{user:many}").capitalize()}))
    return say(Message(measure.label, {"level": t"Level {worst}" if worst.isdigit() else worst}))


def costed(dataset: Dataset, per: str) -> dict[str, str]:
    """The label of each severity that needs a cost, `per` crash or casualty."""
    if per == "crash":
        return dict(zip(dataset.scale.levels, dataset.scale.names, strict=True))
    dataset.require(KILLED, SERIOUSLY_HURT, CASUALTIES)
    return {each: say(label) for each, label in CASUALTY_COSTS.items()}


def _cost(dataset: Dataset) -> np.ndarray:
    if not (costs := dataset.costs) or set(wanted := costed(dataset, costs.per)) - set(costs.values):
        raise UnsupportedError(t"This needs a cost for each severity. Give them on the Schemes page.")
    values = np.array([costs.values[each] for each in wanted])
    if costs.per == "crash":
        return values[dataset.level]
    at_least = np.array([_people(dataset, each) for each in ("killed", "ksi", "casualties")])
    return values @ np.diff(at_least, axis=0, prepend=0).clip(0)


def _people(dataset: Dataset, count: str) -> np.ndarray:
    measure, people, user = MEASURES[count], dataset.people, counted_user(dataset)
    if people is None or (wanted := chosen(dataset, user)) is None:
        return np.sum([dataset[column].to_numpy() for column in measure.columns], axis=0)

    def hurt() -> np.ndarray:
        # "Cyclists killed" counts cyclists, not everyone in a crash that had one.
        rows = wanted & (grades(dataset) >= measure.grade)
        return dataset.of_whole(np.bincount(people[CRASH_KEY][rows], minlength=len(dataset.table)))

    return dataset.remember(("hurt", count), hurt)
