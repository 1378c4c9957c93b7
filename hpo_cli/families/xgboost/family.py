"""XGBoost as a family. The library itself is imported only when something trains or predicts."""

from typing import Any

from hpo_cli.arrays import Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.table import Table
from hpo_cli.families.base import Shap, Stopping, Trainer, boosting_stopping
from hpo_cli.families.constraints import Conflict, above, at_least, each_of, whole, word
from hpo_cli.families.listed import ListedFamily, scaled, set_by, shifted, span
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Values

_SAMPLING = "subsample colsample_bytree colsample_bylevel colsample_bynode"
_CONSTRAINTS = {
    "grow_policy": word("depthwise", "lossguide"),
    "tree_method": word("hist", "approx"),
    "max_bin": whole(2),
    **each_of("max_depth max_leaves", whole(0)),
    **each_of("num_boost_round num_parallel_tree max_cat_to_onehot max_cat_threshold", whole(1)),
    **each_of("learning_rate scale_pos_weight", above(0)),
    **each_of(_SAMPLING, above(0, 1)),
    **each_of("min_child_weight gamma reg_lambda reg_alpha max_delta_step", at_least(0)),
}
_ALIASES = {
    "eta": "learning_rate", "lambda": "reg_lambda", "alpha": "reg_alpha", "min_split_loss": "gamma",
    "n_estimators": "num_boost_round",
}  # fmt: skip
# Huber is absent: XGBoost's pseudo-Huber error is another loss.
_OBJECTIVES = {
    "logloss": "binary:logistic", "squared_error": "reg:squarederror", "absolute_error": "reg:absoluteerror",
    "quantile": "reg:quantileerror", "poisson": "count:poisson", "gamma": "reg:gamma", "tweedie": "reg:tweedie",
}  # fmt: skip
_RATE_RANGE = span("float", 0.005, 0.3, log=True)
_DEFAULTS = {
    "learning_rate": 0.3, "max_depth": 6, "min_child_weight": 1.0, "subsample": 1.0, "colsample_bytree": 1.0,
    "colsample_bynode": 1.0, "reg_lambda": 1.0, "max_bin": 256, "max_cat_to_onehot": 4,
}  # fmt: skip


class XgBoost(ListedFamily):
    name = "xgboost"
    suffix = ".ubj"
    packages = ("xgboost", "xgboost-cpu")
    title = "XGBoost"
    extra = "xgboost"
    rounds_name = "num_boost_round"
    seed_name = "seed"
    constraints = _CONSTRAINTS
    aliases = _ALIASES
    set_elsewhere = set_by(
        loss="objective quantile_alpha tweedie_variance_power",
        metric="eval_metric",
        seed="seed random_state",
        workers="nthread n_jobs",
        monotone="monotone_constraints",
        itself="num_class early_stopping_rounds enable_categorical verbosity device booster seed_per_iteration",
    )
    tasks = each_of("scale_pos_weight", ("binary",))
    losses = _OBJECTIVES
    conflicts = (
        Conflict(
            ("max_depth", "max_leaves"),
            lambda v, _: v.get("max_depth") == 0 and not v.get("max_leaves"),
            "max_depth 0 means no limit, and then XGBoost needs max_leaves. Set one above 0.",
        ),
    )
    rate_ranges = (_RATE_RANGE,)
    moves = (
        lambda best: {"max_cat_to_onehot": 256 if best["max_cat_to_onehot"] < 256 else 4},
        shifted("max_depth", 2),
        shifted("max_depth", -2),
        scaled("colsample_bytree", 0.6),
        scaled("min_child_weight", 6),
        scaled("reg_lambda", 6),
        lambda best: {"subsample": 1.0 if best["subsample"] < 1 else 0.75},
        scaled("learning_rate", 0.4),
    )

    def built_in(self, problem: Problem) -> dict[str, Any]:
        space = {
            "learning_rate": _RATE_RANGE,
            "max_depth": span("int", 2, 8 if problem.rows < 5000 else 12),
            "min_child_weight": span("float", 0.01, 50.0, log=True),
            "subsample": span("float", 0.5, 1.0),
            "colsample_bytree": span("float", 0.3, 1.0),
            "colsample_bynode": span("float", 0.3, 1.0),
            "reg_lambda": span("float", 0.01, 30.0, log=True),
            "max_bin": span("int", 16, 256, log=True),
        }
        return space | ({"max_cat_to_onehot": span("int", 2, 256, log=True)} if problem.categorical else {})

    def starting_points(self, problem: Problem) -> list[Values]:
        """A sampled setting, a shallow one, and XGBoost's defaults."""
        is_small = problem.rows < 5000
        sampled = _DEFAULTS | {
            "learning_rate": 0.06, "max_depth": 5 if is_small else 7, "min_child_weight": 0.5, "subsample": 0.8,
            "colsample_bytree": 0.9, "colsample_bynode": 0.5, "max_bin": 64 if is_small else 256,
            "max_cat_to_onehot": 16,
        }  # fmt: skip
        return [sampled, sampled | {"learning_rate": 0.1, "max_depth": 3 if is_small else 4}, _DEFAULTS]

    def work_terms(self, values: Values, problem: Problem) -> tuple[float, ...]:
        given = _DEFAULTS | values
        depth = given["max_depth"] or 12
        leaves = min(2**depth, given.get("max_leaves") or 2**depth, problem.rows**0.6)
        columns = problem.features * given["colsample_bytree"]
        histograms = problem.rows * (columns + 20) * depth
        splits = leaves * columns * min(given["max_bin"], problem.rows)
        trees = given.get("num_parallel_tree", 1) * problem.outputs
        return histograms * trees, splits * trees, trees

    def settle(self, values: Values, problem: Problem) -> tuple[Values, int | None]:
        params = _implied(problem) | values
        return params, params.pop("num_boost_round", None)

    def stopping(self, candidate: Candidate) -> Stopping:
        return boosting_stopping(candidate, self.reweights(candidate), candidate.params["learning_rate"])

    def reweights(self, candidate: Candidate) -> bool:
        return bool(candidate.params.get("scale_pos_weight", 1) != 1)

    def is_random(self, candidate: Candidate) -> bool:
        return any(candidate.params.get(name, 1) < 1 for name in _SAMPLING.split())

    def trainer(self, table: Table, threads: int) -> Trainer:
        self.require_library()
        from hpo_cli.families.xgboost.training import XgBoostTrainer

        return XgBoostTrainer(table, threads)

    def load(self, saved: bytes) -> Predict:
        self.require_library()
        from hpo_cli.families.xgboost.training import load

        return load(saved)

    def shap(self, saved: bytes) -> Shap:
        from hpo_cli.families.xgboost.training import shap

        return shap(saved)


def _implied(problem: Problem) -> dict[str, Any]:
    loss = problem.loss
    is_multiclass = problem.task == "multiclass"
    optional = {
        "num_class": problem.classes if is_multiclass else None,
        "quantile_alpha": loss.alpha,
        "tweedie_variance_power": loss.power,
        "monotone_constraints": f"({','.join(map(str, problem.monotone))})" if problem.monotone else None,
    }
    return {
        "objective": "multi:softprob" if is_multiclass else _OBJECTIVES[loss.name],
        **{name: value for name, value in optional.items() if value},
        "learning_rate": _DEFAULTS["learning_rate"],
        "seed": problem.seed,
        # Models share one random generator, so folds that grow in turns would otherwise disturb one another.
        "seed_per_iteration": True,
    }
