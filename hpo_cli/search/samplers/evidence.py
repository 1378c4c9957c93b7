"""Optuna's trials as the default sampler's model takes them. A choice goes by its position, since it may be any
object."""

import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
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
_FOLLOWED_RANGES = 100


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


_observed: dict[int, Observation] = {}  # by the id of a trial that has ended, for as long as it lives


def _observation_of(trial: FrozenTrial) -> Observation:
    """It is made once, so that a long study's draws cost little more."""
    if id(trial) not in _observed:
        scores = trial.values if trial.state == TrialState.COMPLETE else ()
        _observed[id(trial)] = Observation(values_of(trial), scores, trial.constraints, trial.state != TrialState.FAIL)
        weakref.finalize(trial, _observed.pop, id(trial))
    return _observed[id(trial)]


def observations(ended: Sequence[FrozenTrial], signs: Sequence[int]) -> list[Observation]:
    """A plan that its trial could not follow counts as a failure, or it would be made again and again."""
    observed = list(map(_observation_of, ended))
    if len(signs) == 1 and any(trial.state == TrialState.PRUNED for trial in ended):
        estimated = estimates(list(map(TrialRecord, ended)), signs[0])
        observed = [
            one if one.scores or trial.number not in estimated else one._replace(scores=[estimated[trial.number]])
            for trial, one in zip(ended, observed, strict=True)
        ]
    for trial, one in zip(ended, list(observed), strict=True):
        plan = trial.system_attrs.get(PLAN)
        if plan and plan != one.values and departs(one.values, plan) and is_out_of_range(plan, trial.distributions):
            observed.append(Observation(plan, (), {}, is_whole=True))
    return observed


def departs(values: Values, plan: Values) -> bool:
    return any(name in plan and plan[name] != value for name, value in values.items())


def is_out_of_range(plan: Values, asked: Mapping[str, BaseDistribution]) -> bool:
    return any(name in plan and not domain_of(distribution).holds(plan[name]) for name, distribution in asked.items())


def space_shown_by(ended: Sequence[FrozenTrial], asked: Mapping[str, BaseDistribution]) -> Space:
    """The space as far as the trials show it. What the running trial has `asked` for overrules them."""
    # One of each run of trials with the same parameters says which there are.
    names = {name for drawn, _ in groupby(trial.params.keys() for trial in ended) for name in drawn}
    having = {name: _latest_with(name, ended) for name in names}
    domains = {name: _spanning(name, trials[-_LATEST_RANGES:]) for name, trials in having.items()}
    domains |= {name: domain_of(distribution) for name, distribution in asked.items()}
    space = learned_space(domains, [one.values for one in map(_observation_of, ended) if one.is_whole])
    return Space(
        tuple(one if one.name in asked else _limited(one, space, having[one.name]) for one in space.parameters)
    )


def _latest_with(name: str, ended: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    return list(islice((trial for trial in reversed(ended) if name in trial.params), _FOLLOWED_RANGES))[::-1]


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
    if isinstance(parameter.domain, Choice) or len(set(ends := _ends(name, trials))) == 1:
        return parameter
    limits = learned_limits(name, space, list(map(values_of, trials)), ends)
    return parameter if limits is None else replace(parameter, domain=_spanning(name, trials), limits=limits)
