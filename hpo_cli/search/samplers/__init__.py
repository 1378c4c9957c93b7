"""Samplers suggest values. `config.names.SAMPLERS` lists them."""

from pkgutil import resolve_name

from hpo_cli.config.names import SAMPLERS, Options
from hpo_cli.search.samplers.base import Sampler
from hpo_cli.space.joint import JointSpace


def sampler_class(options: Options, space: JointSpace, selects_columns: bool) -> type[Sampler]:
    """The class that the options name. A space with nothing to search is a grid of one point, whichever they name."""
    name = options.name if space.flat.searched or space.is_open or selects_columns else "grid"
    found: type[Sampler] = resolve_name(SAMPLERS[name][1])
    return found
