"""Reading a study that Optuna itself made. Its database is never written to."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import optuna
from optuna.storages import BaseStorage, JournalStorage, RDBStorage
from optuna.storages.journal import JournalFileBackend
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.config.address import Address
from hpo_cli.errors import InputError, listing, suggestion
from hpo_cli.files import is_sqlite
from hpo_cli.operating_system import sqlite_uri
from hpo_cli.search.mirror import is_feasible, with_storable_choices
from hpo_cli.storage.database import Database
from hpo_cli.storage.optuna_tables import stored_revision


@dataclass(frozen=True)
class StockStudy:
    name: str
    maximize: list[bool]
    trials: list[FrozenTrial]

    @cached_property
    def best_first(self) -> list[FrozenTrial]:
        """The complete and feasible trials, the best first by their first score."""
        complete = (trial for trial in self.trials if trial.state == TrialState.COMPLETE and is_feasible(trial))
        return sorted(complete, key=lambda trial: trial.values[0], reverse=self.maximize[0])


@contextmanager
def _storage_at(address: Address) -> Iterator[BaseStorage]:
    """Opens Optuna's storage. A file is read from a copy, which can be brought up from an older Optuna's schema."""
    if address.path is None:
        with closing(Database(address)) as database:
            if database.transact(stored_revision) is None:
                raise InputError(f"{address} holds no Optuna study.")
            yield database.read_only_storage()
        return
    if not address.path.is_file():
        raise InputError(f"There is no file {address.path}.")
    if not is_sqlite(address.path):
        try:
            journal = JournalStorage(JournalFileBackend(str(address.path)))  # reading takes no lock
        except Exception:  # whatever its lines raise
            raise InputError(f"{address.path} is no SQLite database, and no journal of Optuna's.") from None
        yield journal
        return
    with tempfile.TemporaryDirectory(prefix="hpo-") as scratch:
        copy = Path(scratch, "copy.db")
        try:
            with (
                closing(sqlite3.connect(f"{sqlite_uri(address.path)}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                source.backup(target)
        except sqlite3.Error as error:
            raise InputError(f"Cannot read {address.path}: {error}.") from None
        storage = RDBStorage(f"sqlite:///{copy}", skip_compatibility_check=True)
        try:
            if storage.get_current_version() not in storage.get_all_versions():
                raise InputError(f"{address.path} is from a newer Optuna. Upgrade hpo and Optuna.")
            if storage.get_current_version() != storage.get_head_version():
                storage.upgrade()
            yield storage
        finally:
            storage.remove_session()
            storage.engine.dispose()


def read_stock_study(address: Address, name: str | None, usual_name: str) -> StockStudy:
    """Reads the study called `name`. Without a name, it reads the only study, or else the one called `usual_name`."""
    with _storage_at(address) as storage:
        names = optuna.get_all_study_names(storage)
        if not names:
            raise InputError(f"{address} holds no Optuna study.")
        if name is None and len(names) > 1 and usual_name not in names:
            raise InputError(f"{address} holds {listing(map(repr, names))}. Name one, with hpo import --study NAME.")
        name = name or (names[0] if len(names) == 1 else usual_name)
        if name not in names:
            raise InputError(f"{address} has no study {name!r}. {suggestion(name, names)}")
        study = optuna.load_study(study_name=name, storage=storage, sampler=optuna.samplers.RandomSampler())
        trials = list(map(with_storable_choices, study.get_trials(deepcopy=False)))
        return StockStudy(name, [way.name == "MAXIMIZE" for way in study.directions], trials)
