"""The conditions and limits of a define-by-run space, as far as its trials show them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hpo_cli.space.parameters import Choice, Limits, Parameter, Range, Space, Values

_MOST_PARENT_VALUES = 64  # of a range that switches other parameters, such as a count of layers


def learned_space(domains: Mapping[str, Range | Choice], points: Sequence[Values]) -> Space:
    """The space whose conditions explain which of the points have which parameters."""
    if all(len(point) == len(domains) for point in points):
        return Space(tuple(Parameter(name, domains[name]) for name in sorted(domains)))
    having = {name: frozenset(at for at, point in enumerate(points) if name in point) for name in domains}
    # A parent is on more often than its child, so this order has no cycle.
    names = sorted(domains, key=lambda name: (-len(having[name]), name))
    switches = [name for name in names if isinstance(domains[name], Choice)]
    switches += [name for name in names if name not in switches and domains[name].size <= _MOST_PARENT_VALUES]
    conditions: dict[frozenset[int], dict[str, tuple[Any, ...]]] = {}
    for on in set(having.values()):
        parents = {name: domains[name] for name in switches if having[name] > on}
        off = [point for at, point in enumerate(points) if at not in on]
        conditions[on] = _conditions(parents, [points[at] for at in on], off) if on else {}
    return Space(tuple(Parameter(name, domains[name], conditions[having[name]]) for name in names))


def _conditions(
    parents: Mapping[str, Range | Choice], on: list[Values], off: list[Values]
) -> dict[str, tuple[Any, ...]]:
    """Few conditions that hold in all points `on`, and of which one fails in as many as can be of those `off`."""
    possible = {name: _allowed(domain, {point[name] for point in on}) for name, domain in parents.items()}
    chosen: dict[str, tuple[Any, ...]] = {}
    while off and possible:
        unexplained = {
            name: [point for point in off if name in point and point[name] in allowed]
            for name, allowed in possible.items()
        }
        parent = min(unexplained, key=lambda name: len(unexplained[name]))
        if len(unexplained[parent]) == len(off):
            break
        chosen[parent] = possible.pop(parent)
        off = unexplained[parent]
    return chosen


def _allowed(domain: Range | Choice, seen: set[Any]) -> tuple[Any, ...]:
    """A range's values count from the lowest to the highest that were seen."""
    if isinstance(domain, Choice):
        return tuple(choice for choice in domain.choices if choice in seen)
    return tuple(value for value in domain.points() if domain.nearest(min(seen)) <= value <= domain.nearest(max(seen)))


def learned_limits(name: str, space: Space, points: Sequence[Values], ends: Sequence[tuple[Any, Any]]) -> Limits | None:
    """The parameter that a range follows, given the points that have the range, and its ends in each."""
    found = []
    for leader in space.parameters:
        if leader.name == name or not all(leader.name in point for point in points):
            continue
        values = [point[leader.name] for point in points]
        by_value = dict(zip(values, ends, strict=True))
        if any(by_value[value] != own for value, own in zip(values, ends, strict=True)):
            continue
        in_order = np.array([own for _, own in sorted(by_value.items())], float)
        moves = np.diff(in_order, axis=0)
        is_steady = ((moves >= 0).all(axis=0) | (moves <= 0).all(axis=0)).all()
        # Any value that never comes twice would fit, so a range must also move the ends in one direction.
        if isinstance(leader.domain, Choice) or is_steady:
            found.append(Limits(leader.name, by_value))
    return min(found, key=lambda limits: len(limits.ends), default=None)
