"""Trials in memory, in Optuna's own types, so that its samplers and pruners work on them with no database."""

import copy
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, distribution_to_json, json_to_distribution
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.storages._in_memory import _StudyInfo
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

# So that no one else need import Optuna to hold a trial.
StoredTrial = FrozenTrial
StoredState = TrialState
Presentation = Callable[[list[FrozenTrial]], list[FrozenTrial]]
_NO_SAMPLER = optuna.samplers.RandomSampler(seed=0)  # Optuna would make a TPE sampler for each study
_COMPARED_TRIALS = 20  # the latest, with whose distributions Optuna compares those that a trial asks for

distribution_from = lru_cache(1000)(json_to_distribution)


def directions_of(maximize: Sequence[bool]) -> list[StudyDirection]:
    return [StudyDirection.MAXIMIZE if higher else StudyDirection.MINIMIZE for higher in maximize]


def utc(local: datetime | None) -> datetime | None:
    return local and local.astimezone(UTC).replace(tzinfo=None)


def is_feasible(trial: FrozenTrial) -> bool:
    return all(value <= 0 for value in trial.constraints.values())


def storable(choice: Any) -> Any:
    """A categorical choice as JSON can hold it, and as it will be in another process."""
    choice = choice.tolist() if isinstance(choice, np.generic | np.ndarray) else choice
    if choice is None or isinstance(choice, bool | int | float | str):
        return choice
    if isinstance(choice, list | tuple):
        return json.dumps(list(map(storable, choice)))
    return getattr(choice, "__name__", None) or re.sub(r" at 0x\w+", "", repr(choice))


def storable_choices(choices: Sequence[Any]) -> list[Any]:
    plain = list(map(storable, choices))
    # Optuna finds a choice by equality, under which 1.0 and True would both be 1.
    is_a_twin = [choice in plain[:at] and not _is_listed(choices[at], choices[:at]) for at, choice in enumerate(plain)]
    return [f"{choice} #{at}" if is_a_twin[at] else choice for at, choice in enumerate(plain)]


def position_of(distribution: CategoricalDistribution, value: Any) -> int:
    """A choice's position. Optuna's own way takes 1.0 for an earlier 1."""
    first = int(distribution.to_internal_repr(value))
    if type(distribution.choices[first]) is type(value):
        return first
    alike = (at for at, choice in enumerate(distribution.choices) if type(choice) is type(value) and choice == value)
    return next(alike, first)


def with_storable_choices(trial: FrozenTrial) -> FrozenTrial:
    """A copy of the trial."""
    trial = copy.copy(trial)
    trial.params = dict(trial.params)
    trial.distributions = dict(trial.distributions)
    for name, drawn in trial.distributions.items():
        if isinstance(drawn, CategoricalDistribution):
            trial.distributions[name] = plain = CategoricalDistribution(storable_choices(drawn.choices))
            trial.params[name] = plain.choices[position_of(drawn, trial.params[name])]
    return trial


def _is_listed(choice: Any, earlier: Sequence[Any]) -> bool:
    """Whether a plain value is there again, as it may be to give it more weight."""
    return storable(choice) is choice and any(type(other) is type(choice) and other == choice for other in earlier)


