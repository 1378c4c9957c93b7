"""Made features, smooth starts and free text: what they learn, what they must not see, and where they stay out."""

import json
from dataclasses import replace

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import RidgeCV
from support import SMALL_SPACE, candidate_for, reviews, table, without_times

import hpo_cli
from hpo_cli.arrays import Truth
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.transforms import around, smooth_start, stored_transforms, text_scores, transformed, transforms_in
from hpo_cli.transforms.learning import inner_folds
from hpo_cli.transforms.made_features import MadeFeatures

pytestmark = pytest.mark.usefixtures("in_process")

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


@pytest.mark.parametrize("cv", [{"shuffle": True}, {"group": "g"}, {"time": "t"}, {"group": "g", "time": "t"}])
def test_rows_are_encoded_only_from_rows_that_may_teach_them(project, cv):
    rng = np.random.default_rng(0)
    frame = table().assign(g=rng.integers(40, size=300), t=rng.integers(100, size=300))
    frame = pd.concat([frame, frame[:60]], ignore_index=True)
    originals = np.arange(360) % 300
    folds = inner_folds(project.write(frame, cv=cv).problem().table)
    assert (sum(taught for _, taught in folds) == 1).all() and sum(teaching.sum() for teaching, _ in folds) > 300
    for teaching, taught in folds:
        assert not set(originals[teaching]) & set(originals[taught])
        assert "group" not in cv or not set(frame["g"][teaching]) & set(frame["g"][taught])
        assert "time" not in cv or (frame["t"][teaching] < frame["t"][taught].min()).all()


def test_the_mean_of_a_level_does_not_hold_a_rows_own_target(project):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice([f"{name}{at}" for at in range(18)], 600) for name in "uv"})
    data = project.write(frame.assign(y=rng.normal(size=600)), cv={"shuffle": True}).problem().table
    fitted, matrix = MadeFeatures().fitted(data)
    blind, seeing = (
        max(np.corrcoef(column, data.truth.y)[0, 1] for column in one.T)
        for one in (matrix, transformed(data, fitted).matrix)
    )
    assert blind < 0.15 < 0.5 < seeing


def test_the_ridge_and_its_leave_one_out_predictions_are_scikit_learns():
    rng = np.random.default_rng(0)
    terms, weights = rng.normal(size=(60, 20)), rng.uniform(0.2, 2, 60)
    y = terms[:, :2].sum(axis=1, keepdims=True) + rng.normal(size=(60, 1))
    terms, y = terms - np.average(terms, 0, weights), y - np.average(y, 0, weights)
    theirs = RidgeCV(smooth_start._PENALTIES, store_cv_results=True).fit(terms, y[:, 0], weights)
    coefficients, blind = smooth_start._ridge(terms, y, weights)
    np.testing.assert_allclose(coefficients[:, 0], theirs.coef_, atol=1e-5)
    assert weights @ (y - blind)[:, 0] ** 2 == pytest.approx(theirs.cv_results_.sum(axis=0).min(), rel=1e-4)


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
    done = project.run("--set", "sampler=random", "--set", "data.path=moved.csv", "--trials", 4)
    assert "cannot go with sampler: random" in done.err
    assert [trial.get("companion") for trial in project.trials()] == [None, None, "features", None]


def test_predict_gains_from_companions_and_the_export_stays_plain_lightgbm(project):
    train, new = physical(), physical(seed=1, rows=2000)
    assert "over the exported trial" in project.write(train, n_trials=9).run().out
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


@pytest.mark.parametrize("keys", [{}, {"space": SMALL_SPACE}, {"monotone": {"a": 1}}, {"select_features": True}])
def test_free_text_is_recognised_and_used(project, keys):
    train, new = (table(seed=seed)[["a"]].assign(y=np.arange(300) % 2) for seed in (0, 1))
    done = project.write(train.assign(review=reviews(train["y"])), metric="auc", **keys).run()
    assert "Read as free text: 'review'" in done.err
    new["review"] = pd.Series(reviews(new["y"], seed=1)).mask(new.index == 0)
    new.to_csv("new.csv", index=False)
    assert (project.hpo("predict", "new.csv").csv()["prediction"] == new["y"]).mean() > 0.95
    assert "great" not in (project.study_folder / "model" / "model.json").read_text()


