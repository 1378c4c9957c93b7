"""One seed, one study: on any number of workers, in whatever order their trials end, and however often it is killed."""

import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from support import SMALL_SPACE, choices, floats, ints, require, table, wait_until, wide_table, without_times

from hpo_cli.config.names import PRUNERS, SAMPLERS
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.objectives.base import new_token
from hpo_cli.search.lag import Lag
from hpo_cli.study.queue import recover, requeue
from hpo_cli.workers import loop
from hpo_cli.workers.claiming import Claims

pytestmark = pytest.mark.real_workers

# The sleeps are not seeded, so that trials end in another order each time.
FUNCTION = """
import numpy, random, time

def f(params, report):
    score = {noise} + (params["x"] - 0.3) ** 2 + params["n"] / 50 + (params["kind"] == "b") / 20
    for step in range(1, 5):
        time.sleep(random.SystemRandom().random() ** 4 * {pause})
        if params["n"] == 7 and step == 2:
            raise ValueError("seven")
        report(score + 0.1 / step)
    return score
"""
OBJECTIVE = """
import random, time
import optuna

def f(trial):
    score = sum(trial.suggest_float(f"x{at}", -1, 1) ** 2 for at in range(trial.suggest_int("count", 2, 4)))
    if trial.number % 9 == 1:
        trial.set_user_attr("earlier", [trial.study.best_value, [other.state.name for other in trial.study.trials]])
    for step in range(3):
        time.sleep(random.SystemRandom().random() ** 4 * 0.01)
        trial.report(score + 0.1 / (step + 1), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return score
"""
NOISE = "(random.random() + numpy.random.rand()) / 100"
SPACE = {"x": floats(0, 1, step=0.125), "n": ints(1, 12), "kind": choices("a", "b")}
CLASSIC = {"name": "evolution", "scheme": "classic", "population": 8, "elitism": 1}
FUNCTION_CASES = [
    {"sampler": "auto", "pruner": "median", "enqueue": [{"x": 0.5}, {"n": 7}]},
    {"sampler": "tpe", "pruner": "asha"},
    {"sampler": "cmaes", "pruner": "hyperband"},
    {"sampler": "random", "pruner": {"name": "threshold", "upper": 0.3}, "patience": 9},
    {"sampler": "grid", "pruner": "none"},
    {"sampler": "gp", "pruner": "median", "n_trials": 19},
    {"sampler": "evolution", "pruner": "asha"},
    {"sampler": CLASSIC, "pruner": "median"},
]


def side_by_side(project, workers):
    """Workers as threads on the real database, which start far sooner than processes."""
    job = project.job(name="many")
    with ThreadPoolExecutor(workers) as threads:
        budget = replace(job.budget, workers=workers)
        list(threads.map(loop.search, [replace(job, token=new_token(), budget=budget) for _ in range(workers)]))
    return without_times(project.trials("many"))


def outputs(project):
    """All that a finished study gives, which is then cleared away."""
    found = {"trials": without_times(project.trials()), "export": project.hpo("export").json()}
    if (model := project.study_folder / "model").exists():
        found["predictions"] = project.hpo("predict", "train.csv").out
        found["model"] = {path.name: path.read_bytes() for path in model.iterdir()}
    shutil.rmtree(project.study_folder)
    return found


def test_the_cases_cover_every_sampler_and_pruner():
    def named(key):
        return {case[key] if isinstance(case[key], str) else case[key]["name"] for case in FUNCTION_CASES}

    assert (named("sampler"), named("pruner") | {"paired"}) == (set(SAMPLERS), set(PRUNERS))


@pytest.mark.parametrize("keys", FUNCTION_CASES, ids=str)
def test_a_function_has_the_same_trials_on_one_worker_and_on_sixteen(project, keys):
    require(keys["sampler"] != "gp" or find_spec("torch"), "PyTorch")
    project.write_function(FUNCTION.format(pause=0.01, noise=0), SPACE, **{"n_trials": 45, "parallelism": 7} | keys)
    alone = without_times(project.search())
    assert side_by_side(project, 16) == alone
    assert len(alone) > 10 and len({str(trial["params"]) for trial in alone}) > 8


@pytest.mark.parametrize("keys", [{}, {"sampler": "cmaes", "pruner": "asha"}], ids=str)
def test_an_optuna_objective_sees_the_same_study_on_any_number_of_workers(project, keys):
    project.write_objective(OBJECTIVE, n_trials=40, parallelism=5, **keys)
    alone = without_times(project.search())
    assert side_by_side(project, 6) == alone
    assert {trial["state"] for trial in alone} == {"complete", "pruned"}
    best, states = alone[19]["user_attrs"]["earlier"]
    assert best == min(trial["score"] for trial in alone[:19] if trial["state"] == "complete")
    assert states == [*(trial["state"].upper() for trial in alone[:19]), "RUNNING"]


