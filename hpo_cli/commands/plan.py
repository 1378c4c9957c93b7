"""Everything that can be settled and checked before a study is touched."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace

from hpo_cli.config.address import OUTAGE_SECONDS, Address
from hpo_cli.config.code import Reference
from hpo_cli.config.config import Config
from hpo_cli.errors import OutOfTimeError, counted, listing
from hpo_cli.objectives import objective_class
from hpo_cli.objectives.base import Job, Objective, budget_of
from hpo_cli.study.study import Study, open_study, study_names
from hpo_cli.workers.resources import threads_for

_LEAST_PLANNING_SECONDS = 0.5  # imports alone may outlast a timeout, and a small table should still get its study


def in_time(planning: Callable[[], Objective], config: Config, started: float) -> Objective:
    """Reading a large table cannot look at the clock, so under a timeout it has a thread that can be left behind."""
    if config.timeout is None or not objective_class(config).is_slow_to_read:
        return planning()
    planned = Future[Objective]()

    def plan() -> None:
        try:
            planned.set_result(planning())
        except BaseException as error:  # raised again in the caller's thread
            planned.set_exception(error)

    threading.Thread(target=plan, daemon=True).start()
    budget = budget_of(config, started)
    if not wait([planned], max(_LEAST_PLANNING_SECONDS, budget.until(budget.last_moment))).done:
        raise OutOfTimeError(
            f"Reading and checking the table needs more than the timeout of {config.timeout:g} s, so nothing was "
            "tried and nothing has changed. Run it again with a longer timeout."
        )
    return planned.result()


def objective_for(config: Config, address: Address, notices: list[str]) -> Objective:
    """The config's objective, under the choices of its study if there is one."""
    if config.name not in study_names(address):
        return read_objective(config, notices)
    with open_study(address, config.name) as study:
        return read_objective(config, notices, study)


def own_code_of(config: Config) -> dict[str, Reference]:
    """Gives the user's functions that a config names, by key."""
    named = {key: getattr(config, key) for key in ("function", "objective", "metric")}
    return {key: reference for key, reference in named.items() if isinstance(reference, Reference)}


def without_running(config: Config) -> Config:
    """Gives the same config, whose Python files are parsed and never run. Its objective can score no trial."""
    unrun = {key: replace(reference, may_run=False) for key, reference in own_code_of(config).items()}
    return config.model_copy(update=unrun)


def read_objective(config: Config, notices: list[str], study: Study | None = None) -> Objective:
    return objective_class(config).read(config, notices, study)


def job_for(objective: Objective, address: Address, workers: int, started: float, joins_others: bool = False) -> Job:
    """The address must have answered once, since the job's workers will wait for it."""
    return Job(
        objective=objective,
        address=replace(address, wait_seconds=OUTAGE_SECONDS),
        budget=budget_of(objective.config, started, workers, objective.workload(has_final_fits=not joins_others)),
        threads=threads_for(objective, workers),
        joins_others=joins_others,
    )


def describe_plan(objective: Objective, workers: int, cluster: str | None = None) -> list[str]:
    """Lines that say what is tuned, and how."""
    config = objective.config
    space = objective.space
    wording = objective.wording
    searched = counted(sum(len(of_family.searched) for of_family in space.families.values()), "parameter")
    searched = "the parameters that it draws" if space.is_open else searched
    searched += f" of {listing(space.families)}" if space.is_mixed else ""
    place = counted(workers, "worker")
    if cluster is not None:
        place = f"the Dask cluster at {cluster}"
    elif wording.has_threads:
        place += f" of {counted(threads_for(objective, workers), 'thread')}"
    strategy = f"sampler {config.sampler.name}, pruner {config.pruner.name}{wording.pruner}"
    search = f"Search: {searched}{wording.searched}, {strategy}, until {_limits_of(objective)}, on {place}."
    return [*objective.describe(), search]


def _limits_of(objective: Objective) -> str:
    config = objective.config
    trials = min(filter(None, (config.trial_budget, objective.grid_size)), default=None)
    limits = [
        trials and counted(trials, "trial"),
        config.generations and counted(config.generations, "generation"),
        config.timeout and f"{config.timeout:g} s",
        config.patience and f"{counted(config.patience, 'trial')} with no gain",
    ]
    return " or ".join(str(limit) for limit in limits if limit)
