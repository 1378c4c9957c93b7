"""The default loss follows the metric, and predictions keep to the targets' sign."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from plain_libraries import plain_predictions
from support import choices

from hpo_cli import load_model
from hpo_cli.arrays import Inputs, Truth
from hpo_cli.config.load import load_config
from hpo_cli.errors import InputError
from hpo_cli.evaluation.corrections import factor_for_mape
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.inspection.reading import read_problem

FOLDS = {"folds": 2, "shuffle": True}
STUMPS = {"num_leaves": 2, "learning_rate": 0.5, "num_iterations": 40}


def columns(rows, seed):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(rng.normal(size=(rows, 2)).round(3), columns=["a", "b"])


def sales(rows, seed=0):
    """Amounts with errors of 20%, on which the best mape is 0.158."""
    rng, frame = columns(rows, seed)
    return frame.assign(y=np.exp(4 + frame["a"] + frame["b"] / 2 + rng.normal(0, 0.2, rows)).round(3))


def with_outliers(rows, seed=0):
    rng, frame = columns(rows, seed)
    wild = (rng.random(rows) < 0.1) * rng.normal(0, 40, rows)
    return frame.assign(y=(frame["a"] - frame["b"] + rng.normal(0, 0.2, rows) + wild).round(3))


def products(rows, seed=0):
    """Never negative, though a sum of the columns' effects is."""
    frame = columns(rows, seed)[1]
    return frame.assign(y=(frame["a"].clip(0) * frame["b"].clip(0)).round(3))


def problem_of(project, frame, families=None, **keys):
    project.write(frame, cv=FOLDS, **keys)
    return read_problem(load_config(project.config, {} if families is None else {"space": families}).config, [])


def predictions_for(new, problem, values, name="lightgbm"):
    candidate = family_named(name).candidate(values, problem)
    trainers = Trainers(problem.table, 1)
    outcome = CrossValidation(candidate, trainers, problem.folds.folds, problem).finish()
    return trainers.fit(outcome.candidate).predict(Inputs(new[["a", "b"]].to_numpy()))


@pytest.mark.parametrize(
    ("keys", "families", "loss"),
    [
        ({"metric": "poisson_deviance"}, None, "poisson"),
        ({"metric": "gamma_deviance"}, None, "gamma"),
        ({"metric": "tweedie_deviance"}, None, "tweedie"),
        ({"metric": "gamma_deviance"}, {"lightgbm": "auto", "catboost": "auto"}, "tweedie"),
        ({"metric": "gamma_deviance"}, {"random_forest": "auto"}, "poisson"),
        ({"metric": "gamma_deviance"}, {"sklearn.linear_model.Ridge": {}}, "squared_error"),
        ({"metric": "gamma_deviance"}, {"lightgbm": {"reg_sqrt": choices(True, False)}}, "squared_error"),
        ({"metric": "gamma_deviance", "loss": "squared_error"}, None, "squared_error"),
        ({"metric": "gamma_deviance", "enqueue": [{"reg_sqrt": True}]}, None, "squared_error"),
        ({"metric": "r2"}, None, "squared_error"),
    ],
)
def test_a_deviance_gets_the_nearest_loss_that_the_config_allows(project, keys, families, loss):
    assert problem_of(project, sales(100), families, **keys).loss.name == loss


@pytest.mark.parametrize(
    ("keys", "families", "loss"),
    [
        *(({"metric": metric}, None, "huber") for metric in ("mae", "wape", "pinball", "huber")),
        ({"metric": "mae"}, {"xgboost": "auto"}, "absolute_error"),
        ({"metric": "mae", "monotone": {"a": 1}}, {"xgboost": "auto"}, "squared_error"),
        ({"metric": "mae"}, {"random_forest": "auto"}, "squared_error"),
    ],
)
def test_absolute_errors_with_long_tails_get_a_robust_loss_that_the_config_allows(project, keys, families, loss):
    assert problem_of(project, with_outliers(400), families, **keys).loss.name == loss


def test_the_robust_loss_halves_the_error_on_ordinary_rows(project):
    new = with_outliers(2000, seed=1)

    def error(**keys):
        problem = problem_of(project, with_outliers(600), metric="mae", **keys)
        return np.abs(predictions_for(new, problem, {"num_leaves": 6}) - (new["a"] - new["b"])).mean()

    assert error() < 0.5 * error(loss="squared_error")


