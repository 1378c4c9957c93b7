"""`hpo_cli.optimize`: an Optuna objective, tuned from Python."""

import os
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, Literal

import optuna
from optuna.study import StudyDirection

from hpo_cli.commands.lifecycle import locked
from hpo_cli.config.load import validate
from hpo_cli.config.sections import ScriptOptions
from hpo_cli.errors import HpoError, InputError, counted
from hpo_cli.notebook import usual_listener
from hpo_cli.results.summary import failures_of
from hpo_cli.scripts.call import Call, Callback, Request
from hpo_cli.scripts.memory import Memory
from hpo_cli.scripts.output import Output
from hpo_cli.scripts.record import CallState, Record
from hpo_cli.scripts.run_state import set_aside
from hpo_cli.scripts.session import Session
from hpo_cli.search.samplers.auto_sampler import AutoSampler

Direction = Literal["minimize", "maximize"] | StudyDirection
_FRUITLESS_ROUNDS = 5  # in which all the trials that were still missing failed


def optimize(
    objective: Callable[[optuna.Trial], Any],
    *,
    name: str = "study",
    n_trials: int | None = None,
    direction: Direction | Sequence[Direction] = "minimize",
    timeout: float | str | None = None,
    workers: int | None = None,
    sampler: optuna.samplers.BaseSampler | None = None,
    pruner: optuna.pruners.BasePruner | None = None,
    seed: int | None = None,
    enqueue: Iterable[dict[str, Any]] = (),
    callbacks: Iterable[Callback] | None = None,
    catch: Iterable[type[Exception]] | type[Exception] = (),
    trial_timeout: float | str | None = None,
    gpus: Sequence[int] | Literal["all"] = (),
    studies_dir: str | os.PathLike[str] = "studies",
    restart: bool = False,
) -> optuna.Study:
    """Tunes any Optuna objective, records each trial under `studies_dir`, and gives the study.

    `n_trials` is the study's total of complete and pruned trials, so the same call goes on after an interruption. It
    is 100 unless there is a `timeout`, which is this call's. `sampler`, `pruner`, `callbacks` and `catch` are Optuna's
    own, and `seed` is the default sampler's. Trials run in this process, unless `workers`, `gpus` or `trial_timeout` is
    given. A study whose objective or data has changed is refused: `restart` sets it aside, and begins anew.

    >>> study = hpo_cli.optimize(objective, name="mine", n_trials=100, direction="minimize", workers=4)
    >>> study.best_params
    """
    given = {"name": name, "n_trials": n_trials, "timeout": timeout, "workers": workers, "seed": seed, "gpus": gpus}
    try:
        options = validate(ScriptOptions, given | {"trial_timeout": trial_timeout, "studies_dir": studies_dir})
    except InputError as error:
        raise InputError(f"{error.keys[0][0]}: {error}") from None
    total = options.n_trials or (None if options.timeout else 100)
    folder = (options.studies_dir / name).absolute()
    memory = Memory.new(name, _directions(direction))
    study = optuna.Study(name, memory.storage, sampler or AutoSampler(seed), pruner)
    with closing(usual_listener()) as listener:
        if restart and folder.exists():
            with locked(folder):
                listener.notice(f"The earlier study is kept in {set_aside(folder)}.")
        worker_seed = secrets.randbits(31) if seed is None else seed
        session = Session(
            options, listener, Output(lambda: None), name, worker_seed, "pass restart=True, or another name"
        )
        record = Record(folder)
        with locked(folder), record.opened(name, study), session.running():
            call = Call(session, record, study, memory, None, 0)
            if (state := record.state_of(0)) is not None:
                call.restore(state, objective, with_generators=False)
            for values in enqueue:
                study.enqueue_trial(values, skip_if_exists=True)
            request = Request(objective, timeout=options.timeout, catch=catch, callbacks=list(callbacks or ()))
            _run_to_the_total(call, record, study, request, state or CallState(None), total)
    return study


def _directions(given: Direction | Sequence[Direction]) -> list[StudyDirection]:
    ways = [given] if isinstance(given, str | StudyDirection) else given
    names = [str(getattr(way, "name", way)).upper() for way in ways]
    if not names or not set(names) <= {"MINIMIZE", "MAXIMIZE"}:
        raise InputError("direction: write minimize or maximize, or a list with one for each score.")
    return [StudyDirection[name] for name in names]


def _run_to_the_total(
    call: Call, record: Record, study: optuna.Study, request: Request, state: CallState, total: int | None
) -> None:
    """Optuna counts failed trials, and a total does not."""
    state.seconds = 0
    timeout = request.timeout
    fruitless = 0
    while (before := len(record.study.finished)) < (total or before + 1):
        left = timeout and timeout - state.seconds
        if left is not None and left <= 0:
            return
        call.run(replace(request, n_trials=total and total - before, timeout=left), state, total)
        if study._stop_flag:
            return
        fruitless = fruitless + 1 if len(record.study.finished) == before else 0
        if fruitless == _FRUITLESS_ROUNDS or (fruitless and not before and (total or 0) >= _FRUITLESS_ROUNDS):
            if failures := failures_of(record.study):
                raise HpoError(f"The search stopped after {counted(before, 'finished trial')}. {failures}")
            return
