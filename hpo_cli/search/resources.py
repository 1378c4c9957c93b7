"""How many workers and threads fit this machine."""

import joblib

from hpo_cli.errors import counted

# More trials at once than this leave the sampler too little to learn from; further CPUs become threads.
_MOST_AUTOMATIC_WORKERS = 8
# On fewer cells, threads cost more than they save.
_THREADS_FROM_CELLS = 250_000


def worker_count(wanted: int | None, trial_budget: int | None, notices: list[str]) -> int:
    cpus = int(joblib.cpu_count())  # respects affinity and container quotas
    if wanted is not None and wanted > cpus:
        notices.append(f"Using {counted(cpus, 'worker')}, not {wanted}: there are no more usable CPUs.")
    return min(wanted or _MOST_AUTOMATIC_WORKERS, cpus, trial_budget or cpus)


def thread_count(workers: int, cells: int) -> int:
    return max(1, int(joblib.cpu_count()) // workers) if cells >= _THREADS_FROM_CELLS else 1
