"""Scores against plain LightGBM, trained fold by fold from the export alone."""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from support import choices, floats, ints, table

from hpo_cli.evaluation.cross_validation import CrossValidation, checkpoints
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.workers.loop import search


def encoded(frame, export):
    x = frame[export["features"]].copy()
    for name, levels in export["columns"].get("categories", {}).items():
        x[name] = pd.Categorical(x[name], levels)
    y = (
        frame["y"].map({label: code for code, label in enumerate(export["classes"])})
        if "classes" in export
        else frame["y"]
    )
    return x, y


def train_plainly(frame, export):
    x, y = encoded(frame, export)
    weight, exposure = (frame.get(export["columns"].get(role)) for role in ("weight", "exposure"))
    factor = export.get("scaling", {}).get("factor", 1)
    data = lgb.Dataset(x, y, weight=weight, init_score=None if exposure is None else np.log(exposure))
    booster = lgb.train(export["params"] | {"verbosity": -1}, data)
    return lambda rows: (booster.predict(encoded(rows, export)[0]).T * np.asarray(rows.get("years", 1))).T * factor


def plain_fold_scores(frame, export, folds, score):
    for fold in sorted(set(folds)):
        valid = frame[folds == fold]
        predicted = train_plainly(frame[folds != fold], export)(valid)
        yield score(encoded(valid, export)[1], predicted, sample_weight=valid.get("w"))


def tweedie(y, p, **w):
    return sk.mean_tweedie_deviance(y, p, power=1.5, **w)


CASES = {
    "binary": ("binary", {}, sk.log_loss),
    "multiclass": ("multiclass", {}, sk.log_loss),
    "regression": ("positive", {}, sk.root_mean_squared_error),
    "weighted auc": ("binary", {"metric": "auc", "data": {"weight": "w"}}, sk.roc_auc_score),
    "exposure": ("count", {"data": {"exposure": "years"}}, sk.mean_poisson_deviance),
    "gamma": ("positive", {"loss": "gamma"}, sk.mean_gamma_deviance),
    "absolute error": ("regression", {"loss": "absolute_error"}, sk.mean_absolute_error),
    "huber": ("regression", {"loss": {"name": "huber", "alpha": 2}, "metric": "mae"}, sk.mean_absolute_error),
    "quantile": (
        "regression",
        {"loss": {"name": "quantile", "alpha": 0.9}},
        lambda y, p, **w: sk.mean_pinball_loss(y, p, alpha=0.9, **w),
    ),
    "searched tweedie power": (
        "count",
        {"loss": "tweedie", "space": {"tweedie_variance_power": floats(1.1, 1.9)}},
        tweedie,
    ),
    "dart": ("binary", {"space": {"boosting": "dart", "n_estimators": ints(20, 60)}}, sk.log_loss),
    "dart by rounds": (
        "binary",
        {"space": {"boosting": "dart"}, "pruner": {"name": "median", "by": "rounds"}},
        sk.log_loss,
    ),
    "rf": ("binary", {"space": {"boosting": "rf", "subsample": floats(0.5, 0.9)}}, sk.log_loss),
    "goss": ("binary", {"space": {"boosting": "goss", "early_stopping_rounds": 30}}, sk.log_loss),
    "bins": ("binary", {"space": {"max_bin": choices(7, 255), "min_data_in_leaf": ints(2, 90)}}, sk.log_loss),
    "sqrt": ("positive", {"space": {"reg_sqrt": True}}, sk.root_mean_squared_error),
}


@pytest.mark.parametrize("case", CASES)
def test_the_export_gives_the_same_score_and_model_in_plain_lightgbm(project, case):
    task, keys, score = CASES[case]
    frame, rng = table(task), np.random.default_rng(0)
    frame.loc[::17, "b"] = np.nan
    for name in keys.get("data", {}).values():
        frame[name] = rng.uniform(0.2, 2, len(frame)).round(2)
    project.write(frame, **keys).search()
    export, oof = project.hpo("export").json(), project.hpo("oof").csv()
    if export.get("scaling", {}).get("unit_weights"):
        frame["w"] /= frame["w"].mean()
    expected = np.mean(list(plain_fold_scores(frame, export, oof["fold"], score)))
    assert export["score"] == pytest.approx(expected, rel=1e-7)
    assert not {"verbosity", "n_jobs"} & set(export["params"])
    assert export["params"].get("num_threads") == (1 if case == "goss" else None)
    assert ("scaling" in export) == (case in ("weighted auc", "sqrt", "regression"))

    assert project.hpo("fit").status == 0
    predicted = project.hpo("predict", "train.csv").csv()
    columns = [f"proba_{label}" for label in export.get("classes", ())]
    ours = predicted[columns[1] if len(columns) == 2 else columns or "prediction"]
    np.testing.assert_allclose(ours, train_plainly(frame, export)(frame), rtol=1e-9)


