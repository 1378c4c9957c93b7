"""The verdict says all that bears on it, wherever the results are shown."""

import html
import json

import lightgbm
import numpy as np
import pytest
from sklearn import metrics as sk
from support import hpo, table

from hpo_cli.evaluation.verdict import best_constant, predictions_of
from hpo_cli.results.overview import column_importances


def leaky():
    frame = table(rows=500)
    return frame.assign(refunded=(frame["y"] == "yes") ^ (np.arange(500) % 50 == 0), row_id=np.arange(500))


def test_a_leak_is_named_with_the_score_without_it_and_the_findings_are_everywhere(project):
    out = project.write(leaky(), metric="auc").run().out
    status = project.hpo("status", "--format", "json").json()
    assert [(each["topic"], each["columns"]) for each in status["findings"]] == [
        ("leak", ["refunded"]),
        ("id", ["row_id"]),
    ]
    (without,) = status["verdict"]["alternatives"]
    assert without["name"] == "without refunded" and 0.85 < without["score"] < 0.96 < status["verdict"]["tuned"]
    export, report = project.hpo("export").json(), html.unescape((project.study_folder / "report.html").read_text())
    assert export["findings"] == status["findings"] and "row_id" not in export["features"]
    assert json.loads((project.study_folder / "best.json").read_text()) == export
    for finding in status["findings"]:
        assert finding["text"] in out and finding["text"] in project.hpo("status").out
        assert report.index(finding["text"]) < report.index('id="verdict"')


def test_a_strong_column_that_others_stand_in_for_is_no_finding(project):
    frame = table("regression", 600)
    assert (
        project.write(frame.assign(y=frame["y"] + 9 * frame["a"], twin=frame["a"] + frame["b"] / 9))
        .objective()
        .findings
        == []
    )


def test_twin_leaks_are_named_together_and_once(project):
    frame = table(rows=600)
    spent = np.where(frame["y"] == "yes", 50 + 100 * frame["b"].abs(), 0) * (np.arange(600) % 60 > 0)
    objective = project.write(frame.assign(spent=spent, share=spent / (40 + frame["a"]))).objective()
    assert [(each.topic, each.columns) for each in objective.findings] == [("leak", ("spent", "share"))]
    (without,) = objective.problem.choices.alternatives
    assert without.name == "without spent, share" and without.score > 0.25


@pytest.mark.parametrize(("task", "noise"), [("binary", 0.5), ("regression", 0.2), ("regression", 1)])
def test_an_honest_main_predictor_is_no_leak(project, task, noise):
    frame = table(rows=1000)
    signal = frame["a"] + noise * np.random.default_rng(1).normal(size=1000)
    assert project.write(frame.assign(y=signal > 0.8 if task == "binary" else signal)).objective().findings == []


def test_a_text_that_states_the_outcome_is_a_leak(project):
    frame = table(rows=400)
    notes = [
        f"case {at} was {'refunded in full' if y == 'yes' else 'closed as usual'}" for at, y in enumerate(frame["y"])
    ]
    assert project.write(frame.assign(note=notes)).objective().findings[0].columns == ("note",)


def test_the_key_of_a_forecast_is_no_leak(project):
    shop, week = np.divmod(np.arange(1500), 50)
    frame = table("regression", 1500).assign(shop=[f"s{each}" for each in shop], week=week)
    assert project.write(frame.assign(y=frame["y"] + 100 * shop), cv={"time": "week"}).objective().findings == []


def test_importance_is_what_a_column_is_worth_on_unseen_rows(project):
    rng, frame = np.random.default_rng(1), table(rows=1500)
    frame["y"] = rng.random(1500) < 1 / (1 + np.exp(1.5 - 0.8 * frame["a"] + 0.6 * frame["b"]))
    eager = {"num_iterations": 60, "num_leaves": 16, "min_data_per_group": 5, "cat_smooth": 1}
    project.write(frame.assign(state=rng.integers(49, size=1500)), eager, data={"categorical": ["state"]}).run()
    with project.study() as study:
        worth = column_importances(study)
    booster = lightgbm.Booster(model_file=next((project.study_folder / "model").glob("*.txt")))
    assert booster.feature_importance("gain")[-1] > 0.2 * booster.feature_importance("gain").sum()
    assert set(list(worth)[:2]) == {"a", "b"} and worth["state"] < 0.05


