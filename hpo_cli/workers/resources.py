"""How many workers and threads fit this machine. joblib's count of CPUs respects affinity and container quotas."""

import os
from typing import TYPE_CHECKING

import joblib

from hpo_cli.arrays import THREADS_FROM_CELLS
from hpo_cli.config.code import Reference
from hpo_cli.config.config import Config
from hpo_cli.errors import InputError, counted
from hpo_cli.operating_system import available_memory
from hpo_cli.workers.gpus import devices_for
from hpo_cli.workers.pool import LOOP, Pool, Work

if TYPE_CHECKING:
    from hpo_cli.objectives.base import Objective

# More trials at once than this leave the sampler too little to learn from; further CPUs become threads.
_MOST_AUTOMATIC_WORKERS = 8
MAX_FUNCTION_WORKERS = 256
_WORKER_BYTES = 250_000_000  # for its libraries


def worker_count(config: Config, notices: list[str]) -> int:
    """The number of workers to start, before the table is read."""
    wanted = config.workers or len(devices_for(config.gpus)) or None
    most = int(joblib.cpu_count())
    if wanted is not None and config.own_kind:  # the user's code may wait more than it computes
        if wanted > MAX_FUNCTION_WORKERS:
            raise InputError(f"the limit is {MAX_FUNCTION_WORKERS} for one command.", ("workers",))
        most = wanted
    if wanted is not None and wanted > most:
        notices.append(f"Using {counted(most, 'worker')}, not {wanted}: there are no more usable CPUs.")
    workers = min(wanted or _MOST_AUTOMATIC_WORKERS, most, config.trial_budget or most)
    return workers_that_fit(config, workers, 0, notices)


def workers_that_fit(config: Config, workers: int, extra: int, notices: list[str], held: int = 0) -> int:
    """As many workers as memory holds, unless the config names a number.

    Each needs `extra` bytes for its objective, and together they have `held` bytes already."""
    if config.workers is not None or config.gpus:
        return workers
    needed = _WORKER_BYTES + extra
    room = max(0, available_memory() + held)
    fitting = max(1, min(workers, room // needed))
    if fitting < workers:
        notices.append(
            f"Using {counted(fitting, 'worker')}, not {workers}: each needs about {needed / 1e9:.2f} GB of memory, "
            f"and {room / 1e9:.2f} GB is free. Set workers to overrule this."
        )
    return fitting


def fit_pool(pool: Pool, objective: "Objective", notices: list[str]) -> int:
    """Stops the workers that memory cannot hold, before they get the objective. Gives how many are left."""
    if extra := objective.footprint.bytes:
        pool.shrink(workers_that_fit(objective.config, len(pool), extra, notices, pool.memory()))
    return len(pool)


def work_of(config: Config, threads: int = 1) -> Work:
    if config.own_kind:
        devices = devices_for(config.gpus)
        return Work((LOOP,), runs_users_code=True, may_start_processes=True, threads=threads, devices=devices)
    return Work(runs_users_code=isinstance(config.metric, Reference))


def start_pool(config: Config, workers: int) -> Pool:
    return Pool(workers, work_of(config, max(1, joblib.cpu_count() // workers)))


def threads_for(objective: "Objective", workers: int) -> int:
    """The threads that each worker gets."""
    footprint = objective.footprint
    if not footprint.is_same_on_any_threads and objective.config.keeps_lag_on(workers):
        return 1
    return thread_count(workers, footprint.cells)


def cpu_share() -> int:
    """Gives the CPUs that the calling program leaves to a library.

    joblib sets OMP_NUM_THREADS to the share of each of its processes. Each of its threads gets one CPU."""
    most = int(joblib.cpu_count())
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # it may list a count for each level
    if outermost.isdecimal() and int(outermost) > 0:
        return min(most, int(outermost))
    return 1 if joblib.parallel.get_active_backend()[0].nesting_level else most


def thread_count(workers: int, cells: int) -> int:
    return max(1, int(joblib.cpu_count()) // workers) if cells >= THREADS_FROM_CELLS else 1
