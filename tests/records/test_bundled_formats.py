"""The formats of FARS, the Unfallatlas, SWITRS, CAS, DGT and ANSR, on made-up records."""

import io

import pandas as pd
import pytest

from core.geography.districts import bundled
from core.records.adding import add_files
from core.records.dataset.summary import describe
from core.records.read.uploads import read_files

FARS = """STATE,ST_CASE,VE_FORMS,DAY,MONTH,YEAR,HOUR,{area},LATITUDE,LONGITUD,HARM_EV,TYP_INT,LGT_COND,FATALS
48,480001,2,3,1,{year},22,{rural},31.5,-99.3,12,2,2,2
48,480002,1,9,6,{year},99,{urban},99.9999,999.9999,8,1,3,1
"""
FARS_VEHICLES = """ST_CASE,VEH_NO,BODY_TYP,VSPD_LIM,DR_DRINK,DEATHS
480001,1,66,65,0,0
480001,2,80,65,1,2
480002,1,4,99,0,0
"""
FARS_PEOPLE = """ST_CASE,VEH_NO,PER_NO,BODY_TYP,PER_TYP,INJ_SEV,AGE,SEX,REST_MIS
480001,1,1,66,1,0,51,1,0
480001,2,1,80,1,4,24,1,0
480001,2,2,80,2,4,999,2,0
480002,1,1,4,1,2,37,2,0
480002,0,1,,5,4,80,1,0
"""
ATLAS = """{key};ULAND;UJAHR;UMONAT;USTUNDE;UWOCHENTAG;UKATEGORIE;UART;{light};IstRad;{wet};XGCSWGS84;YGCSWGS84
1;09;{year};01;07;1;3;5;0;1;0;11,5712;48,1403
2;09;{year};05;23;2;1;8;2;0;2;11,0804;49,4521
3;06;{year};11;17;7;2;2;1;0;1;8,6821;50,1109
"""
SWITRS = (
    "CASE_ID,COLLISION_DATE,COLLISION_TIME,COLLISION_SEVERITY,NUMBER_KILLED,COUNT_SEVERE_INJ,COUNT_VISIBLE_INJ,"
    "COUNT_COMPLAINT_PAIN,PCF_VIOL_CATEGORY,HIT_AND_RUN,PEDESTRIAN_ACCIDENT,LATITUDE,LONGITUDE\n"
    "0100001,20210304,0250,0,0,0,0,0,03,M,,38.5816,121.4944\n"
    "0100002,20210305,2500,1,1,0,0,1,10,F,Y,36.7378,119.7871\n"
    "0100003,20211130,1745,2,0,1,0,0,- ,N,,,\n"
)
PARTIES = """CASE_ID,PARTY_NUMBER,PARTY_TYPE,PARTY_SEX,PARTY_AGE,STWD_VEHICLE_TYPE
0100001,1,1,-,998,A
0100002,1,1,M,44,D
0100002,2,2,F,9,N
0100003,1,1,F,30,C
"""
VICTIMS = """CASE_ID,PARTY_NUMBER,VICTIM_ROLE,VICTIM_SEX,VICTIM_AGE,VICTIM_DEGREE_OF_INJURY
0100002,1,2,M,998,7
0100002,2,3,F,9,1
0100003,1,1,F,30,5
"""
CAS = (
    "X,Y,OBJECTID,crashSeverity,crashSHDescription,crashYear,fatalCount,seriousInjuryCount,minorInjuryCount,"
    "light,moped,motorcycle,pedestrian,region,urban\n"
    "{},1,Non-Injury Crash,No,2021,0,0,0,Bright sun,0,0,,Canterbury Region,Urban\n"
    "{},2,Fatal Crash,Yes,2022,1,1,2,Dark,1,0,,Canterbury Region,Open\n"
    "{},3,Minor Crash,No,2022,0,0,1,Unknown,0,0,2,Waikato Region,Urban\n"
)


def values(dataset, field):
    return [None if pd.isna(value) else value for value in dataset[field]]


def fars(year, area="RUR_URB", rural=1, urban=2):
    return FARS.format(year=year, area=area, rural=rural, urban=urban)


