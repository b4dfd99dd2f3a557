"""Each run of the dashboard: whose workspace, the sidebar, then one page."""

import streamlit as st

from core.base import ASSETS
from core.language import current, languages, say
from dashboard.widgets import language, session, sidebar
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

# Her choice is in the address, and is needed before its control is drawn.
first = st.query_params.get("language")
st.session_state.setdefault("language", first if first in languages() else current().split("_")[0])
with explained():
    st.set_page_config(say(t"Roadlens"), str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    groups = {
        say(group): [st.Page(f"views/{name}.py", title=say(title)) for name, title in pages.items()]
        for group, pages in PAGES.items()
    }
    page = st.navigation(groups, position="top")
    workspace = session.sign_in()
    chosen = sidebar.choose(workspace)
    language.choose()
    # Reports and data are managed whatever the selection, and even if the chosen dataset will not open.
    if chosen or page.url_path in ("report", "data"):
        page.run()
