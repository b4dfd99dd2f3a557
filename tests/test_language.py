"""No sentence, label or number reaches an analyst without passing through the catalogue."""

import ast
import io
import re
from contextvars import ContextVar
from datetime import date
from itertools import chain
from pathlib import Path
from string import Formatter

import pytest
from babel.messages.pofile import read_po, write_po
from streamlit.testing.v1 import AppTest

from core.analysis.sites.worst import worst_sites
from core.base import DASHBOARD
from core.exhibits.catalogue import make
from core.language import catalogue, english, extraction, say, speaking
from core.language.messages import name_of
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records.dataset import About, Selection
from core.records.importing import import_files
from core.reports.document import compose
from core.reports.figures import standalone
from core.reports.report import annual_report

ROOT = Path(__file__).parents[1]
GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "αβψδεφγηιξκλμνοπϙρστθωςχυζ" * 2)
UNTRANSLATED = {"small", "model", "roadlens", "numpy", "scikit", "learn", "xgboost", "torch", "csv", "parquet"}


def disguised(text):
    return re.sub(
        r"\{.*?\}|[^{]+",
        lambda part: (
            part[0] if part[0][0] == "{" else re.sub(r"(?<=\d)\.(?=\d)", ",", part[0]).translate(GREEK)
        ),
        text,
    )


@pytest.fixture(scope="module")
def locales(tmp_path_factory):
    """A catalogue that spells everything in Greek letters. Greek also swaps the marks in 1,234.5."""
    messages, folder = extraction.template(), tmp_path_factory.mktemp("locales")
    messages.locale, messages.fuzzy = "el", False
    for message in filter(lambda each: each.id, messages):
        message.string = tuple(map(disguised, message.id)) if message.pluralizable else disguised(message.id)
    with (folder / "el.po").open("wb") as file:
        write_po(file, messages)
    return folder


@pytest.fixture
def greek(locales, monkeypatch):
    monkeypatch.setattr(catalogue, "LOCALES", locales)
    monkeypatch.setattr(catalogue, "_SPOKEN", ContextVar("language", default="el"))


def escapes(texts, dataset):
    """Latin words that are not the records' own, and numbers written in English."""
    own = " ".join(
        [
            *dataset.districts["name"],
            *dataset.about.receipt.columns.values(),
            *(t.name for t in dataset.about.receipt.tables),
        ]
    )
    allowed = UNTRANSLATED | set(re.findall("[a-z]{2,}", own.lower()))
    text = re.sub(
        r"[0-9a-f]{15}|:material/\w+:|:[a-z-]+\[|<.*?>|&\w+;|\d+(\.\d+){2}\S*|\\",
        " ",
        "\n".join(map(str, texts)).lower(),
    )
    return set(re.findall(r"[a-z]{2,}", text)) - allowed | set(
        re.findall(r"\d\.\d{1,2}\b|\b0\.\d+|\d,\d{3},\d", text)
    )


def words_in(spec, shown=False):
    if isinstance(spec, dict):
        for key, value in spec.items():
            yield from words_in(value, key in ("text", "name", "hovertext", "ticktext"))
    elif isinstance(spec, list):
        for each in spec:
            yield from words_in(each, shown)
    elif shown and isinstance(spec, str):
        yield spec


def towns_of(exhibit):
    """Those that it may name: a town's name is not translated."""
    names = [place[2] for place in exhibit.map.place_names(100)] if exhibit.map else exhibit.table.iloc[:, 1]
    names = [*names, *exhibit.rows.get(say(t"Site"), ())]
    return [*names, *(label.split(" ", 1)[-1] for *_, label in (exhibit.map.labels if exhibit.map else ()))]


def test_every_exhibit_and_the_report_are_wholly_translated(small, every, ready, greek):
    sources = ready(
        small.select(
            Selection(start="2019-01-01", values={"hour": ("12:00..14:59", "15:00..17:59", "18:00..20:59")})
        )
    )
    for name, found in every(sources).items():
        texts = [found] if isinstance(found, str) else [found.title, found.caption, found.note, *found.findings]
        if not isinstance(found, str):
            texts += [*found.table.columns, *chain(*found.cells(50)), *words_in(standalone(found))]
        if name == "crash-list":
            # Its coordinates and ids are for other programs to read.
            texts = [text for text in texts if not re.fullmatch(r"[-\d.]+", str(text))]
        if name == "site" and not isinstance(found, str):
            texts = [str(text).replace(worst_sites(sources.dataset).table["name"][1], "") for text in texts]
        if name == "sites" and not isinstance(found, str):
            texts = [text for text in texts if not str(text).isdigit()]
        if name in ("hot-spots", "hexagon-map") or getattr(found, "map", None):
            towns = re.compile("|".join(map(re.escape, sorted(towns_of(found), key=len, reverse=True))) or "$^")
            texts = [towns.sub("", str(text)) for text in texts]
        typed = {"before", "after"} if name == "scenarios" else set()  # She names her scenarios herself.
        assert not escapes(texts, small) - typed, name
    document = compose(
        annual_report(sources.dataset),
        sources.dataset,
        lambda asked: make(asked.name, sources, **asked.parameters),
    )
    texts = [
        text for block in document.blocks for text in (block.heading, block.kind, block.cut, *block.paragraphs)
    ]
    sites = re.compile("|".join(map(re.escape, worst_sites(sources.dataset, 3).table["name"])))
    texts = [sites.sub("", text) for text in texts]
    assert not escapes([document.title, document.subtitle, document.imprint, *texts], small)


