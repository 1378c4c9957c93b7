"""hpo evaluate and hpo compare, against scikit-learn's metrics and against known changes."""

import hashlib

import numpy as np
import pytest
from sklearn import metrics
from support import SMALL_SPACE, Project, hpo, table


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """One table's studies: c, one with the same columns, and one that cannot see the best."""
    project = Project(tmp_path_factory.mktemp("studies"))
    for name, data, more in (("alike", {}, {"max_bin": 200}), ("blind", {"drop": ["a"]}, {}), ("c", {}, {})):
        project.write(table(rows=800), SMALL_SPACE | more, data, name=name).run()
        (project.folder / f"{name}.yaml").write_text(project.config.read_text())
    return project


def evaluated(project, frame, *options):
    frame.to_csv(path := project.folder / "later.csv", index=False)
    return hpo("evaluate", project.study_folder / "model", path, "--format", "json", *options).json()


def digests(project):
    files = (
        path for path in (project.folder / "studies").rglob("*") if path.is_file() and "study.db-" not in path.name
    )
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def test_scores_totals_and_groups_are_those_of_the_predictions(studies):
    later, before = table(rows=3000, seed=1), digests(studies)
    found = evaluated(studies, later, "--by", "colour")
    chance, actual = studies.hpo("predict", studies.folder / "later.csv").csv()["proba_yes"], later["y"] == "yes"
    logloss = found["metrics"]["logloss"]
    assert logloss["score"] == pytest.approx(metrics.log_loss(actual, chance))
    assert logloss["constant"] == pytest.approx(metrics.log_loss(actual, [actual.mean()] * 3000))
    error = np.log(np.where(actual, chance, 1 - chance)).std() / np.sqrt(3000)
    assert np.ptp(logloss["interval"]) == pytest.approx(2 * 1.96 * error, rel=0.2)
    assert found["metrics"]["auc"]["score"] == pytest.approx(metrics.roc_auc_score(actual, chance))
    assert found["totals"] == {"yes": pytest.approx({"actual": actual.sum(), "predicted": chance.sum()})}
    by_colour = {
        value: metrics.log_loss(actual[rows], chance[rows]) for value, rows in later.groupby("colour").groups.items()
    }
    assert {group["value"]: group["metrics"]["logloss"]["score"] for group in found["by"]} == pytest.approx(by_colour)
    assert (found["verdict"]["outcome"], found["drift"], found["notices"]) == ("held", [], [])
    assert [group["rows"] for group in evaluated(studies, later, "--by", "a")["by"]] == pytest.approx([600] * 5, abs=2)
    assert studies.hpo("compare", studies.folder / "blind.yaml").status == 0 and digests(studies) == before


def test_a_broken_promise_and_the_columns_that_moved_are_named(studies):
    later = table(rows=1000, seed=2)
    found = evaluated(studies, later.assign(a=later["a"] + 1.5, colour=later["colour"].replace("red", "pink")))
    assert found["verdict"]["outcome"] == "worse"
    assert {drift["column"] for drift in found["drift"]} == {"a", "colour"}


def test_the_target_and_the_exposure_can_drift_and_weights_can_be_absent(project):
    frame = table("count").assign(t=np.linspace(0.5, 2, 300), w=2.0)
    folder = project.write(frame, data={"exposure": "t", "weight": "w"}).model(num_iterations=3)
    frame.assign(t=12 * frame["t"], y=frame["y"] + 3).drop(columns="w").to_csv("later.csv", index=False)
    found = hpo("evaluate", folder, "later.csv", "--format", "json").json()
    assert {drift["column"] for drift in found["drift"]} == {"t", "y"}
    assert found["weight"] is None and "lacks the study's weights" in found["notices"][0]


@pytest.mark.parametrize("rows", [1, 5, 30, 100])
def test_a_small_file_is_scored_and_its_noise_is_no_drift(studies, rows):
    for seed in range(1, 6):
        found = evaluated(studies, table(rows=rows, seed=seed))
        assert found["metrics"]["logloss"]["score"] > 0 and not found["drift"]
        assert (found["verdict"]["outcome"] == "unclear") >= (rows < 30)


def test_training_rows_are_noticed_and_a_missing_target_is_named(studies):
    found = evaluated(studies, table(rows=800))
    assert "100% of these rows equal a training row" in found["notices"][0] and found["verdict"]["outcome"] == "unclear"
    table().drop(columns="y").to_csv(path := studies.folder / "later.csv", index=False)
    assert "'y'" in studies.refusal("evaluate", path)


@pytest.mark.parametrize("on_a_file", [False, True])
def test_a_comparison_tells_a_worse_study_from_noise(studies, on_a_file):
    table(rows=500, seed=3).to_csv(path := studies.folder / "later.csv", index=False)
    others = [studies.folder / f"{name}.yaml" for name in ("blind", "alike")]
    found = studies.hpo("compare", *others, "--format", "json", *(["--data", path] if on_a_file else [])).json()
    first, blind, alike = found["studies"]
    assert "'blind' is worse than 'c'" in found["sentences"][0] and "'alike' cannot be told" in found["sentences"][1]
    assert blind["gain"] == pytest.approx(first["score"] - blind["score"])
    assert np.ptp(alike["gain_interval"]) < np.ptp(alike["interval"]) / 2


def test_studies_of_other_rows_are_not_compared_on_their_folds(studies, project):
    project.write(table(rows=800), SMALL_SPACE, seed=1, n_trials=1).run()
    assert "--data FILE" in project.refusal("compare", studies.folder / "blind.yaml")
    assert "Name two studies" in project.refusal("compare")


def test_studies_and_trials_are_listed_best_first(studies, monkeypatch):
    monkeypatch.chdir(studies.folder)
    verdicts = {one["study"]: one["verdict"]["tuned"] for one in hpo("status", "--format", "json").json()}
    listed = [line.split() for line in hpo("status").out.splitlines()[1:]]
    assert [line[0] for line in listed] == sorted(verdicts, key=verdicts.get)
    assert float(listed[0][2]) == pytest.approx(min(verdicts.values()), rel=1e-4)
    assert studies.hpo("trials").out.count("feature_fraction=") == 3
    scores = {trial["number"]: trial["score"] or np.inf for trial in studies.trials()}
    assert [int(line.split()[0]) for line in studies.hpo("trials").out.splitlines()[1:]] == sorted(
        scores, key=scores.get
    )
