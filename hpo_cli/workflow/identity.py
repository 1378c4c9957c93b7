"""What must stay the same for a study's trials to be comparable, and what has changed."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hpo_cli.config.code import Code
from hpo_cli.config.config import Config
from hpo_cli.config.space_syntax import declarations_of
from hpo_cli.data.fingerprint import fingerprint_of_folds, fingerprint_of_table
from hpo_cli.errors import listing
from hpo_cli.metrics import METRICS
from hpo_cli.storage.settings import Objective, Settings, store_settings
from hpo_cli.storage.study import STRATEGY, Study
from hpo_cli.workflow.declaration import declaration_of_config, declared_spaces, differences, refuse_changes
from hpo_cli.workflow.plan import Plan
from hpo_cli.workflow.table_setup import Setup

_CODE = "code"
NEW_STUDY = (
    "Undo the change to go on with it, or start anew with hpo run --restart, which sets it aside under another name "
    "and tries its best trials first. To keep both, give the config another name and start_from."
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
            "space": declared_spaces(config),
        }
    own_metric, columns = subject.problem.own_metric, subject.table.schema.columns
    return identity_of_setup(subject) | {
        "space": declared_spaces(config),
        "pruner.by": plan.axis,
        "select_features": config.select_features or None,
        "keep": [columns[index].name for index in subject.keep] or None,
        "pareto": config.pareto or None,
        "direction": config.direction,
        _CODE: own_metric and own_metric.code.digest,
    }


def settings_of(plan: Plan) -> Settings:
    config, subject, identity = plan.config, plan.subject, identity_of_plan(plan)
    spaces = {family: declarations_of(space) for family, space in plan.space.families.items()}
    if isinstance(subject, Code):
        return Settings(
            identity,
            (Objective("score", config.direction == "maximize"),),
            spaces,
            declared=declaration_of_config(config),
        )
    problem = subject.problem
    others = (Objective(name, name in METRICS and METRICS[name].maximize) for name in config.pareto[1:])
    objectives = (Objective(problem.metric, problem.scorer.metric.maximize), *others)
    return Settings(
        identity,
        objectives,
        spaces,
        problem.loss,
        subject.folds.description,
        config.select_features,
        subject.choices,
        declaration_of_config(config),
    )


def require_same(study: Study, identity: dict[str, Any], way_on: str) -> None:
    refuse_changes(study.name, changes_from(study, identity), way_on)


def changes_from(study: Study, identity: dict[str, Any], with_values: bool = True) -> list[str]:
    """A key that is not stored counts as not set. Without `with_values`, a table may have gained or changed rows."""
    then, now = study.settings.identity, json.loads(json.dumps(identity))
    if ("table" in then) != ("table" in now):
        changes = [f"it tunes {'models of a table' if 'table' in then else 'a function'}"]
    else:
        changes = list(_table_changes(then["table"], now["table"], with_values)) if "table" in now else []
        for key in [key for key in now if key not in ("table", "folds", _CODE)]:
            changes += differences(key, then.get(key), now[key])
        # Code that has given no score yet may be mended.
        if study.finished and now.get(_CODE) not in (None, then.get(_CODE)):
            changes.append("the code in its Python file has changed")
        if "folds" in now and then["folds"]["kind"] != now["folds"]["kind"]:
            changes.append(f"the folds were {then['folds']['kind']}, and are now {now['folds']['kind']}")
        elif with_values and not changes and then.get("folds") != now.get("folds"):
            changes.append("the folds hold other rows")
    return changes


def adopt(study: Study, plan: Plan) -> None:
    """Refuses a plan that differs from the study's, and records mended code and edits that change nothing."""
    identity = identity_of_plan(plan)

    def check_and_record() -> None:
        require_same(study, identity, NEW_STUDY)
        # Without a declaration, a study keeps its choices under any spelling of its config.
        declared = study.settings.declared and declaration_of_config(plan.config)
        if (identity[_CODE], declared) != (study.settings.identity.get(_CODE), study.settings.declared):
            store_settings(study.ledger, replace(study.settings, identity=identity, declared=declared))

    study.ledger.write(check_and_record)


def strategy_of(config: Config) -> dict[str, Any]:
    """A run may change this, and a worker must follow it."""
    return config.model_dump(mode="json", include={"sampler", "pruner"})


def require_same_strategy(study: Study, config: Config) -> None:
    now = strategy_of(config)
    then = study.ledger.settle(STRATEGY, now)
    changes = [change for key in now for change in differences(key, then[key], now[key])]
    refuse_changes(study.name, changes, "A worker needs the config of the study's last run.")


def _table_changes(then: dict[str, Any], now: dict[str, Any], with_values: bool) -> Iterator[str]:
    old, new = then["features"], now["features"]
    if gone := [repr(name) for name in old if name not in new]:
        yield f"the table no longer has the features {listing(gone)}"
    if added := [repr(name) for name in new if name not in old]:
        yield f"the table has the new features {listing(added)}"
    if not gone and not added and list(old) != list(new):
        yield "the table's columns are in another order"
    if not with_values:
        return
    if then["rows"] != now["rows"]:
        yield f"the table had {then['rows']:,} rows, and now has {now['rows']:,}"
        return
    changed = [repr(name) for name in old if name in new and old[name] != new[name]]
    changed += [f"the {role}" for role in ("target", "weight", "exposure") if then.get(role) != now.get(role)]
    if changed:
        yield f"the table's values have changed in {listing(changed)}"
