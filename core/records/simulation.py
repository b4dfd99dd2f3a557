"""Invented Portuguese crashes with planted effects, against which the methods can be checked.

Severity follows a proportional-odds model, so each effect is the log odds ratio of severe and of fatal alike.
"""

import numpy as np
import pandas as pd
import shapely
lazy from scipy.optimize import brentq
lazy from scipy.special import expit

from core.geography.districts import bundled
from core.language import phrase
from core.records.profiles import CRASH, FieldRule, Level, Match, Profile

SIMULATED = phrase("SIMULATED records, not real crashes")
SHARES = {"Damage only": 0.735, "Minor": 0.238, "Serious": 0.021, "Fatal": 0.006}

# Log odds ratios against the field's other values: (urban, rural).
EFFECTS = {
    ("Light", "Night, unlit"): (0.2, 1.2),
    ("Crash type", "Pedestrian run over"): (1.8, 0.7),
    ("Crash type", "Head-on collision"): (0.4, 1.3),
    ("Probable cause", "Alcohol"): (0.8, 0.8),
    ("Probable cause", "Speeding"): (0.6, 0.6),
    ("Weather", "Rain"): (-0.4, -0.4),
}
RURAL_EFFECT = 0.3

# Relative frequencies: (urban, rural).
type Mix = dict[str, tuple[float, float]]
_MIX: dict[str, Mix] = {
    "Weather": {
        "Good": (78, 76),
        "Rain": (18, 19),
        "Fog": (2, 3),
        "Strong wind": (1.4, 1.2),
        "Snow or hail": (0.6, 0.8),
    },
    "Road type": {
        "Municipal road": (62, 20),
        "National road": (28, 38),
        "Motorway": (2, 22),
        "Complementary route": (3, 9),
        "Regional road": (4, 5),
        "Principal route": (1, 6),
    },
    "Crash type": {
        "Side collision": (36, 18),
        "Rear-end collision": (22, 18),
        "Head-on collision": (10, 11),
        "Single vehicle": (22, 47),
        "Pedestrian run over": (10, 6),
    },
    "Probable cause": {
        "Distraction": (34, 28),
        "Irregular manoeuvre": (18, 12),
        "Ignoring a sign": (12, 4),
        "Too close": (10, 8),
        "Lack of skill": (7, 10),
        "Unexpected obstacle": (4, 13),
        "Speeding": (8, 17),
        "Alcohol": (7, 8),
    },
    "Hit and run": {"No": (90, 96), "Yes": (10, 4)},
}
_LIGHT_AT_NIGHT: Mix = {"Night, lit": (65, 25), "Night, unlit": (35, 75)}

PROFILE = Profile(
    title="Simulation",
    credit=SIMULATED,
    simulated=True,
    country="PT",
    tables={CRASH: ("Severity",)},
    severity="Severity",
    levels=tuple(
        Level(label=label, values=(label,)).but(harm=harm)
        for label, harm in zip(SHARES, ("none", "slight", "serious", "fatal"), strict=True)
    ),
    key="Id",
    date="Date",
    hour="Hour",
    longitude="Longitude",
    latitude="Latitude",
    district="District",
    context="Location",
    urban=("Urban",),
    rural=("Rural",),
    road_users={"Pedestrian": (Match(column="Crash type", values=("Pedestrian run over",)),)},
    fields=tuple(
        FieldRule(column=label, label=label, group="after" if label == "Probable cause" else "factor")
        for label in ("Light", *_MIX)
    ),
)


def simulate(crashes: int, *, seed: int = 0, same_effects: bool = False) -> pd.DataFrame:
    """An invented export, one row a crash."""
    random = np.random.default_rng(seed)
    rural = random.random(crashes) < 0.45

    def draw(mix: Mix) -> np.ndarray:
        weights = np.array(list(mix.values()), float)
        urban_side, rural_side = (random.choice(list(mix), crashes, p=w / w.sum()) for w in weights.T)
        return np.where(rural, rural_side, urban_side)

    traffic = 1.4 + np.cos((np.arange(24) - 15.5) * np.pi / 12)
    hour = random.choice(24, crashes, p=traffic / traffic.sum())
    night, twilight = (hour < 7) | (hour > 19), np.isin(hour, (7, 19))
    light = np.select([night, twilight], [draw(_LIGHT_AT_NIGHT), np.array("Dusk or dawn")], "Daylight")
    days = np.datetime64("2019-01-01") + random.integers(1826, size=crashes).astype("m8[D]")
    frame = pd.DataFrame({"Id": np.arange(1, crashes + 1), "Date": days.astype(str), "Hour": hour})
    frame = frame.assign(Location=np.where(rural, "Rural", "Urban"), Light=light)
    frame = frame.assign(**{label: draw(mix) for label, mix in _MIX.items()}, **_places(random, crashes))
    risk = RURAL_EFFECT * rural
    for (label, value), (in_town, in_country) in EFFECTS.items():
        risk += (frame[label] == value).to_numpy() * np.where(rural & (not same_effects), in_country, in_town)
    at_least = np.cumsum(list(SHARES.values())[::-1])[-2::-1]
    cuts = [brentq(lambda cut, share=share: expit(risk - cut).mean() - share, -20, 20) for share in at_least]
    level = np.searchsorted(cuts, risk + random.logistic(size=crashes))
    return frame.assign(Severity=np.array(list(SHARES))[level])


def _places(random: np.random.Generator, crashes: int) -> dict[str, np.ndarray]:
    """Spread evenly within each mainland district, with more crashes in those near the coast."""
    districts = bundled("PT").query("name not in ('Azores', 'Madeira')")
    weights = np.exp(-1.2 * (districts.bounds["minx"] + 9)).to_numpy()
    chosen = random.choice(len(districts), crashes, p=weights / weights.sum())
    points = np.empty((crashes, 2))
    for at, shape in enumerate(districts.geometry):
        rows = np.flatnonzero(chosen == at)
        tried = random.uniform(shape.bounds[:2], shape.bounds[2:], (10 * len(rows) + 50, 2))
        points[rows] = tried[shapely.contains_xy(shape, *tried.T)][: len(rows)]
    lon, lat = points.round(5).T
    return {"District": districts["name"].to_numpy()[chosen], "Longitude": lon, "Latitude": lat}
