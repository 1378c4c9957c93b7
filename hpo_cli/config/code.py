"""The user's own Python function, which a config names as `file.py:name`."""

import ast
import inspect
import math
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass, field
from functools import cache
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any

from hpo_cli.config.reach import short_digest, source_of
from hpo_cli.errors import InputError, Key, suggestion
from hpo_cli.files import write_text
from hpo_cli.lean_import import share_process


@dataclass(frozen=True)
class Reference:
    path: Path
    name: str
    may_run: bool = field(default=True, compare=False)  # otherwise its file is only parsed

    def __str__(self) -> str:
        return f"{self.path.name}:{self.name}"


@dataclass(frozen=True)
class Code:
    """The user's function, with the source of its file.

    The source travels with the job, so every worker runs what was checked, whatever becomes of the file.
    """

    reference: Reference
    source: str
    seed: int | None = None  # of the global generators while the file runs, so that all workers make the same data

    @property
    def digest(self) -> str:
        """A short hash of the source, in which comments and layout do not count."""
        return short_digest(ast.unparse(ast.parse(self.source)))

    @property
    def function(self) -> Callable[..., Any]:
        """The user's function. Where the file may not run, a stand-in that gives no score."""
        if not self.reference.may_run:
            return lambda *_, **__: math.nan
        function: Callable[..., Any] = getattr(self.module, self.reference.name)
        return function

    @property
    def module(self) -> ModuleType:
        return load_module(self.reference.path, self.source, self.seed)

    def share_with_children(self, folder: Path) -> None:
        """Lets the processes that the code starts import it, as they must to be sent its functions."""
        call = f"load_module(Path({str(self.reference.path)!r}), {self.source!r}, {self.seed})"
        stub = f"from pathlib import Path\nfrom {__name__} import load_module\n{call}\n"
        write_text(folder / f"{self.module.__name__}.py", stub)
        sys.path.append(str(folder))

    def takes(self, count: int, *names: str) -> bool:
        """Whether the function can be called with that many arguments, and these by name.

        Where only running the file could tell, and it may not run, the function is taken to fit."""
        try:
            if self.reference.may_run:
                signature: inspect.Signature | None = inspect.signature(self.function)
            else:
                signature = Outline(self.source).signature_of(self.reference.name)
            if signature is not None:
                signature.bind(*range(count), **dict.fromkeys(names))
        except TypeError:
            return False
        return True


class Outline:
    """What a file's text shows of the names that it defines, without being run."""

    def __init__(self, source: str) -> None:
        tree = ast.parse(source)
        self.functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        self._bindings = Counter(map(_name_bound_by, ast.walk(tree)))

    def may_define(self, name: str) -> bool:
        return name in self._bindings or "*" in self._bindings

    def signature_of(self, name: str) -> inspect.Signature | None:
        """Gives a plain function's signature, or None if a decorator or another statement may change it."""
        function = self.functions.get(name)
        if function is None or function.decorator_list or self._bindings[name] > 1:
            return None
        given = function.args
        kinds = [
            (given.posonlyargs, Parameter.POSITIONAL_ONLY),
            (given.args, Parameter.POSITIONAL_OR_KEYWORD),
            ([given.vararg] if given.vararg else [], Parameter.VAR_POSITIONAL),
            (given.kwonlyargs, Parameter.KEYWORD_ONLY),
            ([given.kwarg] if given.kwarg else [], Parameter.VAR_KEYWORD),
        ]
        defaults = dict(zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False))
        defaults |= {
            keyword: value for keyword, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if value
        }
        return inspect.Signature(
            [
                Parameter(argument.arg, kind, default=defaults.get(argument, Parameter.empty))
                for arguments, kind in kinds
                for argument in arguments
            ]
        )


def _name_bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return node.name
    if isinstance(node, ast.alias):
        return node.asname or node.name
    return node.id if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else None


@cache
def load_module(path: Path, source: str, seed: int | None) -> ModuleType:
    from hpo_cli.generators import seeded_apart  # NumPy is slow to import

    share_process()
    module = ModuleType(f"hpo_user_{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pickle look a class's module up there
    sys.path.append(str(path.parent))  # so that it can import the files beside it
    arguments = sys.argv
    sys.argv = [str(path)]  # a file that parses its arguments must not get hpo's
    try:
        with redirect_stdout(sys.stderr), nullcontext() if seed is None else seeded_apart(seed):
            exec(compile(source, path, "exec"), module.__dict__)
    finally:
        sys.argv = arguments
    return module


def read_code(reference: Reference, key: Key, seed: int | None = None, part_of: Callable[[str], str] = str) -> Code:
    """Gives the file, or a part of it, once it is seen to have the function. That runs it, if it may run."""
    try:
        code = Code(reference, part_of(source_of(reference.path)), seed)
        if reference.may_run:
            names = vars(code.module)
            is_defined = callable(names.get(reference.name))
            functions = [name for name, value in names.items() if inspect.isfunction(value)]
        else:
            compile(code.source, reference.path, "exec")  # finds errors that parsing lets through, and runs nothing
            outline = Outline(code.source)
            is_defined = outline.may_define(reference.name)
            functions = list(outline.functions)
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # the user's file may raise anything
        raise InputError(f"cannot load {reference.path}: {type(error).__name__}: {error}", key) from None
    if not is_defined:
        hint = suggestion(reference.name, functions) if functions else "Define it."
        raise InputError(f"{reference.path.name} has no function {reference.name!r}. {hint}", key)
    return code
