"""A worker process: it is sent a job, and then the names of tasks to do."""

import os
import pickle
import queue
import signal
import sys
import threading
import warnings

from hpo_cli.errors import HpoError
from hpo_cli.search.messages import receive, send


def _listen(tasks: int, inbox: queue.SimpleQueue[bytes]) -> None:
    with os.fdopen(tasks, "rb") as pipe:
        for message in receive(pipe):
            inbox.put(message)
    # The parent is gone, however it went. Every write is one transaction, so stopping here loses nothing.
    if "function" in sys.argv:
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    warnings.simplefilter("ignore")
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what libraries print must not mix with replies
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(os.dup(sys.stdin.fileno()), inbox), daemon=True).start()
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, sys.stdin.fileno())  # nor may the user's code read the tasks
    # The end of the replies is how this process's death is noticed, so no fork may hold them open.
    os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, replies.fileno()))

    # These imports run while the parent reads the table.
    from hpo_cli.lean_import import claim_process, import_leanly
    from hpo_cli.search.worker import worker_for

    if "table" in sys.argv:
        claim_process()
        import_leanly("lightgbm")
    worker = worker_for(pickle.loads(inbox.get()))
    while True:
        task, arguments = pickle.loads(inbox.get())
        try:
            reply = getattr(worker, task)(*arguments)
        except HpoError as error:
            reply = error
        except Exception as error:  # it would only happen again in a new process
            reply = HpoError(f"A worker failed: {type(error).__name__}: {error}")
        send(replies, pickle.dumps(reply))


if __name__ == "__main__":
    main()
