"""What a budget decides. Deadlines here are long past or far away, so nothing depends on the machine's speed."""

import json
import threading
from dataclasses import replace
from unittest import mock

import pytest
from support import floats, table

import hpo_cli
from hpo_cli.config.load import load_config
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.listener import Listener
from hpo_cli.objectives.table.final_fits import FitSchedule
from hpo_cli.search.rate_floor import affordable
from hpo_cli.search.trial import Point
from hpo_cli.workers import resources


def run_late(project, **options):
    """What a run says whose time is up as it starts."""
    said = []
    listener = Listener()
    listener.notice = listener.warning = said.append
    with mock.patch("hpo_cli.commands.plan._LEAST_PLANNING_SECONDS", 600):
        hpo_cli.run(project.config, timeout=1, started=1, listener=listener, **options)
    return " ".join(said)


def saved_members(project):
    return json.loads((project.study_folder / "model" / "model.json").read_text())["members"]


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


def test_past_the_deadline_only_the_best_trial_is_fitted(project):
    project.write(space={"feature_fraction": floats(0.4, 0.6)}, n_trials=2, pruner="none").search()
    job = project.job(timeout=10_000)
    with project.study() as study:
        best = study.ranked[0].number
        in_time = FitSchedule(job, study)
        late = FitSchedule(replace(job, budget=replace(job.budget, started=0)), study)
    assert (in_time.allows({0, 1}), late.allows({0, 1})) == (True, False)
    assert in_time.seeded({best: 1}) == [(best, seed) for seed in range(8)]
    assert late.seeded({best: 1}) == [(best, 0)]


def test_a_run_that_finishes_no_trial_keeps_the_saved_model(project):
    project.write().run()
    before = (project.study_folder / "model" / "model.json").read_text()
    assert "the saved model stays" in run_late(project, trials=9)
    assert (project.study_folder / "model" / "model.json").read_text() == before


def test_a_hurried_run_never_makes_the_saved_model_worse(project):
    project.write().run()
    before = saved_members(project)
    assert len(before) == 8
    (project.study_folder / "report.html").unlink()
    run_late(project)
    assert saved_members(project) == before and (project.study_folder / "report.html").exists()
    project.search(n_trials=4)
    assert "the saved one stays" in run_late(project, trials=4)
    assert saved_members(project) == before
    assert project.run("--trials", 4) and project.hpo("status", "--format", "json").json()["model_trials"] == 4


def test_a_rushed_finish_is_completed_by_the_next_run_that_has_time(project, monkeypatch):
    with monkeypatch.context() as hurried:
        hurried.setattr("hpo_cli.search.budget.Budget.seconds_to_closing", 0)
        project.write().run("--timeout", 600)
    assert len(saved_members(project)) == 1
    assert "Nothing to do" not in project.run().err
    assert len(saved_members(project)) == 8
    assert "Nothing to do" in project.run().err


@pytest.mark.parametrize("data", [{}, {"test": "test.csv"}])
def test_a_missing_untuned_score_is_added_without_a_refit(project, monkeypatch, data):
    table(seed=1).to_csv("test.csv", index=False)
    with monkeypatch.context() as hurried:
        hurried.setattr("hpo_cli.objectives.table.final_model._UNTUNED_SHARE", 0)
        assert "no time to score untuned" in project.write(data=data).run("--timeout", 600).out
    written = next((project.study_folder / "model").glob("trial-*")).stat().st_mtime_ns
    assert "for untuned LightGBM" in project.run().out
    assert next((project.study_folder / "model").glob("trial-*")).stat().st_mtime_ns == written


def test_with_no_time_for_the_final_fit_the_trials_are_kept(project):
    project.write().search()
    with pytest.raises(hpo_cli.HpoError, match="no time to fit the final model"):
        run_late(project)
    assert "Verdict" in project.run().out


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


@pytest.mark.parametrize(("cpus", "wanted", "expected"), [(2, 4, (2, 1)), (8, 3, (3, 2)), (32, None, (8, 4))])
def test_spare_cpus_become_threads_on_a_large_table(monkeypatch, cpus, wanted, expected):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: cpus)
    workers = resources.worker_count(load_config({"data": {"builtin": "iris"}, "workers": wanted}).config, [])
    assert (workers, resources.thread_count(workers, 10**7)) == expected
