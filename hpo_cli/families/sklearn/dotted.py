"""Any scikit-learn estimator, by its dotted name. One that cannot be fitted in steps has one round."""

import re
from dataclasses import replace
from typing import Any

from hpo_cli.candidate import Candidate
from hpo_cli.config.space import Parameter, Space, Values
from hpo_cli.config.space_syntax import build_space
from hpo_cli.data.table import Table
from hpo_cli.families.declared import read_declared
from hpo_cli.families.protocol import Predict, Stopping, Trainer
from hpo_cli.families.sklearn.rounds import rounds_name, with_rounds
from hpo_cli.problem import Problem

DOTTED_NAME = re.compile(r"sklearn(\.[a-z][a-z_]*)+\.[A-Z][A-Za-z0-9]*")


class Dotted:
    """What reads results goes without scikit-learn; the rest imports it when called."""

    suffix = ".skops"
    packages: tuple[str, ...] = ("scikit-learn", "skops")

    def __init__(self, name: str) -> None:
        self.name = name

    def settle_space(self, declared: Any, problem: Problem, notices: list[str]) -> Space:
        from hpo_cli.families.sklearn.vetting import vet

        key = ("space", self.name)
        own, has_base = read_declared(declared, key)
        space = build_space(own, key)
        vet(self.name, space, problem)
        if has_base:
            notices.append(f"{self.name} has no built-in space, so parameters that are not named keep their defaults.")
        return space

    def canonical(self, name: str) -> str:
        return name

    def may_widen_to(self, name: str, value: float) -> bool:
        return False  # only the library knows the limits

    def starting_points(self, problem: Problem) -> list[Values]:
        from hpo_cli.families.sklearn.estimators import drawable_defaults

        return [drawable_defaults(self.name)]

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        return []

    def paced_rate(self, space: Space) -> Parameter | None:
        return None

    def work(self, values: Values, problem: Problem) -> float:
        """Estimators differ a thousandfold, so this is only the order of a middling one."""
        whole_fit = 0.01 + problem.rows * problem.features * 5e-6
        return whole_fit / 50 if rounds_name(self.name, values) else whole_fit

    def candidate(self, values: Values, problem: Problem) -> Candidate:
        from hpo_cli.families.sklearn.estimators import defaults, implied

        params = implied(self.name, problem) | values
        if type(count := params.get("max_features")) is int:
            params["max_features"] = min(count, problem.features)
        name = rounds_name(self.name, params)
        rounds = params.pop(name, defaults(self.name)[name]) if name else 1
        # Trees assume no scale, and Tweedie's family needs targets that keep their sign.
        keeps_the_target = self.name.startswith(("sklearn.tree.", "sklearn.ensemble.")) or "Tweedie" in self.name
        scaling = problem.scaling_for("singles" if keeps_the_target else "standard")
        return Candidate(self.name, params, rounds, scaling=scaling)

    def untuned(self, problem: Problem) -> Candidate:
        return self.candidate({}, problem)

    def stopping(self, candidate: Candidate) -> Stopping:
        # The estimator's own parameters say when it stops, and each step has a cost, so it takes few of them.
        return Stopping(candidate.rounds or 1, averages=True)

    def is_random(self, candidate: Candidate) -> bool:
        # Linear models take a seed for the sake of some solvers, which all end at about the same model.
        is_convex = self.name.startswith(("sklearn.linear_model.", "sklearn.svm.")) and ".SGD" not in self.name
        return "random_state" in candidate.params and not is_convex

    def reseeded(self, candidate: Candidate, offset: int) -> Candidate:
        if "random_state" not in candidate.params:
            return candidate
        return replace(candidate, params=candidate.params | {"random_state": candidate.params["random_state"] + offset})

    def export(self, candidate: Candidate) -> dict[str, Any]:
        return with_rounds(candidate)

    def trainer(self, table: Table, threads: int) -> Trainer:
        from hpo_cli.families.sklearn.dotted_training import EstimatorTrainer

        return EstimatorTrainer(table, threads)

    def load(self, saved: bytes) -> Predict:
        from hpo_cli.families.sklearn.dotted_training import load

        return load(self.name, saved)
