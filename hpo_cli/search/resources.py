"""How many workers and threads fit this machine."""

import joblib

from hpo_cli.config.config import Config
from hpo_cli.errors import InputError, counted
from hpo_cli.search.pool import Pool

# More trials at once than this leave the sampler too little to learn from; further CPUs become threads.
_MOST_AUTOMATIC_WORKERS = 8
MAX_FUNCTION_WORKERS = 256
# On fewer cells, threads cost more than they save.
_THREADS_FROM_CELLS = 250_000


def _cpus() -> int:
    return int(joblib.cpu_count())  # respects affinity and container quotas


def worker_count(config: Config, notices: list[str]) -> int:
    wanted, most = config.workers, _cpus()
    if wanted is not None and config.function is not None:  # the user's code may wait more than it computes
        if wanted > MAX_FUNCTION_WORKERS:
            raise InputError(f"the limit is {MAX_FUNCTION_WORKERS} for one command.", ("workers",))
        most = wanted
    if wanted is not None and wanted > most:
        notices.append(f"Using {counted(most, 'worker')}, not {wanted}: there are no more usable CPUs.")
    return min(wanted or _MOST_AUTOMATIC_WORKERS, most, config.trial_budget or most)


def start_pool(config: Config, workers: int) -> Pool:
    return Pool(workers, None if config.function is None else max(1, _cpus() // workers))


def thread_count(workers: int, cells: int) -> int:
    return max(1, _cpus() // workers) if cells >= _THREADS_FROM_CELLS else 1
