"""Tuning models on a table: a trial is one cross-validation."""

import timeit
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.config.config import Config
from hpo_cli.config.names import EvolutionOptions
from hpo_cli.data.fingerprint import digest
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.evaluation.cross_validation import CrossValidation, Outcome
from hpo_cli.evaluation.evidence import evidence_of_rows, kept_rows
from hpo_cli.families import family_named
from hpo_cli.inspection.advice import advise
from hpo_cli.inspection.setup import Setup, make_setup
from hpo_cli.inspection.test_rows import with_rows_for_the_verdict
from hpo_cli.listener import Listener
from hpo_cli.metrics import METRICS
from hpo_cli.problem import expected_task
from hpo_cli.pruners import axis_of
from hpo_cli.query_metrics import USUAL_DEPTH
from hpo_cli.space.joint import JointSpace
from hpo_cli.study.declaration import (
    declaration_of_config,
    declared_families,
    declared_spaces,
    reads_alike,
    reopens_a_choice,
)
from hpo_cli.study.identity import CODE
from hpo_cli.study.job import Job
from hpo_cli.study.lag import Lag
from hpo_cli.study.record import SCOUT, TrialRecord
from hpo_cli.study.settings import Criterion, Settings
from hpo_cli.study.study import Study
from hpo_cli.study.time_budget import OutOfTime, TimeBudget, fitting_seconds
from hpo_cli.study.view import View
from hpo_cli.trials.final_fits import trainers_of
from hpo_cli.trials.final_model import FinalModel, is_current
from hpo_cli.trials.objective import Finish, Objective, Report, finite
from hpo_cli.workers.supervisor import Supervisor

_TIMED_ROWS, _TIMINGS = 1000, 3  # for the objective predict_time; the fastest timing counts


def setup_for(config: Config, notices: list[str], study: Study | None) -> Setup:
    """A study's choices hold unless an edit takes one back. An edited config then gets its own, to compare."""
    if study is None or not study.has_table:
        return make_setup(config, notices)
    declared = study.settings.declared
    stored = (study.schema, study.settings.choices)
    if reads_alike(declared, config):
        return make_setup(config, notices, stored)
    if not reopens_a_choice(declared or {}, study.settings.choices, config):
        with suppress(InputError):  # the choices may name a column that is now dropped
            return make_setup(config, notices, stored)
    return make_setup(config, notices)


