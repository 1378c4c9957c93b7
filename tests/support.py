"""Made-up tables, and three ways to drive hpo: as a process, as a command in this process, and as one worker."""

import contextlib
import io
import json
import os
import subprocess
import sys
import textwrap
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

from hpo_cli.cli.commands import app
from hpo_cli.commands.lifecycle import opened, settle_population
from hpo_cli.commands.plan import job_for, objective_for, read_objective
from hpo_cli.commands.reproducing import settle_parallelism
from hpo_cli.config.load import load_config
from hpo_cli.data.profile import Profile
from hpo_cli.errors import HpoError
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.model.background import Background
from hpo_cli.model.folder import Fitted, save_model
from hpo_cli.model.member import Member
from hpo_cli.results.trials import describe_trials
from hpo_cli.study.study import open_study, study_names
from hpo_cli.tracks import TRACKS
from hpo_cli.workers import loop

ROOT = Path(__file__).parent.parent
HPO = [sys.executable, "-m", "hpo_cli"]


def table(task="binary", rows=300, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows).round(4), "b": rng.normal(size=rows).round(4)})
    frame["colour"] = rng.choice(["red", "green", "blue"], rows)
    signal = 2 * frame["a"] - frame["b"] + (frame["colour"] == "red") + rng.normal(size=rows)
    targets = {
        "binary": np.where(signal > 1, "yes", "no"),
        "multiclass": pd.cut(signal, [-np.inf, -1, 1.5, np.inf], labels=["low", "mid", "high"]).astype(str),
        "regression": signal.round(4),
        "positive": np.exp(signal / 4).round(4),
        "count": rng.poisson(np.exp(signal / 4)),
    }
    return frame.assign(y=targets[task])


def wide_table(rows=300, noise=9, seed=0):
    rng = np.random.default_rng(seed + 1)
    return table(rows=rows, seed=seed).join(pd.DataFrame(rng.normal(size=(rows, noise)).round(3)).add_prefix("n"))


