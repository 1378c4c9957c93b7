"""What every companion's track is."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from hpo_cli.candidate import Candidate
from hpo_cli.families import family_named
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Values
from hpo_cli.transforms import Transforms
from hpo_cli.transforms.text_scores import TextScores


class Track:
    """A kind of model that is searched beside the plain one. It can join the ensemble, and is never exported."""

    transforms: ClassVar[Transforms] = {}  # that its models get, beside those that all do
    key: ClassVar[Literal["companions", "features"]] = "companions"  # of the config, which turns it on or off

    def suits(self, problem: Problem) -> bool:
        return True

    def space(self, problem: Problem) -> Mapping[str, Any] | None:
        """One family and its parameters, as under a config's `space`. None shares the study's LightGBM space."""
        return None

    def candidate(self, family: str, values: Values, problem: Problem) -> Candidate:
        text = {"text": TextScores()} if problem.has_text else {}
        return family_named(family).candidate(values, problem, {**self.transforms, **text})
