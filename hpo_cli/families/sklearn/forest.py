"""scikit-learn's random forest as a family. Its trees are its rounds."""

import math
from typing import Any

from hpo_cli.arrays import Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.table import Table
from hpo_cli.families.base import Stopping, Trainer
from hpo_cli.families.constraints import FLAG, NULL, Constraint, Need, above, at_least, each_of, either, whole, word
from hpo_cli.families.listed import ListedFamily, choice_of, scaled, set_by, span
from hpo_cli.families.sklearn.forest_arrays import Forest
from hpo_cli.families.trees import Trees
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Values, is_number

# An average's error falls as one over the trees, so little is left to gain after these, or after a flat stretch.
_MOST_TREES = 500
_PATIENCE = 25
_SHARE = above(0, 1)
_SMALL_SHARE = Constraint("a share below 1", lambda value: is_number(value) and 0 < value < 1)
_CONSTRAINTS = {
    "n_estimators": whole(1),
    "criterion": word("gini", "entropy", "log_loss"),
    "max_depth": either(whole(1), NULL),
    "max_leaf_nodes": either(whole(2), NULL),
    "max_features": either(_SHARE, whole(1), word("sqrt", "log2"), NULL),
    "max_samples": either(_SHARE, whole(1), NULL),
    "min_samples_leaf": either(whole(1), _SMALL_SHARE),
    "min_samples_split": either(whole(2), _SMALL_SHARE),
    "min_weight_fraction_leaf": at_least(0, 0.5),
    "bootstrap": FLAG,
    "class_weight": either(word("balanced", "balanced_subsample"), NULL),
    **each_of("min_impurity_decrease ccp_alpha", at_least(0)),
}
_CRITERIA = {"logloss": "gini"} | {name: name for name in ("squared_error", "absolute_error", "poisson")}


class RandomForest(ListedFamily):
    name = "random_forest"
    suffix = ".npz"
    packages = ("scikit-learn",)
    title = "the random forest"
    rounds_name = "n_estimators"
    is_same_on_any_threads = True
    seed_name = "random_state"
    constraints = _CONSTRAINTS
    set_elsewhere = set_by(
        seed="random_state", workers="n_jobs", monotone="monotonic_cst", itself="warm_start verbose oob_score"
    )
    tasks = each_of("criterion class_weight", ("binary", "multiclass"))
    losses = _CRITERIA
    slow_losses = ("absolute_error",)
    needs = (Need(("max_samples",), ("bootstrap",), lambda v: v.get("bootstrap", True), "it needs bootstrap: true"),)
    moves = (
        scaled("max_features", 1.8),
        scaled("min_samples_leaf", 3),
        lambda best: {"min_samples_leaf": 1, "max_samples": 1.0},
        scaled("max_features", 0.5),
        lambda best: {"bootstrap": not best["bootstrap"]},
    )

    def built_in(self, problem: Problem) -> dict[str, Any]:
        space = {
            "max_features": span("float", min(0.05, _root_share(problem)), 1.0),
            "min_samples_leaf": span("int", 1, min(200, max(5, round(math.sqrt(problem.rows)))), log=True),
            "bootstrap": choice_of(True, False),
            "max_samples": span("float", 0.2, 1.0),
        }
        return space | ({"criterion": choice_of("gini", "entropy")} if problem.has_classes else {})

    def starting_points(self, problem: Problem) -> list[Values]:
        """A cheap setting, one with large leaves for noisy targets, and scikit-learn's defaults."""
        root = _root_share(problem)
        defaults = {
            "max_features": root if problem.has_classes else 1.0, "min_samples_leaf": 1, "bootstrap": True,
            "max_samples": 1.0, "criterion": "gini",
        }  # fmt: skip
        cheap = defaults | {
            "max_features": max(root, 0.2 if problem.has_classes else 0.33), "min_samples_leaf": 2,
            "criterion": "entropy", "max_samples": min(0.8, max(0.2, round(20_000 / problem.rows, 2))),
        }  # fmt: skip
        return [cheap, cheap | {"min_samples_leaf": max(5, round(math.sqrt(problem.rows) / 3))}, defaults]

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        return [
            {name: value for name, value in point.items() if name != "max_samples" or point.get("bootstrap", True)}
            for point in super().neighbours(best, problem)
        ]

    def settle(self, values: Values, problem: Problem) -> tuple[Values, int | None]:
        params: Values = {"criterion": _CRITERIA[problem.loss.name], "random_state": problem.seed} | values
        if problem.monotone:
            params["monotonic_cst"] = list(problem.monotone)
        if type(count := values.get("max_features")) is int:
            params["max_features"] = min(count, problem.features)
        return params, params.pop("n_estimators", None)

    def stopping(self, candidate: Candidate) -> Stopping:
        if candidate.rounds is not None:
            return Stopping(candidate.rounds, averages=True)
        return Stopping(_MOST_TREES, _PATIENCE, averages=True)

    def reweights(self, candidate: Candidate) -> bool:
        return candidate.params.get("class_weight") is not None

    def trainer(self, table: Table, threads: int) -> Trainer:
        from hpo_cli.families.sklearn.forest_training import ForestTrainer

        return ForestTrainer(table, threads)

    def load(self, saved: bytes) -> Predict:
        return Forest.loads(saved).predict

    def trees(self, saved: bytes) -> Trees:
        return Forest.loads(saved).trees()


def _root_share(problem: Problem) -> float:
    """The share of the columns that scikit-learn tries by default for classes."""
    return float(round(problem.features**-0.5, 3))
