"""Where the second search's study is, and what the final model takes from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.config.address import Address
from hpo_cli.config.config import Config
from hpo_cli.data.findings import Alternative
from hpo_cli.data.keys import group_keys
from hpo_cli.data.table import Table
from hpo_cli.evaluation.verdict import alternative_of
from hpo_cli.metrics import Threshold, Thresholds
from hpo_cli.model.folder import Fitted, SeenGroups, fitted_in, holds, load_model
from hpo_cli.problem import Problem
from hpo_cli.study.study import Study, open_study, study_names

_NAME = "seen"


def config_for_seen_groups(config: Config) -> Config:
    """The same search, in a study of its own. What the first one starts from is for other columns."""
    assert config.data is not None
    changes = {"name": _NAME, "studies_dir": config.folder, "storage": None, "enqueue": (), "start_from": None}
    return config.model_copy(update=changes | {"data": config.data.model_copy(update={"test": None})})


def address_for_seen_groups(config: Config) -> Address:
    return Address(config.folder / _NAME / "study.db")


@dataclass(frozen=True)
class SecondSearch:
    """The second search's model, and its verdict as figures beside the first search's."""

    groups: SeenGroups
    alternatives: tuple[Alternative, ...]


@contextmanager
def second_study(config: Config) -> Iterator[Study | None]:
    """Opens the second search's study. Gives None unless it is there and has a model."""
    address = address_for_seen_groups(config)
    if _NAME not in study_names(address):
        yield None
        return
    with open_study(address, _NAME) as study:
        result = study.result
        yield study if result and holds(config_for_seen_groups(config).model_folder, result.members) else None


def second_basis(config: Config) -> list[object] | None:
    """What its model was made from, which changes whenever that model does."""
    with second_study(config) as study:
        result = None if study is None else study.result
    return None if result is None else [result.basis, len(result.members)]


def second_search_of(config: Config, problem: Problem) -> SecondSearch | None:
    """The second search's outcome, or None if it has no model yet."""
    group = str(problem.choices.group)
    with second_study(config) as study:
        if study is None or (result := study.result) is None:
            return None
        is_out_of_time = problem.table.splits.time is not None and not study.is_in_time
    where = f"On rows of a {group!r} that it has seen{', within the same period' if is_out_of_time else ''}"
    alternative = alternative_of("seen", where, result.verdict, problem.scorer)
    alternatives = (*filter(None, [alternative]), *result.verdict.alternatives)
    fitted = fitted_in(config_for_seen_groups(config).model_folder)
    return SecondSearch(seen_groups_of(problem.whole_table, group, fitted), alternatives)


def seen_groups_of(table: Table, group: str, model: Fitted) -> SeenGroups:
    """The model, as that for the groups of the table."""
    keys = group_keys(table.inputs, table.schema, group)
    return SeenGroups(group, list(map(float, np.unique(keys[np.isfinite(keys)]))), table.schema, model)


def with_seen_groups(
    config: Config, problem: Problem, predictions: Floats, threshold: Threshold
) -> tuple[Floats, Thresholds]:
    """The first search's predictions for the test rows and its threshold, with the second's for seen groups."""
    assert problem.whole_test is not None
    model = load_model(config_for_seen_groups(config).model_folder)
    is_seen = problem.is_seen_in_test
    rows = problem.whole_test.take(np.flatnonzero(is_seen)).narrowed(problem.whole_test.schema.only(model.schema.names))
    predictions = predictions.copy()
    predictions[is_seen] = model.predict_inputs(rows.inputs)
    if threshold == model.threshold:
        return predictions, threshold
    return predictions, np.array([threshold, model.threshold])[is_seen.astype(np.int64)]
