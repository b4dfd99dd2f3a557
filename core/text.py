"""Comparing names and values as people type them."""

import re
import textwrap
import unicodedata
from functools import lru_cache

_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_WHOLE_NUMBER = re.compile(r"(-?)0*(\d+)(?:[.,]0{1,2})?")


def _bare(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
    # Only Latin accents go: in other scripts a mark makes a different word.
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """A name as lower-case words without accents: `Nº_Veículos` gives `no veiculos`."""
    return " ".join(re.findall(r"[^\W_]+", _bare(_CAMEL.sub(" ", name))))


def name_key(name: str) -> str:
    """What two spellings of one column or district name have in common."""
    return words_of(name).replace(" ", "") or name


def value_key(value: str) -> str:
    """What two spellings of one cell have in common. Signs are kept, so `<18` is not `>18`."""
    if number := _WHOLE_NUMBER.fullmatch(value):
        return number[1] + number[2]
    return _bare(value).replace("_", " ").lstrip().rstrip(". ")


@lru_cache(maxsize=4096)
def slug(label: str) -> str:
    """The id that a label has unless it is given another: `Night, unlit` gives `night-unlit`.

    Stored files hold these ids, so the rule must never change.
    """
    text = re.sub(r"[,:](?= )|,(?=\d{3}\b)|['’()]", "", _bare(label)).replace("–", "..")
    return "-".join(text.replace("_", " ").split())


def plain_label(column: str) -> str:
    """A header as words: `road_type` gives `Road type`."""
    # Python lowers the Turkish İ to an i with a second dot.
    return (
        " ".join(_CAMEL.sub(" ", column).replace("_", " ").split()).capitalize().replace("i\u0307", "i")
        or "Unnamed"
    )


def wrapped(text: str, width: int, lines: int = 9) -> str:
    """Text broken into lines of so many letters."""
    return textwrap.fill(text, width, max_lines=lines, placeholder="…")


def unspaced(key: str) -> str:
    """A `value_key` in which spacing does not count either, except between digits."""
    return re.sub(r"(?<=\D) | (?=\D)", "", key) if " " in key else key


def printable(text: str) -> str:
    """Without the control characters that XML refuses."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text)
