"""Where a trial of the user's own code keeps its checkpoints, and where its output goes."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hpo_cli.errors import HpoError

_running: dict[int, tuple[Path, Callable[[], object]]] = {}  # by thread


def folder_of(study_folder: Path, number: int) -> Path:
    return study_folder / "trials" / str(number)


def log_of(study_folder: Path, number: int) -> Path:
    return folder_of(study_folder, number).with_suffix(".log")


def trial_folder() -> Path:
    """Gives the running trial's own folder. A trial that is run again after an interruption finds its files there.

    >>> checkpoint = hpo_cli.trial_folder() / "weights.pt"
    """
    running = dict(_running)
    own = running.get(threading.get_ident(), next(iter(running.values())) if len(running) == 1 else None)
    if own is None:
        raise HpoError("trial_folder works only inside a trial that hpo runs.")
    folder, keep_values = own
    keep_values()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def offering(folder: Path, keep_values: Callable[[], object]) -> Iterator[None]:
    """Makes this `trial_folder`. Its files suit one set of values, so those are stored before it is handed out."""
    _running[threading.get_ident()] = (folder, keep_values)
    try:
        yield
    finally:
        del _running[threading.get_ident()]


@contextmanager
def logging_to(log: Path) -> Iterator[None]:
    """Appends all that this process and its new children print. A log that stays empty is removed."""
    log.parent.mkdir(parents=True, exist_ok=True)
    outer = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with log.open("ab") as stream:
        for descriptor in outer:
            os.dup2(stream.fileno(), descriptor)
    try:
        yield
    finally:
        with suppress(OSError, ValueError):  # the code may have closed them
            sys.stdout.flush()
            sys.stderr.flush()
        for descriptor, original in outer.items():
            os.dup2(original, descriptor)
            os.close(original)
        with suppress(OSError):
            if not log.stat().st_size:
                log.unlink()
