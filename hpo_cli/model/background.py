"""What a saved model knows of how it was made and judged, so that it can be checked without its study."""

from dataclasses import dataclass

from hpo_cli.config.sections import Loss
from hpo_cli.data.profile import Profile
from hpo_cli.evaluation.intervals import Intervals
from hpo_cli.evaluation.verdict import Verdict
from hpo_cli.metrics import Conventions, Decision


@dataclass(frozen=True)
class Background:
    """The loss, metrics, verdict, data profile and intervals that are saved with a model.

    A model of format 1 or 2 has none of them. One from `hpo fit` has no verdict and no intervals."""

    loss: Loss | None = None
    metrics: tuple[str, ...] = ()  # the built-in ones that its study recorded, the one that ranks first
    huber_threshold: float | None = None
    decision: Decision = Decision()  # noqa: RUF009
    group: str | None = None
    time: tuple[str, ...] = ()
    verdict: Verdict | None = None
    profile: Profile | None = None
    intervals: Intervals | None = None
    conventions: Conventions = Conventions()  # noqa: RUF009
