"""What to do with an upload. Each way shows what it would give, and its one button does exactly that."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from string.templatelib import Template

import geopandas as gpd
import streamlit as st

from core.files import ENCODINGS, Upload
from core.geography.layers import COMPANION_SUFFIXES, LAYER_SUFFIXES
from core.language import Text, figure, say, translate
from core.records.adding import addition, with_boundaries
from core.records.dataset import Dataset
from core.records.dataset.summary import describe, gained, impossible_lines
from core.records.form import Form
from core.records.guess.choices import in_words
from core.records.ids import DISTRICT, SEVERITY
from core.records.importing import Draft, draft
from core.records.profiles import CRASH, Mapping, best_match
from core.records.read import Contents, read_files
from dashboard.widgets import session
from dashboard.widgets.confirm import confirm, confirm_addition
from dashboard.widgets.controls import pick, row
from dashboard.widgets.text import advice, button, explained, inform, plain
from dashboard.widgets.uploads import forget_uploads, once, spellings

# Above this, trying the import after each click would make the form sluggish.
_MOST_ROWS_PREVIEWED = 300_000


def finish(name: str) -> None:
    """Drop the uploads and show a dataset."""
    forget_uploads()
    session.choose_next("dataset", name)
    st.rerun()


def take_files(
    files: list[Upload], boundaries: gpd.GeoDataFrame | None, mark: Hashable, own: Dataset | None
) -> None:
    """Import crash files as a new dataset, or add them to her `own`, or put them in its place."""
    way = "new"
    if own is not None:
        ways = {"new": t"A new dataset", "add": t"Add to “{own.name}”", "replace": t"Replace “{own.name}”"}
        way = st.segmented_control(
            say(t"What to do"), ways, default="new", format_func=lambda each: plain(ways[each]), required=True
        )
    with row():
        first = min(files, key=lambda file: file.suffix in (*LAYER_SUFFIXES, *COMPANION_SUFFIXES))
        name = own.name if own is not None and way != "new" else None
        name = name or st.text_input(say(t"Name for the dataset"), first.name.split(".")[0][:60], max_chars=80)
        encodings: dict[str, Text] = {"": t"Work it out", **{each: each for each in ENCODINGS}}
        encoding = pick(t"Encoding", encodings, help=say(t"Change it only if accents look wrong."), width=140)
        answers = Mapping().but(**spellings())
    with st.spinner(say(t"Reading the files"), show_time=True):
        contents = once("contents", (mark, encoding), lambda: read_files(files, encoding=encoding or None))
    contents = contents if boundaries is None else replace(contents, boundaries=boundaries)
    mark = mark, encoding, answers.model_dump_json()
    if own is not None and way == "add":
        guess = _add(own, contents, answers, mark)
    else:
        guess = _import(name, contents, answers, mark, replacing=own if way == "replace" else None)
    opening = guess.tables[CRASH].frame(range(len(guess.tables[CRASH]))[:8])
    st.dataframe(opening, hide_index=True, alt=say(t"The first rows of the file"))


def take_boundaries(boundaries: gpd.GeoDataFrame, mark: Hashable, own: Dataset | None) -> None:
    """Boundaries that came alone are for the dataset in the sidebar."""
    if own is None:
        inform(t"Upload the crash files too, or choose a dataset of your own in the sidebar to place in these.")
        return
    new = once("placed", (mark, own), lambda: with_boundaries(own, boundaries))
    unplaced, districts = describe(new)["unplaced"], new[DISTRICT].cat.categories
    placed = len(new) - unplaced
    outcome = t"They put {placed:crash} of “{own.name}” in {districts:district}, and {unplaced} in none."
    _offer(
        outcome, t"Use these boundaries", lambda: session.workspace().change(own.name, lambda _: new, seen=own)
    )


def _import(
    name: str, contents: Contents, answers: Mapping, mark: Hashable, replacing: Dataset | None
) -> Draft:
    workspace = session.workspace()
    saved = workspace.saved_mappings()
    drafted, mark = partial(draft, contents, saved=saved), (mark, repr(saved))
    if earlier := once("earlier", mark, lambda: best_match(contents.tables, saved)[1]):
        # Before drafting, as a wrong choice may be the very reason why that fails.
        with st.container(horizontal=True, vertical_alignment="center"):
            inform(t"You saved these choices for files like this: {in_words(earlier.mapping)}.", "history")
            button(t"Forget them", "close", on_click=partial(workspace.forget_choices, contents))
    with st.spinner(say(t"Reading the files"), show_time=True):
        guess = once("guess", mark, lambda: drafted(answers))
    verdict, settled = st.container(), confirm(form := Form(guess))
    with verdict, explained():
        if settled:
            mark = mark, (mapping := form.mapping() | answers).model_dump_json(exclude_unset=True)
            final = once("final", mark, lambda: drafted(mapping))
            title, notes = translate(final.profile.title), list[Text](final.notes)
            known = t"Recognised as {title}." if final.profile.id else ""
            known = t"Read as {title}, with your changes." if known and final.mapping.role_columns else known
            if len(guess.tables[CRASH]) <= _MOST_ROWS_PREVIEWED:
                new = once("preview", mark, lambda: final.build("preview"))
                known = t"{known} {new.about.receipt.rows_read:row} give {_totals(new)}."
                notes = [*new.about.receipt.notes, *_losses(new)]
            notes = [each for each in notes if each != final.saved_choices]
            if replacing is not None:
                known = t"{known} They would take the place of the {replacing.size} in “{name}”."
            store = partial(workspace.import_draft, final, name, replace=replacing is not None)
            _offer(known or t"Ready to import.", t"Import" if replacing is None else t"Replace", store, notes)
    return guess


def _add(own: Dataset, contents: Contents, answers: Mapping, mark: Hashable) -> Draft:
    with st.spinner(say(t"Reading the files"), show_time=True):
        guess = once("addition", (mark, own), lambda: addition(own, contents, answers, {}))
    verdict, (chosen, columns) = st.container(), confirm_addition(guess)
    with verdict, explained():
        with st.spinner(say(t"Working out what would change"), show_time=True):
            mark = mark, own, repr(chosen), repr(columns)
            new = once("added", mark, lambda: addition(own, contents, answers | chosen, columns).build())
        added, replaced = gained(own, new).values()
        outcome = (
            t"This adds {added:crash} and replaces {replaced} that “{own.name}” holds, to give {_totals(new)}."
        )
        notes: list[Text] = [
            *new.about.receipt.notes[len(own.about.receipt.notes) :],
            *impossible_lines(new, since=own),
        ]
        _offer(
            outcome, t"Add them", lambda: session.workspace().change(own.name, lambda _: new, seen=own), notes
        )
    return guess.draft


def _losses(dataset: Dataset) -> list[Template]:
    """The rows that would be left out, and the cells that could not be read."""
    left = [*table.left_out.items() for table in dataset.about.receipt.tables]
    return [*(t"{rows:row} will be left out: {why:phrase}." for why, rows in left), *impossible_lines(dataset)]


def _totals(dataset: Dataset) -> Template:
    levels = [f"{figure(count)} {level}" for level, count in dataset.banded(SEVERITY).value_counts().items()]
    return t"{dataset.size}: {levels:and}"


def _offer(outcome: Text, label: Text, store: Callable[[], Dataset], notes: Sequence[Text] = ()) -> None:
    left, right = st.columns([4, 1], vertical_alignment="center")
    left.success(plain(outcome), icon=":material/check_circle:")
    with right:
        pressed = button(label, "check", type="primary", width="stretch")
    if notes:
        st.info("\n".join(f"- {advice(say(text))}" for text in notes))
    if pressed:
        with st.spinner(say(t"Saving"), show_time=True):
            finish(store().name)
