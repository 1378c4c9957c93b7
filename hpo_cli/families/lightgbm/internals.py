"""The inside of a saved LightGBM model: its SHAP values and its trees."""

import itertools
import math
from typing import Any

import lightgbm as lgb
import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.errors import InputError
from hpo_cli.families.base import Shap
from hpo_cli.families.links import Link
from hpo_cli.families.trees import Node, Trees

_INFINITY_AS_DUMPED = 1e300
_LINKS: dict[str, Link] = {
    "binary": "logit",
    "multiclass": "softmax",
    "poisson": "log",
    "gamma": "log",
    "tweedie": "log",
}


def _link_and_factor(booster: lgb.Booster) -> tuple[Link, float]:
    """Gives the booster's link, and the factor that turns its trees' sum into the raw score."""
    params = booster.params
    fits_the_root = params["reg_sqrt"] and params["objective"] != "huber"
    link = _LINKS.get(params["objective"], "sqrt" if fits_the_root else "identity")
    trees = booster.current_iteration() if params["boosting"] == "rf" else 1
    return link, (params["sigmoid"] if link == "logit" else 1) / trees


def shap(saved: bytes) -> Shap | None:
    booster = lgb.Booster(model_str=saved.decode())
    link, factor = _link_and_factor(booster)

    def values(matrix: Floats, exposure: Floats | None) -> Floats:
        contributions = np.asarray(booster.predict(matrix, pred_contrib=True, verbosity=-1))
        return np.asarray(factor * contributions).reshape(len(matrix), -1, matrix.shape[1] + 1)

    return None if booster.params["linear_tree"] else Shap(link, values)


def trees(saved: bytes) -> Trees:
    booster = lgb.Booster(model_str=saved.decode())
    for name in ("linear_tree", "zero_as_missing"):
        if booster.params[name]:
            raise InputError(f"ONNX's trees have no {name}")
    link, factor = _link_and_factor(booster)
    model = Trees(link, booster.num_model_per_iteration())
    for tree, dumped in enumerate(booster.dump_model()["tree_info"]):
        numbers = itertools.count(1)
        waiting: list[tuple[int, dict[str, Any]]] = [(0, dumped["tree_structure"])]
        while waiting:
            number, node = waiting.pop()
            if "leaf_value" in node:
                model.nodes.append(Node(tree, number))
                model.leaves.append((tree, number, tree % model.outputs, factor * node["leaf_value"]))
                continue
            left = next(numbers)
            right = next(numbers)
            feature = node["split_feature"]
            cut = node["threshold"]
            waiting += [(right, node["right_child"]), (left, node["left_child"])]
            if node["decision_type"] == "<=":
                # A feature that had no missing value in training takes one for 0.
                if_missing = node["default_left"] if node["missing_type"] == "NaN" else cut >= 0
                cut = math.inf if cut >= _INFINITY_AS_DUMPED else cut
                model.nodes.append(Node(tree, number, "BRANCH_LEQ", feature, cut, left, right, if_missing))
                continue
            levels = str(cut).split("||")  # a set of levels is a chain of tests, which all lead to one child
            chain = [number, *itertools.islice(numbers, len(levels) - 1), right]
            for level, (test_number, following) in zip(levels, itertools.pairwise(chain), strict=True):
                model.nodes.append(Node(tree, test_number, "BRANCH_EQ", feature, float(level), left, following))
    return model
