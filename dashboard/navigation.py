"""Each run of the dashboard: whose workspace, the sidebar, then one page."""

import streamlit as st

from core.base import ASSETS
from core.language import say
from dashboard.widgets import session, sidebar
from dashboard.widgets.text import explained

PAGES = {
    t"What happened": {"overview": t"Overview", "casualties": t"Casualties"},
    t"Where": {"map": t"Map", "sites": t"Sites", "schemes": t"Schemes"},
    t"Why severe": {
        **{"factors": t"Factors", "models": t"Models", "compare": t"Compare"},
        **{"explain": t"Explain", "whatif": t"What-if"},
    },
    t"Files": {"report": t"Report", "data": t"Data"},
}

st.set_page_config(say(t"Roadlens"), str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"), size="large")
groups = {
    say(group): [st.Page(f"views/{name}.py", title=say(title)) for name, title in pages.items()]
    for group, pages in PAGES.items()
}
page = st.navigation(groups, position="top")

with explained():
    workspace = session.sign_in()
    # Reports and data are managed whatever the selection, and even if the chosen dataset will not open.
    if sidebar.choose(workspace) or page.url_path in ("report", "data"):
        page.run()
