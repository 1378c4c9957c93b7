"""The oracle of the families' contract: each library used plainly, as docs/families.md describes."""

import re
from dataclasses import replace
from pydoc import locate

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from sklearn import ensemble
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NAMED = ["lightgbm", "random_forest", "catboost", "xgboost"]


def encoded(x, categorical, train):
    x, numeric = np.where(np.isfinite(x), x, np.nan), [each for each in range(x.shape[1]) if each not in categorical]
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    levels = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=32, sparse_output=False)
    parts = [("numbers", make_pipeline(imputer, StandardScaler()), numeric), ("levels", levels, categorical)]
    return ColumnTransformer(parts).fit(x[train]).transform(x)


def following(steps, data):
    """The data as an export's steps describe it in words, and what they say to do to predictions."""
    x, y, weight, exposure, undo = data.matrix.copy(), data.truth.y, data.truth.weight, data.exposure, "p"
    names = {"log1p": np.log1p, "expm1": np.expm1, "max": np.maximum}
    for step in steps:
        if found := re.fullmatch(r"Replace the feature '(.+)' by (.+)\.", step):
            at = data.schema.features.index(found[1])
            x[:, at] = eval(found[2], {"x": x[:, at]})
        elif found := re.fullmatch(r"Train on (.+) in place of the target y\.", step):
            y = eval(found[1], names | {"y": y})
        elif found := re.fullmatch(r"Divide the exposure by (.+)\.", step):
            exposure = exposure / float(found[1])
        elif found := re.fullmatch(r"Turn each prediction p into (.+)\.", step):
            undo = found[1]
        else:
            assert step == "Divide the weights by their mean."
            weight = weight / weight.mean()
    truth = replace(data.truth, y=y, weight=weight)
    return replace(data, matrix=x, truth=truth, exposure=exposure), lambda p: eval(undo, names | {"p": p})


def plain_predictions(name, params, data, train, valid, scaling=None):
    exported = scaling.exported(data.schema) if scaling else {}
    data, undo = following(exported.get("steps", ()), data)
    return undo(np.asarray(_plain_predictions(name, params, data, train, valid), dtype=float))


def _plain_predictions(name, params, data, train, valid):
    """What docs/families.md tells a user without hpo to do."""
    x, y, categorical = data.matrix, data.truth.y[train], data.schema.categorical
    weight = None if data.truth.weight is None else data.truth.weight[train]
    offset, scale = (None, 1) if data.exposure is None else (np.log(data.exposure[train]), data.exposure[valid])
    if name == "lightgbm":
        rows = lightgbm.Dataset(x[train], y, weight=weight, init_score=offset)
        return lightgbm.train(params | {"verbosity": -1, "num_threads": 1}, rows).predict(x[valid]) * scale
    if name in NAMED:
        x = x.clip(-1e37, 1e37)
    if name == "xgboost":
        weight = None if weight is None else weight / weight.mean()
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
        loss, start = params["loss_function"], None
        if loss.startswith(("Poisson", "Tweedie")):
            start = np.log(y.mean() / (1 if offset is None else data.exposure[train].mean()))
        elif loss.startswith("Huber"):
            start = y.mean()
        baseline = None if start is None else start + (np.zeros(len(y)) if offset is None else offset)
        model.fit(x.iloc[train], y, sample_weight=weight, baseline=baseline)
        if start is not None:
            model.set_scale_and_bias(1, start)
        rows = x.iloc[valid]
    else:
        kind = ensemble.RandomForestClassifier if data.schema.target.classes else ensemble.RandomForestRegressor
        if name not in NAMED:
            kind, x = locate(name), encoded(x, categorical, train)
            if "monotonic_cst" in params:
                own = np.delete(params["monotonic_cst"], categorical)
                params["monotonic_cst"] = np.pad(own, (0, x.shape[1] - len(own)))
        elif "monotonic_cst" in params or params["criterion"] == "absolute_error":
            x = x.astype(np.float32)
            x = SimpleImputer(strategy="median", keep_empty_features=True).fit(x[train]).transform(x)
        if offset is not None:
            y, weight = y / data.exposure[train], data.exposure[train]
        weighted = {} if weight is None else {"sample_weight": weight / weight.mean()}
        model, rows = kind(**params).fit(x[train], y, **weighted), x[valid]
    if not data.schema.target.classes:
        return model.predict(rows) * scale
    return model.predict_proba(rows)[:, 1 if len(data.schema.target.classes) == 2 else slice(None)]
