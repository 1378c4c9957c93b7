"""`hpo check`: what a run would do, with nothing written, and none of the user's code run."""

from dataclasses import dataclass

from hpo_cli.commands.first_points import points_to_start_from
from hpo_cli.commands.plan import describe_plan, objective_for, own_code_of, without_running
from hpo_cli.commands.reproducing import describe_order
from hpo_cli.config.code import Reference
from hpo_cli.config.load import LoadedConfig
from hpo_cli.errors import counted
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
    config = loaded.config
    notices = list[str]()
    objective = objective_for(without_running(config), loaded.address, notices)
    workers = worker_count(config, notices)
    if extra := objective.footprint.bytes:
        workers = workers_that_fit(config, workers, extra, notices)
    if config.name in study_names(loaded.address):
        with open_study(loaded.address, config.name) as study:
            require_same(study, objective.settings().identity, NEW_STUDY)
            space = study.space
            action = f"continue the study, which has {counted(len(study.finished), 'trial')},"
            order = describe_order(objective, study, workers)
    else:
        points_to_start_from(objective, notices)
        space = objective.space
        action = "start a new study"
        order = describe_order(objective, None, workers)
    reading, columns = objective.describe_reading()
    lines = [
        *reading,
        *describe_plan(objective, workers),
        order,
        *notices,
        *map(_not_checked, own_code_of(config).values()),
        *(["This check did not run the command."] if config.command else ()),
        f"A run would {action} in {config.folder if config.storage is None else loaded.address}.",
    ]
    warnings = [finding.text for finding in objective.findings]
    return Checked(lines, columns, declared_families(space), warnings)


def _not_checked(reference: Reference) -> str:
    return (
        f"This check did not run {reference.path.name}, so it cannot tell whether its imports work, "
        f"or whether {reference.name} gives a score. hpo run does run it."
    )
