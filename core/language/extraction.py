"""Every message, as a catalogue to translate: `python -m core.language.extraction > de.po`."""

import ast
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from babel.messages import Catalog
from babel.messages.pofile import write_po

from core.base import ASSETS, DASHBOARD, DATA
from core.language.formats import NOUNS
from core.language.messages import pattern_of


def template() -> Catalog:
    """The source's t-strings and phrases, the nouns, and the words of the bundled profiles and methods."""
    found = Catalog(project="Roadlens", fuzzy=False)
    for path in sorted([*Path(__file__).parents[1].rglob("*.py"), *DASHBOARD.rglob("*.py")]):
        for text in filter(None, map(_message, ast.walk(ast.parse(path.read_text(encoding="utf-8"))))):
            found.add(text)
    for path in sorted((DATA / "profiles").glob("*.toml")):
        for text in _labels(tomllib.loads(path.read_text(encoding="utf-8"))):
            found.add(text)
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


if __name__ == "__main__":
    write_po(sys.stdout.buffer, template())
