"""The one export control."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import Empty, SimpleQueue

import streamlit as st

from core.errors import InputError
from core.exhibits.exhibit import Exhibit
from core.language import Text, say
from core.records.dataset import Dataset
from core.reports import chrome
from core.reports.exports import export_exhibit
from core.reports.figures import SIZES, standalone
from core.reports.pages import figure_page
from dashboard.widgets.text import explained, plain

_FILES = {"pdf": t"PDF", "html": t"Interactive HTML", "csv": t"CSV", "xlsx": t"Excel"}
_LAYERS = {"gpkg": t"GeoPackage", "geojson": t"GeoJSON"}
_SECONDS_TO_BEGIN = 3
_SECONDS_TO_FETCH = 1


@explained()
def export_dialog(exhibit: Exhibit, dataset: Dataset, name: str) -> None:
    """Every format of an exhibit, above a preview."""
    layers = _LAYERS if exhibit.map and not exhibit.map.heat else {}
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
    """A button that makes its file when pressed."""
    # A fragment would take all the room in a row.
    with st.container(width="content"):
        _download(say(label), file_name, contents, lacking=needs_chrome and not chrome.find_chrome())


@st.fragment
@explained()
def _download(label: str, file_name: str, contents: Callable[[], bytes], *, lacking: bool) -> None:
    """The file is made when the button is pressed, in a thread that cannot draw. So we wait to hear from it."""
    attempts: SimpleQueue[Future[None]] = st.session_state.setdefault(f"making {file_name}", SimpleQueue())

    def make() -> bytes:
        attempts.put(attempt := Future[None]())
        try:
            return contents()
        except Exception as error:
            attempt.set_exception(error)
            raise
        finally:
            if not attempt.done():
                attempt.set_result(None)

    if st.download_button(label, make, file_name, icon=":material/download:", disabled=lacking):
        try:
            attempt = attempts.get(timeout=_SECONDS_TO_BEGIN)
        except Empty:
            raise InputError(
                t"The page changed just as you asked for the file. Press the button again."
            ) from None
        attempt.result()
        # Streamlit drops the file when two more runs have ended, and clicks made meanwhile are waiting to run.
        time.sleep(_SECONDS_TO_FETCH)
