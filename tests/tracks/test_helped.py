"""Made features and smooth starts: what they gain, and where they stay out."""

import json
from dataclasses import replace

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from support import SMALL_SPACE, candidate_for, reviews, table, without_times

import hpo_cli
from hpo_cli.arrays import Truth
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.transforms import around, stored_transforms, transforms_in

ALL = ("features", "kernel", "splines")


def physical(task="regression", rows=400, seed=0):
    """A ratio and a slope, both of which trees need many rows for."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.uniform(1, 3, (rows, 4)).round(3), columns=list("abcd"))
    frame["kind"] = rng.choice(["x", "y", "z"], rows)
    signal = 3 * frame["a"] / frame["b"] + frame["c"] - frame["d"] + 0.05 * rng.normal(size=rows)
    classes = {"binary": 2, "multiclass": 3}.get(task)
    return frame.assign(y=pd.qcut(signal, classes, labels=list("pqr")[:classes]) if classes else signal.round(4))


def outcome(problem, companion, **values):
    candidate = candidate_for(problem, {"num_leaves": 8} | values, companion=companion)
    return CrossValidation(candidate, Trainers(problem.table, 1), problem.folds.folds, problem).finish()


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
@pytest.mark.parametrize("companion", ALL)
def test_a_companion_helps_and_its_score_is_that_of_its_saved_models(project, companion, task):
    problem = project.write(physical(task), cv={"folds": 2}).problem()
    helped = outcome(problem, companion)
    assert helped.score < 0.9 * outcome(problem, None).score
    fold = problem.folds.folds[0]
    fitted = Trainers(problem.table.take(fold.train), 1).fit(helped.candidate)
    stored = transforms_in(json.loads(json.dumps(stored_transforms(fitted.transforms))))
    predict = around([family_named("lightgbm").load(fitted.saved)], stored, problem.table.schema)
    (predicted,) = predict(problem.table.take(fold.valid).inputs)
    np.testing.assert_allclose(predicted, helped.predictions[: len(fold.valid)], rtol=1e-5, atol=1e-7)
    assert problem.table.schema.features[np.argmin(fitted.importances)] == "kind"


@pytest.mark.parametrize("companion", ALL)
def test_a_folds_own_targets_never_reach_its_predictions(project, companion):
    frame = physical()
    problem = project.write(frame.assign(note=reviews(frame["y"] > 3))).problem()
    fold, y = problem.folds.folds[0], problem.table.truth.y.copy()
    y[fold.valid] = -y[fold.valid]
    changed = replace(problem, table=replace(problem.table, truth=Truth(y)))
    first, second = (
        outcome(one, companion, num_iterations=5).predictions[: len(fold.valid)] for one in (problem, changed)
    )
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize(
    ("keys", "companions"),
    [
        ({}, ALL),
        ({"features": False}, ALL[1:]),
        ({"companions": False}, ()),
        ({"companions": False, "features": "auto"}, ALL[:1]),
        ({"space": SMALL_SPACE}, ()),
        ({"space": SMALL_SPACE | {"base": "auto"}}, ()),
        ({"space": SMALL_SPACE, "companions": "auto"}, ALL),
        ({"monotone": {"a": 1}}, ()),
        ({"loss": "gamma"}, ALL[:1]),
        ({"ensemble": False}, ()),
        ({"sampler": "tpe"}, ()),
        ({"sampler": "tpe", "companions": True}, ALL),
    ],
)
def test_companions_come_only_where_they_are_wanted_and_can_honour_the_config(project, keys, companions):
    assert project.write(table("positive"), **keys).problem().choices.companions == companions


def test_a_study_that_asks_for_companions_may_change_its_sampler_and_move_its_table(project):
    frame = table()
    project.write(frame, companions="auto", n_trials=3).search()
    frame.to_csv("moved.csv", index=False)
    done = project.run("--set", "sampler=evolution", "--set", "data.path=moved.csv", "--trials", 4)
    assert "cannot go with sampler: evolution" in done.err
    assert [trial.get("companion") for trial in project.trials()] == [None, None, "features", None]


def test_predict_gains_from_companions_and_the_export_stays_plain_lightgbm(project):
    train, new = physical(), physical(seed=1, rows=2000)
    assert "over the exported trial" in project.write(train, n_trials=6, cv={"folds": 3}).run().out
    trials, export = project.trials(), project.hpo("export").json()
    assert {trial.get("companion") for trial in trials} == {None, *ALL}
    assert export["score"] == min(one["score"] for one in trials if one["score"] and "companion" not in one)
    assert "is a companion" in project.refusal("export", "--trial", 2)

    def matrix(frame):
        return frame.drop(columns="y").assign(kind=frame["kind"].map("xyz".index)).to_numpy(float)

    plain = lgb.train(export["params"] | {"verbosity": -1}, lgb.Dataset(matrix(train), train["y"])).predict(matrix(new))
    predicted = hpo_cli.load_model(project.study_folder / "model").predict(new)
    exported, ensemble = (np.sqrt(np.mean((one - new["y"]) ** 2)) for one in (plain, predicted))
    assert ensemble < 0.7 * exported
    status = project.hpo("status", "--format", "json").json()
    assert status["gain_over_export"] == pytest.approx(exported - ensemble, rel=0.5)
    assert project.hpo("fit", "--trial", 2).status == 0 and "Nothing to do" in project.run().err


def test_a_study_with_companions_resumes_exactly(project):
    whole = project.write(physical(rows=150), n_trials=12, cv={"folds": 2}).search(name="whole")
    for total in (3, 7):
        project.search(n_trials=total)
    assert without_times(project.search()) == without_times(whole)


def test_a_row_or_two_are_predicted_as_they_are_among_many(project):
    frame = table().assign(flag=np.arange(300) % 3 == 0, count=np.arange(300) % 7)
    project.write(frame).run()
    model, odd = hpo_cli.load_model(project.study_folder / "model"), frame[:24].copy()
    odd.loc[1, "a"], odd.loc[3, "colour"], odd.loc[5, "colour"], odd.loc[7, "b"] = np.nan, " RED", "pink", 50.0
    for rows in (odd, odd.astype({"a": "float32"}), odd.astype({"colour": "category"}), odd.astype({"count": str})):
        one_by_one = np.concatenate([model.predict_proba(rows[at : at + 2]) for at in range(0, 24, 2)])
        np.testing.assert_allclose(one_by_one, model.predict_proba(rows), rtol=1e-6)
    with pytest.raises(hpo_cli.InputError, match="lacks 'a'"):
        model.predict(odd[:1].drop(columns="a"))
