"""What the search may know of the thing that it tunes, beyond its space."""

import math
from dataclasses import dataclass

from hpo_cli.config.names import Axis
from hpo_cli.search.trial import Point
from hpo_cli.space.masks import Mask
from hpo_cli.space.parameters import Range


@dataclass(frozen=True)
class Scoring:
    """How a trial's score comes about, for the pruners."""

    axis: Axis = "rounds"  # what the steps of its reports are
    fold_sizes: tuple[int, ...] = ()  # the independent rows that each fold scores
    ideal: float = math.inf  # a perfect score, if that is known
    is_smooth: bool = True  # a mean of losses, where ranks and labels move in jumps
    counts_labels: bool = False


class Guide:
    """Advice for the search. The base class has none, as for the user's own code.

    `rows` are those of a sample, where a trial has fewer than all."""

    scoring = Scoring()
    sets_rates = False  # whether some learning rate is hpo's to set
    companions: tuple[str, ...] = ()  # the tracks beside the plain one, in the order in which they are first tried
    plain_first = 2  # trials before any companion's, one for each kind of tree. Until then there is nothing to export

    def families(self) -> list[str]:
        """The plain track's families. The quickest to give a model is first."""
        return []

    def can_be_cut_short(self, family: str) -> bool:
        return True

    def starting_points(self, mask: Mask | None = None, rows: int | None = None) -> list[list[Point]]:
        """For each of the families, points that do well on many problems."""
        return []

    def first_point(self, track: str, plain: list[Point]) -> Point:
        """Where a companion starts, given the plain track's best points in order."""
        return Point({}, track=track)

    def neighbours(self, point: Point, rows: int | None = None) -> list[Point]:
        """The same single changes, in the same order, to whichever point is given."""
        return []

    def for_rows(self, point: Point, sampled: int, rows: int) -> Point:
        """Adapts a point that suits so many sampled rows to a table of `rows`."""
        return point

    def floored_rate(self, point: Point) -> tuple[str, Range] | None:
        """The name and the range of the point's learning rate, if that is hpo's to set."""
        return None
