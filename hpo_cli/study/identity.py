"""What must stay the same for a study's trials to be comparable, and what has changed."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hpo_cli.config.config import Config
from hpo_cli.data.fingerprint import fingerprint_of_folds, fingerprint_of_table
from hpo_cli.data.schema import Schema
from hpo_cli.errors import listing
from hpo_cli.metrics import METRICS
from hpo_cli.problem import Choices, Problem
from hpo_cli.study.declaration import differences, refuse_changes
from hpo_cli.study.settings import Settings, store_settings
from hpo_cli.study.study import STRATEGY, Study

CODE = "code"  # of the one file that a config names
REACHED = "reached"  # of the code that can run, by file. Where a study has this, it goes before the other
IN_OPTUNA = "in_optuna"  # marks the record of a study that Optuna's own loop runs, for a script or `optimize`
NEW_STUDY = (
    "Undo the change to go on with it, or start anew with hpo run --restart, which sets it aside under another name "
    "and tries its best trials first. To keep both, give the config another name and start_from."
)


def identity_of(problem: Problem) -> dict[str, Any]:
    """What may not change in a table's problem while its study goes on."""
    schema = problem.schema
    ranks_by_labels = any(METRICS[name].labels for name in (problem.metric, *problem.objectives) if name in METRICS)
    costs = problem.decision.costs
    with_group = problem.seen and fingerprint_of_table(problem.seen.table)["features"][problem.choices.group]
    return {
        "table": fingerprint_of_table(problem.table),
        "task": problem.task,
        "positive": schema.target.classes[1].casefold() if problem.task == "binary" else None,
        "loss": problem.loss.model_dump(exclude_none=True),
        "metric": problem.metric,
        "monotone": {name: way for name, way in zip(schema.features, problem.monotone, strict=False) if way},
        # Other metrics do not depend on the cut, which is then free to change.
        "threshold": problem.decision.threshold if ranks_by_labels else None,
        "costs": vars(costs) if costs and ranks_by_labels else None,
        "seed": problem.seed,
        "the second search's group": with_group,
        "folds": {"kind": problem.folds.description, "rows": fingerprint_of_folds(problem.folds)},
    }


def tunes_a_table(study: Study) -> bool:
    return "table" in study.settings.identity


def stored_reading(study: Study | None) -> tuple[Schema, Choices] | None:
    """How the study reads its table, if there is a study and it has one."""
    return (study.schema, study.settings.choices) if study is not None and tunes_a_table(study) else None


def require_same(study: Study, identity: dict[str, Any], way_on: str) -> None:
    refuse_changes(study.name, changes_from(study, identity), way_on)


def changes_from(study: Study, identity: dict[str, Any], with_values: bool = True) -> list[str]:
    """A key that is not stored counts as not set. Without `with_values`, a table may have gained or changed rows."""
    then = study.settings.identity
    now = json.loads(json.dumps(identity))
    if IN_OPTUNA in then:
        changes = ["it is the record of a script, or of hpo_cli.optimize"]
    elif ("table" in then) != ("table" in now):
        changes = [f"it tunes {'models of a table' if 'table' in then else 'a function'}"]
    else:
        changes = list(_table_changes(then["table"], now["table"], with_values)) if "table" in now else []
        for key in [key for key in now if key not in ("table", "folds", CODE, REACHED)]:
            changes += differences(key, then.get(key), now[key])
        # Code that has given no score yet may be mended.
        if study.has_own_scores:
            changes += _code_changes(then, now)
        if "folds" in now and then["folds"]["kind"] != now["folds"]["kind"]:
            changes.append(f"the folds were {then['folds']['kind']}, and are now {now['folds']['kind']}")
        elif with_values and not changes and then.get("folds") != now.get("folds"):
            changes.append("the folds hold other rows")
    return changes


def _code_changes(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    if REACHED not in then:
        return ["the code in its Python file has changed"] * (now.get(CODE) not in (None, then.get(CODE)))
    # A module that another machine has installed, and so does not list, is no change.
    shared = [name for name in then[REACHED] if name in now[REACHED]]
    edited = [name for name in shared if then[REACHED][name] != now[REACHED][name]]
    if next(iter(now[REACHED])) not in shared and now[CODE] != then[CODE]:  # the file has another name
        edited.append(next(iter(now[REACHED])))
    return [f"the code in {name} has changed" for name in edited]


def adopt(study: Study, settings: Settings) -> None:
    """Refuses settings that differ from the study's, and records mended code and edits that change nothing."""
    identity = settings.identity

    def check_and_record() -> Settings:
        require_same(study, identity, NEW_STUDY)
        refuse_changes(study.name, list(_changed_choices(study.settings, settings)), NEW_STUDY)
        # Without a declaration, a study keeps its choices under any spelling of its config.
        then = study.settings
        declared = then.declared and settings.declared
        if any(identity.get(key) != then.identity.get(key) for key in (CODE, REACHED)) or declared != then.declared:
            store_settings(study.ledger, adopted := replace(study.settings, identity=identity, declared=declared))
            return adopted
        return study.settings

    study.settings = study.ledger.write(check_and_record)


def _changed_choices(then: Settings, now: Settings) -> Iterator[str]:
    """What the identity does not hold. An edited config gets new choices, which must score as the study's do."""
    if then.declared is not None and now.declared is not None:
        yield from differences(
            "allow_negative", then.declared.get("allow_negative"), now.declared.get("allow_negative")
        )
    metric = METRICS.get(now.metric)
    has_thresholds = now.identity.get("task") == "multiclass" and metric and metric.threshold_merit
    if then.choices.conventions != now.choices.conventions and (has_thresholds or (metric and metric.queries)):
        yield f"an earlier release defined {now.metric} otherwise, and that holds only for the config as it was written"


def strategy_of(config: Config) -> dict[str, Any]:
    """A run may change this, and a worker must follow it."""
    return config.model_dump(mode="json", include={"sampler", "pruner"})


def require_same_strategy(study: Study, config: Config) -> None:
    now = strategy_of(config)
    then = study.ledger.settle(STRATEGY, now)
    changes = [change for key in now for change in differences(key, then[key], now[key])]
    refuse_changes(study.name, changes, "A worker needs the config of the study's last run.")


def _table_changes(then: dict[str, Any], now: dict[str, Any], with_values: bool) -> Iterator[str]:
    old = then["features"]
    new = now["features"]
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
    changed += [f"the {role}" for role in ("target", "weight", "exposure", "query") if then.get(role) != now.get(role)]
    if changed:
        yield f"the table's values have changed in {listing(changed)}"
