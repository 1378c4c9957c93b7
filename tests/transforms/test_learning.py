"""What transforms learn from, and what they must not see."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV
from support import table

from hpo_cli.transforms import smooth_start, transformed
from hpo_cli.transforms.learning import inner_folds
from hpo_cli.transforms.made_features import MadeFeatures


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
