"""What a family accepts: the values of each parameter, and the parameters that need or exclude one another."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from hpo_cli.errors import InputError, Key
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Choice, Fixed, Parameter, Range, Space, Values, is_number
from hpo_cli.space.syntax import inline, spelling_for

T = TypeVar("T")
_MOST_SCENARIOS = 20_000  # keeps the check of a huge space quick
_FIXED_WITH_A_CONDITION = " (a fixed value is then written {value: ..., when: ...})"


@dataclass(frozen=True)
class Constraint:
    description: str
    accepts: Callable[[Any], bool]
    integer: bool = False


def whole(low: int, high: int = 2**31 - 1) -> Constraint:
    span = f"from {low} to {high:,}" if high < 2**31 - 1 else f"of {low} or more"
    return Constraint(f"a whole number {span}", lambda value: type(value) is int and low <= value <= high, integer=True)


def at_least(low: float, high: float = math.inf) -> Constraint:
    span = f"from {low} to {high}" if high < math.inf else f"of {low} or more"
    return Constraint(f"a number {span}", lambda value: is_number(value) and low <= value <= high)


def above(low: float, high: float = math.inf) -> Constraint:
    span = f"above {low}" + (f" and at most {high}" if high < math.inf else "")
    return Constraint(f"a number {span}", lambda value: is_number(value) and low < value <= high)


def word(*words: str) -> Constraint:
    return Constraint(f"one of {', '.join(words)}", lambda value: value in words)


def each_of(names: str, value: T) -> dict[str, T]:
    return dict.fromkeys(names.split(), value)


def either(*options: Constraint) -> Constraint:
    description = ", or ".join(option.description for option in options)
    integer = any(option.integer for option in options) and not any(option.accepts(0.5) for option in options)
    return Constraint(description, lambda value: any(option.accepts(value) for option in options), integer)


FLAG = Constraint("true or false", lambda value: isinstance(value, bool))
NULL = Constraint("null", lambda value: value is None)


def ends_of(domain: Range | Choice) -> tuple[Any, ...]:
    return (domain.low, domain.high) if isinstance(domain, Range) else domain.choices


def check_domain(constraint: Constraint, domain: Range | Choice, key: Key) -> None:
    if isinstance(domain, Range) and constraint.integer and not domain.integer:
        raise InputError(f"this takes {constraint.description}. Write type: int.", key)
    for value in ends_of(domain):
        if not constraint.accepts(value):
            if isinstance(value, list) and not constraint.accepts([]):
                raise InputError(f"a bare list is not a range. Write {spelling_for(value)}", key)
            raise InputError(f"this takes {constraint.description}, not {inline(value)}.", key)


@dataclass(frozen=True)
class Need:
    """Parameters that work only while `holds` is true of the parameters named in `on`."""

    names: tuple[str, ...]
    on: tuple[str, ...]
    holds: Callable[[Values], bool]
    reason: str
    always: bool = True  # otherwise it is enough that it can hold


@dataclass(frozen=True)
class Conflict:
    names: tuple[str, ...]
    occurs: Callable[[Values, Problem], object]
    reason: str


@dataclass(frozen=True)
class Combinations:
    key: Key
    canonical: Callable[[str], str]
    needs: tuple[Need, ...]
    conflicts: tuple[Conflict, ...]

    def scenarios(self, space: Space, names: Iterable[str]) -> Iterator[Values]:
        """The ways in which the named parameters can occur, by canonical name."""
        wanted = set(names)
        spelled = [parameter.name for parameter in space.parameters if self.canonical(parameter.name) in wanted]
        for values in itertools.islice(space.scenarios(spelled), _MOST_SCENARIOS):
            yield {self.canonical(name): value for name, value in values.items()}

    def _unmet(self, space: Space, parameter: Parameter) -> Iterator[tuple[Need, list[Values]]]:
        """Yields the needs that the parameter can be drawn without, each with the scenarios in which it is met."""
        name = self.canonical(parameter.name)
        for need in self.needs:
            if name in need.names:
                drawn = [values for values in self.scenarios(space, (name, *need.on)) if name in values]
                met = [values for values in drawn if need.holds(values)]
                if len(met) < len(drawn):
                    yield need, met

    def _condition_for(
        self, space: Space, parameter: Parameter, need: Need, met: list[Values]
    ) -> Mapping[str, list[object]]:
        """The `when` that keeps the parameter to the scenarios in which its need is met."""
        for other in space.parameters:
            name = self.canonical(other.name)
            if name in need.on and isinstance(other.domain, Choice) and all(name in values for values in met):
                allowed = [choice for choice in other.domain.choices if any(values[name] == choice for values in met)]
                if len(allowed) < len(other.domain.choices):
                    return {other.name: allowed}
        if all(values.keys() & set(need.on) for values in met):
            return next(
                ({name: list(values) for name, values in other.when.items()} for other in space.parameters
                 if self.canonical(other.name) in need.on and other.when),
                {},
            )  # fmt: skip
        return {}

    def adapt_built_in(self, space: Space, parameter: Parameter, notices: list[str]) -> Parameter | None:
        """Restricts a built-in parameter to where it works with the user's overrides. Gives None if nowhere."""
        for need, met in self._unmet(space, parameter):
            # One value that works, such as the end of a range, is nothing to search.
            if not met or (need.always and not self._condition_for(space, parameter, need, met)):
                notices.append(f"The built-in {parameter.name} is left out: {need.reason}.")
                return None
            if condition := self._condition_for(space, parameter, need, met):
                notices.append(f"The built-in {parameter.name} is drawn only when {inline(condition)}: {need.reason}.")
                parameter = replace(parameter, when={**parameter.when, **{k: tuple(v) for k, v in condition.items()}})
        return parameter

    def check(self, space: Space, problem: Problem) -> None:
        for parameter in space.parameters:
            key = (*self.key, parameter.name)
            for need, met in self._unmet(space, parameter):
                if not met:
                    raise InputError(f"{need.reason}. Change the space so that it works, or remove it.", key)
                if not need.always:
                    continue
                condition = self._condition_for(space, parameter, need, met)
                fixed = _FIXED_WITH_A_CONDITION if isinstance(parameter.domain, Fixed) else ""
                fix = f"Add when: {inline(condition)}{fixed}" if condition else "Add a when that keeps it to that"
                raise InputError(f"{need.reason}. {fix}.", key)
        for conflict in self.conflicts:
            if any(conflict.occurs(values, problem) for values in self.scenarios(space, conflict.names)):
                given = [other.name for other in space.parameters if self.canonical(other.name) in conflict.names]
                raise InputError(conflict.reason, *((*self.key, name) for name in given[:2]))
