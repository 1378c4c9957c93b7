"""What one command is to do with a study. This is all that a worker is sent."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from uuid import uuid4

from hpo_cli.config.address import Address
from hpo_cli.config.config import Config
from hpo_cli.space.parameters import Values

if TYPE_CHECKING:
    from hpo_cli.inspection.setup import Setup
    from hpo_cli.trials.objective import Objective


def last_moment(started: float, timeout: float | None) -> float:
    """Half of the 10% or 1 s by which a command may overrun is kept for ending it."""
    return math.inf if timeout is None else started + timeout + max(1.0, 0.1 * timeout) / 2


def new_token() -> str:
    return uuid4().hex[:12]


@dataclass(frozen=True, kw_only=True, eq=False)
class Plan:
    """What is settled and checked before a study is touched."""

    config: Config
    objective: "Objective"
    grid_size: int | None  # the points of the space, if each is visited once
    enqueued: list[Values]

    @property
    def setup(self) -> "Setup | None":
        return self.objective.setup

    @property
    def trial_budget(self) -> int | None:
        return min(filter(None, (self.config.trial_budget, self.grid_size)), default=None)


@dataclass(frozen=True, kw_only=True, eq=False)
class Job(Plan):
    address: Address
    workers: int
    threads: int  # of each worker
    started: float  # Unix time at which the command began
    has_final_fit: bool = True
    joins_others: bool = False  # as `hpo worker` and Dask's workers do
    token: str = field(default_factory=new_token)  # tells this command's workers from any other's

    @property
    def deadline(self) -> float | None:
        return None if self.config.timeout is None else self.started + self.config.timeout

    @property
    def last_moment(self) -> float:
        """The deadline for a first model, which may use some of the tolerance."""
        return last_moment(self.started, self.config.timeout)

    @property
    def keeps_lag(self) -> bool:
        return self.config.keeps_lag_on(self.workers + self.joins_others)

    @property
    def follows_the_clock(self) -> bool:
        """A trial budget on one worker promises the same trials every time, so the clock may only end it."""
        return self.deadline is not None and (self.config.n_trials is None or self.workers > 1)
