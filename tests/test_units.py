"""Units and spellings make no difference to the model."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from plain_libraries import NAMED, plain_predictions
from support import choices, floats, shaped, table

import hpo_cli
from hpo_cli.config.load import load_config
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.inspection.reading import read_problem

pytestmark = pytest.mark.usefixtures("in_process")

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
LOSSES += [(name, "poisson") for name in NAMED] + [("lightgbm", "huber"), ("catboost", "huber")]
LOSSES += [("xgboost", "absolute_error")]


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


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), ("No", "Yes"), ("n", "y")])
def test_the_label_that_says_yes_is_positive_however_common(project, labels):
    frame = table().assign(y=lambda rows: np.where(rows["a"] > -1, labels[1], labels[0]))
    assert project.write(frame).problem().table.schema.target.classes[1] == str(labels[1])
    assert "the rarer" not in project.hpo("check").out


def test_a_tie_is_not_called_the_rarer(project):
    assert "rarer" not in project.write(table().assign(y=["cat", "dog"] * 150)).hpo("check").out


def with_targets(*values, spread=1.0):
    frame = table("positive").assign(y=lambda rows: (rows["y"] * spread).round(2))
    frame.loc[: 30 * len(values) - 1, "y"] = np.repeat(values, 30)
    return frame


@pytest.mark.parametrize(
    ("codes", "spread"), [([-200], 1), ([-200], 300), ([-1], 1), ([999], 1), ([65535], 1), ([-9, -8], 1)]
)
def test_a_code_for_missing_stops_the_run_until_a_key_settles_it(project, codes, spread):
    frame = with_targets(*codes, spread=spread)
    message = project.write(frame).refusal("run")
    assert f"data.missing: {codes}" in message and f"data.not_missing: {codes}" in message
    assert len(project.write(frame, data={"missing": codes}).problem().table) == 300 - 30 * len(codes)
    assert len(project.write(frame, data={"not_missing": codes}).problem().table) == 300


def test_a_code_for_missing_in_the_test_file_is_refused_too(project):
    with_targets(-200).assign(a=0).to_csv("test.csv", index=False)
    assert "code for missing" in project.write(table("positive"), data={"test": "test.csv"}).refusal()


@pytest.mark.parametrize(
    "y",
    [
        with_targets(0, spread=1000)["y"],
        table("positive")["y"].mul(500).clip(upper=999),
        table("regression")["y"].round().clip(lower=-1),
        table("regression")["y"].round(),
    ],
    ids=["a spike at 0", "a cap", "a floor", "whole numbers"],
)
def test_real_extremes_are_no_codes(project, y):
    assert project.write(table().assign(y=y)).hpo("check").status == 0


SECONDS = np.random.default_rng(0).integers(24 * 60, size=300) * 60
CLOCK = pd.to_datetime(SECONDS, unit="s")


@pytest.mark.parametrize(
    "written",
    [
        *map(CLOCK.strftime, ["%H:%M", "%H:%M:%S", "%I:%M %p", "%H.%M.%S", "%Hh%M", "%Hh %Mm", "PT%HH%MM", "%H:%MZ"]),
        (CLOCK + pd.Timedelta("1h")).strftime("%H:%M+01:00"),
        pd.Series(SECONDS // 60).astype(str) + " min",
        pd.to_timedelta(SECONDS, unit="s"),
    ],
    ids=lambda written: str(written[0]),
)
def test_times_of_day_and_durations_are_seconds(project, written):
    matrix = project.write(table().assign(at=written), data={"drop": ["a", "b", "colour"]}).problem().table.matrix
    np.testing.assert_array_equal(matrix[:, 0], SECONDS)


def model_of(project, frame):
    project.write(frame, n_trials=1, cv={"shuffle": True})
    frame.to_parquet("train.parquet")
    project.run("--set", "data.path=train.parquet")
    return hpo_cli.load_model(project.study_folder / "model")


def test_a_duration_is_the_same_in_any_unit(project):
    frame = pd.DataFrame({"took": pd.to_timedelta(SECONDS, unit="s").as_unit("ns"), "y": SECONDS / 100})
    model = model_of(project, frame)
    assert np.corrcoef(model.predict(frame), SECONDS)[0, 1] > 0.99
    for other in (frame["took"].dt.as_unit("us"), frame["took"].dt.as_unit("s"), frame["took"].astype(str)):
        np.testing.assert_array_equal(model.predict(frame.assign(took=other)), model.predict(frame))
    with pytest.raises(hpo_cli.InputError, match="is not a time"):
        model.predict(frame.assign(took=SECONDS))


def test_one_instant_is_one_value_in_any_zone(project):
    at = pd.Series(pd.date_range("2024-03-01", periods=300, freq="h", tz="UTC"))
    frame = pd.DataFrame({"at": at.dt.strftime("%Y-%m-%dT%H:%M:%SZ"), "y": at.dt.hour * 1.0})
    model, west = model_of(project, frame), at.dt.tz_convert("America/Los_Angeles")
    for other in (at, west, west.astype(str), west.dt.strftime("%Y-%m-%d %H:%M %Z")):
        np.testing.assert_array_equal(model.predict(frame.assign(at=other)), model.predict(frame))
    assert np.abs(model.predict(frame) - frame["y"]).mean() < 1


def test_times_with_and_without_a_zone_are_not_mixed(project):
    at = pd.Series(pd.date_range("2024-03-01", periods=300, freq="h"))
    with pytest.raises(hpo_cli.InputError, match="has a zone, and the training rows had none"):
        model_of(project, table().assign(at=at)).predict(table().assign(at=at.dt.tz_localize("Asia/Tokyo")))
    mixed = at.astype(str) + np.where(at.index % 2, "+09:00", "")
    assert "has no zone" in project.write(table().assign(at=mixed), name="other").refusal()


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ({"use_quantized_grad": True, "quant_train_renew_leaf": choices(True, False)}, "break the key monotone"),
        ({"bagging_fraction": 0.8, "neg_bagging_fraction": 0.5}, "ignores it beside"),
        (
            {"monotone_constraints_method": "advanced", "feature_fraction_bynode": floats(0.5, 1)},
            "makes LightGBM ignore",
        ),
    ],
)
def test_what_lightgbm_would_break_or_ignore_is_refused(project, space, cause):
    assert cause in project.write(space=space, monotone={"a": 1}).refusal()


def test_built_in_parameters_make_way_for_the_users_own(project):
    space = {"base": "auto", "neg_bagging_fraction": 0.5, "monotone_constraints_method": "advanced"}
    names = {each.name for each in project.write(space=space, monotone={"a": 1}).objective().space.flat.parameters}
    assert "num_leaves" in names and not names & {"bagging_fraction", "feature_fraction_bynode"}


@pytest.mark.parametrize("values", [{"boosting": "goss"}, {"use_quantized_grad": True}])
def test_the_export_gives_the_same_model_on_any_number_of_threads(project, values):
    problem, family = project.write(table(rows=6000)).problem(), family_named("lightgbm")
    candidate, data = family.candidate(values | {"num_iterations": 15}, problem), problem.table
    params = {"num_threads": 3, "verbosity": -1} | family.export(candidate)
    plain = lgb.train(params, lgb.Dataset(data.matrix, data.truth.y)).predict(data.matrix)
    np.testing.assert_array_equal(Trainers(data, 2).fit(candidate).predict(data.inputs), plain)


def test_finer_monotone_methods_keep_all_their_histograms(project):
    problem, family = (
        shaped(project.write(monotone={"a": 1}).problem(), features=300),
        family_named("lightgbm"),
    )
    assert "histogram_pool_size" in family.candidate({"num_leaves": 400}, problem).params
    values = {"num_leaves": 400, "monotone_constraints_method": "intermediate"}
    assert "histogram_pool_size" not in family.candidate(values, problem).params
