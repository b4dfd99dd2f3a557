"""Adding does what it says and can be undone, and no choice is for ever."""

import json
import zipfile

import pandas as pd
import pytest

from core.errors import WorkspaceError
from core.exhibits.catalogue import Request, make
from core.exhibits.exhibit import Sources
from core.geography.districts import bundled
from core.records.adding import add_files
from core.records.dataset.summary import describe
from core.records.read import read_files


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="next.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "renames",
    [
        {"Accident Date": "Date"},
        {"Reference Number": "Ref No"},
        {"Reference Number": "Crash", "Casualty Severity": "Injury", "Weather Conditions": "Sky"},
    ],
)
def test_leeds_added_under_other_headers_holds_each_crash_once(agencies, roadlens, workspace, saved, renames):
    rows = pd.read_csv(agencies / "gb-leeds" / "leeds_2016.csv", dtype=str)
    month = rows["Accident Date"].str[3:5].astype(int)
    first = roadlens("import", saved(rows[month <= 6], "first.csv"), "--name", "leeds", "--crs", 27700)
    later = saved(rows[month >= 5].rename(columns=renames))

    preview = roadlens("add", "leeds", later, "--preview")
    assert len(workspace.dataset("leeds")) == first["crashes"]
    assert roadlens("add", "leeds", later) == preview
    assert (preview["crashes"], preview["replaced"], preview["casualties"]) == (1926, 309, 2549)
    assert list(preview["severity"].values()) == [1615, 302, 9]
    dataset = workspace.dataset("leeds")
    weather = rows.drop_duplicates("Reference Number")["Weather Conditions"]
    assert (
        dataset["date"].notna().all() and dataset["Weather conditions"].count() == (weather != "Unknown").sum()
    )

    assert roadlens("undo", "leeds") == first
    assert "no change to undo" in roadlens("undo", "leeds", fails=True)


@pytest.mark.parametrize("column", ["crash_id", "date"])
def test_a_column_that_tells_crashes_apart_is_found_or_asked_for(crashes, roadlens, saved, column):
    frame = crashes(200)
    roadlens("import", saved(frame[:120], "first.csv"), "--name", "own")
    assert f"lack “{column}”" in roadlens("add", "own", saved(frame[80:].drop(columns=column)), fails=True)
    assert (
        roadlens("add", "own", saved(frame[120:].drop(columns=column)), "--column", f"{column}=")["added"] == 80
    )


def test_another_kind_of_id_is_not_taken_for_the_key_and_her_own_choice_holds(crashes, roadlens, saved):
    frame = crashes(200)
    roadlens("import", saved(frame[:120], "first.csv"), "--name", "own")
    other = frame[80:].rename(columns={"crash_id": "report_id"}).assign(report_id=range(120))
    assert "lack “crash_id”" in roadlens("add", "own", saved(other), fails=True)
    both = saved(frame[80:].assign(occurred=frame["date"], date="2030-01-31"))
    found = roadlens("add", "own", both, "--column", "date=occurred")
    assert (found["crashes"], found["last_date"]) == (200, frame["date"].max())


def test_a_new_severity_code_is_placed_by_her(crashes, roadlens, saved):
    frame = crashes(100).replace({"severity": {"Slight": 3, "Serious": 2, "Fatal": 1}})
    before = roadlens(
        "import", saved(frame[:90], "a.csv"), "--name", "own", "--levels", "Slight=3,Serious=2,Fatal=1"
    )
    later = saved(frame[90:].assign(severity=7))
    assert "“7”" in roadlens("add", "own", later, fails=True)
    after = roadlens("add", "own", later, "--levels", "Fatal=7")
    assert after["severity"]["Fatal"] == before["severity"]["Fatal"] + 10


def test_the_receipt_adds_up_and_counts_each_impossible_value_once(crashes, imported, upload, roadlens, saved):
    clean = crashes(200)
    frame = clean.astype(str)
    frame.loc[:2, "date"], frame.loc[5:9, "time"] = "2022-02-31", "banana"
    dataset = imported(frame)
    again = add_files(dataset, read_files([upload(frame)]))
    assert describe(again)["impossible"] == describe(dataset)["impossible"] == {"Date": 3, "Time": 5}
    rows = make("receipt", Sources(again)).table.groupby("What happened")["Rows"].sum()
    assert rows.to_dict() == {"Read": 400, "Kept as crashes": 200, "Replaced a crash already held": 200}
    fields = make("fields", Sources(again)).table.set_index("Field")["Impossible values"]
    assert (fields["Month"], fields["Hour"]) == (3, 5)
    assert describe(add_files(again, read_files([upload(clean)])))["impossible"] == {}