def awkward(task, rows=300, seed=0):
    """Every kind of column but text, with gaps."""
    rng, frame = np.random.default_rng(seed + 1), table(task, rows, seed)
    frame["shop"] = np.char.add("s", ((frame["a"].rank() // 12 * 7) % 25).astype(int).astype(str))
    frame["when"] = pd.Timestamp("2023-12-01") + pd.to_timedelta(
        frame["b"].rank() * 37 + rng.random(rows), unit="h"
    ).dt.round("s")
    frame["flag"], frame["t"] = frame["b"] > 0.5, rng.uniform(0.5, 2, rows).round(2)
    for name in ("a", "colour", "when"):
        frame.loc[rng.random(rows) < 0.1, name] = None
    return frame


def reviews(liked, seed=0):
    """Texts of one length, in which three words of twelve tell whether the writer liked the thing."""
    rng, telling = np.random.default_rng(seed), {True: ["great", "tasty", "fresh"], False: ["awful", "stale", "bland"]}
    filler = [f"word{letter}{other}" for letter in "abcdefgh" for other in "abcdefgh"]
    return [" ".join(rng.permutation([*rng.choice(telling[bool(one)], 3), *rng.choice(filler, 9)])) for one in liked]


def choices(*values, **more):
    return {"type": "categorical", "choices": list(values), **more}


def floats(low, high, **more):
    return {"type": "float", "low": low, "high": high, **more}


def ints(low, high, **more):
    return {"type": "int", "low": low, "high": high, **more}


def pruner_options(name, metric, **more):
    bounds = {"auc": {"lower": 0.7}, "rmse": {"upper": 2.0}}
    return {"name": name} | (bounds[metric] if name == "threshold" else {}) | more


SMALL_SPACE = {"num_leaves": ints(2, 16), "learning_rate": floats(0.1, 0.4), "feature_fraction": floats(0.5, 1)}


@dataclass
class Done:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def csv(self, **options):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), **options)


def hpo(*arguments):
    """A command, in this process to spare the imports. A run still starts real workers."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            app([str(argument) for argument in arguments], prog_name="hpo")
        except SystemExit as stop:
            status = stop.code
        except HpoError as error:
            status = error.exit_status
            print(error, file=err)
    return Done(status, out.getvalue(), err.getvalue())


def hpo_process(*arguments, **options):
    done = subprocess.run([*HPO, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return Done(done.returncode, done.stdout, done.stderr)


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}, which is not installed")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            pytest.fail("gave up waiting")
        time.sleep(0.02)
    return found


def shaped(problem, rows=None, features=None):
    """The problem, as if its table were of another size."""
    problem = replace(problem, sampled_rows=rows)
    vars(problem)["features"] = features or problem.features
    return problem


def candidate_for(problem, values, family="lightgbm", companion=None):
    if companion is None:
        return family_named(family).candidate(values, problem)
    return TRACKS[companion].candidate(family, values, problem)


class Project:
    """A folder with a table and a config."""

    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "c.yaml"
        self.study_folder = folder / "studies" / "c"

    def write(self, frame=None, space=None, data=None, **keys):
        (table() if frame is None else frame).to_csv(self.folder / "train.csv", index=False)
        config = {"data": {"path": "train.csv", "target": "y"} | (data or {}), "workers": 1, "n_trials": 3} | keys
        if space is not None:
            config["space"] = {"lightgbm": space}
        self.config.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), encoding="utf-8")
        return self

    def write_function(self, source, space=None, **keys):
        """`source` defines f."""
        (self.folder / "own.py").write_text(textwrap.dedent(source))
        config = {"function": "own.py:f", "direction": "minimize", "space": space or {"x": floats(0, 1)}}
        self.config.write_text(yaml.safe_dump(config | {"workers": 1, "n_trials": 3} | keys, sort_keys=False))
        return self

    def write_objective(self, source, **keys):
        """`source` defines f(trial)."""
        (self.folder / "own.py").write_text(textwrap.dedent(source))
        config = {"objective": "own.py:f", "direction": "minimize", "workers": 1, "n_trials": 3}
        self.config.write_text(yaml.safe_dump(config | keys, sort_keys=False))
        return self

    def states(self):
        done = self.hpo("trials", "--format", "json")
        return [] if done.status else [trial["state"] for trial in done.json()]

    def hpo(self, command, *arguments):
        return hpo(command, self.config, *arguments)

    def run(self, *arguments):
        done = self.hpo("run", *arguments)
        assert done.status == 0, done.err
        return done

    def refusal(self, command="check", *arguments):
        done = self.hpo(command, *arguments)
        assert done.status == 2, done
        return done.err

    def objective(self, notices=None):
        return read_objective(load_config(self.config).config, [] if notices is None else notices)

    def problem(self):
        return self.objective().problem

    def job(self, **overrides):
        loaded = load_config(self.config, overrides)
        objective = objective_for(loaded.config, loaded.address, [])
        job = job_for(objective, loaded.address, 1, time.time())
        with opened(job, None if loaded.config.name in study_names(loaded.address) else []) as study:
            settle_population(job, study, [])
            settle_parallelism(objective, study, 1)
        return job

    def search(self, **overrides):
        """The search alone, on the real database, by one worker in this process."""
        loop.search(self.job(**overrides))
        return self.trials(overrides.get("name", "c"))

    def model(self, family="lightgbm", companion=None, mask=None, **values):
        """One model with these values, fitted and saved in this process."""
        problem = self.problem()
        candidate = candidate_for(replace(problem, mask=mask), values, family, companion)
        member, fitted = Member.planned(0, companion, 1.0, candidate, problem.schema).fit(Trainers(problem.table, 1))
        threshold = 0.5 if problem.task == "binary" else None
        background = Background(problem.loss, profile=Profile.of(problem.table))
        whole = Fitted(problem.table.schema, [(member, fitted.saved)], threshold, background)
        save_model(self.folder / "model", whole, None)
        return self.folder / "model"

    def trials(self, name="c"):
        address = load_config(self.config, {"name": name}).address
        with open_study(address, name) as study:
            return json.loads(json.dumps(describe_trials(study)))

    def study(self, name="c"):
        return open_study(load_config(self.config, {"name": name}).address, name)


def without_times(trials):
    return [{key: value for key, value in trial.items() if key != "seconds"} for trial in trials]
