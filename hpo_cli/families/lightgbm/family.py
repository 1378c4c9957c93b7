"""LightGBM as a family. The library itself is imported only when something trains or predicts."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from hpo_cli.arrays import Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.table import Table
from hpo_cli.errors import Key
from hpo_cli.families.base import Shap, Stopping, Trainer, boosting_stopping
from hpo_cli.families.constraints import each_of
from hpo_cli.families.lightgbm import rules
from hpo_cli.families.lightgbm.parameters import CONSTRAINTS, SET_ELSEWHERE, canonical
from hpo_cli.families.listed import ListedFamily, Move, choice_of, span
from hpo_cli.families.trees import Trees
from hpo_cli.metrics import METRIC_OF_LOSS
from hpo_cli.problem import Problem
from hpo_cli.query_metrics import DEPTH_MARGIN, TRAINED_DEPTH
from hpo_cli.space.parameters import Parameter, Space, Values
from hpo_cli.transforms import Transforms

_OBJECTIVES = {loss: loss for loss in METRIC_OF_LOSS}
_OBJECTIVES |= {"squared_error": "regression", "absolute_error": "regression_l1"}
_ROUNDS_WITHOUT_STOPPING = 200  # dart changes its earlier trees, and rf's never overfit
_HISTOGRAM_MEGABYTES = 128  # for each fold
_USUAL_BINS = 255
_DEFAULTS = {
    "learning_rate": 0.1, "num_leaves": 31, "min_data_in_leaf": 20, "feature_fraction": 1.0,
    "feature_fraction_bynode": 1.0, "bagging_fraction": 1.0, "extra_trees": False, "lambda_l2": 0.0,
    "min_data_per_group": 100, "cat_smooth": 10.0, "max_cat_to_onehot": 4, "reg_sqrt": False,
}  # fmt: skip
_FOR_CATEGORIES = ("max_cat_to_onehot", "cat_smooth", "min_data_per_group")
_RATE = 0.03  # of the starting points; the rate floor raises it where time is short
_RATE_RANGE = span("float", 0.005, 0.2, log=True)
# Each changes one thing that decided between settings on many tables, the likeliest to matter first.
_MOVES: tuple[Move, ...] = (
    lambda best: {"max_cat_to_onehot": 256},
    lambda best: {"num_leaves": round(best["num_leaves"] / 2.3)},
    lambda best: {"reg_sqrt": not best["reg_sqrt"]},
    lambda best: {"feature_fraction": 0.55},
    lambda best: {"num_leaves": round(best["num_leaves"] * 2.3)},
    lambda best: {"cat_smooth": 80.0, "min_data_per_group": 100},
    lambda best: {"extra_trees": not best["extra_trees"], "bagging_fraction": 0.85 if best["extra_trees"] else 1.0},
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


class LightGbm(ListedFamily):
    name = "lightgbm"
    suffix = ".txt"
    packages = ("lightgbm",)
    title = "LightGBM"
    rounds_name = "num_iterations"
    seed_name = "seed"
    tolerance = "doubles"
    ranks = True
    is_same_on_any_threads = True
    constraints = CONSTRAINTS
    set_elsewhere = SET_ELSEWHERE
    tasks = each_of("is_unbalance scale_pos_weight sigmoid pos_bagging_fraction neg_bagging_fraction", ("binary",))
    tasks |= each_of("lambdarank_truncation_level lambdarank_norm", ("ranking",))
    losses = _OBJECTIVES
    needs = rules.NEEDS
    conflicts = rules.CONFLICTS
    rate_ranges = (_RATE_RANGE,)

    def built_in(self, problem: Problem) -> dict[str, Any]:
        either = choice_of(False, True)
        space = {
            "learning_rate": _RATE_RANGE,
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

    def _check_parameter(self, name: str, parameter: Parameter, problem: Problem, key: Key) -> None:
        super()._check_parameter(name, parameter, problem, key)
        rules.check_against_the_problem(name, parameter.domain, problem, key)

    def _why_unknown(self, name: str) -> str:
        return rules.why_unknown(name)

    def _consequences(self, space: Space, own: list[Parameter], problem: Problem) -> Iterable[str]:
        return rules.consequences(space, own, problem)

    def canonical(self, name: str) -> str:
        return canonical(name)

    def may_widen_to(self, name: str, value: float) -> bool:
        is_past_the_bins = canonical(name) == "max_cat_to_onehot" and value > _USUAL_BINS + 1
        return super().may_widen_to(name, value) and not is_past_the_bins

    def starting_points(self, problem: Problem) -> list[Values]:
        """One good setting for each kind of tree, and then LightGBM's defaults."""
        leaves = max(6, round(0.25 * math.sqrt(problem.rows)))
        shared = _DEFAULTS | {
            "learning_rate": _RATE, "num_leaves": leaves, "min_data_in_leaf": max(3, problem.rows // 10_000),
            "lambda_l2": 1.0, "min_data_per_group": 20, "cat_smooth": 15.0, "max_cat_to_onehot": 8,
        }  # fmt: skip
        greedy = {"feature_fraction": 0.9, "feature_fraction_bynode": 0.7, "bagging_fraction": 0.85, "reg_sqrt": True}
        # Random splits learn half as fast. Once useless columns are gone, none is wasted, and large trees gain.
        random = {"extra_trees": True, "feature_fraction": 0.9, "learning_rate": 2 * _RATE}
        large = [_DEFAULTS | random | {"min_data_in_leaf": 10}] if problem.selects_features else []
        return [shared | greedy, *large, shared | random, _DEFAULTS]

    def defaults(self) -> Values:
        return _DEFAULTS

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        best = self.by_canonical_name(best)
        whole = _DEFAULTS | best
        # Once every category is split one level at a time, their other parameters would give the same model again.
        idle = _FOR_CATEGORIES if problem.most_levels < whole["max_cat_to_onehot"] else ()
        return [best | {name: value for name, value in move(whole).items() if name not in idle} for move in _MOVES]

    def for_more_rows(self, values: Values, factor: float) -> Values:
        values = self.by_canonical_name(values)
        return values | {
            name: round(values[name] * math.sqrt(factor))
            for name in ("num_leaves", "min_data_in_leaf")
            if name in values
        }

    def work_terms(self, values: Values, problem: Problem) -> tuple[float, ...]:
        leaves = min(values.get("num_leaves", 31), problem.rows / max(1, values.get("min_data_in_leaf", 20)))
        columns = problem.features * values.get("feature_fraction", 1.0)
        trees = problem.outputs
        histograms = problem.rows * (columns + 12) * math.log2(1 + leaves)
        return histograms * trees, leaves * columns * trees, trees

    def candidate(self, values: Values, problem: Problem, added: Transforms | None = None) -> Candidate:
        made = super().candidate(values, problem, added)
        # These two change the scale of the raw scores, and a start is on the usual one.
        unfit = ("reg_sqrt", "sigmoid") if "smooth" in made.transforms else ()
        return replace(made, params={name: value for name, value in made.params.items() if name not in unfit})

    def settle(self, values: Values, problem: Problem) -> tuple[Values, int | None]:
        params = _implied(problem) | values
        if rules.is_bagged(params):
            params.setdefault("bagging_freq", 1)
        if params.get("boosting") == "goss":
            params |= {"boosting": "gbdt", "data_sample_strategy": "goss"}
        # All folds' models are alive at once, and on a wide table their histograms would take gigabytes.
        histogram_bytes = problem.features * params.get("max_bin", _USUAL_BINS) * params.get("num_leaves", 31) * 16
        # The finer monotone methods go back to other leaves' histograms, and crash if one was let go.
        if histogram_bytes > _HISTOGRAM_MEGABYTES << 20 and rules.has_basic_constraints(params):
            params["histogram_pool_size"] = _HISTOGRAM_MEGABYTES
        # These draw their random numbers or add up by blocks of rows, and the blocks depend on the threads.
        is_goss = params.get("data_sample_strategy") == "goss"
        if is_goss or params.get("use_quantized_grad") or params.get("linear_tree"):
            params["num_threads"] = 1
        if problem.loss.name == "huber" and "alpha" in params:
            params["alpha"] = problem.in_scaled_units(params["alpha"], self.tolerance)
        never_stops = params.get("boosting") in ("dart", "rf")
        return params, params.pop("num_iterations", _ROUNDS_WITHOUT_STOPPING if never_stops else None)

    def stopping(self, candidate: Candidate) -> Stopping:
        params = candidate.params
        rate = params.get("learning_rate", 0.1)
        patience = params.get("early_stopping_round")
        return boosting_stopping(candidate, self.reweights(candidate), rate, patience)

    def reweights(self, candidate: Candidate) -> bool:
        params = candidate.params
        resamples = params.get("pos_bagging_fraction", 1) != params.get("neg_bagging_fraction", 1)
        return bool(resamples or params.get("is_unbalance") or params.get("scale_pos_weight", 1) != 1)

    def is_random(self, candidate: Candidate) -> bool:
        params = candidate.params
        samples_columns = min(params.get("feature_fraction", 1), params.get("feature_fraction_bynode", 1)) < 1
        samples_rows = rules.is_bagged(params) or params.get("data_sample_strategy") == "goss"
        return bool(samples_columns or samples_rows or params.get("extra_trees") or params.get("boosting") == "dart")

    def export(self, candidate: Candidate) -> dict[str, Any]:
        # With early_stopping_round, `lightgbm.train` would ask for validation rows.
        return {name: value for name, value in super().export(candidate).items() if name != "early_stopping_round"}

    def trainer(self, table: Table, threads: int) -> Trainer:
        from hpo_cli.families.lightgbm.training import LightGbmTrainer

        return LightGbmTrainer(table, threads)

    def load(self, saved: bytes) -> Predict:
        from hpo_cli.families.lightgbm.training import load

        return load(saved)

    def shap(self, saved: bytes) -> Shap | None:
        from hpo_cli.families.lightgbm.internals import shap

        return shap(saved)

    def trees(self, saved: bytes) -> Trees:
        from hpo_cli.families.lightgbm.internals import trees

        return trees(saved)


def _implied(problem: Problem) -> dict[str, Any]:
    loss = problem.loss
    depth = (loss.at or 0) + DEPTH_MARGIN
    optional = {
        "lambdarank_truncation_level": depth if problem.choices.trains_to_depth and depth > TRAINED_DEPTH else None,
        "num_class": problem.classes if problem.task == "multiclass" else None,
        "alpha": loss.alpha,
        "tweedie_variance_power": loss.power,
        "monotone_constraints": list(problem.monotone),
        # Under its main name, categorical_feature, the Python package warns about it.
        "categorical_column": list(problem.categorical),
    }
    return {
        "objective": problem.task if loss.name == "logloss" else _OBJECTIVES[loss.name],
        **{name: value for name, value in optional.items() if value},
        "seed": problem.seed,
        # Left to itself, LightGBM times two ways of building histograms and takes the faster, so runs could differ.
        "deterministic": True,
        "force_col_wise": True,
        # Sparse columns that are kept together are still added up by blocks of rows, one for each thread.
        **({"is_enable_sparse": False} if problem.choices.is_same_on_any_threads else {}),
        # Otherwise a binned fold depends on the min_data_in_leaf of the trial that came first.
        "feature_pre_filter": False,
    }
