"""What must stay the same for a study's trials to be comparable, and what has changed."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from hpo_cli.config.code import Code
from hpo_cli.config.config import Config
from hpo_cli.config.space_syntax import declaration_of, declarations_of, inline, parse_parameter
from hpo_cli.data.fingerprint import fingerprint_of_folds, fingerprint_of_table
from hpo_cli.errors import InputError, listing
from hpo_cli.metrics import METRICS
from hpo_cli.storage.settings import Objective, Settings, store_settings
from hpo_cli.storage.study import STRATEGY, Study
from hpo_cli.workflow.plan import Plan
from hpo_cli.workflow.table_setup import Setup

_CODE = "code"
NEW_STUDY = (
    "Undo the change to go on with it, or give the config another name to start a new study. "
    "With start_from naming the old config, the new study tries the old one's best trials first."
)


def identity_of_setup(setup: Setup) -> dict[str, Any]:
    problem, schema = setup.problem, setup.table.schema
    return {
        "table": fingerprint_of_table(setup.table),
        "task": problem.task,
        "positive": schema.target.classes[1].casefold() if problem.task == "binary" else None,
        "loss": problem.loss.model_dump(exclude_none=True),
        "metric": problem.metric,
        "monotone": {name: way for name, way in zip(schema.features, problem.monotone, strict=False) if way},
        "seed": problem.seed,
        "folds": {"kind": setup.folds.description, "rows": fingerprint_of_folds(setup.folds)},
    }


def identity_of_plan(plan: Plan) -> dict[str, Any]:
    """The space counts as it was declared, since what `auto` stands for is stored with the study."""
    config, subject = plan.config, plan.subject
    if isinstance(subject, Code):
        return {
            _CODE: subject.digest,
            "direction": config.direction,
            "seed": config.seed,
            "space": _as_declared(config.space),
        }
    own_metric, columns = subject.problem.own_metric, subject.table.schema.columns
    return identity_of_setup(subject) | {
        "space": {family: _as_declared(declared) for family, declared in config.space.items()},
        "pruner.by": plan.axis,
        "select_features": config.select_features or None,
        "keep": [columns[index].name for index in subject.keep] or None,
        "pareto": config.pareto or None,
        "direction": config.direction,
        _CODE: own_metric and own_metric.code.digest,
    }


def _as_declared(declared: Any) -> dict[str, Any]:
    return {
        name: "auto"
        if (name, str(given).lower()) == ("base", "auto")
        else declaration_of(parse_parameter(name, given, ()))
        for name, given in (declared if isinstance(declared, Mapping) else {"base": declared}).items()
    }


def settings_of(plan: Plan) -> Settings:
    config, subject, identity = plan.config, plan.subject, identity_of_plan(plan)
    spaces = {family: declarations_of(space) for family, space in plan.space.families.items()}
    if isinstance(subject, Code):
        return Settings(identity, (Objective("score", config.direction == "maximize"),), spaces)
    problem = subject.problem
    others = (Objective(name, name in METRICS and METRICS[name].maximize) for name in config.pareto[1:])
    objectives = (Objective(problem.metric, problem.scorer.metric.maximize), *others)
    return Settings(identity, objectives, spaces, problem.loss, subject.folds.description, config.select_features)


def require_same(study: Study, identity: dict[str, Any], way_on: str) -> None:
    """A key that is not stored counts as not set."""
    then, now = study.settings.identity, json.loads(json.dumps(identity))
    if ("table" in then) != ("table" in now):
        changes = [f"it tunes {'models of a table' if 'table' in then else 'a function'}"]
    else:
        changes = list(_table_changes(then["table"], now["table"])) if "table" in now else []
        for key in [key for key in now if key not in ("table", "folds", _CODE)]:
            changes += _changes(key, then.get(key), now[key])
        # Code that has given no score yet may be mended.
        if study.finished and now.get(_CODE) not in (None, then.get(_CODE)):
            changes.append("the code in its Python file has changed")
        if "folds" in now and then["folds"]["kind"] != now["folds"]["kind"]:
            changes.append(f"the folds were {then['folds']['kind']}, and are now {now['folds']['kind']}")
        elif not changes and then.get("folds") != now.get("folds"):
            changes.append("the folds hold other rows")
    _refuse(study, changes, way_on)


def adopt(study: Study, plan: Plan) -> None:
    """Refuses a plan that differs from the study's, and records mended code."""
    identity = identity_of_plan(plan)

    def check_and_record() -> None:
        require_same(study, identity, NEW_STUDY)
        if identity[_CODE] != study.settings.identity.get(_CODE):
            store_settings(study.ledger, replace(study.settings, identity=identity))

    study.ledger.write(check_and_record)


def strategy_of(config: Config) -> dict[str, Any]:
    """A run may change this, and a worker must follow it."""
    return config.model_dump(mode="json", include={"sampler", "pruner"})


def require_same_strategy(study: Study, config: Config) -> None:
    now = strategy_of(config)
    then = study.ledger.settle(STRATEGY, now)
    changes = [change for key in now for change in _changes(key, then[key], now[key])]
    _refuse(study, changes, "A worker needs the config of the study's last run.")


def _refuse(study: Study, changes: list[str], way_on: str) -> None:
    if changes:
        lines = "".join(f"\n  - {change}" for change in changes[:12])
        raise InputError(f"The study {study.name!r} was started with other settings:{lines}\n{way_on}")


def _changes(path: str, then: Any, now: Any) -> Iterator[str]:
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from _changes(f"{path}.{key}", then.get(key), now.get(key))
    elif then != now:
        was, is_now = ("not set" if value is None else inline(value) for value in (then, now))
        yield f"{path} was {was}, and is now {is_now}"


def _table_changes(then: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    old, new = then["features"], now["features"]
    if gone := [repr(name) for name in old if name not in new]:
        yield f"the table no longer has the features {listing(gone)}"
    if added := [repr(name) for name in new if name not in old]:
        yield f"the table has the new features {listing(added)}"
    if not gone and not added and list(old) != list(new):
        yield "the table's columns are in another order"
    if then["rows"] != now["rows"]:
        yield f"the table had {then['rows']:,} rows, and now has {now['rows']:,}"
        return
    changed = [repr(name) for name in old if name in new and old[name] != new[name]]
    changed += [f"the {role}" for role in ("target", "weight", "exposure") if then.get(role) != now.get(role)]
    if changed:
        yield f"the table's values have changed in {listing(changed)}"
