"""A model, complete but for its data."""

from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from hpo_cli.data.masks import Mask
from hpo_cli.data.scaling import Scaling

_SCALING = TypeAdapter(Scaling)


@dataclass(frozen=True)
class Candidate:
    """`params` are the family's own: searched, fixed and implied. `rounds` is None until early stopping chooses it."""

    family: str
    params: dict[str, Any]
    rounds: int | None = None
    mask: Mask | None = None  # None: every column
    scaling: Scaling | None = None

    def __post_init__(self) -> None:
        if isinstance(self.scaling, dict):  # as it was stored
            object.__setattr__(self, "scaling", _SCALING.validate_python(self.scaling))
