"""An exhibit on a page: its title, figure and caption, with Table, Export and Pin."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from core.exhibits.catalogue import Request, method_of
from core.exhibits.exhibit import Exhibit, Passage
from core.language import current, figure, say
from core.language.catalogue import ENGLISH
from dashboard.widgets import session
from dashboard.widgets.text import advice, button, dialog, explained, plain, spoken
lazy from dashboard.widgets.export import export_dialog

_MOST_FINDINGS, _MOST_STYLED = 8, 20_000
type Draw = Callable[[Exhibit], None]


def request(
    name: str, *, model: str | None = None, comparison: str | None = None, **parameters: Any
) -> Request:
    """An exhibit of the sidebar's selection."""
    selection = session.records().selection
    return Request(name=name, parameters=parameters, selection=selection, model=model, comparison=comparison)


def fetch(wanted: Request) -> Exhibit:
    """Make it, or take it from the workspace's cache."""
    return session.workspace().exhibit(session.records().name, wanted)


def show(
    name: str, *, draw: Draw | None = None, findings: bool = True, slot: str = "", **settings: Any
) -> Exhibit | None:
    """`settings` are the exhibit's parameters, `model` and `comparison`. `slot` tells twins apart."""
    wanted, key = request(name, **settings), f"{name}{slot}"
    with explained():
        with st.spinner(say(t"Working it out"), show_time=True):
            exhibit = fetch(wanted)
        with st.container(border=True, key=f"card-{key}", gap="xsmall"):
            st.subheader(plain(exhibit.title), anchor=False, help=plain(method_of(name)) or None)
            if draw:
                draw(exhibit)
            else:
                body(exhibit, key)
            if findings and exhibit.findings:
                st.markdown("\n".join(f"- {advice(each)}" for each in exhibit.findings[:_MOST_FINDINGS]))
            st.caption(plain(f"{exhibit.note} {exhibit.caption}"))
            _actions(exhibit, wanted, key)
        return exhibit
    return None


def body(exhibit: Exhibit, key: str) -> None:
    """An exhibit's figure, or else its table."""
    if exhibit.has_figure:
        st.plotly_chart(exhibit.figure, key=f"chart-{key}", config={"displayModeBar": False}, alt=exhibit.title)
    elif isinstance(exhibit, Passage):
        st.markdown("\n\n".join(map(plain, exhibit.findings)))
    elif exhibit.table.empty:
        return
    elif len(exhibit.table) <= 25:
        # A static table wraps long cells, where a grid would clip them.
        cells = pd.DataFrame(exhibit.cells(25), columns=[plain(str(name)) for name in exhibit.table.columns])
        st.table(cells.map(plain), hide_index=True, border="horizontal", alt=exhibit.title)
    else:
        grid(exhibit)


def grid(exhibit: Exhibit, **settings: Any) -> None:
    """An exhibit's table, to sort and scroll."""
    table, columns = exhibit.table, dict[str, Any]()
    numbers, shown = table.select_dtypes("number"), table
    if current() == ENGLISH:
        # "localized" stops at three decimals, which a small rate outruns.
        formats = {
            name: "localized" if cells.round(3).equals(cells) else "%.4g" for name, cells in numbers.items()
        }
        columns = {name: st.column_config.NumberColumn(format=style) for name, style in formats.items()}
    elif table.size <= _MOST_STYLED:
        # The grid's own formats follow the browser's language, in which 5,631 may be under six.
        shown = table.style.format(figure, numbers.columns, na_rep="")
    for name, cells in table.head(50).select_dtypes("str").iloc[:, :1].items():
        columns[name] = st.column_config.TextColumn(
            width=min(30 + 7 * max(map(len, [name, *cells.dropna()])), 380)
        )
    st.dataframe(shown, hide_index=True, column_config=columns, placeholder="", alt=exhibit.title, **settings)


@st.fragment
@spoken()
def _actions(exhibit: Exhibit, wanted: Request, key: str) -> None:
    with st.container(horizontal=True, gap="medium"):
        if exhibit.has_figure and button(t"Table", "table", key=f"table-{key}", type="tertiary"):
            dialog(t"The figures behind it", _table, exhibit, width="large")
        if button(t"Export", "download", key=f"export-{key}", type="tertiary"):
            dialog(t"Export", export_dialog, wanted, width="large")
        if button(t"Pin to report", "push_pin", key=f"pin-{key}", type="tertiary"):
            with explained():
                report = session.workspace().pin(session.records().name, wanted, st.session_state.get("report"))
                st.toast(plain(t"Pinned to “{report}”"), icon=":material/push_pin:")


def _table(exhibit: Exhibit) -> None:
    st.markdown(f"**{plain(exhibit.title)}**")
    grid(exhibit)
    st.caption(plain(exhibit.caption))
