"""Fitting given parameter values into a space: starting points, `enqueue` and `start_from`."""

from collections.abc import Sequence
from typing import Any

from hpo_cli.config.space import Choice, Parameter, Range, Space, Values, same
from hpo_cli.config.space_syntax import declaration_of, inline
from hpo_cli.errors import InputError, suggestion
from hpo_cli.families.protocol import Family


def _drawn_by_canonical_name(space: Space, family: Family) -> dict[str, Parameter]:
    return {family.canonical(parameter.name): parameter for parameter in space.parameters if parameter.is_drawn}


def _as_declared(domain: Range | Choice, value: Any) -> Any:
    if isinstance(domain, Range):
        return domain.nearest(value)
    return next(choice for choice in domain.choices if same(choice, value))


def nearest_point(values: Values, space: Space, family: Family) -> Values:
    """As much of the values as the space can take, with numbers moved into their ranges."""
    return {
        parameter.name: _as_declared(parameter.domain, values[name])
        for name, parameter in _drawn_by_canonical_name(space, family).items()
        if name in values and (isinstance(parameter.domain, Range) or parameter.domain.holds(values[name]))
    }


def point_if_it_fits(values: Values, space: Space, family: Family) -> Values | None:
    """Another study's values, unless one lies outside this space. Parameters that this space lacks are ignored."""
    drawn = _drawn_by_canonical_name(space, family)
    fits = all(parameter.domain.holds(values[name]) for name, parameter in drawn.items() if name in values)
    return nearest_point(values, space, family) or None if fits else None


def enqueued_points(entries: Sequence[Values], space: Space, family: Family) -> list[Values]:
    by_name = {family.canonical(parameter.name): parameter for parameter in space.parameters}
    points = []
    for index, entry in enumerate(entries):
        point: Values = {}
        for given, value in entry.items():
            key, parameter = ("enqueue", index, given), by_name.get(family.canonical(given))
            if parameter is None:
                names = [each.name for each in space.parameters]
                raise InputError(f"the space has no such parameter. {suggestion(given, names)}", key)
            if not parameter.domain.holds(value):
                declared = inline(declaration_of(parameter))
                raise InputError(f"{inline(value)} is outside the space, which has {declared}. Change one.", key)
            point[parameter.name] = _as_declared(parameter.domain, value)
        points.append(_with_its_conditions(point, space, index))
    return points


def _with_its_conditions(point: Values, space: Space, index: int) -> Values:
    for parameter in reversed(space.parameters):
        if parameter.name in point:
            point = {name: allowed[0] for name, allowed in parameter.when.items()} | point
            if not parameter.applies(point):
                conditions = inline({name: list(allowed) for name, allowed in parameter.when.items()})
                raise InputError(f"{parameter.name} is drawn only when {conditions}. Remove it.", ("enqueue", index))
    return point
