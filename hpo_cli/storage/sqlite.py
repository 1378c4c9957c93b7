"""A study's SQLite file."""

import os
import sqlite3
import warnings
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from weakref import ref

import filelock
import sqlalchemy as sa

from hpo_cli.errors import HpoError, InputError
from hpo_cli.files import replacing
from hpo_cli.operating_system import SQLITE_WITHOUT_LOCKS, is_on_a_network, sqlite_uri
from hpo_cli.storage import write_ahead_log
from hpo_cli.storage.optuna_tables import create_tables

_BUSY_SECONDS = 60
_WAL_IN_HEADER = (18, b"\x02")  # the place and the value


class Sqlite:
    url = "sqlite://"

    def __init__(self, path: Path) -> None:
        self._path = path

    def connect(self, read_only: bool = False) -> sqlite3.Connection:
        file = self._path.resolve()
        if not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
            return _connect_without_writing(file)
        return _connect(file, "mode=ro" if read_only else "mode=rw")

    def inspect(self, connection: sa.Connection) -> None:
        """Looks for the signs of a bad copy."""
        driver = _driver_of(connection)
        (expected,) = driver.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).fetchone()
        # SQLite itself misses a cut within the last page.
        if not write_ahead_log.size(self._path) and self._path.stat().st_size < expected:
            raise self._damaged()
        if write_ahead_log.is_missing(driver, self._path):
            warnings.warn(
                f"{self._path} was copied without {self._path.name}-wal, during a run or after a kill, and may lack "
                "the newest trials. If you still have the original, copy its whole folder again.",
                stacklevel=1,
            )

    def begin(self, connection: sa.Connection, lock: int | None) -> None:
        if lock is not None:
            self._tend_journal(connection)
        connection.exec_driver_sql("BEGIN" if lock is None else "BEGIN IMMEDIATE")

    def _tend_journal(self, connection: sa.Connection) -> None:
        """Sets the journal mode once for each connection, and makes a checkpoint when one is due.

        WAL lets readers and a writer work side by side, but needs shared memory, which a network folder lacks.
        """
        driver = _driver_of(connection)
        if "journal" not in connection.info:
            wanted = "DELETE" if is_on_a_network(self._path) else "WAL"
            with suppress(sqlite3.OperationalError):  # a file that others have open keeps its mode for now
                driver.execute(f"PRAGMA journal_mode={wanted}")
            (connection.info["journal"],) = driver.execute("PRAGMA journal_mode").fetchone()
            if connection.info["journal"] == "wal":
                # This survives any kill. A power cut may undo the last trials, but harms nothing else.
                driver.execute("PRAGMA synchronous=NORMAL")
                write_ahead_log.take_over_checkpoints(driver)
        if connection.info["journal"] == "wal":
            write_ahead_log.checkpoint_if_due(driver, self._path)

    def has_tables(self, connection: sa.Connection) -> bool:
        return True  # a file without them is someone else's, and the first query says so

    def prepare(self, engine: sa.Engine) -> None:
        """Creates the file if it is not there.

        This takes a lock, since studies of different names may share a file, and start at the same moment.
        """
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self._path.with_name(f".{self._path.name}.lock")):
            if not self._path.exists():
                self._create()

    def _create(self) -> None:
        """Creates an empty Optuna database, which appears whole or not at all."""
        for suffix in ("-wal", "-shm", "-journal"):  # the log of a deleted database would be played into the new one
            self._path.with_name(self._path.name + suffix).unlink(missing_ok=True)
        engine = sa.create_engine(self.url)
        with replacing(self._path) as scratch, engine.connect() as memory, closing(sqlite3.connect(scratch)) as file:
            create_tables(memory)
            memory.commit()
            _driver_of(memory).backup(file)
            if not is_on_a_network(self._path):  # now, while no one else can have it open
                file.execute("PRAGMA journal_mode=WAL")
        engine.dispose()

    def may_pass(self, error: BaseException) -> bool:
        return False

    def explain(self, error: BaseException) -> HpoError:
        cause = str(error)
        if "no such table" in cause or "not a database" in cause:
            return InputError(f"{self._path} is not a study's database: {cause}. Move it away.")
        if "malformed" in cause:
            return self._damaged()
        if "readonly" in cause:
            return HpoError(f"Cannot write to {self._path}: it is read-only. To go on, copy its folder elsewhere.")
        # With no room for the log's index, SQLite reports only an I/O error.
        hint = " If the disk is full, free some space and resume." if "disk" in cause else ""
        return HpoError(f"Cannot use {self._path}: {cause}. Finished trials are kept.{hint}")

    def _damaged(self) -> HpoError:
        return InputError(
            f"{self._path} is damaged, perhaps by a copy that was cut short. "
            "Restore it from a whole copy, or move its folder away to start again."
        )


def _driver_of(connection: sa.Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


class _Connection(sqlite3.Connection):
    """A connection that closes its cursors when it closes.

    A query that Ctrl-C cut short keeps its locks, even through `close`, while a traceback holds its cursor.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: list[ref[sqlite3.Cursor]] = []  # not a WeakSet, whose callbacks would swallow a Ctrl-C

    def cursor(self, *arguments: Any, **options: Any) -> Any:
        cursor = super().cursor(*arguments, **options)
        self._cursors = [*(known for known in self._cursors if known()), ref(cursor)]
        return cursor

    def close(self) -> None:
        while self._cursors:
            if cursor := self._cursors.pop()():
                cursor.close()
        super().close()


def _connect(file: Path, options: str) -> sqlite3.Connection:
    uri = f"{sqlite_uri(file)}?{options}"
    return sqlite3.connect(
        uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=_Connection, uri=True
    )


def _connect_without_writing(file: Path) -> sqlite3.Connection:
    """Opens a database whose file or folder cannot be written to.

    Under WAL even a reader needs the log and its index, the -shm file, and would have to make those it lacks.
    """
    with file.open("rb") as stream:
        stream.seek(_WAL_IN_HEADER[0])
        is_wal = stream.read(1) == _WAL_IN_HEADER[1]
    if not is_wal or all(Path(f"{file}{suffix}").exists() for suffix in ("-wal", "-shm")):
        return _connect(file, "mode=ro")
    # So no one has it open, and no lock is needed.
    if not write_ahead_log.size(file):
        return _connect(file, "immutable=1")
    connection = _connect(file, f"mode=ro&vfs={SQLITE_WITHOUT_LOCKS}")
    connection.execute("PRAGMA locking_mode=EXCLUSIVE")  # which keeps the index in memory
    return connection