@pytest.mark.parametrize(
    "page",
    [
        "overview",
        "casualties",
        "map",
        "sites",
        "schemes",
        "factors",
        "models",
        "compare",
        "explain",
        "whatif",
        "report",
        "data",
    ],
)
def test_every_page_opens_wholly_translated(small, workspace, greek, page):
    workspace.models.save("model", train(small, Recipe(learner="tree")))
    workspace.datasets.save("small", small)
    app = AppTest.from_file(DASHBOARD / "views" / f"{page}.py", default_timeout=120)
    app.session_state["workspace"], app.session_state["records"] = workspace, workspace.dataset("small")
    app.session_state["dataset"] = "small"
    shown = [each.proto for each in app.run().main if getattr(each, "proto", None) is not None]
    texts = [getattr(proto, part, "") for proto in shown for part in ("label", "body", "help", "placeholder")]
    assert not app.exception and len(list(filter(None, texts))) > 3
    assert not escapes(texts, small)


def test_numbers_dates_lists_and_counts_follow_the_language(greek):
    total, share, day, places = 12345.678, 0.256, date(2024, 3, 1), ["1", "2", "3"]
    sentence = t"{total:.1f} {total} {share:.1%} {day:d MMMM y} {places:and} {places:crash}"
    assert say(sentence) == "12.345,7 12.346 25,6% 1 Μαρτίου 2024 1, 2 και 3 3 ψρασηεσ"
    assert english(sentence) == "12,345.7 12,346 25.6% 1 March 2024 1, 2 and 3 3 crashes"


def test_a_stored_note_is_said_in_the_language_of_its_reader(greek, hostile_files):
    with speaking("en_GB"):
        dataset = import_files(hostile_files[:1], "x", context="Hour", urban_up_to=12)
        stored = About.model_validate_json(dataset.about.model_dump_json()).receipt.notes[-1]
    assert english(stored) == "Urban and rural are a proxy: “Hour” up to 12 counts as urban."
    assert say(stored) == disguised("Urban and rural are a proxy: “{}” up to 12 counts as urban.").format(
        "Hour"
    )


def test_the_source_has_no_sentence_outside_a_message():
    """What a run does not reach: errors, rare branches and later tabs. Options' help is in English only."""
    strays = []
    for path in [*(ROOT / "core").rglob("*.py"), *(ROOT / "dashboard").rglob("*.py")]:
        if not {"migrations", "cli", "simulation.py", "app.py"} & set(path.parts):
            strays += [
                f"{path.name}: {text}" for text in sentences_in(ast.parse(path.read_text(encoding="utf-8")))
            ]
    assert strays == []


def sentences_in(node):
    match node:
        case (
            ast.Expr(ast.Constant())
            | ast.Call(ast.Name("phrase" | "ValueError"))
            | ast.Call(ast.Attribute(attr="exception" | "execute"))
        ):
            return
        case ast.TemplateStr(parts):
            values = [each for each in parts if isinstance(each, ast.Interpolation)]
            names = {name_of(each.str): each.str for each in values}
            yield from (
                each.str
                for each in values
                if names[name_of(each.str)] != each.str or isinstance(each.value, ast.IfExp | ast.BoolOp)
            )
        case ast.Constant(str(text)) if re.search(
            r"^[*“]*[A-Z][a-z]+ [a-z]{2}|[a-z]{2} [a-z]+ [a-z]+[.?]$", text
        ):
            yield text
        case _:
            for child in ast.iter_child_nodes(node):
                yield from sentences_in(child)


@pytest.mark.parametrize("locale", ["fr", "pt_PT"])
def test_a_bundled_catalogue_has_every_message_with_its_values(locale):
    def values(text):
        return {name for _, name, _, _ in Formatter().parse(text)} - {None}

    own = read_po(io.BytesIO((catalogue.LOCALES / f"{locale}.po").read_bytes()))
    for message in filter(lambda each: each.id, extraction.template()):
        found = own.get(message.id[0] if message.pluralizable else message.id, message.context)
        assert found and found.string and all(found.string), message.id
        assert message.pluralizable or values(found.string) == values(message.id)


def test_french_and_portuguese_write_their_own_numbers_dates_and_elisions():
    total, day, label = 12345.6, date(2024, 3, 1), "Accidents"
    with speaking("fr"):
        assert say(t"{total:.1f}, {day:MMMM y}, de {label:lower}") == "12\u202f345,6, mars 2024, d’accidents"
    with speaking("pt"):
        assert say(t"{total:.1f}, {day:MMMM}, {2:person}") == "12\xa0345,6, março, 2 pessoas"
