"""What hpo guessed about which rows of a table are alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Guesses:
    """Stored with a study, so that its folds can be made again. The defaults guess nothing."""
