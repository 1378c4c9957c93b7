"""What a study tunes. `config.names.OBJECTIVES` lists the kinds."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pkgutil import resolve_name

from hpo_cli.arrays import Floats
from hpo_cli.config.config import Config
from hpo_cli.config.names import OBJECTIVES, Axis
from hpo_cli.data.findings import Finding
from hpo_cli.inspection.setup import Setup
from hpo_cli.listener import Listener
from hpo_cli.space.joint import JointSpace
from hpo_cli.study.job import Job
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.settings import Settings
from hpo_cli.study.study import Study
from hpo_cli.study.view import View
from hpo_cli.workers.supervisor import Supervisor

# Takes a step and the score so far, and says whether to prune.
Report = Callable[[int, float], bool]
# Takes a function that writes the result files, and calls it once the study has its result.
Finish = Callable[[Callable[[], None]], None]


class Objective(ABC):
    """It is read and checked once, by the command, and then sent to the workers."""

    space: JointSpace
    setup: Setup | None = None  # of a table
    axis: Axis = "rounds"  # what the steps of its reports are
    findings: Sequence[Finding] = ()

    @abstractmethod
    def __init__(self, config: Config, notices: list[str], study: Study | None) -> None:
        """`study` is the config's own, if it exists."""

    @abstractmethod
    def settings(self) -> Settings: ...

    @abstractmethod
    def describe(self) -> list[str]: ...

    def store(self, study: Study) -> None:  # noqa: B027
        """Adds to a study as it is created."""

    @abstractmethod
    def evaluate(self, job: Job, study: View, trial: TrialRecord, report: Report) -> Floats | None:
        """Completes or prunes the trial, and gives any predictions to keep. An exception fails the trial."""

    def annotate(self, job: Job, study: Study, trial: TrialRecord) -> None:  # noqa: B027
        """Adds to a complete trial what is only shown, and does not count in its time."""

    @abstractmethod
    def begin(self, job: Job, study: Study, supervisor: Supervisor, listener: Listener) -> Finish:
        """Starts any work that the result needs beside the search."""

    @abstractmethod
    def is_finished(self, job: Job, study: Study) -> bool:
        """Whether the study's result has all its trials behind it."""


def objective_for(config: Config, notices: list[str], study: Study | None) -> Objective:
    kind: type[Objective] = resolve_name(next(name for key, name in OBJECTIVES.items() if getattr(config, key)))
    return kind(config, notices, study)


def finite(score: float) -> float:
    if not math.isfinite(score):
        raise ValueError("the score is not a finite number")
    return score
