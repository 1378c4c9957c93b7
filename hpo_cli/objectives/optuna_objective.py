"""Tuning an ordinary Optuna `objective(trial)`, which draws its own parameters as it runs."""

import ast
import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from hpo_cli.candidate import Candidate
from hpo_cli.config.code import Reference, read_code
from hpo_cli.config.config import Config
from hpo_cli.errors import InputError, counted
from hpo_cli.objectives.base import Attempt, Job, finite
from hpo_cli.objectives.own_code import OwnCode, as_number, naming_its_errors, seed_global_generators
from hpo_cli.search.history import History
from hpo_cli.search.pruners import TrialPruned
from hpo_cli.search.samplers.live import live_trial
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.joint import FUNCTION
from hpo_cli.study.study import Study

_KEY = ("objective",)
_OPENS_A_STUDY = {"create_study", "load_study", "delete_study"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def _calls_in(statement: ast.stmt) -> set[str]:
    called = (node.func for node in ast.walk(statement) if isinstance(node, ast.Call))
    return {getattr(name, "attr", getattr(name, "id", "")) for name in called}


def _before_its_own_study(reference: Reference, notices: list[str], source: str) -> str:
    """A script with no `__main__` guard would run its own search, in every worker."""
    body = ast.parse(source).body
    opening = set(_OPENS_A_STUDY)
    for at, statement in enumerate(body):
        is_guarded = isinstance(statement, ast.If) and "__name__" in ast.unparse(statement.test)
        if is_guarded or not _calls_in(statement) & opening:
            continue
        if isinstance(statement, _DEFINITIONS):
            opening.add(statement.name)
            continue
        if any(getattr(later, "name", None) == reference.name for later in body[at:]):
            fix = 'Move those lines to the end, or under if __name__ == "__main__":'
            raise InputError(
                f"{reference.path.name} opens a study on line {statement.lineno}, before its objective. {fix}", _KEY
            )
        notices.append(
            f"{reference.path.name} is not run from line {statement.lineno} on, where it opens its own study."
        )
        return "\n".join(source.split("\n")[: statement.lineno - 1])
    return source


def end_with(trial: TrialRecord, scores: Sequence[float] | None, history: History) -> None:
    """Completes the trial with these scores.

    None prunes it. So does the worst infinity, by which objectives often rule a point out."""
    trial.stored.intermediate_values = {step: score for step, score in trial.reports.items() if math.isfinite(score)}
    goals = history.criteria
    if scores is not None and len(scores) != len(goals):
        raise ValueError(
            f"it gave {counted(len(scores), 'score')}, and the config has {counted(len(goals), 'direction')}"
        )
    if scores is None or any(goal.sign * score == math.inf for goal, score in zip(goals, scores, strict=True)):
        trial.prune()
    else:
        trial.complete(list(map(finite, scores)), Candidate(FUNCTION, dict(trial.params)).stored())


class OptunaObjective(OwnCode):
    @classmethod
    def read(cls, config: Config, notices: list[str], study: Study | None = None) -> Self:
        assert config.objective is not None
        code = read_code(config.objective, _KEY, partial(_before_its_own_study, config.objective, notices))
        if not code.takes(1):
            fix = "For more arguments, name a functools.partial of it."
            raise InputError(f"{code.reference} must take (trial) alone. {fix}", _KEY)
        return cls(config, code, notices)

    @cached_property
    def _attributes(self) -> dict[str, Any]:
        """What the objective sets on its study. Each worker has its own, and none is stored."""
        return {}

    def evaluate(self, job: Job, attempt: Attempt) -> None:
        trial = attempt.trial
        seed_global_generators(job, trial)
        running = live_trial(
            attempt.sampler,
            attempt.history,
            trial,
            attempt.report,
            self.config.name,
            self._attributes,
            attempt.without_lag,
        )
        with naming_its_errors(), running as live:
            try:
                returned = self._code.function(live)
                is_several = isinstance(returned, list | tuple) or (isinstance(returned, np.ndarray) and returned.ndim)
                scores = list(map(as_number, returned if is_several else [returned]))
            except TrialPruned:
                scores = None
        end_with(trial, scores, attempt.history)
