"""Objectives in the style of Optuna's examples, and studies that Optuna itself made."""

import json
from pathlib import Path

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage
from support import SMALL_SPACE, table, wait_until, without_times

from hpo_cli.config.address import parse_address

LIGHTGBM = """
import lightgbm as lgb
import numpy as np
from optuna_integration import LightGBMPruningCallback

x = np.random.default_rng(0).normal(size=(300, 4))


def f(trial):
    params = {"objective": "binary", "metric": "auc", "verbosity": -1, "num_threads": 1}
    params["num_leaves"] = trial.suggest_int("num_leaves", 2, 16)
    params["min_data_in_leaf"] = trial.suggest_int("min_data_in_leaf", 2, 110)
    data, pruning = lgb.Dataset(x, x[:, 0] * x[:, 1] + x[:, 2] > 0), LightGBMPruningCallback(trial, "auc")
    scores = lgb.cv(params, data, 8, nfold=3, callbacks=[pruning])["valid auc-mean"]
    trial.set_user_attr("rounds", np.int64(len(scores)))
    trial.set_user_attr("threshold", [0.3, float("nan")])
    return scores[-1]
"""
NETWORK = """
import os, time
import numpy as np
import optuna


def f(trial):
    rng = np.random.default_rng(0)
    hidden = x = rng.normal(size=trial.suggest_categorical("shape", [(80, 3), (80, 2)]))
    bend = trial.suggest_categorical("bend", [np.tanh, np.sin])
    for layer in range(trial.suggest_int("layers", 1, 3)):
        units = trial.suggest_int(f"units_{layer}", 2, 32, log=True)
        hidden = bend(hidden @ rng.normal(size=(hidden.shape[1], units)))
    weights, rate = np.zeros(hidden.shape[1]), trial.suggest_float("rate", 1e-3, 0.1, log=True)
    for epoch in range(5):
        errors = hidden @ weights - x[:, 0]
        weights -= rate * hidden.T @ errors / len(x)
        trial.report(float(errors @ errors), epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    if trial.number >= 12 and os.path.exists("hang"):
        os.rename("hang", "hanging")
        time.sleep(600)
    return errors @ errors
"""


def stock(objective, trials=12, name="old", **options):
    study = optuna.create_study(
        storage="sqlite:///old.db", study_name=name, sampler=optuna.samplers.RandomSampler(0), **options
    )
    study.optimize(objective, trials, catch=ZeroDivisionError)
    return study


def test_lightgbm_cv_with_a_pruning_callback(project):
    trials = project.write_objective(LIGHTGBM, direction="maximize", n_trials=14).search()
    export = project.hpo("export").json()
    assert {trial["state"] for trial in trials} == {"complete", "pruned"}
    assert export["user_attrs"] == {"rounds": 8, "threshold": [0.3, None]}
    theirs = optuna.load_study(study_name="c", storage=f"sqlite:///{project.study_folder / 'study.db'}").best_trial
    assert (theirs.params, theirs.value, theirs.user_attrs["rounds"]) == (export["params"], export["score"], 8)
    assert list(theirs.intermediate_values) == list(range(8))


@pytest.mark.parametrize("keys", [{}, {"sampler": "cmaes", "pruner": "asha"}, {"pruner": "hyperband"}])
def test_a_study_that_is_stopped_and_resumed_equals_an_uninterrupted_one(project, keys):
    whole = project.write_objective(NETWORK, n_trials=24, **keys).search(name="whole")
    project.search(n_trials=13)
    assert without_times(project.search()) == without_times(whole)
    assert all(len(trial["params"]) == 4 + trial["params"]["layers"] for trial in whole)
    assert len({json.dumps(trial["params"]) for trial in whole}) == 24


def test_a_kill_in_the_middle_of_a_trial_changes_nothing(project, spawn):
    whole = project.write_objective(NETWORK, n_trials=30).search(name="whole")
    (project.folder / "hang").touch()
    process = spawn("run")
    wait_until((project.folder / "hanging").exists)
    process.kill()
    process.wait()
    project.run()
    assert without_times(project.trials()) == without_times(whole)
    assert '"units_1"' in (project.study_folder / "report.html").read_text(encoding="utf-8")


def test_two_objectives_on_two_workers_give_optunas_front(project):
    source = """
    def f(trial):
        x, y = trial.suggest_float("x", 0, 5), trial.suggest_float("y", 0, 3)
        trial.set_constraint("not too small", 1 - x)
        return x**2 + y**2, -((x - 5) ** 2) - (y - 5) ** 2
    """
    project.write_objective(source, direction=["minimize", "maximize"], n_trials=25, workers=2).run()
    theirs = optuna.load_study(study_name="c", storage=f"sqlite:///{project.study_folder / 'study.db'}")
    front = {trial["trial"] for trial in project.hpo("export").json()["pareto_front"]}
    assert len(theirs.trials) == 25 and front == {trial.number for trial in theirs.best_trials}
    assert any(trial.get("feasible") is False for trial in project.trials())


