"""SQLite's -wal file, which holds the newest trials until a checkpoint moves them into the database's own file.

So that a copy without its log can be told, hpo makes the checkpoints itself. Each leaves a mark in the database's
file, and puts the mark's removal in the log. Whoever reads both files, or merges them, sees no mark.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from hpo_cli.operating_system import sqlite_uri

_MARK = int.from_bytes(b"hpoL")
_CHECKPOINT_BYTES = 4_000_000  # about SQLite's own default
_MERGE_SECONDS = 0.2


def size(database: Path) -> int:
    try:
        return Path(f"{database.resolve()}-wal").stat().st_size
    except FileNotFoundError:
        return 0


def take_over_checkpoints(connection: sqlite3.Connection) -> None:
    connection.execute("PRAGMA wal_autocheckpoint=0")
    connection.execute(f"PRAGMA journal_size_limit={_CHECKPOINT_BYTES // 2}")  # so that its size tells when one is due


def checkpoint_if_due(connection: sqlite3.Connection, database: Path) -> None:
    """Makes a checkpoint if the log is new or long. It is called before a write."""
    if 0 < size(database) < _CHECKPOINT_BYTES:
        return
    try:
        connection.execute(f"PRAGMA application_id={_MARK}")
        connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    finally:
        connection.execute("PRAGMA application_id=0")


def is_missing(connection: sqlite3.Connection, database: Path) -> bool:
    return connection.execute("PRAGMA application_id").fetchone() == (_MARK,) and not size(database)


def merge(database: Path) -> None:
    """Moves the log into the database's file.

    SQLite does this when the last connection closes, which that of a killed worker never does.
    """
    if not size(database):
        return
    uri = f"{sqlite_uri(database)}?mode=rw"
    # If it fails, as on a full disk, the log stays and loses nothing.
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, _MERGE_SECONDS, uri=True)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
