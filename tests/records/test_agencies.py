"""Real files from fourteen agencies, against totals worked out separately."""

import re
from functools import cache

import pytest

from core.errors import InputError
from core.records.dataset.summary import describe
from core.records.guess.levels import parse_levels
from core.records.importing import import_files

MADRID = {
    "severity": "LESIVIDAD*",
    "levels": parse_levels("Unhurt=14+77+(blank),Slight=1+2+5+6+7,Serious=3,Fatal=4"),
}
CHOICES = {
    "es-barcelona/*": {"crs": 25831},
    "es-madrid/*": MADRID,
    "tr-izmir/*": {"levels": parse_levels("Maddi Hasarlı,Yaralanmalı Kaza,Ölümlü+Ölümlü Kaza")},
}
# Crashes by severity, urban and rural crashes, and a pattern for the columns that record the outcome.
TOTALS = {
    "gb-stats19-2024/*": ([2861, 1164, 35], (3242, 818), "severity|casualties|injury_based|attend"),
    "gb-stats19-2022/*": ([892, 152, 5], (1005, 44), "severity|casualties|attend"),
    "gb-sheffield/*": ([6550, 1284, 99], (4330, 410), "severity|casualties|injury_based|attend"),
    "gb-leeds/*": ([1615, 302, 9], (0, 0), "Severity"),
    "fr-baac-2020/*.zip": ([30513, 14615, 2616], (30785, 16959), "grav"),
    "pt-ansr/listagem*": ([24231, 8257], (0, 0), "mortos|feridos"),
    "pt-ansr/Lisboa*": ([272, 65], (0, 0), "^M$|^FG$"),
    "br-prf/*": ([11779, 40752, 15403, 5222], (31451, 41705), "mortos|feridos|ilesos|ignorados|classificacao"),
    "es-barcelona/*": ([904, 8891, 188, 25], (0, 0), "morts|lesionats|victimes"),
    "es-madrid/*": ([6536, 5720, 351, 30], (0, 0), "LESIVIDAD"),
    "de-berlin/*": ([11374, 1982, 34], (0, 0), "UKATEGORIE"),
    "de-muenster/*": ([10021, 1159, 188, 1], (10788, 581), "Getötete|verletzte|Kategorie"),
    "us-nyc/*": ([4430, 2798, 16], (0, 0), "INJURED|KILLED"),
    "us-fars/*": ([32166], (14414, 15293), "FATALS|HOSP_|ARR_"),
    "et-addis/*": ([10415, 1743, 158], (0, 0), "severity|casualties"),
    "kr-gangnam/*": ([223, 2808, 704, 17], (0, 0), "사고내용|자수|상해정도"),
    "tr-izmir/*": ([8743, 2433, 66], (0, 0), "TUR|MUDAHALE"),
}


@pytest.fixture(scope="module")
def agency(agencies):
    @cache
    def load(pattern, boundaries=None):
        outlines = [agencies / boundaries] if boundaries else []
        return import_files(
            sorted(agencies.glob(pattern)), "agency", boundaries=outlines, **CHOICES.get(pattern, {})
        )

    return load


@pytest.mark.parametrize("files", TOTALS)
def test_totals_are_right_and_no_outcome_is_a_feature(agency, files):
    severity, context, outcomes = TOTALS[files]
    found = describe(agency(files))
    assert list(found["severity"].values()) == severity
    assert (found["context"]["urban"], found["context"]["rural"]) == context
    assert not [column for column in found["features"] if re.search(outcomes, column)]
    assert [column for column in found["excluded"] if re.search(outcomes, column)]


def test_the_sample_has_the_published_totals(sample):
    found = describe(sample)
    assert found["severity"] == {"Slight": 68132, "Serious": 32552, "Fatal": 5900}
    assert found["context"] == {"urban": 68789, "rural": 37795, "unknown": 0}
    assert (found["unplaced"], found["killed"], len(sample.people)) == (1054, 3498 + 2780, 238272)
    assert sample["Number of vehicles"].sum() == 181776
    assert "grav" not in found["features"]


@pytest.mark.parametrize(
    ("files", "boundaries", "district", "crashes", "unplaced"),
    [
        ("gb-stats19-2024/*", None, "Leeds", 1463, 0),
        ("gb-stats19-2024/*.csv", None, "Leeds", 1463, 0),
        ("br-prf/*", None, "Minas Gerais", 9296, 0),
        ("es-madrid/*", None, "Salamanca", 965, 1),
        ("us-nyc/*", None, "Brooklyn", 2306, 452),
        ("us-fars/*", None, "Texas", 3124, 0),
        ("pt-ansr/listagem*", None, "Lisboa", 4540, 0),
        ("pt-ansr/Lisboa*", "pt-ansr/ipma_concelhos.geojson", "LISBOA", 69, 0),
    ],
)
def test_crashes_are_placed(agency, files, boundaries, district, crashes, unplaced):
    dataset = agency(files, boundaries) if boundaries else agency(files)
    assert (dataset["District"] == district).sum() == crashes
    assert describe(dataset)["unplaced"] == unplaced


def test_lisboa_has_its_official_area(agency):
    area = agency("pt-ansr/listagem*").districts.set_index("name").loc["Lisboa", "area_km2"]
    assert 4540 / area == pytest.approx(1.612, abs=0.001)


@pytest.mark.parametrize(
    ("files", "located"), [("gb-sheffield/*", 7933 - 65), ("us-nyc/*", 7244 - 561), ("gb-leeds/*", 1926)]
)
def test_placeholder_coordinates_are_not_located(agency, files, located):
    assert describe(agency(files))["located"] == located


def test_swapped_grid_columns_land_in_barcelona(agency):
    dataset = agency("es-barcelona/*")
    assert (dataset["lon"].median(), dataset["lat"].median()) == pytest.approx((2.16, 41.39), abs=0.03)


def test_casualties_join_their_crashes_and_the_rest_are_reported(agency):
    assert agency("gb-stats19-2024/*").people["severity"].value_counts(sort=False).tolist() == [3922, 1278, 40]
    people = agency("gb-stats19-2022/*").about.receipt.tables[-1]
    assert (people.merged, people.left_out) == (1207, {"No crash has its id": 60145})


def test_doubtful_rows_are_in_the_receipt(agency):
    assert "2020S014759" in " ".join(describe(agency("es-madrid/*"))["notes"])
    assert sum(agency("es-barcelona/*").about.receipt.tables[0].left_out.values()) == 1


@pytest.mark.parametrize(("files", "message"), [("es-madrid/*", "never guessed"), ("tr-izmir/*", "Arızalı")])
def test_a_scale_that_is_not_evident_is_asked_for(agencies, files, message):
    with pytest.raises(InputError, match=message):
        import_files(agencies.glob(files), "agency")
