"""Reading text of unknown encoding, and writing files that are never seen half written."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from hpo_cli.errors import InputError

_SQLITE = b"SQLite format 3\0"
# With the machine's name, since a process on another may be writing to the same folder.
_SCRATCH = f".{socket.gethostname().partition('.')[0]}.hpo-tmp"


def encoding_of(raw: bytes) -> str:
    if raw.isascii():  # which is UTF-8, and spares every command the detector's start-up
        return "utf-8"
    import chardet

    usual = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]  # offered all, it takes Windows-1252 tables for others
    return chardet.detect(raw, include_encodings=usual, max_bytes=len(raw))["encoding"] or "utf-8"


def _remove_abandoned(folder: Path) -> None:
    """What a killed command was writing."""
    for scratch in folder.glob(f".*{_SCRATCH}"):
        import psutil

        writer = scratch.name.removesuffix(_SCRATCH).rpartition(".")[2]
        if writer.isdecimal() and not psutil.pid_exists(int(writer)):
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the place of `path` once the block has ended well."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write to.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(path.parent)
    scratch = path.with_name(f".{path.name[:40]}.{os.getpid()}{_SCRATCH}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    if path.is_char_device() or path.is_fifo():  # such as /dev/null, which must not be replaced
        with path.open("w", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
            yield stream


def write_text(path: Path, text: str) -> None:
    with writing(path) as stream:
        stream.write(text)


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(len(_SQLITE)) == _SQLITE
    return False
