"""The SQLite file: making it, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import filelock
import sqlalchemy as sa
from optuna.storages import RDBStorage

from hpo_cli.errors import HpoError, InputError
from hpo_cli.files import replacing

_BUSY_SECONDS = 60


def create_database_if_absent(path: Path) -> None:
    """Studies of different names may share a file, and start at the same moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        if not path.exists():
            _create_database(path)


def _create_database(path: Path) -> None:
    """An empty Optuna database, which appears whole or not at all."""
    for suffix in ("-wal", "-shm"):  # the log of a deleted database would be played into the new one
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    engine = RDBStorage("sqlite://").engine
    with replacing(path) as scratch, engine.connect() as memory, closing(sqlite3.connect(scratch)) as file:
        source: Any = memory.connection.driver_connection
        source.backup(file)
        file.execute("PRAGMA journal_mode=WAL")
    engine.dispose()


def read_only_storage(path: Path) -> RDBStorage:
    """For optuna-dashboard, whose pages could otherwise delete the study."""

    def connect() -> sqlite3.Connection:
        return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False)

    return RDBStorage("sqlite://", {"creator": connect, "poolclass": sa.NullPool}, skip_table_creation=True)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._engine = sa.create_engine("sqlite://", creator=self._connect, poolclass=sa.StaticPool)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
        # Under WAL this survives any kill. A power cut may undo the last trials, but harms nothing else.
        connection.execute("PRAGMA synchronous=NORMAL")
        return connection

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sa.Connection]:
        """Writers take turns from the start, so what one has read still holds when it writes."""
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except sa.exc.DBAPIError as error:
            cause = str(error.orig)
            if "no such table" in cause or "not a database" in cause:
                raise InputError(f"{self.path} is not a study's database: {cause}. Move it away.") from None
            raise HpoError(f"Cannot use {self.path}: {cause}. Finished trials are kept.") from None

    def use_write_ahead_log(self) -> None:
        """Lets readers and a writer work side by side, also in a database that hpo did not make."""
        with self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")

    def close(self) -> None:
        self._engine.dispose()
