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
from hpo_cli.inspection.setup import Setup
from hpo_cli.metrics import Threshold
from hpo_cli.model.folder import Fitted, SeenGroups, fitted_in, holds, load_model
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
    """Its model, and its verdict as figures beside the first search's."""

    groups: SeenGroups
    alternatives: tuple[Alternative, ...]


@contextmanager
def second_study(config: Config) -> Iterator[Study | None]:
    """None unless it is there, and has a model."""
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


def second_search_of(config: Config, setup: Setup, threshold: Threshold) -> SecondSearch | None:
    """None if it has no model yet. `threshold` is that of the first search's model."""
    scorer = setup.problem.scorer
    group = str(setup.problem.choices.group)
    with second_study(config) as study:
        if study is None or (result := study.result) is None:
            return None
        shift = 0.0
        if scorer.tunes_threshold and {member.trial for member in result.members} <= study.predictions.keys():
            # Its verdict is at a threshold of its own, and the final model has the first search's.
            truth = study.evidence.truth
            blend = study.blend_of(result.members)
            shift = scorer.score(truth, blend, threshold) - scorer.score(truth, blend, result.threshold)
    alternative = alternative_of("seen", f"On rows of a {group!r} that it has seen", result.verdict, scorer, shift)
    alternatives = (*filter(None, [alternative]), *result.verdict.alternatives)
    fitted = fitted_in(config_for_seen_groups(config).model_folder)
    return SecondSearch(seen_groups_of(setup.whole_table, group, fitted), alternatives)


def seen_groups_of(table: Table, group: str, model: Fitted) -> SeenGroups:
    """The model, as that for the groups of the table."""
    keys = group_keys(table.inputs, table.schema, group)
    return SeenGroups(group, list(map(float, np.unique(keys[np.isfinite(keys)]))), table.schema, model)


def with_seen_groups(config: Config, groups: SeenGroups, test: Table, predictions: Floats) -> Floats:
    """The first search's predictions for the test rows, with the second's for those of groups that were trained on."""
    model = load_model(config_for_seen_groups(config).model_folder)
    is_seen = np.isin(group_keys(test.inputs, test.schema, groups.group), groups.keys)
    rows = test.take(np.flatnonzero(is_seen)).narrowed(test.schema.only(model.schema.names))
    predictions = predictions.copy()
    predictions[is_seen] = model.predict_inputs(rows.inputs)
    return predictions
