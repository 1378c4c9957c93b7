"""Tuning models on a table: a trial is one cross-validation."""

import math
import timeit
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from hpo_cli.arrays import Floats, Ints
from hpo_cli.candidate import Candidate
from hpo_cli.config.config import Config
from hpo_cli.config.names import EvolutionOptions
from hpo_cli.data.findings import Finding
from hpo_cli.data.fingerprint import digest
from hpo_cli.errors import InputError, listing
from hpo_cli.evaluation.cross_validation import CrossValidation, Outcome
from hpo_cli.evaluation.evidence import evidence_of_rows, kept_positions, kept_rows
from hpo_cli.evaluation.samples import sampled_folds, scouting_fold
from hpo_cli.evaluation.screening import relevance_of_columns
from hpo_cli.families import family_named
from hpo_cli.inspection.advice import advise
from hpo_cli.inspection.reading import read_problem
from hpo_cli.inspection.test_rows import with_rows_for_the_verdict
from hpo_cli.listener import Listener
from hpo_cli.metrics import METRICS
from hpo_cli.objectives.base import Attempt, Crew, Finish, Footprint, Job, Objective, Wording, finite
from hpo_cli.objectives.table.describing import describe_columns, describe_problem
from hpo_cli.objectives.table.final_fits import trainers_of
from hpo_cli.objectives.table.final_model import FinalModel, is_current
from hpo_cli.objectives.table.guide import TableGuide
from hpo_cli.problem import Problem
from hpo_cli.search.budget import OutOfTime, Workload
from hpo_cli.search.history import Criterion
from hpo_cli.search.pruners import axis_of
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.trial import SCOUT, TrialRecord
from hpo_cli.space.joint import JointSpace
from hpo_cli.study.declaration import (
    asks_for_the_same_companions,
    declaration_of_config,
    declared_families,
    reads_alike,
    reopens_a_choice,
)
from hpo_cli.study.identity import CODE, identity_of, stored_reading
from hpo_cli.study.settings import Settings, companion_spaces
from hpo_cli.study.study import RELEVANCE, Study
from hpo_cli.tracks import TRACKS

# For the criterion predict_time. The fastest timing counts.
_TIMED_ROWS = 1000
_TIMINGS = 3
_SCREENING_SHARE = 0.15  # of the timeout, at most
# A worker's bytes for each cell and each prediction. LightGBM on five folds took about two thirds of this.
_CELL_BYTES = 32
_PREDICTION_BYTES = 160
# For the folds' own tables that companions make: for each row, and at most.
_COMPANION_ROW_BYTES = 8000
_COMPANION_BYTES = 300_000_000


def problem_for(config: Config, notices: list[str], study: Study | None) -> Problem:
    """The config's problem. A study's choices hold unless an edit takes one back, and then new ones are made."""
    stored = stored_reading(study)
    if study is None or stored is None:
        return read_problem(config, notices)
    declared = study.settings.declared
    if reads_alike(declared, config):
        return read_problem(config, notices, stored)
    if not reopens_a_choice(declared or {}, study.settings.choices, config):
        with suppress(InputError):  # the choices may name a column that is now dropped
            return read_problem(config, notices, stored)
    problem = read_problem(config, notices)
    if not asks_for_the_same_companions(declared or {}, config):
        return problem
    # Today's would-be companions may differ from those that the study began with.
    then = study.settings.choices
    choices = replace(problem.choices, companions=then.companions, all_trials_read_text=then.all_trials_read_text)
    return replace(problem, choices=choices)


def _settled_space(declared: dict[str, object], problem: Problem, notices: list[str]) -> JointSpace:
    return JointSpace(
        {name: family_named(name).settle_space(given, problem, notices) for name, given in declared.items()}
    )


