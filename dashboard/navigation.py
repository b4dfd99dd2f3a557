"""Each run of the dashboard: whose workspace, the sidebar, then one page."""

import streamlit as st

from core.base import ASSETS
from core.language import say
from dashboard.widgets import session, sidebar
from dashboard.widgets.text import explained

PAGES = {
    "overview": t"Overview",
    "map": t"Map",
    "factors": t"Factors",
    "models": t"Models",
    "compare": t"Compare",
    "explain": t"Explain",
    "whatif": t"What-if",
    "report": t"Report",
    "data": t"Data",
}

st.set_page_config(say(t"Roadlens"), str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"), size="large")
page = st.navigation(
    [st.Page(f"views/{name}.py", title=say(title)) for name, title in PAGES.items()], position="top"
)

with explained():
    workspace = session.sign_in()
    # Reports and data are managed whatever the selection, and even if the chosen dataset will not open.
    if sidebar.choose(workspace) or page.url_path in ("report", "data"):
        page.run()
