"""Trials that wait to be run: enqueued ones, and those whose worker stopped."""

from collections.abc import Iterable
from datetime import datetime

from hpo_cli.search.trial import Point, Proposal, TrialRecord
from hpo_cli.space.parameters import Values
from hpo_cli.study.study import Study


def tries(was_killed: bool) -> int:
    """How often a trial may lose its worker before it fails. Schedulers and people kill workers too, so a kill says
    less about the trial than a crash does."""
    return 6 if was_killed else 2


def owner_name(token: str, pid: int) -> str:
    return f"{token}:{pid}"


def enqueue(study: Study, points: Iterable[Values]) -> None:
    """Each point is added once, however often the study is resumed."""

    def add() -> None:
        for values in points:
            if not any(trial.is_enqueued and trial.preset == values for trial in study.trials()):
                trial = TrialRecord.waiting(study.trial_count, Proposal(Point(values)))
                trial.preset = values
                trial.is_enqueued = True
                study.save(trial)

    study.ledger.write(add)


def _running_under(study: Study, owner: str) -> list[TrialRecord]:
    return [trial for trial in study.trials("running") if owner in (trial.token, trial.owner)]


def requeue(study: Study, owner: str, outlasted: bool = False) -> None:
    """Takes back the trials of a worker, or of a whole command, that was stopped through no fault of theirs.

    A trial keeps its number and parameters; nothing else of it was stored."""

    def take_back() -> None:
        for trial in _running_under(study, owner):
            if outlasted and trial.started:
                trial.outlasted = (datetime.now() - trial.started).total_seconds()
            trial.put_back()
            study.save(trial)

    study.ledger.write(take_back)


def fail_slow(study: Study, owner: str, number: int, limit: float) -> None:
    """Fails the trial for which its worker was stopped, and takes back any that the worker had gone on to."""

    def fail() -> None:
        for trial in _running_under(study, owner):
            if trial.number == number:
                trial.fail(too_slow(limit))
                trial.timed_out = True
            else:
                trial.put_back()
            study.save(trial)

    study.ledger.write(fail)


def too_slow(limit: float) -> str:
    return f"it took longer than the trial_timeout of {limit:g} s"


def recover(study: Study, owner: str, cause: str, was_killed: bool = True) -> list[int]:
    """Requeues a dead owner's trials, or fails those that have had their tries. Gives their numbers."""

    def take_back() -> list[int]:
        orphans = _running_under(study, owner)
        for trial in orphans:
            if owner == trial.token and trial.seen is not None:  # a failure would make it another study
                trial.interruptions = trial.interruptions + 1
                deaths = 0
            elif was_killed:
                trial.kills = deaths = trial.kills + 1
            else:
                trial.crashes = deaths = trial.crashes + 1
            if deaths < tries(was_killed):
                trial.put_back()
            else:
                trial.fail(f"its worker died {deaths} times: {cause}")
            study.save(trial)
        return [trial.number for trial in orphans]

    return study.ledger.write(take_back)
