"""Every point of a space, once each."""

import itertools
import math
import random

from hpo_cli.config.config import Config
from hpo_cli.data.masks import Mask
from hpo_cli.errors import InputError
from hpo_cli.samplers.base import NoTrial, Sampler
from hpo_cli.samplers.columns import Columns
from hpo_cli.space.joint import FUNCTION, JointSpace
from hpo_cli.space.parameters import Values
from hpo_cli.study.job import Job
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study

_MOST_POINTS = 100_000  # they are all held in memory


def _points(space: JointSpace) -> list[Values]:
    drawn = {parameter.name for parameter in space.flat.parameters if parameter.is_drawn}
    points = itertools.islice(space.flat.grid(), _MOST_POINTS + 1)
    return [{name: value for name, value in point.items() if name in drawn} for point in points]


class Grid(Sampler):
    def __init__(self, job: Job, study: Study) -> None:
        super().__init__(job, study)
        self._points = _points(study.space)
        random.Random(job.config.seed).shuffle(self._points)  # so that part of a grid is spread over all of it

    @classmethod
    def check(cls, config: Config, space: JointSpace, notices: list[str]) -> int:
        for family, own in space.families.items():
            for parameter in own.parameters:
                if parameter.domain.size == math.inf:
                    key = ("space", parameter.name) if family == FUNCTION else ("space", family, parameter.name)
                    raise InputError(
                        "a grid needs a step on every float, or choices. Add one, or use another sampler.", key
                    )
        size, budget = len(_points(space)), config.trial_budget
        if size > _MOST_POINTS:
            raise InputError(f"the grid has over {_MOST_POINTS:,} points. Use wider steps, or tpe.", ("sampler",))
        if not space.flat.searched and not config.select_features:
            hint = " To search around it, add base: auto." if config.function is None else ""
            notices.append(f"The space has nothing to search, so the study is one trial.{hint}")
        if budget and size > budget:
            notices.append(f"The grid has {size:,} points, of which {budget} are tried. Raise n_trials for all.")
        return size

    def propose(self, seconds_left: float) -> TrialRecord | NoTrial:
        visited = {frozenset(trial.params.items()) for trial in self.study.trials() if trial.started or trial.params}
        left = (values for values in self._points if frozenset(values.items()) not in visited)
        return next((self.trial_at(Point(values)) for values in left), NoTrial.LEFT)

    def draw_mask(self, columns: Columns, seed: int) -> Mask:
        return columns.above(1)
