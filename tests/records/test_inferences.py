"""Whatever is inferred about a file is in its receipt, and the profile that fits best is the one used."""

import pandas as pd
import pytest

from core.records.dataset.summary import describe
from core.records.profiles.matching import best_match
from core.records.profiles.profile import Mapping, Profile, SavedMapping, bundled_profile
from core.records.read.uploads import read_files


def notes(dataset):
    return " ".join(describe(dataset)["notes"])


def test_a_clean_file_has_no_notes(crashes, imported):
    assert notes(imported(crashes())) == ""


def test_an_unlabelled_totals_row(imported):
    rows = pd.DataFrame({"killed": [0, 1] * 15, "seriously injured": [1, 0] * 15, "slightly injured": 1})
    dataset = imported(pd.concat([rows, rows.sum().to_frame().T]))
    assert len(dataset) == 30 and "Record 31 was left out as a totals row" in notes(dataset)


def test_grid_coordinates_with_a_thousands_mark(crashes, imported):
    frame = crashes(40).drop(columns=["lon", "lat", "district"]).assign(easting="430.123", northing="433.456")
    dataset = imported(frame, crs=27700)
    assert dataset["lat"][0] == pytest.approx(53.796, abs=0.001) and "multiplied by 1,000" in notes(dataset)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda frame: frame.assign(date=frame["date"].str[2:]), "read with the year first"),
        (
            lambda frame: frame.drop(columns="time").assign(date=frame["date"] + " 23:00:00+00"),
            "local midnights",
        ),
        (
            lambda frame: frame.assign(lon=frame["lon"] * ([1, 1, -1] * 100)),
            "sign was changed to put 100 crashes",
        ),
        (
            lambda frame: frame.assign(district=["Évora", "Évora", "Portalegr"] * 100),
            "“Portalegr” was taken for the district “Portalegre”",
        ),
    ],
)
def test_other_inferences(crashes, imported, change, said):
    assert said in notes(imported(change(crashes())))


def test_changed_over_coordinates(crashes, imported):
    frame = crashes().drop(columns="district")
    dataset = imported(frame.assign(lon=40.7, lat=-98.5))
    assert dataset["lon"][0] == -98.5 and "changed over" in notes(dataset)


def test_the_profile_that_knows_most_headers_wins_whatever_its_name(monkeypatch, upload):
    baac, files = bundled_profile("baac"), read_files([upload("Num_Acc,lum,agg,dep,atm,grav\n1,1,2,75,1,2\n")])
    vague = Profile(id="aaa", tables={"crash": ("Num_Acc", "lum")}, severity="grav")
    monkeypatch.setattr("core.records.profiles.matching.bundled_profiles", lambda: {"aaa": vague, "baac": baac})
    assert best_match(files.tables, [])[0] is baac
    hers = SavedMapping(headers=tuple(files.tables[0].headers.values()), mapping=Mapping(severity="grav"))
    assert best_match(files.tables, [hers]) == (None, hers)
    assert best_match(files.tables, [hers.but(profile="baac")])[0] is baac