def test_fars_joins_its_vehicles_and_people(imported):
    dataset = imported(fars(2021), FARS_VEHICLES, FARS_PEOPLE)
    found = describe(dataset)
    assert (found["profile"], found["severity"], found["killed"]) == ("United States FARS", {"Fatal": 2}, 3)
    assert (found["located"], values(dataset, "district")) == (1, ["Texas", "Texas"])
    assert values(dataset, "hour") == [22, None]
    assert values(dataset, "speed-limit-mph") == [65, None]
    assert values(dataset, "alcohol-involved") == ["yes", "no"]
    assert values(dataset, "Youngest driver's age") == [24, 37]
    killed = dataset.people[dataset.people["severity"] == "fatal"]
    assert list(killed["road-user"]) == ["motorcyclist", "motorcyclist", "pedestrian"]


def test_fars_years_share_ids_but_not_codes_for_urban(imported, upload):
    old, new = fars(2013, "ROAD_FNC", rural=2, urban=11), fars(2021)
    for dataset in (imported(old, new), add_files(imported(new), read_files([upload(old)]))):
        assert values(dataset, "urban-or-rural") == ["rural", "urban"] * 2


def test_fars_people_join_the_crashes_of_their_own_year(imported, upload):
    years = {2020: FARS_PEOPLE.replace(",80,1,0\n", ",70,1,0\n"), 2021: FARS_PEOPLE}
    files = [upload(fars(year), f"accident {year}.csv") for year in years]
    files += [upload(people, f"person {year}.csv") for year, people in years.items()]
    assert values(imported(*files), "Pedestrian's age") == [None, 70, None, 80]


def test_unfallatlas_generations_stack(imported):
    dataset = imported(
        ATLAS.format(key="OBJECTID", year=2017, light="LICHT", wet="STRZUSTAND"),
        ATLAS.format(key="UIDENTSTLAE", year=2023, light="ULICHTVERH", wet="IstStrassenzustand"),
    )
    found = describe(dataset)
    assert (found["profile"], found["located"]) == ("Germany Unfallatlas", 6)
    assert values(dataset, "severity") == ["slight", "fatal", "serious"] * 2
    assert values(dataset, "weekday") == ["sunday", "monday", "saturday"] * 2
    assert values(dataset, "light") == ["daylight", "night", "dusk-or-dawn"] * 2
    assert values(dataset, "road-surface") == ["dry", "snow-or-ice", "wet-or-damp"] * 2
    assert values(dataset, "district") == ["Bayern", "Bayern", "Hessen"] * 2
    assert "IstRad" in found["features"] and dataset.about.road_users == ("cyclist",)


def test_switrs_joins_its_parties_and_victims_and_lies_in_the_west(imported):
    dataset = imported(SWITRS, PARTIES, VICTIMS)
    found = describe(dataset)
    assert found["severity"] == {"Damage only": 1, "Serious": 1, "Fatal": 1}
    assert (found["profile"], found["killed"], dataset["casualties"].sum()) == ("California SWITRS", 1, 3)
    assert dataset["lon"][:2].tolist() == pytest.approx([-121.4944, -119.7871])
    assert values(dataset, "hour") == [2, None, 17]
    assert values(dataset, "cause") == ["speeding", "not-giving-way", None]
    assert values(dataset, "pedestrian-involved") == ["no", "yes", "no"]
    assert values(dataset, "Youngest driver's age") == [None, 44, 30]
    assert list(dataset.people["severity"]) == ["possible-injury", "fatal", "serious"]
    assert list(dataset.people["road-user"]) == ["goods", "pedestrian", "motorcyclist"]
    assert "HIT_AND_RUN" not in found["features"]


def test_switrs_from_the_highway_patrol_stacks_with_tims(imported):
    tims = pd.read_csv(io.StringIO(SWITRS)).assign(
        CASE_ID=[7, 8, 9], LONGITUDE=-118.2, LATITUDE=34.1, POINT_X=[-118.3, None, -118.4], POINT_Y=34.2
    )
    longitudes = imported(SWITRS, tims)["lon"].dropna().tolist()
    assert longitudes == pytest.approx([-121.4944, -119.7871, -118.3, -118.2, -118.4])


