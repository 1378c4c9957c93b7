"""All that a worker is sent."""

import math
from dataclasses import dataclass, field
from uuid import uuid4

from hpo_cli.config.address import Address
from hpo_cli.config.code import Code
from hpo_cli.config.config import Config
from hpo_cli.data.folds import Folds
from hpo_cli.data.table import Table
from hpo_cli.problem import Problem


def last_moment(started: float, timeout: float | None) -> float:
    """Half of the 10% or 1 s by which a command may overrun is kept for ending it."""
    return math.inf if timeout is None else started + timeout + max(1.0, 0.1 * timeout) / 2


def new_token() -> str:
    return uuid4().hex[:12]


@dataclass(frozen=True, kw_only=True)
class Job:
    config: Config
    address: Address
    workers: int
    started: float  # Unix time at which the command began
    token: str = field(default_factory=new_token)  # tells this command's workers from any other's

    @property
    def deadline(self) -> float | None:
        return None if self.config.timeout is None else self.started + self.config.timeout

    @property
    def last_moment(self) -> float:
        """The deadline for a first model, which may use some of the tolerance."""
        return last_moment(self.started, self.config.timeout)

    @property
    def follows_the_clock(self) -> bool:
        """A trial budget on one worker promises the same trials every time, so the clock may only end it."""
        return self.deadline is not None and (self.config.n_trials is None or self.workers > 1)


@dataclass(frozen=True, kw_only=True)
class FunctionJob(Job):
    code: Code


@dataclass(frozen=True, kw_only=True)
class TableJob(Job):
    table: Table
    folds: Folds
    problem: Problem
    test: Table | None  # the test file's rows, or those that the folds set aside
    keep: tuple[int, ...]  # columns that no mask drops
    threads: int
    has_final_fit: bool = True
