"""The facts that a report tells of who, where, when and how severe, each as none or more sentences."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from string.templatelib import Template

import numpy as np
import pandas as pd

from core.analysis import counts
from core.analysis.casualties import CHILDREN_UNDER, OLDER_FROM, breakdown, has_ages
from core.analysis.groups import two_groups
from core.analysis.headlines import target_count
from core.analysis.intervals import FEWEST_STABLE, clear_peaks
from core.analysis.measures import MEASURES, deaths, tally
from core.analysis.sites.worst import worst_sites
from core.errors import UnsupportedError
from core.exhibits.exhibit import Sources
from core.exhibits.happened.casualties import way_of
from core.exhibits.why.findings import such_crashes, with_shares
from core.language import say
from core.records.dataset import Dataset
from core.records.ids import (
    AGE,
    CONTEXT,
    DISTRICT,
    HOUR,
    ROAD,
    ROAD_USER,
    RURAL,
    SEX,
    URBAN,
    WEEKDAY,
    YES,
    involving,
)

type Fact = Callable[[Sources], Iterator[Template]]
_NIGHT = 22, 6


def paragraph(sources: Sources, *facts: Fact) -> str:
    """What can be said of these facts."""
    found = []
    for fact in facts:
        with suppress(UnsupportedError):
            found += [text[0].upper() + text[1:] for text in map(say, fact(sources))]
    return " ".join(found)


def may_say(sources: Sources, total: float, *parts: float) -> bool:
    """Whether some parts of a total, and what they leave of it, are large enough to publish."""
    return all(each >= sources.hide_under or not each for each in (total, *parts, total - sum(parts)))


def road_users(sources: Sources, count: str | None = None) -> Iterator[Template]:
    """How those hurt were travelling: the three largest groups."""
    dataset = sources.dataset
    counted = tally(dataset, count := count or target_count(dataset))
    if not (total := counted.total(len(dataset))) or dataset.selection.road_user:
        return
    if dataset.people is not None and ROAD_USER in dataset.people and count in ("ksi", "killed"):
        sizes = breakdown(dataset, [ROAD_USER])[count].nlargest(3)
        ways = [(int(n), way) for (name,), n in sizes.items() if n and (way := way_of(dataset, name))]
        if ways and may_say(sources, total, *(n for n, _ in ways)):
            groups = [say(t"{n / total:.0%} {way} ({n})") for n, way in ways]
            yield t"Of the {total} {counted.label:lower}, the largest groups were {groups:and}."
        return
    groups = []
    for user in dataset.about.road_users:
        part = counted.by(dataset.holding(involving(user), [YES]).astype(np.int8), 2)[0][1]
        if part and may_say(sources, total, part):
            who, share = dataset.glossary.value(ROAD_USER, user), t"{part / total:.0%} ({part})"
            people = t"{share} were in crashes involving a {who:lower}"
            groups.append(say(people if MEASURES[count].columns else t"{share} involved a {who:lower}"))
    if groups:
        yield t"Of the {total} {counted.label:lower}, {groups:and}."


def the_dead(sources: Sources) -> Iterator[Template]:
    """The same for deaths alone, where they are many."""
    dataset, count = sources.dataset, deaths(sources.dataset)
    if count != target_count(dataset) and tally(dataset, count).total(len(dataset)) >= FEWEST_STABLE:
        yield from road_users(sources, count)


def ages_and_sex(sources: Sources) -> Iterator[Template]:
    """Men, children and older people."""
    dataset, count = sources.dataset, target_count(sources.dataset)
    if dataset.people is None or count not in ("ksi", "killed"):
        return
    label, sexes = tally(dataset, count).label, breakdown(dataset, [SEX])[count]
    total, men = sexes.sum(), sexes.get((say(t"Male"),), 0)
    if men and total >= FEWEST_STABLE and may_say(sources, total, men):
        yield t"Men and boys were {men / total:.0%} of {label:lower}."
    if has_ages(dataset) and total:
        young, _, old = breakdown(dataset, [AGE], (CHILDREN_UNDER, OLDER_FROM))[count].iloc[:3]
        if young and old and may_say(sources, total, young, old):
            yield (
                t"Children under {CHILDREN_UNDER} were {young / total:.0%} ({young}), and people aged "
                t"{OLDER_FROM} or over {old / total:.0%} ({old})."
            )


def town_and_country(sources: Sources) -> Iterator[Template]:
    """Which kind of road has most of the deaths."""
    dataset = sources.dataset
    dataset.require(CONTEXT)
    counted, roads = tally(dataset, deaths(dataset)), dataset[CONTEXT].array
    if counted.total(len(dataset)) < FEWEST_STABLE:
        counted = tally(dataset, target_count(dataset))
    sizes = pd.Series(counted.by(roads.codes, len(roads.categories))[0], roads.categories)
    total, side, part = counted.total(len(dataset)), sizes.idxmax(), sizes.max()
    # With many roads of unknown kind, a share of all would mislead.
    if 0 < part < total and sizes.sum() > 0.8 * total and may_say(sources, total, part):
        where, crashes = two_groups(dataset).where(side), np.mean(roads == side)
        yield (
            t"{part / total:.0%} of {counted.label:lower} ({part} of {total}) were {where}, which had "
            t"{crashes:.0%} of the crashes recorded."
        )


def districts(sources: Sources) -> Iterator[Template]:
    """The three with most."""
    dataset = sources.dataset
    counted, names = tally(dataset, target_count(dataset)), dataset[DISTRICT].array
    sizes = pd.Series(counted.by(names.codes, len(names.categories))[0], names.categories).nlargest(4)
    if len(sizes) == 4 and sizes.iloc[2] > sizes.iloc[3] >= max(sources.hide_under, sizes.iloc[0] / 50):
        places = [say(t"{name} ({n})") for name, n in sizes.head(3).items()]
        yield t"The districts with most {counted.label:lower} were {places:and}."


def sites(sources: Sources) -> Iterator[Template]:
    """Those to treat first."""
    first, *rest = dict.fromkeys(worst_sites(sources.dataset, 3).table["name"])
    yield t"The site where most harm is to be expected next is “{first}”."
    if len(rest) == 2:
        yield t"It is followed by “{rest[0]}” and “{rest[1]}”."


def first_site(sources: Sources) -> Iterator[Template]:
    """The first of them."""
    yield next(sites(sources))


def named_site(sources: Sources) -> Iterator[Template]:
    """The same, if it is known by its roads and not only by its coordinates."""
    if sources.dataset.network is not None or ROAD in sources.dataset:
        yield from first_site(sources)


def times(sources: Sources) -> Iterator[Template]:
    """The peak hours, the night and the weekend."""
    dataset, count = sources.dataset, target_count(sources.dataset)
    counted, hours = tally(dataset, count), counts.times(dataset, HOUR)
    sizes = pd.Series(counted.by(hours.codes, len(hours.categories))[0], hours.categories)
    if HOUR in dataset.selection.values or (total := sizes.sum()) < FEWEST_STABLE:
        return
    if peaks := [say(t"{hour}:00") for hour in clear_peaks(sizes, np.ones(24), counted.clump)]:
        yield t"The number of {counted.label:lower} is highest in the hour from {peaks:or}."
    (dusk, dawn), late = _NIGHT, np.isin(np.arange(24), range(*_NIGHT[::-1]), invert=True)
    if may_say(sources, total, night := sizes[late].sum()):
        crashes = late[hours.codes[hours.codes >= 0]].mean()
        yield (
            t"The hours from {dusk}:00 to {dawn}:00 had {crashes:.0%} of the crashes recorded and "
            t"{night / total:.0%} of {counted.label:lower}."
        )


def weekends(sources: Sources) -> Iterator[Template]:
    """Saturdays and Sundays against their two days in seven."""
    dataset = sources.dataset
    counted, days = tally(dataset, target_count(dataset)), dataset.coded(WEEKDAY)
    sizes = counted.by(days.codes, 7)[0]
    total, part = sizes.sum(), sizes[days.categories.get_indexer(["saturday", "sunday"])].sum()
    if total >= FEWEST_STABLE and WEEKDAY not in dataset.selection.values and may_say(sources, total, part):
        yield (
            t"Saturdays and Sundays, which are {2 / 7:.0%} of days, had "
            t"{part / total:.0%} of {counted.label:lower}."
        )


def weightiest(sources: Sources) -> Iterator[Template]:
    """The three findings that matter most."""
    found = _findings(sources, sources.dataset)[:3]
    if found:
        yield (t"One finding stands out.", t"Two findings stand out.", t"Three findings stand out.")[
            len(found) - 1
        ]
    for at, (crashes, row) in enumerate(found):
        shares = t"{row.of_crashes:.0%} of the total" if row.of_crashes >= 0.0095 else t"under 1% of the total"
        yield (
            t"{crashes} were {shares}, but accounted for {row.of_harm:.0%} "
            t"of {row.label:lower} ({row.harm:.0f}).",
            t"Next come {crashes}, with {shares} and {row.of_harm:.0%} of {row.label:lower} ({row.harm:.0f}).",
            t"Last, {crashes} were {shares} and accounted for {row.of_harm:.0%} ({row.harm:.0f}).",
        )[at]


def on_each_kind_of_road(sources: Sources) -> Iterator[Template]:
    """The weightiest findings in town, and in the country; or else on all roads."""
    dataset = sources.dataset
    if len(groups := two_groups(dataset)) < 2:
        yield from weightiest(sources)
        return
    for side in (URBAN, RURAL):
        if found := _findings(sources, dataset.select(dataset.selection.only(CONTEXT, side)))[:2]:
            where, label = groups.where(side), found[0][1].label
            kinds = [
                say(t"{crashes} ({row.of_harm:.0%}, from {row.of_crashes:.0%} of crashes)")
                for crashes, row in found
            ]
            yield t"{where}, more than their share of {label:lower} came from {kinds:and}."


def _findings(sources: Sources, dataset: Dataset) -> list[tuple[Template, pd.Series]]:
    return [
        (such_crashes(dataset, row.field, row.value), row)
        for _, row in with_shares(dataset).iterrows()
        if may_say(sources, round(row.harm / row.of_harm), row.harm)
    ]
