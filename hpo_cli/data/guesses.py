"""What hpo guessed about which rows of a table are alike."""

from dataclasses import dataclass
from typing import Literal, get_args

# Rows can be nearly the same in these ways, or be made from others.
Likeness = Literal["text", "jitter", "query", "interpolation"]
LIKENESSES: tuple[Likeness, ...] = get_args(Likeness)


@dataclass(frozen=True)
class Guesses:
    """The guesses that are stored with a study, so that its folds can be made again. The defaults guess nothing."""

    likenesses: tuple[Likeness, ...] = ()
    # These two are about a group that hpo chose.
    serves_seen_groups: bool = False  # whether a second search tunes for the groups that the table has
    group_is_a_feature: bool = False  # a measurement or a text says something of new groups too
