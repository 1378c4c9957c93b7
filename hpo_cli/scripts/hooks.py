"""Putting hpo behind Optuna's own functions, while a script runs."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any
from unittest.mock import patch

import optuna
from optuna.storages import InMemoryStorage
from optuna.storages._heartbeat import fail_stale_trials, is_heartbeat_enabled

from hpo_cli.errors import counted
from hpo_cli.scripts.call import STOCK_OPTIMIZE, Call, Request
from hpo_cli.scripts.record import CallState, Record
from hpo_cli.scripts.run_state import RunState
from hpo_cli.scripts.session import Session
from hpo_cli.scripts.studies import Followed, Studies, given_name
from hpo_cli.search.samplers.auto_sampler import AutoSampler

_STOCK_CREATE = optuna.create_study
_STOCK_INIT = optuna.Study.__init__


class Hooks:
    """A study that begins during another's search, or in a process that the script has forked, is left to Optuna."""

    def __init__(self, session: Session, state: RunState, folder: Path) -> None:
        self._session = session
        self._state = state
        self._folder = folder
        self._process = os.getpid()
        self.studies = Studies(state, folder)
        self.was_interrupted = False  # by Ctrl-C in its last search, which the script may have caught
        self._searching: optuna.Study | None = None
        self._turns = threading.Condition()
        self._open_record: Record | None = None
        self._closing = ExitStack()

    @contextmanager
    def installed(self) -> Iterator[None]:
        def replacing(stock: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
            @wraps(stock)
            def either(*given: Any, **named: Any) -> Any:
                is_free = self._searching is None or stock is STOCK_OPTIMIZE
                return (ours if is_free and os.getpid() == self._process else stock)(*given, **named)

            return either

        create = replacing(_STOCK_CREATE, lambda **options: self.studies.create(_STOCK_CREATE, options))
        with ExitStack() as stack, self._closing:
            for module in (optuna, optuna.study, optuna.study.study):
                stack.enter_context(patch.object(module, "create_study", create))
            stack.enter_context(patch.object(optuna.Study, "__init__", replacing(_STOCK_INIT, self._open)))
            stack.enter_context(patch.object(optuna.Study, "optimize", replacing(STOCK_OPTIMIZE, self._optimize)))
            stack.callback(self.studies.release)
            yield

    def _open(
        self, study: optuna.Study, study_name: str, storage: Any, sampler: Any = None, pruner: Any = None
    ) -> None:
        _STOCK_INIT(study, study_name, storage, sampler or AutoSampler(self._session.options.seed), pruner)
        if not isinstance(study._storage, InMemoryStorage):
            self.studies.opened(study)

    def _optimize(self, study: optuna.Study, *given: Any, **named: Any) -> None:
        request = Request(*given, **named)
        with self._turns:  # threads that search one study take turns
            self._turns.wait_for(lambda: self._searching is not study or study._thread_local.in_optimize_loop)
            is_ours = self._searching is None
            self._searching = self._searching or study
        if not is_ours:
            STOCK_OPTIMIZE(study, **vars(request))
            return
        try:
            self._call(study, request)
        finally:
            with self._turns:
                self._searching = None
                self._turns.notify_all()

    def _call(self, study: optuna.Study, request: Request) -> None:
        followed, record = self.studies.searched(study)
        if followed.own is not None and followed.held_back is None:
            if is_heartbeat_enabled(study._storage):
                fail_stale_trials(study)
            followed.own.pull()
        if record is not self._open_record:  # one at a time, since a script may have thousands
            self._closing.close()
            self._closing.enter_context(record.opened(given_name(study.study_name) or self._folder.stem, study))
            self._open_record = record
        call = Call(self._session, record, study, followed.memory, followed.own, followed.calls)
        state = record.state_of(followed.calls)
        followed.calls += 1
        self.was_interrupted = False
        if state is None:
            state = self._begin(followed, study, request)
        else:
            call.restore(state, request.func, with_generators=True)
        is_last = state.order == self._state.calls - 1
        if is_last:
            self.studies.release()
        if is_last and not state.is_over:
            self._run(call, followed, study, request, state)
        elif followed.own is not None:
            followed.own.push()  # the script may have deleted its storage

    def _begin(self, followed: Followed, study: optuna.Study, request: Request) -> CallState:
        state = CallState(request.n_trials, order=self._state.calls)
        self._state.calls += 1
        self._state.write(self._folder)
        earlier = sum(trial.state.is_finished() for trial in followed.memory.trials) if followed.calls == 1 else 0
        if earlier and followed.own is not None:
            self._session.listener.notice(
                f"The script's storage has {counted(earlier, 'earlier trial')} of {study.study_name!r}. They count, as "
                "in Optuna. If the data or the objective was another then, give the study a new name."
            )
        return state

    def _run(self, call: Call, followed: Followed, study: optuna.Study, request: Request, state: CallState) -> None:
        options = self._session.options
        if done := call.trials_run:
            self._session.listener.notice(f"Going on after {counted(done, 'finished trial')}.")
        wanted = state.stops_at or options.n_trials or state.trials
        left = None if wanted is None else max(0, wanted - done)
        timeout = options.timeout or (None if request.timeout is None else max(0, request.timeout - state.seconds))
        total = None if left is None else left + sum(trial.state.is_finished() for trial in followed.memory.trials)
        outer = study._storage
        study._storage = followed.memory.storage
        try:
            call.run(replace(request, n_trials=left, timeout=timeout), state, total)
        except KeyboardInterrupt:
            self.was_interrupted = True
            raise
        finally:
            study._storage = outer
        call.end()
