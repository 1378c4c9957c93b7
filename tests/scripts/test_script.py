"""`hpo run tune.py`. Python itself is the oracle."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import optuna
import pytest
from support import HPO, hpo, hpo_process, is_gone, wait_until

FEATURES = Path(__file__).parent / "samples" / "features.py"


def run(*arguments, **options):
    return subprocess.run([*HPO, "run", *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)


def test_a_script_gives_what_python_gives_however_often_it_is_killed(project, trials_in):
    for name in ("stock", "ours"):
        (project.folder / name).mkdir()
        shutil.copy(FEATURES, project.folder / name / "tune.py")
    stock = subprocess.run([sys.executable, "tune.py", "-x", "1"], cwd="stock", capture_output=True, check=True)
    kills = [7, 16, 28, 35]
    Path("ours/kill_at").write_text(" ".join(map(str, kills)))
    runs = [run("tune.py", "--", "-x", 1, cwd="ours") for _ in range(len(kills) + 1)]
    assert [done.returncode for done in runs] == [-signal.SIGKILL] * len(kills) + [0], runs[-1].stderr
    assert json.loads(runs[-1].stdout) == json.loads(stock.stdout)
    assert Path("ours/calls").stat().st_size == Path("stock/calls").stat().st_size + len(kills)
    assert [trial["state"] for trial in trials_in("ours/tune.py")] == ["complete"] * 12
    front = hpo("export", "ours/studies/tune.py/study-3").json()["pareto_front"]
    assert sorted(trial["trial"] for trial in front) == json.loads(stock.stdout)["front"]
    assert front[0].keys() == {"trial", "size", "loss"}


SPLIT = """
import os, signal, sys
import numpy as np
from helper import offset

if os.path.exists("old.db") and not os.path.exists("keep"):
    os.remove("old.db")
SPLIT = {split}

def objective(trial):
    x = trial.suggest_float("x", -5, 5)
    print("epoch 1 of", trial.number)
    trial.set_user_attr("split", SPLIT.tolist())
    if trial.number == 3 and os.path.exists("stop"):
        os.remove("stop")
        os.kill(os.getpid(), signal.{signal})
    if trial.number == 5:
        raise KeyError("five")
    return (x - offset()) ** 2

study = optuna.create_study(storage="sqlite:///old.db", study_name="first")
study.optimize(objective, n_trials=8, catch=KeyError)
print(type(study.sampler).__name__, study.best_value)
"""


def stopping(script, split, by):
    project = script(SPLIT.format(split=split, signal=by))
    Path("helper.py").write_text("def offset(): return 1\ndef unused(): return 1")
    Path("stop").touch()
    return project


def test_an_interrupted_script_resumes_on_the_same_split_and_a_finished_one_runs_afresh(script, trials_in):
    project = stopping(script, "np.random.permutation(50)", "SIGINT")
    assert run("tune.py").returncode == 130
    assert project.states() == ["complete"] * 3 + ["waiting"]
    Path("keep").touch()
    Path("helper.py").write_text("def offset(): return 1  # mended\ndef unused(): return 2")
    done = run("tune.py")
    best = project.hpo("export").json()["score"]
    assert done.stdout.splitlines()[-1] == f"AutoSampler {best}" and "Going on after 3 finished trials" in done.stderr
    trials = trials_in("tune.py")
    assert len({str(trial["user_attrs"]) for trial in trials}) == 1
    stored = optuna.load_study(study_name="first", storage="sqlite:///old.db").trials
    assert [(trial.params, trial.value) for trial in stored] == [(trial["params"], trial["score"]) for trial in trials]

    before = Path("old.db").read_bytes()
    Path("keep").unlink()
    log = project.hpo("logs", 5).out
    assert log.startswith("epoch 1 of 5\nTraceback") and 'raise KeyError("five")' in log and "hpo_cli" not in log
    assert all(project.hpo(command).status == 0 for command in ("status", "report"))
    assert "needs a config" in project.refusal("check") and Path("old.db").read_bytes() == before

    Path("keep").touch()
    assert "load_if_exists" in run("tune.py").stderr and trials_in("tune.py") == trials
    Path("keep").unlink()
    assert "starts afresh" in run("tune.py", "--trials", 2).stderr
    assert (len(trials_in("tune.py")), trials_in("studies/tune.py-1")) == (2, trials)


def test_a_killed_script_shows_as_killed_and_does_not_resume_on_other_data_or_code(script):
    project = stopping(script, "np.random.default_rng().permutation(50)", "SIGKILL")
    run("tune.py")
    assert project.hpo("status", "--format", "json").json()["run"] == "killed"
    refused = run("tune.py")
    assert refused.returncode == 2 and "would not compare: SPLIT" in refused.stderr
    assert project.states().count("complete") == 3
    Path("helper.py").write_text("def offset(): return 2")
    assert "helper.py has changed since the last run, so this run starts afresh" in run("tune.py").stderr


SKIPPING = """
import os, pathlib
for name, target in {"a": 1, "b": 2}.items():
    if not os.path.exists(name):
        def objective(trial):
            x = trial.suggest_int("x", 0, 2)
            if (name, trial.number) == ("b", 2) and not os.path.exists("stopped"):
                pathlib.Path("stopped").touch()
                raise KeyboardInterrupt
            return (x - target) ** 2
        sampler = optuna.samplers.GridSampler({"x": range(3)})
        study = optuna.create_study(study_name=name, storage="sqlite:///own.db", sampler=sampler)
        study.optimize(objective)
        print(name, study.best_parms, len(study.trials)) if name == "b" else pathlib.Path(name).touch()
