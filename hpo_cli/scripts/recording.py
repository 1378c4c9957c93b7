"""Keeping hpo's record level with a study in memory during one call of `optimize`, and restoring the study from it."""

import copy
import os

from optuna.trial import FrozenTrial, TrialState

from hpo_cli.scripts.memory import Memory
from hpo_cli.scripts.record import Record
from hpo_cli.search.mirror import new_trial
from hpo_cli.search.trial import TrialRecord
from hpo_cli.study.queue import owner_name


class Recording:
    def __init__(self, record: Record, memory: Memory, call: int, token: str) -> None:
        self._record = record
        self._memory = memory
        self._call = call
        self._owner = owner_name(token, os.getpid())
        self.begun: set[int] = set()  # by this command
        self.failures: dict[int, tuple[str, str]] = {}  # by number: the cause, and the traceback
        self.interrupted: dict[int, FrozenTrial] = {}  # the trials that are to be run again, as far as they had come
        self.restored_names: set[str] = set()  # of parameters
        self._unended: dict[int, FrozenTrial | None] = {}  # as they were last stored
        self._others: set[int] = set()  # the trials that were running before the call
        self._is_ending = False

    def restore(self, size: int) -> None:
        """Puts the study where this call had brought it, with so many trials and those that it stored later."""
        known = self._memory.trials
        records = self._record.study.trials()
        size = max([size, *(record.number + 1 for record in records if record.call == self._call)])
        for record in records[:size]:
            number = record.number
            if number < len(known) and known[number].state.is_finished():
                continue
            trial = self._record.restored(record)
            is_ahead = record.call is not None and (record.call > self._call or not trial.state.is_finished())
            if is_ahead and record.call == self._call:
                self.interrupted[number] = trial
            if not is_ahead or number == len(known):
                self._memory.put(_as_queued(trial) if is_ahead else trial, number)
                self.restored_names.update(trial.params)

    def count(self, with_running: bool = False) -> int:
        """The trials that the call has run."""
        trials = self._record.study.trials()
        return sum(one.call == self._call and (with_running or one.stored.state.is_finished()) for one in trials)

    def start(self) -> None:
        self._is_ending = False
        self._unended = {trial.number: None for trial in self._record.study.trials("running", "waiting")}
        self._others = {trial.number for trial in self._memory.trials if trial.state == TrialState.RUNNING}

    def store(self, changed: int | None = None, with_ended: bool = True) -> None:
        """Stores the trials that are new or have changed. Optuna may change a running one in place.

        One that has ended must go with the generators' states, so without `with_ended` it is left for later."""
        trials = list(self._memory.trials)
        for number in (*list(self._unended), *range(self._record.study.trial_count, len(trials))):
            if number >= len(trials):
                continue
            trial = trials[number]
            if trial.state.is_finished() and not with_ended:
                return
            if number in self.interrupted and not trial.state.is_finished():  # it keeps what it had drawn and reported
                trial = _merged(self.interrupted[number], trial)
            if number == changed or self._unended.get(number) is not trial or self._is_ending:
                self._record.store_trial(trial, self._annotate)
            self._unended[number] = trial
            if trial.state.is_finished():
                del self._unended[number]

    def end(self) -> bool:
        """Stores all, and queues the trials that were broken off. Says whether there were any."""
        self._is_ending = True
        self.store()
        broken = [one for one in self._memory.trials if one.number in self.begun and one.state == TrialState.RUNNING]
        for trial in broken:
            self._memory.put(_as_queued(trial), trial.number)
        return bool(broken)

    def _annotate(self, trial: TrialRecord) -> None:
        number = trial.number
        is_own = number in self.begun or number in self.interrupted
        if not is_own and (trial.state != "running" or number in self._others):
            trial.origin = None if trial.state == "waiting" else "the script"
            return
        trial.call = self._call
        trial.owner = self._owner
        if trial.state == "running" and self._is_ending:
            trial.put_back()
        elif trial.state == "failed":
            trial.failure, trial.last_lines = self.failures.get(number, ("it gave no score that is a number", ""))


def _merged(earlier: FrozenTrial, trial: FrozenTrial) -> FrozenTrial:
    merged = copy.copy(trial)
    merged.params = earlier.params | trial.params
    merged.distributions = earlier.distributions | trial.distributions
    merged.intermediate_values = earlier.intermediate_values | trial.intermediate_values
    return merged


def _as_queued(trial: FrozenTrial) -> FrozenTrial:
    """The trial as it was before it began."""
    queued = new_trial(trial.number, TrialState.WAITING)
    if "fixed_params" in trial.system_attrs:
        queued.system_attrs = {"fixed_params": trial.system_attrs["fixed_params"]}
        queued.user_attrs = trial.user_attrs
    return queued
