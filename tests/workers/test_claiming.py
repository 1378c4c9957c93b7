"""Workers that draw at the same moment."""

from dataclasses import replace

from hpo_cli.objectives.base import new_token
from hpo_cli.workers.claiming import Claims


def test_a_worker_that_is_always_beaten_to_its_place_still_gets_a_trial(project, monkeypatch):
    job = project.write_function("def f(params): return 0", reproducible=False, n_trials=20).job()
    with project.study() as study, project.study() as other:
        slow = Claims(job, study)
        draw = slow.scheduler.drawn

        def draw_slowly(history, trial):
            if study.ledger._connection is None:  # no lock keeps the other worker out
                Claims(replace(job, token=new_token()), other).next()
            return draw(history, trial)

        monkeypatch.setattr(slow.scheduler, "drawn", draw_slowly)
        assert slow.next().number == 2
    assert project.states() == ["running"] * 3
