"""What the rest of hpo asks of a model family."""

from dataclasses import dataclass
from typing import Any, Protocol

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.config.space import Parameter, Space, Values
from hpo_cli.data.folds import Fold
from hpo_cli.data.scaling import Predict as Predict
from hpo_cli.data.table import Table
from hpo_cli.problem import Problem


class OtherVersionError(Exception):
    """A saved model does not work with this version of its library."""


@dataclass(frozen=True)
class Stopping:
    """How long a candidate trains. Without patience, it trains for all the rounds."""

    most_rounds: int
    patience: int | None = None
    # Reweighted classes distort probabilities, so log loss cannot stand in for the metric.
    on_the_metric: bool = False
    # Rounds that are averaged never overfit: they are scored less often, and the last one is kept, not the luckiest.
    averages: bool = False


@dataclass(frozen=True)
class Fitted:
    saved: bytes  # the family's own format
    importances: list[float]
    predict: Predict


class Learner(Protocol):
    """A model that is growing on one fold."""

    def grow_to(self, rounds: int) -> None: ...

    def predict(self, rounds: int) -> Floats:
        """For the fold's validation rows, at a number of rounds that `grow_to` was given."""


class Trainer(Protocol):
    """Trains on one table, and keeps what later candidates can reuse."""

    def start(self, candidate: Candidate, fold: Fold) -> Learner: ...

    def fit(self, candidate: Candidate) -> Fitted:
        """On all rows."""


class Family(Protocol):
    name: str
    suffix: str
    packages: tuple[str, ...]  # whose versions a saved model records

    def settle_space(self, declared: Any, problem: Problem, notices: list[str]) -> Space:
        """The config's space, with the built-in one filled in, checked against the family's rules."""

    def canonical(self, name: str) -> str:
        """The one name of a parameter that has several."""

    def may_widen_to(self, name: str, value: float) -> bool:
        """Whether a range could reach this far, and would then hold new models."""

    def starting_points(self, problem: Problem) -> list[Values]:
        """Settings that do well on many tables, the library's defaults among them. By canonical name."""

    def neighbours(self, best: Values, problem: Problem) -> list[Values]:
        """The same changes, in the same order, to whichever values are best so far."""

    def paced_rate(self, space: Space) -> Parameter | None:
        """The learning rate, if it has the built-in range and decides the cost. A user's own range is never paced."""

    def work(self, values: Values, problem: Problem) -> float:
        """A rough count of the work in one round on all rows, in seconds of an ordinary core."""

    def candidate(self, values: Values, problem: Problem) -> Candidate: ...

    def untuned(self, problem: Problem) -> Candidate: ...

    def stopping(self, candidate: Candidate) -> Stopping: ...

    def is_random(self, candidate: Candidate) -> bool:
        """Whether another seed gives another model."""

    def reseeded(self, candidate: Candidate, offset: int) -> Candidate: ...

    def export(self, candidate: Candidate) -> dict[str, Any]:
        """All that the family's own library needs in order to train the same model."""

    def trainer(self, table: Table, threads: int) -> Trainer: ...

    def load(self, saved: bytes) -> Predict: ...
