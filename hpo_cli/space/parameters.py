"""A search space: parameters, their domains, and the conditions under which each is drawn."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

Values = dict[str, Any]


def same(one: object, other: object) -> bool:
    """Equality that keeps true apart from 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


@dataclass(frozen=True)
class Range:
    integer: bool
    low: Any
    high: Any
    log: bool = False
    step: Any = None

    @property
    def size(self) -> float:
        if self.step is None and not self.integer:
            return 1 if self.low == self.high else math.inf
        return int((Decimal(str(self.high)) - Decimal(str(self.low))) / Decimal(str(self.step or 1))) + 1

    def at(self, index: int) -> Any:
        value = Decimal(str(self.low)) + index * Decimal(str(self.step or 1))
        return int(value) if self.integer else float(value)

    def points(self) -> Iterator[Any]:
        return (self.at(index) for index in range(int(self.size)))

    def nearest(self, value: float) -> Any:
        clipped = min(max(value, self.low), self.high)
        return float(clipped) if self.size == math.inf else self.at(round((clipped - self.low) / (self.step or 1)))

    def share_of(self, value: float) -> float:
        """How far along the range a value lies, from 0 to 1."""
        scale = math.log if self.log else float
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))

    def at_share(self, share: float) -> Any:
        """Gives the value that lies a share of the way along the range.

        Even shares give every value its due: each end of a stepped range gets a whole step's width.
        """
        margin = (self.step or self.integer) / 2
        low = self.low - margin
        high = self.high + margin
        return self.nearest(low * (high / low) ** share if self.log else low + share * (high - low))

    def holds(self, value: Any) -> bool:
        return is_number(value) and math.isclose(self.nearest(value), value, rel_tol=1e-9)


@dataclass(frozen=True)
class Choice:
    choices: tuple[Any, ...]

    @property
    def size(self) -> float:
        return len(self.choices)

    def points(self) -> Iterator[Any]:
        return iter(self.choices)

    def holds(self, value: object) -> bool:
        return any(same(value, choice) for choice in self.choices)


class Fixed(Choice):
    """A value that is set, not drawn."""


@dataclass(frozen=True)
class Limits:
    """The ends that a range has had, by the value of the parameter that it follows."""

    leader: str
    ends: Mapping[Any, tuple[Any, Any]]


@dataclass(frozen=True)
class Parameter:
    name: str
    domain: Range | Choice
    when: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    length: Range | None = None  # if set, the value is a list of this many draws
    limits: Limits | None = None  # only in a space that is learned from define-by-run code

    @property
    def is_drawn(self) -> bool:
        return not isinstance(self.domain, Fixed)

    def applies(self, values: Values) -> bool:
        return all(
            name in values and any(same(values[name], value) for value in allowed)
            for name, allowed in self.when.items()
        )


@dataclass(frozen=True)
class Space:
    """Parameters in an order in which each comes after those that its conditions name."""

    parameters: tuple[Parameter, ...]

    @property
    def searched(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters if parameter.domain.size > 1]

    @property
    def is_finite(self) -> bool:
        return all(parameter.domain.size < math.inf for parameter in self.parameters)

    def draw(self, suggest: Callable[[Parameter], Any]) -> Values:
        """Draws a point, define-by-run: `suggest` is asked only for parameters whose conditions hold."""
        values: Values = {}
        for parameter in self.parameters:
            if parameter.applies(values):
                values[parameter.name] = suggest(parameter) if parameter.is_drawn else next(parameter.domain.points())
        return values

    def grid(self) -> Iterator[Values]:
        """Every distinct point of a space whose domains are all finite."""
        return _combinations(self.parameters, lambda parameter: parameter.domain.points())

    def scenarios(self, names: Iterable[str]) -> Iterator[Values]:
        """Every way in which the named parameters can occur together, with ranges stood for by telling values."""
        wanted = set(names)
        for parameter in reversed(self.parameters):
            if parameter.name in wanted:
                wanted.update(parameter.when)
        return _combinations([other for other in self.parameters if other.name in wanted], self._telling_values)

    def _telling_values(self, parameter: Parameter) -> list[Any]:
        domain = parameter.domain
        if isinstance(domain, Choice):
            return list(domain.choices)
        named = [value for other in self.parameters for value in other.when.get(parameter.name, ())]
        return list(dict.fromkeys([domain.low, domain.nearest((domain.low + domain.high) / 2), domain.high, *named]))


def _combinations(parameters: Sequence[Parameter], options: Callable[[Parameter], Iterable[Any]]) -> Iterator[Values]:
    def extend(index: int, values: Values) -> Iterator[Values]:
        if index == len(parameters):
            yield values
        elif parameters[index].applies(values):
            for value in options(parameters[index]):
                yield from extend(index + 1, values | {parameters[index].name: value})
        else:
            yield from extend(index + 1, values)

    return extend(0, {})
