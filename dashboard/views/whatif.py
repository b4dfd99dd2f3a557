"""How does severity change for this crash, or for all of them, under other conditions?"""

from functools import partial
from typing import Any
from zlib import crc32

import streamlit as st

from core.errors import UnsupportedError
from core.explain import case
from core.explain.scenarios import EDITED, START, Scenarios
from core.explain.scoring import score_files
from core.language import say
from core.records.ids import CONTEXT, DISTRICT
from core.reports.tables import to_csv
from dashboard.widgets import jobs, session
from dashboard.widgets.cards import show
from dashboard.widgets.controls import kept, open_tab, pick, pick_any, pick_some, row
from dashboard.widgets.export import download
from dashboard.widgets.text import button, explained, heading, plain, write
from dashboard.widgets.uploads import once, spellings, uploaded

FIRST_FIELDS = 7

records, workspace = session.records(), session.workspace()
heading(t"What-if", t"How does severity change for one crash, or for all of them, under other conditions?")
name = jobs.choose_model(jobs.models_or_stop())
model = workspace.models.load(name)
model.require_skill()
fields = [field for field in case.influential(model, records) if field not in (CONTEXT, DISTRICT)]
if not fields:
    raise UnsupportedError(t"This model has no field to change besides the place.")
labels, worded = {field: model.glossary.label(field) for field in fields}, model.glossary.value
places = [DISTRICT] * (DISTRICT in model.fields)


@st.fragment
@explained()
def one_crash() -> None:
    """Edits on the left, and what they do on the right."""
    stored = workspace.scenarios.load(name) if name in workspace.scenarios else Scenarios()
    starts = stored.starts(case.starting_points(model, records))
    left, right = st.columns([1, 2.4])
    with left.container(border=True, gap="xsmall"):
        hint = say(t"Or one of the test records.")
        before = starts[st.selectbox(say(t"Start from"), starts, help=hint, **kept("crash"))]
        more = st.toggle(say(t"All fields"), help=say(t"The most influential come first."), **kept("all"))
        # Edits belong to one crash, so their keys do.
        after, crash, keys = dict(before), crc32(repr(before).encode()), {}
        for field in fields + places if more else fields[:FIRST_FIELDS]:
            values = {
                each: worded(field, each)
                for each in (*case.choices(model, records, field), before[field], None)
            }
            keys[key := f"{field}-{crash:x}"] = before[field]
            after[field] = pick(model.glossary.label(field), values, before[field], **kept(key))
        undo = partial(st.session_state.update, keys)
        button(t"Undo the edits", "undo", type="tertiary", disabled=after == before, on_click=undo)

    with right:
        own = stored.of(before)
        edited = {} if after in (before, *own.values()) else {say(EDITED): after}
        show("scenarios", model=name, named={say(START): before, **own, **edited})
        with st.form("scenario", border=False, clear_on_submit=True), explained():
            with row():
                title = st.text_input(
                    say(t"Name this scenario"), placeholder=say(t"Lit at night"), max_chars=40
                )
                keep = st.form_submit_button(say(t"Keep it"), icon=":material/add:")
            if keep:
                workspace.scenarios.update(name, lambda now: now.kept(title, before, after), default=stored)
                st.rerun()
        with row():
            for each in own:
                forget = partial(workspace.scenarios.update, name, partial(Scenarios.without, name=each))
                button(t"Forget “{each}”", "close", type="tertiary", on_click=forget)
        if after != before:
            show("what-moved", model=name, before=before, after=after)
        if swept := pick_any(t"Try every value of one field", labels, t"Choose a field", **kept("sweep")):
            show("field-sweep", model=name, case=after, field=swept)


tab = open_tab("whatif", one=t"One crash", all=t"All selected crashes", score=t"Score a file")
if tab != "score" and any("speed" in each for each in fields):
    st.caption(
        say(t"Lower speeds also prevent crashes. For that, see “A change of speed” on the Schemes page.")
    )
if tab == "one":
    one_crash()
elif tab == "all":
    usual = case.usual_change(model, records, fields)
    with row():
        field = pick(t"If the field", labels, usual[0], **kept("if"))
        values = {value: worded(field, value) for value in case.choices(model, records, field)}
        _, was, becomes = case.usual_change(model, records, [field])
        old = pick_some(t"Where it is", values, was, t"Choose", **kept(f"{field}-was"))
        new = pick(t"Were instead", values, becomes, **kept(f"{field}-becomes"))
    if old and show("all-crashes", model=name, field=field, old=old, new=new) and DISTRICT in records:
        change: dict[str, Any] = {"model": name, "field": field, "old": old, "new": new}
        show("all-crashes", by=DISTRICT, slot=DISTRICT, findings=False, **change)
else:
    write(t"Upload new records in the format of the training files. They need no severity, and are not stored.")
    with row():
        files, mark = uploaded(t"Records to score")
        answers = spellings()
    if files:
        with explained(), st.spinner(say(t"Scoring"), show_time=True):
            score = partial(score_files, model, files, boundaries=workspace.boundaries_for(model), **answers)
            scored = once("scored", (mark, model, str(answers)), score)
            for warning in scored.warnings():
                st.warning(plain(warning), icon=":material/warning:")
            download(t"Download all {scored.table:row}", "scored.csv", lambda: to_csv(scored.table))
            added = list(scored.table.columns[-len(model.scale.levels) - 3 :])
            order = [*added, *scored.table.columns[: -len(added)]]
            st.dataframe(
                scored.table.head(200), column_order=order, hide_index=True, alt=say(t"Scored records")
            )
            st.caption(say(case.CAVEAT))
