"""Field types that the config's sections share, each forgiving of how people type."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from hpo_cli.config.address import without_password
from hpo_cli.config.code import Reference
from hpo_cli.errors import suggestion

_SECONDS = {"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
_SECONDS |= {"d": 86_400, "day": 86_400, "w": 604_800, "week": 604_800}
_SPAN = rf"\s*(\d+(?:\.\d+)?)\s*({'|'.join(_SECONDS)})(?:(?<=[a-z]{{2}})s)?(?![a-z])"


def refusal(message: str, key: str | None = None) -> PydanticCustomError:
    """A validation error, optionally about one key inside the section being checked."""
    return PydanticCustomError("hpo", "{message}", {"message": message, "key": key})


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise refusal(f"there is no such key. {suggestion(key, cls.model_fields)}", key)
        # A key left blank takes its default.
        return {key: value for key, value in given.items() if value is not None}


def spelled(word: object, names: Iterable[str], aliases: Mapping[str, str] | None = None) -> str:
    """The name that `word` spells, in any letter case and with any punctuation."""

    def letters(text: object) -> str:
        return re.sub(r"[\W_]", "", str(text)).lower()

    known = {letters(name): name for name in names}
    meanings = known | {letters(alias): name for alias, name in (aliases or {}).items()}
    if letters(word) not in meanings:
        raise refusal(f"{word!r} is not known. {suggestion(word, known.values())}")
    return meanings[letters(word)]


def literal(names: Iterable[str]) -> Any:
    """The type of a table's names, for the JSON Schema."""
    return cast(Any, Literal)[tuple(names)]


def one_of(names: Iterable[str], aliases: Mapping[str, str] | None = None) -> BeforeValidator:
    return BeforeValidator(lambda word: spelled(word, names, aliases), json_schema_input_type=literal(names))


def with_its_name(given: Any, names: Iterable[str], aliases: Mapping[str, str]) -> dict[str, Any]:
    """Lets a section with a `name` be written as the name alone."""
    options = given if isinstance(given, Mapping) else {"name": given}
    if "name" not in options:
        raise refusal(f"a name is needed, as in {{name: {next(iter(names))}, ...}}.")
    return {**options, "name": spelled(options["name"], names, aliases)}


def seconds_in(given: Any) -> Any:
    """A duration such as `90`, `10m` or `1h30m` in seconds."""
    if not isinstance(given, str):
        return given
    text = given.strip().lower()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    if not re.fullmatch(f"(?:{_SPAN})+", text):
        raise refusal(f"{given!r} is not a duration. Write seconds, or a unit as in 90s, 10m, 2h or 7d.")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_SPAN, text))


def _as_text(given: Any) -> Any:
    return str(given).strip() if isinstance(given, str | int | float) else given


def listed(item: Any) -> BeforeValidator:
    """Lets a list of one be written without its brackets."""
    return BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given], list[item] | item)


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    if without_password(str(path)) != str(path):
        raise refusal("this takes a path. A URL goes under storage.")
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise refusal(f"there is no home folder for {path.parts[0]}.") from None


def code_reference(given: Any, info: ValidationInfo) -> Reference:
    match = re.fullmatch(r"(.+\.py):(\w+)", given.strip()) if isinstance(given, str) else None
    if match is None:
        raise refusal("write a Python file and a function in it, as in my_code.py:name.")
    return Reference(_from_config_folder(Path(match[1]), info).absolute(), match[2])


CodeText = Annotated[str, Field(pattern=r"\.py:\w+$")]
CodeField = Annotated[Reference, PlainValidator(code_reference, json_schema_input_type=CodeText)]
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
Texts = Annotated[tuple[Text, ...], listed(Text)]
Place = Annotated[Path, AfterValidator(_from_config_folder)]
Count = Annotated[int, Field(strict=True, ge=1)]
Whole = Annotated[int, Field(strict=True, ge=0)]
Seconds = Annotated[float, Field(gt=0, strict=True), BeforeValidator(seconds_in, json_schema_input_type=float | str)]
