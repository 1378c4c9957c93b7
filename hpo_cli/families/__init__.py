"""Model families. Each trains and predicts, and knows nothing of pruning or of Optuna."""

from functools import cache
from pkgutil import resolve_name

from hpo_cli.config.names import FAMILIES
from hpo_cli.errors import InputError, suggestion
from hpo_cli.families.base import Family, Vocabulary
from hpo_cli.space.joint import FUNCTION

# "Untuned" in the verdict means this family's defaults.
REFERENCE_FAMILY = "lightgbm"


@cache
def family_named(name: str) -> Family:
    """Gives the family of that name. It never imports the family's library, so results can be read without it."""
    if "." in name:
        from hpo_cli.families.sklearn.estimator import Estimator

        return Estimator(name)
    if name not in FAMILIES:
        example = "Parameters go under their family, as in space: {lightgbm: {num_leaves: ...}}."
        raise InputError(f"this is not a model family. {suggestion(name, FAMILIES)} {example}", ("space", name))
    family: Family = resolve_name(FAMILIES[name])()
    return family


def vocabulary_of(family: str) -> Vocabulary:
    """Gives the parameter vocabulary of a family, or of the user's own function, which has no models."""
    return Vocabulary() if family == FUNCTION else family_named(family)


def canonical_name(family: str, name: str) -> str:
    return vocabulary_of(family).canonical(name)