def test_mae_of_skewed_amounts_may_fit_their_root_and_is_not_brought_to_the_total(project):
    problem = problem_of(project, sales(300), metric="mae")
    assert (problem.loss.name, problem.may_rescale, problem.choices.keeps_totals) == ("squared_error", True, False)


def test_mape_is_fitted_on_a_log_scale_unless_the_config_names_a_loss(project):
    new = sales(4000, seed=1)

    def mape(**keys):
        problem = problem_of(project, sales(1200), metric="mape", **keys)
        return np.abs(predictions_for(new, problem, {"num_leaves": 4, "min_data_in_leaf": 5}) / new["y"] - 1).mean()

    assert mape() < 0.185
    assert mape(loss="squared_error") > 0.22


def test_the_factor_for_mape_is_that_of_the_lognormal_distribution():
    y = np.random.default_rng(0).lognormal(0, 0.5, 50_000)
    assert factor_for_mape(Truth(y), np.ones(len(y))) == pytest.approx(np.exp(-(0.5**2)), rel=0.01)


def test_a_log_scale_refuses_newer_targets_below_0(project):
    problem = problem_of(project, sales(100), metric="mape")
    newer = replace(problem.table, truth=Truth(problem.table.truth.y - 50))
    with pytest.raises(InputError, match="above 0"):
        Trainers(newer, 1).fit(family_named("lightgbm").candidate(STUMPS, problem))


@pytest.mark.parametrize(
    ("name", "values", "keys"),
    [
        ("lightgbm", STUMPS, {}),
        ("lightgbm", STUMPS | {"num_leaves": 8}, {"loss": {"name": "quantile", "alpha": 0.8}}),
        ("lightgbm", STUMPS, {"monotone": {"a": 1}}),
        ("xgboost", {"max_depth": 1, "num_boost_round": 30}, {}),
        ("sklearn.linear_model.Ridge", {}, {}),
    ],
)
def test_a_target_that_is_never_negative_is_never_predicted_so_unless_allowed(project, name, values, keys):
    new = products(500, seed=1)
    assert predictions_for(new, problem_of(project, products(300), **keys), values, name).min() == 0
    allowed = problem_of(project, products(300), allow_negative=True, **keys)
    assert predictions_for(new, allowed, values, name).min() < 0


def test_allow_negative_cannot_change_within_a_study(project):
    project.write(products(100), STUMPS, cv=FOLDS, n_trials=1).search()
    project.write(products(100), STUMPS, cv=FOLDS, n_trials=2, allow_negative=True)
    assert "allow_negative was not set, and is now true" in project.refusal("run")


@pytest.mark.parametrize(("make", "metric"), [(products, "rmse"), (sales, "mape")])
def test_every_interface_gives_the_same_predictions_inside_their_intervals(project, make, metric):
    project.write(frame := make(300), STUMPS, cv=FOLDS, n_trials=1, metric=metric).run()
    predicted = project.hpo("predict", "train.csv", "--explain", "all", "--interval", 0.5).csv()
    values = predicted["prediction"].to_numpy()
    assert values.min() >= 0
    assert project.hpo("oof").csv()["prediction"].min() >= 0
    assert predicted["prediction"].between(predicted["lower"], predicted["upper"]).all()
    assert (predicted["lower"] < predicted["upper"]).all()
    explained = predicted["baseline"] + predicted.filter(like="effect_").sum(axis=1)
    assert explained.to_numpy() == pytest.approx(values, abs=1e-9)
    assert load_model(project.study_folder / "model").predict(frame) == pytest.approx(values)
    assert project.hpo("export", "--format", "onnx", "-o", "model.onnx").status == 0
    feeds = {name: frame[[name]].to_numpy() for name in "ab"}
    assert onnxruntime.InferenceSession("model.onnx").run(None, feeds)[0] == pytest.approx(values, abs=1e-6, rel=1e-5)

    export = project.hpo("export").json()
    *training, undoing = export["scaling"]["steps"]
    assert training == (["Train on log(y) in place of the target y."] if metric == "mape" else [])
    data = project.problem().table
    data = replace(data, truth=Truth(np.log(data.truth.y))) if training else data
    plain = plain_predictions("lightgbm", export["params"], data, *[np.arange(len(frame))] * 2)
    formula = undoing.removeprefix("Turn each prediction p into ")[:-1]
    assert eval(formula, {"p": plain, "exp": np.exp, "max": np.maximum}) == pytest.approx(values)
