"""A config's `command`: its words, and how a trial's values go into them. No shell ever reads it."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from hpo_cli.config.fields import refusal
from hpo_cli.errors import InputError, listing, suggestion
from hpo_cli.space.parameters import Space

KEY = ("command",)
# Each stands for all the parameters that have no place of their own, in this form.
_ALL_THE_REST = {"args": "--{}={}", "overrides": "{}={}"}
_OF_THE_TRIAL = ("trial", "trial_folder")
_PLACEHOLDER = re.compile(r"\$?\{([^{}]+)\}")
_FOR_A_SHELL = re.compile(r"&&|\|\|?|;|&|[12&]?>>?(&[12])?|<")


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class CommandLine:
    words: tuple[str, ...]
    folder: Path  # in which it runs

    def __str__(self) -> str:
        return " ".join(word if word and not re.search(r"[\s'\"]", word) else shlex.quote(word) for word in self.words)

    @property
    def _placed(self) -> set[str]:
        return {name for word in self.words for name in _PLACEHOLDER.findall(word)}

    def check(self, space: Space) -> None:
        """Refuses a placeholder that names nothing, and a parameter that would never reach the program."""
        parameters = [parameter.name for parameter in space.parameters]
        known = [*parameters, *_ALL_THE_REST, *_OF_THE_TRIAL]
        for name in sorted(self._placed - set(known)):
            if re.fullmatch(r"[^\W\d][\w.-]*", name):
                raise InputError(f"{{{name}}} is not in the space. {suggestion(name, known)}", KEY)
        unplaced = [parameter.name for parameter in space.searched if parameter.name not in self._placed]
        if unplaced and self._placed & set(parameters) and not self._placed & set(_ALL_THE_REST):
            fix = f"Add {{{unplaced[0]}}}, or {{args}} for --name=value."
            raise InputError(f"the program would never get {listing(unplaced)}. {fix}", KEY)
        conditions = {parameter.name: parameter.when for parameter in space.parameters}
        for word in self.words:
            whens = [conditions.get(name, {}) for name in _PLACEHOLDER.findall(word) if name in known]
            if any(when != whens[0] for when in whens):
                raise InputError(f"{word} would be left out whenever one of its parameters is off. Split it.", KEY)

    def arguments(self, values: Mapping[str, Any], parameters: Sequence[str], number: int, folder: Path) -> list[str]:
        """The words for one trial. A parameter that is off takes its word away, and an option just before it."""
        placed = self._placed
        rest = {name: value for name, value in values.items() if name not in placed}
        values = {"trial": number, "trial_folder": folder, **values}
        off = set(parameters) - set(values)
        words = self.words if placed & {*parameters, *_ALL_THE_REST} else (*self.words, "{args}")
        arguments: list[str] = []
        for before, word in zip(("", *words), words, strict=False):
            alone = match[1] if (match := _PLACEHOLDER.fullmatch(word)) else None
            if off.intersection(_PLACEHOLDER.findall(word)):
                if not word.startswith("-") and "=" not in word and re.fullmatch(r"--?[\w.-]+", before):
                    arguments.pop()
            elif alone is not None and isinstance(values.get(alone), list):
                arguments += map(_as_text, values[alone])
            elif alone in _ALL_THE_REST and alone not in values:
                arguments += (_setting(alone, name, value) for name, value in rest.items())
            else:
                arguments.append(_PLACEHOLDER.sub(lambda found: _as_text(values.get(found[1], found[0])), word))
        return arguments


def _setting(form: str, name: str, value: object) -> str:
    is_bracketed = form == "overrides" and isinstance(value, list)  # Hydra would take bare commas for a sweep
    return _ALL_THE_REST[form].format(name, f"[{_as_text(value)}]" if is_bracketed else _as_text(value))


def _command_line(given: Any, info: ValidationInfo) -> CommandLine:
    if isinstance(given, str):
        try:
            given = shlex.split(given.replace("\\", "\\\\") if os.name == "nt" else given)
        except ValueError:
            raise refusal("a quote is not closed.") from None
        if operator := next(filter(_FOR_A_SHELL.fullmatch, given), None):
            raise refusal(f"no shell reads this, so {operator} would be a mere argument. Put it into a script.")
    if not isinstance(given, list) or not given or not all(isinstance(word, str | int | float) for word in given):
        raise refusal(
            "write a program and its arguments, as in python train.py --rate {rate}. In a list, quote '{rate}'."
        )
    if re.match(r"\w+=", str(given[0])):
        raise refusal(f"no shell reads this. To set a variable, begin with env, as in env {given[0]} ...")
    return CommandLine(tuple(map(_as_text, given)), Path((info.context or {}).get("folder", "")).absolute())


CommandField = Annotated[CommandLine, PlainValidator(_command_line, json_schema_input_type=str | list[str | float])]
