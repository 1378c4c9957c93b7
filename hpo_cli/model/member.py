"""One of the models that are averaged, with the recipe that fits it again."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel

from hpo_cli.candidate import Candidate
from hpo_cli.data.schema import Schema
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.evaluation.training import FittedCandidate, Trainers
from hpo_cli.families import family_named
from hpo_cli.space.masks import Mask, mask_of
from hpo_cli.transforms import TRANSFORMS, stored_transforms


class Member(BaseModel, extra="allow", frozen=True):
    """One model of an ensemble.

    Its extra keys are its fitted transforms, as they are stored. `columns` stands for the mask."""

    trial: int
    family: str
    share: float
    params: dict[str, Any]  # as the family's library takes them
    file: str = ""
    columns: tuple[str, ...] | None = None  # None: all of the model's
    companion: str | None = None
    recipe: dict[str, Any] | None = None  # its candidate, without the mask. Formats before 4 have none

    @classmethod
    def planned(cls, trial: int, track: str | None, share: float, candidate: Candidate, schema: Schema) -> Self:
        """A member that is still to be fitted. The candidate's mask is of the schema's columns."""
        return cls(
            trial=trial,
            family=candidate.family,
            share=share,
            params=family_named(candidate.family).export(candidate),
            columns=None if candidate.mask is None else tuple(schema.narrowed(candidate.mask).names),
            companion=track,
            recipe=candidate.with_transforms(mask=None).stored(),
        )

    def mask_in(self, schema: Schema) -> Mask | None:
        return None if self.columns is None else mask_of(name in self.columns for name in schema.names)

    def fit(self, trainers: Trainers) -> tuple[Self, FittedCandidate]:
        """Fits the member by its recipe, and gives it with its learned transforms, and the fit.

        The trainers' table needs the member's columns, and may have others."""
        if self.recipe is None:
            raise InputError("An earlier release saved this model without its recipe. Fit its trial with hpo fit.")
        fit = trainers.fit(Candidate.from_stored(self.recipe | {"mask": self.mask_in(trainers.table.schema)}))
        learned = stored_transforms(fit.transforms)
        learned.pop("mask", None)
        return self.model_copy(update=learned), fit

    def unlearned(self) -> Self:
        """The member without what its transforms learned, which may be megabytes."""
        learning = {name for name, transform in TRANSFORMS.items() if transform.learns}
        return type(self)(**{key: value for key, value in self if key not in learning})

    def described(self) -> Self:
        """The member as its study records it, beside the trial that has its recipe."""
        return self.unlearned().model_copy(update={"file": "", "recipe": None})


def describe(members: Sequence[Member]) -> str:
    trials = list(dict.fromkeys(member.trial for member in members))
    columns = {name for member in members for name in member.columns or ()}
    needs = f", on {counted(len(columns), 'column')}" if columns else ""
    if len(members) == 1:
        return f"trial {trials[0]} alone{needs}"
    sources = f"{'trials' if len(trials) > 1 else 'trial'} {listing(trials, 10)}"
    return f"an average of {counted(len(members), 'model')}, from {sources}{needs}"