def _plainly(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else repr(value)[:200]


def as_json_holds(attributes: dict[str, Any], not_finite: Callable[[str], object] = float) -> dict[str, Any]:
    """The attributes, with text for what JSON cannot hold."""
    text = json.dumps(attributes, default=_plainly, skipkeys=True)
    plain: dict[str, Any] = json.loads(text, parse_constant=not_finite)
    return plain


def value_within(distribution: BaseDistribution, given: object) -> list[Any]:
    """The given value in the distribution's own type, or nothing if it lies outside."""
    try:
        internal = distribution.to_internal_repr(storable(given))
    except ValueError:
        return []
    return [distribution.to_external_repr(internal)] if distribution._contains(internal) else []


def new_trial(
    number: int, state: TrialState, started: datetime | None = None, finished: datetime | None = None
) -> FrozenTrial:
    return FrozenTrial(number, state, None, started, finished, {}, {}, {}, {}, {}, trial_id=number)


def interned(distributions: dict[str, BaseDistribution]) -> dict[str, BaseDistribution]:
    """The distributions as the objects that stored trials share, which compare at no cost."""
    return {name: distribution_from(distribution_to_json(domain)) for name, domain in distributions.items()}


class Snapshot:
    """A study's trials as of one moment."""

    def __init__(self) -> None:
        self.trials: list[FrozenTrial] = []  # by number
        self.ended: list[FrozenTrial] = []  # as they came to be known. It only grows, or is replaced
        self.unfinished: dict[int, tuple[object, object]] = {}  # by number: its state and start, as last seen

    def remember(self, trial: FrozenTrial) -> None:
        self.trials[trial.number : trial.number + 1] = [trial]
        if trial.state.is_finished():
            self.unfinished.pop(trial.number, None)
            self.ended.append(trial)
        else:
            self.unfinished[trial.number] = (trial.state, utc(trial.datetime_start))

    def cut_to(self, count: int) -> None:
        """Keeps the first trials, which must be the first to have ended too."""
        del self.trials[count:]
        self.unfinished = {}
        if count < len(self.ended):
            self.ended = self.ended[:count]


class Mirror(InMemoryStorage):
    """A throwaway study for Optuna to work on. Nothing that it writes reaches the trials that it was made from."""

    def __init__(self, maximize: Sequence[bool], trials: Sequence[FrozenTrial] = (), name: str = "") -> None:
        super().__init__()
        study = _StudyInfo(name, directions_of(maximize))  # create_new_study would log a line
        study.trials = list(trials)
        self._studies[0] = study
        self._study_name_to_id = {name: 0}
        self._prev_waiting_trial_number[0] = 0
        self._presentation: Presentation | None = None

    @property
    def trials(self) -> list[FrozenTrial]:
        return self._studies[0].trials

    def go_on_from_earlier_trials(self, attributes: dict[str, Any]) -> None:
        """Lets Optuna check the user's ranges against earlier ones, and gives the study those attributes."""
        study = self._studies[0]
        study.user_attrs = attributes
        for trial in study.trials[-_COMPARED_TRIALS:]:
            study.param_distribution.update(trial.distributions)

    def known_distribution(self, name: str) -> BaseDistribution | None:
        return self._studies[0].param_distribution.get(name)

    def put(self, trial: FrozenTrial) -> None:
        """Adds or replaces the trial, which Optuna may then write to. Its id here is its number."""
        self.trials[trial.number : trial.number + 1] = [trial]
        self._trial_id_to_study_id_and_number[trial.number] = (0, trial.number)

    def study(
        self, sampler: optuna.samplers.BaseSampler | None = None, pruner: optuna.pruners.BasePruner | None = None
    ) -> optuna.Study:
        return optuna.Study(self._studies[0].name, self, sampler or _NO_SAMPLER, pruner)

    @contextmanager
    def seen_through(self, presentation: Presentation | None) -> Iterator[None]:
        """Within the block, Optuna sees the trials as `presentation` gives them."""
        outer = self._presentation
        self._presentation = presentation
        try:
            yield
        finally:
            self._presentation = outer

    def get_best_trial(self, study_id: int) -> FrozenTrial:
        return BaseStorage.get_best_trial(self, study_id)  # the one in memory is kept only by its own setters

    def create_new_trial(self, study_id: int, template_trial: FrozenTrial | None = None) -> int:
        raise RuntimeError("under hpo, an objective cannot add trials to its study. Use the config's enqueue.")

    def get_all_trials(self, study_id: int, deepcopy: bool = True, states: Any = None) -> list[FrozenTrial]:
        if self._presentation is None:
            return super().get_all_trials(study_id, deepcopy, states)
        shown = [trial for trial in self._presentation(self.trials) if states is None or trial.state in states]
        return copy.deepcopy(shown) if deepcopy else shown
