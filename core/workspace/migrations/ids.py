"""Format 2 to 3: fields, values, levels and settings go by id, where they went by their English labels.

An id is the `slug` of the label that it replaces. A report or comparison does not hold its dataset's profile,
so a value that only the profile can tell from a file's own text is left to be matched when it is used.
"""

import json
import re
from dataclasses import asdict
from typing import Any

from core.geography.districts import MAIN_REGION
from core.language import Message
from core.records import words
from core.records.dataset import Glossary
from core.records.ids import DATE, DISTRICT, LON, OTHER, SEVERITY, field_id, free_id
from core.records.profiles import CRASH, Profile, bundled_profile
from core.records.read import table_from_rows
from core.text import slug
from core.workspace.members import frame_in

type Stored = dict[str, Any]

_COMMON = ["Urban or rural", "District", "Road user", "Hour", "Weekday", "Month", "Year"]
_COMMON += ["Public holiday", "Daylight saving"]
_UNREADABLE = {"Date": DATE, "Time": "time", "Coordinates": LON}
_GROUPS = {"Day (07–20 h)": "day", "Night (20–07 h)": "night", "Other road users": OTHER}
_TITLES = {
    "Portugal ANSR": "ansr",
    "France BAAC": "baac",
    "Brazil PRF": "prf",
    "Great Britain STATS19": "stats19",
}
_ARM_WORDS = {
    **{
        "Random forest": "forest",
        "Gradient boosting": "boosting",
        "Decision tree": "tree",
        "Naive Bayes": "bayes",
    },
    **{"Logistic regression": "logistic", "Nearest neighbours": "knn", "Class weights": "weights"},
    **{"Undersampling": "undersample", "Oversampling": "oversample"},
}


def with_ids(kind: str, members: Stored) -> Stored:
    """The members of any stored thing, or of a job's folder, in format 3."""
    found = {name: json.loads(data) for name, data in members.items() if name.endswith(".json")}
    frames: Stored = {}
    match kind:
        case "dataset":
            frames = _dataset(found["about.json"], members)
        case "model":
            _model(found["card.json"], found.get("parts.json", []))
        case "report":
            for request in filter(None, (item["request"] for item in found["report.json"]["items"])):
                _request(request)
        case "profile":
            _mapping(found["profile.json"])
        case "exposure table":
            frames["table.parquet"] = frame_in(members, "table.parquet").rename_axis(DISTRICT)
        case "job":
            for each in found.values():
                _selection(each.get("plan", each)["recipe"]["selection"])
                _scale((each.get("outcome") or {}).get("scale"))
    return members | {name: json.dumps(each).encode() for name, each in found.items()} | frames


def _profile(profile: Stored) -> tuple[dict[str, str], Glossary]:
    """Give a profile its ids. Returns them by label, and its glossary."""
    ids = {label: slug(label) for label in [*_COMMON, *(f"{user} involved" for user in profile["road_users"])]}
    for each in (*profile["fields"], *profile["rollups"]):
        each["id"] = ids.setdefault(each["label"], free_id(each["label"], ids.values()))
    for rollup in profile["rollups"]:
        rollup["field"] = ids.get(rollup["field"], rollup["field"])
    profile["id"] = name = _TITLES.get(profile["title"], "")
    own = (header for header in profile["tables"][CRASH] if words.names(header, "person_key"))
    profile["person_key"] = bundled_profile(name).person_key if name else next(own, None)
    return ids, Glossary(Profile.model_validate(profile))


def _fields(fields: list[Stored], ids: dict[str, str]) -> None:
    for field in fields:
        label, name = field.pop("label"), field.pop("name")
        field |= {"id": ids.setdefault(label, free_id(label)), "direct": [name] == field["sources"][:1]}


def _scale(scale: Stored | None) -> None:
    # An old comparison that was resumed holds arms of both formats.
    if scale and "labels" not in scale:
        scale |= {"labels": scale["levels"], "levels": list(map(slug, scale["levels"]))}


