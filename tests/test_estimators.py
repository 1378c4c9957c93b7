"""The estimators, under scikit-learn's own checks and inside its tools."""

import pickle
import re
import tempfile

import joblib
import lightgbm
import numpy as np
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import ROOT, SMALL_SPACE, hpo, table
from threadpoolctl import ThreadpoolController

from hpo_cli import HpoClassifier, HpoRegressor, evaluate
from hpo_cli.workers import resources

QUICK = {
    "cv": {"folds": 2},
    "ensemble": False,
    "space": {"lightgbm": {"n_estimators": 10, "eta": 0.5, "min_data_in_leaf": 2}},
}
# The docs list each check that cannot pass, with its reason.
CANNOT_PASS = dict(
    re.findall(r"\| `(check_\w+)` \| (.+) \|", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"))
)


def split(task="binary", **options):
    frame = table(task, **options)
    return frame.drop(columns="y"), frame["y"]


@parametrize_with_checks(
    [HpoClassifier(1, config=QUICK), HpoRegressor(1, config=QUICK)], expected_failed_checks=lambda _: CANNOT_PASS
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_fit_is_the_study_that_the_command_runs_and_leaves_no_file(project, monkeypatch):
    (scratch := project.folder / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    x, y = split("regression")
    weights, groups = np.arange(300) % 3 + 1.0, np.arange(300) // 5
    tuned = HpoRegressor(4).fit(pl.from_pandas(x), y, sample_weight=weights, groups=groups)
    assert list(project.folder.rglob("*")) == [scratch] and list(tuned.feature_names_in_) == list(x)
    frame = table("regression").assign(w=weights, g=groups)
    project.write(frame, data={"weight": "w"}, cv={"group": "g"}, n_trials=4).run()
    assert tuned.best_params_ == project.hpo("export").json()["params"]
    expected = project.hpo("predict", "train.csv").csv()["prediction"]
    np.testing.assert_allclose(pickle.loads(pickle.dumps(tuned)).predict(x), expected)


@pytest.mark.parametrize("positive", [None, "no"])
def test_classes_are_sorted_whichever_is_positive(positive):
    x, y = split()
    tuned = HpoClassifier(1, config=QUICK | {"threshold": 0.2, "data": {"positive": positive}}).fit(
        x.assign(target=0.0), y
    )
    chances = tuned.predict_proba(x.assign(target=0.0))
    assert list(tuned.classes_) == ["no", "yes"] and np.corrcoef(chances[:, 1], y == "yes")[0, 1] > 0.7
    assert ((tuned.predict(x.assign(target=0.0)) == (positive or "yes")) == (chances[:, int(not positive)] > 0.2)).all()


@pytest.mark.parametrize(
    ("rare", "common", "positive"), [("fraud", "ok", "fraud"), (1, 2, 1), (0, 1, 1), (False, True, True)]
)
def test_the_positive_class_is_the_one_that_the_command_would_choose(rare, common, positive):
    x, y = split()
    y = y.map({"yes": rare, "no": common})
    costs = {"false_negative": 9, "false_positive": 1}
    tuned = HpoClassifier(1, config=QUICK | {"costs": costs}).fit(x, y)
    assert list(tuned.classes_) == sorted([rare, common])
    chances = tuned.predict_proba(x)[:, list(tuned.classes_).index(positive)]
    assert np.corrcoef(chances, y == positive)[0, 1] > 0.7
    assert ((tuned.predict(x) == positive) == (chances > 0.1)).all()


def test_a_study_in_a_folder_keeps_its_positive_class(project):
    x, y = split()
    y = y.map({"yes": "fraud", "no": "ok"})
    HpoClassifier(1, config=QUICK | {"data": {"positive": "ok"}}, folder="kept").fit(x, y)  # as 0.3.0 did unasked
    assert HpoClassifier(1, config=QUICK, folder="kept").fit(x, y).model_.classes == ["fraud", "ok"]


@pytest.mark.parametrize(("n_jobs", "variable", "threads"), [(1, "", 1), (None, "", 4), (None, "2", 2), (-1, "1", 1)])
def test_a_large_table_takes_only_the_cpus_that_it_is_given(monkeypatch, n_jobs, variable, threads):
    monkeypatch.setattr(resources, "THREADS_FROM_CELLS", 0)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    taken = []

    def watch(name, threads_of):
        method = getattr(lightgbm.Booster, name)

        def watched(booster, *arguments, **options):
            usual = max(pool["num_threads"] for pool in pools.info())  # which LightGBM takes where it is told 0
            taken.append(threads_of(booster, options) or usual)
            return method(booster, *arguments, **options)

        monkeypatch.setattr(lightgbm.Booster, name, watched)

    pools = ThreadpoolController().select(user_api="openmp")
    watch("update", lambda booster, _: booster.params["num_threads"])
    watch("predict", lambda _, options: options.get("num_threads"))
    x, y = split()
    two_rounds = QUICK | {"space": {"lightgbm": {"n_estimators": 2}}}
    with pools.limit(limits=4):
        HpoClassifier(1, config=two_rounds, n_jobs=n_jobs).fit(x, y).predict(x)
    assert max(taken) == threads


def test_a_thread_of_joblibs_has_one_cpu(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    monkeypatch.delenv("OMP_NUM_THREADS")
    assert joblib.Parallel(2, backend="threading")(joblib.delayed(resources.cpu_share)() for _ in "ab") == [1, 1]
    assert joblib.Parallel(1)([joblib.delayed(resources.cpu_share)()]) == [4]


@pytest.mark.parametrize("labels", [("NA", "b", "a"), ("a", "A", ""), (10.0, 9.0, -1.0)])
def test_labels_come_back_as_they_were_given(labels):
    x, y = split("multiclass")
    y = y.map(dict(zip(("low", "mid", "high"), labels, strict=True)))
    tuned = HpoClassifier(1, config=QUICK).fit(x, y)
    assert list(tuned.classes_) == sorted(labels) and tuned.score(x, y) > 0.7
    assert (tuned.classes_[tuned.predict_proba(x).argmax(axis=1)] == tuned.predict(x)).all()
    if "" not in labels:
        assert evaluate(tuned, x.assign(y=y)).metrics["accuracy"].score == pytest.approx(tuned.score(x, y))


def test_they_work_inside_scikit_learns_tools():
    (x, y), tuned = split(), HpoClassifier(1, config=QUICK)
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["a"]), remainder="passthrough"), tuned)
    scores = cross_val_score(pipeline, x, y, cv=2, scoring="roc_auc", error_score="raise")
    assert scores.min() > 0.8 and list(cross_val_score(pipeline, x, y, cv=2, scoring="roc_auc", n_jobs=2)) == list(
        scores
    )
    assert CalibratedClassifierCV(tuned, cv=2).fit(x, y).score(*split(seed=1)) > 0.75
    importances = permutation_importance(tuned.fit(x, y), *split(seed=1), n_repeats=2, random_state=0).importances_mean
    assert importances.argmax() == 0


def test_workers_a_timeout_and_a_folder(project):
    config = {"space": {"lightgbm": SMALL_SPACE}}
    tuned = HpoClassifier(3, 600, config, folder="kept", n_jobs=2).fit(*split("multiclass"))
    assert hpo("status", "kept", "--format", "json").json()["verdict"]["tuned"] == tuned.verdict_.tuned
    table("multiclass").to_csv("new.csv", index=False)
    assert list(hpo("predict", "kept", "new.csv").csv()["prediction"]) == list(tuned.predict(split("multiclass")[0]))
    with pytest.raises(ValueError, match="A folder holds one study"):
        HpoClassifier(3, config=config, folder="kept").fit(*split("multiclass", seed=1))


def test_a_feature_with_the_targets_name_stays_a_feature():
    frame = table("regression").rename(columns={"a": "Price"})
    tuned = HpoRegressor(n_trials=1, config=QUICK).fit(frame[["Price", "b"]], frame["y"].rename("Price"))
    assert tuned.score(frame[["Price", "b"]], frame["y"]) > 0.7
