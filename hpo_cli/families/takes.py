"""The values that a parameter takes, and the check of a declared domain against them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from hpo_cli.config.space import Choice, Range, is_number
from hpo_cli.config.space_syntax import inline, spelling_for
from hpo_cli.errors import InputError, Key

T = TypeVar("T")


@dataclass(frozen=True)
class Takes:
    description: str
    accepts: Callable[[Any], bool]
    integer: bool = False


def whole(low: int, high: int = 2**31 - 1) -> Takes:
    span = f"from {low} to {high:,}" if high < 2**31 - 1 else f"of {low} or more"
    return Takes(f"a whole number {span}", lambda value: type(value) is int and low <= value <= high, integer=True)


def at_least(low: float, high: float = math.inf) -> Takes:
    span = f"from {low} to {high}" if high < math.inf else f"of {low} or more"
    return Takes(f"a number {span}", lambda value: is_number(value) and low <= value <= high)


def above(low: float, high: float = math.inf) -> Takes:
    span = f"above {low}" + (f" and at most {high}" if high < math.inf else "")
    return Takes(f"a number {span}", lambda value: is_number(value) and low < value <= high)


def word(*words: str) -> Takes:
    return Takes(f"one of {', '.join(words)}", lambda value: value in words)


def each_of(names: str, value: T) -> dict[str, T]:
    return dict.fromkeys(names.split(), value)


def either(*options: Takes) -> Takes:
    description = ", or ".join(option.description for option in options)
    integer = any(option.integer for option in options) and not any(option.accepts(0.5) for option in options)
    return Takes(description, lambda value: any(option.accepts(value) for option in options), integer)


FLAG = Takes("true or false", lambda value: isinstance(value, bool))
NULL = Takes("null", lambda value: value is None)


def ends_of(domain: Range | Choice) -> tuple[Any, ...]:
    return (domain.low, domain.high) if isinstance(domain, Range) else domain.choices


def check_domain(takes: Takes, domain: Range | Choice, key: Key) -> None:
    if isinstance(domain, Range) and takes.integer and not domain.integer:
        raise InputError(f"this takes {takes.description}. Write type: int.", key)
    for value in ends_of(domain):
        if not takes.accepts(value):
            if isinstance(value, list) and not takes.accepts([]):
                raise InputError(f"a bare list is not a range. Write {spelling_for(value)}", key)
            raise InputError(f"this takes {takes.description}, not {inline(value)}.", key)
