"""A trial of the user's own function."""

import copy
import operator
from dataclasses import asdict
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.candidate import Candidate
from hpo_cli.errors import HpoError
from hpo_cli.search.ending import Ending, Report, finite
from hpo_cli.search.job import FunctionJob
from hpo_cli.storage.study import Study


class _Pruned(BaseException):
    """No `except Exception` in the user's code stops it."""


def _score(given: Any) -> float:
    if isinstance(given, str | bool) or not hasattr(given, "__float__"):
        raise TypeError(f"the score must be a number, not {given!r:.40}")
    return finite(float(given))


class FunctionTrials:
    def __init__(self, job: FunctionJob, study: Study) -> None:
        self._code = job.code
        self._space = study.space

    def evaluate(self, trial: FrozenTrial, report: Report) -> Ending:
        family, values = self._space.unpack(self._space.flat.draw(lambda parameter: trial.params[parameter.name]))
        reports: dict[int, float] = {}

        def report_progress(score: float, step: int | None = None) -> None:
            step = max(reports, default=0) + 1 if step is None else operator.index(step)
            if not max(reports, default=-1) < step < 2**31:
                raise ValueError(f"steps must rise, from 0 or more, and {step} does not")
            reports[step] = _score(score)
            if report(step, reports[step]):
                raise _Pruned

        try:
            returned = self._code.function(copy.deepcopy(values), *[report_progress] * self._code.takes(2))
        except (_Pruned, optuna.TrialPruned):
            return Ending(TrialState.PRUNED, [reports[max(reports)]] if reports else None)
        except HpoError:  # storage failed during a report, which is no fault of the trial's
            raise
        except (Exception, SystemExit) as error:  # the bare text of a KeyError would say nothing
            raise RuntimeError(f"{type(error).__name__}: {error}") from None
        return Ending(TrialState.COMPLETE, [_score(returned)], {"candidate": asdict(Candidate(family, values))})
