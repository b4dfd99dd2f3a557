"""Files with no profile, shaped as other agencies publish them."""

import numpy as np
import pandas as pd
import pytest
from pyproj import Transformer

from core.errors import InputError
from core.records.dataset.summary import describe
from core.records.guess.levels import parse_levels
from core.records.importing import draft
from core.records.profiles.profile import Mapping, SavedMapping
from core.records.read.uploads import read_files

ROWS = 600
LEVEL = np.repeat([0, 1, 2, 3], [350, 170, 60, 20])[np.random.default_rng(1).permutation(ROWS)]
COUNTS = [350, 170, 60, 20]


def named(*labels):
    return np.array(labels)[LEVEL]


def drawn(*values):
    return np.random.default_rng(len(str(values))).choice(values, ROWS)


def hurt(level):
    return (level == LEVEL).astype(int)


def levels(dataset):
    return list(describe(dataset)["severity"].values())


def test_a_plain_file_needs_no_choices(crashes, imported):
    frame = crashes()
    found = describe(imported(frame))
    assert found["severity"] == frame["severity"].value_counts().to_dict()
    assert found["context"]["urban"] == (frame["area"] == "Urban").sum()
    assert (found["located"], found["unplaced"], found["first_date"]) == (300, 0, frame["date"].min())
    assert set(found["features"]) == {"area", "district", "light", "speed_limit", "time", "date"}


def test_chicago(crashes, imported):
    stamps = pd.to_datetime(crashes(ROWS)["date"]) + pd.Timedelta(hours=17)
    worst = ("NO INDICATION OF INJURY", "NONINCAPACITATING INJURY", "INCAPACITATING INJURY", "FATAL")
    columns = {
        "CRASH_RECORD_ID": [f"{number * 7919:032x}" for number in range(ROWS)],
        "DATE_POLICE_NOTIFIED": (stamps + pd.Timedelta(days=3)).dt.strftime("%m/%d/%Y %I:%M:%S %p"),
        "CRASH_DATE": stamps.dt.strftime("%m/%d/%Y %I:%M:%S %p"),
        "POSTED_SPEED_LIMIT": drawn(25, 30, 35),
        "CRASH_TYPE": np.where(
            LEVEL + drawn(0, 0, 1), "INJURY AND / OR TOW DUE TO CRASH", "NO INJURY / DRIVE AWAY"
        ),
        "DAMAGE": drawn("OVER $1,500", "$500 OR LESS"),
        "HIT_AND_RUN_I": drawn("Y", "N", ""),
        "MOST_SEVERE_INJURY": np.where(hurt(1) * drawn(0, 1), "REPORTED, NOT EVIDENT", named(*worst)),
        "INJURIES_TOTAL": 1 - hurt(0),
        "INJURIES_FATAL": hurt(3),
        "INJURIES_INCAPACITATING": hurt(2),
        "INJURIES_NON_INCAPACITATING": hurt(1),
        "INJURIES_NO_INDICATION": drawn(0, 1, 2),
        "CRASH_DAY_OF_WEEK": stamps.dt.day_of_week + 1,
    }
    dataset = imported(pd.DataFrame(columns))
    found = describe(dataset)
    assert set(found["features"]) == {"CRASH_DATE", "POSTED_SPEED_LIMIT", "HIT_AND_RUN_I"}
    assert (len(dataset.scale.labels), dataset.severe.sum(), found["killed"]) == (5, 80, 20)
    assert set(dataset["Hour"]) == {17}


def test_victoria(crashes, imported):
    columns = {
        "ACCIDENT_NO": [f"T2022{number:07}" for number in range(ROWS)],
        "ACCIDENT_DATE": crashes(ROWS)["date"],
        "SEVERITY": named(
            "Non injury accident", "Other injury accident", "Serious injury accident", "Fatal accident"
        ),
        "SPEED_ZONE": drawn("60 km/hr", "100 km/hr", "Not known"),
        "DEG_URBAN_NAME": drawn("MELB_URBAN", "RURAL_VICTORIA", "SMALL_TOWNS"),
        "INJ_OR_FATAL": 1 - hurt(0),
        "FATALITY": hurt(3),
        "SERIOUSINJURY": hurt(2),
        "OTHERINJURY": hurt(1),
        "NONINJURED": drawn(0, 1, 2),
        "NO_PERSONS_NOT_INJ": drawn(0, 1, 2, 3),
        "POLICE_ATTEND": drawn("Yes", "No"),
    }
    dataset = imported(pd.DataFrame(columns))
    found = describe(dataset)
    assert (levels(dataset), found["casualties"], found["context"]["unknown"]) == (COUNTS, 250, 0)
    assert set(found["features"]) == {"ACCIDENT_DATE", "SPEED_ZONE", "DEG_URBAN_NAME"}
    assert set(dataset["Speed zone"].dropna()) == {60, 100}


