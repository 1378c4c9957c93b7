"""What ended trials have shown, and which of them a model is given."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.search.surrogate.encoding import Encoding
from hpo_cli.space.parameters import Values

# A model's cost grows with the cube of its trials, so it gets only so many each of the best, the latest and the rest.
_REMEMBERED = 50
# A study of so many trials has cheap ones, for which a draw's time counts more.
_LONG_STUDY = 200
_REMEMBERED_IN_A_LONG_STUDY = 25


class Observation(NamedTuple):
    """A trial that has ended."""

    values: Values
    scores: Sequence[float]  # by criterion; none if it gave no result
    constraints: Mapping[str, float]
    is_whole: bool  # False if it may have broken off before it drew all its values


@dataclass(frozen=True)
class Results:
    """Of trials that have ended: a row for each."""

    rows: Floats
    losses: Floats  # by criterion; NaN where the trial gave none
    constraints: Floats  # allowed up to 0; NaN where the trial did not set it

    @property
    def is_scored(self) -> Flags:
        return np.asarray(np.isfinite(self.losses).all(axis=1))

    @property
    def is_usable(self) -> Flags:
        return self.is_scored & ~(self.constraints > 0).any(axis=1)

    def take(self, chosen: np.ndarray) -> "Results":
        return Results(self.rows[chosen], self.losses[chosen], self.constraints[chosen])


def results_of(encoding: Encoding, observed: Sequence[Observation], signs: Sequence[int]) -> Results:
    """Scores times their `signs` are losses."""
    missing = [math.nan] * len(signs)
    scores = np.reshape([one.scores or missing for one in observed], (len(observed), len(signs)))
    names = sorted({name for one in observed for name in one.constraints})
    constraints = [[one.constraints.get(name, math.nan) for one in observed] for name in names]
    rows = encoding.rows([one.values for one in observed])
    return Results(rows, scores * signs, np.reshape(constraints, (len(names), len(observed))).T)


def best_first(results: Results, rng: np.random.Generator) -> Ints:
    """With several criteria, a trial ranks by its best place under some random weightings of them."""
    losses = np.where(results.is_usable[:, None], results.losses, np.inf)
    places = losses.argsort(axis=0, kind="stable").argsort(axis=0) + 1
    weights = rng.dirichlet(np.ones(losses.shape[1]), _REMEMBERED if losses.shape[1] > 1 else 1)
    weighted = (places[:, None, :] * weights).max(axis=2)
    best_places = weighted.argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1)
    return np.asarray(best_places.argsort(kind="stable"))


def remembered(order: Ints, rng: np.random.Generator) -> Ints:
    count = _REMEMBERED if len(order) <= _LONG_STUDY else _REMEMBERED_IN_A_LONG_STUDY
    others = np.sort(order[count:])
    earlier = rng.permutation(others[:-count])
    return np.concatenate([order[:count], others[-count:], earlier[:count]])
