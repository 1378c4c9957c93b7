"""What the rest of hpo asks of a model family."""

import json
import math
import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, cast

from hpo_cli.arrays import Floats, Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.errors import InputError
from hpo_cli.families.links import Link
from hpo_cli.families.trees import Trees
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Parameter, Space, Values
from hpo_cli.transforms import Transforms
from hpo_cli.transforms.base import Tolerance
from hpo_cli.transforms.column_mask import ColumnMask
from hpo_cli.transforms.scaling import Scaling
from hpo_cli.transforms.text_scores import TextScores

_SNAPSHOT_BYTES = 64 << 20  # for each fold
_MOST_ROUNDS = 10_000  # early stopping ends a fit long before, at any rate of the built-in spaces
# Early stopping waits until the rates of the rounds without a gain add up to this, and for at least so many rounds.
_PATIENCE_AT_RATE_ONE = 1.5
_LEAST_PATIENCE = 15


class OtherVersionError(Exception):
    """A saved model does not work with this version of its library."""


@dataclass(frozen=True)
class Stopping:
    """How long a candidate trains. Without patience, it trains for all the rounds."""

    most_rounds: int
    patience: int | None = None
    # Unless reweighted classes are brought back to true probabilities, log loss cannot stand in for the metric.
    on_the_metric: bool = False
    # Rounds that are averaged never overfit: they are scored less often, and the last one is kept, not the luckiest.
    averages: bool = False


@dataclass(frozen=True)
class Fitted:
    saved: bytes  # the family's own format
    importances: list[float]
    predict: Predict


@dataclass(frozen=True)
class Shap:
    """A library's own SHAP values, which add up to the raw score."""

    link: Link
    values: Predict  # by row, output and feature, with the baseline last. They are for an exposure of 1


