"""Upload, confirm the columns, and read the receipt."""

import streamlit as st

from core.analysis.exposure import EXPOSURES, exposure_warnings, read_exposure
from core.geography.districts import read_boundaries
from core.language import say
from core.records.dataset.table import title_of
from core.records.ids import DISTRICT
from core.records.samples import SAMPLES
from core.reports.tables import to_csv
from dashboard.widgets import session
from dashboard.widgets.cards import grid, show
from dashboard.widgets.controls import delete_button, open_tab, rename_button
from dashboard.widgets.export import download
from dashboard.widgets.importing import finish, take_boundaries, take_files
from dashboard.widgets.merging import merge_values
from dashboard.widgets.text import button, dialog, explained, heading, plain, write
from dashboard.widgets.uploads import once, uploaded

records, workspace, name = session.records(), session.workspace(), st.session_state["dataset"]
own = None if records is None or name in SAMPLES else records.whole
heading(t"Data", t"Upload your crash files as they are. They stay on the computer that runs Roadlens.")

left, right = st.columns(2)
with left:
    kinds = t"CSV, Excel, Parquet, GeoJSON, GeoPackage or shapefile, zipped or not, and several at once."
    files, mark = uploaded(t"Crash files", kinds)
with right:
    hint = t"Without them, the bundled first-level districts are used."
    outlines, outline_mark = uploaded(t"Your own district boundaries (optional)", hint)
boundaries = once("boundaries", outline_mark, lambda: read_boundaries(outlines) if outlines else None)
if files:
    take_files(files, boundaries, (mark, outline_mark), own)
    st.stop()
if boundaries is not None:
    with explained():
        take_boundaries(boundaries, outline_mark, own)


@explained()
def undo() -> None:
    """Say what it goes back to, then ask."""
    then = workspace.earlier.load(name)
    st.markdown(
        plain(t"“{name}” goes back to the {then.size} and the districts that it had before its last change.")
    )
    if button(t"Go back", type="primary"):
        finish(workspace.undo(name).name)


with st.container(horizontal=True, vertical_alignment="center"):
    st.header(plain(t"Receipt for “{title_of(name)}”"), anchor=False, width="stretch")
    if records is not None and len(records.left_out):
        download(t"Rows left out", "left-out.csv", lambda: to_csv(records.left_out))
    if name in workspace.earlier and button(t"Undo", "undo"):
        dialog(t"Undo the last change?", undo)
    if name not in SAMPLES:
        rename_button("dataset", name)
        delete_button("dataset", name, lambda: session.choose_next("dataset", "sample"))
if records is None:
    st.stop()
tab = open_tab("data", receipt=t"Receipt", checks=t"Checks", fields=t"Fields", values=t"Merge values")
if tab == "receipt":
    show("receipt")
elif tab == "checks":
    if show("coverage"):
        show("blank-fields")
        show("recording-steps")
elif tab == "values":
    merge_values(own)
else:
    show("fields", draw=grid)
    show("excluded")

with st.expander(say(t"Exposure: population, road length or traffic by district")), explained():
    write(t"Give each district's **Population**, **Road km** or **Vehicle-km a year** to map those rates.")
    table, (upload, _) = records.exposure, uploaded(t"Exposure table")
    if upload:
        table, unmatched = read_exposure(records, upload)
        for warning in exposure_warnings(records, table, unmatched):
            st.warning(plain(warning), icon=":material/warning:")
        if button(
            t"Use this table" if records.exposure is None else t"Replace the present table", type="primary"
        ):
            workspace.exposures.save(name, table, replace=True)
            finish(name)
    if table is not None:
        headings = {kind: say(EXPOSURES[kind].column).capitalize() for kind in table}
        shown = table.rename(columns=headings).rename_axis(records.label(DISTRICT))
        st.dataframe(shown, alt=say(t"Exposure by district"))
