"""One study in a database: its settings, its trials, and the predictions kept for the verdict."""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import sqlalchemy as sa
from optuna.trial import FrozenTrial

from hpo_cli.storage import optuna_tables as tables
from hpo_cli.storage.database import Database

_ARRAYS = sa.Table(
    "hpo_arrays",
    sa.MetaData(),
    sa.Column("study_id", sa.Integer, primary_key=True),
    sa.Column("shelf", sa.String(32), primary_key=True),
    sa.Column("name", sa.String(32), primary_key=True),
    sa.Column("npy", sa.LargeBinary, nullable=False),
)


class Ledger:
    """`trials` is as of the last `refresh` or `writing`. Changes must be made inside `writing`."""

    def __init__(self, database: Database, study_id: int) -> None:
        self.database = database
        self.mirror = tables.Mirror()
        self._study_id = study_id
        self._trial_ids: list[int] = []
        self._unfinished: dict[int, tuple[object, object]] = {}  # by trial id: its state and start, as last seen
        self._connection: sa.Connection | None = None

    @classmethod
    @contextmanager
    def creating(cls, database: Database, name: str, maximize: bool) -> Iterator["Ledger"]:
        """The study and all that the block writes are stored together."""
        with database.transaction(write=True) as connection:
            _ARRAYS.create(connection, checkfirst=True)
            ledger = cls(database, tables.insert_study(connection, name, maximize))
            ledger._connection = connection
            yield ledger
            ledger._connection = None

    @property
    def trials(self) -> Sequence[FrozenTrial]:
        return self.mirror.trials

    @contextmanager
    def _transaction(self, write: bool = False) -> Iterator[sa.Connection]:
        if self._connection is not None:
            yield self._connection
            return
        with self.database.transaction(write) as self._connection:
            try:
                yield self._connection
            finally:
                self._connection = None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, in which `trials` is current and no one else writes."""
        with self._transaction(write=True):
            self.refresh()
            yield

    def refresh(self) -> set[int]:
        """Reads what others have changed, and gives those trials' numbers."""
        with self._transaction() as connection:
            newest = self._trial_ids[-1] if self._trial_ids else -1
            rows = tables.trial_rows(connection, self._study_id, newest, list(self._unfinished))
            changed = [row for row in rows if self._unfinished.get(row.trial_id) != (row.state, row.datetime_start)]
            for row, trial in zip(changed, tables.read_trials(connection, changed), strict=True):
                self._remember(row.trial_id, trial)
        return {row.number for row in changed}

    def save(self, trial: FrozenTrial) -> None:
        assert self._connection is not None
        known = self._trial_ids[trial.number] if trial.number < len(self._trial_ids) else None
        self._remember(tables.write_trial(self._connection, self._study_id, known, trial), trial)

    def _remember(self, trial_id: int, trial: FrozenTrial) -> None:
        self._trial_ids[trial.number : trial.number + 1] = [trial_id]
        self.mirror.put(trial)
        if trial.state.is_finished():
            self._unfinished.pop(trial_id, None)
        else:
            self._unfinished[trial_id] = (trial.state, tables.utc(trial.datetime_start))

    def get(self, key: str) -> Any:
        with self._transaction() as connection:
            return tables.read_study_attr(connection, self._study_id, f"hpo:{key}")

    def set(self, key: str, value: object) -> None:
        with self._transaction(write=True) as connection:
            tables.write_study_attr(connection, self._study_id, f"hpo:{key}", value)

    def _on_shelf(self, shelf: str) -> sa.ColumnElement[bool]:
        return (_ARRAYS.c.study_id == self._study_id) & (_ARRAYS.c.shelf == shelf)

    def arrays(self, shelf: str) -> dict[str, np.ndarray]:
        with self._transaction() as connection:
            rows = connection.execute(_ARRAYS.select().where(self._on_shelf(shelf)).order_by(_ARRAYS.c.name))
            return {row.name: np.load(io.BytesIO(row.npy), allow_pickle=False) for row in rows}

    def store_arrays(self, shelf: str, arrays: Mapping[str, np.ndarray], keep: Sequence[str] = ()) -> None:
        """Puts arrays on a shelf, and clears it of all others but those in `keep`."""
        with self._transaction(write=True) as connection:
            connection.execute(_ARRAYS.delete().where(self._on_shelf(shelf) & _ARRAYS.c.name.not_in(keep)))
            for name, array in arrays.items():
                np.save(buffer := io.BytesIO(), array, allow_pickle=False)
                row = {"study_id": self._study_id, "shelf": shelf, "name": name, "npy": buffer.getvalue()}
                connection.execute(_ARRAYS.insert(), row)
