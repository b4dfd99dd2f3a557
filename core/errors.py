"""The mistakes that a user can put right. Their messages are shown as they are, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from core.language import Text, say


class RoadlensError(Exception):
    """A message for the analyst: what happened and what to do. Every mistake of hers raises one.

    >>> try:
    ...     core.Workspace().dataset("absent")
    ... except core.RoadlensError as error:
    ...     print(error)
    There is no dataset called “absent”. There is sample and simulated-portugal.
    """

    def __init__(self, message: Text) -> None:
        super().__init__(say(message))


class InputError(RoadlensError):
    """A file or a choice cannot be used as it is."""


class UnsupportedError(RoadlensError):
    """The records are sound, but lack what this result needs."""


class WorkspaceError(RoadlensError):
    """Something could not be stored or found."""


def require_choice(what: Text, value: object, allowed: Iterable[object], labels: Iterable[str] = ()) -> None:
    """Refuse a value that is not allowed, and name those that are, by their `labels` if given."""
    choices = list(allowed)
    if value not in choices:
        choices = [*labels] or choices
        raise InputError(t"There is no {what} “{str(value)}”. Choose from {choices:or 30}.")


@contextmanager
def reading(name: str, kind: Text) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into one plain message."""
    try:
        yield
    except RoadlensError:
        raise
    except MemoryError as error:
        raise InputError(t"There is not enough memory to read “{name}”. Split it.") from error
    except Exception as error:
        raise InputError(t"“{name}” could not be read as {kind}. It may be damaged: save it again.") from error
