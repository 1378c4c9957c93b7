"""`hpo check`: what a run would do, with nothing written, and none of the user's code run."""

from dataclasses import dataclass

import numpy as np

from hpo_cli.commands.plan import describe_plan, own_code_of, plan_without_running, points_to_start_from
from hpo_cli.commands.reproducing import describe_order
from hpo_cli.config.code import Reference
from hpo_cli.config.load import LoadedConfig
from hpo_cli.data.table import Table
from hpo_cli.errors import counted, listing
from hpo_cli.study.declaration import declared_families
from hpo_cli.study.identity import NEW_STUDY, require_same
from hpo_cli.study.study import open_study, study_names
from hpo_cli.workers.resources import worker_count, workers_that_fit


@dataclass(frozen=True)
class Checked:
    lines: list[str]
    columns: list[tuple[str, str, int, str]]  # name, type, missing values, and levels or range
    spaces: dict[str, dict[str, object]]  # by family
    warnings: list[str]


def check(loaded: LoadedConfig) -> Checked:
    config, notices = loaded.config, list[str]()
    plan = plan_without_running(config, loaded.address, notices)
    workers = worker_count(config, notices)
    if plan.setup is not None:
        workers = workers_that_fit(config, workers, plan.setup, notices)
    if config.name in study_names(loaded.address):
        with open_study(loaded.address, config.name) as study:
            require_same(study, plan.objective.settings().identity, NEW_STUDY)
            space, action = study.space, f"continue the study, which has {counted(len(study.finished), 'trial')},"
            order = describe_order(plan, study, workers)
    else:
        points_to_start_from(plan, notices)
        space, action = plan.objective.space, "start a new study"
        order = describe_order(plan, None, workers)
    lines = [
        *([f"File: {plan.setup.form}."] if plan.setup else []),
        *describe_plan(plan, workers),
        order,
        *notices,
        *map(_not_checked, own_code_of(config).values()),
        f"A run would {action} in {config.folder if config.storage is None else loaded.address}.",
    ]
    warnings = [finding.text for finding in plan.objective.findings]
    return Checked(lines, _columns(plan.setup.table) if plan.setup else [], declared_families(space), warnings)


def _not_checked(reference: Reference) -> str:
    return (
        f"This check did not run {reference.path.name}, so it cannot tell whether its imports work, "
        f"or whether {reference.name} gives a score. hpo run does run it."
    )


def _columns(table: Table) -> list[tuple[str, str, int, str]]:
    rows = []
    for column, values in table.by_column():
        if column.kind == "category":
            levels = listing((repr(level[:24]) for level in column.levels), 5)
            detail = f"{counted(len(column.levels), 'level')}: {levels}"
        else:
            detail = " to ".join(
                map(column.spelled, column.span or (float(np.nanmin(values)), float(np.nanmax(values))))
            )
        rows.append((column.name, str(column.kind), int(np.isnan(values).sum()), detail))
    return rows
