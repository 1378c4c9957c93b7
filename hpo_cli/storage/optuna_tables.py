"""Optuna's private storage: its tables, and its copy of a study in memory.

Optuna writes a trial one value and one transaction at a time. Written whole, a trial is either there or not after
a kill, and costs far less. The rows are those that Optuna itself would write.
"""

import copy
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
import optuna
import sqlalchemy as sa
from optuna.distributions import BaseDistribution, distribution_to_json, json_to_distribution
from optuna.storages import BaseStorage, InMemoryStorage
from optuna.storages._in_memory import _StudyInfo
from optuna.storages._rdb import models
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

_TABLES = models.BaseModel.metadata.tables
_STUDIES, _TRIALS, _PARAMS = _TABLES["studies"], _TABLES["trials"], _TABLES["trial_params"]
_VALUES, _STEPS = _TABLES["trial_values"], _TABLES["trial_intermediate_values"]
_USER_ATTRS, _SYSTEM_ATTRS = _TABLES["trial_user_attributes"], _TABLES["trial_system_attributes"]
_STUDY_ATTRS = _TABLES["study_system_attributes"]
_VERSION_INFO = _TABLES["version_info"]
_REVISION = sa.Table(
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32)),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)
_DETAILS = (_PARAMS, _VALUES, _STEPS, _USER_ATTRS, _SYSTEM_ATTRS)
_IDS: sa.BindParameter[Any] = sa.bindparam("ids", expanding=True)
_SELECT = {table: table.select().where(table.c.trial_id.in_(_IDS)).order_by(*table.primary_key) for table in _DETAILS}
_DELETE = {table: table.delete().where(table.c.trial_id == sa.bindparam("id")) for table in _DETAILS}
_INSERT = {table: table.insert() for table in (_TRIALS, *_DETAILS)}
_UPDATE_TRIAL = _TRIALS.update().where(_TRIALS.c.trial_id == sa.bindparam("id"))
_SELECT_TRIALS = (
    _TRIALS.select()
    .where(_TRIALS.c.study_id == sa.bindparam("study"))
    .where((_TRIALS.c.trial_id > sa.bindparam("after")) | _TRIALS.c.trial_id.in_(_IDS))
    .order_by(_TRIALS.c.number)
)
_IDS_PER_QUERY = 500
_distribution = lru_cache(1000)(json_to_distribution)

# So that no one above storage need import Optuna to hold a trial.
StoredTrial = FrozenTrial
StoredState = TrialState
History = Callable[[list[FrozenTrial]], list[FrozenTrial]]


def known_revisions() -> list[str]:
    """Optuna's schemas, oldest first. Their files' names give them without Alembic, which is slow to import."""
    return sorted(path.stem.rstrip("_") for path in Path(models.__file__).parent.glob("alembic/versions/v*.py"))


def stored_revision(connection: sa.Connection) -> str | None:
    """None if Optuna has not made its tables here."""
    has_tables = all(sa.inspect(connection).has_table(table.name) for table in (_VERSION_INFO, _REVISION))
    return connection.scalar(_REVISION.select()) if has_tables else None


def create_tables(connection: sa.Connection) -> None:
    """As Optuna does, but in the caller's transaction. A second connection may never come from a full pooler."""
    if stored_revision(connection) is not None:
        return
    models.BaseModel.metadata.create_all(connection)
    _REVISION.create(connection, checkfirst=True)
    if connection.scalar(_VERSION_INFO.select()) is None:
        versions = {"schema_version": models.SCHEMA_VERSION, "library_version": optuna.__version__}
        connection.execute(_VERSION_INFO.insert(), versions)
    connection.execute(_REVISION.insert(), {"version_num": known_revisions()[-1]})


def study_ids(connection: sa.Connection) -> dict[str, int]:
    return {row.study_name: row.study_id for row in connection.execute(_STUDIES.select())}


def insert_study(connection: sa.Connection, name: str, maximize: Sequence[bool]) -> int:
    study_id = _new_id(connection.execute(_STUDIES.insert(), {"study_name": name}))
    rows = [{"study_id": study_id, "direction": way, "objective": at} for at, way in enumerate(_directions(maximize))]
    connection.execute(_TABLES["study_directions"].insert(), rows)
    return study_id


def _new_id(inserted: sa.CursorResult[Any]) -> int:
    """Without RETURNING, which SQLite lacks before 3.35."""
    return cast(int, cast(Any, inserted.inserted_primary_key)[0])


