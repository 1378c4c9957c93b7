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


def _listen(inbox: queue.SimpleQueue[bytes]) -> None:
    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        for message in receive(pipe):
            inbox.put(message)
    # The parent is gone, however it went. Every write is one transaction, so stopping here loses nothing.
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    warnings.simplefilter("ignore")
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what libraries print must not mix with replies
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()

    # These imports run while the parent reads the table.
    from hpo_cli.lean_import import claim_process, import_leanly
    from hpo_cli.search.worker import Worker

    claim_process()
    import_leanly("lightgbm")
    worker = Worker(pickle.loads(inbox.get()))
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
