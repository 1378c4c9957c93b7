"""Samplers choose the next trial. `config.names.SAMPLERS` lists them."""

from pkgutil import resolve_name

from hpo_cli.config.config import Config
from hpo_cli.config.names import SAMPLERS
from hpo_cli.samplers.base import Sampler
from hpo_cli.space.joint import JointSpace


def sampler_class(config: Config, space: JointSpace) -> type[Sampler]:
    """A space with nothing to search is a grid of one point, whichever sampler is named."""
    name = config.sampler.name if space.flat.searched or space.is_open or config.select_features else "grid"
    found: type[Sampler] = resolve_name(SAMPLERS[name][1])
    return found
