"""The script's own storage. Its trials run in memory, and each is then written there in one piece."""

import copy
from collections.abc import Callable
from typing import Any

from optuna.storages import BaseStorage, RDBStorage, _CachedStorage
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.scripts.memory import Memory
from hpo_cli.storage.optuna_tables import append_trials

MARK = "hpo:run"  # on a trial that hpo ran: which run that was, and its number there. No other has the same
_FIRST_ID = 2**30  # in memory: far from the storage's, so that a mix-up finds no trial rather than another one
_PARENTS = ":parent:"  # in the keys under which Optuna's genetic samplers list trials by their ids


def _with_other_ids(attributes: dict[str, Any], other: Callable[[int], int | None]) -> dict[str, Any]:
    """A list of parents is left out unless all of them have another id."""
    moved = {key: list(map(other, value)) if _PARENTS in key else value for key, value in attributes.items()}
    return {key: value for key, value in moved.items() if _PARENTS not in key or None not in value}


class OwnStorage:
    """A study in the script's storage, and its copy in memory."""

    def __init__(self, storage: BaseStorage, study_id: int) -> None:
        self.storage = storage
        # Writes go past Optuna's cache, which cannot fill in a trial that was not made through it.
        self._uncached = storage._backend if isinstance(storage, _CachedStorage) else storage
        self.study_id = study_id
        name = storage.get_study_name_from_id(study_id)
        self.memory = Memory.new(name, storage.get_study_directions(study_id), study_id)  # samplers keep to one id
        self.memory.storage._max_trial_id = _FIRST_ID - 1
        self._ids: list[int] = []  # in the storage, by number
        self._open: set[int] = set()  # the numbers of those that have not ended there
        self._written: tuple[dict[str, Any], dict[str, Any]] = ({}, {})  # the study's attributes

    def stored_trials(self) -> list[FrozenTrial]:
        return self.storage.get_all_trials(self.study_id, deepcopy=False)

    def is_among(self, study_id: int, trials: list[FrozenTrial]) -> bool:
        """Whether this is the study of that id, which has those trials."""
        marks = {trial.system_attrs.get(MARK) for trial in trials}
        own = {trial.system_attrs[MARK] for trial in self.memory.trials[: len(self._ids)] if MARK in trial.system_attrs}
        return study_id == self.study_id and own <= marks

    def pull(self, count: int | None = None) -> None:
        """Takes in what is new in the storage, of its first `count` trials. All in memory must have been pushed."""
        numbers = {trial_id: number for number, trial_id in enumerate(self._ids)}
        for trial in self.stored_trials()[:count]:
            number = numbers.setdefault(trial._trial_id, len(self._ids))
            if number == len(self._ids):
                self._link(trial)
            elif number not in self._open:
                continue
            if number >= len(self.memory.trials) or not self.memory.trials[number].state.is_finished():
                self.memory.put(copy.deepcopy(trial), number)
                self.memory.require_alike(trial.distributions)
            if trial.state.is_finished():
                self._open.discard(number)
        in_memory = {trial_id: _FIRST_ID + number for trial_id, number in numbers.items()}
        system = _with_other_ids(self.storage.get_study_system_attrs(self.study_id), in_memory.get)
        self._written = (dict(self.storage.get_study_user_attrs(self.study_id)), system)
        self.memory.set_attributes(*self._written)

    def _link(self, stored: FrozenTrial) -> None:
        if not stored.state.is_finished():
            self._open.add(len(self._ids))
        self._ids.append(stored._trial_id)

    def push(self, is_last: bool = True) -> None:
        """Writes what is new in memory. A trial is found by its mark if an earlier run has written it.

        Trials keep their order, so until the last push, those behind a running one wait."""
        trials = list(self.memory.trials)
        spare = self._spare() if is_last else {}
        new: list[FrozenTrial] = []
        for trial in trials[len(self._ids) :]:
            stored = spare.get(trial.system_attrs.get(MARK)) or spare.get(trial.number)
            if stored is not None and self._is_same(stored, trial):
                self._create(new)
                new = []
                self._link(stored)
            elif is_last or trial.state.is_finished():
                new.append(trial)
            else:
                break
        self._create(new)
        for number in sorted(self._open):
            if trials[number].state.is_finished():
                self._fill(self._ids[number], trials[number])
                self._open.remove(number)
        self._push_attributes()

    def _stored_id(self, number: int) -> int | None:
        return self._ids[number] if number < len(self._ids) else None

    def id_for_both(self, number: int) -> int:
        """An id by which the memory finds a trial, and the storage too if it has been written there."""
        stored = self._stored_id(number)
        if stored is None:
            return _FIRST_ID + number
        self.memory.storage._trial_id_to_study_id_and_number[stored] = (self.study_id, number)
        return stored

    def _spare(self) -> dict[object, FrozenTrial]:
        """The stored trials that are not known here, by number and by mark."""
        if len(self._ids) == len(self.memory.trials):
            return {}
        known = set(self._ids)
        others = [trial for trial in self.stored_trials() if trial._trial_id not in known]
        return {key: trial for trial in others for key in (trial.number, trial.system_attrs.get(MARK, trial.number))}

    @staticmethod
    def _is_same(stored: FrozenTrial, trial: FrozenTrial) -> bool:
        """Those that the script itself adds have no mark. A resumed script adds them again, in the same places."""
        if MARK in trial.system_attrs and stored.system_attrs.get(MARK) == trial.system_attrs[MARK]:
            return True
        is_preset_alike = stored.system_attrs.get("fixed_params") == trial.system_attrs.get("fixed_params")
        if MARK in trial.system_attrs:
            return stored.state == TrialState.WAITING and is_preset_alike
        return is_preset_alike

    def _create(self, trials: list[FrozenTrial]) -> None:
        database = self._uncached
        if type(database) is RDBStorage and trials:  # its own way takes ten times as long
            with database.engine.begin() as connection:
                ids = append_trials(connection, self.study_id, trials)
        else:
            ids = [database.create_new_trial(self.study_id, trial) for trial in trials]
        self._ids += ids
        self._open.update(trial.number for trial in trials if not trial.state.is_finished())

    def _fill(self, trial_id: int, trial: FrozenTrial) -> None:
        storage = self._uncached
        stored = storage.get_trial(trial_id)
        if stored.state.is_finished():  # another process took it
            return
        if stored.state == TrialState.WAITING:
            storage.set_trial_state_values(trial_id, TrialState.RUNNING)
        for name, distribution in trial.distributions.items():
            if name not in stored.params:
                storage.set_trial_param(trial_id, name, distribution.to_internal_repr(trial.params[name]), distribution)
        for step, score in trial.intermediate_values.items():
            storage.set_trial_intermediate_value(trial_id, step, score)
        for key, value in trial.user_attrs.items():
            storage.set_trial_user_attr(trial_id, key, value)
        for key, value in trial.system_attrs.items():
            storage.set_trial_system_attr(trial_id, key, value)
        storage.set_trial_state_values(trial_id, trial.state, trial.values)

    def _push_attributes(self) -> None:
        user, system = self.memory.attributes()
        written_user, written_system = self._written
        for key, value in user.items():
            if key not in written_user or written_user[key] is not value:
                self.storage.set_study_user_attr(self.study_id, key, value)
                written_user[key] = value
        new = {
            key: value for key, value in system.items() if key not in written_system or written_system[key] is not value
        }
        for key, value in _with_other_ids(new, lambda own: self._stored_id(own - _FIRST_ID)).items():
            self.storage.set_study_system_attr(self.study_id, key, value)
            written_system[key] = system[key]
