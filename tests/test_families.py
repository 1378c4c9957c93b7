"""One contract for every family, with the plain library, given the export alone, as the oracle."""

import json
import threading

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble
from sklearn.impute import SimpleImputer
from support import table

from hpo_cli.config.load import load_config
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.families import family_named
from hpo_cli.workflow.plan import make_setup

NAMED = ["lightgbm", "random_forest", "catboost", "xgboost"]
FAMILIES = [*NAMED]
CASES = {
    "binary": ("binary", {}),
    "multiclass": ("multiclass", {}),
    "weighted": ("regression", {"data": {"weight": "w"}}),
    "exposure": ("count", {"data": {"exposure": "years"}}),
    "monotone": ("binary", {"monotone": {"a": -1}}),
    "absolute error": ("regression", {"loss": "absolute_error"}),
    "quantile": ("regression", {"loss": {"name": "quantile", "alpha": 0.9}}),
    "huber": ("regression", {"loss": {"name": "huber", "alpha": 2}}),
    "gamma": ("positive", {"loss": "gamma"}),
    "tweedie": ("count", {"loss": {"name": "tweedie", "power": 1.3}}),
}
REFUSED = {
    "random_forest": {"quantile": "loss", "huber": "loss", "gamma": "loss", "tweedie": "loss"},
    "catboost": {"gamma": "loss"},
    "xgboost": {"huber": "loss"},
}
ACCEPTED = [(name, case) for name in FAMILIES for case in CASES if case not in REFUSED.get(name, {})]


def setup_for(project, case, folds=2):
    """A table with text, rare levels, gaps, infinities, and a column that one fold sees only as blanks."""
    task, keys = CASES[case]
    frame, rng = table(task, rows=240), np.random.default_rng(1)
    frame["town"] = [f"town {each}" for each in rng.geometric(0.15, len(frame))]
    frame["w"], frame["years"] = rng.uniform(0.2, 3, (2, len(frame))).round(2)
    frame["sparse"] = [1.5] + [None] * (len(frame) - 1)
    frame.loc[::17, ["b", "colour"]] = None
    frame.loc[[3, 4], "b"] = [np.inf, -np.inf]
    project.write(frame, cv={"folds": folds}, **keys)
    return make_setup(load_config(project.config).config, [])


def first_candidate(name, problem):
    family = family_named(name)
    start = family.starting_points(problem)[0] | {"learning_rate": 0.25, "one_hot_max_size": 4}
    space = family.settle_space("auto", problem, [])
    return family.candidate(space.draw(lambda parameter: start[parameter.name]), problem)


def plain_predictions(name, params, data, train, valid):
    """What docs/families.md tells a user without hpo to do."""
    x, y, categorical = data.matrix, data.truth.y[train], data.schema.categorical
    weight = None if data.truth.weight is None else data.truth.weight[train]
    offset, scale = (None, 1) if data.exposure is None else (np.log(data.exposure[train]), data.exposure[valid])
    if name == "lightgbm":
        rows = lightgbm.Dataset(x[train], y, weight=weight, init_score=offset)
        return lightgbm.train(params | {"verbosity": -1, "num_threads": 1}, rows).predict(x[valid]) * scale
    x = x.clip(-1e37, 1e37)
    if name == "xgboost":
        kinds = {"feature_types": ["c" if each in categorical else "q" for each in range(x.shape[1])], "nthread": 1}
        rounds = params.pop("num_boost_round")
        rows = xgboost.DMatrix(x[train], y, weight=weight, base_margin=offset, **kinds)
        margin = None if offset is None else np.log(scale)
        booster = xgboost.train(params | {"nthread": 1}, rows, rounds)
        return booster.predict(xgboost.DMatrix(x[valid], base_margin=margin, **kinds))
    if name == "catboost":
        x = pd.DataFrame(x).fillna(dict.fromkeys(categorical, -1)).astype(dict.fromkeys(categorical, int))
        kind = catboost.CatBoostClassifier if data.schema.target.classes else catboost.CatBoostRegressor
        model = kind(**params, silent=True, allow_writing_files=False, thread_count=1)
        model.fit(x.iloc[train], y, sample_weight=weight, baseline=offset)
        rows = x.iloc[valid]
    else:
        if "monotonic_cst" in params or params["criterion"] == "absolute_error":
            x = x.astype(np.float32)
            x = SimpleImputer(strategy="median", keep_empty_features=True).fit(x[train]).transform(x)
        if offset is not None:
            y, weight = y / data.exposure[train], data.exposure[train]
        kind = ensemble.RandomForestClassifier if data.schema.target.classes else ensemble.RandomForestRegressor
        model, rows = kind(**params).fit(x[train], y, sample_weight=weight), x[valid]
    if not data.schema.target.classes:
        return model.predict(rows) * scale
    return model.predict_proba(rows)[:, 1 if len(data.schema.target.classes) == 2 else slice(None)]


def validation(candidate, setup, **options):
    trainer = family_named(candidate.family).trainer(setup.table, 1)
    return CrossValidation(candidate, trainer, setup.table, setup.folds.folds, setup.problem, **options)


@pytest.mark.parametrize(("name", "case"), ACCEPTED)
def test_the_export_reproduces_the_folds_and_the_saved_model(project, capfd, name, case):
    setup, family = setup_for(project, case), family_named(name)
    data, files, threads = setup.table, set(project.folder.iterdir()), threading.active_count()
    outcome = validation(first_candidate(name, setup.problem), setup).finish()
    fitted = family.trainer(data, 1).fit(outcome.candidate)
    assert (set(project.folder.iterdir()), threading.active_count()) == (files, threads)
    assert tuple(capfd.readouterr()) == ("", "")

    def plain(train, valid):
        return plain_predictions(name, json.loads(json.dumps(family.export(outcome.candidate))), data, train, valid)

    by_fold = np.concatenate([plain(fold.train, fold.valid) for fold in setup.folds.folds])
    np.testing.assert_allclose(outcome.predictions, by_fold, rtol=1e-5, atol=1e-6)
    every = np.arange(len(data))
    loaded = family.load(fitted.saved)(data.matrix, data.exposure)
    np.testing.assert_allclose(loaded, plain(every, every), rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(loaded, fitted.predict(data.matrix, data.exposure))
    assert loaded.dtype == outcome.predictions.dtype == np.float64
    assert len(fitted.importances) == setup.problem.features
    if case in ("binary", "multiclass", "weighted"):
        assert np.argmax(fitted.importances) == data.schema.features.index("a")
