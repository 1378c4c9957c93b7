"""One call of `study.optimize`. Optuna's own loop runs the trials, and each is recorded as it ends."""

import copy
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial

from hpo_cli.config.reach import traceback_of
from hpo_cli.errors import InputError, listing
from hpo_cli.generators import trial_seed
from hpo_cli.objectives.inputs import assigned, changed, inputs_of
from hpo_cli.scripts import checkpoint
from hpo_cli.scripts.crew import Abandoned, TrialLost
from hpo_cli.scripts.interruptions import Interruptions
from hpo_cli.scripts.memory import Memory
from hpo_cli.scripts.own_storage import MARK, OwnStorage
from hpo_cli.scripts.record import CallState, Record
from hpo_cli.scripts.recording import Recording
from hpo_cli.scripts.session import Session
from hpo_cli.search.budget import Budget
from hpo_cli.search.mirror import position_of, value_within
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
        if call is None or name in self._cached_frozen_trial.params:
            return draw()
        return call.drawn(self, name, distribution, draw)

    def report(self, value: float, step: int) -> None:
        super().report(value, step)
        if call := _calls.get(id(self.study)):
            call.reported(self, step)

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
        self._recording = Recording(record, memory, index, session.token)
        self._keeping: set[int] = set()  # the trials that are stored at each value and report
        self._interruptions = Interruptions()

    @property
    def trials_run(self) -> int:
        return self._recording.count()

    def restore(self, state: CallState, objective: object, with_generators: bool) -> None:
        """Puts the study where this call had brought it, unless the objective now has other inputs."""
        inputs = inputs_of(objective)
        if self.trials_run and (others := changed(state.inputs, inputs)):
            raise InputError(
                f"The study's trials so far had other inputs, so scores would not compare: {listing(others)}. "
                f"Undo the change, or seed what is random. To start anew, {self._session.way_to_restart}."
            )
        self._session.changing |= inputs.keys() - state.inputs.keys()
        self._recording.restore(state.size)
        checkpoint.restore(self._record.checkpoint_of(self._index), self._study, self._memory, with_generators)

    def run(self, request: Request, state: CallState, total: int | None) -> None:
        """Runs the request's trials. `total` is what the study is to have by then, for the progress display."""
        session = self._session
        self._request = request
        self._state = state
        self._began = time.monotonic() - state.seconds
        self._inputs = inputs_of(request.func)
        self._is_settled = False
        state.inputs = state.inputs if self.trials_run else self._inputs
        crew = session.started_crew()
        if crew is not None:
            crew.send(request.func, self._study)
        session.warn_of_variables(assigned(self._inputs))
        catch = (request.catch,) if isinstance(request.catch, type) else request.catch
        jobs = request.n_jobs if crew is None else session.workers
        callbacks = [partial(self._after_trial, list(request.callbacks or ()))]
        request = replace(request, func=self._objective, n_jobs=jobs, catch=(*catch, TrialLost), callbacks=callbacks)
        optimize = partial(STOCK_OPTIMIZE, self._study, **vars(request))
        budget = Budget(total, timeout=request.timeout, started=time.time())
        with self._interruptions.taken_over(), self._recorded(), self._watched(budget):
            try:
                self._search(optimize, is_threaded=crew is not None or jobs != 1)
            except Abandoned as abandoned:
                raise abandoned.__cause__ or KeyboardInterrupt from None

    def _search(self, optimize: Callable[[], None], is_threaded: bool) -> None:
        if not is_threaded:
            optimize()
            return
        with ThreadPoolExecutor(1) as thread:  # Optuna's loop would wait for its workers, even after Ctrl-C
            search = thread.submit(optimize)
            try:
                with self._interruptions.allowed():
                    search.result()
            except BaseException:
                self._is_abandoned = True
                if self._session.crew is not None:
                    self._session.crew.close()
                raise

    def end(self) -> None:
        """Says that the script has gone on, so that a resumed run does not go back into this call."""
        self._state.is_over = True
        self._record.write(partial(self._record.store_call, self._index, self._state, None))

    @contextmanager
    def _recorded(self) -> Iterator[None]:
        record = self._record
        ledger = record.study.ledger

        def sign_on() -> None:
            for token in ledger.under(BEATS):  # the folder's lock shows that they are gone
                ledger.set(BEATS + token, None)
            beat(ledger, self._session.token)
            self._store()

        def sign_off() -> None:
            # After an interruption, the sampler has drawn for a trial that is to be run again.
            was_broken_off = self._recording.end()
            self._store_state(with_checkpoint=not was_broken_off)
            ledger.set(BEATS + self._session.token, None)

        self._is_abandoned = False
        self._recording.start()
        record.write(sign_on)
        _calls[id(self._study)] = self
        try:
            yield
        finally:
            del _calls[id(self._study)]
            self._settle_inputs()
            record.write(sign_off)
            record.write_best()
            if self._own is not None:
                self._own.push()

    @contextmanager
    def _watched(self, budget: Budget) -> Iterator[None]:
        is_over = threading.Event()
        ticker = threading.Thread(target=self._tick, args=(budget, is_over), daemon=True)
        ticker.start()
        try:
            yield
        finally:
            is_over.set()
            ticker.join()
            self._session.listener.close()

    def _tick(self, budget: Budget, is_over: threading.Event) -> None:
        """Shows progress, and stores what can wait: running trials, and the script's own storage."""
        session = self._session
        record = self._record
        meter = record.look(partial(ProgressMeter, budget, budget.trials, record.study))
        alerts = record.look(partial(Alerts, record.study, session.listener))
        while not is_over.wait(_TICK_SECONDS):
            with suppress(Exception):  # the end of the call tries again, and raises it
                record.write(partial(self._recording.store, with_ended=False))
                self._push()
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
        self._recording.begun.add(number)
        if self._is_abandoned:
            raise Abandoned
        keep = partial(self._keep, number)
        theirs = ""
        try:
            if session.crew is None:
                with (
                    session.output.logging_to(log_of(folder, number)),
                    offering(folder_of(folder, number), keep),
                    self._interruptions.allowed(),
                ):
                    return self._request.func(trial)
            outcome = session.crew.run(trial, folder, trial_seed(session.seed, number), keep)
            theirs = outcome.traceback
            return outcome.result()
        except KeyboardInterrupt as interruption:  # Optuna would fail the trial
            raise Abandoned from interruption
        except optuna.TrialPruned:
            raise
        except Exception as error:
            is_lost = isinstance(error, TrialLost)
            cause = str(error) if is_lost else f"{type(error).__name__}: {error}"
            lines = "" if is_lost else theirs or traceback_of(error)
            self._recording.failures[number] = (" ".join(cause.split()), lines)
            if theirs:
                error.add_note(f"In its worker:\n{theirs.rstrip()}")
            raise

    def drawn(self, trial: optuna.Trial, name: str, distribution: BaseDistribution, draw: Callable[[], Any]) -> Any:
        """A trial's new value. One that is run again gets its earlier values, since its checkpoints suit those."""
        if name in self._recording.restored_names and isinstance(distribution, CategoricalDistribution):
            self._recording.restored_names.discard(name)
            self._memory.use_choices(name, distribution)
        value = draw()  # in any case, or a seeded sampler would make this draw for the next trial
        earlier = self._recording.interrupted.get(trial.number)
        if earlier and name in earlier.params and (within := value_within(distribution, earlier.params[name])):
            value = trial._cached_frozen_trial.params[name] = within[0]
            trial.storage.set_trial_param(trial._trial_id, name, distribution.to_internal_repr(value), distribution)
        if isinstance(distribution, CategoricalDistribution):  # Optuna's storage would hold 1.0 as an equal choice
            self._memory.trials[trial.number].params[name] = distribution.choices[position_of(distribution, value)]
        if trial.number in self._keeping:
            self._keep(trial.number)
        return value

    def reported(self, trial: optuna.Trial, step: int) -> None:
        """A trial that goes on from a checkpoint gets back the reports that it made before this step."""
        if trial.number not in self._keeping:
            return
        earlier = self._recording.interrupted.get(trial.number)
        for before, value in earlier.intermediate_values.items() if earlier else ():
            if before < step and before not in trial._cached_frozen_trial.intermediate_values:
                optuna.Trial.report(trial, value, before)
        self._keep(trial.number)

    def _keep(self, number: int) -> None:
        self._keeping.add(number)
        with self._interruptions.allowed(False):
            self._record.write(partial(self._recording.store, number))

    def _after_trial(self, callbacks: list[Callback], study: optuna.Study, trial: FrozenTrial) -> None:
        """A trial is stored before the script's callbacks can fail or hang, and again with what they have done."""
        if not self._is_settled:
            self._is_settled = True
            self._settle_inputs()
        self._record.write(self._store)
        if callbacks:
            if self._own is not None:  # they may look at it
                self._push()
                trial._trial_id = self._own.id_for_both(trial.number)
            with self._interruptions.allowed():
                for callback in callbacks:
                    callback(study, copy.deepcopy(trial))
            self._record.write(self._store)

    def _push(self) -> None:
        if self._own is not None:
            self._record.look(partial(self._own.push, is_last=False))

    def _settle_inputs(self) -> None:
        """What trials change, such as a count or a model, is no input."""
        changing = self._session.changing
        now = inputs_of(self._request.func)
        changing.update(changed(self._inputs, now), now.keys() ^ self._inputs.keys())
        self._state.inputs = {name: digest for name, digest in self._state.inputs.items() if name not in changing}

    def _store(self) -> None:
        self._recording.store()
        self._store_state(with_checkpoint=True)

    def _store_state(self, with_checkpoint: bool) -> None:
        state = self._state
        state.seconds = time.monotonic() - self._began
        state.size = len(self._memory.trials)
        if self._study._stop_flag and self._recording.begun:
            state.stops_at = self._recording.count(with_running=True)
        latest = checkpoint.checkpoint_of(self._study, self._memory) if with_checkpoint else None
        self._record.store_call(self._index, state, latest)
