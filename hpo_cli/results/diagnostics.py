"""How the out-of-fold predictions compare with the truth."""

from dataclasses import dataclass

import numpy as np

from hpo_cli.arrays import Floats, Ints, Truth
from hpo_cli.metrics import Costs, Threshold, auc, predicted_codes, weight_by_score, weights_of
from hpo_cli.model.member import describe
from hpo_cli.study.study import Study

_CURVE_POINTS = 200
_BINS = 10
_LEAST_OF_A_CLASS = 8
_RARE = 0.15


@dataclass(frozen=True)
class OutOfFold:
    source: str
    truth: Truth
    predictions: Floats
    threshold: Threshold


def out_of_fold(study: Study) -> OutOfFold | None:
    """Gives the saved model's out-of-fold predictions if they are still kept, and else the best trial's, or None."""
    stored = study.predictions
    result = study.result
    ranked = study.ranked
    if result and all(member.trial in stored for member in result.members):
        return OutOfFold(
            describe(result.members), study.evidence.truth, study.blend_of(result.members), result.threshold
        )
    if not ranked or ranked[0].number not in stored:
        return None
    best = ranked[0]
    return OutOfFold(f"trial {best.number}", study.evidence.truth, stored[best.number], study.threshold_of(best))


def _against_the_rest(oof: OutOfFold, code: int) -> tuple[np.ndarray, Floats, Floats]:
    chances = oof.predictions if oof.predictions.ndim == 1 else oof.predictions[:, code]
    return oof.truth.y == code, chances, weights_of(oof.truth)


@dataclass(frozen=True)
class Cuts:
    """One class against the rest: the weight that is rightly and wrongly flagged, as the threshold falls from 1."""

    thresholds: Floats
    found: Floats
    wrong: Floats
    auc: float

    @classmethod
    def of(cls, oof: OutOfFold, code: int) -> "Cuts | None":
        is_class, chances, weights = _against_the_rest(oof, code)
        scores, sums = weight_by_score(is_class, chances)
        found, wrong = (np.append(0, weight.cumsum()) for weight in sums(weights))
        if not (found[-1] and wrong[-1]):
            return None
        path = found / found[-1] + wrong / wrong[-1]
        shown = np.unique(np.searchsorted(path, np.linspace(0, 2, _CURVE_POINTS)).clip(max=len(path) - 1))
        return cls(np.append(scores, 0)[shown], found[shown], wrong[shown], auc(*sums(weights)))

    @property
    def recall(self) -> Floats:
        return np.asarray(self.found / self.found[-1])

    @property
    def flagged(self) -> Floats:
        return np.asarray((self.found + self.wrong) / (self.found[-1] + self.wrong[-1]))

    @property
    def base_rate(self) -> float:
        return float(self.found[-1] / (self.found[-1] + self.wrong[-1]))

    def cost(self, costs: Costs) -> Floats:
        total = costs.false_negative * (self.found[-1] - self.found) + costs.false_positive * self.wrong
        return np.asarray(total / (self.found[-1] + self.wrong[-1]))


def precision_and_recall(oof: OutOfFold) -> tuple[float, float, float]:
    """Gives precision, recall and the share of rows that are flagged, for two classes at the model's threshold."""
    weights = weights_of(oof.truth)
    flagged = weights * predicted_codes(oof.predictions, oof.threshold)
    true_positives = float(flagged @ oof.truth.y)
    return (
        true_positives / (flagged.sum() or 1),
        true_positives / float(weights @ oof.truth.y or 1),
        float(flagged.sum() / weights.sum()),
    )


def means_by(groups: Ints, actual: np.ndarray, predicted: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Gives the mean prediction, the mean target and the effective number of rows of each group that has weight."""
    total, squares, *sums = (np.bincount(groups, weights * term) for term in (1, weights, predicted, actual))
    used = total > 0
    return sums[0][used] / total[used], sums[1][used] / total[used], total[used] ** 2 / squares[used]


def deciles_of(values: Floats) -> Ints:
    return np.argsort(np.argsort(values, kind="stable")) * _BINS // len(values)


def calibration(oof: OutOfFold, code: int) -> tuple[Floats, Floats, Floats]:
    """Gives each bin's mean predicted chance of a class, its observed share, and that share's standard error.

    Each bin is expected to hold as many rows of the class, so that a rare class is not crowded into the last one."""
    is_class, chances, weights = _against_the_rest(oof, code)
    order = np.argsort(chances, kind="stable")
    bins = np.empty(len(chances), np.int64)
    expected = np.cumsum((weights * (chances if chances.mean() < _RARE else 1))[order])
    count = int(np.clip(is_class.sum() // _LEAST_OF_A_CLASS, 3, _BINS))
    bins[order] = np.minimum(expected * count // (expected[-1] or 1), count - 1)
    predicted, observed, rows = means_by(bins, is_class, chances, weights)
    return predicted, observed, np.sqrt(predicted * (1 - predicted) / rows)


def confusion_matrix(oof: OutOfFold, classes: int) -> np.ndarray:
    """Rows counted by actual class, then by predicted class."""
    cells = oof.truth.y.astype(np.int64) * classes + predicted_codes(oof.predictions, oof.threshold)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)