class Learner(ABC):
    """A model that is growing on one fold. Its predictions are kept by round, so that early stopping can go back to
    the best one. On a large table the earliest, which are seldom wanted, are let go."""

    snapshot_share = 1.0  # the share of _SNAPSHOT_BYTES that its kept predictions may take

    def __init__(self) -> None:
        self.rounds = 0
        self._snapshots: dict[int, Floats] = {}

    @abstractmethod
    def grow_to(self, rounds: int) -> None: ...

    @abstractmethod
    def compute(self, rounds: int) -> Floats:
        """Computes the predictions at a round for which none are kept."""

    def keep(self, rounds: int, predictions: Floats) -> None:
        if len(self._snapshots) >= max(1, self.snapshot_share * _SNAPSHOT_BYTES // predictions.nbytes):
            del self._snapshots[next(iter(self._snapshots))]
        self._snapshots[rounds] = predictions

    def predict(self, rounds: int) -> Floats:
        """Gives the predictions for the fold's validation rows, at a number of rounds that `grow_to` was given."""
        if rounds not in self._snapshots:
            self.keep(rounds, self.compute(rounds))
        return self._snapshots[rounds]


@dataclass
class Trainer(ABC):
    """Trains on one table, and keeps what later candidates can reuse."""

    table: Table
    threads: int

    @abstractmethod
    def start(self, candidate: Candidate, fold: Fold) -> Learner: ...

    @abstractmethod
    def fit(self, candidate: Candidate) -> Fitted:
        """Fits a candidate on all rows."""


class Vocabulary:
    """What is known of some parameters by their names. This base class knows of none."""

    def canonical(self, name: str) -> str:
        """The one name of a parameter that has several."""
        return name

    def defaults(self) -> Values:
        """Gives the values that the library takes for searched parameters that a script leaves out."""
        return {}

    def export(self, candidate: Candidate) -> Values:
        return candidate.params

    def floored_rate(self, space: Space) -> Parameter | None:
        """Gives the learning rate's parameter, if it has the built-in range and decides the cost.

        A user's own range has no floor."""
        return None

    def may_widen_to(self, name: str, value: float) -> bool:
        """Whether a range could reach this far, and would then hold new models."""
        return False


class Family(Vocabulary, ABC):
    name: str
    suffix: str  # of a saved model's file
    packages: tuple[str, ...]  # whose versions a saved model records
    seed_name: str
    tolerance: Tolerance = "singles"
    ranks: ClassVar[bool] = False
    is_same_on_any_threads: ClassVar[bool] = False  # otherwise a reproducible run gives it one
    rounds_name: ClassVar[str | None] = None  # None: fitted in one go, which a deadline cannot cut short
    slow_losses: ClassVar[tuple[str, ...]] = ()  # losses that the family takes only if the config names them

    @abstractmethod
    def settle_space(self, declared: Any, problem: Problem, notices: list[str]) -> Space:
        """The config's space, with the built-in one filled in, checked against the family's rules."""

    @abstractmethod
    def settle(self, values: Values, problem: Problem) -> tuple[Values, int | None]:
        """Turns drawn values, by canonical name, into all the library's parameters, and the rounds if fixed."""

    @abstractmethod
    def export(self, candidate: Candidate) -> Values:
        """Gives all the parameters that the family's own library needs in order to train the same model."""

    @abstractmethod
    def trainer(self, table: Table, threads: int) -> Trainer: ...

    @abstractmethod
    def load(self, saved: bytes) -> Predict: ...

    def candidate(self, values: Values, problem: Problem, added: Transforms | None = None) -> Candidate:
        """The model for drawn values, behind the transforms that the problem needs and any that are `added`."""
        scaling = problem.choices.scalings.get(self.tolerance)
        needed = {
            "mask": None if problem.mask is None else ColumnMask(problem.mask),
            "scaling": None if scaling == Scaling() else scaling,
            "text": TextScores() if problem.has_text and problem.choices.all_trials_read_text else None,
        }
        params, rounds = self.settle(self.by_canonical_name(values), problem)
        return Candidate(self.name, params, rounds).with_transforms(**{**needed, **(added or {})})

    def shap(self, saved: bytes) -> Shap | None:
        return None

    def trees(self, saved: bytes) -> Trees:
        """Gives a saved model as plain trees for the ONNX export, or raises an error that says what prevents it."""
        raise InputError(f"hpo cannot write {self.name} as ONNX")

    def stopping(self, candidate: Candidate) -> Stopping:
        return Stopping(candidate.rounds or 1)

    def reweights(self, candidate: Candidate) -> bool:
        """Whether the candidate weighs classes otherwise than the table does, which distorts its probabilities."""
        return False

    def by_canonical_name(self, values: Values) -> Values:
        return {self.canonical(name): value for name, value in values.items()}

    def is_random(self, candidate: Candidate) -> bool:
        """Whether another seed gives another model."""
        return self.seed_name in candidate.params

    def reseeded(self, candidate: Candidate, offset: int) -> Candidate:
        params = candidate.params
        name = self.seed_name
        return replace(candidate, params=params | {name: params[name] + offset}) if name in params else candidate

    # The rest are hints for the search, which works without them.

    def starting_points(self, problem: Problem) -> list[Values]:
        """Settings that do well on many tables, the library's defaults among them. By canonical name."""
        return [{}]

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        """Gives points near the best values so far. The changes and their order are the same for any values."""
        return []

    def for_more_rows(self, values: Values, factor: float) -> Values:
        """Adapts values that suit a sample to a table with `factor` times its rows."""
        return values

    def work_terms(self, values: Values, problem: Problem) -> tuple[float, ...]:
        """Counts each kind of work in one round on all rows. A family with a `floored_rate` must define this."""
        raise NotImplementedError

    def round_seconds(self, values: Values, problem: Problem) -> float:
        """Estimates the seconds of one round on all rows on an ordinary core, mostly within a factor of two."""
        terms = self.work_terms(self.by_canonical_name(values), problem)
        return float(sum(map(operator.mul, seconds_per_term()[self.name], terms)))


@cache
def seconds_per_term() -> dict[str, list[float]]:
    """Gives, by family, the seconds that a unit of each work term takes.

    `python -m benchmarks work` checks these against timings, and fits them anew."""
    return cast(dict[str, list[float]], json.loads(Path(__file__).with_name("work.json").read_bytes()))


def boosting_stopping(candidate: Candidate, reweights: bool, rate: float, patience: int | None = None) -> Stopping:
    if candidate.rounds is not None:
        return Stopping(candidate.rounds)
    return Stopping(_MOST_ROUNDS, patience or max(_LEAST_PATIENCE, math.ceil(_PATIENCE_AT_RATE_ONE / rate)), reweights)
