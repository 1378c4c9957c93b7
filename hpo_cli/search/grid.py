"""The points of a grid."""

import itertools
import math

from hpo_cli.config.config import Config
from hpo_cli.config.joint_space import FUNCTION, JointSpace
from hpo_cli.config.space import Values
from hpo_cli.errors import InputError

MAX_GRID_POINTS = 100_000


def grid_of(config: Config, space: JointSpace) -> list[Values] | None:
    """The points to visit once each: a grid's, or the only one of a study with nothing to search."""
    if config.sampler.name != "grid" and (space.flat.searched or config.select_features):
        return None
    for family, own in space.families.items():
        for parameter in own.parameters:
            if parameter.domain.size == math.inf:
                message = "a grid needs a step on every float, or choices. Add one, or use another sampler."
                raise InputError(message, ("space", *[family] * (family != FUNCTION), parameter.name))
    drawn = {parameter.name for parameter in space.flat.parameters if parameter.is_drawn}
    points = list(itertools.islice(space.flat.grid(), MAX_GRID_POINTS + 1))
    if len(points) > MAX_GRID_POINTS:
        raise InputError(f"the grid has over {MAX_GRID_POINTS:,} points. Use wider steps, or tpe.", ("sampler",))
    return [{name: value for name, value in point.items() if name in drawn} for point in points]
