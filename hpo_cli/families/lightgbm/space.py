"""The built-in space, and where to start in it. Both depend on a table's shape alone."""

import math
from collections.abc import Callable
from typing import Any

from hpo_cli.families.listed import span
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Values

_DEFAULTS = {
    "learning_rate": 0.1, "num_leaves": 31, "min_data_in_leaf": 20, "feature_fraction": 1.0,
    "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": False, "lambda_l2": 0.0,
    "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4, "reg_sqrt": False,
}  # fmt: skip
_FOR_CATEGORIES = ("max_cat_to_onehot", "cat_smooth", "min_data_per_group")
_RATE = 0.03  # of the starting points; the rate floor raises it where time is short
RATE_RANGE = {"type": "float", "low": 0.005, "high": 0.2, "log": True}


def space_for(problem: Problem) -> dict[str, Any]:
    either = {"type": "categorical", "choices": [False, True]}
    space = {
        "learning_rate": RATE_RANGE,
        "num_leaves": span("int", 2, min(512, max(31, problem.rows // 40)), log=True),
        "min_data_in_leaf": span("int", 1, min(500, max(20, round(math.sqrt(problem.rows)))), log=True),
        "feature_fraction": span("float", 0.3, 1.0),
        "feature_fraction_bynode": span("float", 0.3, 1.0),
        "bagging_fraction": span("float", 0.5, 1.0),
        "extra_trees": either,
        "lambda_l2": span("float", 0.0, 12.0),
    }
    if problem.categorical:
        space["min_data_per_group"] = span("int", 2, 200, log=True)
        space["cat_smooth"] = span("float", 1.0, 200.0, log=True)
        space["max_cat_to_onehot"] = span("int", 2, 256, log=True)
    return space | ({"reg_sqrt": either} if problem.may_rescale else {})


def starting_points(problem: Problem) -> list[Values]:
    """One good setting for each kind of tree, and then LightGBM's defaults."""
    leaves = max(6, round(0.25 * math.sqrt(problem.rows)))
    shared = _DEFAULTS | {
        "learning_rate": _RATE, "num_leaves": leaves, "min_data_in_leaf": max(3, problem.rows // 10_000),
        "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8,
    }  # fmt: skip
    greedy = {"feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "reg_sqrt": True}
    random = {"extra_trees": True, "feature_fraction": 0.9, "learning_rate": 2 * _RATE}  # these learn half as fast
    # Once useless columns are gone, no random split is wasted, and such trees gain from growing large and unchecked.
    large = [_DEFAULTS | random | {"min_data_in_leaf": 10}] if problem.selects_features else []
    return [shared | greedy, *large, shared | random, _DEFAULTS]


def _other_kind(best: Values) -> Values:
    return {"extra_trees": not best["extra_trees"], "bagging_fraction": 0.85 if best["extra_trees"] else 1.0}


# Each changes one thing that decided between settings on many tables, the likeliest to matter first.
_MOVES: tuple[Callable[[Values], Values], ...] = (
    lambda best: {"max_cat_to_onehot": 256},
    lambda best: {"num_leaves": round(best["num_leaves"] / 2.3)},
    lambda best: {"reg_sqrt": not best["reg_sqrt"]},
    lambda best: {"feature_fraction": 0.55},
    lambda best: {"num_leaves": round(best["num_leaves"] * 2.3)},
    lambda best: {"cat_smooth": 80.0, "min_data_per_group": 100},
    _other_kind,
    lambda best: {"bagging_fraction": 1.0 if best["bagging_fraction"] < 1 else 0.75},
    lambda best: {"lambda_l2": 8.0},
    lambda best: {"feature_fraction": 1.0, "feature_fraction_bynode": 1.0},
    lambda best: {"min_data_in_leaf": best["min_data_in_leaf"] * 6},
    lambda best: {"feature_fraction_bynode": 0.4},
    lambda best: {"cat_smooth": 3.0, "min_data_per_group": 5},
    lambda best: {"num_leaves": round(best["num_leaves"] / 2)},
    lambda best: {"min_data_in_leaf": 1, "lambda_l2": 0.2},
    lambda best: {"learning_rate": max(0.015, best["learning_rate"] / 2.5)},
)


def neighbours(best: Values, problem: Problem) -> list[Values]:
    whole = _DEFAULTS | best
    # Once every category is split one level at a time, their other parameters would only give the same model again.
    idle = _FOR_CATEGORIES if problem.most_levels < whole["max_cat_to_onehot"] else ()
    return [best | {name: value for name, value in move(whole).items() if name not in idle} for move in _MOVES]
