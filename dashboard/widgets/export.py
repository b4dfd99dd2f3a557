"""The one export control."""

from collections.abc import Callable
from functools import partial
from uuid import uuid4

import streamlit as st

from core.exhibits.exhibit import Exhibit
from core.language import Text, say
from core.records.dataset import Dataset
from core.reports import chrome
from core.reports.exports import export_exhibit
from core.reports.figures import SIZES, standalone
from core.reports.pages import figure_page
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
def export_dialog(exhibit: Exhibit, dataset: Dataset, name: str) -> None:
    """Every format of an exhibit, above a preview."""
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