def test_an_objective_that_reads_its_study_makes_way_for_a_trial_that_lost_its_worker(project):
    source = "def f(trial): return trial.suggest_float('x', 0, 1) + len(trial.study.trials)"
    job = project.write_objective(source, parallelism=2).job()
    with project.study() as study, ThreadPoolExecutor(1) as thread:
        Claims(job, study).next()
        search = thread.submit(loop.search, replace(job, token=new_token()))
        wait_until(lambda: project.states() == ["running"] * 2)
        recover(study, job.token, "killed")
        search.result(30)
    assert [int(trial["score"]) for trial in project.trials()] == [1, 2, 3]


def test_a_trial_that_once_outlasted_a_timeout_is_still_run_after_its_worker_dies(project):
    job = project.write_function("def f(params): return params['x']").job()
    with project.study() as study:
        Claims(job, study).next()
        requeue(study, job.token, outlasted=True)
    loop.search(job)
    assert project.states() == ["complete"] * 3


@pytest.mark.parametrize(
    "keys",
    [
        {"metric": "accuracy", "pruner": "none", "companions": "auto", "space": SMALL_SPACE, "n_trials": 45},
        {"select_features": True, "space": SMALL_SPACE},
        {"pruner": {"name": "median", "by": "rounds"}, "space": SMALL_SPACE},
    ],
    ids=["companions", "columns", "rounds"],
)
def test_a_table_has_the_same_trials_and_keeps_the_same_predictions(project, keys):
    project.write(wide_table(200, 3), **{"n_trials": 20, "cv": {"folds": 3}} | keys)
    alone = without_times(project.search())
    assert side_by_side(project, 5) == alone
    with project.study() as one, project.study("many") as many:
        np.testing.assert_equal(one.predictions, many.predictions)


def test_the_two_key_config_gives_the_same_model_on_three_workers_that_are_killed(project, spawn, monkeypatch):
    project.write(table("regression"))
    project.config.write_text("data: {path: train.csv, target: y}")
    assert "Reproducible: seed 0" in project.run("--trials", 24, "--workers", 1).err
    alone = outputs(project)
    process = spawn("run", "--trials", 24, "--workers", 2)
    wait_until(lambda: len(project.states()) > 6)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    assert "on 3 workers" in project.run("--trials", 24, "--workers", 3).err
    assert outputs(project) == alone


def test_four_workers_with_twenty_kills_equal_one_that_is_left_alone(project, spawn):
    project.write_function(FUNCTION.format(pause=0, noise=NOISE), SPACE, n_trials=90, parallelism=4).run()
    alone = outputs(project)
    # The same code but for its pauses, which are long enough to be killed in.
    project.write_function(FUNCTION.format(pause=0.2, noise=NOISE), SPACE, n_trials=90, workers=4)
    moments, process = random.Random(0), spawn("run")
    for kill, due in enumerate(sorted(moments.sample(range(2, 70), 20))):
        wait_until(lambda due=due: len(project.states()) >= due)
        assert process.poll() is None
        if kill % 7 == 3:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            process = spawn("run")
        else:
            with suppress(psutil.NoSuchProcess):
                moments.choice(wait_until(psutil.Process(process.pid).children)).kill()
    assert process.wait(60) == 0, process.stderr.read()
    with project.study() as study:
        assert sum(trial.kills + trial.interruptions for trial in study.trials()) >= 5
    assert outputs(project) == alone


def test_no_number_of_killed_runs_fails_a_trial(project):
    project.write_function("def f(params): return params['x']")
    alone = without_times(project.search(name="alone"))
    for _ in range(7):
        job = project.job()
        with project.study() as study:
            assert Claims(job, study).next().number == 0
            recover(study, job.token, "killed")
    assert "Runs keep being killed during trial 0" in project.run().err
    assert without_times(project.trials()) == alone


def test_patience_ends_the_search_at_the_trial_that_it_would_without_a_lag(project):
    project.write_function(
        FUNCTION.format(pause=0.02, noise=0),
        SPACE,
        sampler="random",
        pruner="none",
        patience=4,
        n_trials=99,
        parallelism=8,
    )
    assert side_by_side(project, 8) == without_times(project.search(reproducible=False))


@pytest.mark.parametrize(("reproducible", "at_once"), [(True, 10), (False, 14)])
def test_only_a_free_search_runs_ahead_of_the_trials_that_it_would_see(project, reproducible, at_once):
    source = """
    import pathlib, time

    def f(params):
        while not pathlib.Path("go").exists():
            time.sleep(0.01)
        return params["x"]
    """
    project.write_function(source, n_trials=20, parallelism=10, reproducible=reproducible).job(name="many")
    with ThreadPoolExecutor(1) as thread:
        search = thread.submit(side_by_side, project, 14)
        try:
            wait_until(lambda: len(project.trials("many")) >= at_once)
            time.sleep(0.3)
            assert len(project.trials("many")) == at_once
        finally:
            (project.folder / "go").touch()
    assert len(search.result()) == 20


