"""Messages between a command and the worker processes that it started, over their own pipes.

Pickle marks where each one ends. `multiprocessing.connection` cannot use a subprocess's pipes on Windows.
"""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from typing import IO


def send(pipe: IO[bytes], payload: bytes) -> None:
    pickle.dump(payload, pipe)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Iterator[bytes]:
    """Ends when the other side is gone, even in the middle of a message."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)
