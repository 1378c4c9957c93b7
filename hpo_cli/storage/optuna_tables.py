"""Optuna's private tables.

Optuna writes a trial one value and one transaction at a time. Written whole, a trial is either there or not after
a kill, and costs far less. The rows are those that Optuna itself would write.
"""

import copy
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

import optuna
import sqlalchemy as sa
from optuna.distributions import distribution_to_json
from optuna.storages._rdb import models
from optuna.trial import FrozenTrial

from hpo_cli.search.mirror import directions_of, distribution_from, new_trial, utc

_TABLES = models.BaseModel.metadata.tables
_STUDIES = _TABLES["studies"]
_TRIALS = _TABLES["trials"]
_PARAMS = _TABLES["trial_params"]
_VALUES = _TABLES["trial_values"]
_STEPS = _TABLES["trial_intermediate_values"]
_USER_ATTRS = _TABLES["trial_user_attributes"]
_SYSTEM_ATTRS = _TABLES["trial_system_attributes"]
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


def known_revisions() -> list[str]:
    """Optuna's schemas, oldest first. Their files' names give them without Alembic, which is slow to import."""
    return sorted(path.stem.rstrip("_") for path in Path(models.__file__).parent.glob("alembic/versions/v*.py"))


def stored_revision(connection: sa.Connection) -> str | None:
    """Gives the revision of the stored schema, or None if Optuna has not made its tables here."""
    has_tables = all(sa.inspect(connection).has_table(table.name) for table in (_VERSION_INFO, _REVISION))
    return connection.scalar(_REVISION.select()) if has_tables else None


def create_tables(connection: sa.Connection) -> None:
    """Creates the tables as Optuna does, but in the caller's transaction.

    A second connection may never come from a full pooler.
    """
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
    rows = [{"study_id": study_id, "direction": way, "objective": at} for at, way in enumerate(directions_of(maximize))]
    connection.execute(_TABLES["study_directions"].insert(), rows)
    return study_id


def _new_id(inserted: sa.CursorResult[Any]) -> int:
    """Gives the id of an inserted row without RETURNING, which SQLite lacks before 3.35."""
    return cast(int, cast(Any, inserted.inserted_primary_key)[0])


def rename_study(connection: sa.Connection, name: str, new_name: str) -> None:
    connection.execute(_STUDIES.update().where(_STUDIES.c.study_name == name), {"study_name": new_name})


def read_study_attrs(connection: sa.Connection, study_id: int, prefix: str) -> dict[str, Any]:
    wanted = (_STUDY_ATTRS.c.study_id == study_id) & _STUDY_ATTRS.c.key.startswith(prefix, autoescape=True)
    rows = connection.execute(_STUDY_ATTRS.select().where(wanted))
    return {row.key.removeprefix(prefix): json.loads(row.value_json) for row in rows}


def write_study_attr(connection: sa.Connection, study_id: int, key: str, value: object) -> None:
    """Stores a study's attribute, or removes it for None.

    A row is updated in place where it can be, since heartbeats would otherwise use up the table's ids.
    """
    row = (_STUDY_ATTRS.c.study_id == study_id) & (_STUDY_ATTRS.c.key == key)
    stored = {"value_json": json.dumps(value)}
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
            trial = trials[row.trial_id]
            distribution = distribution_from(row.distribution_json)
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


def append_trials(connection: sa.Connection, study_id: int, trials: Sequence[FrozenTrial]) -> list[int]:
    """Adds trials to a study that other programs may be adding to, and gives their ids."""
    unchanged = _STUDIES.update().where(_STUDIES.c.study_id == study_id).values(study_name=_STUDIES.c.study_name)
    connection.execute(unchanged)  # takes the lock that Optuna takes
    count = connection.scalar(sa.select(sa.func.count()).where(_TRIALS.c.study_id == study_id))
    ids = []
    for number, trial in enumerate(map(copy.copy, trials), count or 0):
        trial.number = number
        ids.append(write_trial(connection, study_id, None, trial))
    return ids


def _details_of(trial: FrozenTrial) -> dict[sa.Table, list[dict[str, Any]]]:
    details: dict[sa.Table, list[dict[str, Any]]] = {table: [] for table in _DETAILS}
    for name, distribution in trial.distributions.items():
        value = distribution.to_internal_repr(trial.params[name])
        declared = distribution_to_json(distribution)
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


def _local(stored: datetime | None) -> datetime | None:
    return stored and stored.replace(tzinfo=UTC).astimezone().replace(tzinfo=None)
