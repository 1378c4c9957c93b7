"""How a space is written in a config: parsing, checking, and writing it out again."""

import json
from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from hpo_cli.errors import InputError, Key, suggestion
from hpo_cli.space.parameters import Choice, Fixed, Parameter, Range, Space, is_number, same

MAX_PARAMETERS = 200
MAX_CHOICES = 1000
MAX_LENGTH = 32
_RANGE_KEYS = ("type", "low", "high", "log", "step", "when", "length")
_KEYS = {"float": _RANGE_KEYS, "int": _RANGE_KEYS, "categorical": ("type", "choices", "when", "length")}
_USUAL_MISNAMES = {"min": "low", "max": "high", "lower": "low", "upper": "high", "values": "choices"}

_DECLARATION_SCHEMA = {
    "type": ["object", "number", "string", "boolean", "array", "null"],
    "additionalProperties": False,
    "properties": {
        "type": {"enum": list(_KEYS)},
        "low": {"type": ["number", "string"]},  # editors that follow YAML 1.1 take 1e-8 for text
        "high": {"type": ["number", "string"]},
        "log": {"type": "boolean"},
        "step": {"type": ["number", "string"]},
        "choices": {"type": "array"},
        "value": {"description": "A fixed value, when it has a condition."},
        "when": {"type": "object", "description": "Values that other parameters must have."},
        "length": {"type": ["object", "integer"], "description": "Draws a count, then a list of that many values."},
    },
}
_FAMILY_SCHEMA = {
    "anyOf": [
        {"const": "auto"},
        {"type": "object", "properties": {"base": {"const": "auto"}}, "additionalProperties": _DECLARATION_SCHEMA},
    ]
}


def spaces_schema(families: Iterable[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict.fromkeys(families, _FAMILY_SCHEMA),
        "patternProperties": {r"^sklearn\.": _FAMILY_SCHEMA},
        "additionalProperties": _DECLARATION_SCHEMA,  # a function's space is flat
    }


def inline(value: Any) -> str:
    """A value as one would type it in YAML."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(inline(item) for item in value) + "]"
    if isinstance(value, str) and value.isascii() and value.isidentifier():
        return json.dumps(value) if value.lower() in ("true", "false", "null", "yes", "no", "on", "off") else value
    text = json.dumps(value, ensure_ascii=False, default=str)
    return "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in text)


def spelling_for(given: list[Any] | Mapping[str, Any]) -> str:
    """The declaration that a list, or a mapping with other tools' keys, most likely means."""
    if isinstance(given, list):
        as_choices = inline({"type": "categorical", "choices": given})
        if len(given) == 2 and all(map(is_number, given)):
            return f"{spelling_for({'low': min(given), 'high': max(given)})} for a range, or {as_choices}"
        return as_choices
    renamed = {_USUAL_MISNAMES.get(key, key): value for key, value in given.items() if key != "type"}
    if "choices" in renamed:
        kind = "categorical"
    else:
        renamed = {"low": 0.01, "high": 0.3} | renamed
        whole = all(isinstance(renamed[end], int) for end in ("low", "high"))
        kind = "int" if whole and given.get("type") != "float" else "float"
    return inline({"type": kind} | {key: value for key, value in renamed.items() if key in _KEYS[kind]})


def parse_parameter(name: str, given: Any, key: Key) -> Parameter:
    if not isinstance(given, Mapping):
        return Parameter(name, Fixed((given,)))
    when = _conditions(given.get("when", {}), (*key, "when"))
    if "value" in given and set(given) <= {"value", "when"}:
        return Parameter(name, Fixed((given["value"],)), when)
    kind = str(given.get("type")).lower()
    if kind not in _KEYS:
        raise InputError(f"type must be float, int or categorical. Write {spelling_for(given)}", key)
    for option in given:
        if option not in _KEYS[kind]:
            fix = f"Write {spelling_for(given)}" if option in _USUAL_MISNAMES else suggestion(option, _KEYS[kind])
            raise InputError(f"type {kind} has no such key. {fix}", (*key, option))
    domain = _choice(given, key) if kind == "categorical" else _range(given, kind == "int", key)
    return Parameter(name, domain, when, _length(given["length"], (*key, "length")) if "length" in given else None)


def _length(given: Any, key: Key) -> Range:
    ends = given if isinstance(given, Mapping) else {"low": given, "high": given}
    is_whole = set(ends) == {"low", "high"} and all(type(end) is int for end in ends.values())
    if not is_whole or not 0 <= ends["low"] <= ends["high"] <= MAX_LENGTH or not ends["high"]:
        raise InputError(f"this is a count up to {MAX_LENGTH}, or a range of counts such as {{low: 1, high: 4}}.", key)
    return Range(True, ends["low"], ends["high"])


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | bool) or is_number(value)


def _choice(given: Mapping[str, Any], key: Key) -> Choice:
    choices = given.get("choices")
    key = (*key, "choices")
    if not isinstance(choices, list) or not choices or not all(map(_is_scalar, choices)):
        raise InputError("a list of words, numbers or booleans is needed, as in choices: [gbdt, dart].", key)
    if len(choices) > MAX_CHOICES:
        raise InputError(f"the limit is {MAX_CHOICES:,} choices. Use a range.", key)
    if len(set(choices)) < len(choices):
        raise InputError("two choices are equal (1, 1.0 and true count as one). Keep one of them.", key)
    return Choice(tuple(choices))


