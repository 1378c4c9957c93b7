"""Messages between a command and the worker processes that it started, over their own pipes."""

from collections.abc import Iterator
from typing import IO

_SIZE_BYTES = 8


def send(pipe: IO[bytes], payload: bytes) -> None:
    pipe.write(len(payload).to_bytes(_SIZE_BYTES))
    pipe.write(payload)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Iterator[bytes]:
    """Ends when the other side is gone."""
    while len(header := pipe.read(_SIZE_BYTES)) == _SIZE_BYTES:
        payload = pipe.read(int.from_bytes(header))
        if len(payload) < int.from_bytes(header):
            return
        yield payload
