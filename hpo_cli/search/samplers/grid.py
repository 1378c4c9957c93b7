"""Every point of a space, once each."""

import itertools
import math
import random
from collections.abc import Callable

from hpo_cli.errors import InputError
from hpo_cli.search.history import History
from hpo_cli.search.samplers.base import NoTrial, Sampler
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.trial import Point
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.masks import Mask
from hpo_cli.space.parameters import Values

_MOST_POINTS = 100_000  # they are all held in memory


def _points(space: JointSpace) -> list[Values]:
    drawn = {parameter.name for parameter in space.flat.parameters if parameter.is_drawn}
    points = itertools.islice(space.flat.grid(), _MOST_POINTS + 1)
    return [{name: value for name, value in point.items() if name in drawn} for point in points]


class Grid(Sampler):
    _shuffled: list[Values] | None = None

    @classmethod
    def check(cls, space: JointSpace, trials: int | None, selects_columns: bool, notices: list[str]) -> int:
        for family, of_family in space.families.items():
            for parameter in of_family.parameters:
                if parameter.domain.size == math.inf:
                    message = "a grid needs a step on every float, or choices. Add one, or use another sampler."
                    raise InputError(message, space.key_of(family, parameter.name))
        size = len(_points(space))
        if size > _MOST_POINTS:
            raise InputError(f"the grid has over {_MOST_POINTS:,} points. Use wider steps, or tpe.", ("sampler",))
        if not space.flat.searched and not selects_columns:
            notices.append(f"The space has nothing to search, so the study is one trial.{space.way_to_search_more}")
        if trials and size > trials:
            notices.append(f"The grid has {size:,} points, of which {trials} are tried. Raise n_trials for all.")
        return size

    def suggest(self, history: History, affordable: Callable[[Point], Point]) -> Point | NoTrial:
        if self._shuffled is None:
            self._shuffled = _points(history.space)
            random.Random(self.terms.seed).shuffle(self._shuffled)  # so that part of a grid is spread over all of it
        visited = {frozenset(trial.params.items()) for trial in history.trials() if trial.started or trial.params}
        left = (values for values in self._shuffled if frozenset(values.items()) not in visited)
        return next(map(Point, left), NoTrial.LEFT)

    def draw_mask(self, history: History, columns: Columns, seed: int) -> Mask:
        return columns.above(1)
