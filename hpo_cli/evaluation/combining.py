"""Making one prediction of several trials' predictions."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial

import numpy as np

from hpo_cli.arrays import Floats, Truth
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.metrics import Scorer, Threshold, Weighted, weights_of

# Trial numbers, sorted. A trial that is there twice counts double.
Picks = tuple[int, ...]
_POOL = 12  # the best trials that may join; more would mostly add chances to be lucky
_WORTH_DOUBLE_THE_COST = 5e-4  # of the loss. Less is far below what new rows could show
_STEPS = 8  # each member costs a final fit, and time in every prediction


def shares_of(picks: Picks) -> dict[int, float]:
    return {number: count / len(picks) for number, count in Counter(picks).most_common()}


class Combiner(ABC):
    """Chooses members by their out-of-fold predictions. It does so under any weighting of the blocks of rows, so that
    the verdict can repeat the choice on resamples."""

    def __init__(
        self,
        scorer: Scorer,
        evidence: Evidence,
        predictions: Mapping[int, Floats],
        is_varied: bool = False,
        costs: Mapping[int, float] | None = None,
    ) -> None:
        self.scorer = scorer
        self.evidence = evidence
        self.block_count = int(evidence.blocks.max()) + 1
        self.predictions = predictions
        self._is_varied = is_varied
        self._costs = costs or dict.fromkeys(predictions, 1.0)  # of predicting, in any one unit
        self._weights = weights_of(evidence.truth)
        self._block_losses: dict[Picks, Floats] = {}
        self._prepared = lru_cache(len(predictions) + 16)(self._prepare)

    @abstractmethod
    def choose(self, block_weights: Floats, allowed: Callable[[set[int]], bool], first: int | None = None) -> Picks:
        """Picks the best trial (or `first`), and adds others while `allowed` accepts the set."""

    @staticmethod
    def combine(members: Iterable[tuple[float, Floats]]) -> Floats:
        """Averages the members' predictions by their shares. A saved model predicts through this too."""
        return np.asarray(sum(share * predictions for share, predictions in members))

    def blend(self, picks: Picks) -> Floats:
        return self.combine((share, self.predictions[number]) for number, share in shares_of(picks).items())

    def row_weights(self, block_weights: Floats) -> Floats:
        return self._weights * block_weights[self.evidence.blocks]

    def threshold(self, picks: Picks, row_weights: Floats) -> Threshold:
        return self.scorer.threshold(Truth(self.evidence.truth.y, row_weights), self.blend(picks))

    def metric_loss(self, picks: Picks, row_weights: Floats) -> float:
        value = self.scorer.sign * self._prepared(picks)(row_weights)
        return math.inf if math.isnan(value) else value

    def loss_of(self, picks: Picks) -> float:
        """The smooth loss on all rows, which is comparable between runs."""
        return self._smooth_loss(picks, np.ones(self.block_count))

    def _prepare(self, picks: Picks) -> Weighted:
        threshold = self.threshold(picks, self._weights) if self.scorer.metric.labels else None
        return self.scorer.prepare(self.evidence.truth, self.blend(picks), threshold)

    def _smooth_loss(self, picks: Picks, block_weights: Floats) -> float:
        if picks not in self._block_losses:
            losses = self.scorer.row_losses(self.evidence.truth, self.blend(picks)) * self._weights
            self._block_losses[picks] = np.bincount(self.evidence.blocks, losses).astype(np.float32)
        return float(self._block_losses[picks] @ block_weights)


class GreedyAverage(Combiner):
    """Forward selection with replacement (Caruana et al., 2004)."""

    def choose(self, block_weights: Floats, allowed: Callable[[set[int]], bool], first: int | None = None) -> Picks:
        """Adds trials one at a time, and gives the best average or else the first trial alone.

        An average must beat the best trial on the metric. Where the metric has a proxy loss, that decides: the best of
        many coarse scores is too lucky to be beaten."""
        loss = partial(self.metric_loss, row_weights=self.row_weights(block_weights))

        def priced(picks: Picks) -> float:
            cost = sum(self._costs.get(number, 1.0) for number in set(picks))
            return self._smooth_loss(picks, block_weights) * (1 + _WORTH_DOUBLE_THE_COST * math.log2(cost))

        pool = sorted(self.predictions, key=lambda number: loss((number,)))
        # With several families or a proxy, trials are kept for what they add, which their own scores do not show.
        pool = pool if self._is_varied or self.scorer.metric.proxy else pool[:_POOL]
        alone: Picks = (pool[0] if first is None else first,)
        picks = best = alone
        for _ in range(_STEPS - 1):
            options = [tuple(sorted((*picks, number))) for number in pool if allowed({*picks, number})]
            if not options:
                break
            picks = min(options, key=priced)
            best = min(best, picks, key=priced)
            if len(picks) > len(best) + 1:  # two steps with no gain
                break
        is_better = self.scorer.metric.proxy is not None or loss(best) < loss(alone)
        return best if len(set(best)) > 1 and is_better else alone


# By the name that a saved model records.
COMBINERS: dict[str, type[Combiner]] = {"greedy_average": GreedyAverage}
DEFAULT_COMBINER = "greedy_average"
