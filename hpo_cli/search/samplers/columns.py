"""The sets of columns that a search may try, and what is believed of each column beforehand."""

import math
from collections.abc import Sequence

import numpy as np

from hpo_cli.arrays import Flags
from hpo_cli.space.masks import Mask, flags_of, mask_of

# How sharply belief turns, around the relevance that luck reaches.
_STEEPNESS = 6
_LEAST_BELIEF = 0.01  # the screening may be wrong about any column
_PRIOR_WEIGHT = 2  # belief counts as much as this many good trials
_DROP_DOUBT = 0.5  # fewer columns are worth something, so dropping a good one is half the mistake of keeping a bad one


class Columns:
    """The columns to choose from. `relevance` is above 1 for one that beats shuffled ones, and 1 if it is unknown."""

    def __init__(self, relevance: Sequence[float], keep: Sequence[int]) -> None:
        self._relevance = np.array(relevance, np.float64)
        self._forced = np.isin(np.arange(len(relevance)), keep)
        odds = self._relevance**_STEEPNESS
        self._belief = np.where(self._forced, 1, np.clip(odds / (1 + odds), _LEAST_BELIEF, 1 - _LEAST_BELIEF))

    def __len__(self) -> int:
        return len(self._relevance)

    def repaired(self, kept: Flags, rng: np.random.Generator) -> Mask:
        kept = kept | self._forced
        if not kept.any():
            kept[rng.choice(len(self), p=self._belief / self._belief.sum())] = True
        return mask_of(kept)

    def strongest(self, count: int) -> Mask:
        order = np.argsort(-self._relevance, kind="stable")
        return mask_of(self._forced | np.isin(np.arange(len(self)), order[: max(1, count)]))

    def above(self, relevance: float) -> Mask:
        return self.strongest(int((self._relevance >= relevance).sum()))

    def drawn(self, rng: np.random.Generator, examples: Sequence[Mask] = ()) -> Mask:
        """Each column is kept about as often as it is believed to matter, and as the examples keep it."""
        votes = _PRIOR_WEIGHT * self._belief + sum(flags_of(mask) for mask in examples)
        return self.repaired(rng.random(len(self)) < votes / (_PRIOR_WEIGHT + len(examples)), rng)

    def flipped_once(self, kept: Flags, rng: np.random.Generator) -> Flags:
        """The mask with one column added or dropped: most likely one on which it goes against belief."""
        against = np.where(kept, 1 - self._belief + _LEAST_BELIEF, self._belief) * ~self._forced
        if not against.any():
            return kept
        return np.asarray(kept ^ (np.arange(len(self)) == rng.choice(len(self), p=against / against.sum())))

    def doubt(self, mask: Mask) -> float:
        """The root of the number of mistakes to expect in the mask, whose luck adds up as noise does."""
        return math.sqrt(float(np.where(flags_of(mask), 1 - self._belief, _DROP_DOUBT * self._belief).sum()))
