"""A real `optuna.Trial` for the user's objective. It works on the study's copy in memory, and hpo stores it whole."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from hpo_cli.samplers.base import Sampler, without_notes
from hpo_cli.space.parameters import same
from hpo_cli.storage.optuna_tables import interned, storable_choices, value_within
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.view import View

Distributions = dict[str, BaseDistribution]


class _Drawing(optuna.samplers.BaseSampler):
    """hpo's sampler, on the history that it chooses. A preset value outside its range is drawn anew."""

    def __init__(self, sampler: Sampler, trial: TrialRecord) -> None:
        self._own = sampler.optuna_sampler(sampler.seed_of(trial))
        self._preset = trial.preset or {}
        self._mirror, self._history = sampler.study.mirror, partial(sampler.history, None)

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> Distributions:
        """Optuna would compare the ranges of every trial, and one of each run of equals says as much."""
        if self._preset:
            return {}

        def without_equals(trials: list[FrozenTrial]) -> list[FrozenTrial]:
            return [next(run) for _, run in groupby(self._history(trials), attrgetter("state", "distributions"))]

        with self._mirror.seen_through(without_equals):
            apart = optuna.Study(study.study_name, self._mirror, self._own)  # a study caches the trials that it shows
            return self._own.infer_relative_search_space(apart, trial)

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial, search_space: Distributions) -> dict[str, Any]:
        with self._mirror.seen_through(self._history):
            return self._own.sample_relative(study, trial, search_space) if search_space else {}

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        if param_name in self._preset and (given := value_within(param_distribution, self._preset[param_name])):
            return given[0]
        with self._mirror.seen_through(self._history):
            return self._own.sample_independent(study, trial, param_name, param_distribution)


class _Pruning(optuna.pruners.BasePruner):
    def __init__(self, prunes: Callable[[], bool]) -> None:
        self._prunes = prunes

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        return self._prunes()


class _Study(optuna.Study):
    def stop(self) -> None:
        """The config says when a search ends. Optuna's own would raise here, and so lose the trial."""


class _Trial(optuna.Trial):
    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        """Scripts choose among tuples and classes too, which no database holds."""
        labels = storable_choices(choices := list(choices))
        chosen = super().suggest_categorical(name, labels)
        return next((choice for choice, label in zip(choices, labels, strict=True) if same(label, chosen)), chosen)


@contextmanager
def live_trial(
    sampler: Sampler, study: View, trial: TrialRecord, report: Callable[[int, float], bool]
) -> Iterator[optuna.Trial]:
    """Afterwards `trial` has all that was drawn, reported and set, however the block ended."""
    stored, mirror = trial.stored, study.mirror

    def catch_up() -> None:
        live = mirror.trials[trial.number]
        stored.params, stored.distributions = dict(live.params), interned(live.distributions)
        stored.intermediate_values, stored.user_attrs = dict(live.intermediate_values), dict(live.user_attrs)
        stored.system_attrs = stored.system_attrs | without_notes(live.system_attrs)

    def prunes() -> bool:
        catch_up()
        with mirror.seen_through(None):
            return (step := trial.last_step) is not None and report(step, trial.reports[step])

    mirror.put(trial.without_preset().stored)  # Optuna would use a preset value whatever its range
    try:
        with mirror.seen_through(partial(study.without_lag, trial.number)):
            yield _Trial(_Study(study.name, mirror, _Drawing(sampler, trial), _Pruning(prunes)), trial.number)
    finally:
        catch_up()
        trial.own_attributes = stored.user_attrs
