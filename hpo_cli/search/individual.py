"""One point of a search: a family, its values, and its columns."""

from dataclasses import dataclass

from optuna.trial import FrozenTrial

from hpo_cli.config.space import Values
from hpo_cli.data.masks import Mask
from hpo_cli.storage.study import mask_in


@dataclass(frozen=True)
class Individual:
    genes: Values  # the drawn values of the flat space, the family among them
    mask: Mask | None = None

    @classmethod
    def of(cls, trial: FrozenTrial) -> "Individual":
        return cls(trial.params, mask_in(trial))

    def is_in(self, trial: FrozenTrial) -> bool:
        """Whether the trial has these columns and all these values."""
        return self.genes.items() <= trial.params.items() and self.mask == mask_in(trial)
