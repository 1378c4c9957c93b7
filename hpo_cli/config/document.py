"""YAML text as plain data that remembers the line of every key."""

import copy
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from hpo_cli.config.address import without_password
from hpo_cli.errors import InputError, Key
from hpo_cli.files import encoding_of

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000

# Numbers as YAML 1.2 has them. PyYAML's 1.1 reads `1e-8` as text, `no` as false and `010` as 8.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,30}|[1-9][0-9]{0,2}(_[0-9]{3}){1,9})")
_FLOAT = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")
# Text pasted from a web page is often spaced with no-break spaces, which YAML takes for letters.
_SPACING = re.compile("(?:^|(?<=[-:,]))[ \u00a0]+", re.MULTILINE)
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}


@dataclass
class Document:
    source: str
    data: dict[str, Any]
    lines: dict[Key, int] = field(default_factory=dict)
    overridden: list[Key] = field(default_factory=list)

    def override(self, dotted_key: str, value: object) -> None:
        *parents, last = _split_key(dotted_key)
        section = self.data
        for name in parents:
            held = section.get(name)
            if not isinstance(held, dict):
                # `sampler: tpe` and `lightgbm: auto` are short for mappings, which can take more keys.
                short_for = "base" if parents[0] == "space" else "name"
                section[name] = {} if held is None else {short_for: held}
            section = section[name]
        section[last] = copy.deepcopy(value)
        self.overridden.append((*parents, last))

    def place(self, key: Key) -> str:
        """Where a key was given, or else the nearest section around it."""
        dotted = ".".join(str(part) for part in key)
        if any(key[: len(prefix)] == prefix for prefix in self.overridden):
            return f"{self.source}, as overridden: {dotted}"
        line = next((self.lines[key[:end]] for end in range(len(key), 0, -1) if key[:end] in self.lines), 1)
        return f"{self.source}:{line}: {dotted}" if self.lines else f"{self.source}: {dotted}"

    @contextmanager
    def locating_errors(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not error.keys:
                raise
            raise InputError(f"{' and '.join(self.place(key) for key in error.keys)}: {error}") from None


def _split_key(dotted_key: str) -> list[str]:
    # Keys hold dots in two places: an estimator's name under `space`, and a column's under `monotone`.
    if estimator := re.fullmatch(r"space\.(sklearn(?:\.[a-z_]+)*\.[A-Z]\w*)((?:\..+)?)", dotted_key):
        return ["space", estimator[1], *estimator[2].split(".")[1:]]
    return dotted_key.split(".", 1 if dotted_key.startswith("monotone.") else -1)


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as stream:
            raw = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(raw) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 1024} KB, the limit for a config. Is it the right file?")
    reader = _Reader(str(path))
    text = raw.decode(encoding_of(raw), errors="replace")
    data = reader.parse(_SPACING.sub(lambda spaces: " " * len(spaces[0]), text))
    if not isinstance(data, dict):
        raise InputError(f"{path}:1: a config is a mapping of keys, such as data: {{path: train.csv, target: churn}}")
    return Document(str(path), data, reader.lines)


def parse_assignment(text: str) -> tuple[str, Any]:
    """The key and the value of one `--set key=value`."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set {without_password(text)}: write key=value, such as --set cv.folds=3")
    if len(value) == 1 and not value.isalnum():  # such as a decimal comma, which alone is not YAML
        return key.strip(), value
    return key.strip(), _Reader(f"--set {key}").parse(value)


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.lines: dict[Key, int] = {}
        self._values = 0

    def parse(self, text: str) -> Any:
        try:
            root = yaml.compose(text, Loader=yaml.BaseLoader)
        except RecursionError:
            raise self._too_deep(1) from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            if "'\\t'" in str(error.problem):
                raise self._error(line, "this line has a tab. YAML takes only spaces for indentation.") from None
            raise self._error(line, f"this is not valid YAML: {error.problem} {error.context or ''}".strip()) from None
        except yaml.YAMLError:
            raise self._error(1, "this file is binary, not YAML text.") from None
        return None if root is None else self._plain(root, ())

    def _plain(self, node: yaml.Node, key: Key) -> Any:
        line = node.start_mark.line + 1
        self._values += 1
        if self._values > MAX_VALUES:
            raise self._error(line, f"the config holds over {MAX_VALUES:,} values once its aliases are expanded.")
        if len(key) > MAX_DEPTH:
            raise self._too_deep(line)
        self.lines.setdefault(key, line)
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else _scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*key, index)) for index, item in enumerate(node.value)]
        return self._mapping(node, key)

    def _mapping(self, node: yaml.Node, key: Key) -> Mapping[str, Any]:
        mapping = {}
        for name_node, value_node in node.value:
            name = name_node.value
            line = name_node.start_mark.line + 1
            if not isinstance(name, str):
                raise self._error(line, "a key must be a plain name.")
            if name == "<<":
                raise self._error(line, "merge keys (<<) are not supported. Write the keys out.")
            if name in mapping:
                first = self.lines[(*key, name)]
                raise self._error(line, f"{name} is given twice, here and on line {first}. Keep one.")
            self.lines[(*key, name)] = line
            mapping[name] = self._plain(value_node, (*key, name))
        return mapping

    def _too_deep(self, line: int) -> InputError:
        return self._error(line, f"the config is nested more than {MAX_DEPTH} levels deep.")

    def _error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.source}:{line}: {message}")


def _scalar(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return text if text == "NULL" else _CONSTANTS.get(text.lower(), text)  # NULL is what data.missing may list
