"""Pinned exhibits, in order, as a document."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.exhibits.exhibit import Passage
from core.language import Text, languages, say
from core.records.dataset.table import title_of
from core.records.ids import DISTRICT
from core.reports import chrome
from core.reports.exports import DOCUMENT_FORMATS, export_briefs, export_document
from core.reports.report import Item, Report, annual_report, brief
from core.workspace.workspace import free_name
from dashboard.widgets import publishing, session
from dashboard.widgets.cards import body
from dashboard.widgets.controls import by_label, delete_button, kept, pick, pick_any, rename_button, row
from dashboard.widgets.export import download, small_counts
from dashboard.widgets.text import button, explained, heading, plain

records, workspace = session.records(), session.workspace()
heading(
    t"Report",
    t"The annual report, a brief, or your pinned charts. Each can be run again on new records.",
)
names = workspace.reports.names()


def create(stem: Text, report: Report) -> None:
    """Store a report under a free name and show it."""
    with explained():
        workspace.reports.save(new := free_name(stem, names), report)
        session.choose_next("report", new)
        st.rerun()


with row():
    if names:
        session.take_choice("report")
        name = pick(t"Report", by_label(names, str), names[0], width=250, **kept("report"))
    if button(
        t"Make the annual report",
        "article",
        type="secondary" if names else "primary",
        disabled=records is None,
    ):
        fitting = list(workspace.models_for(records))
        model = min(fitting, key=lambda each: each != st.session_state.get("model"), default=None)
        create(
            t"Annual report",
            annual_report(records, model=model, comparison=workspace.latest_comparison(records)),
        )
    hint = say(t"Two pages on the district or place that is chosen in the sidebar.")
    if button(t"Make a brief", "description", disabled=records is None, help=hint):
        create(t"Brief", brief(records))
    if button(t"New empty report", "add", disabled=records is None):
        create(t"Report", Report(dataset=records.name))
    if not names:
        st.caption(say(t"Or press “Pin to report” under any chart."))
        st.stop()
    rename_button("report", name)
    delete_button("report", name)


def edit(change: Callable[[Report], Report]) -> None:
    """Change the report that is shown."""
    with explained():
        workspace.reports.update(name, change)


def box(item: Item | None, setting: str) -> str:
    """The key of the control for one setting of the report, or of an item."""
    return f"{name} {item and item.key} {setting}"


def save_edits(report: Report) -> Report:
    """Store what she has typed, before anything is made from it. A callback is lost if its run is cut short."""
    shown = st.session_state.setdefault("shown", {})
    for item in (None, *report.items):
        for setting in (
            ("heading", "text", "title", "with_table") if item else ("title", "language", "hide_under")
        ):
            key, value = box(item, setting), getattr(item or report, setting)
            if key in st.session_state and st.session_state[key] != shown.get(key, value):
                change = {setting: (value := st.session_state[key])}
                edit(partial(Report.changed, key=item.key, **change) if item else partial(Report.but, **change))
            # Setting a box that has not changed would wipe what she is typing in it.
            if st.session_state.get(key) != value:
                st.session_state[key] = value
            shown[key] = value
    return workspace.reports.load(name)


report = save_edits(workspace.reports.load(name))


with st.container(border=True):
    with row():
        st.text_input(say(t"Title"), key=box(None, "title"), placeholder=report.usual_title)
        pick_any(t"Language", languages(), t"As on screen", key=box(None, "language"), width=190)
        small_counts(key=box(None, "hide_under"))
    with row():
        publishing.organisation()
        if report.target is not None:
            publishing.target(name, report)
    with row():
        for kind, format_name in DOCUMENT_FORMATS.items():
            contents = partial(lambda kind: export_document(workspace.document(report), kind), kind)
            download(format_name, f"{name}.{kind}", contents, needs_chrome=kind != "html")
        if report.brief and records is not None and DISTRICT in records:
            every = report.repointed(records.name), records.selection
            download(
                t"PDF for every district",
                f"{name} PDF.zip",
                lambda: export_briefs(workspace.for_each_district(*every), "pdf"),
                needs_chrome=True,
            )
        hint = say(t"A copy of this report, on the dataset and the filters now chosen in the sidebar.")
        if button(t"Run on the current selection", "replay", help=hint, disabled=records is None):
            session.choose_next("report", workspace.rerun(name, records))
            st.rerun()
    speed = t"Making a file takes a few seconds." if chrome.find_chrome() else chrome.MISSING
    st.caption(plain(t"On the dataset “{title_of(report.dataset)}”. {speed}"))

preview = st.toggle(say(t"Show the charts"), len(report.items) <= 6)
for at, item in enumerate(report.items):
    with st.container(border=True, key=f"item-{at}", gap="xsmall"):
        exhibit = None
        if item.request:
            with explained(), st.spinner(say(t"Working it out")):
                exhibit = workspace.exhibit(report.dataset, item.request, report.hide_under)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            usual = (
                exhibit.title if exhibit else item.heading or (t"Left out" if item.request else t"Your text")
            )
            st.markdown(rf"**{at + 1}\. {plain(item.title or usual)}**", width="stretch")
            first, last = at == 0, at == len(report.items) - 1
            actions = {
                t"Up": ("arrow_upward", partial(Report.moved, key=item.key, by=-1), first),
                t"Down": ("arrow_downward", partial(Report.moved, key=item.key, by=1), last),
                t"Remove": ("close", partial(Report.without, key=item.key), False),
            }
            for label, (icon, change, off) in actions.items():
                button(
                    label,
                    icon,
                    key=icon + item.key,
                    on_click=partial(edit, change),
                    type="tertiary",
                    disabled=off,
                )
        with st.expander(say(t"Edit the words"), expanded=not item.request, key=f"words {item.key}"):
            st.text_input(say(t"Section heading above it"), key=box(item, "heading"))
            st.text_area(say(t"Your text"), key=box(item, "text"))
            if exhibit:
                st.text_input(say(t"Its title"), key=box(item, "title"), placeholder=exhibit.title)
            if exhibit and exhibit.has_figure:
                st.checkbox(say(t"Print its table too"), key=box(item, "with_table"))
        if exhibit and (preview or isinstance(exhibit, Passage)):
            body(exhibit, item.key)
button(t"Add your own text", "notes", on_click=edit, args=(lambda now: now.added(Item()),))
