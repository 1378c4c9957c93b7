"""Each row's reasons: against the libraries' own values, and against what the tables were made from."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from support import awkward, hpo, reviews, table

import hpo_cli
from hpo_cli.model.explaining import Explainer

ROUNDS = {"num_iterations": 20}
EXPOSED = {"data": {"exposure": "t"}}
CASES = [
    *(
        (task, {}, "lightgbm", companion, ROUNDS)
        for task in ("binary", "multiclass", "regression")
        for companion in (None, "features", "kernel")
    ),
    ("count", EXPOSED, "lightgbm", "features", ROUNDS),
    ("positive", {"metric": "rmsle"}, "lightgbm", "splines", ROUNDS),
    ("positive", {}, "lightgbm", None, ROUNDS | {"reg_sqrt": True}),
    ("binary", {}, "lightgbm", None, ROUNDS | {"sigmoid": 2.0, "boosting": "rf", "bagging_fraction": 0.7}),
    ("regression", {}, "lightgbm", "splines", ROUNDS | {"linear_tree": True}),
    ("multiclass", {}, "xgboost", None, {"num_boost_round": 10}),
    ("count", EXPOSED, "xgboost", None, {"num_boost_round": 10}),
    ("binary", {}, "catboost", None, {"iterations": 20}),
    ("count", EXPOSED, "catboost", None, {"iterations": 20}),
    ("binary", {}, "catboost", None, {"iterations": 20, "grow_policy": "Depthwise"}),
    ("multiclass", {}, "catboost", None, {"iterations": 20, "grow_policy": "Lossguide"}),
    ("count", EXPOSED, "catboost", None, {"iterations": 20, "grow_policy": "Lossguide"}),
    ("multiclass", {}, "random_forest", None, {"n_estimators": 10}),
]


def explained(folder, file="train.csv"):
    answers = hpo("predict", folder, file, "--explain", "all").csv()
    return answers, answers.filter(like="effect_").rename(columns=lambda name: name.removeprefix("effect_"))


@pytest.mark.parametrize(("task", "keys", "family", "companion", "values"), CASES)
def test_the_members_effects_add_up_before_any_rounding_is_mended(project, task, keys, family, companion, values):
    frame = awkward(task)
    model = hpo_cli.load_model(project.write(frame, cv={"shuffle": True}, **keys).model(family, companion, **values))
    rows, explainer = model.inputs_of(frame), Explainer(model)
    predictions = model.predict_inputs(rows)
    whole, unmended = explainer.explain(rows, predictions), explainer.of_members(rows, predictions)
    expected = predictions.max(axis=1) if task == "multiclass" else predictions
    np.testing.assert_allclose(unmended.baseline + unmended.effects.sum(axis=1), expected, rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(whole.baseline + whole.effects.sum(axis=1), expected, rtol=1e-12, atol=1e-12)
    sizes = dict(zip(model.schema.names, np.abs(whole.effects).mean(axis=0), strict=True))
    assert task == "count" or max(sizes, key=sizes.get) in ("a", "shop")  # counts are too noisy to tell


def test_a_plain_models_effects_are_lightgbms_own(project):
    frame = table("regression").drop(columns="colour")
    folder = project.write(frame).model(**ROUNDS)
    answers, effects = explained(folder)
    theirs = lgb.Booster(model_file=next(folder.glob("*.txt"))).predict(frame[["a", "b"]].to_numpy(), pred_contrib=True)
    np.testing.assert_allclose(effects.assign(baseline=answers["baseline"]), theirs, atol=1e-7)


def test_a_linear_models_effects_are_its_slopes(project):
    frame = table("regression").assign(y=lambda rows: 3 * rows["a"] - rows["b"])
    _, effects = explained(project.write(frame).model("sklearn.linear_model.LinearRegression"))
    expected = (frame[["a", "b"]] - frame[["a", "b"]].quantile(0.5, interpolation="higher")) * [3, -1]
    np.testing.assert_allclose(effects, expected.assign(colour=0), atol=1e-6)


def test_a_text_and_a_column_that_is_left_out(project):
    frame = table().assign(note=lambda rows: reviews(rows["y"] == "yes"))
    _, effects = explained(project.write(frame, companions=False).model(mask="1011", **ROUNDS))
    assert effects.abs().mean().idxmax() == "note" and not effects["b"].any()


def test_reasons_are_the_largest_effects_and_stay_text(project):
    frame = table().rename(columns={"a": "=a"}).replace({"red": "=red"})
    folder = project.write(frame).model(**ROUNDS)
    reasons, effects = (
        hpo("predict", folder, "train.csv", "--explain", 9).csv(dtype={"value_1": str}),
        explained(folder)[1],
    )
    assert list(reasons)[3:] == [f"{kind}_{rank}" for rank in (1, 2, 3) for kind in ("reason", "value", "effect")]
    assert list(reasons["reason_1"].str.lstrip("'")) == list(effects.abs().idxmax(axis=1))
    assert list(reasons["effect_1"].abs()) == pytest.approx(list(effects.abs().max(axis=1)))
    by_a = reasons["reason_1"] == "'=a"
    assert by_a.any() and list(pd.to_numeric(reasons["value_1"][by_a])) == list(frame["=a"][by_a])
    assert "'=red" in set(reasons["value_3"])
    assert "a number of reasons" in hpo("predict", folder, "train.csv", "--explain", "some").err
