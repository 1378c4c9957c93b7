"""One call of `study.optimize`. Optuna's own loop runs the trials, and each is recorded as it ends."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.config.reach import traceback_of
from hpo_cli.errors import InputError, listing
from hpo_cli.generators import trial_seed
from hpo_cli.objectives.inputs import changed, inputs_of
from hpo_cli.scripts import checkpoint
from hpo_cli.scripts.crew import Abandoned, TrialLost
from hpo_cli.scripts.memory import Memory
from hpo_cli.scripts.own_storage import MARK, OwnStorage
from hpo_cli.scripts.record import CallState, Record
from hpo_cli.scripts.session import Session
from hpo_cli.search.budget import Budget
from hpo_cli.search.mirror import new_trial, value_within
from hpo_cli.search.trial import TrialRecord
from hpo_cli.study.queue import owner_name
from hpo_cli.trial_files import folder_of, log_of, offering
from hpo_cli.workers.heartbeat import BEATS, beat
from hpo_cli.workers.progress import Alerts, ProgressMeter

STOCK_OPTIMIZE = optuna.Study.optimize
_TICK_SECONDS = 0.25
_QUIET_SECONDS = 1  # for which the program must have printed nothing, before progress is shown
Callback = Callable[[optuna.Study, FrozenTrial], None]


@dataclass(frozen=True)
class Request:
    """The arguments of `Study.optimize`, under its names."""

    func: Callable[[optuna.Trial], Any]
    n_trials: int | None = None
    timeout: float | None = None
    n_jobs: int = 1
    catch: Iterable[type[Exception]] | type[Exception] = ()
    callbacks: Iterable[Callback] | None = None
    gc_after_trial: bool = False
    show_progress_bar: bool = False


_calls: dict[int, "Call"] = {}  # that are running, by the id of their study's object


class _Trial(optuna.Trial):
    def _suggest(self, name: str, distribution: BaseDistribution) -> Any:
        call = _calls.get(id(self.study))
        draw = partial(super()._suggest, name, distribution)
        return (
            draw()
            if call is None or name in self._cached_frozen_trial.params
            else call.drawn(self, name, distribution, draw)
        )

    def __deepcopy__(self, _: object) -> Self:
        """A copy, as in a cloned estimator's callback, must report to the same trial."""
        return self


