"""Choosing which trials to average, by greedy selection on out-of-fold predictions (Caruana et al., 2004)."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.table import Truth
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.metrics import Scorer, Weighted, weights_of

# Trial numbers, sorted. A trial that is there twice counts double.
Picks = tuple[int, ...]
_POOL = 12
_STEPS = 8


def shares_of(picks: Picks) -> dict[int, float]:
    return {number: count / len(picks) for number, count in Counter(picks).most_common()}


class Selector:
    """Makes the choice under any weighting of the blocks, so that the verdict can repeat it on resamples."""

    def __init__(
        self, scorer: Scorer, evidence: Evidence, predictions: Mapping[int, Floats], is_mixed: bool = False
    ) -> None:
        self.scorer = scorer
        self.evidence = evidence
        self.block_count = int(evidence.blocks.max()) + 1
        self._predictions = predictions
        # Such trials are kept for what they add to an average, which their own scores do not show.
        self._pool_size = len(predictions) if is_mixed or scorer.metric.guide else _POOL
        self._weights = weights_of(evidence.truth)
        self._block_losses: dict[Picks, Floats] = {}
        self._prepared = lru_cache(len(predictions) + 16)(self._prepare)

    def blend(self, picks: Picks) -> Floats:
        return np.asarray(sum(self._predictions[number] for number in picks) / len(picks))

    def row_weights(self, block_weights: Floats) -> Floats:
        return self._weights * block_weights[self.evidence.blocks]

    def threshold(self, picks: Picks, row_weights: Floats) -> float | None:
        return self.scorer.threshold(Truth(self.evidence.truth.y, row_weights), self.blend(picks))

    def choose(self, block_weights: Floats, allowed: Callable[[set[int]], bool], first: int | None = None) -> Picks:
        """The best trial (or `first`), joined by others while `allowed`, if together they beat it on the metric.

        Where the metric has a guide, that decides: the best of many coarse scores is too lucky to be beaten."""
        row_weights = self.row_weights(block_weights)

        def loss(picks: Picks) -> float:
            value = self.scorer.sign * self._prepared(picks)(row_weights)
            return math.inf if math.isnan(value) else value

        pool = sorted(self._predictions, key=lambda number: loss((number,)))[: self._pool_size]
        alone: Picks = (pool[0] if first is None else first,)
        picks = best = alone
        for _ in range(_STEPS - 1):
            options = [tuple(sorted((*picks, number))) for number in pool if allowed({*picks, number})]
            if not options:
                break
            picks = min(options, key=lambda option: self._smooth_loss(option, block_weights))
            best = min(best, picks, key=lambda option: self._smooth_loss(option, block_weights))
            if len(picks) > len(best) + 1:  # two steps with no gain
                break
        is_better = self.scorer.metric.guide is not None or loss(best) < loss(alone)
        return best if len(set(best)) > 1 and is_better else alone

    def loss_of(self, picks: Picks) -> float:
        """The smooth loss on all rows, which is comparable between runs."""
        return self._smooth_loss(picks, np.ones(self.block_count))

    def _prepare(self, picks: Picks) -> Weighted:
        threshold = self.threshold(picks, self._weights) if self.scorer.metric.labels else None
        return self.scorer.prepare(self.evidence.truth.y, self.blend(picks), threshold)

    def _smooth_loss(self, picks: Picks, block_weights: Floats) -> float:
        if picks not in self._block_losses:
            losses = self.scorer.row_losses(self.evidence.truth.y, self.blend(picks)) * self._weights
            self._block_losses[picks] = np.bincount(self.evidence.blocks, losses).astype(np.float32)
        return float(self._block_losses[picks] @ block_weights)
