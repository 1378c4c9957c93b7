"""LightGBM with a kind of help that is fitted inside each fold."""

from typing import ClassVar

from hpo_cli.problem import Problem
from hpo_cli.tracks.base import Track
from hpo_cli.transforms import Transforms
from hpo_cli.transforms.made_features import MadeFeatures
from hpo_cli.transforms.smooth_start import SmoothStart

_MOST_SMOOTH_FEATURES = 150  # a ridge regression's cost grows with the cube of its terms


class WithMadeFeatures(Track):
    transforms: ClassVar[Transforms] = {"made_features": MadeFeatures()}
    key = "features"


class FromSplines(Track):
    transforms: ClassVar[Transforms] = {"smooth": SmoothStart()}

    def suits(self, problem: Problem) -> bool:
        # A smooth start is fitted on the target's own scale.
        return not problem.has_log_link and problem.features <= _MOST_SMOOTH_FEATURES


class FromAKernel(FromSplines):
    transforms: ClassVar[Transforms] = {"smooth": SmoothStart(has_waves=True)}
