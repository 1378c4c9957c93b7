"""An `objective` may sit in a script that runs a study of its own. That part is not run, so it must be seen to add
nothing to the problem."""

import ast
import copy
from collections.abc import Iterable, Iterator

from hpo_cli.config.config import Config
from hpo_cli.config.reach import as_imported, is_main_guard, names_in, nodes_in

_OPENING = {"create_study", "load_study", "delete_study"}
_LOOKING = {"print", "len", "debug", "info", "warning"}
_DELETING = {"remove", "unlink", "rmtree"}
# What a script may give its study, and the key by which a config decides that in its place.
_DECIDED_BY = {"sampler": "sampler", "pruner": "pruner", "enqueue_trial": "enqueue"}
_BEYOND_A_CONFIG = {"callbacks", "constraints_func", "add_trial", "add_trials", "ask", "PartialFixedSampler"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _calls(trees: Iterable[ast.AST]) -> list[tuple[str, ast.Call]]:
    calls = (node for node in nodes_in(trees) if isinstance(node, ast.Call))
    return [(getattr(call.func, "attr", getattr(call.func, "id", "")), call) for call in calls]


def _variables(tree: ast.AST, only_set: bool = False) -> set[str]:
    """The module's variables that a statement names."""
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    stored = {name.id for name in names if not isinstance(name.ctx, ast.Load)}
    named = stored if only_set else {name.id for name in names}
    if not isinstance(tree, _DEFINITIONS):
        defined = {
            getattr(node, "asname", None) or node.name for node in nodes if isinstance(node, (*_DEFINITIONS, ast.alias))
        }
        return named | (defined if only_set else set())
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return named - ((stored | {node.arg for node in nodes if isinstance(node, ast.arg)}) - declared)


class ScriptText:
    def __init__(self, source: str, objective: str) -> None:
        body = ast.parse(source).body
        self._objective = objective
        self._definitions = {one.name: one for one in body if isinstance(one, _DEFINITIONS)}
        opens = (at for at, one in enumerate(body) if not is_main_guard(one) and self._opens_a_study(one))
        end = next(opens, len(body))
        self.last_line = body[end].lineno - 1 if end < len(body) else None  # that is run, if not all are
        self.source = "\n".join(source.split("\n")[: self.last_line])
        self._run = as_imported(body[:end])
        self._skipped = [
            inner
            for at, one in enumerate(body)
            for inner in (one.body if isinstance(one, ast.If) and is_main_guard(one) else [one] * (at >= end))
        ]

    def _with_callees(self, trees: Iterable[ast.AST], but: str = "") -> list[ast.AST]:
        found = list(trees)
        for tree in found:  # which grows meanwhile
            named = (self._definitions.get(name) for name in sorted(_variables(tree) - {but}))
            found += [definition for definition in named if definition is not None and definition not in found]
        return found

    def _opens_a_study(self, statement: ast.stmt) -> bool:
        if isinstance(statement, _DEFINITIONS):
            return False
        called = [self._definitions[name] for name, _ in _calls([statement]) if name in self._definitions]
        return any(name in _OPENING for name, _ in _calls([statement, *self._with_callees(called)]))

    @property
    def defines_objective_too_late(self) -> bool:
        return (
            any(getattr(one, "name", None) == self._objective for one in self._skipped) and self.last_line is not None
        )

    @property
    def _own_calls(self) -> list[tuple[str, ast.Call]]:
        return _calls(self._with_callees(self._skipped, but=self._objective))

    @property
    def metric_names(self) -> list[str]:
        lists = (call.args[0] for name, call in self._own_calls if name == "set_metric_names" and call.args)
        return [str(one.value) for one in getattr(next(lists, None), "elts", ()) if isinstance(one, ast.Constant)]

    def doubts(self, config: Config) -> Iterator[str]:
        """Why the config may solve another problem than the script does."""
        calls = self._own_calls
        if not any(name in _OPENING or name == "optimize" for name, _ in calls):
            return
        for name, call in calls:
            where = f"line {call.lineno}"
            keywords = {keyword.arg: keyword.value for keyword in call.keywords}
            given = {name, *(keywords if name in (*_OPENING, "optimize") else keywords.keys() & {"constraints_func"})}
            yield from (f"{where} has {word}" for word in sorted(given & _BEYOND_A_CONFIG, key=str))
            for word, key in _DECIDED_BY.items():
                if word in given and not config.gives(key):
                    yield f"{where} has {word}, and the config has no {key}"
            if name == "optimize" and ast.unparse((call.args or [keywords.get("func", call)])[0]) != self._objective:
                yield f"{where} optimizes something other than {self._objective} itself"
            if name == "create_study" and (None in keywords or _directions(keywords) != list(config.direction)):
                yield f"the study of {where} is not plainly to {' and '.join(config.direction)}"
        yield from (f"{name} is set or used by the part that is not run" for name in self._shared_variables())
        at_import = _calls(one for one in self._run if not isinstance(one, _DEFINITIONS))
        yield from (f"line {call.lineno} deletes files" for name, call in at_import if _deletes(name, call))

    def _shared_variables(self) -> list[str]:
        """What the objective reads, and the script may change before its last search begins."""
        searches = [at for at, one in enumerate(self._skipped) if self._searches(one)]
        before = self._with_callees(self._skipped[: max(searches, default=-1) + 1], but=self._objective)
        assignments = [one for one in self._run if isinstance(one, ast.Assign | ast.AnnAssign)]
        making = [one for one in assignments if self._objective in _variables(one, only_set=True)]
        read = _in_any(self._with_callees([ast.Name(self._objective, ast.Load()), *making]))
        changeable = _in_any((one for one in assignments if _may_be_changed(one.value)), only_set=True)
        used = _in_any(_WithoutLooking().visit(copy.deepcopy(one)) for one in before) & changeable
        imported = {node.asname or node.name for node in nodes_in(self._run) if isinstance(node, ast.alias)}
        parts = (node for node in nodes_in(before) if isinstance(node, ast.Attribute | ast.Subscript))
        altered = _in_any(part.value for part in parts if not isinstance(part.ctx, ast.Load)) & _in_any(before)
        return sorted(read & ((_in_any(before, only_set=True) - imported) | altered | used) - {self._objective})

    def _searches(self, statement: ast.stmt) -> bool:
        return any(name == "optimize" for name, _ in _calls(self._with_callees([statement], but=self._objective)))


def _in_any(trees: Iterable[ast.AST], only_set: bool = False) -> set[str]:
    return {name for tree in trees for name in _variables(tree, only_set)}


def _may_be_changed(value: ast.expr | None) -> bool:
    return not isinstance(value, ast.Constant) and "getLogger" not in names_in([value] if value else [])


class _WithoutLooking(ast.NodeTransformer):
    """Takes out the calls that only look at their arguments."""

    def visit_Call(self, call: ast.Call) -> ast.AST:
        name, _ = _calls([call])[0]
        return ast.Constant(None) if name in _LOOKING else self.generic_visit(call)


def _deletes(name: str, call: ast.Call) -> bool:
    """A list's remove deletes no file."""
    return name in _DELETING and (name != "remove" or ast.unparse(call.func) in ("os.remove", "remove"))


def _directions(keywords: dict[str | None, ast.expr]) -> list[str]:
    given = keywords.get("direction") or keywords.get("directions") or ast.Constant("minimize")
    return [ast.unparse(one).strip("'").rpartition(".")[2].lower() for one in getattr(given, "elts", [given])]
