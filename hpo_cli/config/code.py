"""The user's own Python function, which a config names as `file.py:name`."""

import ast
import hashlib
import importlib.util
import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from hpo_cli.errors import InputError, Key, suggestion
from hpo_cli.lean_import import share_process


@dataclass(frozen=True)
class Reference:
    path: Path
    name: str

    def __str__(self) -> str:
        return f"{self.path.name}:{self.name}"


@dataclass(frozen=True)
class Code:
    """The source travels with the job, so every worker runs what was checked, whatever becomes of the file."""

    reference: Reference
    source: str

    @property
    def digest(self) -> str:
        """Comments and layout do not count."""
        return hashlib.sha256(ast.unparse(ast.parse(self.source)).encode()).hexdigest()[:12]

    @property
    def function(self) -> Callable[..., Any]:
        found: Callable[..., Any] = getattr(_module(self.reference.path, self.source), self.reference.name)
        return found

    def takes(self, count: int, *names: str) -> bool:
        """Whether the function can be called with that many arguments, and these by name."""
        try:
            inspect.signature(self.function).bind(*range(count), **dict.fromkeys(names))
        except TypeError:
            return False
        return True


@cache
def _module(path: Path, source: str) -> ModuleType:
    share_process()
    module = ModuleType(f"hpo_user_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up there
    sys.path.append(str(path.parent))  # so that it can import the files beside it
    with redirect_stdout(sys.stderr):
        exec(compile(source, path, "exec"), module.__dict__)
    return module


def read_code(reference: Reference, key: Key, part_of: Callable[[str], str] = str) -> Code:
    """Runs the file, or a part of it, to see that it has the function."""
    try:
        code = Code(reference, part_of(importlib.util.decode_source(reference.path.read_bytes())))
        names = vars(_module(reference.path, code.source))
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # the user's file may raise anything
        raise InputError(f"cannot load {reference.path}: {type(error).__name__}: {error}", key) from None
    if not callable(names.get(reference.name)):
        functions = [name for name, value in names.items() if inspect.isfunction(value)]
        hint = suggestion(reference.name, functions) if functions else "Define it."
        raise InputError(f"{reference.path.name} has no function {reference.name!r}. {hint}", key)
    return code
