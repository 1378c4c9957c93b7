"""What every entry of each table of names must do. A new entry is tested here without a line being added."""

import json
import pickle
from dataclasses import dataclass, replace
from importlib.util import find_spec

import numpy as np
import pytest
from support import candidate_for, floats, ints, require, reviews, table, without_times

from hpo_cli.arrays import Truth
from hpo_cli.candidate import Candidate
from hpo_cli.config.names import FAMILIES, OBJECTIVES, SAMPLERS
from hpo_cli.config.sections import Loss
from hpo_cli.evaluation.combining import COMBINERS
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.evaluation.training import Trainers
from hpo_cli.evaluation.verdict import best_constant, predictions_of
from hpo_cli.families import family_named
from hpo_cli.families.constraints import ends_of
from hpo_cli.metrics import METRICS, Scorer
from hpo_cli.tasks import TASKS
from hpo_cli.tracks import TRACKS
from hpo_cli.transforms import TRANSFORMS, around, transformed
from hpo_cli.transforms.base import Transform


def options_for(name, known, **wanted):
    return {"name": name} | {key: value for key, value in wanted.items() if key in known[name][0].model_fields}


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_keeps_to_the_space_follows_the_seed_and_resumes_exactly(project, name):
    require(name != "gp" or find_spec("torch"), "PyTorch")
    sampler, space = (
        options_for(name, SAMPLERS, n_startup_trials=2, population=3),
        {"x": floats(0, 1, step=0.05), "k": ints(1, 9)},
    )
    project.write_function("def f(params): return params['x'] + params['k']", space, sampler=sampler, n_trials=7)
    whole = project.search(name="whole")
    assert [trial["state"] for trial in whole] == ["complete"] * 7
    assert all(0 <= trial["params"]["x"] <= 1 and trial["params"]["k"] in range(1, 10) for trial in whole)
    assert len({trial["score"] for trial in whole}) > 3
    project.search(n_trials=4)
    assert without_times(project.search()) == without_times(whole)
    assert without_times(project.search(name="other", seed=1)) != without_times(whole)


@pytest.mark.parametrize("key", OBJECTIVES)
def test_an_objective_travels_to_a_worker_and_leaves_a_result_that_is_kept(project, key):
    writers = {"data": project.write, "function": lambda: project.write_function("def f(params): return params['x']")}
    writers["objective"] = lambda: project.write_objective("def f(trial): return trial.suggest_float('x', 0, 1)")
    objective = writers[key]().objective()
    assert pickle.loads(pickle.dumps(objective)).settings() == objective.settings()
    project.run()
    assert json.loads((project.study_folder / "best.json").read_text()) == project.hpo("export").json()
    assert "Nothing to do" in project.run().err


@pytest.mark.parametrize("task", [name for name, task in TASKS.items() if task.of != "queries"])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_learns_each_task_and_its_saved_model_predicts_the_same(project, name, task):
    problem, family = project.write(table(task), cv={"folds": 2}).problem(), family_named(name)
    space, start = family.settle_space("auto", problem, []), family.starting_points(problem)[0]
    values = space.draw(lambda parameter: start.get(parameter.name, ends_of(parameter.domain)[0]))
    candidate, trainers = replace(family.candidate(values, problem), rounds=20), Trainers(problem.table, 1)
    outcome = CrossValidation(candidate, trainers, problem.folds.folds, problem).finish()
    data, scorer = problem.table, problem.scorer
    assert outcome.score < scorer.score(data.truth, predictions_of(best_constant(data, scorer), data))
    assert Candidate.from_stored(json.loads(json.dumps(outcome.candidate.stored()))) == outcome.candidate
    again = family.reseeded(outcome.candidate, 1)
    assert not family.is_random(again) or family.export(again) != family.export(outcome.candidate)
    assert family.floored_rate(space) is None or family.round_seconds(values, problem) > 0
    fitted = trainers.fit(outcome.candidate)
    loaded = around([family.load(fitted.saved)], fitted.transforms, data.schema)(data.inputs)[0]
    np.testing.assert_array_equal(loaded, fitted.predict(data.inputs))
    assert loaded.size == len(data) * TASKS[task].outputs(problem.classes)
    assert len(fitted.importances) == problem.features


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if metric.of != "queries"])
def test_a_metric_prefers_better_predictions_and_takes_a_weight_for_a_repeat(name):
    rng, metric, scorer = np.random.default_rng(0), METRICS[name], Scorer(name, Loss(name="squared_error"))
    y = rng.integers(2, size=200).astype(float) if metric.of == "classes" else rng.uniform(1, 2, 200)
    noise = rng.uniform(y.min(), y.max(), 200)
    good, bad = 0.8 * y + 0.2 * noise, 0.2 * y + 0.8 * noise
    assert scorer.sign * scorer.score(Truth(y), good) < scorer.sign * scorer.score(Truth(y), bad)
    assert metric.bounds[0] <= scorer.score(Truth(y), bad) <= metric.bounds[1]
    weight = rng.integers(1, 4, 200)
    repeated = scorer.score(Truth(y.repeat(weight)), bad.repeat(weight))
    assert scorer.score(Truth(y, weight.astype(float)), bad) == pytest.approx(repeated)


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


@pytest.mark.parametrize("name", COMBINERS)
def test_a_combiner_beats_its_best_member_and_keeps_to_what_is_allowed(name):
    rng, scorer = np.random.default_rng(0), Scorer("rmse", Loss(name="squared_error"))
    y = rng.normal(size=500)
    predictions = {number: y + rng.normal(size=500) for number in range(5)}
    combiner = COMBINERS[name](scorer, Evidence(Truth(y), np.arange(500)), predictions)
    picks = combiner.choose(np.ones(500), lambda trials: 4 not in trials, first=0)
    assert 0 in picks and 4 not in picks
    assert scorer.score(Truth(y), combiner.blend(picks)) < min(scorer.score(Truth(y), p) for p in predictions.values())
