"""`hpo check`: what a run would do, with nothing written."""

from dataclasses import dataclass

import numpy as np

from hpo_cli.config.load import LoadedConfig
from hpo_cli.config.space_syntax import declarations_of
from hpo_cli.data.table import Table
from hpo_cli.errors import counted, listing
from hpo_cli.search.resources import worker_count, workers_that_fit
from hpo_cli.storage.study import open_study, study_names
from hpo_cli.workflow.description import describe_plan
from hpo_cli.workflow.identity import NEW_STUDY, identity_of_plan, require_same
from hpo_cli.workflow.plan import plan_for, points_to_start_from
from hpo_cli.workflow.table_setup import Setup


@dataclass(frozen=True)
class Checked:
    lines: list[str]
    columns: list[tuple[str, str, int, str]]  # name, type, missing values, and levels or range
    spaces: dict[str, dict[str, object]]  # by family
    warnings: list[str]


def check(loaded: LoadedConfig) -> Checked:
    config, notices = loaded.config, list[str]()
    plan = plan_for(config, loaded.address, notices)
    workers = worker_count(config, notices)
    if isinstance(plan.subject, Setup):
        workers = workers_that_fit(config, workers, plan.subject.table, notices)
    if config.name in study_names(loaded.address):
        with open_study(loaded.address, config.name) as study:
            require_same(study, identity_of_plan(plan), NEW_STUDY)
            space, action = study.space, f"continue the study, which has {counted(len(study.finished), 'trial')},"
    else:
        points_to_start_from(plan, notices)
        space, action = plan.space, "start a new study"
    setups = [plan.subject] if isinstance(plan.subject, Setup) else []
    lines = [
        *(f"File: {setup.form}." for setup in setups),
        *describe_plan(plan, workers),
        *notices,
        f"A run would {action} in {config.folder if config.storage is None else loaded.address}.",
    ]
    spaces = {family: declarations_of(own) for family, own in space.families.items()}
    return Checked(lines, _columns(setups[0].table) if setups else [], spaces, [each.text for each in plan.findings])


def _columns(table: Table) -> list[tuple[str, str, int, str]]:
    rows = []
    for column, values in table.by_column():
        if column.kind == "category":
            levels = listing((repr(each[:24]) for each in column.levels), 5)
            detail = f"{counted(len(column.levels), 'level')}: {levels}"
        else:
            detail = " to ".join(
                map(column.spelled, column.span or (float(np.nanmin(values)), float(np.nanmax(values))))
            )
        rows.append((column.name, str(column.kind), int(np.isnan(values).sum()), detail))
    return rows
