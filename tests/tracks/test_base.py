"""A new kind of model takes one class and one line, and tracks go with other families and samplers."""

from importlib.util import find_spec
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from support import SMALL_SPACE, ints, require, table

import hpo_cli
from hpo_cli.evaluation.training import Trainers
from hpo_cli.tracks import TRACKS
from hpo_cli.tracks.base import Track


class ExtraTrees(Track):
    def space(self, problem):
        kind = "Classifier" if problem.has_classes else "Regressor"
        return {f"sklearn.ensemble.ExtraTrees{kind}": {"n_estimators": 20, "min_samples_leaf": ints(1, 8)}}


# Without the other tracks, whose smooth starts would leave nothing to add on so plain a table.
@mock.patch.dict(TRACKS, {"extra_trees": ExtraTrees()}, clear=True)
def test_extra_trees_are_searched_blended_saved_explained_and_refitted(project):
    frame = table("regression")
    project.write(frame, SMALL_SPACE | {"n_estimators": 14}, companions=True, n_trials=14, cv={"folds": 3}).run()
    trials = [trial for trial in project.trials() if trial.get("companion") == "extra_trees"]
    assert len({trial["params"]["min_samples_leaf"] for trial in trials}) > 1
    assert project.hpo("export").json()["model"] == "lightgbm"

    model = hpo_cli.load_model(project.study_folder / "model")
    assert {member.companion for member in model.members} == {None, "extra_trees"}
    np.testing.assert_allclose(model.explain(frame[:5]).sum(axis=1), model.predict(frame[:5]), atol=1e-6)

    rows = project.problem().table
    trainers = Trainers(rows, 1)
    again = sum(member.share * member.fit(trainers)[1].predict(rows.inputs) for member in model.members)
    np.testing.assert_allclose(again, model.predict(frame))
    number = next(member.trial for member in model.members if member.companion)
    assert project.hpo("fit", "--trial", number, "-o", "alone").status == 0
    assert np.corrcoef(hpo_cli.load_model("alone").predict(frame), frame["y"])[0, 1] > 0.9


def test_adding_a_family_keeps_lightgbms_starting_points_and_tracks(project):
    alone = project.write(n_trials=2, cv={"folds": 2}).search(name="alone")
    mixed = project.search(n_trials=8, space={"lightgbm": "auto", "xgboost": "auto"})
    assert [trial["params"] for trial in mixed[:2]] == [trial["params"] for trial in alone]
    assert mixed[2]["model"] == "xgboost"
    assert {(trial["model"], trial.get("companion")) for trial in mixed} == {
        ("xgboost", None),
        *(("lightgbm", track) for track in (None, *TRACKS)),
    }


@pytest.mark.parametrize("sampler", ["evolution", {"name": "evolution", "scheme": "classic", "population": 3}])
def test_a_study_with_companions_and_families_goes_on_under_evolution(project, sampler):
    space = {"lightgbm": "auto", "sklearn.linear_model.Ridge": {"alpha": ints(1, 99)}}
    project.write(table("regression"), n_trials=6, cv={"folds": 2}).search(space=space)
    trials = project.search(space=space, sampler=sampler, n_trials=22)
    assert {trial["state"] for trial in trials} <= {"complete", "pruned"}
    assert not any("companion" in trial for trial in trials[6:])


def test_a_study_keeps_its_companions_through_an_edit_that_changes_nothing(project):
    with mock.patch.dict(TRACKS, clear=True):
        project.write(cv={"folds": 5}, n_trials=1).search()
    assert len(project.write(n_trials=2).search()) == 2


def test_two_tracks_may_give_one_parameter_different_scales(project, monkeypatch):
    class Linear(Track):
        def space(self, problem):
            return {"lightgbm": SMALL_SPACE}

    monkeypatch.setitem(TRACKS, "features", Linear())
    assert [trial.get("companion") for trial in project.write(cv={"folds": 2}).search()] == [None, None, "features"]


@pytest.mark.parametrize("sampler", ["tpe", "cmaes", "gp"])
def test_other_samplers_have_companions_when_asked(project, sampler):
    require(sampler != "gp" or find_spec("torch"), "PyTorch")
    options = {"name": sampler, "n_startup_trials": 2}
    project.write(table("regression"), SMALL_SPACE, sampler=options, companions=True, n_trials=12, cv={"folds": 2})
    trials = pd.DataFrame(project.search())
    assert set(trials["state"]) <= {"complete", "pruned"}
    assert set(trials["companion"].dropna()) == set(TRACKS)
    assert trials["companion"].value_counts().max() > 1


@pytest.mark.parametrize("space", [{"sklearn.linear_model.Ridge": {"alpha": ints(1, 9)}}, {"lightgbm": SMALL_SPACE}])
def test_one_estimator_or_a_written_space_gets_only_that(project, space):
    trials = project.write(table("regression"), n_trials=5, cv={"folds": 2}).search(space=space)
    assert {(trial["model"], trial.get("companion")) for trial in trials} == {(*space, None)}
