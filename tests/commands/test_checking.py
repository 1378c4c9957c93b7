"""Commands that run no trial run none of the user's code."""

import inspect
import random
from pathlib import Path

import numpy as np
import optuna
import pytest
from support import SMALL_SPACE, table

import hpo_cli
from hpo_cli.config.code import Outline

LEAVES_A_MARK = 'open("ran", "w").close()\n'
METRIC = LEAVES_A_MARK + "def f(y_true, y_pred):\n    return -((y_true - y_pred) ** 2).mean()\n"


def optunas_study():
    study = optuna.create_study(storage="sqlite:///old.db", study_name="old")
    study.optimize(lambda trial: trial.suggest_float("x", 0, 1) + trial.suggest_int("num_leaves", 2, 9), n_trials=2)


def write_metric(project, frame=None, **keys):
    Path("own.py").write_text(METRIC)
    return project.write(frame, SMALL_SPACE, metric="own.py:f", direction="maximize", **keys)


def write_code(project, kind):
    if kind == "objective":
        project.write_objective(LEAVES_A_MARK + "def f(trial):\n    return trial.suggest_float('x', 0, 1)\n")
    elif kind == "function":
        project.write_function(LEAVES_A_MARK + "def f(params):\n    return params['x']\n")
    else:
        write_metric(project, cv={"folds": 2}, n_trials=1, ensemble=False)


@pytest.mark.real_workers
@pytest.mark.parametrize("kind", ["objective", "function", "metric"])
def test_a_run_leaves_the_callers_generators_alone(project, kind):
    write_code(project, kind)
    random.seed(7)
    np.random.seed(7)
    hpo_cli.run(project.config)
    assert Path("ran").exists()
    assert (random.random(), np.random.random()) == (random.Random(7).random(), np.random.RandomState(7).random())


@pytest.mark.parametrize("kind", ["objective", "function", "metric"])
def test_only_a_run_runs_the_users_file(project, kind):
    write_code(project, kind)
    optunas_study()
    assert "did not run own.py" in project.hpo("check").out
    assert "Imported 2 new trials" in project.hpo("import", "--from", "old.db").out
    assert not Path("ran").exists()
    project.run()
    Path("ran").unlink()
    # An edit makes each command ask whether the study is still the config's.
    Path("own.py").write_text(Path("own.py").read_text() + "edited = True\n")
    change = f"the code in {'its Python file' if kind == 'metric' else 'own.py'} has changed"
    assert change in str(project.hpo("status", "--format", "json").json()["changes"])
    others = [["predict", "train.csv"], ["export", "--format", "onnx", "-o", "m.onnx"]] if kind == "metric" else []
    for command in (["check"], ["trials"], ["export"], ["report"], ["copy", "--to", "sqlite:///new.db"], *others):
        assert change in project.refusal(*command)
    assert not Path("ran").exists()


def test_the_findings_of_a_check_quote_the_loss_in_place_of_an_own_metric(project):
    frame = table("regression").assign(shop=[f"s{at % 30}" for at in range(300)])
    frame["y"] += np.random.default_rng(0).normal(0, 9, 30)[np.arange(300) % 30]
    done = write_metric(project, frame).hpo("check")
    assert "Score: own.py:f (higher is better)" in done.out
    warnings = " ".join((done.out + done.err).split()).partition("Warning")[2]
    assert "'shop'" in warnings and "rmse" in warnings and "nan" not in warnings


@pytest.mark.parametrize(
    "source",
    [
        "from elsewhere import f",
        "from elsewhere import *",
        "import functools\ndef g(params, a, b): ...\nf = functools.partial(g, a=1, b=2)",
        "@fills_in_the_rest\ndef f(params, a, b): ...",
        "def f(params, a, b): ...\nf = wrapped(f)",
    ],
)
def test_a_check_refuses_nothing_that_only_running_could_judge(project, source):
    assert project.write_function(source).hpo("check").status == 0


@pytest.mark.parametrize("arguments", ["", "a, /, b=1", "a, b=None, *c, d, e=2, **g"])
def test_a_parsed_signature_is_pythons_own(arguments):
    def described(signature):
        return [(own.name, own.kind, own.default is own.empty) for own in signature.parameters.values()]

    parsed = Outline(f"def f({arguments}): ...").signature_of("f")
    assert described(parsed) == described(inspect.signature(eval(f"lambda {arguments}: 0")))
