"""Upload, confirm the columns, and read the receipt."""

from functools import partial
from typing import Any

import streamlit as st

from core.files import ENCODINGS
from core.geography.districts import read_boundaries
from core.geography.layers import COMPANION_SUFFIXES, LAYER_SUFFIXES
from core.language import Text, figure, say, translate
from core.records.dataset.summary import describe
from core.records.form import Form
from core.records.importing import draft
from core.records.profiles import CRASH, Mapping
from core.records.read import read_files
from core.records.samples import SAMPLES
from core.reports.tables import to_csv
from dashboard.widgets import session
from dashboard.widgets.cards import grid, show
from dashboard.widgets.confirm import confirm
from dashboard.widgets.controls import delete_button, pick, row
from dashboard.widgets.export import download
from dashboard.widgets.text import explained, heading, inform, plain, write
from dashboard.widgets.uploads import forget_uploads, once, spellings, uploaded

# Above this, trying the import after each click would make the form sluggish.
MOST_ROWS_PREVIEWED = 300_000

records, workspace = session.records(), session.workspace()
heading(t"Data", t"Upload your crash files as they are. They stay on the computer that runs Roadlens.")

left, right = st.columns(2)
with left:
    kinds = t"CSV, Excel, Parquet, GeoJSON, GeoPackage or shapefile, zipped or not, and several at once."
    files, mark = uploaded(t"Crash files", kinds)
with right:
    outlines, outline_mark = uploaded(
        t"Your own district boundaries (optional)",
        t"Without them, the bundled first-level districts are used.",
    )


def finish(name: str) -> None:
    """Drop the uploads and show a dataset."""
    forget_uploads()
    session.choose_next("dataset", name)
    st.rerun()


def preview(found: dict[str, Any]) -> None:
    """What importing would give."""
    levels = [f"{figure(count)} {level}" for level, count in found["severity"].items()]
    rows, crashes, title = found["rows_read"], found["crashes"], translate(guess.profile.title)
    earlier = t"Recognised from an earlier file." if guess.mapping.model_fields_set - answers.keys() else ""
    known = t"Recognised as {title}." if guess.profile.id else earlier
    st.success(plain(t"{known} {rows:row} give {crashes:crash}: {levels:and}."), icon=":material/check_circle:")
    for text in found["notes"]:
        inform(text)


if files:
    with row():
        first = min(files, key=lambda file: file.suffix in (*LAYER_SUFFIXES, *COMPANION_SUFFIXES))
        name = st.text_input(say(t"Name for the dataset"), first.name.split(".")[0][:60], max_chars=80)
        encodings: dict[str, Text] = {"": t"Work it out", **{each: each for each in ENCODINGS}}
        encoding = (
            pick(t"Encoding", encodings, help=say(t"Change it only if accents look wrong."), width=140) or None
        )
        answers = spellings()
        actions = st.container(horizontal=True, width="content")
    with st.spinner(say(t"Reading the files"), show_time=True):
        contents = once("contents", (mark, encoding), lambda: read_files(files, encoding=encoding))
        boundaries = once("boundaries", outline_mark, lambda: read_boundaries(outlines) if outlines else None)
        drafted = partial(draft, contents, boundaries=boundaries, saved=workspace.saved_mappings())
        inputs = (mark, encoding, outline_mark, str(answers))
        guess = once("guess", inputs, lambda: drafted(Mapping().but(**answers)))
    verdict, settled = st.container(), confirm(form := Form(guess))
    with verdict, explained():
        if settled:
            mapping = form.mapping().but(**answers)
            state = (inputs, mapping.model_dump_json())
            final = once("final", state, lambda: drafted(mapping))
            if len(guess.tables[CRASH]) <= MOST_ROWS_PREVIEWED:
                preview(once("preview", state, lambda: describe(final.build("preview"))))
            if actions.button(say(t"Import"), type="primary", icon=":material/check:"):
                with st.spinner(say(t"Importing"), show_time=True):
                    finish(workspace.import_draft(final, name).name)
    with verdict, explained():
        hint = say(t"Read as that dataset's files were. A crash that it already holds is not counted twice.")
        own = records is not None and records.name not in SAMPLES
        if own and actions.button(plain(t"Add to “{records.name}”"), help=hint):
            with st.spinner(say(t"Adding"), show_time=True):
                finish(workspace.add_to(records.name, contents, **answers).name)
    opening = guess.tables[CRASH].cells.slice(0, 8).to_pandas()
    st.dataframe(opening, hide_index=True, alt=say(t"The first rows of the file"))
    st.stop()

chosen_name = st.session_state["dataset"]
with st.container(horizontal=True, vertical_alignment="center"):
    st.header(plain(t"Receipt for “{chosen_name}”"), anchor=False, width="stretch")
    if records is not None and len(records.left_out):
        download(t"Rows left out", "left-out.csv", lambda: to_csv(records.left_out))
    if chosen_name not in SAMPLES:
        delete_button("dataset", chosen_name, lambda: session.choose_next("dataset", "sample"))
if records is None:
    st.stop()
show("receipt")
show("fields", draw=grid)
show("excluded")

with st.expander(say(t"Exposure: population, road length or traffic by district")), explained():
    write(t"Give each district's **Population**, **Road km** or **Vehicle-km a year** to map those rates.")
    table, _ = uploaded(t"Exposure table")
    if table and st.button(
        say(t"Use this table") if records.exposure is None else say(t"Replace the present table")
    ):
        workspace.set_exposure(records.name, table)
        finish(records.name)
    if records.exposure is not None:
        st.dataframe(records.exposure, alt=say(t"Exposure by district"))
