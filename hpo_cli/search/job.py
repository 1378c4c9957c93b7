"""All that a worker is sent."""

from dataclasses import dataclass
from pathlib import Path

from hpo_cli.config.sections import Config
from hpo_cli.data.folds import Folds
from hpo_cli.data.table import Table
from hpo_cli.problem import Problem


@dataclass(frozen=True)
class Job:
    config: Config
    database: Path
    table: Table
    folds: Folds
    problem: Problem
    test: Table | None
    workers: int
    threads: int
    started: float  # Unix time at which the command began

    @property
    def deadline(self) -> float | None:
        return None if self.config.timeout is None else self.started + self.config.timeout

    @property
    def follows_the_clock(self) -> bool:
        """A trial budget on one worker promises the same trials every time, so the clock may only end it."""
        return self.deadline is not None and (self.config.n_trials is None or self.workers > 1)
