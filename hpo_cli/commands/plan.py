"""Everything that can be settled and checked before a study is touched."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace

from hpo_cli.config.address import OUTAGE_SECONDS, Address
from hpo_cli.config.code import Reference
from hpo_cli.config.config import Config
from hpo_cli.config.load import load_config
from hpo_cli.errors import InputError, OutOfTimeError, counted, listing
from hpo_cli.families import family_named
from hpo_cli.files import is_sqlite
from hpo_cli.samplers import sampler_class
from hpo_cli.space.parameters import Values
from hpo_cli.storage.stock import StockStudy, read_stock_study
from hpo_cli.study.declaration import reads_alike
from hpo_cli.study.job import Job, Plan, last_moment
from hpo_cli.study.points import canonical, enqueued_points, names_known, nearest_point, point_if_it_fits, values_of
from hpo_cli.study.study import Study, open_study, study_names
from hpo_cli.trials.objective import Objective, objective_for
from hpo_cli.workers.resources import thread_count

_TRIALS_TO_START_FROM = 10  # more would only spend the budget on the old study's runners-up
_LEAST_PLANNING_SECONDS = 0.5  # imports alone may outlast a timeout, and a small table should still get its study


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


def own_code_of(config: Config) -> dict[str, Reference]:
    """Gives the user's functions that a config names, by key."""
    named = {key: getattr(config, key) for key in ("function", "objective", "metric")}
    return {key: reference for key, reference in named.items() if isinstance(reference, Reference)}


def without_running(config: Config) -> Config:
    """Gives the same config, whose Python files are parsed and never run. Its plan can score no trial."""
    unrun = {key: replace(reference, may_run=False) for key, reference in own_code_of(config).items()}
    return config.model_copy(update=unrun)


def plan_without_running(config: Config, address: Address, notices: list[str]) -> Plan:
    """Gives the plan for a command that runs no trial, and so must run none of the user's code."""
    plan = plan_for(without_running(config), address, notices)
    if plan.setup is None or plan.setup.problem.own_metric is None or _has_stored_findings(config, address):
        return plan
    # Findings quote a quick model's scores. The user's metric gave none, so they quote the loss.
    by_loss = make_plan(config.model_copy(update={"metric": None, "direction": ()}), [])
    assert by_loss.setup is not None
    choices = replace(plan.setup.problem.choices, findings=by_loss.setup.problem.choices.findings)
    plan.objective.setup = replace(plan.setup, problem=replace(plan.setup.problem, choices=choices))
    plan.objective.findings = by_loss.objective.findings
    return plan


def _has_stored_findings(config: Config, address: Address) -> bool:
    if config.name not in study_names(address):
        return False
    with open_study(address, config.name) as study:
        return reads_alike(study.settings.declared, config)


def make_plan(config: Config, notices: list[str], study: Study | None = None) -> Plan:
    return plan_of(config, objective_for(config, notices, study), notices)


def plan_of(config: Config, objective: Objective, notices: list[str]) -> Plan:
    grid_size = sampler_class(config, objective.space).check(config, objective.space, notices)
    enqueued = enqueued_points(config.enqueue, objective.space)
    return Plan(config=config, objective=objective, grid_size=grid_size, enqueued=enqueued)


def job_for(plan: Plan, address: Address, workers: int, started: float) -> Job:
    """The address must have answered once, since the job's workers will wait for it."""
    address, threads = replace(address, wait_seconds=OUTAGE_SECONDS), _threads(plan, workers)
    return Job(**vars(plan), address=address, workers=workers, threads=threads, started=started)


def _threads(plan: Plan, workers: int) -> int:
    if plan.setup is None:
        return 1
    may_differ = not all(family_named(name).is_same_on_any_threads for name in plan.objective.space.families)
    if may_differ and plan.config.keeps_lag_on(workers):
        return 1
    return thread_count(workers, plan.setup.table.matrix.size)


def describe_plan(plan: Plan, workers: int, cluster: str | None = None) -> list[str]:
    config, space = plan.config, plan.objective.space
    pruner, place = config.pruner.name, counted(workers, "worker")
    if plan.setup is not None:
        place += f" of {counted(_threads(plan, workers), 'thread')}"
        pruner += f" (by {plan.objective.axis})" if hasattr(config.pruner, "by") else ""
    limits = [
        plan.trial_budget and counted(plan.trial_budget, "trial"),
        config.generations and counted(config.generations, "generation"),
        config.timeout and f"{config.timeout:g} s",
        config.patience and f"{counted(config.patience, 'trial')} with no gain",
    ]
    searched = counted(sum(len(own.searched) for own in space.families.values()), "parameter")
    searched = "the parameters that it draws" if space.is_open else searched
    searched += f" of {listing(space.families)}" if space.is_mixed else ""
    searched += " and the columns" if config.select_features else ""
    if plan.setup is not None and plan.setup.problem.choices.companions and not config.against_companions:
        searched += f" with the companions {listing(plan.setup.problem.choices.companions)}"
    until = " or ".join(str(limit) for limit in limits if limit)
    place = place if cluster is None else f"the Dask cluster at {cluster}"
    search = f"Search: {searched}, sampler {config.sampler.name}, pruner {pruner}, until {until}, on {place}."
    return [*plan.objective.describe(), search]


def points_to_start_from(plan: Plan, notices: list[str]) -> list[Values]:
    if plan.config.start_from is None:
        return []
    try:
        if is_sqlite(plan.config.start_from):
            return seeds_from(read_stock_study(Address(plan.config.start_from), None, plan.config.name), plan, notices)
        other = load_config(plan.config.start_from)
        with other.document.locating_errors(), open_study(other.address, other.config.name) as study:
            return best_points_of(study, plan, notices)
    except InputError as error:
        raise InputError(str(error), ("start_from",)) from None


def seeds_from(stock: StockStudy, plan: Plan, notices: list[str]) -> list[Values]:
    """Its best trials, each moved into the ranges of the family that knows most of its parameters."""
    space, names = plan.objective.space, {name for trial in stock.best_first for name in trial.params}
    known = {family: names if space.is_open else names_known(names, space, family) for family in space.families}
    family = max(known, key=lambda name: len(known[name]))
    if not known[family]:
        drawn = f"its complete trials have {listing(sorted(names))}" if names else "it has no complete trial"
        raise InputError(f"The space has no parameter of {stock.name!r}: {drawn}.")
    if unknown := sorted(names - known[family]):
        notices.append(f"The space does not search these, which are left out: {listing(unknown)}.")
    points, unset = list[Values](), {} if plan.setup is None else family_named(family).defaults()
    for trial in stock.best_first:
        values = unset | {canonical(family, name): value for name, value in trial.params.items()}
        if (point := nearest_point(values, space, family)) and point not in points:
            points.append(point)
        if len(points) == _TRIALS_TO_START_FROM:
            break
    moved = "" if space.is_open else " moved into this space's ranges and"
    notices.append(f"Starting from the best {counted(len(points), 'trial')} of {stock.name!r},{moved} scored anew.")
    return points


def best_points_of(study: Study, plan: Plan, notices: list[str]) -> list[Values]:
    space = plan.objective.space
    best = (values_of(trial, study.space) for trial in study.ranked)
    fitting = (point_if_it_fits(values, space, family) for family, values in best if family in space.families)
    points = list(filter(None, fitting))[:_TRIALS_TO_START_FROM]
    notices.append(f"Starting from {counted(len(points), 'trial')} of {study.name!r}: its best that fit this space.")
    return points
