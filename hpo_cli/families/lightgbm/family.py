"""LightGBM as a family. The library itself is imported only when something trains or predicts."""

import math
from collections.abc import Iterable
from typing import Any

from hpo_cli.arrays import Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.table import Table
from hpo_cli.errors import Key
from hpo_cli.families.base import Stopping, Trainer, boosting_stopping
from hpo_cli.families.lightgbm import rules
from hpo_cli.families.lightgbm import space as defaults
from hpo_cli.families.lightgbm.parameters import CONSTRAINTS, SET_ELSEWHERE, canonical
from hpo_cli.families.listed import ListedFamily
from hpo_cli.metrics import METRIC_OF_LOSS
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Parameter, Space, Values

_OBJECTIVES = {loss: loss for loss in METRIC_OF_LOSS} | {
    "squared_error": "regression",
    "absolute_error": "regression_l1",
}
_ROUNDS_WITHOUT_STOPPING = 200  # dart changes its earlier trees, and rf's never overfit
_HISTOGRAM_MEGABYTES = 128  # for each fold
_USUAL_BINS = 255


class LightGbm(ListedFamily):
    name = "lightgbm"
    suffix = ".txt"
    packages = ("lightgbm",)
    title = "LightGBM"
    rounds_name = "num_iterations"
    seed_name = "seed"
    tolerance = "doubles"
    constraints = CONSTRAINTS
    set_elsewhere = SET_ELSEWHERE
    losses = _OBJECTIVES
    needs = rules.NEEDS
    conflicts = rules.CONFLICTS
    rate_ranges = (defaults.RATE_RANGE,)

    def built_in(self, problem: Problem) -> dict[str, Any]:
        return defaults.space_for(problem)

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
        return defaults.starting_points(problem)

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        return defaults.neighbours(self.by_canonical_name(best), problem)

    def work_terms(self, values: Values, problem: Problem) -> tuple[float, ...]:
        leaves = min(values.get("num_leaves", 31), problem.rows / max(1, values.get("min_data_in_leaf", 20)))
        columns, trees = problem.features * values.get("feature_fraction", 1.0), problem.outputs
        histograms = problem.rows * (columns + 12) * math.log2(1 + leaves)
        return histograms * trees, leaves * columns * trees, trees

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
        # These draw their random numbers by blocks of rows, and the blocks depend on the threads.
        if params.get("data_sample_strategy") == "goss" or params.get("use_quantized_grad"):
            params["num_threads"] = 1
        if problem.loss.name == "huber" and "alpha" in params:
            params["alpha"] = problem.in_scaled_units(params["alpha"], self.tolerance)
        never_stops = params.get("boosting") in ("dart", "rf")
        return params, params.pop("num_iterations", _ROUNDS_WITHOUT_STOPPING if never_stops else None)

    def stopping(self, candidate: Candidate) -> Stopping:
        params = candidate.params
        reweights = params.get("is_unbalance") or params.get("scale_pos_weight", 1) != 1
        resamples = params.get("pos_bagging_fraction", 1) != params.get("neg_bagging_fraction", 1)
        rate, patience = params.get("learning_rate", 0.1), params.get("early_stopping_round")
        return boosting_stopping(candidate, reweights or resamples, rate, patience)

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


def _implied(problem: Problem) -> dict[str, Any]:
    loss = problem.loss
    optional = {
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
        # Otherwise a binned fold depends on the min_data_in_leaf of the trial that came first.
        "feature_pre_filter": False,
    }