def _range(given: Mapping[str, Any], integer: bool, key: Key) -> Range:
    for option in ("low", "high", "step"):
        value = given.get(option)
        if value is None and option != "step":
            raise InputError(f"a range needs low and high. Write {spelling_for(given)}", key)
        if value is not None and not (is_number(value) and abs(value) < 1e15 and (not integer or value == int(value))):
            kind = "a whole number" if integer else "a number"
            raise InputError(f"this must be {kind} below 1e15, not {inline(value)}.", (*key, option))
    number = int if integer else float
    low = number(given["low"])
    high = number(given["high"])
    log = given.get("log", False)
    step = None if given.get("step") is None or (integer and given["step"] == 1) else number(given["step"])
    if not isinstance(log, bool):
        raise InputError(f"this must be true or false, not {inline(log)}.", (*key, "log"))
    if low > high:
        raise InputError(f"low ({low}) is above high ({high}). Swap them.", key)
    if log and low <= 0:
        raise InputError("a log range must start above 0. Raise low, or remove log.", (*key, "low"))
    if step is not None and (log or step <= 0):
        raise InputError("a step must be above 0, and cannot go with log. Change or remove it.", (*key, "step"))
    domain = Range(integer, low, high, log, step)
    if step is not None and (last := domain.at(int(domain.size) - 1)) != high:
        raise InputError(f"steps of {step} from {low} never reach {high}. Write high: {last}.", (*key, "high"))
    return domain


def _conditions(given: Any, key: Key) -> dict[str, tuple[Any, ...]]:
    if not isinstance(given, Mapping):
        raise InputError("conditions are a mapping, as in when: {boosting: dart}.", key)
    conditions = {name: tuple(value) if isinstance(value, list) else (value,) for name, value in given.items()}
    for name, allowed in conditions.items():
        if not allowed or not all(map(_is_scalar, allowed)):
            raise InputError("a condition is one value, or a list that means 'one of'.", (*key, name))
    return conditions


def build_space(parameters: Iterable[Parameter], key: Key) -> Space:
    """Orders the parameters, and refuses conditions that go in a circle or can never hold."""
    by_name = {parameter.name: parameter for parameter in parameters}
    if len(by_name) > MAX_PARAMETERS:
        raise InputError(f"the limit is {MAX_PARAMETERS} parameters.", key)
    for parameter in by_name.values():
        for name, allowed in parameter.when.items():
            _check_condition(name, allowed, by_name, (*key, parameter.name, "when", name))
    try:
        order = list(TopologicalSorter({name: parameter.when for name, parameter in by_name.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1]
        message = f"the conditions go in a circle: {' needs '.join(reversed(cycle))}. Remove one."
        raise InputError(message, (*key, cycle[0], "when")) from None
    needs: dict[str, dict[str, list[Any]]] = {}
    for name in order:
        needs[name] = {}
        for conditions in (by_name[name].when, *(needs[parent] for parent in by_name[name].when)):
            for other, values in conditions.items():
                so_far = needs[name].get(other, values)
                needs[name][other] = [value for value in so_far if any(same(value, option) for option in values)]
                if not needs[name][other]:
                    message = f"this can never hold: it needs {other} to have two values at once. Drop a condition."
                    raise InputError(message, (*key, name, "when"))
    return Space(tuple(by_name[name] for name in order))


def _check_condition(name: str, allowed: tuple[Any, ...], by_name: Mapping[str, Parameter], key: Key) -> None:
    if name not in by_name:
        raise InputError(f"the space has no parameter {name!r}. {suggestion(name, by_name)}", key)
    domain = by_name[name].domain
    if by_name[name].length:
        raise InputError(f"{name} is a list, on which there can be no condition.", key)
    if isinstance(domain, Range) and not domain.integer:
        raise InputError(f"this can never hold: {name} is a float, never drawn exactly. Give it choices.", key)
    for value in allowed:
        if not domain.holds(value):
            declared = inline(declaration_of(Parameter(name, domain)))
            raise InputError(f"this can never hold: {name} is {declared}, never {inline(value)}.", key)


def declaration_of(parameter: Parameter) -> Any:
    domain = parameter.domain
    when = {name: values[0] if len(values) == 1 else list(values) for name, values in parameter.when.items()}
    if isinstance(domain, Fixed):
        return {"value": domain.choices[0], "when": when} if when else domain.choices[0]
    optional: dict[str, Any] = {}
    if isinstance(domain, Choice):
        required: dict[str, Any] = {"type": "categorical", "choices": list(domain.choices)}
    else:
        required = {"type": "int" if domain.integer else "float", "low": domain.low, "high": domain.high}
        optional = {"log": domain.log, "step": domain.step}
    length = parameter.length
    optional |= {"length": length and {"low": length.low, "high": length.high}, "when": when}
    return required | {option: value for option, value in optional.items() if value}


def declarations_of(space: Space) -> dict[str, Any]:
    return {parameter.name: declaration_of(parameter) for parameter in space.parameters}


def parse_space(declarations: Mapping[str, Any], key: Key = ()) -> Space:
    return build_space((parse_parameter(name, given, (*key, name)) for name, given in declarations.items()), key)


def as_declared(declared: Any, key: tuple[str, ...]) -> dict[str, Any]:
    """One family's part of a config's space in one spelling, with `auto` left as it is."""
    entries = declared if isinstance(declared, Mapping) else {"base": declared}
    spelled: dict[str, Any] = {}
    for name, given in entries.items():
        if (name, str(given).lower()) == ("base", "auto"):
            spelled[name] = "auto"
        else:
            spelled[name] = declaration_of(parse_parameter(name, given, (*key, name)))
    return spelled
