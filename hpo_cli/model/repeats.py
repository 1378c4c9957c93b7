"""What a model remembers for new rows that repeat a training row.

Folds keep copies together, so the members are tuned for rows that are really new. A row that repeats gets a share of
its copies' target instead. The model holds a number for each distinct row and its mean target, and not the row."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpo_cli.arrays import Floats, Inputs, Ints
from hpo_cli.data.keys import feature_keys
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.metrics import Scorer, weights_of
from hpo_cli.transforms.learning import targets_of

GAP = -0.6180339887  # stands for a missing value, and is unlike any other
_DOUBTS = (0.02, 0.05, 0.12, 0.3, 0.8, 2.0, 5.0, 12.0)  # as many copies as the members' prediction may be worth
_LEAST_GAIN = 0.005  # of the loss
_MOST_HARM = 0.01  # to the loss on new rows, some of which match a training row by chance
_LEAST_ERRORS = 2  # standard errors of that gain
_MOST_VALUES = 500_000  # this bounds the saved model. Trees learn few rows of so large a table by heart anyway
_SAMPLE_ROWS = 5000


@dataclass(frozen=True)
class RowKey:
    """A weighted sum of some features. It is added up in one order, so that ONNX gets the very same double."""

    positions: list[int]
    factors: list[float]

    def of(self, rows: Inputs, schema: Schema) -> Floats:
        keys = np.zeros(len(rows.matrix))
        with np.errstate(invalid="ignore", over="ignore"):
            for position, factor in zip(self.positions, self.factors, strict=True):
                values = feature_keys(rows, schema, position) * factor
                keys = keys + np.where(np.isnan(values), GAP * (position + 1), values)
        return keys


@dataclass(frozen=True)
class Repeats:
    """The remembered targets of training rows, by key.

    A row with one of the `keys` is predicted as a blend: that key's `targets` get its share, and the members get the
    rest."""

    key: RowKey
    keys: list[float]  # sorted
    shares: list[float]
    targets: list[list[float]]  # by output: a mean, or a class's share

    @cached_property
    def arrays(self) -> tuple[Floats, Floats, Floats]:
        """The keys, the shares, and the targets times the shares, each with a last row for any other key."""
        shares = np.array([*self.shares, 0.0])[:, None]
        targets = np.pad(np.array(self.targets).T, ((0, 1), (0, 0)))
        return np.array([*self.keys, np.inf]), shares, shares * targets

    def recalled(self, rows: Inputs, schema: Schema) -> tuple[Floats, Floats]:
        """Gives, by row, the share that the members keep (as a column) and what is added for each output."""
        keys, shares, added = self.arrays
        wanted = self.key.of(rows, schema)
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        places = np.where(keys[places] == wanted, places, -1)
        return 1 - shares[places], added[places]

    def applied(self, predictions: Floats, rows: Inputs, schema: Schema) -> Floats:
        kept, added = self.recalled(rows, schema)
        return (kept * predictions.reshape(added.shape) + added).reshape(predictions.shape)


@dataclass(frozen=True)
class Learned:
    repeats: Repeats
    predictions: Floats  # of the evidence's rows, each with its own target left out
    loss: float
    repeated_share: float  # of those rows


def learn_repeats(
    table: Table, compared: Iterable[list[int]], rows: Ints, evidence: Evidence, predictions: Floats, scorer: Scorer
) -> Learned | None:
    """Learns repeats by the best of the sets of `compared` features.

    Gives None unless that clearly gains. `predictions` are those of the table's `rows`, from folds that keep copies
    together."""
    options = [
        _learned(table, _key_for(table, positions), rows, evidence, predictions, scorer) for positions in compared
    ]
    best = min(filter(None, options), key=lambda learned: learned.loss, default=None)
    if best is None:
        return None
    before = _block_losses(scorer, evidence, predictions)
    gains = before - _block_losses(scorer, evidence, best.predictions)
    least = max(_LEAST_GAIN * before.sum(), _LEAST_ERRORS * gains.std() * np.sqrt(len(gains)))
    return best if gains.sum() > least else None


def _block_losses(scorer: Scorer, evidence: Evidence, predictions: Floats) -> Floats:
    losses = scorer.row_losses(evidence.truth, predictions) * weights_of(evidence.truth)
    return np.bincount(evidence.blocks, losses).astype(np.float64)


def _key_for(table: Table, positions: list[int]) -> RowKey:
    """Builds a row key from the features at `positions`.

    Each feature is brought to one scale, so that none is lost in the rounding of another."""
    sample = table.take(np.arange(0, len(table), 1 + len(table) // _SAMPLE_ROWS)).inputs
    rng = np.random.default_rng(0)
    factors = []
    for position in positions:
        sizes = np.abs(feature_keys(sample, table.schema, position))
        factors.append(float(rng.uniform(1, 2) / (sizes[np.isfinite(sizes)].max(initial=0) or 1)))
    return RowKey(positions, factors)


def _learned(
    table: Table, key: RowKey, rows: Ints, evidence: Evidence, predictions: Floats, scorer: Scorer
) -> Learned | None:
    row_keys = key.of(table.inputs, table.schema)
    keys, codes = np.unique(row_keys, return_inverse=True)
    if len(keys) * table.schema.target.outputs > _MOST_VALUES:
        return None
    weights = weights_of(table.truth) * np.isfinite(row_keys)
    weighted = targets_of(table) * weights[:, None]
    counts = np.bincount(codes, weights > 0)
    totals = np.bincount(codes, weights)
    sums = np.column_stack([np.bincount(codes, output) for output in weighted.T])
    others = counts[codes[rows]] - (weights[rows] > 0)
    of_others = (sums[codes[rows]] - weighted[rows]) / np.where(others, totals[codes[rows]] - weights[rows], 1)[:, None]

    def loss_of(predicted: Floats) -> float:
        return float(_block_losses(scorer, evidence, predicted).sum())

    # A row that matches by chance gets the targets of another row like it, as if those were its copies.
    donors = codes[rows[_like_rows(predictions, codes[rows])]]
    of_donors = sums[donors] / np.maximum(totals[donors], 1e-300)[:, None]
    by_chance = _share_matched_by_chance(table.truth.y, codes, table.truth.y[rows], donors)

    def is_safe(doubt: float) -> bool:
        misled = _mixed(predictions, of_donors, counts[donors], doubt)
        return by_chance * (loss_of(misled) / loss_of(predictions) - 1) <= _MOST_HARM

    losses = {doubt: loss_of(_mixed(predictions, of_others, others, doubt)) for doubt in _DOUBTS if is_safe(doubt)}
    if not losses:
        return None
    doubt = min(losses, key=losses.__getitem__)
    known = counts > 0
    shares = (counts / (counts + doubt))[known].round(4)
    repeats = Repeats(key, keys[known].tolist(), shares.tolist(), (sums[known] / totals[known, None]).T.tolist())
    return Learned(repeats, _mixed(predictions, of_others, others, doubt), losses[doubt], float((others > 0).mean()))


def _mixed(predictions: Floats, targets: Floats, counts: Ints, doubt: float) -> Floats:
    shares = (counts / (counts + doubt))[:, None]
    mixture: Floats = (1 - shares) * predictions.reshape(targets.shape) + shares * targets
    return mixture.reshape(predictions.shape)


def _like_rows(predictions: Floats, codes: Ints) -> Ints:
    """Gives, for each row, the place of a row that has another key and nearly the same prediction."""
    by_output = predictions.reshape(len(codes), -1)
    firsts, key_of_row = np.unique(codes, return_index=True, return_inverse=True)[1:]
    order = np.lexsort((by_output[firsts].max(axis=1), by_output[firsts].argmax(axis=1)))
    following = np.empty_like(order)
    following[order] = np.append(order[1:], order[max(0, len(order) - 2)])
    return np.asarray(firsts[following[key_of_row]])


def _share_matched_by_chance(y: Floats, codes: Ints, scored: Floats, donors: Ints) -> float:
    """Estimates the share of new rows that match a training row's key by chance.

    Copies share their target, so a key with several targets shows two rows that merely match."""
    first = y[np.unique(codes, return_index=True)[1]]
    with_several = np.count_nonzero(np.bincount(codes, y != first[codes]))
    would_differ = max(float((scored != first[donors]).mean()), 1 / len(scored))
    return min(1.0, 2 * with_several / would_differ / len(first))
