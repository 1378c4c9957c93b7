"""What ended trials have shown, and which of them a model is given."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.search.surrogate.encoding import Encoding
from hpo_cli.space.parameters import Values

# A model's cost grows with the cube of its trials, so it gets only so many each of the best, the latest and the rest.
_REMEMBERED = 50


@dataclass(frozen=True)
class Observation:
    """A trial that has ended."""

    values: Values
    losses: Sequence[float] = ()  # by criterion; none if it gave no result
    constraints: Mapping[str, float] = field(default_factory=dict)
    is_whole: bool = True  # False if it may have broken off before it drew all its values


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


def results_of(encoding: Encoding, observed: Sequence[Observation]) -> Results:
    criteria = max((len(one.losses) for one in observed), default=0) or 1
    names = sorted({name for one in observed for name in one.constraints})
    losses = [one.losses or [math.nan] * criteria for one in observed]
    constraints = [[one.constraints.get(name, math.nan) for name in names] for one in observed]
    return Results(
        encoding.rows([one.values for one in observed]),
        np.reshape(losses, (len(observed), criteria)),
        np.reshape(constraints, (len(observed), len(names))),
    )


def best_first(results: Results, rng: np.random.Generator) -> Ints:
    """With several criteria, a trial ranks by its best place under some random weightings of them."""
    losses = np.where(results.is_usable[:, None], results.losses, np.inf)
    places = losses.argsort(axis=0, kind="stable").argsort(axis=0) + 1
    weights = rng.dirichlet(np.ones(losses.shape[1]), _REMEMBERED if losses.shape[1] > 1 else 1)
    weighted = (places[:, None, :] * weights).max(axis=2)
    best_places = weighted.argsort(axis=0, kind="stable").argsort(axis=0).min(axis=1)
    return np.asarray(best_places.argsort(kind="stable"))


def remembered(order: Ints, rng: np.random.Generator) -> Ints:
    others = np.sort(order[_REMEMBERED:])
    earlier = rng.permutation(others[:-_REMEMBERED])
    return np.concatenate([order[:_REMEMBERED], others[-_REMEMBERED:], earlier[:_REMEMBERED]])
