"""Each run of the dashboard: whose workspace, the sidebar, then one page."""

import streamlit as st

from core.base import ASSETS
from dashboard.widgets import session, sidebar
from dashboard.widgets.text import explained

PAGES = {
    "overview": "Overview",
    "map": "Map",
    "factors": "Factors",
    "models": "Models",
    "compare": "Compare",
    "explain": "Explain",
    "whatif": "What-if",
    "report": "Report",
    "data": "Data",
}

st.set_page_config("Roadlens", str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"), size="large")
page = st.navigation(
    [st.Page(f"views/{name}.py", title=title) for name, title in PAGES.items()], position="top"
)

with explained():
    workspace = session.sign_in()
    # Reports and data are managed whatever the selection, and even if the chosen dataset will not open.
    if sidebar.choose(workspace) or page.title in ("Report", "Data"):
        page.run()
