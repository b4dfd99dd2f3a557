"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import textwrap
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

import core
from core.errors import InputError
from core.records.profiles.profile import Profile
from core.records.simulation import EFFECTS
from core.workspace.access import team_from

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    found = re.findall(rf"```{language}\n(.*?) *```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)
    assert found
    return map(textwrap.dedent, found)


@pytest.mark.parametrize("page", ["scripting.md", "architecture.md"])
def test_python_examples(workspace, monkeypatch, tmp_path, page):
    monkeypatch.chdir(tmp_path)
    for code in examples(page, "python"):
        assert "assert " in code
        exec(code, {})


@pytest.mark.slow
def test_command_examples(roadlens, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for line in "".join(examples("scripting.md", "console")).splitlines():
        assert roadlens(*shlex.split(line)[1:])
    assert "Rhône" in (tmp_path / "rhone.html").read_text(encoding="utf-8")


def test_settings_examples():
    (profile,), (sign_in,) = (
        map(tomllib.loads, examples(page, "toml")) for page in ("your-data.md", "team.md")
    )
    assert Profile.model_validate(profile).title == "Example police"
    with pytest.raises(InputError, match="cookie_secret"):
        team_from(sign_in, "0.0.0.0")
    sign_in["auth"]["cookie_secret"] = "s" * 64
    assert team_from(sign_in, "0.0.0.0").host == "roadlens.example.org"


def test_the_planted_effects_are_as_documented():
    page = (ROOT / "docs" / "methods.md").read_text(encoding="utf-8").replace("−", "-")
    assert all(f"| {value} | {urban} | {rural} |" in page for (_, value), (urban, rural) in EFFECTS.items())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("name", sorted(set(core.__all__) - {"__version__"}))
def test_each_public_name_has_an_example_that_runs(name, sample, workspace, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    names = {
        "core": SimpleNamespace({each: getattr(core, each) for each in core.__all__}, sample=lambda: sample),
        "Path": Path,
    }
    example = doctest.DocTestParser().get_doctest(getattr(core, name).__doc__, names, name, None, 0)
    assert example.examples and not doctest.DocTestRunner().run(example).failed


def test_the_examples_of_the_first_release(workspace, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    found = {}
    exec(Path(__file__).with_name("released-examples.txt").read_text(encoding="utf-8"), found)
    assert found["model"].card.recipe.unit == "cyclist" and (tmp_path / "trend.html").exists()
