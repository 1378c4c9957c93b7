"""Optuna's trials as the default sampler's model takes them. A choice goes by its position, since it may be any
object."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.search.mirror import position_of
from hpo_cli.search.ranking import estimates
from hpo_cli.search.surrogate.results import Observation
from hpo_cli.search.surrogate.structure import learned_limits, learned_space
from hpo_cli.search.trial import PLAN, TrialRecord
from hpo_cli.space.parameters import Choice, Parameter, Range, Space, Values

# A range that changes is taken to span those of the latest trials. More are asked what it follows.
_LATEST_RANGES = 20
_FOLLOWED_RANGES = 200


def domain_of(distribution: BaseDistribution) -> Range | Choice:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(tuple(sorted({position_of(distribution, choice) for choice in distribution.choices})))
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    is_whole = isinstance(distribution, IntDistribution)
    return Range(is_whole, distribution.low, distribution.high, distribution.log, distribution.step)


def by_position(space: Space) -> Space:
    """A declared space's drawn parameters, with their choices and the conditions on them as positions."""
    domains = {parameter.name: parameter.domain for parameter in space.parameters}

    def positions(name: str, values: tuple[object, ...]) -> tuple[object, ...]:
        domain = domains[name]
        return (
            values if isinstance(domain, Range) else tuple(at for at, one in enumerate(domain.choices) if one in values)
        )

    return Space(
        tuple(
            replace(
                one,
                domain=Choice(positions(one.name, one.domain.choices))
                if isinstance(one.domain, Choice)
                else one.domain,
                when={name: positions(name, allowed) for name, allowed in one.when.items()},
            )
            for one in space.parameters
        )
    )


def values_of(trial: FrozenTrial) -> Values:
    values = dict(trial.params)
    has_ended = trial.state.is_finished()
    for name, distribution in trial.distributions.items():
        if type(distribution) is CategoricalDistribution:
            position = position_of(distribution, values[name])
            # Optuna stores a choice of 1.0 as an equal one, such as 1.
            planned = (trial.system_attrs.get(PLAN) or {}).get(name, position) if has_ended else position
            is_equal = planned != position and distribution.choices[planned : planned + 1] == (values[name],)
            values[name] = planned if is_equal else position
    return values


def observations(ended: Sequence[FrozenTrial], signs: Sequence[int]) -> list[Observation]:
    """A plan that its trial could not follow counts as a failure, or it would be made again and again."""
    records = list(map(TrialRecord, ended))
    has_pruned = any(trial.state == TrialState.PRUNED for trial in ended)
    estimated = estimates(records, signs[0]) if has_pruned and len(signs) == 1 else {}
    observed = []
    for trial in records:
        state = trial.state
        scores = trial.scores if state == "complete" else [estimated.get(trial.number, math.nan)] * len(signs)
        losses = [sign * score for sign, score in zip(signs, scores, strict=True)]
        values = values_of(trial.stored)
        observed.append(Observation(values, losses, trial.stored.constraints, state != "failed"))
        if trial.plan and departs(values, trial.plan) and is_out_of_range(trial.plan, trial.stored.distributions):
            observed.append(Observation(trial.plan, [math.nan] * len(signs)))
    return observed


def departs(values: Values, plan: Values) -> bool:
    return any(name in plan and plan[name] != value for name, value in values.items())


def is_out_of_range(plan: Values, asked: Mapping[str, BaseDistribution]) -> bool:
    return any(name in plan and not domain_of(distribution).holds(plan[name]) for name, distribution in asked.items())


def space_shown_by(ended: Sequence[FrozenTrial], asked: Mapping[str, BaseDistribution]) -> Space:
    """The space as far as the trials show it. What the running trial has `asked` for overrules them."""
    having: dict[str, list[FrozenTrial]] = {}
    for trial in ended:
        for name in trial.distributions:
            having.setdefault(name, []).append(trial)
    domains = {name: _spanning(name, trials[-_LATEST_RANGES:]) for name, trials in having.items()}
    domains |= {name: domain_of(distribution) for name, distribution in asked.items()}
    space = learned_space(domains, [values_of(trial) for trial in ended if trial.state != TrialState.FAIL])
    return Space(
        tuple(one if one.name in asked else _limited(one, space, having[one.name]) for one in space.parameters)
    )


def _ends(name: str, trials: Sequence[FrozenTrial]) -> list[tuple[Any, Any]]:
    ranges = cast(list[FloatDistribution], [trial.distributions[name] for trial in trials])
    return [(one.low, one.high) for one in ranges]


def _spanning(name: str, trials: Sequence[FrozenTrial]) -> Range | Choice:
    """Optuna keeps a name to one kind of distribution, and to one list of choices."""
    latest = domain_of(trials[-1].distributions[name])
    if isinstance(latest, Choice):
        return latest
    lows, highs = zip(*_ends(name, trials), strict=True)
    return replace(latest, low=min(lows), high=max(highs))


def _limited(parameter: Parameter, space: Space, trials: Sequence[FrozenTrial]) -> Parameter:
    """The parameter, with its limits if its range follows another's value."""
    name = parameter.name
    if isinstance(parameter.domain, Choice) or len(set(ends := _ends(name, trials[-_FOLLOWED_RANGES:]))) == 1:
        return parameter
    trials = trials[-_FOLLOWED_RANGES:]
    limits = learned_limits(name, space, list(map(values_of, trials)), ends)
    return parameter if limits is None else replace(parameter, domain=_spanning(name, trials), limits=limits)
