"""What every objective is, and the job that a command makes of one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, Self, TypeVar
from uuid import uuid4

from hpo_cli.arrays import Floats
from hpo_cli.config.address import Address
from hpo_cli.config.config import Config
from hpo_cli.data.findings import Finding
from hpo_cli.errors import InputError
from hpo_cli.families import canonical_name
from hpo_cli.listener import Listener
from hpo_cli.problem import Problem
from hpo_cli.search.budget import Budget, Workload
from hpo_cli.search.guide import Guide
from hpo_cli.search.history import History
from hpo_cli.search.mirror import Presentation
from hpo_cli.search.samplers import sampler_class
from hpo_cli.search.samplers.base import Sampler
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.points import enqueued_points
from hpo_cli.study.settings import Settings
from hpo_cli.study.study import Study

T = TypeVar("T")
# Takes a function that writes the result files, and calls it once the study has its result.
Finish = Callable[[Callable[[], None]], None]


@dataclass(frozen=True)
class Attempt:
    """A trial as a worker runs it."""

    trial: TrialRecord
    history: History  # what the trial may know
    whole: History  # the study as it stands
    sampler: Sampler
    report: Callable[[int, float], bool]  # takes a step and the score so far, and says whether to prune
    without_lag: Presentation  # gives the trials as a lone worker would see them, and may wait for that
    keep: Callable[[], None]  # stores the values that the trial has drawn so far


@dataclass(frozen=True)
class Footprint:
    """What one worker needs for an objective, beside its libraries."""

    bytes: int = 0
    cells: int = 0  # that threads would share
    is_same_on_any_threads: bool = True


@dataclass(frozen=True)
class Wording:
    """How messages speak of an objective."""

    outcome: str = "result"  # what a run saves
    searched: str = ""  # what follows the parameters
    pruner: str = ""  # what follows its name
    reproducible: str = ""  # any condition for that
    has_threads: bool = False


class Objective(ABC):
    """What a study tunes. The command reads and checks it once, and then sends it to the workers."""

    is_slow_to_read: ClassVar[bool] = False  # if so, a timeout may end the reading
    guide = Guide()
    footprint = Footprint()
    wording = Wording()
    findings: Sequence[Finding] = ()
    has_second_search = False

    def __init__(self, config: Config, space: JointSpace, notices: list[str]) -> None:
        self.config = config
        self.space = space
        self.sampler = sampler_class(config.sampler, space, config.select_features)
        size = self.sampler.check(space, config.trial_budget, config.select_features, notices)
        self.grid_size = None if self.guide.companions else size  # each of those has all the points again
        self.enqueued = enqueued_points(config.enqueue, space, canonical_name)

    @classmethod
    @abstractmethod
    def read(cls, config: Config, notices: list[str], study: Study | None = None) -> Self:
        """The config's objective, under the choices of its study if there is one."""

    @property
    def problem(self) -> Problem:
        raise InputError("this needs a table.", ("data",))

    @abstractmethod
    def settings(self) -> Settings: ...

    @abstractmethod
    def describe(self) -> list[str]:
        """Lines that say what is tuned."""

    def describe_reading(self) -> tuple[list[str], list[tuple[str, str, int, str]]]:
        """Lines on how its file was read, and each column's name, type, missing values, and levels or range."""
        return [], []

    def workload(self, has_final_fits: bool) -> Workload:
        return Workload()

    def usual_parallelism(self, workers: int | None) -> int | None:
        """For a study whose config names none. `workers` is None where other machines may add theirs."""
        return None

    def columns(self, job: "Job", study: Study) -> Columns | None:
        """The columns that the search chooses from, if it chooses any."""
        return None

    def store(self, study: Study) -> None:  # noqa: B027
        """Adds to a study as it is created."""

    def prepare(self, job: "Job", study: Study) -> None:  # noqa: B027
        """Readies a worker, before it claims its first trial."""

    @abstractmethod
    def evaluate(self, job: "Job", attempt: Attempt) -> Floats | None:
        """Completes or prunes the trial, and gives any predictions to keep. An exception fails the trial."""

    def annotate(self, job: "Job", study: Study, trial: TrialRecord) -> None:  # noqa: B027
        """Adds to a complete trial what is only shown, and does not count in its time."""

    @abstractmethod
    def begin(self, job: "Job", study: Study, crew: "Crew", listener: Listener) -> Finish:
        """Starts any work that the result needs beside the search."""

    @abstractmethod
    def is_finished(self, job: "Job", study: Study) -> bool:
        """Whether the study's result has all its trials behind it."""


def new_token() -> str:
    return uuid4().hex[:12]


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    """What one command is to do with a study. This is all that a worker is sent."""

    objective: Objective
    address: Address
    budget: Budget
    threads: int  # of each worker
    joins_others: bool = False  # as `hpo worker` and Dask's workers do
    token: str = field(default_factory=new_token)  # tells this command's workers from any other's

    @property
    def config(self) -> Config:
        return self.objective.config

    @property
    def problem(self) -> Problem:
        return self.objective.problem

    @property
    def keeps_lag(self) -> bool:
        """False if the search runs freely."""
        return self.config.keeps_lag_on(self.budget.workers + self.joins_others)

    def terms(self, study: Study) -> Terms:
        config = self.config
        return Terms(
            sampler=config.sampler,
            pruner=config.pruner,
            seed=config.seed,
            budget=self.budget,
            guide=self.objective.guide,
            patience=config.patience,
            grid_size=self.objective.grid_size,
            population=study.population,
        )


def budget_of(config: Config, started: float, workers: int = 1, workload: Workload | None = None) -> Budget:
    return Budget(
        config.trial_budget, config.n_trials is not None, config.timeout, started, workers, workload or Workload()
    )


class Crew(Protocol):
    """A command's workers, which make calls with its job."""

    def submit(self, call: Callable[[Job], T], slot: int = -1) -> Future[T]: ...

    def fit(self, calls: Sequence[Callable[[Job], T]]) -> dict[int, T]: ...


def finite(score: float) -> float:
    if not math.isfinite(score):
        raise ValueError("the score is not a finite number")
    return score
