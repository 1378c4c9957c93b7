"""What a study tunes: models of a table, or the user's own code. `config.names.OBJECTIVES` lists the kinds."""

from pkgutil import resolve_name

from hpo_cli.config.config import Config
from hpo_cli.config.names import OBJECTIVES
from hpo_cli.objectives.base import Objective


def objective_class(config: Config) -> type[Objective]:
    kind: type[Objective] = resolve_name(next(name for key, name in OBJECTIVES.items() if getattr(config, key)))
    return kind
