"""A severity scale, and the outcomes that it offers."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from core.language import english, listing, lower_first, say, translate
from core.records.ids import SEVERE
from core.records.profiles import GRAVE, Level
from core.spec import Spec


class Scale(Spec):
    """The ids of the severity levels, least severe first, and the first that counts as severe."""

    levels: tuple[str, ...]
    labels: tuple[str, ...]
    """As the profile gave them. `names` has them in the language being spoken."""
    severe_from: int

    @classmethod
    def of(cls, levels: Sequence[Level], used: Container[str] | None, severe_from: str | None) -> Scale:
        """The scale of the levels that occur. Some level is always below "severe", unless there is only one."""
        ids = [level.id for level in levels]
        if severe_from in ids[1:]:
            start = ids.index(severe_from)
        elif all(level.harm for level in levels[1:]):
            start = next((at for at, each in enumerate(levels) if each.harm in GRAVE), len(levels) - 1)
        else:
            start = max(len(levels) - 2, 1)
        whole = cls(levels=tuple(ids), labels=tuple(level.label for level in levels), severe_from=start)
        kept = whole.only([at for at, each in enumerate(ids) if used is None or each in used])
        return kept.but(severe_from=min(max(kept.severe_from, 1), len(kept.levels) - 1))

    @classmethod
    def either(cls, level: str, label: str) -> Scale:
        """Two levels: all below one, and that."""
        labels = english(t"Not {label:lower}"), label
        return cls(levels=(f"not-{level}", level), labels=labels, severe_from=1)

    def only(self, places: Sequence[int]) -> Scale:
        levels, labels = (tuple(each[at] for at in places) for each in (self.levels, self.labels))
        return Scale(levels=levels, labels=labels, severe_from=sum(at < self.severe_from for at in places))

    @property
    def names(self) -> list[str]:
        names = list(map(translate, self.labels))
        if len(names) > 1 and self.levels[0] == f"not-{self.levels[1]}":
            label = names[1]
            names[0] = say(t"Not {label:lower}")
        return names

    @property
    def severe_meaning(self) -> str:
        return listing(map(lower_first, self.names[self.severe_from :]), last="or")

    @property
    def word(self) -> str:
        """What to call the severe side in a sentence: "fatal" where that is all it holds."""
        alone = self.severe_from == len(self.levels) - 1 and not self.severe_meaning.isdigit()
        return self.severe_meaning if alone else say(t"severe")

    def outcomes(self) -> dict[str, Levels]:
        """What can be explained, by id: severe, then each level from the worst."""
        found = {SEVERE: Levels(self.word.capitalize(), range(self.severe_from, len(self.levels)))}
        for at, (level, name) in reversed(list(enumerate(zip(self.levels, self.names, strict=True)))):
            # In some languages "serious" and "severe" are one word.
            twin = level == SEVERE or (name == found[SEVERE].label and len(found[SEVERE].levels) > 1)
            key, label = f"{level}-alone" if level == SEVERE else level, say(t"{name} alone") if twin else name
            found[key] = Levels(label, range(at, at + 1))
        return found


class Levels(NamedTuple):
    """Some neighbouring levels of a scale."""

    label: str
    levels: range
