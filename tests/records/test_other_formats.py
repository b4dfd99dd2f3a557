"""Kinds of quirk in the exports of agencies that have no profile. Every row is made up."""

import numpy as np
import pandas as pd
import pytest

from core.errors import InputError
from core.explain.scoring import score_files
from core.modelling.recipe import Recipe
from core.modelling.training import train
from core.records import words
from core.records.adding import add_files
from core.records.dataset.summary import describe
from core.records.guess.levels import parse_levels
from core.records.read.uploads import read_files

ROWS = 600
COUNTS = [350, 170, 60, 20]
LEVEL = np.repeat([0, 1, 2, 3], COUNTS)[np.random.default_rng(1).permutation(ROWS)]
SLIGHT, SERIOUS, KILLED = ((at == LEVEL).astype(int) for at in (1, 2, 3))
TURN = np.arange(ROWS) % 3


def drawn(*values):
    return np.random.default_rng(len(str(values))).choice(values, ROWS)


def named(*labels):
    return np.array(labels)[LEVEL]


def parted(counts, *headers):
    return {header: counts * (at == np.arange(ROWS) % len(headers)) for at, header in enumerate(headers)}


def frame(**columns):
    return pd.DataFrame(columns | {"weather": drawn("Dry", "Wet")})


def totals(dataset):
    found = describe(dataset)
    return list(found["severity"].values()), found["killed"], found["casualties"]


def notes(dataset):
    return " ".join(describe(dataset)["notes"])


BY_ROAD_USER = (
    parted(KILLED, "FATAL_DRIVER", "FATAL_PEDESTRIAN", "FATALPASSENGER")
    | parted(SERIOUS, "MAJORINJURIES_DRIVER", "MAJORINJURIES_BICYCLIST")
    | parted(SLIGHT, "MINORINJURIES_DRIVER", "MINORINJURIESPASSENGER")
)
PLAIN = {"killed": KILLED, "seriously_injured": SERIOUS, "slightly_injured": SLIGHT}


@pytest.mark.parametrize(
    "columns",
    [
        BY_ROAD_USER,
        BY_ROAD_USER | {"fatalities": KILLED},
        {"Tote": KILLED, "SV": SERIOUS, "LV": SLIGHT, "Schwerverkehr": drawn(0, 1)},
        {"Fallecidos": KILLED, "Graves": SERIOUS} | parted(SLIGHT, "Leves", "Menos graves"),
        {"Mortos": KILLED, "Feridos graves": SERIOUS, "Feridos leves": SLIGHT, "Ligeiros": drawn(0, 1, 2)},
        PLAIN | parted(SLIGHT, "slightly_injured", "moderately_injured"),
        PLAIN | {"pedestrians_injured": (SLIGHT + SERIOUS) * (TURN == 0)},
        PLAIN | {"injured": SLIGHT + SERIOUS, "fatal_no": KILLED * np.cumsum(KILLED)},
        {f"qtd_gravidade_{harm}": n for harm, n in (("fatal", KILLED), ("grave", SERIOUS), ("leve", SLIGHT))},
        {"killed": KILLED, "seriously_injured": SERIOUS, "injured": SLIGHT},
        {"killed": KILLED, "seriously_injured": SERIOUS, "injuries_total": SLIGHT + SERIOUS + KILLED},
        PLAIN | {"slightly_injured": SLIGHT * (TURN > 0), "injured": SLIGHT + SERIOUS},
        PLAIN | {"severity": named("No injury", "Injury", "Injury", "Fatal")},
        {"fatal_fl": named(*"NNNY")} | PLAIN,
        PLAIN | {"max_injury": named("", "Minor", "Major", "Fatal")},
    ],
)
def test_every_casualty_is_counted_once(imported, columns):
    assert totals(imported(frame(**columns))) == (COUNTS, 20, 250)


def test_parts_are_named_and_kept_out_of_the_features(imported):
    dataset = imported(frame(**BY_ROAD_USER))
    assert dataset.features == ["weather"]
    assert "“Serious” adds up MAJORINJURIES_" in notes(dataset)


def test_a_part_that_is_empty_at_first_counts_later(imported, upload):
    def month(name, dead):
        columns = {"CONDMUERTO": KILLED, "PEATMUERTO": dead, "CONDHERIDO": SLIGHT}
        return frame(crash_id=[f"{name}{at}" for at in range(ROWS)], **columns)

    both = add_files(imported(month("a", 0)), read_files([upload(month("b", SERIOUS))]))
    assert describe(both)["killed"] == 20 + 80


def test_one_road_users_deaths_are_not_the_total(imported):
    severity = named("Damage only", "Slight", "Serious", "Fatal")
    assert totals(imported(frame(severity=severity, cyclists_killed=KILLED * (TURN == 0))))[1] is None


