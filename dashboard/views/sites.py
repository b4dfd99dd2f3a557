"""Which junctions and roads should be treated first?"""

from functools import partial
from typing import Any

import streamlit as st

from core.analysis.sites.screening import KINDS, RANKINGS, kinds_of
from core.analysis.sites.worst import TOP, worst_sites
from core.exhibits.where.one_site import PARTS
from core.language import say
from core.records.ids import LON
from core.reports.sheets import site_sheets
from dashboard.widgets import maps, session
from dashboard.widgets.cards import grid, show
from dashboard.widgets.controls import kept, open_tab, pick, row
from dashboard.widgets.export import download
from dashboard.widgets.network import take_network
from dashboard.widgets.text import heading

records = session.records()
heading(t"Sites", t"Which junctions and roads should be treated first?")
tab = open_tab(
    "sites", ranked=t"Ranking", check=t"Does it predict?", sheet=t"Site sheets", network=t"Road network"
)
if tab == "network":
    take_network(records.whole)
    st.stop()

kinds = {each: KINDS[each] for each in kinds_of(records) or KINDS}
if records.network is None:
    kinds |= {"junctions": t"Clusters of crashes"} if "junctions" in kinds else {}
rankings = {each: label for each, label in RANKINGS.items() if each != "cost" or records.costs}
with row():
    ranking: dict[str, Any] = {"kind": pick(t"Sites", kinds, width=190, **kept("kind"))}
    ranking["by"], top = pick(t"Ranked by", rankings, width=230, **kept("by")), None
    if ranking["kind"] == "corridors":
        ranking["share"] = (
            st.number_input(say(t"Share of length (%)"), 1, 50, 5, width=150, **kept("share")) / 100
        )
    else:
        top = st.number_input(say(t"How many"), 5, 500, TOP, 5, width=150, **kept("top"))
    maps.tile_settings()

if tab == "ranked":
    if (
        found := show("sites", draw=maps.streets if LON in records else grid, top=top, **ranking)
    ) and found.map:
        grid(found)
elif tab == "check":
    show("site-check", top=top, **ranking)
else:
    table = worst_sites(records, top, **ranking).table
    with row():
        rank = pick(
            t"Site",
            {at: f"{at}. {name}" for at, name in zip(table.index, table["name"], strict=True)},
            width=420,
        )
        for kind, label in {"pdf": t"First {TOP} as PDF", "html": t"As a web page"}.items():
            download(
                label,
                f"sites.{kind}",
                partial(site_sheets, records, kind, **ranking),
                needs_chrome=kind == "pdf",
            )
    absent = {"map": LON not in records, "strip": not table["place"][rank].road}
    for part in (each for each in PARTS if not absent.get(each)):
        draw = {"map": maps.single_crashes, "crashes": grid}.get(part)
        show("site", slot=part, draw=draw, rank=rank, part=part, **ranking)