@pytest.mark.parametrize(
    "points",
    [
        ("1570600,5180100", "1499000,5138000", "1801000,5815000"),
        ("172.636,-43.532", "171.742,-43.904", "175.283,-37.789"),
    ],
)
def test_cas_in_the_national_grid_or_in_degrees(imported, points):
    dataset = imported(CAS.format(*points))
    found = describe(dataset)
    assert found["severity"] == {"Damage only": 1, "Slight": 1, "Fatal": 1}
    assert (found["profile"], found["killed"], dataset["casualties"].sum()) == ("New Zealand CAS", 1, 5)
    assert dataset["lon"].tolist() == pytest.approx([172.64, 171.74, 175.28], abs=0.02)
    assert values(dataset, "district") == ["Canterbury", "Canterbury", "Waikato"]
    assert values(dataset, "urban-or-rural") == ["urban", "rural", "urban"]
    assert values(dataset, "light") == ["sunny", "night", None]
    assert values(dataset, "motorcyclist-involved") == ["no", "yes", "no"]
    assert values(dataset, "pedestrian-involved") == ["no", "no", "yes"]


def test_dgt_counts_at_30_days_and_finds_every_province(imported):
    provinces = range(1, 53)
    frame = pd.DataFrame({"ID_ACCIDENTE": provinces, "COD_PROVINCIA": provinces}).assign(
        ANYO=2023,
        MES=4,
        DIA_SEMANA=1,
        HORA=8,
        ZONA_AGRUPADA=[1] * 12 + [2] * 40,
        CARRETERA=["N-340"] * 12 + ["No inventariada"] * 40,
        TOTAL_MU24H=0,
        TOTAL_MU30DF=[1] * 2 + [0] * 50,
        TOTAL_HG30DF=[1] * 7 + [0] * 45,
        TOTAL_HL30DF=1,
    )
    dataset = imported(frame.rename(columns={"ID_ACCIDENTE": "SECUENCIAL"}).assign(ANYO=2019), frame)
    found = describe(dataset)
    assert (found["profile"], found["severity"]) == ("Spain DGT", {"Slight": 90, "Serious": 10, "Fatal": 4})
    assert found["context"] == {"urban": 80, "rural": 24, "unknown": 0}
    assert (set(dataset["weekday"]), dataset["road"].count()) == ({"monday"}, 24)
    assert set(dataset["district"]) == set(bundled("ES")["name"])
    assert list(dataset["district"][[7, 27, 45]]) == ["Barcelona", "Madrid", "Valencia"]


def test_ansr_drivers_and_pedestrians_describe_their_crash(imported, upload):
    struck = "Atropelamento de peões"
    sheets = {
        "Acidentes": {
            "Id. Acidente": [1, 2, 3],
            "Num. Mortos a 30 dias": [1, 0, 0],
            "Num. Feridos graves a 30 dias": [0, 1, 0],
            "Num. Feridos ligeiros a 30 dias": [0, 0, 1],
            "Natureza": [struck, "Colisão frontal", "Despiste simples"],
            "Localizações": "Dentro das localidades",
        },
        "Peões": {"Id. Acidente": [1], "Natureza": struck, "Sexo": "Feminino", "Acções Peão": "Atravessando"},
        "Condutores": {
            "Id. Acidente": [1, 2, 2, 3],
            "Sexo": ["Masculino", "Feminino", "Masculino", "Masculino"],
            "Lesões a 30 dias": ["Ileso", "Ileso", "Ferido grave", "Ferido leve"],
            "Categoria Veículos": [*["Automóvel ligeiro"] * 2, "Motociclo cilindrada > 125cc", "Velocípede"],
        },
    }
    book = io.BytesIO()
    with pd.ExcelWriter(book) as writer:
        for name, cells in sheets.items():
            pd.DataFrame(cells).assign(Concelho="Mora").to_excel(writer, sheet_name=name, index=False)
    dataset = imported(upload(book.getvalue(), "2019.xlsx"))
    assert values(dataset, "severity") == ["fatal", "serious", "slight"]
    assert values(dataset, "number-of-vehicles") == [1, 2, 1]
    assert values(dataset, "female-driver") == values(dataset, "motorcyclist-involved") == ["no", "yes", "no"]
    assert values(dataset, "cyclist-involved") == ["no", "no", "yes"]
    assert values(dataset, "pedestrian-involved") == ["yes", "no", "no"]
    assert values(dataset, "Pedestrian's action") == ["Atravessando", None, None]
