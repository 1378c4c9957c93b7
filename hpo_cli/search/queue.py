"""Trials that wait to be run: enqueued ones, and those whose worker stopped."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from optuna.trial import FrozenTrial, TrialState

from hpo_cli.config.space import Values
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.optuna_tables import new_trial
from hpo_cli.storage.study import in_state

PRESET = "fixed_params"  # where Optuna keeps the values of an enqueued trial
ENQUEUED = "hpo:enqueued"
OWNER = "hpo:owner"
OUTLASTED = "hpo:outlasted"  # the seconds that a trial had run when a timeout ended its worker


@dataclass(frozen=True)
class Death:
    """A way to lose a worker, and how often a trial may be in it before it is failed."""

    key: str
    tries: int


CRASH = Death("hpo:crashes", 2)
# Schedulers and people kill workers too, so this says less about the trial.
KILL = Death("hpo:kills", 6)


def owner_name(token: str, pid: int) -> str:
    return f"{token}:{pid}"


def token_of(trial: FrozenTrial) -> str:
    """Of the command that last claimed the trial. Empty in format 1, where one command had a study to itself."""
    return str(trial.system_attrs.get(OWNER)).rpartition(":")[0]


def enqueue(ledger: Ledger, points: Iterable[Values]) -> None:
    """Each point is added once, however often the study is resumed."""

    def add() -> None:
        for point in points:
            if not any(ENQUEUED in each.system_attrs and each.system_attrs[PRESET] == point for each in ledger.trials):
                trial = new_trial(len(ledger.trials), TrialState.WAITING)
                trial.system_attrs = {PRESET: point, ENQUEUED: True}
                ledger.save(trial)

    ledger.write(add)


def put_back(trial: FrozenTrial) -> None:
    trial.state, trial.datetime_start = TrialState.WAITING, None


def _running_under(ledger: Ledger, owner: str) -> list[FrozenTrial]:
    running = in_state(ledger.trials, TrialState.RUNNING)
    return [trial for trial in running if owner in (token_of(trial), trial.system_attrs.get(OWNER))]


def requeue(ledger: Ledger, owner: str, outlasted: bool = False) -> None:
    """Takes back the trials of a worker, or of a whole command, that was stopped through no fault of theirs.

    A trial keeps its number and parameters; nothing else of it was stored."""

    def take_back() -> None:
        for trial in _running_under(ledger, owner):
            if outlasted and trial.datetime_start:
                trial.system_attrs[OUTLASTED] = (datetime.now() - trial.datetime_start).total_seconds()
            put_back(trial)
            ledger.save(trial)

    ledger.write(take_back)


def recover(ledger: Ledger, owner: str, death: Death, cause: str) -> list[int]:
    """Requeues a dead owner's trials, or fails those that have had their tries. Gives their numbers."""

    def take_back() -> list[int]:
        orphans = _running_under(ledger, owner)
        for trial in orphans:
            trial.system_attrs[death.key] = trial.system_attrs.get(death.key, 0) + 1
            if trial.system_attrs[death.key] < death.tries:
                put_back(trial)
            else:
                trial.state, trial.datetime_complete = TrialState.FAIL, datetime.now()
                trial.user_attrs["failure"] = f"its worker died {death.tries} times: {cause}"
            ledger.save(trial)
        return [trial.number for trial in orphans]

    return ledger.write(take_back)
