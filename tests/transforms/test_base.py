"""What every transform must do."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from support import candidate_for, reviews, table

from hpo_cli.arrays import Truth
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.tracks import TRACKS
from hpo_cli.transforms import TRANSFORMS, transformed
from hpo_cli.transforms.base import Transform


@pytest.mark.parametrize("name", TRANSFORMS)
def test_a_transform_is_stored_whole_and_undone_in_predictions(project, name):
    frame = table("regression")
    problem = project.write(
        frame.assign(y=frame["y"] * 1e9, a=frame["a"] * 1e-9, note=reviews(frame["y"] > 0))
    ).problem()
    data, before = problem.table, problem.table.matrix.copy()
    masked = replace(problem, mask="1011")
    chosen = (candidate_for(masked, {}, companion=track).transforms.get(name) for track in TRACKS)
    transform, of_training_rows = next(filter(None, chosen)).fitted(data)
    assert TRANSFORMS[name].from_stored(json.loads(json.dumps(transform.stored()))) == transform
    after = transformed(data, transform)
    np.testing.assert_array_equal(data.matrix, before)
    assert of_training_rows is None or of_training_rows.shape == after.matrix.shape
    np.testing.assert_allclose(transformed(data.take(np.arange(9)), transform).matrix, after.matrix[:9])
    assert after.matrix.shape == (len(data), len(after.schema.features))
    np.testing.assert_allclose(transform.undone(after.truth.y), data.truth.y)
    assert len(transform.importances_before([1.0] * after.matrix.shape[1], data.schema)) == data.matrix.shape[1]


@dataclass(frozen=True)
class Centre(Transform):
    mean: float = 0.0
    learns = True

    def fitted(self, training_rows):
        return Centre(float(training_rows.truth.y.mean())), None

    def truth(self, truth):
        return Truth(truth.y - self.mean, truth.weight)

    def undone(self, predictions):
        return predictions + self.mean


def test_a_transform_that_learns_sees_only_the_training_rows_of_each_fold(project):
    problem = project.write(table("regression")).problem()
    candidate = replace(family_named("lightgbm").candidate({"num_iterations": 1}, problem), transforms={"c": Centre()})
    trainers, y = Trainers(problem.table, 1), problem.table.truth.y
    for fold in problem.folds.folds:
        assert trainers.start(candidate, fold)[1] == {"c": Centre(y[fold.train].mean())}
    assert trainers.fit(candidate).transforms == {"c": Centre(y.mean())}
