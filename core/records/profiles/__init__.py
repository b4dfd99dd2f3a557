"""A format as data, and finding the one that fits some files best."""

from core.records.profiles.matching import ALIKE, best_match, by_kind, respelt, signatures
from core.records.profiles.profile import (
    BLANK,
    CRASH,
    GRAVE,
    HARMS,
    MADE_ID,
    MADE_KEY,
    MOST_LEVELS,
    PERSON,
    ROLES,
    SPELLINGS,
    VEHICLE,
    FieldRule,
    Group,
    Harm,
    Level,
    Mapping,
    Match,
    Profile,
    Rollup,
    SavedMapping,
    bundled_names,
    bundled_profile,
)
