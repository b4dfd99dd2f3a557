"""The heading and opening paragraph of each chapter of the annual report."""

from string.templatelib import Template

import pandas as pd

from core.errors import require_choice
from core.exhibits.exhibit import Passage, Sources, caption
from core.exhibits.story import sentences
from core.exhibits.story.sentences import Fact, paragraph
from core.language import say

CHAPTERS: dict[str, tuple[Template, tuple[Fact, ...]]] = {
    "who": (t"Who is hurt", (sentences.road_users, sentences.ages_and_sex, sentences.the_dead)),
    "where": (t"Where crashes happen", (sentences.town_and_country, sentences.districts, sentences.sites)),
    "when": (t"When crashes happen", (sentences.times, sentences.weekends)),
    "severity": (t"What makes crashes severe", (sentences.on_each_kind_of_road,)),
    "schemes": (t"Schemes", ()),
    "annex": (t"Annex: methods and data", ()),
}


def chapter(sources: Sources, part: str = "who") -> Passage:
    """One of the `CHAPTERS`."""
    require_choice(t"chapter", part, CHAPTERS)
    heading, facts = CHAPTERS[part]
    texts = list(filter(None, [paragraph(sources, *facts)]))
    return Passage(
        heading, pd.DataFrame({say(heading): texts}, dtype="str"), caption(sources.dataset), findings=texts
    )
