"""Parameters that need one another or exclude one another, checked over every way in which a space can be drawn."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from hpo_cli.config.space import Choice, Fixed, Parameter, Space, Values
from hpo_cli.config.space_syntax import inline
from hpo_cli.errors import InputError, Key
from hpo_cli.problem import Problem

_MOST_SCENARIOS = 20_000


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
        """The needs that the parameter can be drawn without, each with the scenarios in which it is met."""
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
        """A built-in parameter, kept to where it works with the user's overrides, or None if that is nowhere."""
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
                fixed = " (a fixed value is then written {value: ..., when: ...})" * isinstance(parameter.domain, Fixed)
                fix = (
                    f"Add when: {inline(condition)}{fixed}"
                    if condition
                    else "Add a when that keeps it to where it works"
                )
                raise InputError(f"{need.reason}. {fix}.", key)
        for conflict in self.conflicts:
            if any(conflict.occurs(values, problem) for values in self.scenarios(space, conflict.names)):
                given = [each.name for each in space.parameters if self.canonical(each.name) in conflict.names]
                raise InputError(conflict.reason, *((*self.key, name) for name in given[:2]))
