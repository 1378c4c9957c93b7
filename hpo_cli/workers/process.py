"""A worker process: it is sent a job, and then functions to call with it.

Messages go over its own pipes, where pickle marks their ends. `multiprocessing.connection` cannot use a subprocess's
pipes on Windows.
"""

import io
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

from hpo_cli.errors import HpoError
from hpo_cli.lean_import import claim_process
from hpo_cli.operating_system import HANGUPS, MARK, after_fork, kill_group

# The flags among its arguments. The others are modules to import.
OWN_PROCESS = "--own-process"
LEADS_A_GROUP = "--leads-a-group"


def send(pipe: IO[bytes], payload: bytes) -> None:
    pickle.dump(payload, pipe)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Iterator[bytes]:
    """Ends when the other side is gone, even in the middle of a message."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


_link: tuple[IO[bytes], queue.SimpleQueue[bytes]] | None = None  # to the parent, in a worker
_is_alive = threading.Event()
_is_alive.set()


def wait_if_ending() -> None:
    """A worker that is killing its children must not record that as its trial's failure."""
    _is_alive.wait()


def is_a_worker() -> bool:
    return _link is not None


def ask_parent(question: object) -> Any:
    """Sends a reply in the middle of a call, and gives the parent's next message."""
    assert _link is not None
    replies, inbox = _link
    send(replies, pickle.dumps(question))
    return pickle.loads(inbox.get())


def _listen(tasks: int, inbox: queue.SimpleQueue[bytes], leads_a_group: bool) -> None:
    with os.fdopen(tasks, "rb") as pipe:
        for message in receive(pipe):
            inbox.put(message)
    # The parent is gone, however it went. Every write is one transaction, so stopping here loses nothing.
    _is_alive.clear()
    if leads_a_group:
        kill_group(os.getpid(), os.environ.get(MARK))
    os._exit(0)


def main() -> None:
    global _link
    for number in (signal.SIGINT, *HANGUPS):  # the parent decides what Ctrl-C and a closed terminal mean
        # A signal that is ignored would be so in the programs that a trial starts too.
        signal.signal(number, lambda *_: None)
    warnings.simplefilter("ignore")
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what libraries print must not mix with replies
    tasks = os.dup(sys.stdin.fileno())
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, sys.stdin.fileno())  # nor may the user's code read the tasks
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks, inbox, LEADS_A_GROUP in sys.argv), daemon=True).start()
    # The end of the replies is how this process's death is noticed, so no fork may hold them open.
    after_fork(lambda: os.dup2(nowhere, replies.fileno()))

    _link = (replies, inbox)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a trial that hangs or is killed must have its lines in its log
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")

    if OWN_PROCESS in sys.argv:
        claim_process()
    # What the job and its calls will need is imported while the parent reads the table.
    for module in (name for name in sys.argv[1:] if not name.startswith("-")):
        import_module(module)
    del sys.argv[1:]  # the user's file may parse them
    job = pickle.loads(inbox.get())
    while True:
        call = pickle.loads(inbox.get())
        try:
            reply = call(job)
        except HpoError as error:
            reply = error
        except Exception as error:  # it would only happen again in a new process
            reply = HpoError(f"A worker failed: {type(error).__name__}: {error}")
        send(replies, pickle.dumps(reply))


if __name__ == "__main__":
    import_module("hpo_cli.workers.process").main()  # the module that others import
