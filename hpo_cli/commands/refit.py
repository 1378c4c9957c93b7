"""Training one trial again: `hpo fit` and `hpo oof`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from hpo_cli.candidate import Candidate
from hpo_cli.commands.outputs import check_output
from hpo_cli.config.config import Config
from hpo_cli.config.sections import Cv
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table, learn_table, with_splits
from hpo_cli.data.target import label_key
from hpo_cli.errors import InputError, listing
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.inspection.choosing import cv_under
from hpo_cli.inspection.copies import with_copies
from hpo_cli.inspection.missing_codes import refuse_missing_codes
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_file
from hpo_cli.metrics import METRICS
from hpo_cli.model.folder import DESCRIPTION, Fitted, SeenGroups, load_model, save_model
from hpo_cli.model.member import Member
from hpo_cli.model.sheets import prediction_columns
from hpo_cli.objectives.table.judging import background_of
from hpo_cli.objectives.table.objective import problem_for
from hpo_cli.objectives.table.seen_groups import second_study, seen_groups_of
from hpo_cli.problem import Problem, define_problem, with_optional_group
from hpo_cli.results.subject import subject_of
from hpo_cli.results.trials import complete_trial
from hpo_cli.search.trial import TrialRecord
from hpo_cli.study.identity import identity_of, require_same
from hpo_cli.study.study import Study
from hpo_cli.transforms.scaling import Scaling
from hpo_cli.workers.resources import thread_count


def _the_studys_problem(config: Config, study: Study, way_on: str) -> Problem:
    problem = problem_for(config, [], study)
    require_same(study, identity_of(problem), way_on)
    return problem


def _trial_to_train(study: Study, number: int | None = None) -> TrialRecord:
    trial = complete_trial(study, number)
    return subject_of(study).default_trial(study) if number is None else trial


def fit_trial(
    config: Config, study: Study, number: int | None, data: Path | None, folder: Path | None, notices: list[str]
) -> tuple[int, Path]:
    """Gives the trial's number and the folder of its model."""
    options = config.table
    trial = _trial_to_train(study, number)
    if folder is None:
        is_first = number is None and data is None and not (config.model_folder / DESCRIPTION).exists()
        name = f"trial-{trial.number}" + (f"-{data.stem}" if data else "")
        folder = config.model_folder if is_first else config.folder / "fits" / name
    check_output(folder, renews=config.model_folder)
    is_the_studys = folder.resolve() == config.model_folder.resolve()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the model.")
    if is_the_studys and data is not None:
        raise InputError(f"The next hpo run would replace a model in {folder}. Name another folder.")
    if _holds_an_ensemble(folder):
        raise InputError(f"{folder} holds an ensemble, which one trial would be a step down from. Name another folder.")
    rows: Table | Cells
    if data is None:
        problem = _the_studys_problem(config, study, "Undo the change, or name the table to fit on with --data.")
        rows = problem.table
        with_group: Table | Cells = problem.whole_table
    else:
        rows = with_group = read_file(data, options)
    fitted = _fitted(config, study, trial, _table_to_fit(config, study, trial, rows, notices))
    seen = None if config.cv.has_scheme else _for_seen_groups(config, study, with_group, notices)
    if is_the_studys:
        study.store_result(None)  # its verdict would speak of a model that is gone
    save_model(folder, fitted, study.settings.declared, seen)
    return trial.number, folder


def _table_to_fit(config: Config, study: Study, trial: TrialRecord, rows: Table | Cells, notices: list[str]) -> Table:
    """The trial's columns, of the study's own table or of newer cells."""
    candidate = Candidate.from_stored(trial.recipe)
    if isinstance(rows, Table):
        return rows.narrowed(candidate.mask)
    table = _newer_table(config, study, study.schema.narrowed(candidate.mask), rows, notices)
    table = with_copies(table, study.settings.choices.guesses.likenesses)[0]
    if any(transform.learns for transform in candidate.transforms.values()):
        return _split_as_in_the_study(config, study, table, rows)
    return table


def _fitted(config: Config, study: Study, trial: TrialRecord, table: Table) -> Fitted:
    candidate = replace(Candidate.from_stored(trial.recipe), most_rows=None)
    if isinstance(scaling := candidate.transforms.get("scaling"), Scaling) and table.truth.y.min() < 0:
        candidate = candidate.with_transforms(scaling=replace(scaling, never_negative=False))  # newer rows may be
    planned = Member.planned(trial.number, trial.track, 1.0, candidate.with_transforms(mask=None), table.schema)
    member, fit = planned.fit(Trainers(table, thread_count(1, table.matrix.size)))
    return Fitted(table.schema, [(member, fit.saved)], study.threshold_of(trial), background_of(config, study, table))


