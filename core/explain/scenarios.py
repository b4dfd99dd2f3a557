"""What-if cases that an analyst keeps for one model."""

from core.errors import InputError
from core.explain.case import Case
from core.language import say
from core.spec import Spec

START, EDITED = t"At the start", t"With your edits"


class Scenario(Spec):
    """Some edits, with the crash that they were made to: they mean nothing beside another."""

    name: str
    before: Case
    after: Case


class Scenarios(Spec):
    items: tuple[Scenario, ...] = ()

    def kept(self, name: str, before: Case, after: Case) -> Scenarios:
        """With one more. A name in use is refused."""
        if not (name := " ".join(name.split())):
            raise InputError(t"Give the scenario a name.")
        if name in (say(START), say(EDITED), *(each.name for each in self.items)):
            raise InputError(t"There is already a scenario called “{name}”. Choose another name, or forget it.")
        return self.but(items=(*self.items, Scenario(name=name, before=before, after=after)))

    def without(self, name: str) -> Scenarios:
        return self.but(items=[each for each in self.items if each.name != name])

    def of(self, before: Case) -> dict[str, Case]:
        """Those that were made from one crash."""
        return {each.name: each.after for each in self.items if each.before == before}

    def starts(self, offered: dict[str, Case]) -> dict[str, Case]:
        """The crashes `offered`, and after the first any other that a scenario was made from."""
        own = dict(list(offered.items())[:1])
        for each in self.items:
            if each.before not in (*offered.values(), *own.values()):
                own[say(t"The crash of “{each.name}”")] = each.before
        return own | offered
