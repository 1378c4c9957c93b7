"""What a `function` and an `objective` share: their file, its data and modules, and what long trials need."""

import textwrap
from pathlib import Path

import pytest
from support import wait_until

pytestmark = pytest.mark.real_workers

OBJECTIVE = """
import os
import optuna
TARGET = 0
SETTINGS = {}
def f(trial, target=0):
    return (trial.suggest_float("x", -5, 5) - TARGET - target) ** 2 + len(SETTINGS)
"""
SEARCH = "study = optuna.create_study()\nstudy.optimize(f, n_trials=10)\n"


def guarded(source):
    return 'if __name__ == "__main__":\n' + textwrap.indent(source, "    ")


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (SEARCH.replace("(f,", "(lambda t: f(t, 3),"), "something other than f"),
        (guarded("TARGET = 3\n" + SEARCH), "TARGET is set or used"),
        ("def main():\n    SETTINGS['a'] = 1\n    optuna.create_study().optimize(f)\n" + guarded("main()"), "SETTINGS"),
        (SEARCH.replace("study()", "study(direction='maximize')"), "not plainly to minimize"),
        (guarded(SEARCH.replace("study()", "study(pruner=optuna.pruners.WilcoxonPruner())")), "has no pruner"),
        ("s = optuna.samplers.TPESampler\n" + guarded("t = s(constraints_func=len)\n" + SEARCH), "constraints_func"),
        (SEARCH.replace("10)", "10, callbacks=[print])"), "has callbacks"),
        (SEARCH.replace("\n", "\nstudy.enqueue_trial({})\n", 1), "has no enqueue"),
        ("import sys\ndef f(trial): return sys.offset\n" + guarded("sys.offset = 5\n" + SEARCH), "sys is set"),
        ("os.remove('old.db')\n" + SEARCH, "line 8 deletes files"),
    ],
)
def test_a_script_whose_problem_may_be_another_is_refused_before_it_is_run(project, rest, cause):
    Path("old.db").touch()
    project.write_objective(OBJECTIVE + rest)
    assert cause in project.hpo("check").out
    refusal = project.refusal("run")
    assert cause in refusal and "hpo run own.py" in refusal and Path("old.db").exists()


def test_a_plain_script_runs_and_only_code_that_can_run_may_not_change(project):
    source = "from model import score\nSIZES = [0, 1]\ndef plot(): ...\n"
    source += "def f(trial): return score(trial.suggest_float('x', *SIZES))\n"
    search = "import optuna\n" + guarded(
        "print(len(SIZES))\n" + SEARCH.replace("\n", "\nstudy.set_metric_names(['gap'])\n", 1)
    )
    Path("model.py").write_text("def score(x): return x\ndef other(): return 1")
    project.write_objective(source + search, enqueue=[{"xx": 1}])
    assert "enqueue has 'xx', which no trial asked for. Did you mean 'x'?" in project.run().err
    assert project.hpo("export").json()["metric"] == "gap"
    Path("model.py").write_text("def score(x): return x  # the same\ndef other(): return 2")
    assert (
        project.write_objective(source.replace("...", "print()") + search.replace("10", "9")).hpo("check").status == 0
    )
    Path("model.py").write_text("def score(x): return -x")
    assert "the code in model.py has changed" in project.refusal("run")


def test_all_workers_get_one_split_or_the_run_is_refused(project):
    source = """
    import argparse, numpy as np, pathlib, os, time
    argparse.ArgumentParser().parse_args()
    SPLIT = np.random.permutation(99)
    def f(trial):
        pathlib.Path(os.environ["HPO_WORKER"]).touch()
        while not (os.path.exists("0") and os.path.exists("1")):
            time.sleep(0.01)
        return float(SPLIT @ np.arange(99))
    """
    project.write_objective(source, workers=2).run()
    assert len({trial["score"] for trial in project.trials()}) == 1
    project.write_objective(source.replace("random.perm", "random.default_rng().perm"), workers=2, name="other")
    assert "other data in SPLIT" in project.refusal("run")


def test_the_trial_behaves_as_optunas_and_the_code_may_start_processes(project):
    source = """
    import copy, multiprocessing, pickle
    from concurrent.futures import ProcessPoolExecutor
    import joblib, numpy as np

    def same(value):
        return value

    def f(trial):
        share = trial.suggest_categorical("share", [1, 0.5, 1.0])
        options = trial.suggest_categorical("options", [{"a": 1}])
        assert trial.params == {"share": share, "options": options} == pickle.loads(pickle.dumps(trial)).params
        copy.deepcopy(trial).report(1, 0)
        trial.storage.set_trial_system_attr(trial._trial_id, "scores", np.ones(2))
        if trial.number == 0:
            with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
                assert [pool.submit(same, 1).result()] == joblib.Parallel(2)([joblib.delayed(same)(1)])
        return {"1": 3, "0.5": 2, "1.0": 1}[repr(share)]
    """
    project.write_objective(source).run()
    assert sorted(trial["score"] for trial in project.trials()) == [1, 2, 3]
    assert repr(project.hpo("export").json()["params"]["share"]) == "1.0"
    with project.study() as study:
        assert study.trial(0).reports == {0: 1}


def test_a_hung_trial_is_named_and_a_trial_timeout_ends_it(project, spawn):
    source = """
    import time, hpo_cli

    def f(trial):
        x = trial.suggest_float("x", 0, 1)
        print("loading", trial.number)
        if trial.number == 2:
            with (hpo_cli.trial_folder() / "tries").open("a") as tries:
                print(x, file=tries)
            time.sleep(600)
        return x / (trial.number != 3)
    """
    project.write_objective(source, n_trials=4, reproducible=False, sampler="random")
    process = spawn("run")
    status = wait_until(lambda: (done := project.hpo("status")).status == 0 and "far longer" in done.out and done.out)
    assert "A run is live." in status and "Trial 2 is taking" in status
    assert project.hpo("logs", 2).out == "loading 2\n"
    process.kill()
    process.wait()
    assert "Its run was killed" in project.hpo("status").out
    project.run("--set", "trial_timeout=0.5")
    trials = project.trials()
    assert [trial["state"] for trial in trials] == ["complete"] * 2 + ["failed"] * 2 + ["complete"] * 2
    assert (project.study_folder / "trials/2/tries").read_text() == f"{trials[2]['params']['x']}\n" * 2
    assert "return x / (trial.number != 3)" in project.hpo("logs", 3).out
    assert project.hpo("status", "--format", "json").json()["run"] is None


def test_waiting_for_earlier_trials_does_not_count_towards_a_trial_timeout(project):
    source = "import time\ndef f(trial):\n    trial.study.trials\n    time.sleep(0.8)\n    return 1"
    project.write_objective(source, workers=3, trial_timeout=1.8).run()
    assert project.states() == ["complete"] * 3


def test_the_first_failure_shows_its_traceback(project):
    done = project.write_function("def f(params):\n    return params['y']").hpo("run")
    assert done.err.count("Traceback") == 1 and "line 2, in f" in done.err
