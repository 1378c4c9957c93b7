"""Putting hpo behind Optuna's own functions, while a script runs."""

import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any
from unittest.mock import patch
from weakref import WeakKeyDictionary, WeakSet

import optuna
from optuna.exceptions import DuplicatedStudyError
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.storages._base import DEFAULT_STUDY_NAME_PREFIX

from hpo_cli.errors import InputError, counted
from hpo_cli.scripts.call import STOCK_OPTIMIZE, Call, Request
from hpo_cli.scripts.memory import Memory
from hpo_cli.scripts.own_storage import OwnStorage
from hpo_cli.scripts.record import CallState, Record
from hpo_cli.scripts.run_state import Opening, RunState
from hpo_cli.scripts.session import Session
from hpo_cli.search.samplers.auto_sampler import AutoSampler

_STOCK_CREATE = optuna.create_study
_STOCK_INIT = optuna.Study.__init__


@dataclass(eq=False)
class _Followed:
    """A study of the script's, of which it may hold several objects."""

    memory: Memory
    own: OwnStorage | None = None
    # A resumed script must find its study as it was at each step, so it stays in memory until it has caught up.
    held_back: "WeakSet[optuna.Study] | None" = None
    record: Record | None = None
    calls: int = 0
    unended: Call | None = None  # its last call, if that was broken off


