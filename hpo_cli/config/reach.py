"""Which of the user's code can run, as far as its text shows. Nothing is run to find out."""

import ast
import hashlib
import importlib.util
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

_BY_ANY_NAME = {"getattr", "globals", "locals", "vars", "eval", "exec"}  # with these, any function may be called
_LONGEST_TRACEBACK = 20_000
_IMPORTERS = {"import_module", "__import__"}


@cache
def _library_folders() -> tuple[Path, ...]:
    folders = [*map(sysconfig.get_path, ("stdlib", "platstdlib")), *site.getsitepackages(), site.getusersitepackages()]
    return Path(__file__).resolve().parents[1], *(Path(folder).resolve() for folder in folders)


@cache
def is_users(file: str | Path) -> bool:
    """Whether a file is neither Python's, nor an installed library's, nor hpo's."""
    return not str(file).startswith("<frozen") and not any(map(Path(file).resolve().is_relative_to, _library_folders()))


def users_frames(error: BaseException) -> TracebackType | None:
    """An error's traceback, from the user's own first frame on."""
    frames = error.__traceback__
    while frames is not None and not is_users(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    return frames


def traceback_of(error: BaseException) -> str:
    return "".join(traceback.format_exception(type(error), error, users_frames(error)))[-_LONGEST_TRACEBACK:]


def short_digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode(errors="replace") if isinstance(content, str) else content).hexdigest()[:12]


def source_of(path: Path) -> str:
    return importlib.util.decode_source(path.read_bytes())


def is_main_guard(statement: ast.stmt) -> bool:
    guards = ("__name__ == '__main__'", "'__main__' == __name__")
    return isinstance(statement, ast.If) and ast.unparse(statement.test) in guards


def as_imported(statements: Iterable[ast.stmt]) -> list[ast.stmt]:
    """The statements that run when their file is imported."""
    parts = (one.orelse if isinstance(one, ast.If) and is_main_guard(one) else [one] for one in statements)
    return [statement for part in parts for statement in part]


def nodes_in(trees: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (node for tree in trees for node in ast.walk(tree))


def names_in(trees: Iterable[ast.AST]) -> set[str]:
    fields = {ast.Name: "id", ast.Attribute: "attr", ast.alias: "name", ast.Constant: "value"}
    named = (getattr(node, fields[type(node)]) for node in nodes_in(trees) if type(node) in fields)
    return {name for name in named if isinstance(name, str)}


def _may_run(statement: ast.stmt, names: set[str]) -> bool:
    """All but a plain function that nothing names."""
    if not isinstance(statement, ast.FunctionDef) or statement.decorator_list or names & _BY_ANY_NAME:
        return True
    return statement.name in names or statement.name.startswith("__")


class Reached(NamedTuple):
    label: str  # the file's name, which is the same on any machine
    digest: str


def reached_digests(path: Path, source: str, function: str | None = None) -> dict[str, str]:
    return dict(reached_code(path, source, function).values())


def reached_code(path: Path, source: str, function: str | None, root: Path | None = None) -> dict[Path, Reached]:
    """Digests of the code that can run, in a file and in the user's modules that it imports, perhaps from `root`.

    The file is imported for its `function`, or without one it runs as a script. Comments and layout do not count."""
    body = ast.parse(source).body
    bodies = {path: body if function is None else as_imported(body)}
    labels = {path: path.name}
    names = {function or ""}
    reached: dict[Path, list[ast.stmt]] = {}
    while (now := {file: [one for one in body if _may_run(one, names)] for file, body in bodies.items()}) != reached:
        reached = now
        names |= names_in(statement for statements in reached.values() for statement in statements)
        roots = [root or path.parent, *_added_to_the_path(path.parent, names), *map(Path, sys.path)]
        for importer, statements in reached.items():
            for label, file in _imported_by(importer, statements, roots):
                if file not in bodies and is_users(file):
                    with suppress(OSError, SyntaxError, ValueError):  # importing it will say what is wrong
                        bodies[file] = as_imported(ast.parse(source_of(file)).body)
                        labels[file] = label
    texts = {file: ast.unparse(ast.Module(body, [])) for file, body in reached.items()}
    texts[path] += function or ""
    return {file: Reached(labels[file], short_digest(text)) for file, text in texts.items()}


def _added_to_the_path(folder: Path, names: set[str]) -> list[Path]:
    """Where code touches `sys.path`, any folder that it names may hold its modules."""
    return [folder / name for name in sorted(names) if len(name) < 100] if {"sys", "path"} <= names else []


def _imported_by(importer: Path, statements: list[ast.stmt], roots: list[Path]) -> Iterator[tuple[str, Path]]:
    wanted = set[tuple[int, str]]()  # how many packages up, and the dotted name
    for node in nodes_in(statements):
        if isinstance(node, ast.Import):
            wanted.update((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            wanted.update((node.level, f"{node.module or ''}.{alias.name}".lstrip(".")) for alias in node.names)
        elif isinstance(node, ast.Call) and names_in([node.func]) & _IMPORTERS:
            wanted.update((0, name) for name in names_in(node.args[:1]))
    for level, name in sorted(wanted):
        parts = name.split(".")
        places = list(importer.parents)[level - 1 : level] if level else roots
        for stem in ("/".join(parts[:count]) for count in range(1, len(parts) + 1)):
            files = ((label, place / label) for place in places for label in (f"{stem}/__init__.py", f"{stem}.py"))
            with suppress(OSError):
                label, file = next(((label, file) for label, file in files if file.is_file()), ("", None))
                if file is not None:
                    yield f"{file.parent.name}/{label}" if level else label, file.absolute()