def test_odd_results_and_preset_values(project):
    source = """
    def f(trial):
        x = trial.suggest_int("x", 0, 5)
        assert trial.number != 5 or (trial.study.best_value, trial.study.stop()) == (4, None)
        return [x, float("inf"), float("nan"), None, (1, 2), x, x][trial.number]
    """
    trials = project.write_objective(source, n_trials=4, enqueue=[{"x": 4}, {"x": 9}]).search()
    assert [trial["state"] for trial in trials] == [
        "complete",
        "pruned",
        "failed",
        "failed",
        "failed",
        "complete",
        "complete",
    ]
    assert trials[0]["score"] == 4 and trials[1]["params"]["x"] <= 5 and "x" in trials[2]["params"]
    assert "2 scores, and the config has 1 direction" in trials[4]["failure"]


@pytest.mark.parametrize(
    ("source", "keys", "message"),
    [
        ("def f(trial, rows): ...", {}, "functools.partial"),
        ("import optuna\nstudy = optuna.create_study()\ndef f(trial): ...", {}, "opens a study on line 2"),
        ("def f(trial): ...", {"space": {"x": 1}}, "draws its own parameters"),
        ("def f(trial): ...", {"sampler": "grid"}, "must know the space"),
        ("def f(trial): ...", {"direction": None}, "minimize or maximize"),
    ],
)
def test_what_cannot_run_is_refused(project, source, keys, message):
    assert message in project.write_objective(source, **keys).refusal()


def test_an_objectives_history_is_imported_once_and_ranked(project):
    source = "def f(trial):\n    trial.set_user_attr('note', 'mine')\n"
    source += "    return trial.suggest_float('x', 0, 1) / (trial.number != 3)"
    exec(source, names := {})
    old = stock(names["f"])
    old.enqueue_trial({"x": 0.5})
    stock(names["f"], 1, "other")
    project.write_objective(source, n_trials=12, direction="maximize")
    assert "'old', 'other'" in project.refusal("import", "--from", "old.db")
    assert "was to minimize" in project.refusal("import", "--from", "old.db", "--study", "old")
    assert not project.study_folder.exists()
    project.write_objective(source.replace("'mine'", "unknown"), n_trials=12)
    before = Path("old.db").read_bytes()
    for count in (12, 0):
        assert f"Imported {count} new" in project.hpo("import", "--from", "old.db", "--study", "old").out
    assert Path("old.db").read_bytes() == before
    export = project.hpo("export").json()
    assert (export["params"], export["score"], export["user_attrs"]) == (
        old.best_params,
        old.best_value,
        {"note": "mine"},
    )
    assert project.hpo("report").status == 0 and project.states()[-1] == "waiting"
    assert [trial["state"] for trial in project.search()[12:]] == ["failed"] * 5
    trials = project.write_objective(source, n_trials=12).search()
    assert (trials[3]["state"], trials[-1]["state"], len(trials)) == ("failed", "complete", 18)


@pytest.mark.parametrize("by_import", [True, False])
def test_a_tables_history_only_seeds_its_search(project, by_import):
    def objective(trial):
        trial.suggest_float("lambda_l1", 0, 1)
        return 1e-6 * trial.suggest_int("num_leaves", 2, 64) * trial.suggest_float("colsample_bytree", 0.5, 1)

    best = stock(objective).best_params
    project.write(table(), SMALL_SPACE, **{} if by_import else {"start_from": "sqlite:///old.db"})
    if by_import:
        assert "left out: lambda_l1" in project.hpo("import", "--from", "sqlite:///old.db").err
        assert all(project.hpo(command).status == 0 for command in ("status", "trials", "report"))
    project.run()
    first, *others = project.trials()
    assert (
        first["params"].items()
        >= {"num_leaves": min(16, best["num_leaves"]), "feature_fraction": best["colsample_bytree"]}.items()
    )
    assert sum(trial["state"] == "imported" for trial in others) == 12 * by_import
    assert project.hpo("export").json()["score"] > 0.1


def test_a_journal_is_imported_with_its_constraints(project):
    storage = JournalStorage(JournalFileBackend("old.log"))
    with pytest.warns(FutureWarning):
        sampler = optuna.samplers.TPESampler(seed=0, constraints_func=lambda trial: [0.5 - trial.params["x"]])
    old = optuna.create_study(storage=storage, sampler=sampler)
    old.optimize(lambda trial: trial.suggest_float("x", 0, 1), 8)
    project.write_objective("def f(trial): ...").hpo("import", "--from", "old.log")
    assert project.hpo("export").json()["score"] == old.best_value > min(trial.value for trial in old.trials)


def test_a_url_may_name_any_driver():
    assert parse_address("postgresql+psycopg2://me@db/studies", Path(), ()).url == "postgresql://me@db/studies"


def test_a_stock_study_in_the_way_points_to_import(project):
    stock(lambda trial: trial.suggest_float("z", 0, 1), 2, "c")
    assert "hpo import" in project.write(storage="sqlite:///old.db").refusal("status")
    assert "no parameter of 'c'" in project.write().refusal("import", "--from", "old.db")
    assert "is no SQLite database" in project.refusal("import", "--from", "train.csv")


def test_a_studys_attributes_last_from_trial_to_trial_in_a_worker(project):
    source = """
        def f(trial):
            count = trial.study.user_attrs.get("count", 0)
            trial.study.set_user_attr("count", count + 1)
            return count
    """
    assert [trial["score"] for trial in project.write_objective(source).search()] == [0, 1, 2]