class TableObjective(Objective):
    setup: Setup

    def __init__(self, config: Config, notices: list[str], study: Study | None, setup: Setup | None = None) -> None:
        """Without a `setup`, it reads the config's table."""
        if not config.space:
            raise InputError("the space is empty. Name a model family, as in space: {lightgbm: auto}.", ("space",))
        self._config = config
        families = [family_named(name) for name in config.space]
        if config.task == "ranking" and (unable := [family.name for family in families if not family.ranks]):
            raise InputError("hpo ranks with lightgbm alone. Remove this.", ("space", unable[0]))
        setup = setup or setup_for(config, notices, study)
        if (config.companions or config.features) and config.against_companions:
            notices.append(f"No companions are tried, because they cannot go with {config.against_companions}.")
        if study is not None and study.settings.identity["space"] == declared_spaces(config):
            self.space = study.space  # what `auto` stood for, and what was allowed, when the study began
        else:
            spaces = {
                family.name: family.settle_space(config.space[family.name], setup.problem, notices)
                for family in families
            }
            self.space = JointSpace(spaces)
        self.findings = findings = list(setup.problem.choices.findings)
        named = {(finding.topic, finding.columns) for finding in findings}
        findings += [finding for finding in advise(setup.table) if (finding.topic, finding.columns) not in named]
        self.setup = with_rows_for_the_verdict(config, setup, notices, findings)
        self.axis = axis_of(config.pruner, len(setup.folds.folds), self.space.is_mixed)

    def settings(self) -> Settings:
        """The space counts as it was declared, since what `auto` stands for is stored with the study."""
        config, setup, problem = self._config, self.setup, self.setup.problem
        identity = setup.identity() | {
            "space": declared_spaces(config),
            "pruner.by": self.axis,
            "select_features": config.select_features or None,
            "keep": [setup.table.schema.columns[index].name for index in setup.keep] or None,
            "companions": problem.choices.companions or None,
            "pareto": config.pareto or None,
            "direction": config.declared_direction,
            CODE: problem.own_metric and problem.own_metric.code.digest,
        }
        others = (Criterion(name, name in METRICS and METRICS[name].maximize) for name in config.pareto[1:])
        criteria = (Criterion(problem.metric, problem.scorer.metric.maximize), *others)
        return Settings(
            identity, criteria, declared_families(self.space), problem.loss, setup.folds.description,
            config.select_features, setup.problem.choices, declaration_of_config(config), Lag(),
        )  # fmt: skip

    def describe(self) -> list[str]:
        setup = self.setup
        config, problem, target = self._config, setup.problem, setup.table.schema.target
        task = f"Task: {target.task}{'' if config.task else ' (inferred)'}, predicting {target.name!r}"
        if target.task == "binary":
            task += f"; the positive class is {target.classes[1]!r}"
            if config.table.positive is None and setup.table.truth.y.mean() < 0.5:
                task += ", the rarer"
        elif target.classes:
            task += f"; the classes are {listing(map(repr, target.classes))}"
        elif expected_task(config) is None and len(set(setup.table.truth.y[:10_000].tolist())) <= 20:
            task += "; if its few values are classes, write task: multiclass"
        score = f"{problem.metric} ({'higher' if problem.scorer.metric.maximize else 'lower'} is better)"
        if target.task == "ranking":
            task += f"; each {setup.table.schema.query!r} is one list, scored to place {problem.loss.at or USUAL_DEPTH}"
        score += f" against {listing(config.pareto[1:])}" if config.pareto else ""
        return [
            f"Data: {counted(problem.rows, 'row')} and {counted(problem.features, 'feature')} from {setup.source}.",
            f"{task}.",
            f"Score: {score} over {setup.folds.description}; loss: {problem.loss.name}.",
        ]

    def store(self, study: Study) -> None:
        table = self.setup.table
        study.store_table(table.schema, evidence_of_rows(table, kept_rows(table, self.setup.folds)))

    def evaluate(self, job: Job, study: View, trial: TrialRecord, report: Report) -> Floats | None:
        table, folds, problem = self.setup.table, self.setup.folds.folds, self.setup.problem
        family, values = study.space.completed(trial.params)
        if trial.companion == SCOUT:
            self._scout(job, study.whole, trial, family_named(family).candidate(values, problem))
            return None
        candidate = family_named(family).candidate(
            values, problem.narrowed(table.schema, trial.mask), trial.mask, trial.companion
        )
        kept = self.setup.kept
        if trial.sample:
            (folds, kept), candidate = (
                self.setup.sampled_folds(trial.sample[0]),
                replace(candidate, most_rows=trial.sample[1]),
            )
        validation = CrossValidation(candidate, trainers_of(job), folds, problem, TimeBudget(job, study.whole).affords)
        for step, score in validation.steps(self.axis):
            if problem.scorer.metric.proxy and self.axis == "folds":
                loss = validation.smooth_loss()
                trial.proxy_scores = [*trial.proxy_scores, round(1 - loss if study.sign < 0 else loss, 6)]
            is_done = self.axis == "folds" and step == len(folds)
            if report(step, finite(score)) and not is_done:
                if validation.cut_short:  # it lost for want of time, which says nothing of its parameters
                    raise OutOfTime
                trial.curve = validation.first_fold_curve()
                trial.prune()
                return None
        outcome = validation.finish()
        trial.fold_scores, trial.other_scores = outcome.fold_scores, outcome.other_scores
        trial.threshold, trial.fit_seconds = outcome.threshold, round(outcome.fit_seconds, 4)
        trial.curve, trial.cut_short = validation.first_fold_curve(), validation.cut_short
        others = [self._other_objective(name, outcome, job) for name in job.config.pareto[1:]]
        trial.complete([finite(outcome.score), *others], outcome.candidate)
        return outcome.predictions[kept]

    def _scout(self, job: Job, study: Study, trial: TrialRecord, candidate: Candidate) -> None:
        assert self.setup.scouting_fold is not None
        folds, affords = [self.setup.scouting_fold], TimeBudget(job, study).seconds_left
        validation = CrossValidation(candidate, trainers_of(job), folds, self.setup.problem, lambda _: affords() > 0)
        trial.reports[0] = finite(dict(validation.steps("folds"))[1])
        if validation.cut_short:
            raise OutOfTime
        trial.prune()

    def _other_objective(self, name: str, outcome: Outcome, job: Job) -> float:
        table = self.setup.table
        if name == "n_features":
            return len(table.schema.narrowed(outcome.candidate.mask).columns)
        if name != "predict_time":
            score = outcome.other_scores[name]
            return finite(np.nan if score is None else score)
        rows, predict = table.take(np.arange(_TIMED_ROWS) % len(table)), trainers_of(job).fit(outcome.candidate).predict
        return min(timeit.repeat(lambda: predict(rows.inputs), number=1, repeat=_TIMINGS))

    def annotate(self, job: Job, study: Study, trial: TrialRecord) -> None:
        """For the report alone: the score on the test file of a trial that is the best of its generation."""
        test, options = self.setup.test, job.config.sampler
        if not isinstance(options, EvolutionOptions) or test is None or self.setup.folds.holdout or trial.test_score:
            return
        size = study.population or 1
        start = trial.number - trial.number % size
        # In the steady scheme, the best of any earlier generation lives on.
        rivals = study.trials()[start if options.scheme == "classic" else 0 : start + size]
        is_beaten = any(rival.state == "complete" and study.loss_of(rival) < study.loss_of(trial) for rival in rivals)
        if is_beaten or 2 * fitting_seconds(job, [trial.fit_seconds]) > TimeBudget(job, study).seconds_left():
            return
        predictions = trainers_of(job).fit(trial.candidate).predict(test.inputs)
        if np.isfinite(score := self.setup.problem.scorer.score(test.truth, predictions, trial.threshold)):
            trial.record_test_score(digest(test.matrix.ravel(), test.truth.y), score)

    def begin(self, job: Job, study: Study, supervisor: Supervisor, listener: Listener) -> Finish:
        return FinalModel(job, self.setup, study, supervisor, listener).finish

    def is_finished(self, job: Job, study: Study) -> bool:
        return is_current(job, self.setup, study)
