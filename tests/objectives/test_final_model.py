"""The final model when time is short."""

import json
from dataclasses import replace
from unittest import mock

import pytest
from support import floats, table

import hpo_cli
from hpo_cli.listener import Listener
from hpo_cli.objectives.table.final_fits import FitSchedule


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
