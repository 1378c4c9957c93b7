"""A PostgreSQL server, which may hold many studies."""

from importlib.util import find_spec
from typing import Any

import sqlalchemy as sa

from hpo_cli.config.address import Address
from hpo_cli.errors import HpoError, InputError
from hpo_cli.storage.optuna_tables import create_tables

# The first half of every advisory lock's key. The second is a study's id.
_LOCKS = int.from_bytes(b"hpo")
# The server drops a writer that freezes while it holds a study's lock, so that the others can go on.
_TAKE_TURN = sa.text(
    "SELECT set_config('idle_in_transaction_session_timeout', '60s', true), pg_advisory_xact_lock(:locks, :lock)"
)
# A connection to a machine that is gone must fail within a minute, not hang for hours.
_DEFAULTS = {
    "connect_timeout": 10, "keepalives_idle": 20, "keepalives_interval": 5, "keepalives_count": 4,
    "tcp_user_timeout": 40_000, "application_name": "hpo",
}  # fmt: skip
# Lost connection, shutdown or start-up, too many connections, dropped while idle, and a wait for the study's lock that
# a role's lock_timeout or statement_timeout cut short.
_PASSING_STATES = ("08", "57P0", "53300", "25P03", "55P03", "57014")
_DISK_FULL = "53100"


class Postgres:
    url = "postgresql+psycopg://"

    def __init__(self, address: Address) -> None:
        if find_spec("psycopg") is None:
            raise InputError("PostgreSQL needs an extra. Run: pip install 'hpo-cli[postgres]'", ("storage",))
        self._address = address

    def connect(self, read_only: bool = False) -> Any:
        import psycopg

        options: dict[str, Any] = _DEFAULTS | psycopg.conninfo.conninfo_to_dict(self._address.url)
        # Behind PgBouncer each transaction may get another session, which lacks the statements prepared in the last.
        connection = psycopg.connect(password=self._address.password, prepare_threshold=None, **options)
        connection.read_only = read_only or None
        return connection

    def inspect(self, connection: sa.Connection) -> None:
        """Checks nothing, since a server looks after its own files."""

    def begin(self, connection: sa.Connection, lock: int | None) -> None:
        if lock is None:  # a trial is several rows, which must be read as of one moment
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        else:  # a writer must see what was committed while it waited, whatever the server's default
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
            connection.execute(_TAKE_TURN, {"locks": _LOCKS, "lock": lock})

    def has_tables(self, connection: sa.Connection) -> bool:
        return connection.scalar(sa.text("SELECT to_regclass('studies')")) is not None

    def prepare(self, engine: sa.Engine) -> None:
        """Makes Optuna's tables under a lock, since several commands may start on an empty database at once."""
        with engine.begin() as connection:
            self.begin(connection, 0)
            create_tables(connection)

    def may_pass(self, error: BaseException) -> bool:
        import psycopg

        state = getattr(error, "sqlstate", None)
        return state.startswith(_PASSING_STATES) if state else isinstance(error, psycopg.OperationalError)

    def explain(self, error: BaseException) -> HpoError:
        cause = str(error).strip().partition("\n")[0]
        if getattr(error, "sqlstate", None) == _DISK_FULL:
            return HpoError(
                f"The disk of {self._address} is full. Finished trials are kept: free some space and resume."
            )
        return HpoError(f"Cannot use {self._address}: {cause}. Finished trials are kept.")
