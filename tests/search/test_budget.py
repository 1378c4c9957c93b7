"""What a budget decides. Deadlines are long past or far away, so nothing depends on the machine's speed."""

import json
import threading

import pytest
from support import floats, table

from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.search.rate_floor import affordable
from hpo_cli.search.trial import Point


@pytest.mark.parametrize("given", [{}, {"num_iterations": 500}, {"boosting": "dart"}])
def test_a_trial_that_is_cut_short_has_the_true_score_of_its_rounds(project, given):
    objective = project.write(table("regression")).objective()
    problem, candidate = (
        objective.problem,
        family_named("lightgbm").candidate(given | {"learning_rate": 0.01}, objective.problem),
    )

    def validation(of, *affordable):
        trainer = Trainers(problem.table, 1)
        return CrossValidation(of, trainer, problem.folds.folds, problem, *affordable)

    hurried = validation(candidate, lambda forecast: forecast.rounds <= 20)
    assert len(list(hurried.steps("folds"))) == 5
    outcome = hurried.finish()
    assert (hurried.cut_short, outcome.candidate.rounds) == (True, 20)
    assert outcome.score == validation(outcome.candidate).finish().score


def test_only_the_built_in_rate_is_raised_and_more_so_with_less_time(project):
    def floored(**overrides):
        job = project.job(**overrides)
        with project.study() as study:
            slow = study.space.flat.draw(lambda each: getattr(each.domain, "high", False)) | {"learning_rate": 0.005}
            return affordable(Point(slow), study, job.terms(study)).values["learning_rate"]

    project.write(table(rows=5000), n_trials=None)
    assert floored(timeout=2) > floored(timeout=20) > floored(timeout=100_000) == 0.005
    (project.study_folder / "study.db").unlink()
    project.write(table(rows=5000), {"learning_rate": floats(0.005, 0.1)}, n_trials=None)
    assert floored(timeout=2) == 0.005


def test_an_estimator_that_never_ends_is_stopped_and_its_trial_waits(project):
    endless = {"solver": "lbfgs", "hidden_layer_sizes": [300] * 4, "max_iter": 10**6, "max_fun": 10**7, "tol": 0}
    space = f"space={json.dumps({'sklearn.neural_network.MLPClassifier': endless})}"
    project.write(table(rows=8000).assign(y=[0, 1] * 4000), cv={"shuffle": True})
    done = project.hpo("run", "--set", space, "--timeout", 6)
    assert done.status == 1 and "longer timeout" in done.err
    assert {trial["state"] for trial in project.trials()} <= {"waiting"}


def test_the_timeout_binds_while_the_table_is_read(project, monkeypatch):
    released = threading.Event()
    monkeypatch.setattr("hpo_cli.inspection.reading.read_file", lambda *_: released.wait(60) and 1 / 0)
    done = project.write().hpo("run", "--timeout", 0.1)
    released.set()
    assert done.status == 1 and "Reading and checking the table needs more" in done.err
