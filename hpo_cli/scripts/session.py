"""What the calls of `optimize` in one run share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from hpo_cli.config.sections import ScriptOptions
from hpo_cli.errors import InputError, listing
from hpo_cli.listener import Listener
from hpo_cli.objectives.base import new_token
from hpo_cli.scripts.crew import Crew
from hpo_cli.scripts.output import Output
from hpo_cli.workers.gpus import devices_for
from hpo_cli.workers.resources import MAX_FUNCTION_WORKERS


@dataclass
class Session:
    options: ScriptOptions
    listener: Listener
    output: Output
    run: str  # names the run in its trials, and stays the same when it resumes
    seed: int
    way_to_restart: str
    token: str = field(default_factory=new_token)
    crew: Crew | None = None
    is_resumed: bool = False
    changing: set[str] = field(default_factory=set)  # the names of an objective's inputs that its trials change
    _has_warned: bool = False

    def warn_of_variables(self, names: list[str]) -> None:
        if names and (self.is_resumed or self.workers) and not self._has_warned:
            self._has_warned = True
            cause = "Each worker has its own" if self.workers else "What earlier runs set is not restored"
            self.listener.warning(
                f"The objective sets the outer variable {listing(names)}. {cause}, so do not rely on it, as for "
                "saving the best model so far. Use trial.study.best_value, or hpo_cli.trial_folder()."
            )

    @cached_property
    def _devices(self) -> tuple[str, ...]:
        return devices_for(self.options.gpus)

    @property
    def workers(self) -> int:
        """0 if trials run in this process. Only one in another process can be ended, or be given a GPU."""
        options = self.options
        return options.workers or len(self._devices) or int(options.trial_timeout is not None)

    def started_crew(self) -> Crew | None:
        """The workers start with the first search, and so get the environment that the script has set by then."""
        if (self.crew is None or self.crew.is_abandoned) and (workers := self.workers):
            if workers > MAX_FUNCTION_WORKERS:
                raise InputError(f"The limit is {MAX_FUNCTION_WORKERS} workers.")
            self.crew = Crew(workers, self._devices, self.options.trial_timeout)
        return self.crew

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            with self.output.copied():
                yield
        finally:
            self.listener.close()
            if self.crew is not None:
                self.crew.close()
