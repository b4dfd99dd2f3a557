"""The choice of language, and the few words of Streamlit's own that it must reach."""

import json

import streamlit as st

from core.language import current, languages, say
from core.language.catalogue import ENGLISH

_OWN_WORDS = """<style>
[data-testid=stFileUploaderDropzoneInstructions], [data-testid=InputInstructions] {{ display: none }}
[data-testid=stFileUploaderDropzone] button[kind=secondary] p {{ font-size: 0 }}
[data-testid=stFileUploaderDropzone] button[kind=secondary] p::after {{ content: {}; font-size: 1rem }}
</style>"""


def choose() -> None:
    """At the foot of the sidebar."""
    st.sidebar.selectbox(
        say(t"Language"), names := languages(), format_func=names.__getitem__, key="language", on_change=_reword
    )
    if current() == ENGLISH:
        st.query_params.pop("language", None)
    else:
        st.query_params["language"] = st.session_state["language"]
        st.html(_OWN_WORDS.format(json.dumps(say(t"Choose files"), ensure_ascii=False)))


def _reword() -> None:
    """Controls and the address hold labels, so each choice is set again, to take its new one."""
    for key, value in st.session_state.to_dict().items():
        if key != "language" and (isinstance(value, str) or key in st.query_params):
            st.session_state[key] = value
