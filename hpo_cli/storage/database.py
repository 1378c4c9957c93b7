"""Transactions on SQLite or PostgreSQL, tried again while a server is away."""

import sqlite3
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import sqlalchemy as sa
from optuna.storages import RDBStorage

from hpo_cli.config.address import OUTAGE_SECONDS, Address
from hpo_cli.errors import HpoError, InputError
from hpo_cli.storage.optuna_tables import known_revisions, stored_revision
from hpo_cli.storage.postgres import Postgres
from hpo_cli.storage.sqlite import Sqlite

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
Answer = TypeVar("Answer")


class Database:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.kind = Postgres(address) if address.path is None else Sqlite(address.path)
        self._engine = sa.create_engine(self.kind.url, creator=lambda: self.kind.connect(), poolclass=sa.QueuePool)
        self._wait_seconds = address.wait_seconds
        self._is_inspected = False

    def transact(self, work: Callable[[sa.Connection], Answer], lock: int | None = None) -> Answer:
        """Runs `work` in one transaction, and gives its answer.

        Writers name a lock, and take turns from the start, so what one has read still holds when it writes. `work` runs
        again after a lost connection, even if it was committed and only the reply was lost.
        """

        def attempt() -> Answer:
            with self._engine.connect() as connection:
                self.kind.begin(connection, lock)
                answer = work(connection)
                connection.commit()  # inside the block, so that a Ctrl-C at any point before it rolls back
                return answer

        if not self._is_inspected:
            self._persist(self._inspect)
        return self._persist(attempt)

    def _inspect(self) -> None:
        """Refuses a database that is damaged or has another schema. It runs before anything is read or written."""
        with self._engine.begin() as connection:
            self.kind.begin(connection, None)
            self.kind.inspect(connection)
            revision = stored_revision(connection)
            known = known_revisions()
        if revision not in (None, known[-1]):
            fix = (
                "Back it up, and run: optuna storage upgrade --storage URL"
                if revision in known
                else "Upgrade hpo and Optuna."
            )
            raise InputError(f"{self.address} has Optuna's schema {revision}, and this hpo needs {known[-1]}. {fix}")
        self._is_inspected = True

    def prepare(self) -> None:
        """Makes Optuna's tables, if they are not there."""
        self._persist(partial(self.kind.prepare, self._engine))

    def _persist(self, attempt: Callable[[], Answer]) -> Answer:
        pause = _FIRST_PAUSE
        give_up = None
        while True:
            try:
                answer = attempt()
            except (sa.exc.DBAPIError, sqlite3.Error) as error:
                cause = getattr(error, "orig", None) or error
                if not (self._wait_seconds and self.kind.may_pass(cause)):
                    raise self.kind.explain(cause) from None
                give_up = give_up or time.monotonic() + self._wait_seconds
                if time.monotonic() > give_up:
                    raise HpoError(f"{self.kind.explain(cause)} It was tried for {self._wait_seconds:g} s.") from None
                self._engine.dispose()
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
            except KeyboardInterrupt:
                self._engine.dispose()  # a commit that was cut short leaves its transaction open
                raise
            else:
                self._wait_seconds = OUTAGE_SECONDS  # the address is right, so a silence is an outage
                return answer

    def read_only_storage(self) -> RDBStorage:
        """Gives a read-only storage for optuna-dashboard, whose pages could otherwise delete the study."""
        options = {"creator": lambda: self.kind.connect(read_only=True), "poolclass": sa.NullPool}
        return RDBStorage(self.kind.url, options, skip_table_creation=True)

    def close(self) -> None:
        self._engine.dispose()
