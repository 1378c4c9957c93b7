"""Trials that wait to be run: enqueued ones, and those whose worker stopped."""

from collections.abc import Iterable
from datetime import datetime

from optuna.trial import TrialState

from hpo_cli.config.space import Values
from hpo_cli.search.samplers import PRESET
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.optuna_tables import new_trial
from hpo_cli.storage.study import in_state

OWNER = "hpo:owner"
_CRASHES = "hpo:crashes"
_ENQUEUED = "hpo:enqueued"
MOST_CRASHES = 2


def enqueue(ledger: Ledger, points: Iterable[Values]) -> None:
    """Each point is added once, however often the study is resumed."""
    with ledger.writing():
        for point in points:
            if not any(_ENQUEUED in each.system_attrs and each.system_attrs[PRESET] == point for each in ledger.trials):
                trial = new_trial(len(ledger.trials), TrialState.WAITING)
                trial.system_attrs = {PRESET: point, _ENQUEUED: True}
                ledger.save(trial)


def requeue_all(ledger: Ledger) -> None:
    """For when no worker is alive. A trial keeps its number and parameters; nothing else of it was stored."""
    with ledger.writing():
        for trial in in_state(ledger.trials, TrialState.RUNNING):
            trial.state, trial.datetime_start = TrialState.WAITING, None
            ledger.save(trial)


def recover_from_crash(ledger: Ledger, owner: int, cause: str) -> bool:
    """Requeues a dead worker's trial, or fails it if it has killed a worker before. False if there was none."""
    with ledger.writing():
        orphans = [
            each for each in in_state(ledger.trials, TrialState.RUNNING) if each.system_attrs.get(OWNER) == owner
        ]
        for trial in orphans:
            trial.system_attrs[_CRASHES] = trial.system_attrs.get(_CRASHES, 0) + 1
            if trial.system_attrs[_CRASHES] < MOST_CRASHES:
                trial.state, trial.datetime_start = TrialState.WAITING, None
            else:
                trial.state, trial.datetime_complete = TrialState.FAIL, datetime.now()
                trial.user_attrs["failure"] = f"its worker died {MOST_CRASHES} times: {cause}"
            ledger.save(trial)
    return bool(orphans)
