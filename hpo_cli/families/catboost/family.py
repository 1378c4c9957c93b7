"""CatBoost as a family. The library itself is imported only when something trains or predicts."""

from typing import Any

from hpo_cli.arrays import Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.table import Table
from hpo_cli.families.base import Shap, Stopping, Trainer, boosting_stopping
from hpo_cli.families.catboost import parameters
from hpo_cli.families.listed import ListedFamily, scaled, shifted, span
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Values

_LOSSES = {
    "logloss": "Logloss", "squared_error": "RMSE", "absolute_error": "MAE", "huber": "Huber:delta={alpha}",
    "quantile": "Quantile:alpha={alpha}", "poisson": "Poisson", "tweedie": "Tweedie:variance_power={power}",
}  # fmt: skip
_RATE_RANGE = span("float", 0.01, 0.3, log=True)
_SMALL_RATE_RANGE = span("float", 0.04, 0.3, log=True)
_USUAL_BORDERS = 254
_SMALL_ROWS = 5000  # below this, a round's time goes into the borders and not the rows


class CatBoost(ListedFamily):
    name = "catboost"
    suffix = ".cbm"
    packages = ("catboost",)
    title = "CatBoost"
    extra = "catboost"
    rounds_name = "iterations"
    is_same_on_any_threads = True
    seed_name = "random_seed"
    constraints = parameters.CONSTRAINTS
    aliases = parameters.ALIASES
    set_elsewhere = parameters.SET_ELSEWHERE
    tasks = parameters.FOR_TASKS
    losses = _LOSSES
    needs = parameters.NEEDS
    conflicts = parameters.CONFLICTS
    rate_ranges = (_RATE_RANGE, _SMALL_RATE_RANGE)
    moves = (
        shifted("depth", 1),
        shifted("depth", -2),
        scaled("l2_leaf_reg", 0.25),
        scaled("random_strength", 4),
        scaled("border_count", 0.5),
        lambda best: {"one_hot_max_size": 255 if best["one_hot_max_size"] < 64 else 4},
        scaled("l2_leaf_reg", 4),
        scaled("learning_rate", 0.5),
    )

    def built_in(self, problem: Problem) -> dict[str, Any]:
        # On a small table, time goes into the borders times the leaves, and not into the rows. Its leaves
        # hold few rows, so a large penalty acts as a low rate does: it multiplies the rounds, and gains little.
        is_small = problem.rows < _SMALL_ROWS
        space: dict[str, Any] = {
            "learning_rate": _SMALL_RATE_RANGE if is_small else _RATE_RANGE,
            "depth": span("int", 3, 7 if is_small else 9),
            "border_count": span("int", 8, 64 if is_small else _USUAL_BORDERS, log=True),
            "l2_leaf_reg": span("float", 0.3, 10.0 if is_small else 30.0, log=True),
            "random_strength": span("float", 0.1, 10.0, log=True),
            "rsm": span("float", 0.2, _most_columns(problem)),
            "subsample": span("float", 0.6, 1.0),
        }
        if problem.categorical:
            # Combinations of categories take most of the time of CatBoost's defaults.
            space |= {"one_hot_max_size": span("int", 2, 255, log=True), "max_ctr_complexity": 1}
        return space

    def starting_points(self, problem: Problem) -> list[Values]:
        """A cheap setting, a shallow one, and CatBoost's defaults with fewer borders and a faster rate."""
        is_small = problem.rows < _SMALL_ROWS
        borders = 32 if is_small else 128
        defaults = {
            "learning_rate": 0.05, "depth": 6, "border_count": 2 * borders - 2, "l2_leaf_reg": 3.0,
            "random_strength": 1.0, "rsm": _most_columns(problem), "subsample": 0.8, "one_hot_max_size": 2,
        }  # fmt: skip
        share = min(1.0, max(0.3, round(8 / problem.features, 2)))
        cheap = defaults | {"learning_rate": 0.08, "border_count": borders, "rsm": share, "one_hot_max_size": 64}
        if is_small:
            cheap["l2_leaf_reg"] = 1.0
            defaults["learning_rate"] = 0.08
        return [cheap, cheap | {"depth": 4, "one_hot_max_size": 10}, defaults]

    def work_terms(self, values: Values, problem: Problem) -> tuple[float, ...]:
        depth = values.get("depth", 6)
        outputs = problem.outputs
        counted = len(problem.categorical) * (problem.most_levels > values.get("one_hot_max_size", 2))
        counted *= outputs * values.get("max_ctr_complexity", 4)
        columns = problem.features * values.get("rsm", 1.0)
        histograms = problem.rows * depth * (columns + 10 * counted)
        splits = 2**depth * (columns * values.get("border_count", _USUAL_BORDERS) + 30 * counted)
        return histograms * outputs, problem.rows * outputs, splits * outputs, 1

    def settle(self, values: Values, problem: Problem) -> tuple[Values, int | None]:
        params = _implied(problem) | values
        if "subsample" in params and problem.task == "multiclass":
            params.setdefault("bootstrap_type", "Bernoulli")  # the default there takes no subsample
        if params.get("auto_class_weights") == "None":
            del params["auto_class_weights"]
        return params, params.pop("iterations", None)

    def stopping(self, candidate: Candidate) -> Stopping:
        return boosting_stopping(candidate, self.reweights(candidate), candidate.params["learning_rate"])

    def reweights(self, candidate: Candidate) -> bool:
        return any(candidate.params.get(name, 1) != 1 for name in parameters.CLASS_WEIGHTS)

    def is_random(self, candidate: Candidate) -> bool:
        params = candidate.params
        draws = params.get("random_strength", 1) or params.get("rsm", 1) < 1 or params.get("bootstrap_type") != "No"
        return bool(draws or "cat_features" in params)

    def trainer(self, table: Table, threads: int) -> Trainer:
        self.require_library()
        from hpo_cli.families.catboost.training import CatBoostTrainer

        return CatBoostTrainer(table, threads)

    def load(self, saved: bytes) -> Predict:
        self.require_library()
        from hpo_cli.families.catboost.training import load

        return load(saved)

    def shap(self, saved: bytes) -> Shap | None:
        from hpo_cli.families.catboost.training import shap

        return shap(saved)


