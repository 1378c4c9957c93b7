"""Choosing columns, families and trade-offs."""

import json
import sqlite3
from contextlib import closing
from importlib.util import find_spec

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from support import SMALL_SPACE, choices, floats, hpo, ints, require, wide_table

import hpo_cli

LINEAR = "sklearn.linear_model.LogisticRegression"


def write_families(project, frame=None, **keys):
    project.write(frame, **keys)
    spaces = {"lightgbm": {"num_leaves": choices(2, 8)}, LINEAR: {"C": choices(0.1, 1)}}
    project.config.write_text(f"{project.config.read_text()}space: {json.dumps(spaces)}\n")
    return project


def test_the_model_needs_only_the_columns_that_were_kept(project):
    frame = wide_table(600)
    project.write(frame, SMALL_SPACE, select_features=True, keep=["N3"], n_trials=20, ensemble=False).run()
    best = project.hpo("export").json()
    assert {"a", "b", "n3"} <= set(best["features"]) and len(best["features"]) < 8
    assert all("n3" in trial["features"] for trial in project.trials())
    rows = frame[best["features"]].copy()
    predicted = hpo_cli.load_model(project.study_folder / "model").predict_proba(rows)[:, 1]
    for name, levels in best["columns"].get("categories", {}).items():
        rows[name] = pd.Categorical(rows[name], levels)
    plain = lgb.train(best["params"] | {"verbosity": -1}, lgb.Dataset(rows, frame["y"] == best["classes"][1]))
    assert predicted == pytest.approx(plain.predict(rows))
    frame[[*best["features"], "y"]].to_csv("newer.csv", index=False)
    for arguments in ([], ["--data", "newer.csv"]):
        folder = project.hpo("fit", *arguments).out.strip()
        assert hpo("predict", folder, "newer.csv").csv()["proba_yes"].to_numpy() == pytest.approx(predicted)
    assert project.hpo("oof").csv()["fold"].count() == 500


def test_rows_set_aside_have_no_say_in_the_search(project):
    frame = wide_table()
    project.write(frame, SMALL_SPACE, select_features=True, n_trials=8)
    aside, first = project.problem().folds.holdout.valid, project.search()
    frame.loc[aside, ["a", "n0"]] = frame.loc[aside, ["n0", "a"]].to_numpy()
    second = project.write(frame, SMALL_SPACE, select_features=True, n_trials=8).search(name="other")
    assert [(each["features"], each["score"]) for each in first] == [
        (each["features"], each["score"]) for each in second
    ]


def test_columns_chosen_on_noise_get_no_flattering_verdict(project):
    frame = wide_table(noise=60).assign(y=np.random.default_rng(5).permutation(300) % 2)
    project.write(frame, SMALL_SPACE, select_features=True, metric="auc", n_trials=25).run()
    status = project.hpo("status", "--format", "json").json()
    verdict = status["verdict"]
    assert status["best"]["score"] > 0.58
    assert verdict["method"] == "holdout"
    assert verdict["tuned_interval"][0] < 0.5 and verdict["gain_interval"][0] < 0
    project.run("--set", "name=all", "--set", "cv.holdout=false", "--trials", 2)
    assert project.hpo("status", "--format", "json", "--set", "name=all").json()["verdict"]["tuned"] is None


@pytest.mark.parametrize("sampler", ["tpe", "cmaes", "random", "grid", "gp", "evolution"])
def test_every_sampler_searches_families_and_columns(project, sampler):
    require(sampler != "gp" or find_spec("torch"), "PyTorch")
    trials = write_families(
        project, wide_table(), sampler=sampler, select_features=True, pruner="asha", n_trials=13
    ).search()
    assert {trial["state"] for trial in trials} <= {"complete", "pruned"}
    assert {(trial["model"], *trial["params"]) for trial in trials} == {("lightgbm", "num_leaves"), (LINEAR, "C")}
    assert min(trial["n_features"] for trial in trials) < 12


def test_gp_draws_true_integers_and_finds_the_optimum(project):
    require(find_spec("torch"), "PyTorch")
    source = "def f(p):\n    return (p['n'] - 7) ** 2 / 100 + (p['x'] - 0.1) ** 2 + (p['kind'] != 'b')"
    space = {"n": ints(1, 20), "x": floats(1e-3, 1, log=True), "kind": choices("a", "b")}
    trials = project.write_function(source, space, sampler="gp", n_trials=18).search()
    assert all(type(trial["params"]["n"]) is int for trial in trials)
    assert min(trial["score"] for trial in trials) < 0.025


def test_an_ensemble_may_mix_families(project):
    frame = wide_table(600, noise=25)
    slope = frame.filter(regex="^n").sum(axis=1)  # which a line sees best; only trees see the notch
    frame["y"] = np.where((slope > 1) | (frame["b"].abs() < 0.06), "yes", "no")
    write_families(project, frame, sampler="grid", pruner="none", n_trials=4).run()
    model = hpo_cli.load_model(project.study_folder / "model")
    assert {member.family for member in model.members} == {"lightgbm", LINEAR}
    assert (model.predict(frame) == frame["y"]).mean() > 0.8


def test_a_mask_is_one_stored_value(project):
    project.write(
        wide_table(60, noise=500), {"n_estimators": 2}, select_features=True, sampler="random", n_trials=2
    ).search()
    with closing(sqlite3.connect(project.study_folder / "study.db")) as connection:
        assert sum(line.startswith('INSERT INTO "trial_') for line in connection.iterdump()) < 50


@pytest.mark.parametrize("cost", ["n_features", "predict_time"])
def test_the_front_holds_just_the_trials_that_none_beats(project, cost):
    project.write(wide_table(), SMALL_SPACE, pareto=["auc", cost], n_trials=14).run()
    points = {each["number"]: (-each["score"], each["objectives"][cost]) for each in project.trials()}
    unbeaten = {
        p for p in points.values() if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points.values())
    }
    export = project.hpo("export").json()
    front = [each["trial"] for each in export["pareto_front"]]
    assert [points[number] for number in front] == sorted(unbeaten)
    assert export["trial"] == front[0]
    assert export["pick"] in project.hpo("status").out
    picked = project.hpo("export", "--trial", front[-1]).json()
    assert cost != "n_features" or len(picked["features"]) == points[front[-1]][1] == 1


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"keep": ["a"]}, "without select_features"),
        ({"select_features": True, "keep": ["y"]}, "is not a feature"),
        ({"select_features": True, "space": {"interaction_constraints": [[0, 1]]}}, "features' positions"),
        ({"pareto": ["auc"]}, "2 to 4"),
        ({"pareto": ["auc", "n_features"], "pruner": "asha"}, "may lead in another"),
    ],
)
def test_what_cannot_work_is_refused(project, keys, expected):
    assert expected in project.write(**keys).refusal()


def test_other_columns_to_keep_are_another_study(project):
    project.write(select_features=True, n_trials=1).search()
    assert "keep was not set, and is now [a]" in project.refusal("run", "--set", "keep=[a]")


def test_a_slow_estimator_makes_way_for_another_family(project):
    slow = {"solver": "lbfgs", "hidden_layer_sizes": [200] * 4, "max_iter": 10**6, "max_fun": 10**7, "tol": 0}
    project.write(wide_table(5000).assign(y=np.arange(5000) % 2), n_trials=1, timeout=20, sampler="random")
    project.run("--set", f"space={json.dumps({'sklearn.neural_network.MLPClassifier': slow, LINEAR: {}})}")
    assert {trial["state"] for trial in project.trials() if trial["model"] != LINEAR} == {"waiting"}
    assert hpo("export", project.study_folder).json()["model"] == LINEAR