def test_the_lag_only_ever_shows_more_and_ends_at_its_most():
    seen = [Lag().seen_by(number) for number in range(100)]
    assert seen == sorted(seen) and seen[:5] == [0, 0, 0, 1, 1] and seen[99] == 99 + 1 - 12


def test_parallelism_is_the_first_runs_workers_until_the_config_changes_it(project):
    def lags():
        with project.study() as study:
            return [trial.number + 1 - trial.seen for trial in study.trials()]

    project.write_function("def f(params): return params['x']")
    assert "with parallelism 2 " in project.run("--workers", 2, "--trials", 1).err
    assert "with parallelism 2 " in project.run("--workers", 1, "--trials", 4).err
    assert "its parallelism has changed" in project.run("--set", "parallelism=3", "--trials", 5).err
    assert "its parallelism has changed" in project.run("--trials", 6).err
    assert lags() == [1, 2, 2, 2, 3, 3]


def test_one_worker_has_no_lag(project):
    project.write_objective("def f(trial): return trial.suggest_float('x', 0, 1)", n_trials=12)
    assert without_times(project.search()) == without_times(project.search(name="free", reproducible=False))


def test_a_run_says_whether_it_is_reproducible(project):
    project.write_function("def f(params): return params['x']")

    def said(*settings):
        done = project.hpo("check", *(word for setting in settings for word in ("--set", setting)))
        return " ".join((done.out + done.err).split())

    assert "Reproducible: seed 0 with parallelism 1 " in said() and "at most" not in said()
    assert "Trials run 10 at a time at most" in said("workers=16", "n_trials=50", "parallelism=10")
    assert "Free-running, because there is a timeout" in said("timeout=9")
    assert "Free-running, because reproducible is false" in project.run("--set", "reproducible=false").err
    assert "because some trials ran freely" in said()
    assert "may give other trials, because some trials ran freely" in " ".join(project.hpo("status").out.split())
    assert "may give other trials" in (project.study_folder / "report.html").read_text()
    project.run("--set", "name=other")
    assert project.hpo("status", "--set", "name=other", "--format", "json").json()["not_reproducible"] is None
    assert "its sampler or pruner has changed" in project.run("--set", "name=other", "--set", "sampler=random").err
    assert "its sampler or pruner has changed" in said("name=other", "sampler=random")


@pytest.mark.parametrize(
    ("family", "values"),
    [
        (
            "lightgbm",
            {"num_iterations": 8, "bagging_fraction": 0.7, "feature_fraction_bynode": 0.7, "extra_trees": True},
        ),
        ("lightgbm", {"num_iterations": 8, "linear_tree": True}),
        ("catboost", {"iterations": 8}),
        ("random_forest", {"n_estimators": 4, "max_depth": 6}),
    ],
)
def test_spare_cpus_become_threads_only_where_the_model_stays_the_same(project, family, values):
    problem = project.write(table("regression", 20_000), cv={"shuffle": True}).problem()
    candidate = family_named(family).candidate(values, problem)
    one, five = (Trainers(problem.table, threads).fit(candidate) for threads in (1, 5))
    np.testing.assert_array_equal(one.predict(problem.table.inputs), five.predict(problem.table.inputs))
    assert family_named(family).is_same_on_any_threads and one.saved == five.saved


def test_lightgbm_is_the_same_on_any_threads_with_sparse_columns_too(project):
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(7000, 36)) * (rng.random((7000, 36)) < [1] * 6 + [0.12] * 30)).round(3)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.digitize(3 * x[:, 0] + x[:, 6:14].sum(axis=1), [-2, 2]))
    problem = project.write(frame, task="multiclass").problem()
    candidate = family_named("lightgbm").candidate({"num_iterations": 60, "learning_rate": 0.7}, problem)
    one, two = (Trainers(problem.table, threads).fit(candidate) for threads in (1, 2))
    assert one.saved == two.saved


def test_other_families_get_one_thread_unless_the_search_runs_freely(project, monkeypatch):
    monkeypatch.setattr("hpo_cli.workers.resources.thread_count", lambda workers, cells: 4)
    project.write()
    threads = [
        project.job(name=f"s{at}", **keys).threads
        for at, keys in enumerate(
            [{}, {"space": {"xgboost": "auto"}}, {"space": {"xgboost": "auto"}, "reproducible": False}]
        )
    ]
    assert threads == [4, 1, 4]
