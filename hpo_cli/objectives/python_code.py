"""What tuning a function in the user's Python file shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from hpo_cli.config.code import Code
from hpo_cli.config.config import Config
from hpo_cli.config.reach import reached_digests, traceback_of
from hpo_cli.errors import HpoError, InputError, listing
from hpo_cli.generators import seed_generators, trial_seed
from hpo_cli.objectives.base import Attempt, Job
from hpo_cli.objectives.inputs import DATA, changed, inputs_of
from hpo_cli.objectives.own_code import OwnCode
from hpo_cli.study.identity import CODE
from hpo_cli.study.study import Study
from hpo_cli.trial_files import folder_of, offering

_INPUTS = "inputs"  # the ledger's key for the digests of the data, and the command that first saw them


def as_number(given: Any) -> float:
    if isinstance(given, str | bool) or not hasattr(given, "__float__"):
        raise TypeError(f"the score must be a number, not {given!r:.40}")
    return float(given)


class PythonCode(OwnCode):
    def __init__(self, config: Config, code: Code, notices: list[str]) -> None:
        self._code = code
        super().__init__(config, notices)

    @property
    def subject(self) -> str:
        return f"{self.config.own_kind.title()}: {self._code.reference}"

    def digests(self) -> dict[str, str]:
        return reached_digests(self._code.reference.path, self._code.source, self._code.reference.name)

    def identity(self) -> dict[str, object]:
        return {CODE: self._code.digest}

    @cached_property
    def _data(self) -> dict[str, str]:
        """As the file made it, before any trial."""
        return {name: digest for name, digest in inputs_of(self._code.function).items() if digest.startswith(DATA)}

    def prepare(self, job: Job, study: Study) -> None:
        """Each worker runs the file, and all must come out with the same data."""
        super().prepare(job, study)
        with suppress(OSError):  # then only child processes miss it
            self._code.share_with_children(self.study_folder / ".code")
        data = self._data

        def compare() -> list[str]:
            then = study.ledger.get(_INPUTS)
            is_binding = then and (then["token"] == job.token or study.has_own_scores)
            if not is_binding:
                study.ledger.set(_INPUTS, {"token": job.token, "data": data})
            return changed(then["data"], data) if is_binding else []

        if others := study.ledger.write(compare):
            raise InputError(
                f"{self._code.reference.path.name} has made other data in {listing(others)} than the study's trials "
                "get, so scores would not compare. If a random split is the cause, seed it. For new data, use "
                "hpo run --restart."
            )

    @contextmanager
    def calling(self, attempt: Attempt, keep_values: Callable[[], object]) -> Iterator[None]:
        """Surrounds a trial's call of the function."""
        trial = attempt.trial
        # Code that seeds its generators once would otherwise get numbers that depend on its worker's earlier trials.
        seed_generators(trial_seed(self.config.seed, trial.number))
        try:
            with offering(folder_of(self.study_folder, trial.number), keep_values):
                yield
        except HpoError:  # storage failed during a report, which is no fault of the trial's
            raise
        except (Exception, SystemExit) as error:  # the bare text of a KeyError would say nothing
            trial.last_lines = traceback_of(error)
            raise RuntimeError(f"{type(error).__name__}: {error}") from None
