"""Reading text of unknown encoding, and writing files that are never seen half written."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TextIO

from hpo_cli.errors import InputError

_USUAL_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
# What Windows saves in other countries.
_OTHER_ENCODINGS = ("cp1250", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5")
_SQLITE = b"SQLite format 3\0"
# A scratch file's suffix has the machine's name, since a process on another may be writing to the same folder.
_SCRATCH = f".{socket.gethostname().partition('.')[0]}.hpo-tmp"


class EncodingGuess(NamedTuple):
    usual: str  # the likeliest of those that are read unasked
    likelier: str | None = None  # another, if it fits far better


def guess_encoding(raw: bytes) -> EncodingGuess:
    if raw.isascii():  # which is UTF-8, and spares every command the detector's start-up
        return EncodingGuess("utf-8")
    import chardet

    offered = [*_USUAL_ENCODINGS, *_OTHER_ENCODINGS]
    ranked = chardet.detect_all(
        raw, ignore_threshold=True, include_encodings=offered, max_bytes=len(raw), compat_names=False
    )
    fits = {guess["encoding"]: guess["confidence"] for guess in ranked if guess["encoding"]}
    best = next(iter(fits), "utf-8")
    usual = next((name for name in fits or [best] if name in _USUAL_ENCODINGS), "cp1252")
    # A table has few letters, so Windows-1252 often comes a close second even where it is right.
    # It cannot be told from cp1250 at all, in which a pound sign is a Polish letter.
    is_far_better = best != "cp1250" and fits.get(best, 0) > 2 * fits.get(usual, 0)
    return EncodingGuess(usual, best if is_far_better else None)


def encoding_of(raw: bytes) -> str:
    return guess_encoding(raw).usual


def _remove_abandoned(folder: Path) -> None:
    """Removes the scratch files that killed commands left in the folder."""
    for scratch in folder.glob(f".*{_SCRATCH}"):
        import psutil

        writer = scratch.name.removesuffix(_SCRATCH).rpartition(".")[2]
        if writer.isdecimal() and not psutil.pid_exists(int(writer)):
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` once the block has ended without an error."""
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
