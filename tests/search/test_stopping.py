"""The rules that end a search."""

import itertools

import pytest
from support import SMALL_SPACE, floats, table

from hpo_cli.evaluation.cross_validation import CrossValidation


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
