"""A real `optuna.Trial` for the user's objective. It works on the study's copy in memory, and hpo stores it whole."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Any, Self

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.search.history import History
from hpo_cli.search.mirror import (
    Mirror,
    Presentation,
    as_json_holds,
    interned,
    new_trial,
    storable,
    storable_choices,
    value_within,
)
from hpo_cli.search.samplers.base import Sampler, without_notes
from hpo_cli.search.trial import TrialRecord

Distributions = dict[str, BaseDistribution]


class _Drawing(optuna.samplers.BaseSampler):
    """hpo's sampler, on the history that it chooses. A preset value outside its range is drawn anew."""

    def __init__(self, sampler: Sampler, history: History, mirror: Mirror, trial: TrialRecord) -> None:
        self._own = sampler.optuna_sampler(sampler.seed_of(trial), history.space)
        self._preset = trial.preset or {}
        self._mirror = mirror
        self._evidence = sampler.evidence(history, mirror.trials, None)

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> Distributions:
        """Optuna would compare the ranges of every trial, and one of each run of equals says as much."""
        if self._preset:
            return {}

        distinct = [next(run) for _, run in groupby(self._evidence, attrgetter("state", "distributions"))]
        with self._mirror.seen_through(lambda _: distinct):
            apart = self._mirror.study(self._own)  # a study caches the trials that it shows
            return self._own.infer_relative_search_space(apart, trial)

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial, search_space: Distributions) -> dict[str, Any]:
        with self._mirror.seen_through(lambda _: self._evidence):
            return self._own.sample_relative(study, trial, search_space) if search_space else {}

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        if param_name in self._preset and (given := value_within(param_distribution, self._preset[param_name])):
            return given[0]
        with self._mirror.seen_through(lambda _: self._evidence):
            return self._own.sample_independent(study, trial, param_name, param_distribution)


class _Pruning(optuna.pruners.BasePruner):
    def __init__(self, prunes: Callable[[], bool]) -> None:
        self._prunes = prunes

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        return self._prunes()


class _Study(optuna.Study):
    def stop(self) -> None:
        """The config says when a search ends. Optuna's own would raise here, and so lose the trial."""


class LiveTrial(optuna.Trial):
    """The trial for the user's code. `keep` stores the running trial's record as it stands."""

    keeps_values = False  # whether each is stored as it is drawn

    def __init__(
        self,
        sampler: Sampler,
        history: History,
        trial: TrialRecord,
        report: Callable[[int, float], bool],
        study_name: str,
        study_attributes: dict[str, Any],
        keep: Callable[[], None],
    ) -> None:
        self._record = trial
        self._report = report
        self._study_attributes = study_attributes
        self._keep = keep
        self._chosen: dict[str, Any] = {}  # the objects that the categorical values stand for
        self._mirror = history.mirror(trial.without_preset(), study_name)  # Optuna uses a preset whatever its range
        self._mirror.go_on_from_earlier_trials(study_attributes)
        drawing = _Drawing(sampler, history, self._mirror, trial)
        super().__init__(_Study(study_name, self._mirror, drawing, _Pruning(self._prunes)), trial.number)

    @contextmanager
    def shown(self, presentation: Presentation) -> Iterator[None]:
        """The code sees its study so. Afterwards the record has all that was drawn, reported and set."""
        try:
            with self._mirror.seen_through(presentation):
                yield
        finally:
            self._catch_up()
            self._record.own_attributes = self._mirror.trials[self.number].user_attrs
            self._study_attributes.update(self._mirror.get_study_user_attrs(0))

    def keep_values(self) -> None:
        self.keeps_values = True
        self._catch_up()
        self._keep()

    def _catch_up(self) -> None:
        live = self._mirror.trials[self.number]
        stored = self._record.stored
        stored.params = dict(live.params)
        stored.distributions = interned(live.distributions)
        stored.intermediate_values = dict(live.intermediate_values)
        stored.system_attrs = stored.system_attrs | as_json_holds(without_notes(live.system_attrs))
        self._record.note_choices(self._chosen)

    def _prunes(self) -> bool:
        self._catch_up()
        return (step := self._record.last_step) is not None and self._report(step, self._record.reports[step])

    def _suggest(self, name: str, distribution: BaseDistribution) -> Any:
        is_new = name not in self._cached_frozen_trial.params
        value = super()._suggest(name, distribution)
        if is_new and self.keeps_values:
            self.keep_values()
        return value

    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        """Scripts choose among tuples and classes too, which no database holds."""
        labels = storable_choices(choices := list(choices))
        plain = list(map(storable, choices))
        if labels != plain and self._mirror.known_distribution(name) == CategoricalDistribution(plain):
            labels = plain  # the study is from before equal choices had labels
        chosen = super().suggest_categorical(name, labels)
        self._chosen[name] = choices[labels.index(chosen)]
        return self._chosen[name]

    @property
    def params(self) -> dict[str, Any]:
        return super().params | self._chosen

    def __deepcopy__(self, _: object) -> Self:
        """A copy, as in a cloned estimator's callback, must report to the same trial."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets a trial of its own with these values, as from Optuna's storage in memory."""
        live = copy.copy(self._mirror.trials[self.number])
        live.params = self.params
        live.distributions = live.distributions | {
            name: CategoricalDistribution([choice]) for name, choice in self._chosen.items()
        }
        return _detached, ([criterion.name == "MAXIMIZE" for criterion in self.study.directions], live)


def _detached(maximize: list[bool], trial: FrozenTrial) -> optuna.Trial:
    mirror = Mirror(maximize, [new_trial(number, TrialState.FAIL) for number in range(trial.number)])
    mirror.put(trial)
    return optuna.Trial(mirror.study(pruner=optuna.pruners.NopPruner()), trial.number)
