"""Header generations of the bundled profiles that the agencies' sample files do not show."""

import io
import tomllib

import pandas as pd
import pytest

from core.base import DATA
from core.errors import InputError
from core.records.adding import add_files
from core.records.build.crashes import build
from core.records.dataset.summary import describe
from core.records.guess.levels import parse_levels
from core.records.importing import prepare
from core.records.profiles.profile import Profile, bundled_profiles
from core.records.read.uploads import read_files
from core.text import slug


@pytest.mark.parametrize("name", bundled_profiles())
def test_rollups_and_code_lists_are_consistent(name):
    profile = bundled_profiles()[name]
    labels = {rule.id: rule.labels for rule in profile.fields}
    for rollup in profile.rollups:
        for label, values in {rollup.field: rollup.values, **rollup.where}.items():
            assert set(map(slug, values)) <= set(labels[label])
    for rule in profile.fields:
        codes = [code for group in rule.codes.values() for code in group]
        assert len(codes) == len(set(codes))


def test_an_ansr_workbook_with_a_margin_and_several_sheets(imported, upload):
    shared = {"Id. Acidente": [1, 2, 3], "Datahora": ["2023:03:08 23:45:00"] * 3}
    columns = {
        "Latitude GPS": ["38,72", "0,00", "41,15"],
        "Longitude GPS": ["-9,14", "0,00", "-8,61"],
        "Num. Mortos a 30 dias": [1, 0, 0],
        "Num. Feridos graves a 30 dias": [0, 2, 0],
        "Num. Feridos ligeiros a 30 dias": [1, 0, 1],
        "Distrito": ["Lisboa", "Évora", "Porto"],
        "Concelho": ["Lisboa", "Mora", "Porto"],
        "Localizações": ["Dentro das localidades", "Fora das localidades", "NÃO DEFINIDO"],
        "Luminosidade": ["Em pleno dia", "NÃO DEFINIDO", "Noite, com iluminação"],
        "Natureza": ["Atropelamento de peões", "Despiste simples", "Colisão frontal"],
    }
    drivers = {"Sexo": ["Masculino"] * 3, "Lesões a 30 dias": ["Morto", "Ferido grave", "Ileso"]}
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for sheet, cells in {"Condutores": drivers, "Acidentes": columns}.items():
            pd.DataFrame(shared | cells).to_excel(writer, sheet_name=sheet, startrow=1, startcol=1, index=False)
    dataset = imported(upload(book.getvalue(), "2023.xlsx"))
    found = describe(dataset)
    assert (found["profile"], found["severity"]) == ("Portugal ANSR", {"Slight": 1, "Serious": 1, "Fatal": 1})
    assert (found["located"], found["unplaced"], found["first_date"]) == (2, 0, "2023-03-08")
    assert found["context"] == {"urban": 1, "rural": 1, "unknown": 1}
    assert (dataset["Light"].count(), set(dataset["Hour"])) == (2, {23})


def test_stats19_generations_stack(imported):
    old = (
        "Accident_Index,Longitude,Latitude,Police_Force,Accident_Severity,Date,Time,Local_Authority_(Highway),"
        "1st_Road_Class,Weather_Conditions,Urban_or_Rural_Area\n"
        "200501BS00001,-1.55,53.80,13,2,04/01/2005,17:42,E08000035,3,9,1\n"
    )
    new = (
        "collision_index,longitude,latitude,police_force,collision_severity,date,time,"
        "local_authority_ons_district,first_road_class,weather_conditions,urban_or_rural_area\n"
        "2024131234567,-1.54,53.81,13,1,02/03/2024,08:00,E08000035,1,2,3\n"
    )
    dataset = imported(old, new)
    found = describe(dataset)
    assert (found["severity"], found["first_date"]) == ({"Serious": 1, "Fatal": 1}, "2005-01-04")
    assert found["context"] == {"urban": 1, "rural": 0, "unknown": 1}
    assert (set(dataset["District"]), dataset["Weather"].dropna().tolist()) == ({"Leeds"}, ["rain"])


def test_a_bundled_profile_takes_choices(imported):
    header = "collision_index,police_force,collision_severity,first_road_class,second_road_class\n"
    text = header + "1,13,3,1,3\n2,13,2,1,4\n3,13,1,3,4\n"
    dataset = imported(text, levels=parse_levels("Slight,KSI=Serious+Fatal"), keep=("second_road_class",))
    assert describe(dataset)["severity"] == {"Slight": 1, "KSI": 2}
    assert dataset.features == ["road-class", "second-road-class"]


