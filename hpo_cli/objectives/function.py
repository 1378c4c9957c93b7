"""Tuning the user's own function of a point in the config's space."""

import copy
import operator
from typing import Self

from hpo_cli.candidate import Candidate
from hpo_cli.config.code import read_code
from hpo_cli.config.config import Config
from hpo_cli.errors import InputError
from hpo_cli.objectives.base import Attempt, Job, finite
from hpo_cli.objectives.python_code import PythonCode, as_number
from hpo_cli.search.pruners import TrialPruned
from hpo_cli.study.study import Study


class _Pruned(BaseException):
    """No `except Exception` in the user's code stops it."""


class FunctionObjective(PythonCode):
    @classmethod
    def read(cls, config: Config, notices: list[str], study: Study | None = None) -> Self:
        assert config.function is not None
        code = read_code(config.function, ("function",), config.seed)
        if not code.takes(1) and not code.takes(2):
            raise InputError(f"{code.reference} must take (params), or (params, report).", ("function",))
        return cls(config, code, notices)

    def evaluate(self, job: Job, attempt: Attempt) -> None:
        trial = attempt.trial
        family, values = self.space.completed(trial.params)

        def report_progress(score: float, step: int | None = None) -> None:
            last = trial.last_step
            step = (last or 0) + 1 if step is None else operator.index(step)
            if not (-1 if last is None else last) < step < 2**31:
                raise ValueError(f"steps must rise, from 0 or more, and {step} does not")
            if attempt.report(step, finite(as_number(score))):
                raise _Pruned

        arguments = (copy.deepcopy(values), report_progress) if self._code.takes(2) else (copy.deepcopy(values),)
        with self.calling(attempt, keep_values=lambda: None):  # they were stored when it was claimed
            try:
                returned = self._code.function(*arguments)
            except (_Pruned, TrialPruned):
                trial.prune()
                return
        trial.complete([finite(as_number(returned))], Candidate(family, values).stored())
