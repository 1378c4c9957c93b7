"""Which of a script's studies is which: in its storage, in hpo's records, and in the run that this one resumes.

They go by name, since a resumed script may skip those that it has finished."""

import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import optuna
from optuna.exceptions import DuplicatedStudyError
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.storages._base import DEFAULT_STUDY_NAME_PREFIX

from hpo_cli.scripts.memory import Memory
from hpo_cli.scripts.own_storage import OwnStorage
from hpo_cli.scripts.record import Record
from hpo_cli.scripts.run_state import Opening, RunState


@dataclass(eq=False)
class Followed:
    """A study of the script's, of which it may hold several objects."""

    memory: Memory
    own: OwnStorage | None = None
    # A resumed script must find its study as it was at each step, so it stays in memory until it has caught up.
    held_back: "WeakSet[optuna.Study] | None" = None
    record: Record | None = None
    calls: int = 0


def given_name(name: str) -> str:
    """Empty if Optuna made the name up."""
    return "" if name.startswith(DEFAULT_STUDY_NAME_PREFIX) else name


class Studies:
    def __init__(self, state: RunState, folder: Path) -> None:
        self._state = state
        self._folder = folder
        self._is_catching_up = state.calls > 0
        self._made_before = list(state.created)
        self._unclaimed = dict(enumerate(state.searched))
        self._openings = defaultdict[str, int](int)
        self._stored: dict[tuple[str, int], Followed] = {}
        self._by_storage = WeakKeyDictionary[BaseStorage, dict[int, Followed]]()
        self.records: list[Record] = []

    def create(self, create_study: Callable[..., optuna.Study], options: dict[str, Any]) -> optuna.Study:
        """A resumed script must not trip on the study that it made before."""
        if options.get("storage") is None or isinstance(options["storage"], InMemoryStorage):
            return create_study(**options)
        wanted = options.get("study_name") or ""
        if name := next((name for name in self._made_before if wanted in (name, given_name(name))), None):
            self._made_before.remove(name)
            return create_study(**options | {"study_name": name, "load_if_exists": True})
        name = wanted or f"{DEFAULT_STUDY_NAME_PREFIX}{uuid.uuid4()}"
        self._state.created.append(name)
        self._state.write(self._folder)
        try:
            return create_study(**options | {"study_name": name})
        except DuplicatedStudyError:
            self._state.created.pop()
            self._state.write(self._folder)
            raise

    def opened(self, study: optuna.Study) -> None:
        """Follows a study in the script's own storage."""
        name = study.study_name
        own = OwnStorage(study._storage, study._study_id)
        openings = self._state.openings.setdefault(name, [])
        is_repeated = self._openings[name] < len(openings)
        if not is_repeated:
            openings.append(self._opening(name, own))
            self._state.write(self._folder)
        opening = openings[self._openings[name]]
        self._openings[name] += 1
        if (name, opening.study) not in self._stored:
            is_held = is_repeated and self._is_catching_up and given_name(name) in self._unclaimed.values()
            self._stored[name, opening.study] = Followed(own.memory, own, WeakSet() if is_held else None)
            if is_held:
                own.pull(opening.trials)
        followed = self._stored[name, opening.study]
        for storage in (study._storage, followed.memory.storage):
            self._by_storage.setdefault(storage, {})[study._study_id] = followed
        if followed.held_back is not None:
            followed.held_back.add(study)
            study._storage = followed.memory.storage

    def _opening(self, name: str, own: OwnStorage) -> Opening:
        """A study of a known name is a known one, unless it lacks that one's trials, and so has been made anew."""
        trials = own.stored_trials()
        namesakes = {place: followed.own for (other, place), followed in self._stored.items() if other == name}
        known = (
            place for place, other in reversed(namesakes.items()) if other and other.is_among(own.study_id, trials)
        )
        return Opening(next(known, len(namesakes)), len(trials))

    def release(self) -> None:
        """Gives the studies their own storage back, once the script has come as far as the interrupted run."""
        self._is_catching_up = False
        for followed in self._stored.values():
            if followed.own is not None and followed.held_back is not None:
                followed.own.push()
                for study in followed.held_back:
                    study._storage = followed.own.storage
                followed.held_back = None

    def searched(self, study: optuna.Study) -> tuple[Followed, Record]:
        storage = study._storage
        of_storage = self._by_storage.setdefault(storage, {})
        if study._study_id not in of_storage and isinstance(storage, InMemoryStorage):
            of_storage[study._study_id] = Followed(Memory(storage, study._study_id))
        elif study._study_id not in of_storage:  # it came from a pickle
            own = OwnStorage(storage, study._study_id)
            of_storage[study._study_id] = Followed(own.memory, own)
        followed = of_storage[study._study_id]
        if followed.record is None:
            followed.record = self._record_for(given_name(study.study_name))
        return followed, followed.record

    def _record_for(self, name: str) -> Record:
        place = next((place for place, other in self._unclaimed.items() if other == name), len(self._state.searched))
        if self._unclaimed.pop(place, None) is None:
            self._state.searched.append(name)
        self.records.append(Record(self._folder / f"study-{place + 1}" if place else self._folder))
        return self.records[-1]
