"""A worker's side of a script's trial. The study stays in the script's process, which is asked for each value."""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import cloudpickle
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from hpo_cli.config.reach import traceback_of
from hpo_cli.errors import InputError
from hpo_cli.generators import seed_generators
from hpo_cli.trial_files import folder_of, log_of, logging_to, offering
from hpo_cli.workers.process import ask_parent

CANNOT_SEND = "The objective cannot be sent to a worker: {}. Make that inside the objective, or run it without workers."
_loaded: list[Callable[[optuna.Trial], Any]] = []


@dataclass(frozen=True)
class Question:
    """A method of the trial's host to call, with its arguments by cloudpickle."""

    method: str
    arguments: bytes


@dataclass(frozen=True)
class Outcome:
    """What a call gave or raised."""

    content: bytes
    is_error: bool = False
    traceback: str = ""

    @classmethod
    def of(cls, call: Callable[[], object]) -> Self:
        try:
            return cls(cloudpickle.dumps(call()))
        except (Exception, SystemExit) as error:
            content = cloudpickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))
            with suppress(Exception):  # not every exception survives the journey
                pickle.loads(whole := cloudpickle.dumps(error))
                content = whole
            return cls(content, True, traceback_of(error))

    def result(self) -> Any:
        value = pickle.loads(self.content)
        if self.is_error:
            raise value
        return value


def _ask(method: str, *arguments: object, **keywords: object) -> Any:
    return ask_parent(Question(method, cloudpickle.dumps((arguments, keywords)))).result()


class _Storage:
    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return partial(_ask, "storage", method)


class _Pruner(optuna.pruners.BasePruner):
    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        return bool(_ask("should_prune"))


class _Study(optuna.Study):
    def stop(self) -> None:
        _ask("stop")


class _Trial(optuna.Trial):
    def _suggest(self, name: str, distribution: BaseDistribution) -> Any:
        drawn = self._cached_frozen_trial
        if name not in drawn.params:
            drawn.params[name] = distribution.to_external_repr(_ask("suggest", name, distribution))
            drawn.distributions[name] = distribution
        return drawn.params[name]

    def report(self, value: float, step: int) -> None:
        _ask("report", float(value), int(step))

    def __deepcopy__(self, _: object) -> Self:
        return self


Outline = dict[str, Any]


def outline_of(study: optuna.Study) -> Outline:
    return {name: getattr(study, name) for name in ("study_name", "_study_id", "_directions")}


def study_in_the_script(outline: Outline) -> optuna.Study:
    """Stands for the study. It is made without a question, since none is answered between trials."""
    study = _Study.__new__(_Study)
    parts = {"_storage": _Storage(), "sampler": optuna.samplers.RandomSampler(0), "pruner": _Pruner()}
    study.__setstate__(outline | parts)
    return study


def load(payload: bytes, path: list[str], arguments: list[str], folder: str, _: None) -> None:
    """Takes in the objective, with the surroundings that the script had."""
    sys.path[:] = path
    sys.argv[:] = arguments
    os.chdir(folder)
    try:
        objective, in_the_script = pickle.loads(payload)
    except Exception as error:  # whatever its parts raise
        raise InputError(CANNOT_SEND.format(f"{type(error).__name__}: {error}")) from None
    # Processes that the objective starts look for the script's functions here, and then in its file.
    main = sys.modules["__main__"]
    main.__spec__ = None
    del main.__file__
    vars(main).update({"__file__": None} | in_the_script.__globals__)
    _loaded[:] = [objective]


def run_trial(outline: Outline, trial_id: int, study_folder: Path, seed: int, _: None) -> Outcome:
    trial = _Trial(study_in_the_script(outline), trial_id)
    seed_generators(seed)
    with (
        logging_to(log_of(study_folder, trial.number)),
        offering(folder_of(study_folder, trial.number), partial(_ask, "keep_values")),
    ):
        return Outcome.of(partial(_loaded[0], trial))
