"""Scouts and their promotion. Forecasts of time are made large, so that a small table counts as a slow one."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from support import floats, table

from hpo_cli.candidate import Candidate
from hpo_cli.evaluation import samples
from hpo_cli.evaluation.training import Trainers
from hpo_cli.search import scouting
from hpo_cli.workers import claiming, loop


@pytest.fixture
def search(project, monkeypatch):
    monkeypatch.setattr(scouting, "_SLOW", 0)
    monkeypatch.setattr(samples, "_SCOUTED_VALUES", 200)
    monkeypatch.setattr(samples, "_LEAST_SCOUTED_ROWS", 200)
    monkeypatch.setattr(claiming, "stop_reason", lambda job, study, **_: len(study.ranked) >= 2)

    def until_two_are_complete(**keys):
        project.write(table("regression", rows=2000), **{"n_trials": None, "timeout": 1000, "companions": False} | keys)
        return project.search()

    return until_two_are_complete


def test_the_best_scouts_are_promoted_and_no_scout_is_ranked(project, search):
    *scouts, first, second = search(pruner="none")
    assert len(scouts) > 10 and {(own["state"], own["companion"], own["score"]) for own in scouts} == {
        ("pruned", "scout", None)
    }
    for scout, promoted in zip(sorted(scouts, key=lambda own: own["partial_score"]), (first, second), strict=False):
        grown = ("learning_rate", "num_leaves", "min_data_in_leaf")
        assert {name for name, value in scout["params"].items() if promoted["params"][name] != value} == set(grown)
        assert "sample" not in promoted and len(promoted["fold_scores"]) == 5
    assert project.hpo("export").json()["trial"] in (first["number"], second["number"])
    assert project.hpo("report").status == 0


def test_a_trial_that_is_too_slow_for_all_rows_scores_its_sample_truly(project, search, monkeypatch):
    monkeypatch.setattr(loop, "time", SimpleNamespace(perf_counter=itertools.count(0, 300).__next__))
    promoted = search(pruner="none")[-1]
    assert promoted["sample"] == {"fold_rows": 200, "final_rows": 1000}
    made = project.problem()
    with project.study() as study:
        candidate, stored = (
            Candidate.from_stored(study.trial(promoted["number"]).recipe),
            study.predictions[promoted["number"]],
        )
    fold = samples.sampled_folds(made, 200)[0][0]
    assert len(fold.train) == 200 and not np.intersect1d(fold.train, fold.valid).size
    again = Trainers(made.table.take(fold.train), 1).fit(candidate).predict(made.table.take(fold.valid).inputs)
    np.testing.assert_allclose(stored[: len(again)], again)


@pytest.mark.parametrize("keys", [{"n_trials": 9}, {"space": {"learning_rate": floats(0.1, 0.3)}}])
def test_no_scout_uses_up_a_budget_or_enters_a_space_of_ones_own(search, keys):
    assert all("companion" not in trial for trial in search(**keys))