@pytest.mark.parametrize("with_test", [False, True])
def test_the_gain_is_over_a_constant_where_that_beats_the_untuned_model(project, with_test):
    def weak(seed):
        frame = table(rows=900, seed=seed)
        return frame.assign(y=np.random.default_rng(seed + 9).random(900) < 1 / (1 + np.exp(1.5 - 0.6 * frame["a"])))

    weak(1).to_csv("test.csv", index=False)
    project.write(weak(0), data={"test": "test.csv"} if with_test else {}).run()
    verdict = project.hpo("status", "--format", "json").json()["verdict"]
    assert verdict["untuned"] > verdict["constant"] and verdict["gain_over"] == "constant"
    assert verdict["gain"] == pytest.approx(verdict["constant"] - verdict["tuned"])
    assert "Gain over the constant" in (project.study_folder / "report.html").read_text()


def test_ids_can_be_named_or_trained_on(project):
    assert "row_id" in project.write(leaky(), data={"ids": []}).problem().table.schema.names
    assert project.write(leaky(), data={"ids": ["a", "row_id"]}).problem().table.schema.names[0] == "b"


@pytest.mark.parametrize("with_test", [False, True])
def test_a_model_that_is_no_better_than_a_constant_says_so_first(project, with_test):
    def rare(seed):
        return table(rows=600, seed=seed).assign(y=np.random.default_rng(seed + 9).random(600) < 0.06)

    rare(1).to_csv("test.csv", index=False)
    verdict = project.write(rare(0), data={"test": "test.csv"} if with_test else {}).run().out.split("Verdict: ")[1]
    assert verdict.startswith("The model is no better than a constant") and "more than noise" not in verdict
    scored = rare(int(with_test))["y"]
    constant = project.hpo("status", "--format", "json").json()["verdict"]["constant"]
    assert constant == pytest.approx(sk.log_loss(scored, np.full(600, rare(0)["y"].mean())), rel=1e-6)


@pytest.mark.parametrize(
    ("keys", "oracle"),
    [
        ({}, sk.root_mean_squared_error),
        ({"metric": "mae"}, sk.mean_absolute_error),
        ({"metric": "rmsle"}, sk.root_mean_squared_log_error),
        ({"metric": "mape"}, sk.mean_absolute_percentage_error),
        ({"loss": {"name": "quantile", "alpha": 0.9}}, lambda y, p: sk.mean_pinball_loss(y, p, alpha=0.9)),
    ],
)
def test_no_constant_beats_the_best_one(project, keys, oracle):
    problem = project.write(table("positive"), **keys).problem()
    y, ours = problem.table.truth.y, predictions_of(best_constant(problem.table, problem.scorer), problem.table)
    assert oracle(y, ours) <= 1.001 * min(oracle(y, np.full(len(y), each)) for each in np.linspace(0.1, 3, 100))


def test_an_edited_config_is_not_served_the_old_study_until_a_restart(project):
    project.write(leaky()).run()
    before, predictions = project.trials(), project.hpo("predict", "train.csv").out
    project.write(leaky(), data={"drop": ["refunded"]})
    for command in (("predict", "train.csv"), ("export",), ("report",), ("trials",), ("fit",), ("oof",), ("run",)):
        message = project.refusal(*command)
        assert "no longer has the features 'refunded'" in message and "--restart" in message
    assert "data.drop was not set, and is now [refunded]" in project.hpo("status").out
    assert hpo("predict", project.study_folder, "train.csv").out == predictions
    assert "refunded" in hpo("export", project.study_folder).json()["features"]

    assert "kept as 'c-1'" in project.run("--restart").err
    assert "refunded" not in project.hpo("export").json()["features"]
    best = min((trial for trial in before if trial["score"]), key=lambda trial: trial["score"])
    assert project.trials()[0]["params"] == best["params"]
    assert hpo("trials", "studies/c-1", "--format", "json").json() == before
    assert hpo("predict", "studies/c-1", "train.csv").out == predictions
    assert "kept as 'c-2'" in project.run("--restart", "--trials", 1).err


def test_an_edit_is_noticed_without_the_table_and_a_new_budget_is_none(project):
    project.write().search()
    project.write(n_trials=50, workers=2)
    (project.folder / "train.csv").unlink()
    assert project.hpo("export").status == 0
    assert "metric was not set, and is now auc" in project.refusal("export", "--set", "metric=auc")


def test_a_restart_with_a_bad_config_moves_nothing(project):
    trials = project.write(storage="sqlite:///all.db").search()
    assert "no column 'nope'" in project.refusal("run", "--restart", "--set", "data.drop=nope")
    assert project.trials() == trials
    project.run("--restart", "--set", "seed=1")
    assert project.trials("c-1") == trials != project.trials()
