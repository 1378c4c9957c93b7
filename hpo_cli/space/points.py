"""Fitting given parameter values into a space: starting points, `enqueue` and `start_from`."""

from collections.abc import Callable, Sequence
from typing import Any

from hpo_cli.errors import InputError, listing, suggestion
from hpo_cli.space.joint import MODEL, JointSpace
from hpo_cli.space.parameters import Parameter, Range, Space, Values, is_number, same
from hpo_cli.space.syntax import declaration_of, inline

Canonical = Callable[[str, str], str]  # from a family and any name of one of its parameters, to its main name


def _by_canonical_name(space: JointSpace, family: str, canonical: Canonical) -> dict[str, Parameter]:
    return {canonical(family, parameter.name): parameter for parameter in space.families[family].parameters}


def names_known(names: set[str], space: JointSpace, family: str, canonical: Canonical) -> set[str]:
    drawn = {name for name, parameter in _by_canonical_name(space, family, canonical).items() if parameter.is_drawn}
    return {name for name in names if canonical(family, name) in drawn}


def _items(parameter: Parameter, value: Any) -> list[Any] | None:
    """The single values in a value. None unless it has the parameter's shape."""
    if parameter.length is None:
        return [value]
    return list(value) if isinstance(value, list | tuple) and parameter.length.holds(len(value)) else None


def _holds(parameter: Parameter, value: Any) -> bool:
    items = _items(parameter, value)
    return items is not None and all(map(parameter.domain.holds, items))


def _comes_near(parameter: Parameter, value: Any) -> bool:
    items = _items(parameter, value)
    is_range = isinstance(parameter.domain, Range)
    return items is not None and all(map(is_number if is_range else parameter.domain.holds, items))


def _as_declared(parameter: Parameter, value: Any) -> Any:
    domain = parameter.domain
    items = [
        domain.nearest(item)
        if isinstance(domain, Range)
        else next(choice for choice in domain.choices if same(choice, item))
        for item in _items(parameter, value) or ()
    ]
    return items if parameter.length else items[0]


def nearest_point(values: Values, space: JointSpace, family: str, canonical: Canonical) -> Values:
    """Gives, by flat name, as much of a family's values as the space can take, with numbers moved into their ranges."""
    if space.is_open:
        return values
    near = {
        parameter.name: _as_declared(parameter, values[name])
        for name, parameter in _by_canonical_name(space, family, canonical).items()
        if parameter.is_drawn and name in values and _comes_near(parameter, values[name])
    }
    return space.pack(family, near)


def point_if_it_fits(values: Values, space: JointSpace, family: str, canonical: Canonical) -> Values | None:
    """Another study's values, unless one lies outside this space. Parameters that this space lacks are ignored."""
    shared = [
        (parameter, values[name])
        for name, parameter in _by_canonical_name(space, family, canonical).items()
        if name in values
    ]
    fits = all(_holds(parameter, value) for parameter, value in shared if parameter.is_drawn)
    if not fits:
        return None
    return nearest_point(values, space, family, canonical) or None


def enqueued_points(entries: Sequence[Values], space: JointSpace, canonical: Canonical) -> list[Values]:
    if space.is_open:
        return list(entries)
    points = []
    for index, entry in enumerate(entries):
        family = space.family_of(entry)
        if not isinstance(family, str) or family not in space.families:
            raise InputError(f"add model, with one of: {listing(space.families)}.", ("enqueue", index))
        by_name = _by_canonical_name(space, family, canonical)
        point = {}
        for given, value in entry.items():
            key = ("enqueue", index, given)
            parameter = by_name.get(canonical(family, given))
            if parameter is None and (given, value) == (MODEL, family):
                continue
            if parameter is None:
                names = [known.name for known in by_name.values()]
                raise InputError(f"the space has no such parameter. {suggestion(given, names)}", key)
            if not _holds(parameter, value):
                declared = inline(declaration_of(parameter))
                raise InputError(f"{inline(value)} is outside the space, which has {declared}. Change one.", key)
            point[parameter.name] = _as_declared(parameter, value)
        points.append(space.pack(family, _with_its_conditions(point, space.families[family], index)))
    return points


def _with_its_conditions(point: Values, space: Space, index: int) -> Values:
    for parameter in reversed(space.parameters):
        if parameter.name in point:
            point = {name: allowed[0] for name, allowed in parameter.when.items()} | point
            if not parameter.applies(point):
                conditions = inline({name: list(allowed) for name, allowed in parameter.when.items()})
                raise InputError(f"{parameter.name} is drawn only when {conditions}. Remove it.", ("enqueue", index))
    return point
