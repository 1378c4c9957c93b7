"""What each release stored. Each folder in formats/ is a project as that release left it, with its outputs."""

import json
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from support import ROOT, hpo

from hpo_cli.commands.plan import objective_for
from hpo_cli.config.load import load_config
from hpo_cli.data.table import learn_table
from hpo_cli.io.reading import read_file
from hpo_cli.model.folder import load_model
from hpo_cli.study.identity import identity_of

FORMATS = ROOT / "tests" / "formats"
SAMPLES = sorted(FORMATS.iterdir())


def name_of(path):
    return path.name


def restore(project, sample):
    shutil.copytree(sample, project.folder, dirs_exist_ok=True)
    project.study_folder.mkdir(parents=True)
    if (sample / "model").exists():
        shutil.copytree("model", project.study_folder / "model")
    if (sample / "token").exists():  # of a run that was killed
        shutil.copy("token", project.study_folder / ".token")
    with closing(sqlite3.connect(project.study_folder / "study.db")) as connection:
        connection.executescript((sample / "study.sql").read_text(encoding="utf-8"))
    return json.loads((sample / "outputs.json").read_text(encoding="utf-8"))


def model_of(trial):
    return json.dumps([trial["params"], trial.get("features"), trial.get("companion")], sort_keys=True)


def assert_it_explains_and_is_checked(project, then, is_before_3):
    is_a_number = "classes" not in then["export"]
    has_intervals = is_a_number and "select_features" not in project.config.read_text()
    answers = project.hpo(
        "predict", "train.csv", "--explain", "all", *(["--interval", 0.8] if has_intervals else [])
    ).csv()
    chances = answers.filter(like="proba_")
    expected = (
        answers["prediction"] if is_a_number else chances.max(axis=1) if chances.shape[1] > 2 else chances.iloc[:, 1]
    )
    assert list(answers["baseline"] + answers.filter(like="effect_").sum(axis=1)) == pytest.approx(list(expected))
    assert not has_intervals or (answers["lower"] <= answers["upper"]).all()
    assert not has_intervals or (answers["lower"] < answers["upper"]).mean() > 0.9
    found = project.hpo("evaluate", "train.csv", "--format", "json").json()
    assert found["verdict"]["expected"] == then["verdict"]["tuned"]
    assert any("earlier release" in notice for notice in found["notices"]) == is_before_3
    exported = project.hpo("export", "--format", "onnx", "-o", "m.onnx")
    assert exported.status == 0 or "cannot write sklearn" in exported.err or "free text" in exported.err


@pytest.mark.parametrize("sample", SAMPLES, ids=name_of)
def test_a_released_study_opens_whole_and_goes_on(project, sample):
    then = restore(project, sample)
    is_before_3 = sample.name < "3"
    assert project.trials() == then["trials"]
    assert project.hpo("export").json() == then["export"]
    assert project.hpo("report").status == 0
    verdict = project.hpo("status", "--format", "json").json()["verdict"]
    if (sample / "model").exists():
        for other in verdict["alternatives"]:
            assert other.pop("interval") is None
        assert verdict.items() >= then["verdict"].items()
        pd.testing.assert_frame_equal(project.hpo("predict", "train.csv").csv(), pd.read_csv("predictions.csv"))
        assert_it_explains_and_is_checked(project, then, is_before_3)
    else:
        assert verdict is None
    order = "Not reproducible as a whole" if is_before_3 or "objective" in sample.name else "Reproducible: seed 0"
    # Today's search may not come to the trials that an older release went on to, so one of those is asked for.
    scored = [trial for trial in then.get("continued", [])[len(then["trials"]) :] if trial["score"]]
    asked = [trial["params"] | ({"model": trial["model"]} if is_before_3 else {}) for trial in scored[:1]]
    assert order in project.run("--trials", 8, "--set", f"enqueue={json.dumps(asked)}").err
    trials, ended = project.trials(), [trial for trial in then["trials"] if trial["state"] != "running"]
    assert trials[: len(ended)] == ended
    assert len(trials) == 8 and {trial["state"] for trial in trials} <= {"complete", "pruned"}
    # Where the release itself went on to the same trial, it gave the same score, so no choice was made again.
    scores_then = {model_of(trial): trial["score"] for trial in then.get("continued", [])[len(ended) :]}
    again = [trial for trial in trials if trial["score"] and scores_then.get(model_of(trial))]
    assert [trial["score"] for trial in again] == pytest.approx([scores_then[model_of(trial)] for trial in again])
    assert again or not scores_then


@pytest.mark.parametrize("sample", [path.parent for path in sorted(FORMATS.glob("*/intervals.csv"))], ids=name_of)
def test_a_released_model_gives_the_same_intervals_on_new_rows(sample):
    predicted = hpo("predict", sample / "model", sample / "new.csv", "--interval", 0.8).csv()
    pd.testing.assert_frame_equal(predicted, pd.read_csv(sample / "intervals.csv"))


@pytest.mark.parametrize(
    ("sample", "folds", "columns", "loss", "classes"),
    [
        ("3-guesses", "3 folds grouped by 'shop'", ["a", "b", "note"], "squared_error", ()),
        ("3-mape", "3 shuffled folds", ["a", "b"], "squared_error", ()),
        ("3-balanced", "3 stratified folds", ["a", "b"], "logloss", ("high", "low", "mid")),
        ("3-killed", "3 stratified folds", ["a", "b"], "logloss", ("ok", "fraud")),
    ],
)
def test_a_released_study_keeps_its_folds_columns_loss_and_classes(project, sample, folds, columns, loss, classes):
    restore(project, FORMATS / sample)
    loaded = load_config(project.config)
    problem = objective_for(loaded.config, loaded.address, []).problem
    assert problem.folds.description == folds
    assert problem.table.schema.names == columns
    assert problem.loss.name == loss
    assert problem.table.schema.target.classes == classes
    with project.study() as study:  # these fingerprints are of each fold's rows, and of each column's values
        assert identity_of(problem)["folds"] == study.settings.identity["folds"]
        assert identity_of(problem)["table"] == study.settings.identity["table"]


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("*/fits/*")), ids=name_of)
def test_a_released_model_of_each_family_predicts_the_same(folder):
    predicted = hpo("predict", folder, folder.parent.parent / "train.csv").csv()
    pd.testing.assert_frame_equal(predicted, pd.read_csv(folder / "predictions.csv"))


def test_a_released_study_keeps_its_guesses_after_its_table_is_moved(project):
    restore(project, FORMATS / "3-guesses")
    shutil.move("train.csv", "moved.csv")
    project.config.write_text(project.config.read_text().replace("train.csv", "moved.csv"))
    assert project.hpo("predict", "moved.csv").status == 0
    assert "continue the study" in project.hpo("check").out


def test_a_released_study_cuts_a_listed_text_as_it_did():
    sample = FORMATS / "3-guesses"
    stored = load_model(sample / "model").schema
    config = load_config(sample / "c.yaml", {"data.text": ["note"]}).config
    cells = read_file(config.table.path, config.table)
    for schema, terms in ((stored, "words"), (None, "any_script")):
        columns = learn_table(cells, config.table, config.cv, None, [], stored=schema).schema.columns
        assert [column.terms for column in columns if column.name == "note"] == [terms]
