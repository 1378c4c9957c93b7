"""Units and offsets make no difference to the model."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from plain_libraries import NAMED, plain_predictions
from support import table

import hpo_cli
from hpo_cli.config.load import load_config
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.inspection.reading import read_problem

FAMILIES = {
    "lightgbm": {"num_iterations": 40, "learning_rate": 0.2, "num_leaves": 6, "lambda_l2": 1.0},
    "random_forest": {"n_estimators": 10},
    "catboost": {"iterations": 40, "learning_rate": 0.3, "depth": 3},
    "xgboost": {"num_boost_round": 30, "max_depth": 3},
    "sklearn.svm.SVR": {},
    "sklearn.linear_model.Lasso": {"alpha": 0.02},
    "sklearn.ensemble.HistGradientBoostingRegressor": {"max_iter": 30},
}


LOSSES = [(name, "squared_error") for name in FAMILIES]


def cross_validated(project, frame, name, **keys):
    project.write(frame, cv={"folds": 2}, **keys)
    problem = read_problem(load_config(project.config).config, [])
    candidate = family_named(name).candidate(FAMILIES[name], problem)
    trainer = Trainers(problem.table, 1)
    return problem, CrossValidation(candidate, trainer, problem.folds.folds, problem).finish()


@pytest.mark.parametrize(("name", "loss"), LOSSES)
def test_scales_and_offsets_make_no_difference(project, name, loss):
    rng = np.random.default_rng(len(name + loss))
    frame = table("positive").assign(w=rng.uniform(0.2, 3, 300))

    def error(weight=1.0, scale=1.0, offset=0.0, feature_scale=1.0, feature_offset=0.0):
        changed = frame.assign(
            w=frame["w"] * weight, y=frame["y"] * scale + offset, a=frame["a"] * feature_scale + feature_offset
        )
        problem, outcome = cross_validated(project, changed, name, loss=loss, data={"weight": "w"})
        fold, params = problem.folds.folds[0], family_named(name).export(outcome.candidate)
        if loss != "poisson" and (name, loss) != ("catboost", "huber"):  # where the oracle starts from a plain mean
            plain = plain_predictions(
                name, params, problem.table, fold.train, fold.valid, outcome.candidate.transforms.get("scaling")
            )
            np.testing.assert_allclose((outcome.predictions[: len(plain)] - plain) / scale, 0, atol=1e-3)
        rows = np.concatenate([fold.valid for fold in problem.folds.folds])
        return np.sqrt(np.mean(((outcome.predictions - offset) / scale - frame["y"][rows]) ** 2))

    usual, shifts = error(), loss != "poisson"
    assert usual < 0.75 * frame["y"].std()
    tiny, huge = 10.0 ** rng.uniform(-9, -5, 3), 10.0 ** rng.uniform(5, 9, 3)
    assert error(tiny[0], tiny[1], feature_scale=tiny[2]) == pytest.approx(usual, rel=0.04)
    assert error(huge[0], huge[1], feature_scale=huge[2]) == pytest.approx(usual, rel=0.04)
    assert error(offset=1.7e9 * shifts, feature_offset=1.7e9) == pytest.approx(usual, rel=0.04)


@pytest.mark.parametrize("name", NAMED)
def test_dates_written_as_numbers_keep_neighbours_apart(project, name):
    day = 20240101 + np.random.default_rng(0).integers(4, size=300)
    assert cross_validated(project, pd.DataFrame({"day": day, "y": day % 4 % 3 * 1.0}), name)[1].score < 0.05


def test_a_saved_model_undoes_its_scaling(project):
    frame = table("regression").assign(a=lambda rows: rows["a"] + 1.7e9, y=lambda rows: rows["y"] / 1e6 + 5)
    project.write(frame, n_trials=1).run("--set", "space={xgboost: auto}")
    predicted = hpo_cli.load_model(project.study_folder / "model").predict(frame)
    assert np.std(predicted - frame["y"]) < 0.5 * frame["y"].std() > abs(np.mean(predicted - frame["y"]))


def skewed(rows=1500):
    frame = table("regression", rows)
    return frame.assign(y=np.exp(frame["a"] / 2 + 1.3 * np.random.default_rng(1).normal(size=rows)).round(4) + 0.01)


def test_under_squared_error_predictions_total_what_the_targets_do(project):
    frame = skewed()
    project.write(frame, n_trials=5).run()
    assert all("reg_sqrt" not in trial["params"] for trial in project.trials())
    export, x = project.hpo("export").json(), frame[["a", "b"]].assign(colour=frame["colour"].astype("category"))
    plain = lgb.train(export["params"] | {"verbosity": -1}, lgb.Dataset(x, frame["y"])).predict(x)
    for predicted in (
        project.hpo("oof").csv()["prediction"],
        project.hpo("predict", "train.csv").csv()["prediction"],
        plain,
    ):
        assert predicted.sum() == pytest.approx(frame["y"].sum(), rel=0.02)


@pytest.mark.parametrize("space", ["{lightgbm: {reg_sqrt: true}}", "{sklearn.svm.SVR: {}}"])
def test_a_model_that_would_miss_the_total_is_brought_to_it(project, space):
    frame, chosen = skewed(), ("--set", f"space={space}")
    project.write(frame).run(*chosen)
    assert project.hpo("export", *chosen).json()["scaling"]["factor"] > 1.2
    assert project.hpo("oof", *chosen).csv()["prediction"].sum() == pytest.approx(frame["y"].sum(), rel=0.02)
    predicted = project.hpo("predict", "train.csv", *chosen).csv()["prediction"]
    assert predicted.sum() == pytest.approx(frame["y"].sum(), rel=0.04)


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "sklearn.linear_model.Lasso"])
def test_rmsle_is_fitted_on_a_log_scale_and_is_never_negative(project, name):
    frame = table("regression").assign(y=lambda rows: np.floor(np.exp(rows["y"])))
    outcome = cross_validated(project, frame, name, metric="rmsle")[1]
    on_logs = cross_validated(project, frame.assign(y=np.log1p(frame["y"])), name, loss="squared_error")[1]
    assert outcome.predictions.min() >= 0 and outcome.score <= 1.01 * on_logs.score
