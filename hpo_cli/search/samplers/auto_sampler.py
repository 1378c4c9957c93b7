"""The default sampler, in the form that Optuna takes."""

import secrets
import threading
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.search.samplers.evidence import (
    departs,
    domain_of,
    is_out_of_range,
    observations,
    space_shown_by,
    values_of,
)
from hpo_cli.search.surrogate.first_points import FIRST_TRIALS, spread_value
from hpo_cli.search.surrogate.proposing import propose
from hpo_cli.search.trial import PLAN, TrialRecord
from hpo_cli.space.parameters import Range, Space, Values

_PLANNING = threading.Lock()  # so that under n_jobs, each trial knows the plans of the others


class AutoSampler(optuna.samplers.BaseSampler):
    """hpo's default sampler, for any Optuna study. A Gaussian process chooses each trial's values.

    A draw follows from the seed, the trial's number and the study's other trials, so a study that is loaded again goes
    on as it would have. Set constraints with `trial.set_constraint`.

    >>> study = optuna.create_study(sampler=hpo_cli.AutoSampler(seed=0))
    """

    def __init__(self, seed: int | None = None) -> None:
        self._seed = secrets.randbits(32) if seed is None else seed
        self._plans: dict[tuple[str, int], list[Values]] = {}  # of the running trials, by study and number

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """None: a whole point is planned when its first value is asked for, conditional parameters and all."""
        return {}

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        with _PLANNING:
            plan = self._plan_for(study, trial, param_name, param_distribution)
        domain = domain_of(param_distribution)
        value = plan[param_name] if param_name in plan else spread_value(self._seed, trial.number, param_name, domain)
        return domain.nearest(value) if isinstance(domain, Range) else cast(Any, param_distribution).choices[value]

    def _plan_for(self, study: optuna.Study, trial: FrozenTrial, name: str, distribution: BaseDistribution) -> Values:
        """The trial's plan, which is made anew if the trial has other values, or asks for another range."""
        key = (study.study_name, trial.number)
        if key not in self._plans:
            stored = TrialRecord(trial).plan
            self._plans[key] = [self.plan(study, trial) if stored is None else stored]
        plans = self._plans[key]
        if is_out_of_range(plans[-1], {name: distribution}) or departs(values_of(trial), plans[-1]):
            plans.append(self.plan(study, trial, {**trial.distributions, name: distribution}))
        return plans[-1]

    def after_trial(
        self, study: optuna.Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        plans = self._plans.pop((study.study_name, trial.number), None)
        if plans and departs(values_of(trial), plans[0]):
            study._storage.set_trial_system_attr(trial._trial_id, PLAN, plans[0])

    def plan(
        self, study: optuna.Study, trial: FrozenTrial, asked: Mapping[str, BaseDistribution] | None = None
    ) -> Values:
        """Values for all the parameters that the trial is expected to ask for, among them those that it has."""
        # Under Hyperband, get_trials would show one bracket alone.
        others = [other for other in study._get_trials(deepcopy=False) if other.number != trial.number]
        ended = [other for other in others if other.state.is_finished() and other.params]
        space = self._space(ended, asked or {})
        signs = [-1 if direction == StudyDirection.MAXIMIZE else 1 for direction in study.directions]
        running = [other for other in others if other.state == TrialState.RUNNING]
        pending = [self._expected(space, study, other) for other in running]
        first_choice = self._spread(space, trial.number, {}) if len(ended) < FIRST_TRIALS else None
        rng = np.random.default_rng([self._seed, trial.number])
        return propose(space, observations(ended, signs), signs, pending, values_of(trial), rng, first_choice)

    def _space(self, ended: Sequence[FrozenTrial], asked: Mapping[str, BaseDistribution]) -> Space:
        return space_shown_by(ended, asked)

    def _spread(self, space: Space, number: int, known: Values) -> Values:
        seed = self._seed
        return space.draw(
            lambda one: known[one.name] if one.name in known else spread_value(seed, number, one.name, one.domain)
        )

    def _expected(self, space: Space, study: optuna.Study, running: FrozenTrial) -> Values:
        """The values that a running trial has or will get."""
        plans = self._plans.get((study.study_name, running.number), [TrialRecord(running).plan or {}])
        return self._spread(space, running.number, plans[-1] | values_of(running))
