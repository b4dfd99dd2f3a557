"""Notes for the receipt. Whatever infers something about a file says so, however deep in an import it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from string.templatelib import Template

from core.language import Message

_NOTES: ContextVar[list[Message] | None] = ContextVar("notes", default=None)


def note(text: Template) -> None:
    """Record an inference, once. Outside `noting` a file is only being looked at, and nothing is kept."""
    if (notes := _NOTES.get()) is not None and (message := Message.of(text)) not in notes:
        notes.append(message)


@contextmanager
def noting() -> Iterator[list[Message]]:
    """Gather the notes made inside the block."""
    notes: list[Message] = []
    with _NOTES.set(notes):
        yield notes