class Call:
    def __init__(
        self, session: Session, record: Record, study: optuna.Study, memory: Memory, own: OwnStorage | None, index: int
    ) -> None:
        self._session = session
        self._record = record
        self._study = study
        self._memory = memory
        self._own = own
        self._index = index
        self._failures: dict[int, tuple[str, str]] = {}  # of its trials, by number: the cause, and the traceback
        self._begun: set[int] = set()
        self._interrupted: set[int] = set()
        self._keeping: set[int] = set()  # the trials whose values are stored as they are drawn
        self._kept: dict[int, dict[str, Any]] = {}  # the values that trials had when they were interrupted
        self._restored_names: set[str] = set()
        self._stored: dict[int, FrozenTrial] = {}  # the trials that have not ended, as they were last recorded

    def restore(self, state: CallState, with_generators: bool) -> None:
        """Puts the study where this call had brought it."""
        records = self._record.study.trials()
        for record, trial in zip(records[: state.end], self._record.restored_trials(), strict=False):
            is_known = record.number < len(self._memory.trials)
            is_ahead = record.call is not None and (record.call > self._index or not trial.state.is_finished())
            if is_ahead and record.call == self._index:
                self._kept[record.number] = trial.params
            if is_known and (is_ahead or self._memory.trials[record.number].state.is_finished()):
                continue
            self._memory.put(_as_queued(trial) if is_ahead else trial, record.number)
            self._restored_names.update(trial.params)
        checkpoint.restore(self._record.checkpoint_of(self._index), self._study, self._memory, with_generators)

    def require_same_inputs(self, state: CallState, objective: object) -> None:
        if self.trials_run and (others := changed(state.inputs, inputs_of(objective))):
            raise InputError(
                f"{listing(others)} is not what the study's trials so far were given, so scores would not compare. "
                f"Undo the change, or seed what is random. To start anew, {self._session.way_to_restart}."
            )

    @property
    def trials_run(self) -> int:
        return sum(trial.call == self._index for trial in self._record.study.trials("complete", "pruned", "failed"))

    def run(self, request: Request, state: CallState, total: int | None) -> None:
        """Runs the request's trials. `total` is what the study is to have by then, for the progress display."""
        self._request = request
        self._state = state
        self._began = time.monotonic() - state.seconds
        self._inputs = inputs_of(request.func)
        self._is_settled = False
        state.inputs = state.inputs if self.trials_run else self._inputs
        self._stored = {trial.number: trial.stored for trial in self._record.study.trials("running", "waiting")}
        crew = self._session.started_crew()
        if crew is not None:
            crew.send(request.func)
        catch = (request.catch,) if isinstance(request.catch, type) else request.catch
        # A trial is stored before the script's callbacks can fail or hang, and again with what they have done.
        callbacks = (
            [self._after_trial, *theirs, self._after_callbacks]
            if (theirs := list(request.callbacks or ()))
            else [self._after_trial]
        )
        jobs = request.n_jobs if crew is None else self._session.workers
        request = replace(request, func=self._objective, n_jobs=jobs, catch=(*catch, TrialLost), callbacks=callbacks)
        optimize = partial(STOCK_OPTIMIZE, self._study, **vars(request))
        with self._watched(Budget(total, timeout=request.timeout, started=time.time())):
            if crew is None:
                optimize()
                return
            with ThreadPoolExecutor(1) as thread:  # Optuna's loop would wait for its workers, even after Ctrl-C
                try:
                    thread.submit(optimize).result()
                except BaseException:
                    crew.close()
                    raise

    def end(self) -> None:
        """Says that the script has gone on, so that a resumed run does not go back into this call."""
        self._state.end = len(self._memory.trials)
        self._record.write(partial(self._record.store_call, self._index, self._state, None))

    @contextmanager
    def _watched(self, budget: Budget) -> Iterator[None]:
        record = self._record
        ledger = record.study.ledger

        def sign_on() -> None:
            for token in ledger.under(BEATS):  # the folder's lock shows that they are gone
                ledger.set(BEATS + token, None)
            beat(ledger, self._session.token)
            self._store()

        record.write(sign_on)
        is_over = threading.Event()
        ticker = threading.Thread(target=self._tick, args=(budget, is_over), daemon=True)
        ticker.start()
        _calls[id(self._study)] = self
        try:
            yield
        finally:
            del _calls[id(self._study)]
            is_over.set()
            ticker.join()
            self._session.listener.close()
            self._interrupted |= {
                number for number in self._begun if self._memory.trials[number].state == TrialState.RUNNING
            }
            self._settle_inputs()
            # After an interruption the sampler has drawn for a trial that is to be run again.
            record.write(partial(self._store, with_checkpoint=not self._interrupted))
            record.write(partial(ledger.set, BEATS + self._session.token, None))
            record.write_best()
            if self._own is not None:
                self._own.push(self._interrupted)

    def _tick(self, budget: Budget, is_over: threading.Event) -> None:
        session = self._session
        record = self._record
        meter = record.look(partial(ProgressMeter, budget, budget.trials, record.study))
        alerts = record.look(partial(Alerts, record.study, session.listener))
        while not is_over.wait(_TICK_SECONDS):
            progress = record.look(partial(meter.read, "Searching"))
            record.look(alerts.look_for_slow)
            with session.output.lock:
                if session.output.has_paused_for(_QUIET_SECONDS) and not self._request.show_progress_bar:
                    session.listener.progress(progress)

    def _objective(self, trial: optuna.Trial) -> Any:
        session = self._session
        number = trial.number
        folder = self._record.folder
        trial.__class__ = _Trial
        trial.storage.set_trial_system_attr(trial._trial_id, MARK, f"{session.run}:{folder.name}:{number}")
        self._begun.add(number)
        self._record.write(self._store_trials)
        keep_values = partial(self._keep_values, number)
        theirs = ""
        try:
            if session.crew is None:
                with (
                    session.output.logging_to(log_of(folder, number)),
                    offering(folder_of(folder, number), keep_values),
                ):
                    return self._request.func(trial)
            outcome = session.crew.run(trial, folder, trial_seed(session.seed, number), keep_values)
            theirs = outcome.traceback
            return outcome.result()
        except (KeyboardInterrupt, Abandoned):
            self._interrupted.add(number)
            raise
        except Exception as error:
            is_lost = isinstance(error, TrialLost)
            cause = str(error) if is_lost else f"{type(error).__name__}: {error}"
            self._failures[number] = (" ".join(cause.split()), "" if is_lost else theirs or traceback_of(error))
            if theirs and not isinstance(error, optuna.TrialPruned):
                error.add_note(f"In its worker:\n{theirs.rstrip()}")
            raise

    def drawn(self, trial: optuna.Trial, name: str, distribution: BaseDistribution, draw: Callable[[], Any]) -> Any:
        """A trial's new value. One that is run again gets its earlier values, since its checkpoints suit those."""
        if name in self._restored_names and isinstance(distribution, CategoricalDistribution):
            self._restored_names.discard(name)
            self._memory.use_choices(name, distribution)
        value = draw()  # in any case, or a seeded sampler would make this draw for the next trial
        kept = self._kept.get(trial.number, {})
        if name in kept and (within := value_within(distribution, kept[name])):
            value = trial._cached_frozen_trial.params[name] = within[0]
            trial.storage.set_trial_param(trial._trial_id, name, distribution.to_internal_repr(value), distribution)
        if trial.number in self._keeping:
            self._keep_values(trial.number)
        return value

    def _keep_values(self, number: int) -> None:
        self._keeping.add(number)
        self._stored[number] = new_trial(number, TrialState.RUNNING)  # as Optuna may change a trial in place
        self._record.write(self._store_trials)

    def _after_trial(self, _: optuna.Study, __: FrozenTrial) -> None:
        if not self._is_settled:
            self._is_settled = True
            self._settle_inputs()
        self._record.write(self._store)
        if self._own is not None:
            self._record.look(partial(self._own.push, self._interrupted, is_last=False))

    def _after_callbacks(self, _: optuna.Study, __: FrozenTrial) -> None:
        self._record.write(self._store)

    def _settle_inputs(self) -> None:
        """What trials change, such as a count or a model, is no input."""
        moved = changed(self._inputs, inputs_of(self._request.func))
        self._state.inputs = {name: digest for name, digest in self._state.inputs.items() if name not in moved}

    def _store(self, with_checkpoint: bool = True) -> None:
        self._store_trials()
        self._state.seconds = time.monotonic() - self._began
        if self._study._stop_flag and self._begun:
            self._state.trials = 0
        latest = checkpoint.checkpoint_of(self._study, self._memory) if with_checkpoint else None
        self._record.store_call(self._index, self._state, latest)

    def _store_trials(self) -> None:
        trials = list(self._memory.trials)
        for number in (*list(self._stored), *range(self._record.study.trial_count, len(trials))):
            if number >= len(trials):
                continue
            trial = trials[number]
            is_put_back = number in self._interrupted
            if is_put_back or self._stored.get(number) is not trial:
                is_unbegun = trial.state == TrialState.WAITING and number in self._kept
                if not is_unbegun:
                    self._record.store_trial(trial, self._annotate)
            self._stored[number] = trial
            if trial.state.is_finished() and not is_put_back:
                del self._stored[number]

    def _annotate(self, trial: TrialRecord) -> None:
        number = trial.number
        if number not in self._begun:
            trial.origin = None if trial.state == "waiting" else "the script"
            return
        trial.call = self._index
        trial.owner = owner_name(self._session.token, os.getpid())
        if number in self._interrupted:
            trial.put_back()
            trial.stored.datetime_complete = None
            trial.seconds = None
        elif trial.state == "failed":
            trial.failure, trial.last_lines = self._failures.get(number, ("it gave no score that is a number", ""))


def _as_queued(trial: FrozenTrial) -> FrozenTrial:
    """The trial as it was before it began."""
    queued = new_trial(trial.number, TrialState.WAITING)
    if "fixed_params" in trial.system_attrs:
        queued.system_attrs = {"fixed_params": trial.system_attrs["fixed_params"]}
        queued.user_attrs = trial.user_attrs
    return queued