"""


def test_a_resumed_script_may_skip_a_study_and_be_mended_after_its_search(script):
    script(SKIPPING)
    assert run("tune.py").returncode == 130
    assert "hpo resume tune.py" in run("tune.py").stderr
    script(SKIPPING.replace("best_parms", "best_params"))
    assert hpo_process("resume", "tune.py").out == "b {'x': 2} 3\n"


WORKERS = """
import multiprocessing, os, subprocess, sys, time
from concurrent.futures import ProcessPoolExecutor
import numpy as np
import hpo_cli

def square(x):
    return x * x

def objective(trial, data):
    x = trial.suggest_float("x", -5, 5)
    bend = BENDS[trial.suggest_categorical("bend", [0, 1])]
    trial.set_user_attr("seen", [float(data.sum()), os.environ["HPO_WORKER"], os.environ["CUDA_VISIBLE_DEVICES"]])
    subprocess.run(["echo", "from a child"])
    if trial.number == 1:
        saved = hpo_cli.trial_folder() / "x"
        if not saved.exists():
            saved.write_text(repr(x))
            os.kill(os.getppid(), 9)
            time.sleep(60)
        assert saved.read_text() == repr(x)
    if trial.number == 4:
        print(subprocess.Popen(["sleep", "600"]).pid, file=open("child", "w"), flush=True)
        time.sleep(600)
    if trial.number == 5:
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
            return pool.submit(square, x).result()
    trial.report(float(trial.number == 6), 0)
    if trial.should_prune():
        raise optuna.TrialPruned
    return bend(x) + (len(study.trials) <= trial.number) * 1e9

if __name__ == "__main__":
    BENDS = [lambda x: x * x, abs]
    data = np.random.rand(9)
    ended = []
    study = optuna.create_study(pruner=optuna.pruners.ThresholdPruner(upper=0.5), storage="sqlite:///own.db")
    study.optimize(lambda trial: objective(trial, data), 8, callbacks=[lambda _, trial: ended.append(trial.number)])
    print([trial.state.name for trial in study.trials], 7 in ended)
    import threading
    lock = threading.Lock()
    study.optimize(lambda trial: lock.locked(), 1)
"""


def test_workers_get_the_scripts_data_and_a_gpu_each_and_end_a_trial_that_hangs(script, trials_in):
    project = script(WORKERS)
    options = ("tune.py", "--set", "gpus=[0, 2]", "--set", "trial_timeout=3")
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "5,6,7"}
    assert run(*options, env=environment).returncode == -signal.SIGKILL
    done = run(*options, env=environment)
    states = ["COMPLETE"] * 4 + ["FAIL", "COMPLETE", "PRUNED", "COMPLETE"]
    assert done.stdout.strip() == f"{states} True", done.stderr
    assert done.returncode == 2 and "cannot be sent to a worker: TypeError: cannot pickle '_thread.lock'" in done.stderr
    trials = trials_in("tune.py")
    seen = [trial["user_attrs"]["seen"] for trial in trials]
    assert len({total for total, *_ in seen}) == 1 and {tuple(one[1:]) for one in seen} == {("0", "5"), ("1", "7")}
    assert max(trial["score"] or 0 for trial in trials) < 1e9
    assert "trial_timeout" in trials[4]["failure"] and project.hpo("logs", 0).out.endswith("from a child\n")
    wait_until(lambda: is_gone(int(Path("child").read_text())))


@pytest.mark.parametrize(
    ("source", "status", "said"),
    [
        ("import sys\nsys.exit(3)", 3, ""),
        ("optuna.create_study().optimize(lambda trial: 1 / 0, 3)", 1, "ZeroDivisionError: division by zero"),
    ],
)
def test_a_script_ends_as_python_would_end_it(script, source, status, said):
    script(source)
    done = run("tune.py")
    assert done.returncode == status and said in done.stderr


def test_a_script_in_the_background_is_told_why_it_failed(script):
    """A shell starts it with Ctrl-C ignored."""
    script("1 +")
    done = run("tune.py", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))
    assert done.returncode == 2 and "cannot load tune.py" in done.stderr


KILLED_BEFORE_ANY_CALLBACK = """
import logging, os, threading, time
import hpo_cli

has_ended = threading.Event()

class Stall(logging.Handler):
    def handle(self, line):  # Optuna logs between a trial's end and its callbacks
        if "FIRST" in os.environ and "Trial 0 finished" in line.getMessage():
            has_ended.set()
            time.sleep(60)

def objective(trial):
    os.write(1, f"{trial.number}\\n".encode())
    if "FIRST" in os.environ and trial.number == 1:
        has_ended.wait()
        trial.report(5.0, 0)
    if trial.number == 1:
        hpo_cli.trial_folder()
        if "FIRST" in os.environ:
            os.kill(os.getpid(), 9)
        trial.report(4.0, 1)
    return 0.0

study = optuna.create_study()
logging.getLogger("optuna").addHandler(Stall())
study.optimize(objective, 4, n_jobs=2)
print(len(study.trials), sorted(study.trials[1].intermediate_values.items()))
"""


def test_a_resumed_script_has_all_that_was_stored_since_the_last_callback(script):
    script(KILLED_BEFORE_ANY_CALLBACK)
    assert run("tune.py", env=os.environ | {"FIRST": "1"}).returncode == -signal.SIGKILL
    done = run("tune.py")
    assert sorted(done.stdout.splitlines()) == ["1", "2", "3", "4 [(0, 5.0), (1, 4.0)]"], done.stderr