def test_a_dataset_added_to_in_format_3_gets_a_receipt_that_adds_up(crashes, imported, upload, workspace):
    frame = crashes(100)
    workspace.datasets.save("own", add_files(imported(frame[:70]), read_files([upload(frame[50:])])))
    (path,) = workspace.datasets.folder.glob("*.zip")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    about = json.loads(members["about.json"])
    for table in about["receipt"]["tables"]:
        table["kept"] += table.pop("replaced")
    members |= {
        "about.json": json.dumps(about),
        "manifest.json": '{"format": 3, "kind": "dataset", "name": "own"}',
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    tables = workspace.dataset("own").about.receipt.tables
    assert [(each.kept, each.replaced) for each in tables] == [(70, 0), (30, 20)]


def test_a_change_is_refused_if_the_dataset_is_not_the_one_previewed(crashes, roadlens, workspace, saved):
    frame = crashes(100)
    roadlens("import", saved(frame[:50]), "--name", "own")
    seen = workspace.dataset("own")
    roadlens("add", "own", saved(frame[50:]))
    with pytest.raises(WorkspaceError, match="changed meanwhile"):
        workspace.change("own", lambda _: seen, seen=seen)
    assert len(workspace.dataset("own")) == 100


def test_a_wrong_saved_choice_is_hers_and_can_be_cleared_or_forgotten(agencies, roadlens):
    berlin = [*(agencies / "de-berlin").iterdir(), "--name", "b", "--replace"]
    levels = ["--severity", "UKATEGORIE", "--levels", "3,2,1"]
    assert roadlens("import", *berlin, *levels, "--column", "day=UWOCHENTAG")["last_date"] == "2019-12-07"
    assert "your saved choices" in (note := roadlens("import", *berlin)["notes"][0]) and "UWOCHENTAG" in note
    assert roadlens("import", *berlin, "--column", "day=")["last_date"] is None
    assert roadlens("undo", "b")["last_date"] == "2019-12-07"
    assert "saved" not in str(roadlens("import", *berlin, *levels, "--forget")["notes"])


def test_numbered_weekdays_are_asked_about_and_then_used(agencies, roadlens, workspace, tmp_path):
    (berlin,) = (agencies / "de-berlin").iterdir()
    # Under another header, the Unfallatlas profile does not know it.
    (path := tmp_path / "berlin.csv").write_bytes(berlin.read_bytes().replace(b";UART;", b";ART;"))
    words = [
        path,
        "--name",
        "b",
        "--severity",
        "UKATEGORIE",
        "--levels",
        "3,2,1",
        "--column",
        "weekday=UWOCHENTAG",
    ]
    assert "--weekday-one" in roadlens("import", *words, fails=True)
    roadlens("import", *words, "--weekday-one", "sunday")
    codes = pd.read_csv(path, sep=";", encoding="cp1252")["UWOCHENTAG"].value_counts()
    days = workspace.dataset("b")["weekday"].value_counts()
    assert (days["sunday"], days["monday"], days["saturday"]) == (codes[1], codes[2], codes[7])


def test_boundaries_alone_place_a_stored_dataset(agencies, roadlens):
    folder = agencies / "gb-stats19-2024"
    roadlens("import", *folder.glob("*.csv"), "--name", "gb")
    roadlens("boundaries", "gb", folder / "districts_2023.geojson")
    counts = {each["code"]: each["crashes"] for each in roadlens("density", "gb")["districts"]}
    assert counts["E08000035"] == 1463


def test_an_exposure_row_is_matched_by_its_initials_or_reported(roadlens, workspace, saved):
    names = [name.replace("Viana do Castelo", "V. Castelo") for name in bundled("PT")["name"] if name != "Faro"]
    table = saved(pd.DataFrame({"District": [*names, "Atlantis"], "Population": 250_000}))
    assert roadlens("exposure", "simulated-portugal", table)["unmatched"] == ["Atlantis"]
    assert workspace.exposures.load("simulated-portugal").loc["Viana do Castelo", "population"] == 250_000


def test_a_renamed_dataset_takes_everything_with_it(export, roadlens, workspace):
    for _ in range(2):
        roadlens("import", export, "--name", "old", "--replace")
    roadlens("train", "old", "--name", "m", "--learner", "tree")
    roadlens("compare", "old", "--name", "c", "--learners", "tree", "--balance", "none")
    report = workspace.pin("old", Request(name="scores", model="m"))
    roadlens("rename", "dataset", "old", "new")
    assert workspace.datasets.names() == workspace.earlier.names() == ["new"]
    assert workspace.document(workspace.reports.load(report)).exhibits[0].caption.startswith("Source: new.")
    assert workspace.latest_comparison(workspace.dataset("new")) == "c"
    assert len(roadlens("delete", "dataset", "new", "--yes")["dependents"]) == 3
    assert not workspace.earlier.names()