class TableObjective(Objective):
    is_slow_to_read = True
    guide: TableGuide

    def __init__(self, config: Config, problem: Problem, notices: list[str], study: Study | None) -> None:
        if (config.companions or config.features) and config.against_companions:
            notices.append(f"No companions are tried, because they cannot go with {config.against_companions}.")
        if study is not None and study.settings.identity["space"] == config.declared_spaces:
            space = study.space  # what `auto` stood for, and what was allowed, when the study began
            self._own_spaces = study.settings.companion_spaces
        else:
            space = _settled_space(config.space, problem, notices)
            wanted = {name: TRACKS[name].space(problem) for name in problem.choices.companions if name in TRACKS}
            settled = {name: _settled_space(dict(given), problem, []) for name, given in wanted.items() if given}
            self._own_spaces = {name: declared_families(joint) for name, joint in settled.items()}
        findings: list[Finding] = list(problem.choices.findings)
        named = {(finding.topic, finding.columns) for finding in findings}
        findings += [finding for finding in advise(problem.table) if (finding.topic, finding.columns) not in named]
        self._problem = with_rows_for_the_verdict(config, problem, notices, findings)
        self.findings = findings
        self.has_second_search = problem.seen is not None
        # A study may have tried a companion that a later release no longer has.
        running = [name for name in problem.choices.companions if name in TRACKS and not config.against_companions]
        companions = companion_spaces(running, space, self._own_spaces)
        axis = axis_of(config.pruner, len(problem.folds.folds), space.is_mixed)
        self.guide = TableGuide(self._problem, space, companions, axis)
        self.footprint = _footprint_of(problem, [space, *companions.values()])
        self.wording = _wording_of(config, self.guide)
        super().__init__(config, space, notices)

    @classmethod
    def read(cls, config: Config, notices: list[str], study: Study | None = None) -> Self:
        if not config.space:
            raise InputError("the space is empty. Name a model family, as in space: {lightgbm: auto}.", ("space",))
        families = [family_named(name) for name in config.space]
        if config.task == "ranking" and (unable := [family.name for family in families if not family.ranks]):
            raise InputError("hpo ranks with lightgbm alone. Remove this.", ("space", unable[0]))
        return cls(config, problem_for(config, notices, study), notices, study)

    @property
    def problem(self) -> Problem:
        return self._problem

    @cached_property
    def _kept(self) -> Ints:
        """Which of a trial's out-of-fold predictions are stored."""
        return kept_positions(self.problem.table, self.problem.folds)

    def settings(self) -> Settings:
        config = self.config
        problem = self.problem
        identity = identity_of(problem) | {
            "space": config.declared_spaces,  # as it was declared, since what `auto` stands for is stored
            "pruner.by": self.guide.scoring.axis,
            "select_features": config.select_features or None,
            "keep": [problem.schema.columns[index].name for index in problem.keep] or None,
            "companions": problem.choices.companions or None,
            "pareto": config.pareto or None,
            "direction": config.declared_direction,
            CODE: problem.own_metric and problem.own_metric.code.digest,
        }
        others = (Criterion(name, name in METRICS and METRICS[name].maximize) for name in config.pareto[1:])
        return Settings(
            identity=identity,
            objectives=(Criterion(problem.metric, problem.scorer.metric.maximize), *others),
            spaces=declared_families(self.space),
            companion_spaces=self._own_spaces,
            loss=problem.loss,
            folds=problem.folds.description,
            select_features=config.select_features,
            choices=problem.choices,
            declared=declaration_of_config(config),
        )

    def describe(self) -> list[str]:
        return describe_problem(self.config, self.problem)

    def describe_reading(self) -> tuple[list[str], list[tuple[str, str, int, str]]]:
        return [f"File: {self.problem.form}."], describe_columns(self.problem.whole_table)

    def workload(self, has_final_fits: bool) -> Workload:
        return self.guide.workload(self.config, has_final_fits)

    def columns(self, job: Job, study: Study) -> Columns | None:
        """The first worker's screening is stored, and holds for the whole study."""
        problem = self.problem
        if not self.config.select_features:
            return None
        if not self.sampler.screens_columns(self.config.sampler):
            return Columns([1.0] * len(problem.schema.columns), problem.keep)
        if (relevance := study.ledger.get(RELEVANCE)) is None:
            budget = job.budget
            is_late = budget.alarm(budget.share(_SCREENING_SHARE) if budget.follows_the_clock else math.inf)
            relevance = study.ledger.settle(RELEVANCE, relevance_of_columns(problem, job.threads, is_late))
        return Columns(relevance, problem.keep)

    def store(self, study: Study) -> None:
        table = self.problem.table
        study.store_table(table.schema, evidence_of_rows(table, kept_rows(table, self.problem.folds)))

    def _candidate_of(self, attempt: Attempt) -> Candidate:
        trial = attempt.trial
        family, values = attempt.history.space_of(trial.track).completed(trial.params)
        problem = replace(self.problem, mask=trial.mask)
        if trial.track in TRACKS:
            return TRACKS[trial.track].candidate(family, values, problem)
        if trial.track not in (None, SCOUT):
            raise ValueError(f"hpo no longer has the companion {trial.track!r}")
        return family_named(family).candidate(values, problem)

    def evaluate(self, job: Job, attempt: Attempt) -> Floats | None:
        trial = attempt.trial
        candidate = self._candidate_of(attempt)
        if trial.track == SCOUT:
            self._scout(job, attempt, candidate)
            return None
        folds = self.problem.folds.folds
        kept = self._kept
        if (fidelity := trial.fidelity) is not None:
            folds, kept = sampled_folds(self.problem, fidelity.fold_rows)
            candidate = replace(candidate, most_rows=fidelity.final_rows)
        affords = job.budget.allowance(attempt.whole).affords
        validation = CrossValidation(candidate, trainers_of(job), folds, self.problem, affords)
        if self._is_pruned(validation, attempt):
            trial.curve = validation.first_fold_curve()
            trial.prune()
            return None
        outcome = validation.finish()
        trial.fold_scores = outcome.fold_scores
        trial.other_scores = outcome.other_scores
        trial.threshold = outcome.threshold
        trial.fit_seconds = round(outcome.fit_seconds, 4)
        trial.curve = validation.first_fold_curve()
        trial.cut_short = validation.cut_short
        others = [self._other_criterion(name, outcome, job) for name in self.config.pareto[1:]]
        trial.complete([finite(outcome.score), *others], outcome.candidate.stored())
        return outcome.predictions[kept]

    def _is_pruned(self, validation: CrossValidation, attempt: Attempt) -> bool:
        """Trains and reports step by step, until the last step or until the trial is to be pruned."""
        trial = attempt.trial
        scoring = self.guide.scoring
        by_folds = scoring.axis == "folds"
        for step, score in validation.steps(scoring.axis):
            if self.problem.scorer.metric.proxy and by_folds:
                loss = validation.smooth_loss()
                trial.proxy_scores = [*trial.proxy_scores, round(1 - loss if attempt.history.sign < 0 else loss, 6)]
            is_done = by_folds and step == len(scoring.fold_sizes)
            if attempt.report(step, finite(score)) and not is_done:
                if validation.cut_short:  # it lost for want of time, which says nothing of its parameters
                    raise OutOfTime
                return True
        return False

    def _scout(self, job: Job, attempt: Attempt, candidate: Candidate) -> None:
        fold = scouting_fold(self.problem)
        assert fold is not None
        allowance = job.budget.allowance(attempt.whole)
        validation = CrossValidation(
            candidate, trainers_of(job), [fold], self.problem, lambda _: allowance.seconds_left() > 0
        )
        attempt.trial.reports[0] = finite(dict(validation.steps("folds"))[1])
        if validation.cut_short:
            raise OutOfTime
        attempt.trial.prune()

    def _other_criterion(self, name: str, outcome: Outcome, job: Job) -> float:
        table = self.problem.table
        if name == "n_features":
            return len(table.schema.narrowed(outcome.candidate.mask).columns)
        if name != "predict_time":
            score = outcome.other_scores[name]
            return finite(np.nan if score is None else score)
        rows = table.take(np.arange(_TIMED_ROWS) % len(table))
        predict = trainers_of(job).fit(outcome.candidate).predict
        return min(timeit.repeat(lambda: predict(rows.inputs), number=1, repeat=_TIMINGS))

    def annotate(self, job: Job, study: Study, trial: TrialRecord) -> None:
        """Scores the best trial of a generation on the test file, for the report alone."""
        test = self.problem.test
        options = self.config.sampler
        if not isinstance(options, EvolutionOptions) or test is None or self.problem.folds.holdout or trial.test_score:
            return
        size = study.population or 1
        start = trial.number - trial.number % size
        # In the steady scheme, the best of any earlier generation lives on.
        rivals = study.trials()[start if options.scheme == "classic" else 0 : start + size]
        is_beaten = any(rival.state == "complete" and study.loss_of(rival) < study.loss_of(trial) for rival in rivals)
        if is_beaten or 2 * job.budget.fitting_seconds([trial.fit_seconds]) > job.budget.seconds_left(study):
            return
        predictions = trainers_of(job).fit(Candidate.from_stored(trial.recipe)).predict(test.inputs)
        if np.isfinite(score := self.problem.scorer.score(test.truth, predictions, trial.threshold)):
            trial.record_test_score(digest(test.matrix.ravel(), test.truth.y), score)

    def begin(self, job: Job, study: Study, crew: Crew, listener: Listener) -> Finish:
        return FinalModel(job, study, crew, listener).finish

    def is_finished(self, job: Job, study: Study) -> bool:
        return is_current(job, study)


def _footprint_of(problem: Problem, spaces: list[JointSpace]) -> Footprint:
    """What a worker needs for the problem. `spaces` are the plain track's, and then each companion's."""
    cells = problem.table.matrix.size
    needed = _CELL_BYTES * cells + _PREDICTION_BYTES * problem.rows * problem.outputs
    if len(spaces) > 1:
        needed += min(_COMPANION_BYTES, _COMPANION_ROW_BYTES * problem.rows)
    is_the_same = all(family_named(name).is_same_on_any_threads for space in spaces for name in space.families)
    return Footprint(needed, cells, is_the_same)


def _wording_of(config: Config, guide: TableGuide) -> Wording:
    searched = " and the columns" if config.select_features else ""
    searched += f" with companions ({listing(guide.companions)})" if guide.companions else ""
    pruner = f" (by {guide.scoring.axis})" if hasattr(config.pruner, "by") else ""
    return Wording("model", searched, pruner, has_threads=True)
