"""One study in a database: its settings, its trials, and the predictions kept for the verdict."""

import io
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import sqlalchemy as sa
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.search.mirror import Snapshot
from hpo_cli.storage import optuna_tables as tables
from hpo_cli.storage.database import Answer, Database

_ARRAYS = sa.Table(
    "hpo_arrays",
    sa.MetaData(),
    sa.Column("study_id", sa.Integer, primary_key=True),
    sa.Column("shelf", sa.String(32), primary_key=True),
    sa.Column("name", sa.String(32), primary_key=True),
    sa.Column("npy", sa.LargeBinary, nullable=False),
)
_PREFIX = "hpo:"


class Ledger:
    """Reads and writes one study.

    `trials` is as of the last `refresh`, `read` or `write`. Trials must be saved inside `write`.
    """

    def __init__(self, database: Database, study_id: int) -> None:
        self.database = database
        self.snapshot = Snapshot()
        self._study_id = study_id
        self._trial_ids: list[int] = []
        self._connection: sa.Connection | None = None

    @classmethod
    def create(cls, database: Database, name: str, maximize: Sequence[bool], fill: Callable[["Ledger"], None]) -> bool:
        """Stores a new study together with all that `fill` writes. Gives False if there is a study of that name."""

        def insert(connection: sa.Connection) -> bool:
            if name in tables.study_ids(connection):
                return False
            _ARRAYS.create(connection, checkfirst=True)
            ledger = cls(database, tables.insert_study(connection, name, maximize))
            ledger._connection = connection
            fill(ledger)
            return True

        database.prepare()
        return database.transact(insert, lock=0)

    @property
    def trials(self) -> Sequence[FrozenTrial]:
        return self.snapshot.trials

    def _transact(self, work: Callable[[sa.Connection], Answer], write: bool = False) -> Answer:
        def holding(connection: sa.Connection) -> Answer:
            self._connection = connection
            try:
                return work(connection)
            finally:
                self._connection = None

        if self._connection is not None:
            return work(self._connection)
        return self.database.transact(holding, self._study_id if write else None)

    def read(self, work: Callable[[], Answer]) -> Answer:
        """Runs `work` in one transaction, in which `trials` and all that is read are of the same moment."""

        def refreshed(_: sa.Connection) -> Answer:
            self.refresh()
            return work()

        return self._transact(refreshed)

    def write(self, work: Callable[[], Answer]) -> Answer:
        """Runs `work` as `read` does, while no one else writes.

        After a lost connection `work` runs again, on trials read afresh.
        """
        has_run = False

        def attempt(_: sa.Connection) -> Answer:
            nonlocal has_run
            if has_run:  # the copy here may hold what was never committed
                self.snapshot.cut_to(0)
                self._trial_ids = []
            has_run = True
            return self.read(work)

        return self._transact(attempt, write=True)

    def refresh(self) -> None:
        """Reads what others have changed."""

        def read_changes(connection: sa.Connection) -> list[tuple[Any, FrozenTrial]]:
            newest = self._trial_ids[-1] if self._trial_ids else -1
            unfinished = self.snapshot.unfinished
            rows = tables.trial_rows(connection, self._study_id, newest, [self._trial_ids[at] for at in unfinished])
            changed = [row for row in rows if unfinished.get(row.number) != (row.state, row.datetime_start)]
            return list(zip(changed, tables.read_trials(connection, changed), strict=True))

        for row, trial in self._transact(read_changes):
            self._remember(row.trial_id, trial)

    def save(self, trial: FrozenTrial) -> None:
        assert self._connection is not None
        known = self._trial_ids[trial.number] if trial.number < len(self._trial_ids) else None
        began = None if known is None else self.trials[trial.number].datetime_start
        if trial.state == TrialState.RUNNING and began and trial.datetime_start:
            # Others read a running trial again only if its start has changed.
            trial.datetime_start = max(trial.datetime_start, began + timedelta(microseconds=1))
        self._remember(tables.write_trial(self._connection, self._study_id, known, trial), trial)

    def _remember(self, trial_id: int, trial: FrozenTrial) -> None:
        self._trial_ids[trial.number : trial.number + 1] = [trial_id]
        self.snapshot.remember(trial)

    def get(self, key: str) -> Any:
        return self.under(key).get("")

    def under(self, prefix: str) -> dict[str, Any]:
        """Gives the values whose keys start with `prefix`, by the rest of their keys."""
        return self._transact(lambda connection: tables.read_study_attrs(connection, self._study_id, _PREFIX + prefix))

    def set(self, key: str, value: object) -> None:
        """Stores a value under a key. A value of None removes the key."""
        self._transact(lambda held: tables.write_study_attr(held, self._study_id, _PREFIX + key, value), write=True)

    def settle(self, key: str, value: object) -> Any:
        """Sets a key that has no value yet, and gives the value that it has."""

        def set_if_absent(_: sa.Connection) -> Any:
            if self.get(key) is None:
                self.set(key, value)
            return self.get(key)

        return self._transact(set_if_absent, write=True)

    def _on_shelf(self, shelf: str) -> sa.ColumnElement[bool]:
        return (_ARRAYS.c.study_id == self._study_id) & (_ARRAYS.c.shelf == shelf)

    def arrays(self, shelf: str) -> dict[str, np.ndarray]:
        query = _ARRAYS.select().where(self._on_shelf(shelf)).order_by(_ARRAYS.c.name)
        rows = self._transact(lambda connection: connection.execute(query).all())
        return {row.name: np.load(io.BytesIO(row.npy), allow_pickle=False) for row in rows}

    def store_arrays(self, shelf: str, arrays: Mapping[str, np.ndarray], keep: Sequence[str] | None = ()) -> None:
        """Puts arrays on a shelf, and clears it of all others but those in `keep`. With None, it keeps all."""
        names = _ARRAYS.c.name
        gone = names.in_(arrays) if keep is None else names.not_in([name for name in keep if name not in arrays])

        def store(connection: sa.Connection) -> None:
            connection.execute(_ARRAYS.delete().where(self._on_shelf(shelf) & gone))
            for name, array in arrays.items():
                buffer = io.BytesIO()
                np.save(buffer, array, allow_pickle=False)
                row = {"study_id": self._study_id, "shelf": shelf, "name": name, "npy": buffer.getvalue()}
                connection.execute(_ARRAYS.insert(), row)

        self._transact(store, write=True)
