"""A real `optuna.Trial` for the user's objective. It works on the study's copy in memory, and hpo stores it whole."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from operator import attrgetter
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from hpo_cli.search.history import History
from hpo_cli.search.mirror import Mirror, Presentation, interned, storable_choices, value_within
from hpo_cli.search.samplers.base import Sampler, without_notes
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.parameters import same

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


class _Trial(optuna.Trial):
    def suggest_categorical(self, name: str, choices: Sequence[Any]) -> Any:
        """Scripts choose among tuples and classes too, which no database holds."""
        labels = storable_choices(choices := list(choices))
        chosen = super().suggest_categorical(name, labels)
        return next((choice for choice, label in zip(choices, labels, strict=True) if same(label, chosen)), chosen)


@contextmanager
def live_trial(
    sampler: Sampler,
    history: History,
    trial: TrialRecord,
    report: Callable[[int, float], bool],
    study_name: str,
    study_attributes: dict[str, Any],
    shown_to_the_code: Presentation,
) -> Iterator[optuna.Trial]:
    """The trial for the user's code. Afterwards `trial` has all that was drawn, reported and set, however it ended."""
    stored = trial.stored
    mirror = history.mirror(trial.without_preset(), study_name)  # Optuna would use a preset whatever its range
    mirror.go_on_from_earlier_trials(study_attributes)

    def catch_up() -> None:
        live = mirror.trials[trial.number]
        stored.params = dict(live.params)
        stored.distributions = interned(live.distributions)
        stored.intermediate_values = dict(live.intermediate_values)
        stored.user_attrs = dict(live.user_attrs)
        stored.system_attrs = stored.system_attrs | without_notes(live.system_attrs)

    def prunes() -> bool:
        catch_up()
        return (step := trial.last_step) is not None and report(step, trial.reports[step])

    study = _Study(study_name, mirror, _Drawing(sampler, history, mirror, trial), _Pruning(prunes))
    try:
        with mirror.seen_through(shown_to_the_code):
            yield _Trial(study, trial.number)
    finally:
        catch_up()
        trial.own_attributes = stored.user_attrs
        study_attributes.update(mirror.get_study_user_attrs(0))