def test_new_zealand(imported):
    columns = {
        "OBJECTID": range(ROWS),
        "X": drawn(1757000, 1758000),
        "Y": drawn(5918000, 5917000, 5916000),
        "bicycle": drawn(0, 0, 0, 1),
        "crashSeverity": named("Non-Injury Crash", "Minor Crash", "Serious Crash", "Fatal Crash"),
        "crashYear": drawn(2019, 2020),
        "fatalCount": hurt(3),
        "minorInjuryCount": hurt(1),
        "region": drawn("Auckland Region", "Waikato Region", "Otago Region"),
        "urban": drawn("Urban", "Open"),
        "streetLight": drawn("On", "Off", "None"),
    }
    dataset = imported(pd.DataFrame(columns))
    found = describe(dataset)
    assert (levels(dataset), found["context"]["unknown"], found["unplaced"]) == (COUNTS, 0, 0)
    assert set(found["features"]) == {"bicycle", "region", "urban", "streetLight"}
    assert set(dataset["Year"]) == {2019, 2020}
    assert describe(imported(pd.DataFrame(columns), crs=2193))["located"] == ROWS


def test_canada(imported):
    crash = np.arange(ROWS) // 2
    columns = {
        "C_YEAR": 2019,
        "C_MNTH": crash % 12 + 1,
        "C_WDAY": crash % 7 + 1,
        "C_HOUR": np.where(crash % 50, crash % 24, "UU"),
        "C_SEV": np.where(crash % 10, 2, 1),
        "V_ID": drawn(1, 2),
        "P_ID": np.arange(ROWS) % 2 + 1,
        "P_SEX": drawn("M", "F"),
        "P_AGE": drawn("25", "40", "71", "UU", *map(str, range(30, 50))),
        "P_ISEV": drawn(1, 2, 3),
        "C_CASE": 2_000_000 + crash,
    }
    dataset = imported(pd.DataFrame(columns), levels=parse_levels("Injury=2,Fatal=1"))
    assert levels(dataset) == [270, 30]
    assert set(describe(dataset)["features"]) == {"C_MNTH", "C_WDAY", "C_HOUR", "P_SEX", "P_AGE"}


def test_spain_takes_the_thirty_day_counts(imported):
    columns = {
        "ID_ACCIDENTE": range(1, ROWS + 1),
        "ANYO": 2022,
        "MES": drawn(*range(1, 13)),
        "DIA_SEMANA": drawn(*range(1, 8)),
        "HORA": drawn(*range(24)),
        "TOTAL_MU24H": hurt(3) * drawn(0, 1),
        "TOTAL_HG24H": hurt(2) + hurt(3),
        "TOTAL_HL24H": hurt(1) + hurt(0),
        "TOTAL_MU30DF": hurt(3),
        "TOTAL_HG30DF": hurt(2),
        "TOTAL_HL30DF": hurt(1) + hurt(0),
        "TOT_PEAT_MU30DF": hurt(3) * drawn(0, 0, 1),
        "CONDICION_METEO": drawn(1, 2, 3),
    }
    dataset = imported(pd.DataFrame(columns))
    assert levels(dataset) == [520, 60, 20]
    assert set(describe(dataset)["features"]) == {"MES", "DIA_SEMANA", "HORA", "CONDICION_METEO"}


@pytest.mark.parametrize(
    ("header", "scale"),
    [
        ("Gravidade", ("Só danos", "Feridos leves", "Feridos graves", "Mortal")),
        ("Gravité", ("Indemne", "Blessé léger", "Blessé hospitalisé", "Tué")),
        ("Unfallfolge", ("Sachschaden", "Leichtverletzte", "Schwerverletzte", "Getötete")),
        ("Kaza Sonucu", ("Hasarlı", "Hafif yaralı", "Ağır yaralı", "Ölümlü")),
        ("gravedad", ("Sin víctimas", "Leve", "Grave", "Mortal")),
        ("severity", ("Minor", "Moderate", "Severe", "Fatal")),
        ("result", ("Damage only", "Injury and damage", "Serious (non-fatal)", "Fatal")),
        ("KABCO", ("O", "B", "A", "K")),
    ],
)
def test_severity_words_are_put_in_order(imported, header, scale):
    dataset = imported(pd.DataFrame({header: named(*scale), "weather": drawn("Dry", "Wet")}))
    assert (dataset.scale.labels, dataset.severe.sum()) == (scale, 80)


