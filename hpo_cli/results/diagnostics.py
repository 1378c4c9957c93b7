"""How the out-of-fold predictions compare with the truth."""

from dataclasses import dataclass

import numpy as np

from hpo_cli.arrays import Floats, Truth
from hpo_cli.evaluation.combining import COMBINERS, DEFAULT_COMBINER
from hpo_cli.metrics import predicted_codes, weight_by_score, weights_of
from hpo_cli.model.predictor import describe
from hpo_cli.study.study import Study

_CURVE_POINTS = 200
_CALIBRATION_BINS = 10

Curve = tuple[list[float], list[float]]


@dataclass(frozen=True)
class OutOfFold:
    source: str
    truth: Truth
    predictions: Floats
    threshold: float | None


def out_of_fold(study: Study) -> OutOfFold | None:
    """Of the saved model if its members' predictions are still kept, and else of the best trial."""
    stored, result, ranked = study.predictions, study.result, study.ranked
    if result and all(member.trial in stored for member in result.members):
        blend = COMBINERS[DEFAULT_COMBINER].combine((member.share, stored[member.trial]) for member in result.members)
        return OutOfFold(describe(result.members), study.evidence.truth, blend, result.threshold)
    if not ranked or ranked[0].number not in stored:
        return None
    best = ranked[0]
    return OutOfFold(f"trial {best.number}", study.evidence.truth, stored[best.number], best.threshold)


def _against_the_rest(oof: OutOfFold, code: int) -> tuple[np.ndarray, Floats, Floats]:
    chances = oof.predictions if oof.predictions.ndim == 1 else oof.predictions[:, code]
    return oof.truth.y == code, chances, weights_of(oof.truth)


def roc_curve(oof: OutOfFold, code: int) -> Curve:
    is_class, chances, weights = _against_the_rest(oof, code)
    found, wrong = (np.append(0, weight.cumsum()) for weight in weight_by_score(is_class, chances)[1](weights))
    if not (found[-1] and wrong[-1]):
        return [], []
    x, y = wrong / wrong[-1], found / found[-1]
    shown = np.unique(np.searchsorted(x + y, np.linspace(0, 2, _CURVE_POINTS)).clip(max=len(x) - 1))
    return x[shown].tolist(), y[shown].tolist()


def calibration_curve(oof: OutOfFold, code: int) -> Curve:
    """Mean predicted chance and observed share, in bins of equal size."""
    is_class, chances, weights = _against_the_rest(oof, code)
    bins = [rows for rows in np.array_split(np.argsort(chances), _CALIBRATION_BINS) if weights[rows].sum()]
    return (
        [float(np.average(chances[rows], weights=weights[rows])) for rows in bins],
        [float(np.average(is_class[rows], weights=weights[rows])) for rows in bins],
    )


def confusion_matrix(oof: OutOfFold, classes: int) -> np.ndarray:
    """Rows counted by actual class, then by predicted class."""
    cells = oof.truth.y.astype(np.int64) * classes + predicted_codes(oof.predictions, oof.threshold)
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)
