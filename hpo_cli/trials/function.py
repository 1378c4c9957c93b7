"""Tuning the user's own function."""

import copy
import operator
from collections.abc import Callable
from typing import Any

from hpo_cli.candidate import Candidate
from hpo_cli.config.code import read_code
from hpo_cli.config.config import Config
from hpo_cli.errors import HpoError, InputError
from hpo_cli.listener import Listener
from hpo_cli.pruners import TrialPruned, check_for_function
from hpo_cli.space.joint import FUNCTION, JointSpace
from hpo_cli.space.syntax import parse_space
from hpo_cli.study.declaration import declaration_of_config, declared_families
from hpo_cli.study.identity import CODE
from hpo_cli.study.job import Job
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.settings import Criterion, Settings
from hpo_cli.study.study import Study
from hpo_cli.trials.objective import Finish, Objective, Report, finite
from hpo_cli.workers.supervisor import Supervisor

_REPORTED = "reported"  # the ledger's key for how many trials the report has


class _Pruned(BaseException):
    """No `except Exception` in the user's code stops it."""


def _score(given: Any) -> float:
    if isinstance(given, str | bool) or not hasattr(given, "__float__"):
        raise TypeError(f"the score must be a number, not {given!r:.40}")
    return finite(float(given))


class FunctionObjective(Objective):
    def __init__(self, config: Config, notices: list[str], study: Study | None) -> None:
        assert config.function is not None
        self._config = config
        self._code = code = read_code(config.function, ("function",))
        if not code.takes(1) and not code.takes(2):
            raise InputError(f"{code.reference} must take (params), or (params, report).", ("function",))
        check_for_function(config.pruner)
        self.space = JointSpace({FUNCTION: parse_space(config.space, ("space",))})

    def settings(self) -> Settings:
        config, declared = self._config, declaration_of_config(self._config)
        identity = {CODE: self._code.digest, "direction": config.direction, "seed": config.seed}
        criteria = (Criterion("score", config.direction == "maximize"),)
        return Settings(
            identity | {"space": declared["space"]}, criteria, declared_families(self.space), declared=declared
        )

    def describe(self) -> list[str]:
        return [f"Function: {self._code.reference}, whose score is to {self._config.direction}."]

    def evaluate(self, job: Job, study: Study, trial: TrialRecord, report: Report) -> None:
        family, values = study.space.completed(trial.params)

        def report_progress(score: float, step: int | None = None) -> None:
            last = trial.last_step
            step = (last or 0) + 1 if step is None else operator.index(step)
            if not (-1 if last is None else last) < step < 2**31:
                raise ValueError(f"steps must rise, from 0 or more, and {step} does not")
            if report(step, _score(score)):
                raise _Pruned

        arguments = (copy.deepcopy(values), report_progress) if self._code.takes(2) else (copy.deepcopy(values),)
        try:
            returned = self._code.function(*arguments)
        except (_Pruned, TrialPruned):
            trial.prune()
        except HpoError:  # storage failed during a report, which is no fault of the trial's
            raise
        except (Exception, SystemExit) as error:  # the bare text of a KeyError would say nothing
            raise RuntimeError(f"{type(error).__name__}: {error}") from None
        else:
            trial.complete([_score(returned)], Candidate(family, values))

    def begin(self, job: Job, study: Study, supervisor: Supervisor, listener: Listener) -> Finish:
        def finish(write_files: Callable[[], None]) -> None:
            write_files()
            study.ledger.set(_REPORTED, len(study.finished))

        return finish

    def is_finished(self, job: Job, study: Study) -> bool:
        return bool(study.ledger.get(_REPORTED) == len(study.finished))
