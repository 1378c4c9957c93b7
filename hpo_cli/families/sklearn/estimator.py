"""Any scikit-learn estimator, by its dotted name. One that cannot be fitted in steps has one round."""

import re
from typing import Any

from hpo_cli.arrays import Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.table import Table
from hpo_cli.errors import InputError
from hpo_cli.families.base import Family, Stopping, Trainer
from hpo_cli.families.listed import read_declared
from hpo_cli.families.sklearn.rounds import rounds_name, with_rounds
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Space, Values
from hpo_cli.space.syntax import build_space

_DOTTED_NAME = re.compile(r"sklearn(\.[a-z][a-z_]*)+\.[A-Z][A-Za-z0-9]*")


class Estimator(Family):
    """The family of one scikit-learn estimator.

    The methods that serve to read results go without scikit-learn. The rest import it when they are called."""

    suffix = ".skops"
    packages = ("scikit-learn", "skops")
    seed_name = "random_state"
    slow_losses = ("absolute_error",)

    def __init__(self, name: str) -> None:
        if not _DOTTED_NAME.fullmatch(name):
            example = "sklearn.linear_model.LogisticRegression"
            raise InputError(f"a dotted name must be a scikit-learn estimator's, as in {example}.", ("space", name))
        self.name = name
        # Trees assume no scale, and Tweedie's family needs targets that keep their sign.
        keeps_the_target = name.startswith(("sklearn.tree.", "sklearn.ensemble.")) or "Tweedie" in name
        self.tolerance = "singles" if keeps_the_target else "standard"

    def settle_space(self, declared: Any, problem: Problem, notices: list[str]) -> Space:
        from hpo_cli.families.sklearn.vetting import vet

        key = ("space", self.name)
        parameters, has_base = read_declared(declared, key)
        space = build_space(parameters, key)
        vet(self.name, space, problem)
        if has_base:
            notices.append(f"{self.name} has no built-in space, so parameters that are not named keep their defaults.")
        return space

    def starting_points(self, problem: Problem) -> list[Values]:
        from hpo_cli.families.sklearn.lookup import drawable_defaults

        return [drawable_defaults(self.name)]

    def settle(self, values: Values, problem: Problem) -> tuple[Values, int | None]:
        from hpo_cli.families.sklearn.lookup import defaults, implied

        params = implied(self.name, problem) | values
        if type(count := params.get("max_features")) is int:
            params["max_features"] = min(count, problem.features)
        name = rounds_name(self.name, params)
        return params, params.pop(name, defaults(self.name)[name]) if name else 1

    def stopping(self, candidate: Candidate) -> Stopping:
        # The estimator's own parameters say when it stops, and each step has a cost, so it takes few of them.
        return Stopping(candidate.rounds or 1, averages=True)

    def reweights(self, candidate: Candidate) -> bool:
        return candidate.params.get("class_weight") is not None

    def is_random(self, candidate: Candidate) -> bool:
        # Linear models take a seed for the sake of some solvers, which all end at about the same model.
        is_convex = self.name.startswith(("sklearn.linear_model.", "sklearn.svm.")) and ".SGD" not in self.name
        return super().is_random(candidate) and not is_convex

    def export(self, candidate: Candidate) -> dict[str, Any]:
        return with_rounds(candidate)

    def trainer(self, table: Table, threads: int) -> Trainer:
        from hpo_cli.families.sklearn.estimator_training import EstimatorTrainer

        return EstimatorTrainer(table, threads)

    def load(self, saved: bytes) -> Predict:
        from hpo_cli.families.sklearn.estimator_training import load

        return load(self.name, saved)