def _most_columns(problem: Problem) -> float:
    """The largest share of the columns that a split tries. On a small table, a round's cost is in proportion to it."""
    return min(1.0, max(0.5, round(20 / problem.features, 2))) if problem.rows < _SMALL_ROWS else 1.0


def _implied(problem: Problem) -> dict[str, Any]:
    loss = problem.loss
    is_multiclass = problem.task == "multiclass"
    alpha = loss.alpha or problem.scorer.huber_threshold
    if loss.name == "huber":
        alpha = problem.in_scaled_units(alpha, CatBoost.tolerance)
    function = _LOSSES[loss.name].format(alpha=alpha, power=loss.tweedie_power)
    params: dict[str, Any] = {
        "loss_function": "MultiClass" if is_multiclass else function,
        "random_seed": problem.seed,
        # CatBoost would choose these by the number of rounds, and a shorter run would not be the start of a longer one.
        "learning_rate": 0.03,
        "boosting_type": "Plain",
        "leaf_estimation_iterations": 10 if loss.name in ("poisson", "tweedie") else 1,
    }
    if problem.categorical:
        # The second keeps a fold's validation rows out of the counts of its levels.
        params |= {"cat_features": list(problem.categorical), "counter_calc_method": "SkipTest"}
        params["max_ctr_complexity"] = 4
    if problem.monotone:
        # By default, constraints make every round shrink the earlier ones.
        params |= {"monotone_constraints": list(problem.monotone), "model_shrink_rate": 0}
    return params
