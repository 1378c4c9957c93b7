"""Optuna's trials as the default sampler's model takes them. A choice goes by its position, since it may be any
object."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.search.ranking import estimates
from hpo_cli.search.surrogate.results import Observation
from hpo_cli.search.surrogate.structure import learned_space
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.parameters import Choice, Range, Space, Values

_LATEST_RANGES = 20  # a range that follows other values is taken to span those of so many trials


def domain_of(distribution: BaseDistribution) -> Range | Choice:
    if isinstance(distribution, CategoricalDistribution):
        return Choice(tuple(range(len(distribution.choices))))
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
    for name, distribution in trial.distributions.items():
        if type(distribution) is CategoricalDistribution:
            values[name] = int(distribution.to_internal_repr(values[name]))
    return values


def observations(ended: Sequence[FrozenTrial], signs: Sequence[int]) -> list[Observation]:
    """A plan that its trial could not follow counts as tried too, or it would be made again and again."""
    records = list(map(TrialRecord, ended))
    estimated = estimates(records, signs[0]) if len(signs) == 1 else {}
    observed = []
    for trial in records:
        scores = trial.scores if trial.state == "complete" else [estimated.get(trial.number, math.nan)] * len(signs)
        losses = [sign * score for sign, score in zip(signs, scores, strict=True)]
        values = values_of(trial.stored)
        observed.append(Observation(values, losses, trial.stored.constraints, trial.state != "failed"))
        if trial.plan and departs(values, trial.plan) and is_out_of_range(trial.plan, trial.stored.distributions):
            observed.append(replace(observed[-1], values=trial.plan))
    return observed


def departs(values: Values, plan: Values) -> bool:
    return any(name in plan and plan[name] != value for name, value in values.items())


def is_out_of_range(plan: Values, asked: Mapping[str, BaseDistribution]) -> bool:
    return any(name in plan and not domain_of(distribution).holds(plan[name]) for name, distribution in asked.items())


def space_shown_by(ended: Sequence[FrozenTrial], asked: Mapping[str, BaseDistribution]) -> Space:
    """The space as far as the trials show it. What the running trial has `asked` for overrules them."""
    latest: dict[str, list[BaseDistribution]] = {}
    for trial in reversed(ended):
        for name, distribution in trial.distributions.items():
            if len(of_name := latest.setdefault(name, [])) < _LATEST_RANGES:
                of_name.append(distribution)
    domains = {name: _spanning(distributions) for name, distributions in latest.items()}
    domains |= {name: domain_of(distribution) for name, distribution in asked.items()}
    return learned_space(domains, [values_of(trial) for trial in ended if trial.state != TrialState.FAIL])


def _spanning(distributions: Iterable[BaseDistribution]) -> Range | Choice:
    latest, *others = map(domain_of, {id(one): one for one in distributions}.values())
    if isinstance(latest, Choice):
        return latest
    alike = [latest, *(one for one in others if isinstance(one, Range) and one.log == latest.log)]
    return replace(latest, low=min(one.low for one in alike), high=max(one.high for one in alike))
