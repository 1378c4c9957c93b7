"""Model families. Each trains and predicts, and knows nothing of pruning or of Optuna."""

from hpo_cli.families.lightgbm.family import LightGbm
from hpo_cli.families.protocol import Family

FAMILIES: dict[str, Family] = {"lightgbm": LightGbm()}
# "Untuned" in the verdict means this family's defaults.
REFERENCE_FAMILY = "lightgbm"
