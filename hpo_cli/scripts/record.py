"""hpo's own record of an Optuna study: an ordinary study in a folder, which the other commands read."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.candidate import Candidate
from hpo_cli.config.address import Address
from hpo_cli.errors import InputError
from hpo_cli.files import as_json, write_text
from hpo_cli.objectives.own_code import criteria_of
from hpo_cli.results.trials import export_record
from hpo_cli.scripts.checkpoint import as_array, from_array, packed, unpacked
from hpo_cli.search.mirror import as_json_holds, new_trial, with_storable_choices
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.joint import FUNCTION
from hpo_cli.storage import write_ahead_log
from hpo_cli.study.identity import IN_OPTUNA
from hpo_cli.study.settings import Settings
from hpo_cli.study.study import Study, create_study, open_study, study_names

T = TypeVar("T")
_CALLS = "call:"  # before a call's index, in the ledger
# Shelves, by a call's index and by a trial's number.
_CHECKPOINTS = "checkpoints"
_OBJECTS = "objects"


@dataclass
class CallState:
    """How far one call of `optimize` has come."""

    trials: int | None  # that it is to run
    order: int = 0  # among all the calls of its run
    seconds: float = 0.0
    size: int = 0  # of its study, in trials
    stops_at: int | None = None  # its trials in all, once something has called `stop`
    is_over: bool = False
    inputs: dict[str, str] = field(default_factory=dict)  # the digests of those that its trials leave unchanged


class Record:
    """Any thread may use it, while it is open."""

    study: Study

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._address = Address(folder / "study.db")
        self._lock = threading.RLock()

    @contextmanager
    def opened(self, name: str, of: optuna.Study) -> Iterator[None]:
        maximize = [direction.name == "MAXIMIZE" for direction in of.directions]
        settings = Settings({IN_OPTUNA: True}, criteria_of(maximize, of.metric_names), {FUNCTION: {}}, declared={})
        if not (names := study_names(self._address)):
            create_study(self._address, name, settings, lambda _: None)
        with open_study(self._address, names[0] if names else name) as self.study:
            if IN_OPTUNA not in self.study.settings.identity:
                raise InputError(f"{self.folder} holds the study of a config. Choose another name.")
            if self.study.settings.directions != maximize:
                ways = " and ".join("maximize" if higher else "minimize" for higher in self.study.settings.directions)
                raise InputError(f"The study in {self.folder} is to {ways}. Say the same, or choose another name.")
            self._objects: dict[str, np.ndarray] | None = None
            yield
        write_ahead_log.merge(self.folder / "study.db")

    def look(self, reading: Callable[[], T]) -> T:
        with self._lock:
            return reading()

    def write(self, writing: Callable[[], T]) -> T:
        """Makes all that `writing` stores one transaction."""
        with self._lock:
            return self.study.ledger.write(writing)

    def state_of(self, call: int) -> CallState | None:
        stored = self.study.ledger.get(f"{_CALLS}{call}")
        return stored and CallState(**stored)

    def checkpoint_of(self, call: int) -> dict[str, Any]:
        checkpoint: dict[str, Any] = from_array(self.study.ledger.arrays(f"{_CHECKPOINTS}:{call}")["latest"])
        return checkpoint

    def store_call(self, call: int, state: CallState, checkpoint: dict[str, Any] | None) -> None:
        self.study.ledger.set(f"{_CALLS}{call}", asdict(state))
        if checkpoint is not None:
            self.study.ledger.store_arrays(f"{_CHECKPOINTS}:{call}", {"latest": as_array(checkpoint)})

    def store_trial(self, trial: FrozenTrial, annotate: Callable[[TrialRecord], None]) -> None:
        """Stores the trial as plain data, and beside it what that cannot hold."""
        record = TrialRecord(with_storable_choices(trial))
        record.stored.system_attrs = as_json_holds(trial.system_attrs)
        record.own_attributes = trial.user_attrs
        record.stored.intermediate_values = {step: one for step, one in record.reports.items() if math.isfinite(one)}
        if trial.state.is_finished():
            record.seconds = round(trial.duration.total_seconds(), 4) if trial.duration else 0.0
        if not all(map(math.isfinite, record.scores)):  # JSON has no infinity
            record.stored.state = TrialState.PRUNED
            record.stored.values = None
        record.note_choices(trial.params)
        if record.state == "complete":
            record.recipe = Candidate(FUNCTION, record.real_params).stored()
        annotate(record)
        self.study.save(record)
        distributions = trial.distributions.items()
        choices = {name: one.choices for name, one in distributions if isinstance(one, CategoricalDistribution)}
        parts = (
            trial.state.name,
            trial.values,
            trial.intermediate_values,
            choices,
            trial.user_attrs,
            trial.system_attrs,
        )
        self.study.ledger.store_arrays(_OBJECTS, {str(trial.number): as_array(list(map(packed, parts)))}, keep=None)

    def restored(self, trial: TrialRecord) -> FrozenTrial:
        """A trial of an earlier run, as Optuna had it. Where an object could not be kept, its text stands in."""
        self._objects = self._objects or self.study.ledger.arrays(_OBJECTS)
        return _restored(trial, from_array(self._objects[str(trial.number)]))

    def write_best(self) -> None:
        if self.study.ranked:
            write_text(self.folder / "best.json", as_json(export_record(self.study)))


def _restored(record: TrialRecord, parts: list[bytes | None]) -> FrozenTrial:
    stored = record.stored
    plain: tuple[object, ...] = (
        stored.state.name,
        stored.values,
        record.reports,
        {},
        record.own_attributes,
        stored.system_attrs,
    )
    state, values, reports, choices, user_attrs, system_attrs = map(unpacked, parts, plain)
    trial = new_trial(
        record.number, TrialState[state] if stored.state.is_finished() else stored.state, record.started, record.ended
    )
    trial.values = values
    trial.intermediate_values = reports
    trial.user_attrs = user_attrs
    trial.system_attrs = system_attrs
    for name, distribution in stored.distributions.items():
        trial.distributions[name] = CategoricalDistribution(choices[name]) if name in choices else distribution
        trial.params[name] = trial.distributions[name].to_external_repr(
            distribution.to_internal_repr(stored.params[name])
        )
    return trial
