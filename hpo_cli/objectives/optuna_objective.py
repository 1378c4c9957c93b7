"""Tuning an ordinary Optuna `objective(trial)`, which draws its own parameters as it runs."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from hpo_cli.candidate import Candidate
from hpo_cli.config.code import Reference, read_code
from hpo_cli.config.config import Config
from hpo_cli.errors import InputError, counted
from hpo_cli.objectives.base import Attempt, Job, finite
from hpo_cli.objectives.python_code import PythonCode, as_number
from hpo_cli.objectives.script_text import ScriptText
from hpo_cli.search.history import History
from hpo_cli.search.pruners import TrialPruned
from hpo_cli.search.samplers.live import LiveTrial
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.joint import FUNCTION
from hpo_cli.study.study import Study

_KEY = ("objective",)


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
        trial.complete(list(map(finite, scores)), Candidate(FUNCTION, trial.real_params).stored())


class OptunaObjective(PythonCode):
    _names: list[str]  # of its scores, if its script gives them

    @classmethod
    def read(cls, config: Config, notices: list[str], study: Study | None = None) -> Self:
        reference = config.objective
        assert reference is not None
        has_scores = study is not None and study.has_own_scores

        def before_its_own_study(source: str) -> str:
            script = ScriptText(source, reference.name)
            _check(script, reference, config, notices, may_refuse=reference.may_run and not has_scores)
            names.extend(script.metric_names)
            return script.source

        names: list[str] = []
        code = read_code(reference, _KEY, config.seed, before_its_own_study)
        if not code.takes(1):
            fix = f"For more arguments, name a functools.partial of it, or use hpo run {reference.path.name}."
            raise InputError(f"{code.reference} must take (trial) alone. {fix}", _KEY)
        objective = cls(config, code, notices)
        objective._names = names
        return objective

    def score_names(self) -> list[str]:
        return self._names

    @cached_property
    def _attributes(self) -> dict[str, Any]:
        """What the objective sets on its study. Each worker has its own, and none is stored."""
        return {}

    def evaluate(self, job: Job, attempt: Attempt) -> None:
        trial = attempt.trial
        running = LiveTrial(
            attempt.sampler,
            attempt.history,
            trial,
            attempt.report,
            self.config.name,
            self._attributes,
            attempt.keep,
        )
        # A trial that is ended from outside can store nothing, and the sampler must learn what to avoid.
        running.keeps_values = self.config.trial_timeout is not None
        with self.calling(attempt, running.keep_values), running.shown(attempt.without_lag):
            try:
                returned = self._code.function(running)
                is_several = isinstance(returned, list | tuple) or (isinstance(returned, np.ndarray) and returned.ndim)
                scores = list(map(as_number, returned if is_several else [returned]))
            except TrialPruned:
                scores = None
        end_with(trial, scores, attempt.history)


def _check(script: ScriptText, reference: Reference, config: Config, notices: list[str], may_refuse: bool) -> None:
    file = reference.path.name
    way_on = f"Run the script as it is: hpo run {file}"
    if script.last_line is not None:
        opening = f"line {script.last_line + 1}"
        if script.defines_objective_too_late:
            raise InputError(f"{file} opens a study on {opening}, before its objective. {way_on}", _KEY)
        notices.append(f"{file} is not run from {opening} on, where it opens its own study.")
    if doubts := list(script.doubts(config)):
        doubt = f"this config may solve another problem than {file} does: {'; '.join(doubts[:4])}. {way_on}"
        if may_refuse:
            raise InputError(doubt, _KEY)
        notices.append(f"A new study would be refused, since {doubt}")
