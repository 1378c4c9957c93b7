"""Model families. Each trains and predicts, and knows nothing of pruning or of Optuna."""

from functools import cache
from importlib import import_module

from hpo_cli.errors import InputError, suggestion
from hpo_cli.families.protocol import Family

# "Untuned" in the verdict means this family's defaults.
REFERENCE_FAMILY = "lightgbm"
_CLASSES = {
    "lightgbm": ("lightgbm.family", "LightGbm"),
    "random_forest": ("sklearn.forest", "RandomForest"),
    "catboost": ("catboost.family", "CatBoost"),
    "xgboost": ("xgboost.family", "XgBoost"),
}
NAMED_FAMILIES = tuple(_CLASSES)


@cache
def family_named(name: str) -> Family:
    """Never imports the family's library, so results can be read without it."""
    if "." in name:
        from hpo_cli.families.sklearn.dotted import DOTTED_NAME, Dotted

        if DOTTED_NAME.fullmatch(name):
            return Dotted(name)
        example = "sklearn.linear_model.LogisticRegression"
        raise InputError(f"a dotted name must be a scikit-learn estimator's, as in {example}.", ("space", name))
    if name not in _CLASSES:
        example = "Parameters go under their family, as in space: {lightgbm: {num_leaves: ...}}."
        raise InputError(f"this is not a model family. {suggestion(name, _CLASSES)} {example}", ("space", name))
    module, kind = _CLASSES[name]
    family: Family = getattr(import_module(f"{__name__}.{module}"), kind)()
    return family