def test_text_alone_predicts_several_classes_and_an_edit_of_it_is_noticed(project):
    y = np.arange(300) % 3
    texts = [f"{one} {('north', 'south', 'west')[at]}" for one, at in zip(reviews(y >= 0), y, strict=True)]
    frame = pd.DataFrame({"note": texts, "y": [f"c{at}" for at in y]})
    assert "copies" not in project.write(frame).run().err
    assert (hpo_cli.load_model(project.study_folder / "model").predict(frame) == frame["y"]).all()
    project.write(frame.assign(note=frame["note"].str.replace("north", "east")))
    assert "values have changed in 'note'" in project.refusal("run")


def test_fit_and_oof_read_the_words_and_blank_text_is_noticed(project):
    y = np.arange(300) % 2
    stars = [f"{text} {1 + 4 * one} stars" for text, one in zip(reviews(y >= 0), y, strict=True)]
    frame = table()[["a"]].assign(note=stars, y=y, shop=np.arange(300) // 6)
    done = project.write(frame, cv={"group": "shop"}).run()
    assert "constant, so" not in done.err
    oof = project.hpo("oof").csv()
    assert (oof["prediction"] == oof["actual"]).mean() > 0.95
    frame.to_csv("newer.csv", index=False)
    assert project.hpo("fit", "--data", "newer.csv", "-o", "newer").status == 0
    assert (hpo_cli.load_model("newer").predict(frame) == y).mean() > 0.95
    frame.drop(columns="shop").assign(note=None).to_csv("blank.csv", index=False)
    assert "'note' has a value in 0 of 300 rows" in project.hpo("predict", "blank.csv").err
    assert "'shop'" in project.refusal("fit", "--data", "blank.csv", "-o", "other")


def test_a_text_that_repeats_can_be_an_entity_and_a_unique_one_hides_no_copies(project):
    rng, product = np.random.default_rng(0), np.arange(480) % 80
    frame = pd.DataFrame({"a": rng.normal(size=480), "about": np.array(reviews([1] * 80))[product]})
    frame["y"] = 2 * rng.normal(size=80)[product] + frame["a"] / 2
    assert project.write(frame).problem().choices.group == "about"
    copied = pd.concat([table(rows=150)] * 3).assign(note=reviews([1] * 450))
    for data in ({}, {"ids": ["note"]}):
        assert project.write(copied, data=data).problem().table.splits.copies.max() == 149


def test_only_test_rows_with_a_training_rows_words_are_its_copies(project):
    train = table().assign(note=reviews([1] * 300))
    pd.concat([train[:20], table(seed=1, rows=80).assign(note=reviews([1] * 80, seed=1))]).to_csv("t.csv", index=False)
    assert len(project.write(train, data={"test": "t.csv"}).problem().test) == 80


def test_rows_of_no_weight_teach_a_text_nothing(project):
    frame = table("regression").assign(note=reviews(np.arange(300) % 2), w=(np.arange(300) % 10 > 0).astype(int))
    scores = []
    for y in (frame["y"], frame["y"].where(frame["w"] > 0, 5000.5)):
        rows = project.write(frame.assign(y=y), data={"weight": "w"}, cv={"shuffle": True}).problem().table
        scores.append(text_scores.TextScores().fitted(rows)[1])
    np.testing.assert_allclose(*scores, atol=1e-6)


def test_names_that_repeat_are_levels_and_the_config_can_overrule(project):
    frame = table().assign(shop=[f"The {at % 60} Oaks Corner Shop" for at in range(300)], note=reviews([1] * 300))

    def kinds(**data):
        schema = project.write(frame, data=data | {"ids": []}, cv={"shuffle": True}).problem().table.schema
        return [column.kind for column in schema.columns[-2:]]

    assert kinds() == ["category", "text"]
    assert kinds(text=["shop"]) == ["text", "category"]


def test_tf_idf_is_scikit_learns(project):
    counts = project.write(table().assign(note=reviews(np.arange(300) % 2))).problem().table.texts["note"]
    theirs = TfidfTransformer(sublinear_tf=True).fit(counts)
    assert abs(text_scores._tf_idf(counts, theirs.idf_) - theirs.transform(counts)).max() < 1e-12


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
