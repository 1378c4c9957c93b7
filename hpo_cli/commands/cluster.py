"""A search on a Dask cluster. Each Dask worker gets one long task, which does what `hpo worker` does.

Trials are claimed through storage, as everywhere else. Dask only brings the job to each machine."""

import pickle
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

from hpo_cli.errors import HpoError, InputError, counted
from hpo_cli.listener import Listener
from hpo_cli.objectives.base import Job, new_token
from hpo_cli.study.study import open_study
from hpo_cli.version import __version__
from hpo_cli.workers.loop import search
from hpo_cli.workers.pool import Pool
from hpo_cli.workers.resources import work_of, workers_that_fit
from hpo_cli.workers.supervisor import Supervisor

_CONNECT_SECONDS = 10
_LOOK_SECONDS = 0.5
_RUN_IS_SILENT = "hpo run has gone silent"


@dataclass(frozen=True)
class JobPayload:
    """Dask logs a task's arguments, and a job holds the password."""

    version: str
    job: bytes = field(repr=False)


def hold(payload: JobPayload) -> JobPayload:
    """Gives the payload back. As a task's result it is sent once, and Dask can make it again if every worker leaves."""
    return payload


def serve(payload: JobPayload, workers: int, elapsed: float) -> str | None:
    """Runs on a Dask worker. Gives the cause if it had to stop."""
    if payload.version != __version__:
        return f"it has hpo {__version__}, not {payload.version}."
    parent: Job = pickle.loads(payload.job)
    workers = workers_that_fit(parent.config, workers, parent.objective.footprint.bytes, [])
    # The machines' clocks may differ.
    budget = replace(parent.budget, workers=workers, started=parent.budget.clock() - elapsed)
    job = replace(parent, budget=budget, threads=1, token=new_token(), joins_others=True)
    try:
        with (
            closing(Pool(workers, work_of(job.config))) as pool,
            open_study(replace(job.address, wait_seconds=_CONNECT_SECONDS), job.config.name) as study,
        ):
            has_ended = Supervisor(job, study, pool, Listener()).search(search, parent.token)
    except HpoError as error:
        return str(error)
    return None if has_ended else _RUN_IS_SILENT


class Cluster:
    def __init__(self, client: Any, job: Job, listener: Listener) -> None:
        self._client = client
        self._job = job
        self._listener = listener
        # A cluster that adapts to its load starts no worker until a task is pending.
        self._payload = client.submit(hold, JobPayload(__version__, pickle.dumps(job)), pure=False)
        self._serving: dict[str, Any] = {}
        self._causes: dict[str, str | None] = {}  # by worker that is done: None if it saw the search to its end
        self._last_look = (-_LOOK_SECONDS, -1)  # when, and how many workers there were

    def is_working(self) -> bool:
        """Puts new workers to work, and says whether the search goes on."""
        if time.monotonic() > self._last_look[0] + _LOOK_SECONDS:
            try:
                self._look()
            except (OSError, RuntimeError) as error:
                raise HpoError(f"The Dask scheduler is gone: {error}. Finished trials are kept.") from None
        return bool(self._serving) or None not in self._causes.values()

    def _look(self) -> None:
        threads: dict[str, int] = self._client.nthreads()
        if len(threads) != self._last_look[1]:
            waiting = "" if threads else " Waiting for one to join."
            self._listener.notice(f"The cluster has {counted(len(threads), 'worker')}.{waiting}")
        self._last_look = (time.monotonic(), len(threads))
        for worker, task in list(self._serving.items()):
            if worker not in threads:
                self._serving.pop(worker).cancel()
            elif task.done():
                self._collect(worker, self._serving.pop(worker))
        if None in self._causes.values():
            return
        if threads and threads.keys() <= self._causes.keys():
            raise HpoError(f"No worker of the cluster can run the study: {self._causes[next(iter(threads))]}")
        for worker in threads.keys() - self._serving.keys() - self._causes.keys():
            arguments = (self._payload, threads[worker], self._job.budget.elapsed)
            self._serving[worker] = self._client.submit(serve, *arguments, workers=[worker], pure=False)

    def _collect(self, worker: str, task: Any) -> None:
        try:
            self._causes[worker] = task.result(_CONNECT_SECONDS)
        except Exception as error:  # whatever went wrong over there
            hint = "The scheduler and every worker need this version of hpo-cli, with its extras."
            self._causes[worker] = f"{type(error).__name__}: {error}. {hint}"
        if self._causes[worker] == _RUN_IS_SILENT:  # but it is back, so the worker gets a new task
            del self._causes[worker]
        elif self._causes[worker] is not None:
            self._listener.warning(f"The Dask worker {worker} stopped: {self._causes[worker]}")


@contextmanager
def connected(scheduler: str, job: Job, listener: Listener) -> Iterator[Cluster]:
    if find_spec("distributed") is None:
        raise InputError("--cluster needs an extra. Run: pip install 'hpo-cli[dask]'")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except ValueError:
        raise InputError(f"--cluster takes a scheduler's address, as in tcp://HOST:8786, not {scheduler!r}.") from None
    except OSError:
        raise HpoError(f"No Dask scheduler answers at {scheduler}.") from None
    with closing(client):
        yield Cluster(client, job, listener)
