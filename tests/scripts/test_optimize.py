"""`hpo_cli.optimize`."""

import functools
import math
import signal
import sys
import time
import uuid
from pathlib import Path

import cloudpickle
import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from support import hpo

import hpo_cli
from hpo_cli.objectives.inputs import changed, inputs_of
from hpo_cli.scripts.record import Record

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.filterwarnings("ignore:Choices for a categorical")]


class Distance:
    def __init__(self, target):
        self.target = target
        self.calls = 0

    def __call__(self, trial):
        self.calls += 1
        return distance(self.target, trial)


def distance(target, trial):
    shape = trial.suggest_categorical("shape", [(1, 2), (3,)])
    trial.set_user_attr("weights", np.ones(2))
    return float(np.mean((trial.suggest_float("x", -5, 5) - target) ** 2)) + len(shape)


def closure(target):
    return lambda trial: distance(target, trial)


def summary(study):
    return [(trial.state, trial.params, trial.value) for trial in study.trials]


@pytest.mark.parametrize("kind", [Distance, closure, lambda target: functools.partial(distance, target)])
def test_the_same_call_goes_on_to_the_total_and_other_data_is_refused(kind):
    stock = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=4))
    stock.optimize(objective := kind(np.arange(3)), 9)
    for total in (3, 9, 9):
        sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=4)
        study = hpo_cli.optimize(objective, name="mine", n_trials=total, sampler=sampler)
    assert type(study) is optuna.Study and summary(study) == summary(stock)
    assert study.best_params["shape"] == (3,) and study.best_trial.user_attrs["weights"].shape == (2,)
    assert hpo("export", "studies/mine").json()["score"] == study.best_value
    with pytest.raises(hpo_cli.InputError, match="had other inputs"):
        hpo_cli.optimize(kind(np.arange(1, 4)), name="mine", n_trials=12)
    assert len(hpo_cli.optimize(kind(2), name="mine", n_trials=2, restart=True).trials) == 2
    assert len(hpo("trials", "studies/mine-1", "--format", "json").json()) == 9


@pytest.mark.parametrize(
    ("first", "second"),
    [(3, 4), (pd.Series([1, 2]), pd.Series([2, 1])), (pd.DataFrame({"a": [1]}), pd.DataFrame({"a": [2]}))],
)
def test_another_setting_or_frame_is_noticed(first, second):
    hpo_cli.optimize(closure(first), n_trials=1)
    hpo_cli.optimize(closure(first), n_trials=2)
    with pytest.raises(hpo_cli.InputError, match=": target"):
        hpo_cli.optimize(closure(second), n_trials=3)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Ridge(1), Ridge(100)),
        ("sales_2023", "sales_2024"),
        (np.mean, np.median),
        (["a"], ["a", "b"]),
        ({"a": 1}, {"b": 1}),
        ({1}, {2}),
        (np.int64(1), np.int64(2)),
    ],
)
def test_inputs_differ_where_a_setting_does(first, second):
    assert changed(inputs_of(closure(first)), inputs_of(closure(second)))


def test_inputs_leave_out_what_differs_between_runs_by_nature():
    def inputs(names, folder):
        return inputs_of(closure([names, folder, time.time(), uuid.uuid4().hex, time.strftime("%Y-%m-%d %H:%M:%S")]))

    assert inputs(["a", "b"], "runs/20270101-0900") == inputs(["b", "a"], "runs/20270102-0901")


@pytest.mark.parametrize("where", ["store_trial", "store_call"])
def test_ctrl_c_in_the_middle_of_a_write_loses_nothing(monkeypatch, where):
    ran = []
    writing = getattr(Record, where)

    def interrupted(*arguments):
        writing(*arguments)
        if len(ran) == 2 and monkeypatch.undo() is None:
            signal.raise_signal(signal.SIGINT)

    def objective(trial):
        ran.append(trial.number)
        return trial.suggest_float("x", 0, 1)

    folder = Path("studies").absolute()
    monkeypatch.setattr(Record, where, interrupted)
    with pytest.raises(KeyboardInterrupt):
        hpo_cli.optimize(objective, n_trials=4, studies_dir=folder)
    study = hpo_cli.optimize(objective, n_trials=4, studies_dir=folder)
    assert ran == [0, 1, 2, 3] and [trial.state.name for trial in study.trials] == ["COMPLETE"] * 4


def test_other_code_or_another_direction_is_refused():
    hpo_cli.optimize(lambda trial: 1, n_trials=1)
    with pytest.raises(hpo_cli.InputError, match=": objective"):
        hpo_cli.optimize(lambda trial: 2, n_trials=2)
    with pytest.raises(hpo_cli.InputError, match="is to minimize"):
        hpo_cli.optimize(lambda trial: 1, n_trials=2, direction="maximize")


@pytest.mark.parametrize("stop", [KeyboardInterrupt, SystemExit])
def test_an_interrupted_trial_is_run_again_with_its_folder(stop):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        saved = hpo_cli.trial_folder() / "x"
        if trial.number == 2 and not saved.exists():
            saved.write_text(repr(x))
            trial.report(7, 0)
            raise stop
        trial.report(8, 1)
        return x if trial.number != 2 else float(saved.read_text()) - x

    with pytest.raises(stop):
        hpo_cli.optimize(objective, n_trials=5)
    study = hpo_cli.optimize(objective, n_trials=5, sampler=optuna.samplers.RandomSampler())
    assert [trial.state.name for trial in study.trials] == ["COMPLETE"] * 5 and study.trials[2].value == 0
    assert study.trials[2].intermediate_values == {0: 7, 1: 8}
    with pytest.raises(hpo_cli.HpoError, match="only inside a trial"):
        hpo_cli.trial_folder()


def test_failed_trials_do_not_count_and_cannot_go_on_for_ever():
    study = hpo_cli.optimize(lambda trial: 1 / (trial.number % 2), n_trials=3, catch=ZeroDivisionError)
    assert [trial.state.name for trial in study.trials] == ["FAIL", "COMPLETE"] * 3
    with pytest.raises(hpo_cli.HpoError, match="no score that is a number"):
        hpo_cli.optimize(lambda trial: math.nan, name="never", n_trials=2)


def test_a_worker_gives_what_this_process_gives():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # as a notebook's functions go
    options = {"n_trials": 7, "seed": 0, "enqueue": [{"x": 2}]}
    bends = [lambda x: x * x, lambda x: -x]

    def objective(trial):
        return trial.suggest_categorical("bend", bends)(distance(1, trial))

    here = hpo_cli.optimize(objective, name="here", **options)
    there = hpo_cli.optimize(objective, name="there", workers=1, **options)
    assert [trial.value for trial in there.trials] == [trial.value for trial in here.trials]
    assert here.trials[0].params["x"] == 2
