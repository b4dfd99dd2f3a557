"""What spreadsheets and agencies' habits do to an export."""

import numpy as np
import pytest

from core.records.dataset.summary import describe


def test_lines_wrapped_in_quotation_marks_with_garbled_accents(imported):
    lines = ['fecha,"gravedad"', '2021-05-04,"SOLO DAÑOS"', '2021-05-06,"CON HERIDOS"']
    text = "\n".join('"' + line.replace('"', '""') + '"' for line in lines).encode().decode("cp1252")
    assert describe(imported(text))["severity"] == {"SOLO DAÑOS": 1, "CON HERIDOS": 1}


def test_true_accents_are_not_taken_for_garbled_ones(imported, crashes):
    frame = crashes().assign(light=np.resize(["PÃ©nombre", "MANHÃÇ"], 300))
    assert set(imported(frame)["Light"]) == {"Pénombre", "MANHÃÇ"}


def test_minutes_and_seconds_are_not_hours(imported, crashes):
    frame = crashes()
    assert "Hour" not in imported(frame.assign(time=[f"{at % 24:02}:00.0" for at in frame.index]))


def test_a_lost_minus_is_restored_from_the_district(imported, crashes):
    frame = crashes()
    dataset = imported(frame.assign(lon=frame["lon"].mask(frame.index < 9, -frame["lon"])))
    assert list(dataset["lon"]) == pytest.approx(list(frame["lon"]))
    assert "9 crashes" in describe(dataset)["notes"][-1]


def test_the_very_seriously_hurt_are_serious(imported):
    counts = "heridos_leves,heridos_graves,heridos_gravisimos,fallecidos\n1,0,0,0\n0,1,0,0\n1,0,1,0\n0,0,0,1\n"
    assert describe(imported(counts))["severity"] == {"Slight": 1, "Serious": 2, "Fatal": 1}


def test_a_report_number_joins_rows_on_two_streets(imported, crashes, people_of):
    people = people_of(crashes()).rename(columns={"crash_id": "numero_boletim", "lon": "log"})
    people = people.rename(columns={"date": "data_hora_boletim"}).assign(data_inclusao="2023-06-01")
    found = describe(imported(people.assign(lat=people["lat"] + people.index / 1e5)))
    assert (found["crashes"], found["located"], found["last_date"][:4]) == (300, 300, "2022")


def test_both_coordinates_under_the_name_of_a_position(imported, crashes):
    frame = crashes()
    both = frame.pop("lat").astype(str) + ", " + frame.pop("lon").astype(str)
    assert describe(imported(frame.assign(posicion_XY=both)))["located"] == 300


def test_what_follows_a_crash_or_names_its_place_is_no_feature(imported, crashes):
    headers = ["tipo_socorro", "valor_ups", "FONTE", "roadway_closed_minutes", "n_da_ocorrencia", "DIA_SEM"]
    headers += ["endereco", "RoadwayName", "Milepoint", "RUE_ACCDN"]
    found = describe(imported(crashes().assign(**dict.fromkeys(headers, np.resize([7, 8, 9], 300)))))
    assert set(headers) <= found["excluded"].keys()
