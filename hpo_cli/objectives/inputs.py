"""What the user's objective works on beside its trial: the data, settings and code that it can reach."""

import dis
import hashlib
import inspect
import re
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from hpo_cli.config.reach import is_users, short_digest

ASSIGNED = "assigned"  # in place of the digest of a variable that the objective sets
DATA = "data "  # before the digest of an array, a frame or a file
_MOST_OBJECTS = 5000
_MOST_ITEMS = 100  # of a list that is looked into. A longer one is data
_MOST_CELLS = 2**25  # of an array that are read. Of a larger one, evenly spaced rows stand for all
_DATA_SUFFIXES = {".csv", ".tsv", ".parquet", ".feather", ".npy", ".npz", ".xlsx", ".jsonl", ".gz"}
_OF_ONE_RUN = re.compile(
    r"20\d\d\D?[01]\d\D?[0-3]\d|\d{6}|\d\d[:-]\d\d[:-]\d\d|(?=[a-f]*\d)[\da-f]{8}"
)  # times and ids
_SCALARS = (bool, int, float, str, type(None))
_NOT_INPUTS = ("optuna", "logging", "hpo_cli", "threading", "multiprocessing", "tqdm", "IPython", "ipykernel", "os")


def inputs_of(objective: object) -> dict[str, str]:
    """Digests by name. What differs between runs by its nature, such as a time or a scratch path, is left out."""
    digests = {}
    seen: dict[int, object] = {}
    queue = deque([("objective", objective, True)])
    while queue and len(seen) < _MOST_OBJECTS:
        name, value, is_own = queue.popleft()
        with suppress(Exception):  # the user's objects may raise anything when they are looked at
            if digest := _digest_of_data(value) or (is_own and _digest_of_setting(value)):
                digests[name] = digest
            if not digests.get(name, "").startswith(DATA) and id(value) not in seen:
                seen[id(value)] = value
                has_own_parts = is_own and _holds_settings(value)
                queue += ((inner, part, has_own_parts) for inner, part in _parts(name, value))
    return digests


def assigned(inputs: Mapping[str, str]) -> list[str]:
    return [name for name, digest in inputs.items() if digest == ASSIGNED]


