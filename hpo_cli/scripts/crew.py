"""Worker processes for a script's trials. Each of Optuna's threads has one of them run its trial, and answers it."""

import io
import math
import pickle
import queue
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle
import joblib
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution

from hpo_cli.errors import InputError
from hpo_cli.scripts import in_worker
from hpo_cli.scripts.in_worker import CANNOT_SEND, Outcome, Question
from hpo_cli.search.mirror import position_of, storable_choices
from hpo_cli.study.queue import too_slow, tries
from hpo_cli.workers.pool import Crash, Pool, Work

_POLL_SECONDS = 0.1


class TrialLost(Exception):
    """A trial that hpo ended, or whose workers died. It fails, and the search goes on."""


class Abandoned(BaseException):
    """The run is ending, and the trial waits for the next."""


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """An objective that reads its study from a variable must see the study itself, and not a copy."""

    def __init__(self, file: io.BytesIO, study: optuna.Study) -> None:
        super().__init__(file)
        self._study = study

    def reducer_override(self, value: object) -> Any:
        if value is self._study:
            return in_worker.study_in_the_script, (in_worker.outline_of(self._study),)
        return super().reducer_override(value)


class _Host:
    """What a worker may ask about its trial."""

    def __init__(
        self, trial: optuna.Trial, keep_values: Callable[[], None], choices: dict[str, BaseDistribution]
    ) -> None:
        self._trial = trial
        self._choices = choices
        self.keep_values = keep_values

    def suggest(self, name: str, distribution: BaseDistribution) -> float:
        if isinstance(distribution, CategoricalDistribution):  # each copy of its objects may differ from the last
            distribution = self._choices.setdefault(f"{name} {storable_choices(distribution.choices)}", distribution)
        value = self._trial._suggest(name, distribution)
        return position_of(distribution, value) if isinstance(distribution, CategoricalDistribution) else float(value)

    def should_prune(self) -> bool:
        study = self._trial.study
        return study.pruner.prune(study, self._trial.storage.get_trial(self._trial._trial_id))

    def report(self, value: float, step: int) -> None:
        self._trial.report(value, step)

    def stop(self) -> None:
        self._trial.study.stop()

    def storage(self, method: str, /, *arguments: Any, **keywords: Any) -> Any:
        return getattr(self._trial.storage, method)(*arguments, **keywords)


class Crew:
    def __init__(self, size: int, devices: tuple[str, ...], trial_timeout: float | None) -> None:
        threads = max(1, joblib.cpu_count() // size)
        work = Work(
            (in_worker.__name__,), runs_users_code=True, may_start_processes=True, threads=threads, devices=devices
        )
        self._workers = [Pool(1, replace(work, first_number=number)) for number in range(size)]
        self._idle = queue.SimpleQueue[Pool]()
        self._limit = trial_timeout or math.inf
        self._choices: dict[str, BaseDistribution] = {}
        self.is_abandoned = False
        for worker in self._workers:
            worker.assign(None)
            self._idle.put(worker)

    def send(self, objective: object, study: optuna.Study) -> None:
        """Has the workers take in the objective as it is now, with all the data that it uses."""
        in_the_script = FunctionType((lambda: None).__code__, vars(sys.modules["__main__"]))
        try:
            _Pickler(payload := io.BytesIO(), study).dump((objective, in_the_script))
        except Exception as error:  # whatever its parts raise
            raise InputError(CANNOT_SEND.format(f"{type(error).__name__}: {error}")) from None
        self._load = partial(in_worker.load, payload.getvalue(), list(sys.path), list(sys.argv), str(Path.cwd()))
        for worker in self._workers:
            worker.submit(0, self._load)
        for worker in self._workers:
            self._await_loading(worker)

    def _await_loading(self, worker: Pool) -> None:
        if isinstance(reply := self._reply(worker, math.inf), Crash):
            raise InputError(CANNOT_SEND.format(f"the worker died of it ({reply.cause})"))

    def _reply(self, worker: Pool, deadline: float) -> Any:
        while not self.is_abandoned:
            if time.monotonic() > deadline:
                worker.stop(0)
                raise TrialLost(too_slow(self._limit))
            if (reply := worker.next_reply(_POLL_SECONDS)) is not None:
                return reply[1]
        raise Abandoned

    def run(self, trial: optuna.Trial, folder: Path, seed: int, keep_values: Callable[[], None]) -> Outcome:
        """Runs the trial in an idle worker. If that dies, another runs it again, with the same values."""
        worker = self._idle.get()
        host = _Host(trial, keep_values, self._choices)
        call = partial(in_worker.run_trial, in_worker.outline_of(trial.study), trial._trial_id, folder, seed)
        try:
            deaths = 0
            while isinstance(reply := self._attempt(worker, call, host), Crash):
                worker.stop(0)
                deaths += 1
                if deaths >= tries(reply.was_killed):
                    raise TrialLost(f"its worker died {deaths} times: {reply.cause}")
            return reply
        finally:
            self._idle.put(worker)

    def _attempt(self, worker: Pool, call: Callable[[Any], Outcome], host: _Host) -> Outcome | Crash:
        if worker.is_stopped(0) and not self.is_abandoned:
            worker.submit(0, self._load)
            if isinstance(crash := self._reply(worker, math.inf), Crash):
                return crash
        worker.submit(0, call)
        deadline = time.monotonic() + self._limit
        while isinstance(reply := self._reply(worker, deadline), Question):
            arguments, keywords = pickle.loads(reply.arguments)
            worker.answer(0, Outcome.of(partial(getattr(host, reply.method), *arguments, **keywords)))
        outcome: Outcome | Crash = reply
        return outcome

    def close(self) -> None:
        self.is_abandoned = True
        for worker in self._workers:
            worker.close()
