"""Worker processes on this machine. They are plain subprocesses, so they can start before the table is read,
never import the user's script, and end when their parent does."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from hpo_cli.search.messages import receive, send


@dataclass(frozen=True)
class Crash:
    pid: int
    cause: str
    was_killed: bool  # from outside, as the system does when memory runs out


class _Process:
    def __init__(self, slot: int, replies: queue.SimpleQueue[tuple[int, Any]], own_threads: int | None) -> None:
        # hpo gives its libraries their threads. The user's code has only these variables, unless the user set them.
        threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), str(own_threads or 1))
        self.is_stopped = False
        self._leads_a_group = own_threads is not None  # so that what the user's code starts ends with its worker
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "hpo_cli.search.process", "function" if own_threads else "table"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=threads | dict(os.environ) if own_threads else os.environ | threads,
            process_group=0 if self._leads_a_group else None,
        )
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
        was_killed = -status in (9, signal.SIGTERM)
        if was_killed:
            cause = f"killed by signal {-status}, perhaps for want of memory"
        else:
            cause = str(signal.strsignal(-status)) if status < 0 else last_line or f"exit status {status}"
        if not self.is_stopped:
            replies.put((slot, Crash(self.pid, cause, was_killed)))

    def _feed(self, pipe: IO[bytes]) -> None:
        with suppress(OSError), pipe:  # the listener reports a dead process
            for payload in iter(self._outbox.get, None):
                send(pipe, payload)

    def send(self, payload: bytes) -> None:
        """Never waits: a worker that is slow to start must not hold up its command's heartbeat."""
        self._outbox.put(payload)

    def stop(self) -> None:
        if self.is_stopped:
            return
        self.is_stopped = True
        if self._leads_a_group:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self._popen.kill()
        self._popen.wait()
        self._listener.join(1)
        self._outbox.put(None)


class Pool:
    """Each worker has a slot, and does its tasks in order. A task is the name of a method of a worker.

    `own_threads` is set for workers that run the user's function, and is each one's share of the CPUs."""

    def __init__(self, size: int, own_threads: int | None = None) -> None:
        self._own_threads = own_threads
        self._replies: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        self._processes = [_Process(slot, self._replies, own_threads) for slot in range(size)]
        self._job: object = None

    def __len__(self) -> int:
        return len(self._processes)

    def assign(self, job: object) -> None:
        self._job = job
        payload = pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
        for process in self._processes:
            process.send(payload)

    def is_stopped(self, slot: int) -> bool:
        return self._processes[slot].is_stopped

    def submit(self, slot: int, task: str, *arguments: object) -> None:
        if self.is_stopped(slot):
            self._processes[slot] = _Process(slot, self._replies, self._own_threads)
            self._processes[slot].send(pickle.dumps(self._job, pickle.HIGHEST_PROTOCOL))
        self._processes[slot].send(pickle.dumps((task, arguments)))

    def next_reply(self, seconds: float) -> tuple[int, Any] | None:
        """A slot and its task's result, or its `Crash`. A task's error is raised here."""
        try:
            slot, message = self._replies.get(timeout=seconds)
        except queue.Empty:
            return None
        if self.is_stopped(slot):  # its last words came too late
            return None
        reply = message if isinstance(message, Crash) else pickle.loads(message)
        if isinstance(reply, Exception):
            raise reply
        return slot, reply

    def stop(self, slot: int) -> int:
        """Ends a slot's process, and gives its id. The slot's next task starts a new one."""
        self._processes[slot].stop()
        return self._processes[slot].pid

    def close(self) -> None:
        for process in self._processes:
            process.stop()