def changed(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [name for name in then if now.get(name, then[name]) != then[name]]


def _package(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _is_users(definition: Any) -> bool:
    module = definition if isinstance(definition, ModuleType) else inspect.getmodule(definition)
    file = getattr(module, "__file__", None)
    return is_users(file) if file else getattr(module, "__name__", "") == "__main__"


def _holds_settings(value: object) -> bool:
    """A library's object may hold any number or text that differs between runs."""
    is_plain = _package(value) in ("builtins", "functools", "argparse", "types")
    return is_plain or hasattr(value, "get_params") or _is_users(type(value))


def _digest_of_data(value: Any) -> str | None:
    package = _package(value)
    if isinstance(value, str | Path):
        return _digest_of_file(Path(value))
    if isinstance(value, np.ndarray):
        arrays = [value]
    elif package in ("pandas", "polars") and hasattr(value, "to_numpy"):
        # Columns may be in the order of a set, which differs between processes.
        columns = [value[name] for name in sorted(value.columns, key=str)] if hasattr(value, "columns") else [value]
        arrays = [column.to_numpy() for column in columns]
    elif package == "torch" and hasattr(value, "detach"):
        arrays = [value.detach().cpu().numpy()]
    elif package == "scipy" and hasattr(value, "tocsr"):
        matrix = value.tocsr()
        arrays = [matrix.data, matrix.indices]
    elif isinstance(value, list | tuple) and len(value) > _MOST_ITEMS and not _are_names(value):
        arrays = [np.fromiter(value, object)]
    else:
        return None
    return DATA + short_digest("".join(map(_digest_of_array, arrays)))


def _digest_of_array(array: np.ndarray) -> str:
    rows = np.atleast_1d(array)[:: 1 + array.size // _MOST_CELLS]
    if rows.dtype.hasobject:
        return short_digest(re.sub(r" at 0x\w+", "", repr(rows.tolist())))
    return short_digest(rows.tobytes())


def _digest_of_file(path: Path) -> str | None:
    if path.suffix.lower() not in _DATA_SUFFIXES or not path.is_file():
        return None
    with path.open("rb") as stream:
        return DATA + hashlib.file_digest(stream, "sha256").hexdigest()[:12]


class _Assigned:
    """Stands for a variable's value."""


def _are_names(value: object) -> bool:
    """Whether it is a list of texts, none of them a data file. Their order may come from a set, so it is ignored."""
    if not isinstance(value, list | tuple):
        return False
    return all(isinstance(item, str) and Path(item).suffix not in _DATA_SUFFIXES for item in value)


def _digest_of_setting(value: Any) -> str | None:
    if value is _Assigned:
        return ASSIGNED
    if isinstance(value, FunctionType) and is_users(value.__code__.co_filename):
        return _digest_of_code(value.__code__)
    if callable(value) and hasattr(value, "__name__"):
        return short_digest(value.__name__)
    if isinstance(value, set | frozenset) or _are_names(value):
        return short_digest(repr(sorted(_digest_of_setting(item) or "" for item in value)))
    if isinstance(value, dict | list | tuple):
        return short_digest(repr(sorted(map(str, value)) if isinstance(value, dict) else len(value)))
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, _SCALARS):
        return None
    if isinstance(value, str) and (_OF_ONE_RUN.search(value) or value.startswith(tempfile.gettempdir())):
        return None
    clocks = (time.time(), time.monotonic(), time.perf_counter())
    is_a_time = isinstance(value, int | float) and value > 1000 and any(0 <= now - value < now / 100 for now in clocks)
    return None if is_a_time else short_digest(repr(value))


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _codes(inner)


def _digest_of_code(code: CodeType) -> str:
    def plain(constant: object) -> object:
        return sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant

    parts = [
        (inner.co_code, inner.co_names, [plain(one) for one in inner.co_consts if not isinstance(one, CodeType)])
        for inner in _codes(code)
    ]
    return short_digest(repr(parts))


def _parts(name: str, value: Any) -> Iterable[tuple[str, object]]:
    if isinstance(value, FunctionType):
        return _reached_by(value) if is_users(value.__code__.co_filename) else _within(name, vars(value))
    if isinstance(value, MethodType):
        return [(f"{name}.function", value.__func__), (f"{name}.self", value.__self__)]
    if isinstance(value, partial):
        return [(f"{name}.func", value.func), *_within(name, dict(enumerate(value.args)) | value.keywords)]
    if isinstance(value, dict | list | tuple):
        items = value if isinstance(value, dict) else dict(enumerate(value))
        return _within(name, items) if len(items) <= _MOST_ITEMS and not _are_names(value) else ()
    if isinstance(value, ModuleType | type):
        own = {key: part for key, part in vars(value).items() if callable(part) or not key.startswith("__")}
        return _within(name, own) if _is_users(value) else ()
    if _package(value) in _NOT_INPUTS:
        return ()
    is_an_estimator = _package(value) != "builtins" and hasattr(value, "get_params") and not _is_users(type(value))
    return [*_within(name, value.get_params() if is_an_estimator else vars(value)), (f"{name}.type", type(value))]


def _within(name: str, parts: Mapping[Any, object]) -> list[tuple[str, object]]:
    return [(f"{name}.{key}", part) for key, part in parts.items()]


def _reached_by(function: FunctionType) -> Iterator[tuple[str, object]]:
    """The variables that a function reads or sets, its defaults, and the files that it names."""
    steps = [step for code in _codes(function.__code__) for step in dis.get_instructions(code)]
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    variables = {name: function.__globals__[name] for name in sorted(read & function.__globals__.keys())}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # an empty cell
            variables[name] = cell.cell_contents
    is_outer = {step.argval for step in steps if step.opname == "STORE_GLOBAL"} | (written & variables.keys())
    yield from (variables | dict.fromkeys(sorted(is_outer), _Assigned)).items()
    yield from _within(
        function.__name__, dict(enumerate(function.__defaults__ or ())) | (function.__kwdefaults__ or {})
    )
    texts = (step.argval for step in steps if step.opname == "LOAD_CONST" and isinstance(step.argval, str))
    yield from ((text, Path(text)) for text in texts if Path(text).suffix.lower() in _DATA_SUFFIXES)
