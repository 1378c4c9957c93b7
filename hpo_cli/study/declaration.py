"""The keys of a config that define a study, as plain data. They show an edit without the table being read."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hpo_cli.config.code import Code, Reference
from hpo_cli.config.config import Config
from hpo_cli.config.reach import source_of
from hpo_cli.errors import InputError
from hpo_cli.problem import Choices
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.syntax import declarations_of, inline

_COMPANION_KEYS = ("companions", "features")
# What hpo's own choices follow from, and the rest.
_READING = ("data", "cv", "task", "loss", "metric", "allow_negative", "monotone", "keep", *_COMPANION_KEYS)
_OTHERS = ("direction", "pareto", "select_features", "seed", "function", "objective", "score", "costs", "threshold")


def declaration_of_config(config: Config) -> dict[str, Any]:
    declared = config.model_dump(include={*_READING, *_OTHERS}, exclude_defaults=True, warnings=False)
    for key in ("function", "objective", "metric"):
        if isinstance(code := getattr(config, key), Reference):
            declared[key] = {"name": str(code), "code": _digest(code)}
    if config.command is not None:
        declared["command"] = str(config.command)
    if config.direction:
        declared["direction"] = config.declared_direction
    reading = declared.get("data", {})
    reading.pop("test", None)  # a run may change it
    if "path" in reading:
        reading["path"] = Path(os.path.relpath(reading["path"], config.studies_dir)).as_posix()
    plain: dict[str, Any] = json.loads(json.dumps(declared, default=str))
    return plain | {"space": config.declared_spaces}


def _digest(reference: Reference) -> str | None:
    """The digest of the user's code, whose file is not run."""
    try:
        return Code(reference, source_of(reference.path)).digest
    except (OSError, SyntaxError, ValueError):
        return None


def reads_alike(declared: Mapping[str, Any] | None, config: Config) -> bool:
    """Whether the study's choices were made for this config. Where no declaration is stored, they count as such."""
    now = declaration_of_config(config)
    return declared is None or all(declared.get(key) == now.get(key) for key in _READING)


def reopens_a_choice(declared: Mapping[str, Any], choices: Choices, config: Config) -> bool:
    """Whether an edit asks hpo to choose again what it chose, or what the config used to say, for the study."""
    now = declaration_of_config(config)
    says_the_folds = config.cv.has_scheme or (config.cv.shuffle and not (choices.group or choices.time))
    asks_for_folds = declared.get("cv") != now.get("cv") and not says_the_folds
    asks_for_ids = "ids" in declared.get("data", {}) and "ids" not in now["data"]
    return asks_for_folds or asks_for_ids or not asks_for_the_same_companions(declared, config)


def differences(path: str, then: Any, now: Any) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from differences(f"{path}.{key}".lstrip("."), then.get(key), now.get(key))
    elif then != now:
        was, is_now = ("not set" if value is None else inline(value) for value in (then, now))
        yield f"{path} was {was}, and is now {is_now}"


def refuse_changes(name: str, changes: list[str], way_on: str) -> None:
    if changes:
        lines = "".join(f"\n  - {change}" for change in changes[:12])
        raise InputError(f"The study {name!r} was started with other settings:{lines}\n{way_on}")


def declared_families(space: JointSpace) -> dict[str, dict[str, Any]]:
    """Each family's space with `auto` written out, as a study stores it."""
    return {family: declarations_of(of_family) for family, of_family in space.families.items()}


def asks_for_the_same_companions(declared: Mapping[str, Any], config: Config) -> bool:
    now = declaration_of_config(config)
    return all(declared.get(key) == now.get(key) for key in _COMPANION_KEYS)
