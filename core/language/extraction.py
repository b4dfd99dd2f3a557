"""Bring a language's catalogue up to date, or begin one: `python -m core.language.extraction de`."""

import ast
import io
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from core.base import ASSETS, DASHBOARD, DATA
from core.language.catalogue import LOCALES
from core.language.formats import NOUNS
from core.language.messages import pattern_of


def template() -> Catalog:
    """The source's t-strings and phrases, the nouns, and the words of the bundled profiles and methods."""
    found = Catalog(project="Roadlens", fuzzy=False)
    for path in sorted([*Path(__file__).parents[1].rglob("*.py"), *DASHBOARD.rglob("*.py")]):
        for text in filter(None, map(_message, ast.walk(ast.parse(path.read_text(encoding="utf-8"))))):
            found.add(text, locations=[(f"{path.parent.name}/{path.name}", 0)])
    for path in sorted((DATA / "profiles").glob("*.toml")):
        for text in _labels(tomllib.loads(path.read_text(encoding="utf-8"))):
            found.add(text, locations=[(path.name, 0)])
    methods = tomllib.loads((ASSETS / "templates" / "methods.toml").read_text(encoding="utf-8"))
    for text in methods.values():
        found.add(text)
    for forms in NOUNS.items():
        found.add(forms, context="noun")
    return found


def _message(node: ast.AST) -> str | None:
    match node:
        case ast.Call(ast.Name("phrase"), [ast.Constant(str(text))]):
            return text
        case ast.TemplateStr(parts):
            strings, slots = [""], list[tuple[str, str]]()
            for part in parts:
                if isinstance(part, ast.Interpolation):
                    style = ast.unparse(part.format_spec)[2:-1] if part.format_spec else ""
                    strings, slots = [*strings, ""], [*slots, (part.str, style)]
                else:
                    strings[-1] += ast.literal_eval(part)
            return pattern_of(tuple(strings), tuple(slots))
    return None


def _labels(profile: dict[str, Any]) -> Iterator[str]:
    yield from filter(None, map(profile.get, ("title", "credit")))
    yield from profile.get("excluded", {}).values()
    yield from (each["reason"] for each in profile.get("breaks", ()))
    for each in (*profile.get("levels", ()), *profile.get("fields", ()), *profile.get("rollups", ())):
        yield from (each["label"], *each.get("codes", ()))


def update(locale: str) -> Catalog:
    """Write its file with today's messages, keeping the translations and plurals that it has."""
    path = LOCALES / f"{locale}.po"
    found = read_po(io.BytesIO(path.read_bytes())) if path.exists() else Catalog(locale, fuzzy=False)
    found.project, found.version, found.header_comment = "Roadlens", "", "# See docs/languages.md."
    found.msgid_bugs_address = found.last_translator = found.language_team = ""
    plurals = [each for each in found if each.context == "plural"]
    found.update(template(), no_fuzzy_matching=True, update_creation_date=False)
    for each in plurals:
        found.add(each.id, each.string, context=each.context)
    for each in found:
        # Babel takes a per cent sign for a placeholder of another kind.
        each.flags.clear()
    with path.open("wb") as file:
        write_po(file, found, width=0, no_location=True, ignore_obsolete=True)
    return found


if __name__ == "__main__":
    print(sum(not each.string for each in update(sys.argv[1]) if each.id))
