import socket

import pandas as pd
import pytest

from core.cli.main import main


def test_the_sample(roadlens):
    found = roadlens("describe", "sample")
    assert (found["rows_read"], found["crashes"], found["first_date"], found["last_date"]) == (
        106_584,
        106_584,
        "2019-01-01",
        "2020-12-31",
    )
    assert list(found["severity"].items()) == [("Slight", 68_132), ("Serious", 32_552), ("Fatal", 5900)]
    assert found["context"] == {"urban": 68_789, "rural": 37_795, "unknown": 0}
    assert "lum" in found["features"] and "grav" in found["excluded"]
    assert roadlens("describe", "sample", "--from", "2020-01-01", "--where", "agg=rural")["crashes"] == 16_959
    density = roadlens("density", "sample")
    assert {"code", "name", "crashes", "area_km2", "per_km2"} <= density["districts"][0].keys()
    assert density["unplaced"] == 1054
    assert (
        roadlens("show", "sample", "ranking", "--set", "measure=killed", "--set", "per=count")["title"]
        == "Districts ranked by people killed"
    )


def test_the_whole_job(roadlens, export, tmp_path):
    assert roadlens("import", export, "--name", "own")["crashes"] == 6000
    assert roadlens("add", "own", export)["crashes"] == 6000
    trained = roadlens("train", "own", "--name", "m", "--learner", "forest", "--balance", "weights")
    assert {"g_mean", "macro_recall", "macro_f1", "auc_severe"} <= trained["metrics"].keys()
    rows = roadlens("compare", "own", "--learners", "forest", "--balance", "weights")["rows"]
    assert [(row["learner"], row["balance"], row["status"]) for row in rows] == [
        ("forest", "threshold", "ok"),
        ("forest", "weights", "ok"),
    ]
    assert rows[1]["metrics"] == trained["metrics"]
    explained = roadlens("explain", "m", "--rows", "100")
    sizes = [each["importance"] for each in explained["rural"]]
    assert sizes == sorted(sizes, reverse=True)
    assert explained["rows"] == {"urban": 50, "rural": 50}
    roadlens("save-model", "m", "-o", tmp_path / "m.roadlens")
    assert roadlens("load-model", tmp_path / "m.roadlens", "--name", "copy") == {"name": "copy"}
    assert roadlens("explain", "copy", "--rows", "100") == explained
    roadlens("score", "copy", export, "-o", tmp_path / "out.csv")
    scored = pd.read_csv(tmp_path / "out.csv")
    assert scored["Id"].equals(pd.read_csv(export)["Id"])
    assert scored.filter(like="p_").sum(axis=1).round(6).eq(1).all()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("describe nothing", "no dataset called “nothing”"),
        ("import nothing.csv --name x", "no file"),
        ("import . --name x", "is a folder"),
        ("import --name x", "required"),
        ("train sample --name m --learner magic", "Choose from xgboost"),
        ("train sample --name m --ratio 7", "will not do for ratio"),
        ("compare sample --balance magic", "no balancing strategy"),
        ("compare sample --learners tree --scheduler nonsense://x", "No Dask scheduler"),
        ("compare sample --learners tree --scheduler no-port", "tcp://HOST:PORT"),
        ("explain nothing", "no model called"),
        ("report sample -o out.txt", "pdf, docx, pptx, html or zip"),
        ("report sample --model nothing -o out.html", "no model called"),
        ("density sample --where Light=Blue", "Daylight"),
        ("density sample --per population", "exposure table"),
        ("show sample change --set before=then --set after=now", "Write a period"),
        ("delete dataset sample --yes", "cannot be changed"),
        ("serve --host 0.0.0.0", "only with sign-in"),
        ("frobnicate", "invalid choice"),
    ],
)
def test_a_mistake_gives_one_message_and_stores_nothing(roadlens, words, cause):
    assert cause in roadlens(*words.split(), fails=True)
    found = roadlens("list")
    assert (found["models"], found["comparisons"], len(found["datasets"])) == ([], [], 2)


def test_no_traceback_reaches_a_user(workspace, monkeypatch, capsys):
    monkeypatch.setattr("core.records.dataset.summary.describe", lambda dataset: 1 / 0)
    assert main(["describe", "sample"]) == 1
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_a_port_in_use_is_a_plain_message(roadlens):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another" in roadlens("serve", "--port", taken.getsockname()[1], fails=True)


def test_nothing_is_overwritten_or_deleted_unasked(roadlens, export):
    roadlens("import", export, "--name", "own")
    roadlens("train", "own", "--name", "m", "--learner", "tree")
    assert "already a dataset" in roadlens("import", export, "--name", "own", fails=True)
    assert "already a model" in roadlens("train", "own", "--name", "m", fails=True)
    assert "one of the input files" in roadlens("score", "m", export, "-o", export, fails=True)
    assert "used by the model “m”" in roadlens("delete", "dataset", "own", fails=True)
    assert "own" in roadlens("list")["datasets"]
    roadlens("delete", "dataset", "own", "--yes")
    assert "own" not in roadlens("list")["datasets"]


def test_a_confirmed_mapping_is_recognised_next_time(roadlens, export, tmp_path):
    frame = pd.read_csv(export).replace({"Severity": {"Minor": 3, "Serious": 2, "Fatal": 1}})
    frame[:3000].to_csv(first := tmp_path / "first.csv", index=False)
    frame[3000:].to_csv(second := tmp_path / "second.csv", index=False)
    assert "never guessed" in roadlens("import", first, "--name", "a", fails=True)
    roadlens("import", first, "--name", "a", "--levels", "Slight=3,Serious=2,Fatal=1")
    assert (
        roadlens("import", second, "--name", "b")["severity"]["Fatal"] == (frame["Severity"][3000:] == 1).sum()
    )


def test_people_get_tables_in_place_of_json(workspace, capsys):
    assert main(["density", "sample"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[:3] == ["1", "Paris", "98.06"]