def _for_seen_groups(config: Config, study: Study, rows: Table | Cells, notices: list[str]) -> SeenGroups | None:
    """The best trial of the second search, where hpo chose to group the folds."""
    choices = study.settings.choices
    if not choices.guesses.serves_seen_groups or choices.group is None:
        return None
    with second_study(config) as second:
        if second is None:
            notices.append(f"This model takes every {choices.group!r} for a new one. After hpo run, it would not.")
            return None
        trial = second.contenders[0]
        fitted = _fitted(config, second, trial, _table_to_fit(config, second, trial, rows, []))
        whole = rows if isinstance(rows, Table) else _newer_table(config, second, second.schema, rows, [])
    return seen_groups_of(with_optional_group(whole, choices), choices.group, fitted)


def _holds_an_ensemble(folder: Path) -> bool:
    with suppress(InputError):  # one that no longer loads may be replaced
        return len(load_model(folder).members) > 1
    return False


def _newer_table(config: Config, study: Study, schema: Schema, cells: Cells, notices: list[str]) -> Table:
    """The schema's features, in its order and with its types, but with the levels that the newer rows have."""
    target = schema.target
    wanted = [
        *(column.name for column in schema.columns),
        target.name,
        *filter(None, [schema.weight, schema.exposure, schema.query]),
    ]
    columns = {name: cells.columns[cells.find(name)] for name in wanted}
    cells = replace(cells, columns=columns, repeats={}, nameless={})
    changes = {
        "target": target.name, "weight": schema.weight, "exposure": schema.exposure, "drop": (), "text": None,
        "categorical": tuple({target.name} & set(config.table.categorical)),
        "positive": target.classes[1] if target.task == "binary" else None,
    }  # fmt: skip
    table = learn_table(cells, config.table.model_copy(update=changes), Cv(), target.task, notices, like=schema)
    if list(map(label_key, table.schema.target.classes)) != list(map(label_key, target.classes)):
        found = listing(table.schema.target.classes)
        raise InputError(f"{cells.source} has the classes {found}, and the study has {listing(target.classes)}.")
    if not target.has_classes:
        accepted = {*config.table.not_missing, study.evidence.truth.y.min(), study.evidence.truth.y.max()}
        refuse_missing_codes(target.name, table.truth.y, accepted, ("data", "target"))
    judged: dict[str, object] = {
        "loss": study.settings.loss,
        "metric": study.settings.metric if study.settings.metric in METRICS else None,
        "pareto": (),
        "also_report": (),
        "monotone": {},
    }
    define_problem(config.model_copy(update=judged), cells, table)  # refuses targets that the loss cannot take
    return table


def _split_as_in_the_study(config: Config, study: Study, table: Table, cells: Cells) -> Table:
    """Gives the table the study's groups and times, so that a row learns from no copy, group mate or later row."""
    cv = cv_under(config, study.settings.choices)
    by = {"group": cv.group and cells.find(cv.group), "time": tuple(map(cells.find, cv.time))}
    return with_splits(table, cells, config.table, Cv().model_copy(update=by))


def out_of_fold_columns(config: Config, study: Study) -> dict[str, Sequence[object]]:
    """Storage keeps a bounded sample of predictions, so the best trial's folds are trained again."""
    trial = _trial_to_train(study)
    problem = _the_studys_problem(config, study, "Undo the change to get the study's own folds.")
    table = problem.table
    folds = problem.folds.folds
    candidate = Candidate.from_stored(trial.recipe)
    trainers = Trainers(table, thread_count(1, table.matrix.size))
    predictions = CrossValidation(candidate, trainers, folds, problem).finish().predictions
    scored = np.concatenate([fold.valid for fold in folds])
    rows = np.concatenate([scored, np.setdiff1d(np.arange(len(table)), scored)])  # then those that only ever train
    target = table.schema.target
    y = table.truth.y[rows]
    repeats = [fold.repeat for fold in folds for _ in fold.valid]
    columns: dict[str, Sequence[object]] = {
        "row": table.positions[rows].tolist(),
        **({"repeat": repeats} if max(repeats) > 0 else {}),
        "fold": [fold.name for fold in folds for _ in fold.valid],
        "actual": [target.classes[int(code)] for code in y] if target.has_classes else y.tolist(),
        **prediction_columns(target, predictions, study.threshold_of(trial)),
    }
    order = np.lexsort((rows, np.pad(repeats, (0, len(rows) - len(scored))))).tolist()
    return {name: [column[at] if at < len(column) else None for at in order] for name, column in columns.items()}
