"""The conditions of a define-by-run space, as far as its trials show them."""

from collections.abc import Mapping, Sequence
from typing import Any

from hpo_cli.space.parameters import Choice, Parameter, Range, Space, Values

_MOST_PARENT_VALUES = 64  # of a range that switches other parameters, such as a count of layers


def learned_space(domains: Mapping[str, Range | Choice], points: Sequence[Values]) -> Space:
    """The space whose conditions explain which of the points have which parameters."""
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
