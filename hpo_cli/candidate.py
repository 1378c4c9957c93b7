"""A model, complete but for its data."""

from dataclasses import dataclass
from typing import Any

from hpo_cli.data.masks import Mask


@dataclass(frozen=True)
class Candidate:
    """`params` are the family's own: searched, fixed and implied. `rounds` is None until early stopping chooses it."""

    family: str
    params: dict[str, Any]
    rounds: int | None = None
    mask: Mask | None = None  # None: every column
