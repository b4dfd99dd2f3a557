"""Which districts have most crashes per km², and where are the hot spots?"""

import streamlit as st

from core.analysis import periods
from core.analysis.listing import crash_list
from core.analysis.measures import COUNTS, measures_of
from core.analysis.rates import CLASSES, denominators_of
from core.analysis.zones import district_zones
from core.exhibits.draw.frames import framed, regions_of
from core.exhibits.where.crashes import MOST_ROWS
from core.geography import hexagons
from core.language import say
from core.records.ids import CONTEXT, LON
from core.reports.tables import to_csv
from dashboard.widgets import maps, session
from dashboard.widgets.cards import grid, show
from dashboard.widgets.controls import kept, open_tab, pick, pick_any, row
from dashboard.widgets.export import download
from dashboard.widgets.places import select_a_place
from dashboard.widgets.text import heading

records = session.records()
heading(t"Map", t"Which districts have most crashes per km², and where are the hot spots?")
tab = open_tab(
    "map",
    districts=t"Districts",
    hot=t"Hot spots",
    expected=t"Worse than expected",
    change=t"Change",
    crashes=t"Crashes",
    place=t"Select a place",
)


def area() -> str | None:
    """Which frame of the map, where there are several."""
    return (
        pick(t"Area", regions, width=150, **kept("area")) if len(regions := regions_of(records)) > 1 else None
    )


if tab == "districts":
    district_zones(records)
    with row():
        measure = pick(t"Measure", measures_of(records), width=190, **kept("measure"))
        per = pick(t"Shown", denominators_of(records), disabled=measure not in COUNTS, width=165, **kept("per"))
        classes, region = pick(t"Classes", CLASSES, width=145, **kept("classes")), area()
        with st.container(horizontal=True, vertical_alignment="center", gap="medium", width="content"):
            maps.tile_settings()
            apart = CONTEXT in records and st.toggle(say(t"Urban beside rural"), **kept("apart"))
    draw = maps.areas(lambda name: st.session_state.update(profile=name))
    if show(
        "district-map", draw=draw, measure=measure, per=per, classes=classes, region=region, by_context=apart
    ):
        hint = t"Click the map, or choose here"
        names = {each: each for each in district_zones(framed(records, region)).ids}
        if district := pick_any(t"District profile", names, hint, width=320, **kept("profile")):
            show("district-profile", district=district)
            show("district-trend", district=district)
        show("ranking", draw=grid, measure=measure, per=per, region=region)
elif tab == "hot":
    records.require(LON)
    with row():
        count = pick(t"Count", measures_of(records, COUNTS), width=200, **kept("count"))
        layers = {False: say(t"Hexagons"), True: say(t"Heat")}
        heat = st.segmented_control(
            say(t"Layer"), layers, default=False, format_func=layers.__getitem__, required=True, **kept("heat")
        )
        sizes = {0: t"Automatic"} | {each: t"{hexagons.width_km(each):.2g} km" for each in hexagons.RESOLUTIONS}
        resolution, region = (
            pick(t"Hexagon size", sizes, disabled=heat, width=130, **kept("size")) or None,
            area(),
        )
        maps.tile_settings()
    if heat:
        show("heat-map", draw=maps.streets, count=count, region=region)
    elif show("hexagon-map", draw=maps.streets, count=count, resolution=resolution, region=region):
        show("hot-spots", count=count, resolution=resolution, region=region)
elif tab == "crashes":
    if LON in records:
        with row():
            region = area()
            maps.tile_settings()
        show("crash-map", draw=maps.streets, region=region)
    if show("crash-list", draw=grid) and len(records) > MOST_ROWS:
        download(t"Download all {records.size}", "crashes.csv", lambda: to_csv(crash_list(records)))

elif tab == "place":
    select_a_place()

elif tab == "expected":
    if found := show("funnel"):
        grid(found)
else:
    district_zones(records)
    usual = periods.comparable(records)
    with row():
        count = pick(t"Count", measures_of(records, COUNTS), width=200, **kept("count"))
        spans = {span.code: str(span) for span in (*usual, *periods.choices(records))}
        before = pick_any(t"First period", spans, str(usual[0]), width=190, **kept("first"))
        after, region = pick_any(t"Second period", spans, str(usual[1]), width=190, **kept("second")), area()
    if before or after:
        before, after = before or usual[0].code, after or usual[1].code
    show("change-map", draw=maps.areas(), count=count, before=before, after=after, region=region)
