"""Samplers, pruners and the rules that end a search."""

import itertools

import lightgbm as lgb
import pytest
from support import SMALL_SPACE, choices, floats, ints, table, without_times

from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.search.ranking import by_proxy

SAMPLERS = ["auto", "tpe", "cmaes", "random", "grid"]
PRUNERS = ["paired", "asha", "hyperband", "median", "threshold", "none"]
STEPPED = {"num_leaves": ints(2, 8), "learning_rate": floats(0.2, 0.5, step=0.1), "n_estimators": 12}
BOUNDS = {"auc": {"lower": 0.7}, "rmse": {"upper": 2.0}}


def pruner_options(name, metric, **more):
    return {"name": name} | (BOUNDS[metric] if name == "threshold" else {}) | more


@pytest.mark.parametrize(("sampler", "pruner"), list(itertools.product(SAMPLERS, PRUNERS)))
def test_every_pair_works_and_resumes_exactly(project, sampler, pruner):
    metric = "auc" if (SAMPLERS.index(sampler) + PRUNERS.index(pruner)) % 2 else "rmse"
    frame = table("binary" if metric == "auc" else "regression", 120)
    keys = {"sampler": sampler, "pruner": pruner_options(pruner, metric), "metric": metric, "cv": {"folds": 3}}
    project.write(frame, STEPPED, **keys).search(n_trials=5)
    resumed = project.search(n_trials=13)
    best = (max if metric == "auc" else min)(trial["score"] for trial in resumed if trial["state"] == "complete")
    assert project.hpo("export").json()["score"] == best
    (project.study_folder / "study.db").unlink()
    assert without_times(project.search(n_trials=13)) == without_times(resumed)
    assert [trial["state"] in ("complete", "pruned") for trial in resumed] == [True] * 13


@pytest.mark.parametrize("metric", ["auc", "rmse"])
@pytest.mark.parametrize(
    ("pruner", "more"),
    [(name, {}) for name in PRUNERS[:-1]]
    + [(name, {"min_resource": 10}) for name in ("asha", "hyperband")]
    + [(name, {"n_warmup_steps": 20}) for name in ("median", "threshold")],
)
def test_pruners_stop_the_bad_trials_and_not_the_good(project, pruner, more, metric):
    space = {"min_data_in_leaf": choices(20, 5000), "n_estimators": 40, "num_leaves": 4}  # 5000 can never split
    frame = table("binary" if metric == "auc" else "regression")
    options = pruner_options(pruner, metric, **more)
    trials = project.write(frame, space, sampler="random", pruner=options, metric=metric, n_trials=20).search()
    assert {trial["params"]["min_data_in_leaf"] for trial in trials if trial["state"] == "pruned"} == {5000}
    assert all(trial["score"] is None for trial in trials if trial["state"] == "pruned")


def test_a_conditional_grid_visits_each_distinct_point_once(project):
    space = {"boosting": choices("gbdt", "dart"), "drop_rate": floats(0.1, 0.3, step=0.1, when={"boosting": "dart"})}
    trials = project.write(space=space | {"n_estimators": 5}, sampler="grid", n_trials=10).search()
    assert sorted(trial["params"].get("drop_rate", 0) for trial in trials) == [0, 0.1, 0.2, 0.3]


def test_a_grid_needs_steps(project):
    assert "a grid needs a step" in project.write(space=SMALL_SPACE, sampler="grid").refusal()


def test_cmaes_advances_under_pruning_and_names_what_it_cannot_model(project):
    space = SMALL_SPACE | {"extra_trees": choices(False, True), "max_bin": ints(9, 11, when={"extra_trees": True})}
    project.write(space=space, sampler={"name": "cmaes", "popsize": 4}, pruner="asha", n_trials=22)
    assert "Random sampling draws these: extra_trees, max_bin" in project.hpo("check").out
    assert sum(trial["state"] == "pruned" for trial in project.search()) > 8
    with project.study() as study:
        assert study.ledger.trials[-1].system_attrs["cma:generation"] >= 4


