"""Worker processes on this machine. They are plain subprocesses, so they can start before the table is read,
never import the user's script, and end when their parent does."""

import os
import pickle
import queue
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


class _Process:
    def __init__(self, slot: int, replies: queue.SimpleQueue[tuple[int, Any]]) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "hpo_cli.search.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        assert self._popen.stdin is not None and self._popen.stdout is not None
        self._tasks = self._popen.stdin
        self._listener = threading.Thread(target=self._listen, args=(slot, self._popen.stdout, replies), daemon=True)
        self._listener.start()

    def _listen(self, slot: int, pipe: IO[bytes], replies: queue.SimpleQueue[tuple[int, Any]]) -> None:
        with pipe, self._log:
            for message in receive(pipe):
                replies.put((slot, message))
            status = self._popen.wait()
            self._log.seek(0)
            last_line = (self._log.read().decode(errors="replace").strip().splitlines() or [""])[-1]
        cause = f"killed by signal {-status}, perhaps for want of memory" if status < 0 else last_line
        replies.put((slot, Crash(self._popen.pid, cause)))

    def send(self, payload: bytes) -> None:
        with suppress(OSError):  # the listener reports a dead process
            send(self._tasks, payload)

    def stop(self) -> None:
        self._popen.kill()
        self._listener.join()
        with suppress(OSError):
            self._tasks.close()


class Pool:
    """Each worker has a slot, and does its tasks in order. A task is the name of a method of `Worker`."""

    def __init__(self, size: int) -> None:
        self._replies: queue.SimpleQueue[tuple[int, Any]] = queue.SimpleQueue()
        self._processes = [_Process(slot, self._replies) for slot in range(size)]
        self._job: object = None

    def __len__(self) -> int:
        return len(self._processes)

    def assign(self, job: object) -> None:
        self._job = job
        payload = pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
        for process in self._processes:
            process.send(payload)

    def submit(self, slot: int, task: str, *arguments: object) -> None:
        self._processes[slot].send(pickle.dumps((task, arguments)))

    def next_reply(self, seconds: float) -> tuple[int, Any] | None:
        """A slot and its task's result, or its `Crash`. A task's error is raised here."""
        try:
            slot, message = self._replies.get(timeout=seconds)
        except queue.Empty:
            return None
        reply = message if isinstance(message, Crash) else pickle.loads(message)
        if isinstance(reply, Exception):
            raise reply
        return slot, reply

    def replace(self, slot: int) -> None:
        self._processes[slot].stop()
        self._processes[slot] = _Process(slot, self._replies)
        self._processes[slot].send(pickle.dumps(self._job, pickle.HIGHEST_PROTOCOL))

    def close(self) -> None:
        for process in self._processes:
            process.stop()
