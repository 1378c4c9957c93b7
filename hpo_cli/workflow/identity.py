"""What must stay the same for a study's trials to be comparable, and what has changed."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from hpo_cli.config.space_syntax import declaration_of, declarations_of, inline, parse_parameter
from hpo_cli.data.fingerprint import fingerprint_of_folds, fingerprint_of_table
from hpo_cli.errors import InputError, listing
from hpo_cli.storage.study import Settings, Study
from hpo_cli.workflow.plan import Plan, Setup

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
    declared = plan.config.space[plan.family.name]
    space = {
        name: "auto" if name == "base" else declaration_of(parse_parameter(name, given, ()))
        for name, given in (declared if isinstance(declared, Mapping) else {"base": declared}).items()
    }
    return identity_of_setup(plan.setup) | {"space": {plan.family.name: space}, "pruner.by": plan.axis}


def settings_of(plan: Plan) -> Settings:
    problem, folds = plan.setup.problem, plan.setup.folds
    space = declarations_of(plan.space)
    return Settings(identity_of_plan(plan), problem.metric, problem.loss, folds.description, plan.family.name, space)


def require_same(study: Study, identity: dict[str, Any], way_on: str) -> None:
    then, now = study.settings.identity, json.loads(json.dumps(identity))
    changes = list(_table_changes(then["table"], now["table"]))
    for key in [key for key in now if key not in ("table", "folds")]:
        changes += _changes(key, then[key], now[key])
    if then["folds"]["kind"] != now["folds"]["kind"]:
        changes.append(f"the folds were {then['folds']['kind']}, and are now {now['folds']['kind']}")
    elif not changes and then["folds"] != now["folds"]:
        changes.append("the folds hold other rows")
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
