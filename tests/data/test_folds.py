import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import TimeSeriesSplit
from support import table


def folds_of(project, frame, **cv):
    return project.write(frame, cv=cv).problem().folds.folds


def test_repeated_stratified_folds_partition_the_rows_and_keep_the_class_shares(project):
    frame = table("multiclass", 301)
    folds = folds_of(project, frame, folds=4, repeats=2)
    for repeat in (folds[:4], folds[4:]):
        assert sorted(np.concatenate([fold.valid for fold in repeat])) == list(range(301))
        counts = pd.DataFrame([frame["y"][fold.valid].value_counts() for fold in repeat])
        assert (counts.max() - counts.min()).max() <= 1
    assert all(sorted([*fold.train, *fold.valid]) == list(range(301)) for fold in folds)
    assert set(folds[0].valid) != set(folds[4].valid)


def test_oof_has_each_row_once_in_each_repeat(project):
    project.write(cv={"folds": 3, "repeats": 2}, n_trials=1).search()
    oof = project.hpo("oof").csv()
    assert list(zip(oof["repeat"], oof["row"], strict=True)) == [(each, row) for each in (0, 1) for row in range(300)]


def test_groups_stay_whole_and_rare_positives_are_spread(project):
    frame = table(rows=400).assign(g=np.random.default_rng(0).integers(60, size=400))
    frame["y"] = np.where(frame["g"] < 5, "yes", "no")
    objective = project.write(frame, cv={"group": "g"}, metric="auc").objective()
    assert "g" not in objective.problem.table.schema.features
    for fold in objective.problem.folds.folds:
        assert not set(frame["g"][fold.train]) & set(frame["g"][fold.valid])
        assert 65 <= len(fold.valid) <= 95
        assert (frame["y"][fold.valid] == "yes").any()


def test_time_folds_match_scikit_learn_and_never_split_a_timestamp(project):
    frame = table("regression").assign(t=np.random.default_rng(0).permutation(300) // 3)
    ours = folds_of(project, frame, time="t", folds=4, gap=5, horizon=10, window=30)
    theirs = TimeSeriesSplit(4, gap=5, test_size=10, max_train_size=30).split(range(100))
    for fold, (train, valid) in zip(ours, theirs, strict=True):
        assert list(fold.train) == list(np.flatnonzero(frame["t"].isin(train)))
        assert list(fold.valid) == list(np.flatnonzero(frame["t"].isin(valid)))


def test_durations_equal_counts_on_daily_dates_and_unscored_rows_have_no_fold(project):
    frame = table("regression").assign(t=pd.date_range("2024-01-01", periods=300))
    by_count = folds_of(project, frame, time="t", gap=7, horizon=14, window=70)
    by_duration = folds_of(project, frame, time="t", gap="1w", horizon="14d", window="70 days")
    for one, other in zip(by_count, by_duration, strict=True):
        assert (list(one.train), list(one.valid)) == (list(other.train), list(other.valid))
    project.search()
    oof = project.hpo("oof").csv()
    assert list(oof["row"]) == list(range(300))
    assert list(oof["fold"].isna()) == list(oof["prediction"].isna()) == [True] * 230 + [False] * 70


def test_own_folds_are_used_as_given(project):
    frame = table().assign(part=["x", "y", "z"] * 100)
    project.write(frame, cv={"fold": "part"}).search()
    assert list(project.hpo("oof").csv()["fold"]) == list(frame["part"])
    assert "part" not in project.hpo("export").json()["features"]


def test_a_class_of_two_gets_a_sound_score(project):
    frame = table(rows=102).assign(y=["a"] * 50 + ["b"] * 50 + ["c"] * 2)
    assert project.write(frame).search()[0]["score"] < 1
    assert sorted(project.hpo("oof").csv()["row"]) == list(range(102))


@pytest.mark.parametrize(
    ("labels", "keys", "expected"),
    [
        (["a"] * 97 + ["b"] * 3, {"metric": "auc"}, "auc has no value on fold"),
        (["a", "b"] * 49 + ["a", "c"], {}, "would train without the class 'c', which has 1 row"),
        (["a", "b"] * 50, {"cv": {"group": "colour"}}, "need at least 5 groups"),
        (["a", "b"] * 50, {"cv": {"time": "a", "gap": 95}}, "leave no earlier rows"),
        (["a", "b"] * 50, {"cv": {"time": "colour"}}, "time needs dates or numbers"),
    ],
)
def test_folds_that_cannot_be_scored_are_refused_early(project, labels, keys, expected):
    assert expected in project.write(table(rows=100).assign(y=labels), **keys).refusal()


@pytest.mark.parametrize("task", ["regression", "count"])
def test_numbers_are_regression_with_plain_folds(project, task):
    out = project.write(table(task)).hpo("check").out
    assert "Task: regression (inferred)" in out
    assert "5 shuffled folds" in out
