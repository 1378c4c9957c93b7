"""From a file or a mapping, with overrides, to a validated Config."""

import copy
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from hpo_cli.config.address import Address, parse_address, without_password
from hpo_cli.config.config import Config
from hpo_cli.config.document import Document, read_document
from hpo_cli.errors import InputError, Key

ConfigLike = str | os.PathLike[str] | Mapping[str, Any]
Validated = TypeVar("Validated", bound=BaseModel)


@dataclass(frozen=True)
class LoadedConfig:
    config: Config
    document: Document
    folder: Path

    @property
    def address(self) -> Address:
        if self.config.storage is None:
            return Address(self.config.folder / "study.db")
        # A path given on the command line starts from the current folder, like any other argument.
        folder = Path() if ("storage",) in self.document.overridden else self.folder
        return parse_address(self.config.storage, folder, ("storage",))


def load_config(source: ConfigLike, overrides: Mapping[str, object] | None = None) -> LoadedConfig:
    if isinstance(source, Mapping):
        document = Document("config", copy.deepcopy(dict(source)))
        folder = Path()
        name = "study"
    else:
        path = Path(source).expanduser()
        document = read_document(path)
        folder = path.parent
        name = path.stem
    for dotted_key, value in (overrides or {}).items():
        document.override(dotted_key, value)
    if document.data.get("name") is None:
        document.data["name"] = name
    with document.locating_errors():
        return LoadedConfig(validate(Config, document.data, folder), document, folder)


def validate(section: type[Validated], data: Mapping[str, Any], folder: Path = Path()) -> Validated:
    try:
        return section.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(_message(first), _key(first)) from None


def _key(error: ErrorDetails) -> Key:
    key = tuple(error["loc"])
    inner = error.get("ctx", {}).get("key")
    return key if inner is None else (*key, inner)


def _message(error: ErrorDetails) -> str:
    if error["type"] == "hpo":
        return error["msg"]
    if error["type"] == "missing":
        return "this is required."
    rules = {"model_type": "should be a mapping of keys", "dict_type": "should be a mapping of keys"}
    rules |= {"tuple_type": "should be a list", "path_type": "should be a path", "int_type": "should be a whole number"}
    rules |= dict.fromkeys(("bool_type", "bool_parsing"), "should be true or false")
    rule = rules.get(error["type"], re.sub(r"^(Input|String) ", "", error["msg"]))
    return f"this {rule}, not {without_password(json.dumps(error['input'], default=str))[:60]}."
