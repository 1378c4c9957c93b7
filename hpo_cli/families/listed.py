"""What the families share whose parameters hpo lists itself, so that a space is checked without the library."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from typing import Any, ClassVar

from hpo_cli.candidate import Candidate
from hpo_cli.errors import InputError, Key, listing, suggestion
from hpo_cli.families.base import Family
from hpo_cli.families.constraints import Combinations, Conflict, Constraint, Need, check_domain, each_of
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Parameter, Space, Values, is_number
from hpo_cli.space.syntax import build_space, parse_parameter

Move = Callable[[Values], Values]


def set_by(
    loss: str = "", metric: str = "", seed: str = "", workers: str = "", monotone: str = "", itself: str = ""
) -> dict[str, str]:
    """Gives, for each parameter that hpo sets, the message that says why it cannot be in a space."""
    keys = {"loss": loss, "metric": metric, "seed": seed, "workers": workers, "monotone": monotone}
    reasons = each_of(itself, "hpo sets this itself. Remove it.")
    for key, names in keys.items():
        reasons |= each_of(names, f"this is set by the top-level key {key}. Remove it here.")
    return reasons


def scaled(name: str, factor: float) -> Move:
    return lambda best: {name: best[name] * factor} if is_number(best[name]) else {}


def shifted(name: str, step: int) -> Move:
    return lambda best: {name: best[name] + step}


class ListedFamily(Family):
    title: ClassVar[str]
    extra: ClassVar[str | None] = None  # the name of both the module and the extra, if it is optional
    constraints: ClassVar[Mapping[str, Constraint]]
    aliases: ClassVar[Mapping[str, str]] = {}
    set_elsewhere: ClassVar[Mapping[str, str]] = {}
    tasks: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # of parameters that are for some tasks only
    losses: ClassVar[Mapping[str, str]]
    needs: ClassVar[tuple[Need, ...]] = ()
    conflicts: ClassVar[tuple[Conflict, ...]] = ()
    rate_ranges: ClassVar[tuple[Mapping[str, Any], ...]] = ()  # the built-in ones
    moves: ClassVar[tuple[Move, ...]] = ()  # the changes that make a point's neighbours

    @abstractmethod
    def built_in(self, problem: Problem) -> dict[str, Any]: ...

    def settle_space(self, declared: Any, problem: Problem, notices: list[str]) -> Space:
        key = ("space", self.name)
        self.require_library(key)
        self._check_problem(problem, key)
        user_parameters, has_base = read_declared(declared, key)
        seen: dict[str, str] = {}
        for parameter in user_parameters:
            name = self.canonical(parameter.name)
            if name in seen:
                message = f"both are {self.title}'s {name}. Keep one."
                raise InputError(message, (*key, seen[name]), (*key, parameter.name))
            seen[name] = parameter.name
            self._check_parameter(name, parameter, problem, (*key, parameter.name))
        rules = Combinations(key, self.canonical, self.needs, self.conflicts)
        space = _merged_space(user_parameters, self.built_in(problem) if has_base else {}, rules, notices)
        rules.check(space, problem)
        notices.extend(self._consequences(space, user_parameters, problem))
        return space

    def _consequences(self, space: Space, own: list[Parameter], problem: Problem) -> Iterable[str]:
        """Gives notices of what follows from the user's own parameters that the user may not expect."""
        return ()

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
        if name not in self.constraints:
            raise InputError(self.set_elsewhere.get(name) or self._why_unknown(name), key)
        if parameter.length:
            raise InputError(f"{self.title} takes no drawn lists. Remove it.", (*key, "length"))
        if name in self.tasks and problem.task not in self.tasks[name]:
            raise InputError(f"this is for a {' or '.join(self.tasks[name])} task. Remove it.", key)
        check_domain(self.constraints[name], parameter.domain, key)

    def _why_unknown(self, name: str) -> str:
        return f"hpo knows no such parameter of {self.title}. {suggestion(name, self.constraints)}"

    def canonical(self, name: str) -> str:
        return self.aliases.get(name, name)

    def may_widen_to(self, name: str, value: float) -> bool:
        return self.constraints[self.canonical(name)].accepts(value)

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        best = self.by_canonical_name(best)
        whole = self.starting_points(problem)[0] | best
        return [best | move(whole) for move in self.moves]

    def floored_rate(self, space: Space) -> Parameter | None:
        if any(self.canonical(parameter.name) == self.rounds_name for parameter in space.parameters):
            return None
        rates = (parse_parameter("learning_rate", declared, ()) for declared in self.rate_ranges)
        return next((rate for rate in rates if rate in space.parameters), None)

    def export(self, candidate: Candidate) -> dict[str, Any]:
        return candidate.params | ({self.rounds_name: candidate.rounds} if self.rounds_name else {})


def span(kind: str, low: float, high: float, log: bool = False) -> dict[str, Any]:
    return {"type": kind, "low": low, "high": high, "log": log}


def choice_of(*choices: object) -> dict[str, Any]:
    return {"type": "categorical", "choices": list(choices)}


def read_declared(declared: Any, key: Key) -> tuple[list[Parameter], bool]:
    """The user's own parameters, and whether the built-in space goes with them."""
    given = {"base": declared} if isinstance(declared, str) else declared
    if not isinstance(given, Mapping) or str(given.get("base", "auto")).lower() != "auto":
        raise InputError("write auto, or a mapping of parameters, with base: auto to add to it.", key)
    parameters = [parse_parameter(name, value, (*key, name)) for name, value in given.items() if name != "base"]
    return parameters, "base" in given


def _merged_space(own: list[Parameter], built_in: Mapping[str, Any], rules: Combinations, notices: list[str]) -> Space:
    taken = {rules.canonical(parameter.name) for parameter in own}
    added = [parse_parameter(name, value, rules.key) for name, value in built_in.items() if name not in taken]
    # What the built-in parameters need of one another is not news.
    alone = build_space(added, rules.key)
    added = [rules.adapt_built_in(alone, parameter, []) or parameter for parameter in added]
    merged = build_space([*own, *added], rules.key)
    kept = [adapted for parameter in added if (adapted := rules.adapt_built_in(merged, parameter, notices))]
    return build_space([*own, *kept], rules.key)
