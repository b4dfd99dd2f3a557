"""The one export control."""

from collections.abc import Callable
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st

from core.exhibits.catalogue import Request
from core.exhibits.publishing import MOST_HIDDEN
from core.language import Text, say
from core.reports import chrome
from core.reports.exports import export_exhibit
from core.reports.figures import SIZES, standalone
from core.reports.pages import figure_page
from dashboard.widgets import session
from dashboard.widgets.controls import pick
from dashboard.widgets.text import button, explained, plain

_FILES = {"pdf": t"PDF", "html": t"Interactive HTML", "csv": t"CSV", "xlsx": t"Excel"}
_LAYERS = {"gpkg": t"GeoPackage", "geojson": t"GeoJSON"}
_PRESS = """<style>.st-key-KEY { display: none }</style><script>
(function press(tries) {
    const button = document.querySelector(".st-key-KEY button");
    if (window.pressed == "KEY") return;
    if (button) { window.pressed = "KEY"; button.click(); } else if (tries) setTimeout(press, 50, tries - 1);
})(200)
</script>"""


@explained()
def export_dialog(wanted: Request) -> None:
    """Every format of an exhibit, above a preview."""
    dataset, name = session.records(), wanted.name
    exhibit = session.workspace().exhibit(
        dataset.name, wanted, small_counts(key="hide under", persist_state="session")
    )
    layers = _LAYERS if exhibit.zones is not None else {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        sizes = {key: say(each.label) for key, each in SIZES.items()}
        size = st.segmented_control(
            say(t"Size"), sizes, default="page", format_func=sizes.__getitem__, required=True
        )
        for kind, label in (_FILES | layers).items():
            contents = partial(export_exhibit, exhibit, dataset, kind, size)
            download(label, f"{name}.{kind}", contents, needs_chrome=kind == "pdf")
    if not chrome.find_chrome():
        st.caption(plain(t"PDF: {chrome.MISSING} Nor do PNG and SVG below."))
    height = standalone(exhibit, size)["layout"]["height"] + 70
    st.iframe(figure_page(exhibit, size, name), height=height, alt=say(t"Preview"))


def small_counts(**settings: Any) -> int:
    """The count under which figures are hidden, or 0."""
    options = {0: t"All shown"} | {least: t"Hidden under {least}" for least in (3, 5, 10, MOST_HIDDEN)}
    hint = t"For publication. Enough other counts are hidden too that a table's totals do not give them back."
    return pick(t"Small counts", options, width=190, help=say(hint), **settings)


def download(label: Text, file_name: str, contents: Callable[[], bytes], *, needs_chrome: bool = False) -> None:
    """A button that makes its file in the run that its click starts, and so from all that she has typed.

    Streamlit's own would send what was on the page before that run. So one is added afterwards, and pressed.
    """
    with st.container(width="content", gap=None):
        if button(
            label, "download", key=f"make {file_name}", disabled=needs_chrome and not chrome.find_chrome()
        ):
            st.session_state["downloading"] = file_name
        # Remembered, in case another click cuts this run short.
        if st.session_state.get("downloading") == file_name:
            with explained(), st.spinner(say(t"Making the file")):
                data, key = contents(), f"file-{uuid4().hex}"
                st.download_button(say(label), data, file_name, key=key, on_click="ignore")
                st.html(_PRESS.replace("KEY", key), unsafe_allow_javascript=True)
            del st.session_state["downloading"]