def test_victims_may_leave_out_the_dead(imported):
    assert totals(imported(frame(vitimas=SLIGHT + SERIOUS, vitimasfatais=KILLED)))[1:] == (20, 250)


@pytest.mark.parametrize(
    ("scale", "expected"),
    [
        ("Lesser=Damage only+Slight,KSI=Serious+Fatal", {"Lesser": 520, "KSI": 80}),
        ("Slight,KSI=Serious+Fatal", {"Slight": 170, "KSI": 80}),
    ],
)
def test_levels_from_counts_can_be_merged(imported, scale, expected):
    found = describe(imported(frame(**PLAIN), levels=parse_levels(scale)))
    assert (found["severity"], found["severe"], found["killed"]) == (expected, ["KSI"], 20)
    assert found["features"] == ["weather"]


def test_levels_from_counts_keep_their_order(imported):
    with pytest.raises(InputError, match="Keep that order"):
        imported(frame(**PLAIN), levels=parse_levels("Slight,Fatal"))


@pytest.mark.parametrize(
    ("text", "harm"),
    [
        ("No fatal", "injured"),
        ("Injury, no fatalities", "injured"),
        ("Mortel ou grave", "serious"),
        ("Killed or seriously injured", "serious"),
        ("03 - P.D. only", "none"),
        ("Sem ferimentos", "none"),
        ("Com vítima", "injured"),
        ("Minimal", "slight"),
        ("3: SI", "serious"),
        ("Sí", None),
        ("Ingreso superior a 24 horas", "serious"),
        ("Atención en urgencias sin posterior ingreso", "slight"),
        ("Sin asistencia sanitaria", "none"),
    ],
)
def test_words_of_harm(text, harm):
    assert words.harm_of(text) == harm


def test_two_values_of_one_harm_are_named(imported):
    severity = np.where(SLIGHT * TURN, "Medical treatment", named("PDO", "Minor injury", "Hospital", "Fatal"))
    dataset = imported(frame(severity=severity))
    assert describe(dataset)["severity"] == dict(
        zip(("PDO", "Slight", "Hospital", "Fatal"), COUNTS, strict=True)
    )
    assert "“Slight” holds “Medical treatment” and “Minor injury”" in notes(dataset)


def test_kabco_with_n_for_no_injury(imported):
    assert imported(frame(INJSVR=named(*"NBAK"))).scale.labels == tuple("NBAK")


def test_snake_case_values_become_words(imported):
    rows = frame(severity=named("property_damage", "minor_injury", "serious_injury", "fatality"))
    rows["light"] = drawn("dark_lit", "dark lit", "day")
    for choices in ({}, {"levels": parse_levels("property_damage,minor_injury,serious_injury,fatality")}):
        dataset = imported(rows, **choices)
        assert totals(dataset)[0] == COUNTS and dataset.scale.labels[2] == "serious injury"
        assert list(dataset["Light"].cat.categories) == ["dark lit", "day"]


def test_rows_of_several_unlike_crashes_are_refused(imported):
    grouped = frame(number_of_accidents=drawn(1, 1, 2), **PLAIN)
    with pytest.raises(InputError, match=f"stand for {grouped['number_of_accidents'].sum()} crashes"):
        imported(grouped)
    assert len(imported(grouped, leave_out=("number_of_accidents",))) == ROWS


@pytest.mark.parametrize("ids", ["under any name", "partly blank", "none"])
def test_people_are_rolled_up_whatever_their_ids(crashes, people_of, imported, upload, ids):
    whole = crashes()
    people = people_of(whole)
    if ids == "under any name":
        people = people.rename(columns={"crash_id": "Novedad"})
    elif ids == "partly blank":
        people.loc[people["date"] < "2022-04", "crash_id"] = ""
    else:
        people = people.drop(columns="crash_id")
    expected = whole["severity"].value_counts().to_dict()
    dataset = imported(people)
    assert (describe(dataset)["severity"], len(dataset.people)) == (expected, len(people))
    assert ("joined by date, time and place" in notes(dataset)) == (ids != "under any name")
    first, second = people[people["date"] < "2022-09"], people[people["date"] > "2022-03"]
    assert describe(add_files(imported(first), read_files([upload(second)])))["severity"] == expected


def test_people_without_ids_are_scored_as_their_crash(crashes, people_of, imported, upload):
    people = people_of(crashes()).drop(columns="crash_id")
    dataset = imported(people)
    model = train(dataset, Recipe(learner="logistic"))
    scored = score_files(model, read_files([upload(people)])).table
    assert list(scored)[: people.shape[1] + 1] == [*people, "p_Slight"]
    by_crash = model.probabilities(model.frame(dataset))[dataset.people["crash"]]
    assert np.allclose(scored.filter(like="p_"), by_crash)