def test_the_untuned_default_is_an_opening_and_all_stay_in_the_users_space(project):
    defaults = lgb.LGBMClassifier().get_params()
    first = project.write(table(rows=1000), n_trials=3, companions=False).search()[2]["params"]
    assert (first["learning_rate"], first["num_leaves"]) == (defaults["learning_rate"], defaults["num_leaves"])
    own = project.write(space={"eta": floats(0.3, 0.4), "num_leaves": ints(3, 9, step=3)}, n_trials=12).search(
        name="own"
    )
    assert all(0.3 <= each["params"]["eta"] <= 0.4 and each["params"]["num_leaves"] in (3, 6, 9) for each in own)


def test_enqueued_sets_go_first_and_only_once(project):
    space = SMALL_SPACE | {"boosting": choices("gbdt", "goss"), "top_rate": floats(0.1, 0.5, when={"boosting": "goss"})}
    project.write(space=space, enqueue=[{"eta": 0.25, "num_leaves": 3}, {"top_rate": 0.125}]).run()
    project.run("--trials", 4)
    params = [trial["params"] for trial in project.trials()]
    assert (params[0]["learning_rate"], params[0]["num_leaves"]) == (0.25, 3)
    assert [each.get("top_rate") == 0.125 for each in params] == [False, True, False, False]


def test_start_from_takes_the_best_trials_that_fit(project):
    old = project.write(space={"num_leaves": ints(2, 9)}, sampler="grid", pruner="none", n_trials=8).search(name="old")
    project.config.with_name("old.yaml").write_text(project.config.read_text())
    project.write(table(seed=1), {"max_leaves": ints(5, 30)}, start_from="old.yaml", n_trials=5)
    assert "Starting from 5 trials of 'old'" in project.run().err
    fitting = [trial["params"]["num_leaves"] for trial in sorted(old, key=lambda trial: trial["score"])]
    assert [trial["params"]["max_leaves"] for trial in project.trials()] == [each for each in fitting if each >= 5]


def test_patience_stops_after_that_many_trials_with_no_gain(project):
    trials = project.write(space=SMALL_SPACE, patience=4, n_trials=200).search()
    assert len(trials) == project.hpo("export").json()["trial"] + 1 + 4


def test_one_failed_trial_stops_nothing(project, monkeypatch):
    calls, real = itertools.count(), CrossValidation.finish
    monkeypatch.setattr(CrossValidation, "finish", lambda self: 1 / 0 if next(calls) == 1 else real(self))
    trials = project.write(space=SMALL_SPACE, pruner="none").search()
    assert [trial["state"] for trial in trials] == ["complete", "failed", "complete", "complete"]
    assert trials[1]["failure"] == "division by zero"


@pytest.mark.parametrize(
    ("task", "keys", "cause"),
    [
        ("binary", {"space": SMALL_SPACE | {"max_bin_by_feature": [1, 1, 1]}}, "max_bin_by_feature"),
        ("count", {"space": {"eta": floats(1e9, 1e10), "n_estimators": 2}, "loss": "poisson"}, "not a finite number"),
    ],
)
def test_when_every_trial_fails_the_run_stops_early_with_the_first_cause(project, task, keys, cause):
    done = project.write(table(task), n_trials=100, **keys).hpo("run")
    assert done.status == 1
    assert cause in done.err
    assert [trial["state"] for trial in project.trials()] == ["failed"] * 5


def test_when_every_trial_is_pruned_the_run_says_so(project):
    done = project.write(pruner={"name": "threshold", "upper": 0.001}).hpo("run")
    assert (done.status, "Every trial was pruned" in done.err) == (1, True)


def test_accuracy_is_pruned_by_the_brier_score(project):
    by_brier = project.write(space=SMALL_SPACE, metric="brier", sampler="random", pruner="none").search(name="brier")
    by_accuracy = project.search(metric="accuracy")
    assert [trial["rounds"] for trial in by_accuracy] == [trial["rounds"] for trial in by_brier]
    with project.study() as study:
        proxies = [trial.score for trial in by_proxy(study.finished)]
    assert proxies == pytest.approx([1 - trial["score"] for trial in by_brier], abs=1e-6)