def rename_study(connection: sa.Connection, name: str, new_name: str) -> None:
    connection.execute(_STUDIES.update().where(_STUDIES.c.study_name == name), {"study_name": new_name})


def _directions(maximize: Sequence[bool]) -> list[StudyDirection]:
    return [StudyDirection.MAXIMIZE if higher else StudyDirection.MINIMIZE for higher in maximize]


def read_study_attrs(connection: sa.Connection, study_id: int, prefix: str) -> dict[str, Any]:
    wanted = (_STUDY_ATTRS.c.study_id == study_id) & _STUDY_ATTRS.c.key.startswith(prefix, autoescape=True)
    rows = connection.execute(_STUDY_ATTRS.select().where(wanted))
    return {row.key.removeprefix(prefix): json.loads(row.value_json) for row in rows}


def write_study_attr(connection: sa.Connection, study_id: int, key: str, value: object) -> None:
    """In place where it can be: heartbeats would use up the table's ids."""
    row, stored = (_STUDY_ATTRS.c.study_id == study_id) & (_STUDY_ATTRS.c.key == key), {"value_json": json.dumps(value)}
    if value is None:
        connection.execute(_STUDY_ATTRS.delete().where(row))
    elif not connection.execute(_STUDY_ATTRS.update().where(row), stored).rowcount:
        connection.execute(_STUDY_ATTRS.insert(), stored | {"study_id": study_id, "key": key})


def trial_rows(connection: sa.Connection, study_id: int, after_id: int, also_ids: Sequence[int]) -> Sequence[Any]:
    """Rows with trial_id, number, state and datetime_start, for the newer trials and some named ones."""
    return connection.execute(_SELECT_TRIALS, {"study": study_id, "after": after_id, "ids": also_ids}).all()


def read_trials(connection: sa.Connection, rows: Sequence[Any]) -> list[FrozenTrial]:
    trials = {
        row.trial_id: new_trial(row.number, row.state, _local(row.datetime_start), _local(row.datetime_complete))
        for row in rows
    }
    for start in range(0, len(rows), _IDS_PER_QUERY):
        ids = {"ids": [row.trial_id for row in rows[start : start + _IDS_PER_QUERY]]}
        for row in connection.execute(_SELECT[_PARAMS], ids):
            trial, distribution = trials[row.trial_id], _distribution(row.distribution_json)
            trial.distributions[row.param_name] = distribution
            trial.params[row.param_name] = distribution.to_external_repr(row.param_value)
        for row in connection.execute(_SELECT[_VALUES], ids):
            trial = trials[row.trial_id]
            trial.values = [
                *(trial.values or ()),
                models.TrialValueModel.stored_repr_to_value(row.value, row.value_type),
            ]
        for row in connection.execute(_SELECT[_STEPS], ids):
            decode = models.TrialIntermediateValueModel.stored_repr_to_intermediate_value
            value = decode(row.intermediate_value, row.intermediate_value_type)
            trials[row.trial_id].intermediate_values[row.step] = value
        for row in connection.execute(_SELECT[_USER_ATTRS], ids):
            trials[row.trial_id].user_attrs[row.key] = json.loads(row.value_json)
        for row in connection.execute(_SELECT[_SYSTEM_ATTRS], ids):
            trials[row.trial_id].system_attrs[row.key] = json.loads(row.value_json)
    return list(trials.values())


def write_trial(connection: sa.Connection, study_id: int, trial_id: int | None, trial: FrozenTrial) -> int:
    """Inserts the trial, or replaces all that is stored under `trial_id`."""
    row = {"state": trial.state, "datetime_start": utc(trial.datetime_start)}
    row["datetime_complete"] = utc(trial.datetime_complete)
    if trial_id is None:
        trial_id = _new_id(connection.execute(_INSERT[_TRIALS], row | {"study_id": study_id, "number": trial.number}))
    else:
        connection.execute(_UPDATE_TRIAL, row | {"id": trial_id})
        for table in _DETAILS:
            connection.execute(_DELETE[table], {"id": trial_id})
    for table, details in _details_of(trial).items():
        if details:
            connection.execute(_INSERT[table], [detail | {"trial_id": trial_id} for detail in details])
    return trial_id


