"""Worker processes on this machine. They are plain subprocesses, so they can start before the table is read,
never import the user's script, and end when their parent does."""

import os
import pickle
import queue
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, TYPE_CHECKING, Any
from uuid import uuid4
from weakref import WeakSet

from hpo_cli.operating_system import MARK, fatal_signal, kill_group, memory_of, start_python, was_killed
from hpo_cli.storage import write_ahead_log
from hpo_cli.workers import gpus
from hpo_cli.workers.process import LEADS_A_GROUP, OWN_PROCESS, receive, send

if TYPE_CHECKING:
    from hpo_cli.objectives.base import Job

# OpenMP's threads spin while they wait for each other, which on a busy machine makes a fit many times slower.
_OPENMP = {"OMP_WAIT_POLICY": "passive"}
LOOP = "hpo_cli.workers.loop"
_pools: "WeakSet[Pool]" = WeakSet()


@dataclass(frozen=True)
class Work:
    """What a worker must be ready for. The defaults are for hpo's own code alone."""

    imports: tuple[str, ...] = (LOOP, "hpo_cli.objectives.table.objective", "lightgbm")  # made while the parent reads
    runs_users_code: bool = False  # which may need all parts of a library
    may_start_processes: bool = False  # which must end with it
    threads: int | None = None  # for code that takes them from the environment. None: hpo hands them out itself
    devices: tuple[str, ...] = ()  # the GPUs, which the workers get in turn
    first_number: int = 0  # of its workers

    @property
    def flags(self) -> list[str]:
        return [OWN_PROCESS] * (not self.runs_users_code) + [LEADS_A_GROUP] * self.may_start_processes


@dataclass(frozen=True)
class Crash:
    pid: int
    cause: str
    was_killed: bool  # from outside, as the system does when memory runs out


class _Process:
    def __init__(self, replies: queue.SimpleQueue[tuple[int, Any]], work: Work, slot: int) -> None:
        # hpo gives its libraries their threads. The user's code has only these variables, unless the user set them.
        threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), str(work.threads or 1))
        variables = threads | dict(os.environ) if work.threads else os.environ | threads
        number = work.first_number + slot
        variables["HPO_WORKER"] = str(number)
        variables[MARK] = self._mark = uuid4().hex
        if work.devices:
            variables[gpus.VISIBLE] = work.devices[number % len(work.devices)]
        self.is_stopped = False
        self._leads_a_group = work.may_start_processes
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        arguments = ["-P", "-m", "hpo_cli.workers.process", *work.flags, *work.imports]
        self._popen = start_python(arguments, _OPENMP | variables, self._log, self._leads_a_group)
        self.pid = self._popen.pid
        assert self._popen.stdin is not None and self._popen.stdout is not None
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._feed, args=(self._popen.stdin,), daemon=True).start()
        self._listener = threading.Thread(target=self._listen, args=(slot, self._popen.stdout, replies), daemon=True)
        self._listener.start()

    def _listen(self, slot: int, pipe: IO[bytes], replies: queue.SimpleQueue[tuple[int, Any]]) -> None:
        with pipe, self._log:
            for message in receive(pipe):
                replies.put((slot, message))
            status = self._popen.wait()
            self._log.seek(0)
            last_line = (self._log.read().decode(errors="replace").strip().splitlines() or [""])[-1]
        cause = fatal_signal(status) or last_line or f"exit status {status}"
        if not self.is_stopped:
            replies.put((slot, Crash(self.pid, cause, was_killed(status))))

    def _feed(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # the listener reports a dead process
            for payload in iter(self._outbox.get, None):
                send(pipe, payload)

    def send(self, payload: bytes) -> None:
        """Sends without waiting: a worker that is slow to start must not hold up its command's heartbeat."""
        self._outbox.put(payload)

    def stop(self) -> None:
        if self.is_stopped:
            return
        self.is_stopped = True
        if self._leads_a_group:
            kill_group(self.pid, self._mark)
        self._popen.kill()
        self._popen.wait()
        self._listener.join(1)
        self._outbox.put(None)


class Pool:
    """Each worker has a slot, and makes its calls in order. A call is a function of the job, and is sent by pickle."""

    def __init__(self, size: int, work: Work | None = None) -> None:
        self._replies: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        self._start = partial(_Process, self._replies, work or Work())
        self._processes = [self._start(slot) for slot in range(size)]
        self._job: Job | None = None
        _pools.add(self)

    def __len__(self) -> int:
        return len(self._processes)

    def memory(self) -> int:
        """The bytes that the workers hold now."""
        return sum(memory_of(process.pid) for process in self._processes)

    def shrink(self, size: int) -> None:
        """Stops the spare workers. No job may have been assigned yet."""
        while len(self._processes) > size:
            self._processes.pop().stop()

    def assign(self, job: "Job | None") -> None:
        self._job = job
        payload = pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
        for process in self._processes:
            process.send(payload)

    def is_stopped(self, slot: int) -> bool:
        return self._processes[slot].is_stopped

    def pid(self, slot: int) -> int:
        return self._processes[slot].pid

    def answer(self, slot: int, message: object) -> None:
        """Answers a worker that has asked something in the middle of a call."""
        self._processes[slot].send(pickle.dumps(message))

    def submit(self, slot: int, call: Callable[["Job"], object]) -> None:
        if self.is_stopped(slot):
            self._processes[slot] = self._start(slot)
            self._processes[slot].send(pickle.dumps(self._job, pickle.HIGHEST_PROTOCOL))
        self._processes[slot].send(pickle.dumps(call))

    def next_reply(self, seconds: float) -> tuple[int, Any] | None:
        """A slot and its call's result, or its `Crash`. A call's error is raised here."""
        try:
            slot, message = self._replies.get(timeout=seconds)
        except queue.Empty:
            return None
        if slot >= len(self) or self.is_stopped(slot):  # its last words came too late
            return None
        reply = message if isinstance(message, Crash) else pickle.loads(message)
        if isinstance(reply, Exception):
            raise reply
        return slot, reply

    def stop(self, slot: int) -> int:
        """Ends a slot's process, and gives its id. The slot's next call starts a new one."""
        self._processes[slot].stop()
        return self._processes[slot].pid

    def close(self) -> None:
        for process in self._processes:
            process.stop()
        if self._job is not None and self._job.address.path is not None:
            write_ahead_log.merge(self._job.address.path)


def close_all_pools() -> None:
    """Ends every worker, for a command that must exit without unwinding."""
    for pool in list(_pools):
        pool.close()