def test_crashes_that_only_share_a_time_stay_apart(crashes, imported):
    rows = crashes(ROWS).drop(columns=["crash_id", "lat", "lon"])
    dataset = imported(rows.assign(time="12:00", driver_age=drawn(*range(18, 80))))
    assert len(dataset) == ROWS
    assert "No column gives a crash id" in notes(dataset)


def test_a_person_given_for_each_cause_counts_once(crashes, people_of, imported):
    people = people_of(crashes())
    people["pesid"] = people.index + 1000
    twice = pd.concat([people.assign(cause="Speed"), people[::2].assign(cause="Sleep")]).sort_index()
    assert totals(imported(twice)) == totals(imported(people))


def test_undated_files_without_ids_may_partly_overlap(imported):
    rows = frame(severity=named("Damage only", "Slight", "Serious", "Fatal"), lanes=drawn(1, 2, 3))
    assert totals(imported(rows[:400], rows[300:]))[0] == COUNTS
    assert totals(imported(rows[300:], rows[:400]))[0] == COUNTS
    assert totals(imported(rows[:300], rows[300:]))[0] == COUNTS


def test_the_start_of_the_crash_is_its_time_and_place(crashes, imported):
    rows = crashes()
    start = pd.to_datetime(rows.pop("date") + " " + rows.pop("time"))
    rows = rows.rename(columns={"lat": "Start_Lat", "lon": "Start_Lng"})
    later = start + pd.Timedelta(hours=30)
    others = {"Weather_Timestamp": later, "End_Time": later, "End_Lat": 39.1, "End_Lng": -8.1}
    dataset = imported(rows.assign(**others, Start_Time=start))
    assert dataset["Hour"].tolist() == start.dt.hour.tolist()
    np.testing.assert_allclose(dataset["lon"], rows["Start_Lng"], atol=1e-4)


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Toronto", "America/Bogota"])
def test_local_midnights_in_utc_are_dates(crashes, imported, zone):
    rows = crashes().drop(columns="time")
    days = pd.to_datetime(rows["date"])
    stamps = days.dt.tz_localize(zone).dt.tz_convert("UTC").dt.strftime("%Y/%m/%d %H:%M:%S+00")
    dataset = imported(rows.assign(date=stamps))
    assert dataset["date"].tolist() == days.tolist()
    assert "Hour" not in dataset


@pytest.mark.parametrize(
    "spellings",
    [
        {"PROC_DATE": "2023-01-05", "COLLISION_DATE": "%Y%m%d", "time_cat": "2:01 pm", "crash_time": "'%H%M"},
        {"ANIO": "%Y", "MES": "%m", "ID_DIA": "%d", "ID_HORA": "%H"},
        {"OCC_DATE": "%Y-%m-%d 05:00", "OCC_HOUR": "%H"},
        {"date": "%Y%m%d%H"},
    ],
)
def test_the_crashes_own_date_and_hour_are_found(crashes, imported, spellings):
    rows = crashes()
    when = pd.to_datetime(rows.pop("date") + " " + rows.pop("time"))
    dataset = imported(rows.assign(**{header: when.dt.strftime(each) for header, each in spellings.items()}))
    assert dataset["date"].tolist() == when.dt.normalize().tolist()
    assert dataset["Hour"].tolist() == when.dt.hour.tolist()


@pytest.mark.parametrize(
    ("header", "places"),
    [
        ("TX_PROV_DESCR_FR", ("Province de Namur", "Province de Liège", "Hainaut", "Brabant wallon")),
        ("State", ("NSW", "Vic", "Qld", "WA")),
    ],
)
def test_districts_are_known_by_their_values(imported, header, places):
    assert describe(imported(frame(**PLAIN, **{header: drawn(*places)})))["unplaced"] == 0


def test_codes_and_measures_are_features_and_ids_and_outcomes_are_not(imported):
    random = np.random.default_rng(0)
    factors = {
        "Road_Algn_ID": drawn(1, 2, 4),
        "ID_EDAD": random.integers(18, 90, ROWS),
        "cell_phone": drawn(0, 1),
        "Perfil longitudinal": drawn("Patamar", "Rampa"),
        "nb_camion_leger": drawn(0, 1, 2),
        "annual_mileage": random.integers(10_000, 30_000, ROWS),
        "pedestrians": SLIGHT * (TURN == 0),
    }
    others = {
        "Unit_ID": drawn(1, 2),
        "SEGLANEKEY": drawn(0, 0, 5001, 5002),
        "Route no.": random.integers(1, 700, ROWS),
        "segment": random.integers(200_000, 200_300, ROWS),
        "poss_injry_cnt": SLIGHT * (TURN == 1),
        "PROPDMG": drawn(500, 1500),
        "treated_at_scene": (SLIGHT + SERIOUS) * (TURN == 2),
    }
    severity = named("Damage only", "Slight", "Serious", "Fatal")
    found = describe(imported(frame(severity=severity, **factors, **others)))
    assert found["features"] == [*factors, "weather"]
