"""A model that reweights its classes still gives true probabilities."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from plain_libraries import plain_predictions

from hpo_cli import load_model
from hpo_cli.arrays import Inputs, Truth, with_odds
from hpo_cli.evaluation.corrections import odds_for_the_shares
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named

SMALL_TREES = {"num_leaves": 3, "learning_rate": 0.3}
WAYS = [
    ("lightgbm", SMALL_TREES | {"scale_pos_weight": 10}),
    ("lightgbm", SMALL_TREES | {"scale_pos_weight": 10, "num_iterations": 3}),
    ("lightgbm", SMALL_TREES | {"is_unbalance": True}),
    ("lightgbm", SMALL_TREES | {"neg_bagging_fraction": 0.15}),
    ("xgboost", {"max_depth": 2, "scale_pos_weight": 10}),
    ("catboost", {"depth": 2, "learning_rate": 0.3, "auto_class_weights": "Balanced"}),
    ("catboost", {"depth": 2, "learning_rate": 0.3, "iterations": 20, "class_weights": [1, 10]}),
    ("random_forest", {"n_estimators": 15, "min_samples_leaf": 30, "class_weight": "balanced"}),
    ("sklearn.linear_model.LogisticRegression", {"class_weight": "balanced"}),
]


def rare(rows, seed=0):
    """A table with a tenth of positives, and each row's true probability."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])
    chance = 1 / (1 + np.exp(2.9 - 1.4 * frame["a"].to_numpy()))
    return frame.assign(y=(rng.random(rows) < chance).astype(int)), chance


def expected_cost(chance, acts):
    return np.mean(np.where(acts, 1 - chance, 10 * chance))


def cross_validated(problem, name, values):
    candidate = family_named(name).candidate(values, problem)
    return CrossValidation(candidate, Trainers(problem.table, 1), problem.folds.folds, problem).finish()


def problem_of(project, frame):
    return project.write(frame, cv={"folds": 3, "shuffle": True}).problem()


@pytest.mark.parametrize(("name", "values"), WAYS)
def test_acting_by_the_costs_pays_after_any_reweighting(project, name, values):
    problem = problem_of(project, rare(1500)[0])
    fitted = Trainers(problem.table, 1).fit(cross_validated(problem, name, values).candidate)
    new, chance = rare(5000, seed=1)
    predicted = fitted.predict(Inputs(new[["a", "b"]].to_numpy()))
    assert predicted.mean() == pytest.approx(chance.mean(), abs=0.02)
    assert expected_cost(chance, predicted > 1 / 11) < 1.15 * expected_cost(chance, chance > 1 / 11)


def test_an_older_study_keeps_its_reweighted_probabilities(project):
    problem = problem_of(project, rare(600)[0])
    older = replace(problem, choices=replace(problem.choices, undoes_reweighting=False))
    outcome = cross_validated(older, "lightgbm", SMALL_TREES | {"scale_pos_weight": 10, "num_iterations": 20})
    assert outcome.predictions.mean() > 0.25
    assert not outcome.candidate.transforms


@pytest.mark.parametrize("weights", [[500.0], [0.01], [1.0, 30.0, 0.2]])
def test_the_odds_undo_known_weights(weights):
    rng = np.random.default_rng(0)
    true = rng.dirichlet(np.ones(max(2, len(weights))), 20_000)
    y = (rng.random(len(true))[:, None] > true.cumsum(axis=1)).sum(axis=1).astype(float)
    true = true[:, 1] if len(weights) == 1 else true
    distorted = with_odds(true, np.array(weights))
    odds = odds_for_the_shares(Truth(y), distorted)
    np.testing.assert_allclose(with_odds(distorted, np.array(odds)), true, atol=0.015)


@pytest.mark.parametrize("classes", [2, 3])
def test_every_interface_gives_the_true_probabilities(project, classes):
    frame = rare(900)[0]
    frame["y"] += (classes - 2) * frame["y"] * (frame["b"] > 0)
    name, values = WAYS[0] if classes == 2 else ("random_forest", WAYS[-1][1] | {"n_estimators": 8, "max_depth": 3})
    project.write(frame, cv={"folds": 3, "shuffle": True}, n_trials=1, metric="logloss")
    project.config.write_text(f"{project.config.read_text()}space: {{{name}: {values}}}\n")
    project.search()
    shares = np.bincount(frame["y"]) / len(frame)
    assert project.hpo("oof").csv().filter(like="proba_").mean().to_numpy() == pytest.approx(shares, abs=1e-3)
    assert project.hpo("fit").status == 0
    predicted = project.hpo("predict", "train.csv", "--explain", "all").csv()
    chances = predicted.filter(like="proba_").to_numpy()
    assert chances.mean(axis=0) == pytest.approx(shares, abs=0.02)
    explained = predicted["baseline"] + predicted.filter(like="effect_").sum(axis=1)
    assert explained.to_numpy() == pytest.approx(chances[:, 1] if classes == 2 else chances.max(axis=1))
    assert load_model(project.study_folder / "model").predict_proba(frame) == pytest.approx(chances)
    assert project.hpo("export", "--format", "onnx", "-o", "model.onnx").status == 0
    feeds = {column: frame[[column]].to_numpy() for column in "ab"}
    assert onnxruntime.InferenceSession("model.onnx").run(None, feeds)[1] == pytest.approx(chances, abs=1e-5)

    export = project.hpo("export").json()
    rows = np.arange(len(frame))
    plain = plain_predictions(name, export["params"], project.problem().table, rows, rows)
    (step,) = export["scaling"]["steps"]
    if classes == 2:
        assert eval(step.removeprefix("Turn each prediction p into ")[:-1], {"p": plain}) == pytest.approx(
            chances[:, 1]
        )
    else:
        assert str(export["scaling"]["odds"]) in step
        scaled = plain * export["scaling"]["odds"]
        assert scaled / scaled.sum(axis=1, keepdims=True) == pytest.approx(chances)
