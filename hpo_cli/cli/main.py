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
import traceback  # noqa: E402
import warnings  # noqa: E402
from functools import cache  # noqa: E402
from types import FrameType  # noqa: E402

from hpo_cli.config.address import without_password  # noqa: E402
from hpo_cli.errors import INTERRUPTED, HpoError, OutOfTimeError  # noqa: E402
from hpo_cli.lean_import import claim_process  # noqa: E402
from hpo_cli.operating_system import HANGUPS  # noqa: E402

_DISK_FULL = "The disk is full. Finished trials are kept: free some space and run the command again."
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *HANGUPS)
_TERMINALS = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]
_TIDYING_SECONDS = 5


def _end_now() -> None:
    try:
        if pools := sys.modules.get("hpo_cli.workers.pool"):
            pools.close_all_pools()
    finally:
        os._exit(INTERRUPTED)


_stopping = threading.Timer(_TIDYING_SECONDS, _end_now)
_stopping.daemon = True


def _interrupt(_: int, __: FrameType | None) -> None:
    for number in _STOP_SIGNALS:  # a second Ctrl-C must not break the tidying up
        signal.signal(number, signal.SIG_IGN)
    for descriptor in _TERMINALS:
        if not os.isatty(descriptor):  # nor must a write to a terminal that was closed
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    # A library may swallow the exception, as the dashboard's server does during a request. A study survives any kill.
    _stopping.start()
    raise KeyboardInterrupt


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed, as by >&-
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale's encoding may lack a table's characters
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")


@cache
def _show_warning(text: str) -> None:
    """Shows a warning only once, though a command opens its study several times."""
    from hpo_cli.cli.display import Terminal

    Terminal().warning(text)


def _show_failure(error: BaseException) -> int:
    """Shows an error, and gives the exit status.

    Any error may quote a storage URL that was typed in the wrong place, so all pass here to have its password hidden.
    """
    if isinstance(error, HpoError | OSError | MemoryError):
        from hpo_cli.cli.display import show_error

        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        show_error(without_password(_DISK_FULL if is_full else str(error) or "There is not enough memory."))
        return getattr(error, "exit_status", 1)
    text = io.StringIO()
    if hasattr(error, "show"):  # a usage error, whose class is Click's or Typer's, by the version of Typer
        error.show(text)
    else:
        traceback.print_exception(error, file=text)
    sys.stderr.write(without_password(text.getvalue()))
    return getattr(error, "exit_code", 1)


def _runs_a_script(words: list[str]) -> bool:
    own = words[: words.index("--")] if "--" in words else words
    return own[:1] in (["run"], ["resume"]) and any(word.endswith(".py") and "=" not in word for word in own)


def _take_over_the_process() -> None:
    for number in _STOP_SIGNALS:
        if number not in HANGUPS or signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, _interrupt)
    warnings.simplefilter("ignore")
    warnings.filterwarnings("always", category=UserWarning, module=r"hpo_cli\.storage\.")  # it has no listener
    warnings.showwarning = lambda message, *_, **__: _show_warning(str(message))
    claim_process()
    _prepare_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and take time from the workers


def main() -> None:
    if not _runs_a_script(sys.argv[1:]):  # which must find the process as Python leaves it
        _take_over_the_process()
    try:
        from hpo_cli.cli.commands import app

        sys.exit(app(prog_name="hpo", obj=STARTED, standalone_mode=False))
    except (KeyboardInterrupt, Exception) as error:
        if isinstance(error, OutOfTimeError):  # the interpreter would wait for threads that still read the table
            os._exit(_show_failure(error))
        # A library that is interrupted while it loads may raise an error of its own instead.
        sys.exit(INTERRUPTED if _stopping.is_alive() else _show_failure(error))
    finally:
        gc.freeze()  # spares the interpreter a last collection over every imported module
