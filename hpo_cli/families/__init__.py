"""Model families. Each trains and predicts, and knows nothing of pruning or of Optuna."""

from hpo_cli.errors import InputError, suggestion
from hpo_cli.families.lightgbm.family import LightGbm
from hpo_cli.families.protocol import Family

# "Untuned" in the verdict means this family's defaults.
REFERENCE_FAMILY = "lightgbm"
_NAMED: dict[str, Family] = {"lightgbm": LightGbm()}


def family_named(name: str) -> Family:
    if name not in _NAMED:
        example = "Parameters go under their family, as in space: {lightgbm: {num_leaves: ...}}."
        raise InputError(f"this is not a model family. {suggestion(name, _NAMED)} {example}", ("space", name))
    return _NAMED[name]
