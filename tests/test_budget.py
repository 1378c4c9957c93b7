"""What a budget decides. Deadlines here are long past or far away, so nothing depends on the machine's speed."""

from dataclasses import replace

import pytest
from support import floats, table

from hpo_cli.config.load import load_config
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.families import family_named
from hpo_cli.search import resources
from hpo_cli.search.final_fits import FinalFits
from hpo_cli.search.individual import Individual
from hpo_cli.search.pacing import Pacer


@pytest.mark.parametrize("given", [{}, {"num_iterations": 500}, {"boosting": "dart"}])
def test_a_trial_that_is_cut_short_has_the_true_score_of_its_rounds(project, given):
    plan = project.write(table("regression")).plan()
    setup, candidate = (
        plan.subject,
        family_named("lightgbm").candidate(given | {"learning_rate": 0.01}, plan.subject.problem),
    )

    def validation(of, *affordable):
        trainer = family_named("lightgbm").trainer(setup.table, 1)
        return CrossValidation(of, trainer, setup.table, setup.folds.folds, setup.problem, *affordable)

    hurried = validation(candidate, lambda forecast: forecast.rounds <= 20)
    assert len(list(hurried.steps("folds"))) == 5
    outcome = hurried.finish()
    assert (hurried.cut_short, outcome.candidate.rounds) == (True, 20)
    assert outcome.score == validation(outcome.candidate).finish().score


def test_only_the_built_in_rate_is_raised_and_more_so_with_less_time(project):
    def paced(**overrides):
        job = project.job(**overrides)
        with project.study() as study:
            slow = study.space.flat.draw(lambda each: getattr(each.domain, "high", False)) | {"learning_rate": 0.005}
            return Pacer(job, study).paced(Individual(slow)).genes["learning_rate"]

    project.write(table(rows=5000), n_trials=None)
    assert paced(timeout=2) > paced(timeout=20) > paced(timeout=100_000) == 0.005
    (project.study_folder / "study.db").unlink()
    project.write(table(rows=5000), {"learning_rate": floats(0.005, 0.1)}, n_trials=None)
    assert paced(timeout=2) == 0.005


def test_the_best_trial_is_tried_at_a_lower_rate_when_there_is_just_time(project):
    project.write(n_trials=8).search()
    job = project.job(timeout=60, n_trials=None)
    with project.study() as study:
        best, pacer = study.ranked[0], Pacer(job, study)
        early, in_time, late = (pacer.slower_best(times * best.user_attrs["seconds"]) for times in (50, 3, 1))
    assert early is late is None
    assert in_time.genes == best.params | {"learning_rate": pytest.approx(best.params["learning_rate"] / 2.3, rel=0.1)}


def test_past_the_deadline_only_the_best_trial_is_fitted(project):
    project.write(space={"feature_fraction": floats(0.4, 0.6)}, n_trials=2, pruner="none").search()
    job = project.job(timeout=10_000)
    with project.study() as study:
        best = study.ranked[0].number
        in_time, late = FinalFits(job, study), FinalFits(replace(job, started=0), study)
    assert (in_time.allows({0, 1}), late.allows({0, 1})) == (True, False)
    assert in_time.seeded({best: 1}) == [(best, seed) for seed in range(8)]
    assert late.seeded({best: 1}) == [(best, 0)]


def test_a_run_that_finishes_no_trial_keeps_the_saved_model(project):
    project.write().run()
    before = (project.study_folder / "model" / "model.json").read_text()
    assert "the saved model stays" in project.run("--trials", 9, "--timeout", 0.01).err
    assert (project.study_folder / "model" / "model.json").read_text() == before


@pytest.mark.parametrize(("cpus", "wanted", "expected"), [(2, 4, (2, 1)), (8, 3, (3, 2)), (32, None, (8, 4))])
def test_spare_cpus_become_threads_on_a_large_table(monkeypatch, cpus, wanted, expected):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: cpus)
    workers = resources.worker_count(load_config({"data": {"builtin": "iris"}, "workers": wanted}).config, [])
    assert (workers, resources.thread_count(workers, 10**7)) == expected
