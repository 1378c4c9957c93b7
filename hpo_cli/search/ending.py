"""How a trial ends, and what scores one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from optuna.trial import FrozenTrial, TrialState

from hpo_cli.arrays import Floats

# Takes a step and the score so far, and says whether to prune.
Report = Callable[[int, float], bool]


@dataclass(frozen=True)
class Ending:
    state: TrialState
    values: list[float] | None = None
    attrs: dict[str, Any] = field(default_factory=dict)
    predictions: Floats | None = None


class Evaluator(Protocol):
    def evaluate(self, trial: FrozenTrial, report: Report) -> Ending:
        """Any exception fails the trial."""


def finite(score: float) -> float:
    if not math.isfinite(score):
        raise ValueError("the score is not a finite number")
    return score