@pytest.mark.parametrize("answers", [("no", "yes"), (False, True), (0, 1)])
def test_a_fatal_flag_is_a_severity(imported, answers):
    dataset = imported(pd.DataFrame({"is_fatal": np.array(answers)[hurt(3)], "weather": drawn("Dry", "Wet")}))
    assert describe(dataset)["severity"] == {"Not fatal": 580, "Fatal": 20}


def test_low_and_high_traffic_is_not_taken_for_severity(imported):
    frame = pd.DataFrame(
        {"traffic": drawn("Low", "Medium", "High"), "major_road": drawn(0, 1), "severity": LEVEL}
    )
    with pytest.raises(InputError, match="never guessed"):
        imported(frame)
    dataset = imported(frame, levels=parse_levels("0,1,2,3"))
    assert (levels(dataset), dataset.features) == (COUNTS, ["traffic", "major-road"])


def test_one_drivers_injury_does_not_stand_for_the_crash(imported):
    frame = pd.DataFrame({"driver_injury": drawn("Slight", "Serious", "Fatal"), "severity": LEVEL})
    with pytest.raises(InputError, match="in “severity” is never guessed"):
        imported(frame)
    assert levels(imported(frame.drop(columns="severity").assign(injured=hurt(1), killed=hurt(3)))) == [
        410,
        170,
        20,
    ]


def test_only_crashes_that_are_left_out_have_a_place(crashes, imported):
    frame = crashes(20)
    frame.loc[1:, ["district", "lat", "lon"]] = None
    frame.loc[0, "severity"] = ""
    assert describe(imported(frame))["unplaced"] == 19


def test_levels_alone_find_their_column(imported):
    frame = pd.DataFrame({"band": named("green", "amber", "red", "black"), "weather": drawn("Dry", "Wet")})
    dataset = imported(frame, levels=parse_levels("Low=green+amber,High=red"))
    assert describe(dataset)["severity"] == {"Low": 520, "High": 60}
    assert len(dataset.left_out) == 20


def test_many_blank_counts_stay_unknown(imported):
    frame = pd.DataFrame({"injured": hurt(1), "killed": hurt(3), "weather": drawn("Dry", "Wet")}, dtype=object)
    frame.loc[:9, ["injured", "killed"]] = ""
    assert imported(frame).about.receipt.tables[0].left_out == {"No severity is recorded": 10}


def test_a_strong_factor_stays_and_a_leak_goes_whatever_its_name(imported):
    random = np.random.default_rng(0)
    severe = LEVEL >= 2
    columns = {
        "severity": named("Damage only", "Slight", "Serious", "Fatal"),
        "impact_speed": (40 + 45 * severe + random.normal(0, 14, ROWS)).round(),
        "helmet": np.where(severe ^ (random.random(ROWS) < 0.04), "No", "Yes"),
        "zone_kind": np.where(severe ^ (random.random(ROWS) < 0.15), "a", "b"),
        "weather_id": drawn(1, 2, 3),
        "road_state": drawn("Good", "Poor"),
        "aadt": random.choice(90_000, ROWS, replace=False),
        "band": np.where(random.random(ROWS) < 0.05, random.permutation(LEVEL), LEVEL),
        "days": severe * random.integers(1, 400, ROWS),
        "form_7": np.where(hurt(3), "filed", ""),
        "light_code": LEVEL + 10,
    }
    found = describe(imported(pd.DataFrame(columns)))
    assert found["features"] == ["impact_speed", "helmet", "zone_kind", "weather_id", "road_state", "aadt"]
    assert "band" in describe(imported(pd.DataFrame(columns), keep=("band",)))["features"]


def test_an_undated_file_keeps_its_hour_weekday_and_month(crashes, imported):
    frame = crashes(ROWS)[["severity"]].assign(hour=drawn(*range(24)), month=drawn(*range(1, 13)))
    assert imported(frame.assign(weekday=drawn("Mon", "Sat"))).features == ["hour", "weekday", "month"]
    assert "day_of_week" in describe(imported(frame.assign(day_of_week=drawn(*range(7)))))["features"]


def test_answers_become_yes_and_no_despite_a_stray(crashes, imported):
    frame = crashes(ROWS).assign(
        towed=drawn("Y", "n", "TRUE", "no"), bus=drawn("0", "1"), lorries=drawn("0", "1")
    )
    frame.loc[0, ["bus", "lorries"]] = "8120,7", "2"
    dataset = imported(frame)
    assert set(dataset["Towed"]) == set(dataset["Bus"].dropna()) == {"no", "yes"}
    assert dataset["Lorries"].count() == ROWS


def test_a_column_left_out_still_places_and_filters(crashes, imported):
    dataset = imported(crashes(), leave_out=("district", "light"))
    assert dataset["District"].count() == 300
    assert not {"district", "light"} & set(dataset.features)