def _dataset(about: Stored, members: Stored) -> Stored:
    (ids, glossary), receipt = _profile(about["profile"]), about["receipt"]
    _fields(about["fields"] + about["person_fields"], ids)
    _scale(about["scale"])
    del about["person_scale"], about["hurt_from"]
    about["road_users"] = list(map(slug, about["road_users"]))
    receipt["impossible"] = {(_UNREADABLE | ids)[label]: n for label, n in receipt["impossible"].items()}
    receipt["excluded"] = {column: asdict(Message.fixed(why)) for column, why in receipt["excluded"].items()}
    receipt["notes"] = [asdict(Message.fixed(text)) for text in receipt["notes"]]
    frames = {}
    for name in members.keys() & {"table.parquet", "people.parquet"}:
        frame = frames[name] = frame_in(members, name).rename(columns=ids)
        for field, cells in frame.select_dtypes("category").items():
            named = [
                slug(v) if field == SEVERITY else glossary.value_named(field, v) for v in cells.cat.categories
            ]
            frame[field] = cells.cat.rename_categories(named) if len(set(named)) == len(named) else cells
    if "districts.parquet" in members:
        districts = frames["districts.parquet"] = frame_in(members, "districts.parquet")
        first = districts.groupby("region")["name"].transform("first")
        districts["region"] = first.mask(districts["region"] == "Main area", MAIN_REGION)
    return frames


def _model(card: Stored, parts: list[Stored]) -> None:
    (ids, glossary), recipe = _profile(card["profile"]), card["recipe"]
    _fields(card["fields"], ids)
    _scale(card["outcome"]["scale"])
    _selection(recipe["selection"], glossary)
    recipe["split_by"] = split = ids.get(recipe["split_by"], recipe["split_by"])
    for part in parts:
        part["group"] = part["group"] and glossary.value_named(split, part["group"])
        for coding in part["encoder"]["codings"]:
            coding["field"] = field = ids[coding.pop("label")]
            coding["categories"] = [each and glossary.value_named(field, each) for each in coding["categories"]]


def _selection(selection: Stored, glossary: Glossary | None = None) -> None:
    known = glossary or Glossary(Profile(tables={}))

    def value(field: str, text: str) -> str:
        is_band = re.fullmatch(r"From [-\d.]+|[-\d,.:]+–[-\d,.:]+|-?\d+(,\d{3})+", text)
        return slug(text) if is_band else known.value_named(field, text)

    chosen = {field_id(label): texts for label, texts in selection["values"].items()}
    selection["values"] = {field: [value(field, text) for text in texts] for field, texts in chosen.items()}


def _request(request: Stored) -> None:
    _selection(request["selection"])
    given = request["parameters"]
    own = {"crosstab": {"rows", "columns"}, "timing": {"by"}}.get(request["name"], set())
    for key, value in [pair for pair in given.items() if pair[1]]:
        if key in {"field", "colour", "split", *own}:
            given[key] = field_id(value)
        elif key == "outcome":
            given[key] = slug(value)
        elif key == "pair":
            given[key] = [_GROUPS.get(each, each) for each in value]
        elif key == "region":
            given[key] = MAIN_REGION if value == "Main area" else re.split(", | and ", value)[0]
        elif key == "arm":
            given[key] = "/".join(map(_arm_part, re.split(" · |, | top ", value)))
        elif isinstance(value, dict):
            for case in value.values() if key == "named" else [value]:
                case |= {field_id(label): case.pop(label) for label in list(case)}


def _arm_part(text: str) -> str:
    if text.startswith(("α ", "to ")):
        return str(float(text.split()[1].rstrip("%")) / (100 if text.endswith("%") else 1))
    return _ARM_WORDS.get(text, slug(text))


def _mapping(saved: Stored) -> None:
    """Her choices were laid over the first bundled profile, in the alphabet, that the headers fitted."""
    table = table_from_rows("", [saved["headers"]])
    for name in sorted(_TITLES.values()):
        profile = bundled_profile(name)
        if all(map(table.renamed(profile.aliases).has, profile.tables[CRASH])):
            saved.setdefault("profile", name)
