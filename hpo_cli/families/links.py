"""How a boosted model's raw score becomes its prediction."""

from typing import Literal

import numpy as np

from hpo_cli.arrays import Floats

Link = Literal["identity", "sqrt", "log", "logit", "softmax"]


def unlinked(raw: Floats, link: Link) -> Floats:
    """Turns raw scores, by row and output, into predictions. Only several classes keep the second axis."""
    if link == "softmax":
        odds = np.exp(raw - raw.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
    raw = raw.ravel()
    if link == "logit":
        return np.asarray(np.exp(-np.logaddexp(0, -raw)))
    if link == "log":
        return np.exp(raw)
    if link == "sqrt":
        return raw * np.abs(raw)
    return raw
