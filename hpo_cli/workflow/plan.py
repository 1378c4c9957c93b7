"""Everything that can be settled and checked before a study is touched."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from typing import Any

from hpo_cli.config.address import OUTAGE_SECONDS, Address
from hpo_cli.config.code import Code, read_code
from hpo_cli.config.config import Config
from hpo_cli.config.joint_space import FUNCTION, JointSpace
from hpo_cli.config.load import load_config
from hpo_cli.config.space import Values
from hpo_cli.config.space_syntax import parse_space
from hpo_cli.config.strategies import Axis
from hpo_cli.data.advice import advise
from hpo_cli.data.findings import Finding
from hpo_cli.data.table import Table
from hpo_cli.errors import InputError, OutOfTimeError, counted
from hpo_cli.families import family_named
from hpo_cli.search.grid import grid_of
from hpo_cli.search.job import FunctionJob, Job, TableJob, last_moment
from hpo_cli.search.points import enqueued_points, point_if_it_fits, values_of
from hpo_cli.search.pruners import axis_of, check_for_function
from hpo_cli.search.resources import thread_count
from hpo_cli.search.samplers import check_sampler
from hpo_cli.storage.study import Study, open_study, study_names
from hpo_cli.workflow.declaration import declared_spaces
from hpo_cli.workflow.table_setup import Setup, make_setup, rows_for_the_verdict

_TRIALS_TO_START_FROM = 10
_LEAST_PLANNING_SECONDS = 0.5  # imports alone may outlast a timeout, and a small table should still get its study


@dataclass(frozen=True)
class Plan:
    config: Config
    subject: Setup | Code  # what is tuned: models of a table, or the user's function
    space: JointSpace
    grid_size: int | None = None
    enqueued: list[Values] = field(default_factory=list)
    test: Table | None = None
    axis: Axis | None = None
    findings: list[Finding] = field(default_factory=list)

    @property
    def trial_budget(self) -> int | None:
        limits = [self.config.trial_budget, self.grid_size]
        return min((limit for limit in limits if limit is not None), default=None)

    def job(self, address: Address, workers: int, started: float, has_final_fit: bool = True) -> Job:
        """The address must have answered once, since the job's workers will wait for it."""
        address, setup = replace(address, patience=OUTAGE_SECONDS), self.subject
        shared: dict[str, Any] = {"config": self.config, "address": address, "workers": workers, "started": started}
        if isinstance(setup, Code):
            return FunctionJob(code=setup, **shared)
        return TableJob(
            table=setup.table, folds=setup.folds, problem=setup.problem, test=self.test, keep=setup.keep,
            threads=thread_count(workers, setup.table.matrix.size), has_final_fit=has_final_fit, **shared,
        )  # fmt: skip


def in_time(planning: Callable[[], Plan], config: Config, started: float) -> Plan:
    """Reading a large table cannot look at the clock, so under a timeout it has a thread that can be left behind."""
    if config.timeout is None or config.data is None:
        return planning()
    planned = Future[Plan]()

    def plan() -> None:
        try:
            planned.set_result(planning())
        except BaseException as error:  # raised again in the caller's thread
            planned.set_exception(error)

    threading.Thread(target=plan, daemon=True).start()
    if not wait([planned], max(_LEAST_PLANNING_SECONDS, last_moment(started, config.timeout) - time.time())).done:
        raise OutOfTimeError(
            f"Reading and checking the table needs more than the timeout of {config.timeout:g} s, so nothing was "
            "tried and nothing has changed. Run it again with a longer timeout."
        )
    return planned.result()


def plan_for(config: Config, address: Address, notices: list[str]) -> Plan:
    """Under the choices of the config's study, if there is one."""
    if config.name not in study_names(address):
        return make_plan(config, notices)
    with open_study(address, config.name) as study:
        return make_plan(config, notices, study)


def make_plan(config: Config, notices: list[str], study: Study | None = None) -> Plan:
    if config.function is None:
        plan = _for_a_table(config, notices, study)
    else:
        plan = _for_a_function(config, read_code(config.function, ("function",)))
    grid = grid_of(config, plan.space)
    check_sampler(config, plan.space, notices)
    if grid and len(grid) > (config.trial_budget or len(grid)):
        notices.append(
            f"The grid has {len(grid):,} points, of which {config.trial_budget} are tried. Raise n_trials for all."
        )
    return replace(plan, grid_size=len(grid) if grid else None, enqueued=enqueued_points(config.enqueue, plan.space))


def _for_a_function(config: Config, code: Code) -> Plan:
    if not code.takes(1) and not code.takes(2):
        raise InputError(f"{code.reference} must take (params), or (params, report).", ("function",))
    check_for_function(config.pruner)
    return Plan(config, code, JointSpace({FUNCTION: parse_space(config.space, ("space",))}))


def _for_a_table(config: Config, notices: list[str], study: Study | None) -> Plan:
    if not config.space:
        raise InputError("the space is empty. Name a model family, as in space: {lightgbm: auto}.", ("space",))
    families = {name: family_named(name) for name in config.space}
    setup = make_setup(config, notices, study)
    if study is not None and study.settings.identity["space"] == declared_spaces(config):
        space = study.space  # what `auto` stood for, and what was allowed, when the study began
    else:
        space = JointSpace(
            {name: each.settle_space(config.space[name], setup.problem, notices) for name, each in families.items()}
        )
    findings = list(setup.choices.findings)
    named = {(finding.topic, finding.columns) for finding in findings}
    findings += [finding for finding in advise(setup.table) if (finding.topic, finding.columns) not in named]
    return Plan(
        config,
        setup,
        space,
        test=rows_for_the_verdict(config, setup, notices, findings),
        axis=axis_of(config.pruner, len(setup.folds.folds), space.is_mixed),
        findings=findings,
    )


def points_to_start_from(plan: Plan, notices: list[str]) -> list[Values]:
    if plan.config.start_from is None:
        return []
    try:
        other = load_config(plan.config.start_from)
        with other.document.locating_errors(), open_study(other.address, other.config.name) as study:
            return best_points_of(study, plan, notices)
    except InputError as error:
        raise InputError(str(error), ("start_from",)) from None


def best_points_of(study: Study, plan: Plan, notices: list[str]) -> list[Values]:
    best = (values_of(trial, study.space) for trial in study.ranked)
    fitting = (point_if_it_fits(values, plan.space, family) for family, values in best if family in plan.space.families)
    points = list(filter(None, fitting))[:_TRIALS_TO_START_FROM]
    notices.append(f"Starting from {counted(len(points), 'trial')} of {study.name!r}: its best that fit this space.")
    return points
