"""What a published report says of her organisation and its target."""

import streamlit as st

from core.analysis.targets import whole_years
from core.language import say
from core.records.ids import DATE
from core.reports.report import Report
from dashboard.widgets import session
from dashboard.widgets.controls import pick
from dashboard.widgets.text import button, explained
from dashboard.widgets.uploads import forget_uploads, uploaded


def organisation() -> None:
    """They are the workspace's, and go on every report."""
    workspace = session.workspace()
    with st.popover(say(t"Name and logo"), icon=":material/account_balance:", type="tertiary"), explained():
        now = workspace.publisher
        new = now.but(name=st.text_input(say(t"Your organisation"), now.name, 200).strip())
        files, _ = uploaded(t"Its logo", t"A PNG or JPEG picture.")
        new = new.with_logo(files[-1]) if files else new
        if new.logo:
            st.image(new.picture, width=160)
        if now.logo and button(t"Remove the logo", "close", type="tertiary"):
            workspace.publisher = now.but(logo="")
            st.rerun()
        if button(t"Put them on every report", type="primary"):
            workspace.publisher = new
            forget_uploads()
            st.rerun()


def target(name: str, report: Report) -> None:
    """That of the summary and its chart."""
    workspace, now = session.workspace(), report.target or {}
    with st.popover(say(t"Target"), icon=":material/flag:", type="tertiary"), explained():
        dataset = workspace.dataset(report.dataset)
        dataset.require(DATE)
        years, (first, _, last) = (
            {str(each): str(each) for each in whole_years(dataset)},
            (now.get("baseline") or "").partition("/"),
        )
        first = pick(t"Baseline from", years, first, key=f"{name} baseline")
        last = pick(t"To", years, last or first, key=f"{name} baseline to")
        cut = st.number_input(say(t"Cut (%)"), 1, 100, round(now.get("cut", 50)), 5, key=f"{name} cut")
        year = st.number_input(say(t"By the year"), 1980, 2100, now.get("year", 2030), key=f"{name} year")
        if button(t"Use this target", type="primary", disabled=not years):
            chosen = {"baseline": "/".join(sorted([first, last])), "cut": cut, "year": year}
            workspace.reports.update(name, lambda stored: stored.with_target(**chosen))
            st.rerun()
