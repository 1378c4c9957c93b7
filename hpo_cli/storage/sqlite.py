"""A study's SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from optuna.storages import RDBStorage

from hpo_cli.errors import HpoError, InputError
from hpo_cli.files import replacing

_BUSY_SECONDS = 60


class Sqlite:
    url = "sqlite://"

    def __init__(self, path: Path) -> None:
        self._path = path

    def connect(self, read_only: bool = False) -> sqlite3.Connection:
        if read_only:
            return sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False)
        connection = sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
        # Under WAL this survives any kill. A power cut may undo the last trials, but harms nothing else.
        connection.execute("PRAGMA synchronous=NORMAL")
        return connection

    def begin(self, connection: sa.Connection, lock: int | None) -> None:
        connection.exec_driver_sql("BEGIN" if lock is None else "BEGIN IMMEDIATE")

    def has_tables(self, connection: sa.Connection) -> bool:
        return True  # a file without them is someone else's, and the first query says so

    def prepare(self, engine: sa.Engine) -> None:
        """Studies of different names may share a file, and start at the same moment."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self._path.with_name(f".{self._path.name}.lock")):
            if not self._path.exists():
                self._create()
        with engine.connect() as connection:  # lets readers and a writer work side by side
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def _create(self) -> None:
        """An empty Optuna database, which appears whole or not at all."""
        for suffix in ("-wal", "-shm"):  # the log of a deleted database would be played into the new one
            self._path.with_name(self._path.name + suffix).unlink(missing_ok=True)
        engine = RDBStorage("sqlite://").engine
        with replacing(self._path) as scratch, engine.connect() as memory, closing(sqlite3.connect(scratch)) as file:
            source: Any = memory.connection.driver_connection
            try:
                source.backup(file)
                file.execute("PRAGMA journal_mode=WAL")
            except sqlite3.Error as error:
                raise self.explain(error) from None
        engine.dispose()

    def may_pass(self, error: BaseException) -> bool:
        return False

    def explain(self, error: BaseException) -> HpoError:
        cause = str(error)
        if "no such table" in cause or "not a database" in cause:
            return InputError(f"{self._path} is not a study's database: {cause}. Move it away.")
        # With no room for the log's index, SQLite reports only an I/O error.
        hint = " If the disk is full, free some space and resume." if "disk" in cause else ""
        return HpoError(f"Cannot use {self._path}: {cause}. Finished trials are kept.{hint}")