def _details_of(trial: FrozenTrial) -> dict[sa.Table, list[dict[str, Any]]]:
    details: dict[sa.Table, list[dict[str, Any]]] = {table: [] for table in _DETAILS}
    for name, distribution in trial.distributions.items():
        value, declared = distribution.to_internal_repr(trial.params[name]), distribution_to_json(distribution)
        details[_PARAMS].append({"param_name": name, "param_value": value, "distribution_json": declared})
    for objective, value in enumerate(trial.values or ()):
        stored, kind = models.TrialValueModel.value_to_stored_repr(value)
        details[_VALUES].append({"objective": objective, "value": stored, "value_type": kind})
    for step, value in trial.intermediate_values.items():
        stored, step_kind = models.TrialIntermediateValueModel.intermediate_value_to_stored_repr(value)
        details[_STEPS].append({"step": step, "intermediate_value": stored, "intermediate_value_type": step_kind})
    for table, attrs in ((_USER_ATTRS, trial.user_attrs), (_SYSTEM_ATTRS, trial.system_attrs)):
        details[table] = [{"key": key, "value_json": json.dumps(value)} for key, value in attrs.items()]
    return details


def utc(local: datetime | None) -> datetime | None:
    return local and local.astimezone(UTC).replace(tzinfo=None)


def _local(stored: datetime | None) -> datetime | None:
    return stored and stored.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)


def is_feasible(trial: FrozenTrial) -> bool:
    return all(value <= 0 for value in trial.constraints.values())


def storable(choice: Any) -> Any:
    """A categorical choice as JSON can hold it, and as it will be in another process."""
    choice = choice.tolist() if isinstance(choice, np.generic | np.ndarray) else choice
    if choice is None or isinstance(choice, bool | int | float | str):
        return choice
    if isinstance(choice, list | tuple):
        return json.dumps(list(map(storable, choice)))
    return getattr(choice, "__name__", None) or re.sub(r" at 0x\w+", "", repr(choice))


def storable_choices(choices: Sequence[Any]) -> list[Any]:
    plain = list(map(storable, choices))
    is_a_twin = [own is not choices[at] and own in plain[:at] for at, own in enumerate(plain)]
    return [f"{own} #{at}" if is_a_twin[at] else own for at, own in enumerate(plain)]


def value_within(distribution: BaseDistribution, given: object) -> list[Any]:
    """The given value in the distribution's own type, or nothing if it lies outside."""
    try:
        internal = distribution.to_internal_repr(storable(given))
    except ValueError:
        return []
    return [distribution.to_external_repr(internal)] if distribution._contains(internal) else []


def new_trial(
    number: int, state: TrialState, started: datetime | None = None, finished: datetime | None = None
) -> FrozenTrial:
    return FrozenTrial(number, state, None, started, finished, {}, {}, {}, {}, {}, trial_id=number)


def interned(distributions: dict[str, BaseDistribution]) -> dict[str, BaseDistribution]:
    """As the objects that trials read from storage share, which compare at no cost."""
    return {name: _distribution(distribution_to_json(own)) for name, own in distributions.items()}


class Mirror(InMemoryStorage):
    """A copy of one study for Optuna's samplers and pruners to work on. A trial's id here is its number."""

    def __init__(self) -> None:
        super().__init__()
        self._studies[0] = _StudyInfo("", [StudyDirection.MINIMIZE])  # create_new_study would log a line
        self._prev_waiting_trial_number[0] = 0
        self._view: History | None = None

    def identify(self, name: str, maximize: Sequence[bool]) -> None:
        self._studies[0].name, self._studies[0].directions = name, _directions(maximize)
        self._study_name_to_id = {name: 0}

    @property
    def trials(self) -> list[FrozenTrial]:
        return self._studies[0].trials

    def put(self, trial: FrozenTrial) -> None:
        self.trials[trial.number : trial.number + 1] = [trial]
        self._trial_id_to_study_id_and_number[trial.number] = (0, trial.number)

    @contextmanager
    def seen_through(self, view: History | None) -> Iterator[None]:
        """Within the block, Optuna sees the trials as `view` presents them."""
        outer, self._view = self._view, view
        try:
            yield
        finally:
            self._view = outer

    def get_best_trial(self, study_id: int) -> FrozenTrial:
        return BaseStorage.get_best_trial(self, study_id)  # the one in memory is kept only by its own setters

    def create_new_trial(self, study_id: int, template_trial: FrozenTrial | None = None) -> int:
        raise RuntimeError("under hpo, an objective cannot add trials to its study. Use the config's enqueue.")

    def get_all_trials(self, study_id: int, deepcopy: bool = True, states: Any = None) -> list[FrozenTrial]:
        if self._view is None:
            return super().get_all_trials(study_id, deepcopy, states)
        shown = [trial for trial in self._view(self.trials) if states is None or trial.state in states]
        return copy.deepcopy(shown) if deepcopy else shown