def test_rounds_are_the_best_checkpoint_of_the_mean_pinball_loss(project):
    frame = table("regression")
    project.write(
        frame, {"num_leaves": 8, "early_stopping_round": 300}, loss={"name": "quantile", "alpha": 0.9}
    ).search()
    export, folds = project.hpo("export").json(), project.hpo("oof").csv()["fold"]
    x, y = encoded(frame, export)
    curves = []
    for fold in range(5):
        train, history = lgb.Dataset(x[folds != fold], y[folds != fold]), {}
        valid = train.create_valid(x[folds == fold], y[folds == fold])
        params = export["params"] | {"num_iterations": 300, "verbosity": -1}
        lgb.train(params, train, valid_sets=[valid], callbacks=[lgb.record_evaluation(history)])
        curves.append(history["valid_0"]["quantile"])
    mean = np.mean(curves, axis=0)
    assert export["params"]["num_iterations"] == min(checkpoints(300)[:-1], key=lambda rounds: mean[rounds - 1])


@pytest.mark.parametrize("snapshot_bytes", [1, 1 << 20])
def test_folds_one_at_a_time_equal_all_together_with_or_without_snapshots(project, monkeypatch, snapshot_bytes):
    objective = project.write(table("multiclass")).objective()
    problem, candidate = objective.problem, family_named("lightgbm").candidate({"num_leaves": 6}, objective.problem)

    def evaluate(axis):
        trainer = Trainers(problem.table, 1)
        validation = CrossValidation(candidate, trainer, problem.folds.folds, problem)
        assert len(list(validation.steps(axis))) > 2
        return validation.finish()

    together = evaluate("rounds")
    monkeypatch.setattr("hpo_cli.families.base._SNAPSHOT_BYTES", snapshot_bytes)
    apart = evaluate("folds")
    assert apart.candidate == together.candidate
    np.testing.assert_allclose(apart.predictions, together.predictions, rtol=1e-12)


def test_a_score_does_not_depend_on_the_trials_before_it(project):
    space = {"min_data_in_leaf": choices(100, 5), "max_bin": choices(15, 255)}
    for trial in project.write(space=space, sampler="grid", pruner="none", n_trials=4).search():
        name = f"alone{trial['number']}"
        assert project.write(space=trial["params"]).search(name=name)[0]["score"] == trial["score"]


def test_each_fold_is_binned_once(project, monkeypatch):
    built, real, job = [], lgb.Dataset._lazy_init, project.write(pruner="none", n_trials=4, companions=False).job()
    monkeypatch.setattr(lgb.Dataset, "_lazy_init", lambda *args, **kwargs: built.append(1) or real(*args, **kwargs))
    search(job)
    assert len(built) == 2 * 5


def test_n_estimators_is_the_number_of_rounds(project):
    trials = project.write(space={"n_estimators": choices(7, 400)}, sampler="grid", pruner="none").search()
    assert sorted((trial["params"]["n_estimators"], trial["rounds"]) for trial in trials) == [(7, 7), (400, 400)]


def test_bagging_fraction_alone_has_an_effect(project):
    project.write(space={"bagging_fraction": choices(0.5, 0.9)}, sampler="grid", pruner="none")
    assert "bagging_freq is set to 1" in project.hpo("check").out
    assert len({trial["score"] for trial in project.search()}) == 2
    assert project.hpo("export").json()["params"]["bagging_freq"] == 1


@pytest.mark.parametrize(("metric", "oracle"), [("f1", sk.f1_score), ("average_precision", sk.average_precision_score)])
def test_the_rarer_class_is_positive_and_its_threshold_is_the_metrics(project, metric, oracle):
    frame = table("regression", 600)
    frame["y"] = np.where(frame["y"] > frame["y"].quantile(0.95), "bad", "good")
    project.write(frame, metric=metric, also_report=["auc"])
    assert "the positive class is 'bad'" in project.hpo("check").out
    project.search()
    export, oof = project.hpo("export").json(), project.hpo("oof").csv()
    assert export["classes"] == ["good", "bad"]
    assert ((oof["proba_bad"] > export["threshold"]) == (oof["prediction"] == "bad")).all()
    oof["given"] = oof["prediction"] == "bad" if metric == "f1" else oof["proba_bad"]
    folds = [rows for _, rows in oof.groupby("fold")]
    assert export["score"] == pytest.approx(np.mean([oracle(f["actual"] == "bad", f["given"]) for f in folds]))
    auc = np.mean([sk.roc_auc_score(f["actual"] == "bad", f["proba_bad"]) for f in folds])
    assert export["also_report"] == {"auc": pytest.approx(auc)}


def test_reweighted_classes_do_not_stop_training_at_once(project):
    space = {"scale_pos_weight": 200, "learning_rate": 0.05, "num_leaves": 3}
    assert project.write(space=space, metric="auc").search()[0]["rounds"] > 20