def test_districts_that_the_map_lacks_stay_a_field(crashes, imported):
    dataset = imported(crashes(ROWS).assign(district=drawn("Old town", "Docks")))
    assert (set(dataset["District"]), set(dataset["District (as recorded)"])) == (
        {"Évora"},
        {"Old town", "Docks"},
    )


def test_two_measures_headed_x_and_y_are_no_coordinates(crashes, imported):
    x, y = np.random.default_rng(0).normal(size=(2, 300))
    assert {"x", "y"} <= set(imported(crashes().drop(columns=["lon", "lat"]).assign(x=x, y=y)).features)


def test_a_turkish_header_gives_a_clean_label(crashes, imported):
    assert "mevsim" in imported(crashes(ROWS).assign(MEVSİM=drawn("Kış", "Yaz"))).features


@pytest.mark.parametrize(
    ("header", "urban", "rural"),
    [
        ("urban", 1, 0),
        ("is_rural", "no", "yes"),
        ("zone", "Urban", "Non-urban"),
        ("Ortslage", "innerorts", "außerorts"),
    ],
)
def test_urban_and_rural(crashes, imported, header, urban, rural):
    frame = crashes()
    in_town = frame.pop("area") == "Urban"
    dataset = imported(frame.assign(**{header: np.where(in_town, urban, rural)}))
    assert dataset.banded("Urban or rural").tolist() == np.where(in_town, "Urban", "Rural").tolist()


def test_unexplained_area_codes_stay_a_feature(crashes, imported):
    found = describe(imported(crashes(ROWS).drop(columns="area").assign(zona=drawn(1, 2, 3))))
    assert "zona" in found["features"]
    assert "--urban" in found["notes"][0]


def test_a_speed_limit_can_stand_in(crashes, imported):
    frame = crashes().drop(columns="area")
    found = describe(imported(frame, urban_up_to=50))
    assert found["context"]["urban"] == (frame["speed_limit"] <= 50).sum()
    assert "proxy" in found["notes"][0]


def test_coordinates_in_other_forms(crashes, imported):
    frame = crashes(40)
    lon, lat = frame.pop("lon"), frame.pop("lat")
    x, y = Transformer.from_crs(4326, 3763, always_xy=True).transform(lon, lat)

    def sexagesimal(values, side):
        return [f"{int(v)}°{int(v % 1 * 60)}'{v * 3600 % 60:.2f}\"{side}" for v in values.abs()]

    for columns, choices in [
        ({"location": [f"POINT ({a} {b})" for a, b in zip(lon, lat, strict=True)]}, {}),
        ({"coordinates": [f"({b}, {a})" for a, b in zip(lon, lat, strict=True)]}, {}),
        ({"longitude": sexagesimal(lon, "W"), "latitude": sexagesimal(lat, "N")}, {}),
        ({"x": x, "y": y}, {"crs": 3763}),
        ({"x": lon, "y": lat}, {}),
    ]:
        dataset = imported(frame.assign(**columns), **choices)
        np.testing.assert_allclose([dataset["lon"], dataset["lat"]], [lon, lat], atol=1e-4)


def test_a_confirmed_mapping_is_recognised_next_time(crashes, upload):
    def coded(seed):
        return crashes(seed=seed).replace({"severity": {"Slight": "3", "Serious": "2", "Fatal": "1"}})

    first = draft(read_files([upload(coded(0))]), Mapping(levels=parse_levels("3,2,1"), leave_out=("light",)))
    saved = SavedMapping.model_validate_json(
        SavedMapping(headers=first.headers, mapping=first.mapping).model_dump_json(exclude_unset=True)
    )
    later = read_files([upload(coded(1).drop(columns="time").rename(columns=str.upper))])
    dataset = draft(later, Mapping(), saved=[saved]).build("later")
    assert dataset.scale.labels == ("Least severe", "Moderately severe", "Most severe")
    assert "Light" not in dataset
    assert draft(later, Mapping(levels=parse_levels("3,2+1")), saved=[saved]).build("two").scale.labels == (
        "Less severe",
        "More severe",
    )


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"severity": "gravity"}, "no column “gravity”"),
        ({"levels": parse_levels("Slight,Serius,Fatal")}, "Serius"),
        ({"levels": parse_levels("Slight")}, "two to five"),
        ({"severe_from": "Slight"}, "count as severe"),
        ({"country": "XX"}, "country code"),
    ],
)
def test_a_mistaken_choice_is_explained(crashes, imported, choices, message):
    with pytest.raises(InputError, match=message):
        imported(crashes(), **choices)