class Hooks:
    def __init__(self, session: Session, state: RunState, folder: Path) -> None:
        self._session = session
        self._state = state
        self._folder = folder
        self._process = os.getpid()
        self._is_searching = False
        self.was_interrupted = False  # by Ctrl-C in its last search, which the script may have caught
        self._creations = 0
        self._openings = 0
        self._stored: list[_Followed] = []
        self._by_storage = WeakKeyDictionary[BaseStorage, dict[int, _Followed]]()
        self._searched: list[_Followed] = []

    @property
    def records(self) -> list[Record]:
        return [followed.record for followed in self._searched if followed.record]

    @property
    def _is_the_scripts(self) -> bool:
        """A study inside a trial, or in a process that the script has forked, is left to Optuna."""
        return not self._is_searching and os.getpid() == self._process

    @contextmanager
    def installed(self) -> Iterator[None]:
        def replacing(stock: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
            return wraps(stock)(lambda *given, **named: (ours if self._is_the_scripts else stock)(*given, **named))

        create = replacing(_STOCK_CREATE, self._create_study)
        with ExitStack() as stack:
            for module in (optuna, optuna.study, optuna.study.study):
                stack.enter_context(patch.object(module, "create_study", create))
            stack.enter_context(patch.object(optuna.Study, "__init__", replacing(_STOCK_INIT, self._open)))
            stack.enter_context(patch.object(optuna.Study, "optimize", replacing(STOCK_OPTIMIZE, self._optimize)))
            stack.callback(self._release)
            yield

    def _create_study(self, **options: Any) -> optuna.Study:
        """A resumed script must not trip on the study that it made before."""
        if options.get("storage") is None or isinstance(options["storage"], InMemoryStorage):
            return _STOCK_CREATE(**options)
        created = self._state.created
        if self._creations < len(created):
            options |= {"study_name": options.get("study_name") or created[self._creations], "load_if_exists": True}
        else:
            options["study_name"] = options.get("study_name") or f"{DEFAULT_STUDY_NAME_PREFIX}{uuid.uuid4()}"
            created.append(options["study_name"])
            self._state.write(self._folder)
        try:
            study = _STOCK_CREATE(**options)
        except DuplicatedStudyError:
            created.pop()
            self._state.write(self._folder)
            raise
        self._creations += 1
        return study

    def _open(
        self, study: optuna.Study, study_name: str, storage: Any, sampler: Any = None, pruner: Any = None
    ) -> None:
        seed = self._session.options.seed
        _STOCK_INIT(study, study_name, storage, sampler or AutoSampler(seed), pruner)
        if isinstance(study._storage, InMemoryStorage):
            return
        own = OwnStorage(study._storage, study._study_id)
        is_repeated = self._openings < len(self._state.openings)
        if not is_repeated:
            self._state.openings.append(self._opening(study_name, own))
            self._state.write(self._folder)
        opening = self._state.openings[self._openings]
        self._openings += 1
        if opening.name != study_name:
            raise InputError(
                f"The interrupted run opened the study {opening.name!r} here, and this one opens {study_name!r}. "
                f"Give the study a name that stays the same. To start anew, {self._session.way_to_restart}."
            )
        if opening.study == len(self._stored):
            self._stored.append(_Followed(own.memory, own, WeakSet() if is_repeated else None))
            if is_repeated:
                own.pull(opening.trials)
        followed = self._stored[opening.study]
        self._by_storage.setdefault(study._storage, {})[study._study_id] = followed
        self._by_storage[followed.memory.storage] = {study._study_id: followed}
        if followed.held_back is not None:
            followed.held_back.add(study)
            study._storage = followed.memory.storage

    def _opening(self, name: str, own: OwnStorage) -> Opening:
        """A study of a known name is a known one, unless it lacks that one's trials, and so has been made anew."""
        trials = own.stored_trials()
        for earlier in reversed(self._state.openings):
            known = self._stored[earlier.study].own
            if earlier.name == name and known is not None and known.is_among(own.study_id, trials):
                return Opening(name, earlier.study, len(trials))
        return Opening(name, len(self._stored), len(trials))

    def _release(self) -> None:
        """Gives the studies their own storage back, once the script has come as far as the interrupted run."""
        for followed in self._stored:
            if followed.own is not None and followed.held_back is not None:
                followed.own.push()
                for study in followed.held_back:
                    study._storage = followed.own.storage
                followed.held_back = None

    def _followed(self, study: optuna.Study) -> _Followed:
        storage = study._storage
        of_storage = self._by_storage.setdefault(storage, {})
        if study._study_id not in of_storage:  # it is in memory, or came from a pickle
            own = None if isinstance(storage, InMemoryStorage) else OwnStorage(storage, study._study_id)
            memory = own.memory if own else Memory(storage, study._study_id)  # type: ignore[arg-type]
            of_storage[study._study_id] = _Followed(memory, own)
        followed = of_storage[study._study_id]
        if followed.record is None:
            self._searched.append(followed)
            count = len(self._searched)
            followed.record = Record(self._folder if count == 1 else self._folder / f"study-{count}")
        return followed

    def _optimize(self, study: optuna.Study, *given: Any, **named: Any) -> None:
        request = Request(*given, **named)
        followed = self._followed(study)
        assert followed.record is not None
        if followed.own is not None and followed.held_back is None:
            followed.own.pull()
        is_named = not study.study_name.startswith(DEFAULT_STUDY_NAME_PREFIX)
        with followed.record.opened(study.study_name if is_named else self._folder.stem, study):
            self._call(followed, followed.record, study, request)

    def _call(self, followed: _Followed, record: Record, study: optuna.Study, request: Request) -> None:
        options = self._session.options
        if followed.unended is not None:
            followed.unended.end()
            self.was_interrupted = False
        index = followed.calls
        followed.calls += 1
        call = Call(self._session, record, study, followed.memory, followed.own, index)
        followed.unended = None
        state = record.state_of(index)
        if state is None:
            state = CallState(request.n_trials)
        else:
            call.require_same_inputs(state, request.func)
            call.restore(state, with_generators=True)
        if state.end is not None:
            if followed.own is not None:
                followed.own.push()  # the script may have deleted its storage
            return
        self._release()
        if done := call.trials_run:
            self._session.listener.notice(f"Going on after {counted(done, 'trial')}, which are not run again.")
        wanted = state.trials if state.trials == 0 else options.n_trials or state.trials
        left = None if wanted is None else max(0, wanted - done)
        timeout = options.timeout or (None if request.timeout is None else max(0, request.timeout - state.seconds))
        total = None if left is None else left + sum(trial.state.is_finished() for trial in followed.memory.trials)
        outer = study._storage
        study._storage = followed.memory.storage
        followed.unended = call
        self._is_searching = True
        try:
            call.run(replace(request, n_trials=left, timeout=timeout), state, total)
        except KeyboardInterrupt:
            self.was_interrupted = True
            raise
        finally:
            self._is_searching = False
            study._storage = outer
        call.end()
        followed.unended = None
