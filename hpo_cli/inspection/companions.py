"""Which companions suit a problem. A companion is a LightGBM trial that is helped by something else, and so is no
candidate for the export, only for the ensemble."""

from collections.abc import Mapping
from typing import Any

from hpo_cli.config.config import Config
from hpo_cli.problem import Problem

_MOST_CELLS, _MADE = 5_000_000, 30  # each fold holds a copy of the table, with about so many made features
_FEWEST_ROWS = 100  # on fewer, a wider choice mostly finds luck
_MOST_CLASSES = 50  # with more, a trial is too slow to spend on anything but the plain model
_MOST_SMOOTH_FEATURES = 150  # a ridge regression's cost grows with the cube of its terms


def companions_for(config: Config, problem: Problem) -> tuple[str, ...]:
    """In the order in which they are first tried. One that cannot honour the problem stays out."""
    is_built_in = _is_auto(config.space)
    wants_models = is_built_in if config.companions is None else config.companions
    wants_features = wants_models if config.features is None else config.features
    is_of_size = _FEWEST_ROWS <= problem.rows <= _MOST_CELLS / (problem.features + _MADE)
    if problem.task == "ranking":
        return ()
    if config.against_companions or problem.monotone or not is_of_size or problem.classes > _MOST_CLASSES:
        return ()
    # A smooth start is fitted on the target's own scale.
    is_smooth = wants_models and not problem.has_log_link and problem.features <= _MOST_SMOOTH_FEATURES
    suit = {"features": wants_features, "kernel": is_smooth, "splines": is_smooth}
    order = reversed(suit) if problem.has_text else suit  # a text's score needs little more than a slope
    return tuple(name for name in order if suit[name])


def _is_auto(space: Mapping[str, Any]) -> bool:
    return str(space.get("lightgbm")).lower() in ("auto", "{'base': 'auto'}")
