"""What the families share whose parameters hpo lists itself, so that a space is checked without the library."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, ClassVar

from hpo_cli.candidate import Candidate
from hpo_cli.config.space import Parameter, Space, Values, is_number
from hpo_cli.config.space_syntax import parse_parameter
from hpo_cli.errors import InputError, Key, listing, suggestion
from hpo_cli.families.combinations import Combinations, Conflict, Need
from hpo_cli.families.declared import merged_space, read_declared
from hpo_cli.families.protocol import Stopping
from hpo_cli.families.takes import Takes, check_domain, each_of
from hpo_cli.problem import Problem

Move = Callable[[Values], Values]
_MOST_ROUNDS = 10_000


def set_by(
    loss: str = "", metric: str = "", seed: str = "", workers: str = "", monotone: str = "", itself: str = ""
) -> dict[str, str]:
    """Why each of the parameters that hpo sets cannot be in a space."""
    keys = {"loss": loss, "metric": metric, "seed": seed, "workers": workers, "monotone": monotone}
    reasons = each_of(itself, "hpo sets this itself. Remove it.")
    for key, names in keys.items():
        reasons |= each_of(names, f"this is set by the top-level key {key}. Remove it here.")
    return reasons


def scaled(name: str, factor: float) -> Move:
    return lambda best: {name: best[name] * factor} if is_number(best[name]) else {}


def shifted(name: str, step: int) -> Move:
    return lambda best: {name: best[name] + step}


class NamedFamily(ABC):
    name: str
    suffix: str
    packages: tuple[str, ...]
    title: ClassVar[str]
    extra: ClassVar[str | None] = None  # the name of both the module and the extra, if it is optional
    rounds_name: ClassVar[str]
    seed_name: ClassVar[str]
    takes: ClassVar[Mapping[str, Takes]]
    aliases: ClassVar[Mapping[str, str]] = {}
    set_elsewhere: ClassVar[Mapping[str, str]]
    # Parameters that are for some tasks only.
    tasks: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    losses: ClassVar[Mapping[str, str]]
    needs: ClassVar[tuple[Need, ...]] = ()
    conflicts: ClassVar[tuple[Conflict, ...]] = ()
    rate_ranges: ClassVar[tuple[Mapping[str, Any], ...]] = ()  # the built-in ones
    moves: ClassVar[tuple[Move, ...]]

    @abstractmethod
    def built_in(self, problem: Problem) -> dict[str, Any]: ...

    @abstractmethod
    def starting_points(self, problem: Problem) -> list[Values]: ...

    def settle_space(self, declared: Any, problem: Problem, notices: list[str]) -> Space:
        key = ("space", self.name)
        self.require_library(key)
        self._check_problem(problem, key)
        own, has_base = read_declared(declared, key)
        seen: dict[str, str] = {}
        for parameter in own:
            name = self.canonical(parameter.name)
            if name in seen:
                message = f"both are {self.title}'s {name}. Keep one."
                raise InputError(message, (*key, seen[name]), (*key, parameter.name))
            seen[name] = parameter.name
            self._check_parameter(name, parameter, problem, (*key, parameter.name))
        rules = Combinations(key, self.canonical, self.needs, self.conflicts)
        space = merged_space(own, self.built_in(problem) if has_base else {}, rules, notices)
        rules.check(space, problem)
        return space

    def require_library(self, *keys: Key) -> None:
        if self.extra and find_spec(self.extra) is None:
            raise InputError(f"{self.title} is not installed. Run: pip install 'hpo-cli[{self.extra}]'", *keys)

    def _check_problem(self, problem: Problem, key: Key) -> None:
        loss = problem.loss.name
        if loss not in self.losses:
            known = listing(name for name in self.losses if name != "logloss")
            raise InputError(f"{self.name} cannot minimise {loss}, only {known}. Change one.", ("loss",), key)
        # Leaves are set to quantiles after a tree is built, which undoes the constraint.
        if problem.monotone and loss in ("quantile", "absolute_error"):
            raise InputError(f"{self.name} cannot keep {loss} monotone. Remove one.", ("monotone",), ("loss",), key)

    def _check_parameter(self, name: str, parameter: Parameter, problem: Problem, key: Key) -> None:
        if name in self.set_elsewhere:
            raise InputError(self.set_elsewhere[name], key)
        if name not in self.takes:
            raise InputError(f"hpo knows no such parameter of {self.title}. {suggestion(name, self.takes)}", key)
        if parameter.length:
            raise InputError(f"{self.title} takes no drawn lists. Remove it.", (*key, "length"))
        if name in self.tasks and problem.task not in self.tasks[name]:
            raise InputError(f"this is for a {' or '.join(self.tasks[name])} task. Remove it.", key)
        check_domain(self.takes[name], parameter.domain, key)

    def canonical(self, name: str) -> str:
        return self.aliases.get(name, name)

    def by_canonical_name(self, values: Values) -> Values:
        return {self.canonical(name): value for name, value in values.items()}

    def may_widen_to(self, name: str, value: float) -> bool:
        return self.takes[self.canonical(name)].accepts(value)

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        best = self.by_canonical_name(best)
        whole = self.starting_points(problem)[0] | best
        return [best | move(whole) for move in self.moves]

    def paced_rate(self, space: Space) -> Parameter | None:
        if any(self.canonical(each.name) == self.rounds_name for each in space.parameters):
            return None
        rates = (parse_parameter("learning_rate", each, ()) for each in self.rate_ranges)
        return next((rate for rate in rates if rate in space.parameters), None)

    def reseeded(self, candidate: Candidate, offset: int) -> Candidate:
        return replace(candidate, params=candidate.params | {self.seed_name: candidate.params[self.seed_name] + offset})

    def export(self, candidate: Candidate) -> dict[str, Any]:
        return candidate.params | {self.rounds_name: candidate.rounds}


def boosting_stopping(candidate: Candidate, reweights: bool) -> Stopping:
    if candidate.rounds is not None:
        return Stopping(candidate.rounds)
    return Stopping(_MOST_ROUNDS, max(15, math.ceil(1.5 / candidate.params["learning_rate"])), reweights)
