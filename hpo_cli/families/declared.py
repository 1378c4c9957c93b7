"""A family's entry in the config: the user's own parameters, and the built-in ones that they leave."""

from collections.abc import Mapping
from typing import Any

from hpo_cli.config.space import Parameter, Space
from hpo_cli.config.space_syntax import build_space, parse_parameter
from hpo_cli.errors import InputError, Key
from hpo_cli.families.combinations import Combinations


def span(kind: str, low: float, high: float, log: bool = False) -> dict[str, Any]:
    return {"type": kind, "low": low, "high": high, "log": log}


def one_of(*choices: object) -> dict[str, Any]:
    return {"type": "categorical", "choices": list(choices)}


def read_declared(declared: Any, key: Key) -> tuple[list[Parameter], bool]:
    """The user's own parameters, and whether the built-in space goes with them."""
    given = {"base": declared} if isinstance(declared, str) else declared
    if not isinstance(given, Mapping) or str(given.get("base", "auto")).lower() != "auto":
        raise InputError("write auto, or a mapping of parameters, with base: auto to add to it.", key)
    own = [parse_parameter(name, each, (*key, name)) for name, each in given.items() if name != "base"]
    return own, "base" in given


def merged_space(own: list[Parameter], built_in: Mapping[str, Any], rules: Combinations, notices: list[str]) -> Space:
    taken = {rules.canonical(parameter.name) for parameter in own}
    added = [parse_parameter(name, each, rules.key) for name, each in built_in.items() if name not in taken]
    # What the built-in parameters need of one another is not news.
    alone = build_space(added, rules.key)
    added = [rules.adapt_built_in(alone, each, []) or each for each in added]
    merged = build_space([*own, *added], rules.key)
    kept = [adapted for parameter in added if (adapted := rules.adapt_built_in(merged, parameter, notices))]
    return build_space([*own, *kept], rules.key)
