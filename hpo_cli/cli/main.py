"""The entry point: signals, errors and exit status."""

import time

# `--timeout` counts from here, before anything slow is imported.
STARTED = time.time()

import errno  # noqa: E402
import gc  # noqa: E402
import io  # noqa: E402
import os  # noqa: E402
import signal  # noqa: E402
import sys  # noqa: E402
import threading  # noqa: E402
import warnings  # noqa: E402
from types import FrameType  # noqa: E402

from hpo_cli.errors import HpoError  # noqa: E402
from hpo_cli.lean_import import claim_process  # noqa: E402

INTERRUPTED = 130
_DISK_FULL = "The disk is full. Finished trials are kept: free some space and run the command again."
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


_TIDYING_SECONDS = 5
_stopping = threading.Timer(_TIDYING_SECONDS, os._exit, [INTERRUPTED])
_stopping.daemon = True


def _interrupt(_: int, __: FrameType | None) -> None:
    for number in _STOP_SIGNALS:  # a second Ctrl-C must not break the tidying up
        signal.signal(number, signal.SIG_IGN)
    # A library may swallow the exception, as the dashboard's server does during a request. A study survives any kill.
    _stopping.start()
    raise KeyboardInterrupt


def main() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, _interrupt)
    warnings.simplefilter("ignore")
    claim_process()
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale's encoding may lack a table's characters
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and take time from the workers
    try:
        from hpo_cli.cli.commands import app

        app(prog_name="hpo", obj=STARTED)
    except (KeyboardInterrupt, Exception) as error:
        # A library that is interrupted while it loads may raise an error of its own instead.
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            sys.exit(INTERRUPTED)
        if not isinstance(error, HpoError | OSError | MemoryError):
            raise
        from hpo_cli.cli.display import show_error

        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        show_error(_DISK_FULL if is_full else str(error) or "There is not enough memory.")
        sys.exit(getattr(error, "exit_status", 1))
    finally:
        gc.freeze()  # spares the interpreter a last collection over every imported module
