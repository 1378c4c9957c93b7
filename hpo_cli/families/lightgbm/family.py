"""LightGBM behind the family protocol. The library itself is imported only when something trains or predicts."""

import math
from dataclasses import replace
from typing import Any

from hpo_cli.candidate import Candidate
from hpo_cli.config.space import Parameter, Space, Values
from hpo_cli.config.space_syntax import parse_parameter
from hpo_cli.data.table import Table
from hpo_cli.families.declared import merged_space, read_declared
from hpo_cli.families.lightgbm import built_in, rules
from hpo_cli.families.lightgbm.parameters import TAKES, canonical
from hpo_cli.families.protocol import Predict, Stopping, Trainer
from hpo_cli.problem import Problem

_OBJECTIVES = {"squared_error": "regression", "absolute_error": "regression_l1"}
_MOST_ROUNDS = 10_000
_ROUNDS_WITHOUT_STOPPING = 200
_HISTOGRAM_MEGABYTES = 128
_USUAL_BINS = 255


class LightGbm:
    name = "lightgbm"
    suffix = ".txt"
    packages: tuple[str, ...] = ("lightgbm",)

    def settle_space(self, declared: Any, problem: Problem, notices: list[str]) -> Space:
        rules.check_problem(problem)
        own, has_base = read_declared(declared, rules.KEY)
        rules.check_parameters(own, problem)
        space = merged_space(own, built_in.space_for(problem) if has_base else {}, rules.COMBINATIONS, notices)
        rules.COMBINATIONS.check(space, problem)
        notices.extend(rules.implied_by(space, own, problem))
        return space

    def canonical(self, name: str) -> str:
        return canonical(name)

    def may_widen_to(self, name: str, value: float) -> bool:
        is_past_the_bins = canonical(name) == "max_cat_to_onehot" and value > _USUAL_BINS + 1
        return TAKES[canonical(name)].accepts(value) and not is_past_the_bins

    def starting_points(self, problem: Problem) -> list[Values]:
        return built_in.starting_points(problem)

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        return built_in.neighbours(_by_canonical_name(best), problem)

    def paced_rate(self, space: Space) -> Parameter | None:
        rate = parse_parameter("learning_rate", built_in.RATE_RANGE, ())
        has_given_rounds = any(canonical(parameter.name) == "num_iterations" for parameter in space.parameters)
        return rate if rate in space.parameters and not has_given_rounds else None

    def work(self, values: Values, problem: Problem) -> float:
        return built_in.round_seconds(_by_canonical_name(values), problem)

    def candidate(self, values: Values, problem: Problem) -> Candidate:
        params = _implied(problem) | _by_canonical_name(values)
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
        scaling = problem.scaling_for("doubles")
        if problem.loss.name == "huber" and scaling is not None:
            params["alpha"] /= scaling.target.scale
        never_stops = params.get("boosting") in ("dart", "rf")
        rounds = params.pop("num_iterations", _ROUNDS_WITHOUT_STOPPING if never_stops else None)
        return Candidate(self.name, params, rounds, scaling=scaling)

    def untuned(self, problem: Problem) -> Candidate:
        return self.candidate({"num_iterations": 100}, problem)

    def stopping(self, candidate: Candidate) -> Stopping:
        if candidate.rounds is not None:
            return Stopping(candidate.rounds)
        params = candidate.params
        patience = params.get("early_stopping_round", max(15, math.ceil(1.5 / params.get("learning_rate", 0.1))))
        reweights = params.get("is_unbalance") or params.get("scale_pos_weight", 1) != 1
        resamples = params.get("pos_bagging_fraction", 1) != params.get("neg_bagging_fraction", 1)
        return Stopping(_MOST_ROUNDS, patience, on_the_metric=reweights or resamples)

    def is_random(self, candidate: Candidate) -> bool:
        params = candidate.params
        samples_columns = min(params.get("feature_fraction", 1), params.get("feature_fraction_bynode", 1)) < 1
        samples_rows = rules.is_bagged(params) or params.get("data_sample_strategy") == "goss"
        return bool(samples_columns or samples_rows or params.get("extra_trees") or params.get("boosting") == "dart")

    def reseeded(self, candidate: Candidate, offset: int) -> Candidate:
        return replace(candidate, params=candidate.params | {"seed": candidate.params["seed"] + offset})

    def export(self, candidate: Candidate) -> dict[str, Any]:
        # With early_stopping_round, `lightgbm.train` would ask for validation rows.
        params = {name: value for name, value in candidate.params.items() if name != "early_stopping_round"}
        return params | {"num_iterations": candidate.rounds}

    def trainer(self, table: Table, threads: int) -> Trainer:
        from hpo_cli.families.lightgbm.training import LightGbmTrainer

        return LightGbmTrainer(table, threads)

    def load(self, saved: bytes) -> Predict:
        from hpo_cli.families.lightgbm.training import load

        return load(saved)


def _by_canonical_name(values: Values) -> Values:
    return {canonical(name): value for name, value in values.items()}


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
        "objective": problem.task if loss.name == "logloss" else _OBJECTIVES.get(loss.name, loss.name),
        **{name: value for name, value in optional.items() if value},
        "seed": problem.seed,
        # Left to itself, LightGBM times two ways of building histograms and takes the faster, so runs could differ.
        "deterministic": True,
        "force_col_wise": True,
        # Otherwise a binned fold depends on the min_data_in_leaf of the trial that came first.
        "feature_pre_filter": False,
    }