def test_the_2022_baac_header_with_several_places_a_crash(imported, upload):
    tables = {path.stem: pd.read_parquet(path) for path in (DATA / "france").glob("*.parquet")}
    ids = tables["caracteristiques"]["Num_Acc"][:50]
    tables = {name: table[table["Num_Acc"].isin(ids)] for name, table in tables.items()}
    expected = imported(*tables.values())
    tables["caracteristiques"] = tables["caracteristiques"].rename(columns={"Num_Acc": "Accident_Id"})
    tables["lieux"] = pd.concat([tables["lieux"], tables["lieux"].assign(catr=9)])
    dataset = imported(*(upload(table, f"{name}.csv", sep=";", decimal=",") for name, table in tables.items()))
    assert (len(dataset), dataset.about.digest) == (50, expected.about.digest)


def test_the_manuals_profile_works(upload):
    page = (DATA.parent / "docs" / "your-data.md").read_text(encoding="utf-8")
    profile = Profile.model_validate(tomllib.loads(page.split("```toml")[1].split("```")[0]))
    crashes = upload("accident_no,day,harm,light\n1,2024-01-31,3,1\n2,2024-02-01,1,3\n")
    vehicles = upload("crash_no,driver_age\n1,40\n1,19\n2,999\n")
    tables = prepare(read_files([crashes, vehicles]).tables, profile).tables
    dataset = build("example", tables, profile, None, [])
    assert dataset["Light"].tolist() == ["daylight", "dark"]
    assert dataset["Youngest driver's age"].dropna().tolist() == [19]


def _baac_people(*ids):
    return pd.DataFrame({"Num_Acc": ids, "catu": 1, "grav": 4})


def test_baac_before_2019_stacks_with_later_years(imported):
    old = (
        "Num_Acc,an,mois,jour,hrmn,lum,agg,gps,lat,long,dep\n"
        "1,8,2,3,1445,1,2,M,4620000,0522000,10\n2,8,2,3,40,1,2,M,4483000,-58000,330\n"
        "3,8,2,3,905,1,2,,0,0,201\n4,8,2,3,905,1,2,R,,,974\n"
    )
    new = "Num_Acc;an;mois;jour;hrmn;lum;agg;lat;long;dep\n5;2021;2;3;09:05;1;2;48,3;4,08;10\n"
    dataset = imported(old, new, _baac_people(1, 2, 3, 4, 5).assign(secu=[11, 12, 21, 22, 13]))
    assert list(dataset["District"].map(dataset.districts.set_index("name")["code"])) == [
        *("01", "33", "2A", "974", "10")
    ]
    assert list(dataset["lon"].dropna()) == pytest.approx([5.22, -0.58, 4.08])
    assert (describe(dataset)["first_date"], list(dataset["Hour"])) == ("2008-02-03", [14, 0, 9, 9, 9])
    assert list(dataset["Weakest safety equipment"] == "none") == [False, True, False, True, False]


def test_baac_departments_that_were_already_mended_stay(imported):
    mended = "Num_Acc,lum,agg,gps,dep\n1,1,2,M,30\n2,1,2,M,59\n"
    assert list(imported(mended, _baac_people(1, 2))["District"]) == ["Gard", "Nord"]


def test_ids_too_rounded_to_join_are_named(imported):
    with pytest.raises(InputError, match="rounded by a spreadsheet"):
        imported("Num_Acc,lum,agg,dep\n2.021E+11,1,2,30\n2.021E+11,2,1,59\n", _baac_people(202100000001))


def test_a_profiles_tables_joined_into_one_give_the_worst_casualty(imported, upload):
    dataset = imported("Num_Acc,lum,agg,dep,catu,grav\n1,1,2,30,1,2\n1,1,2,30,2,1\n2,1,1,59,1,4\n")
    apart = [upload("Num_Acc,lum,agg,dep\n3,1,2,30\n"), upload(_baac_people(3), "people.csv")]
    assert describe(add_files(dataset, read_files(apart)))["casualties"] == 3
    found = describe(dataset)
    assert (found["severity"], found["killed"], found["casualties"]) == ({"Slight": 1, "Fatal": 1}, 1, 2)


@pytest.mark.parametrize(("second_age", "killed"), [(30, 2), (61, 3)])
def test_a_casualty_repeated_for_each_vehicle_counts_once(imported, second_age, killed):
    joined = (
        "accident_index,accident_severity,police_force,first_road_class,casualty_reference,casualty_class,"
        "casualty_severity,age_of_casualty,age_of_driver\n"
        f"A1,1,4,3,1,1,1,30,30\nA1,1,4,3,1,1,1,{second_age},52\nA2,1,4,3,1,3,1,70,25\nA3,3,4,3,1,1,3,44,44\n"
    )
    assert describe(imported(joined))["killed"] == killed
