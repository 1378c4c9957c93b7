"""A model, complete but for its data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from hpo_cli.space.masks import Mask
from hpo_cli.transforms import TRANSFORMS, Transforms, stored_transforms, transforms_in
from hpo_cli.transforms.base import Transform


@dataclass(frozen=True)
class Candidate:
    """A model's family, parameters, rounds and transforms.

    `params` are the family's own: searched, fixed and implied. `rounds` is None until early stopping chooses it."""

    family: str
    params: dict[str, Any]
    rounds: int | None = None
    transforms: Transforms = field(default_factory=dict)
    most_rows: int | None = None  # of its final fit, where a timeout allows only a sample

    @property
    def mask(self) -> Mask | None:
        """The columns that the candidate reads, or None if it reads every column."""
        return self.transforms["mask"].stored() if "mask" in self.transforms else None

    def with_transforms(self, **changes: Transform | None) -> "Candidate":
        given = {**self.transforms, **changes}
        return replace(self, transforms={name: step for name in TRANSFORMS if (step := given.get(name)) is not None})

    def stored(self) -> dict[str, Any]:
        transforms = dict.fromkeys(TRANSFORMS) | stored_transforms(self.transforms)
        sample = {} if self.most_rows is None else {"most_rows": self.most_rows}
        return {"family": self.family, "params": self.params, "rounds": self.rounds} | transforms | sample

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any] | None) -> "Candidate":
        """The candidate of a recipe, which only complete trials have."""
        assert stored is not None
        return cls(stored["family"], stored["params"], stored["rounds"], transforms_in(stored), stored.get("most_rows"))
