"""What is said of a final model: its verdict, its intervals, and what it remembers of its table."""

from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.config.config import Config
from hpo_cli.data.profile import Profile
from hpo_cli.data.table import Table
from hpo_cli.evaluation.combining import Combiner
from hpo_cli.evaluation.evidence import evidence_of_rows, kept_rows
from hpo_cli.evaluation.intervals import Intervals, calibrate
from hpo_cli.evaluation.verdict import (
    IsLate,
    Verdict,
    alternative_of,
    best_constant,
    coverage_of,
    expected_cost,
    new_rows_of,
    predictions_of,
    verdict_from_folds,
    verdict_from_test,
)
from hpo_cli.inspection.choosing import cv_under
from hpo_cli.inspection.copies import unstamped_positions
from hpo_cli.metrics import METRICS, Scorer, Threshold, Thresholds
from hpo_cli.model.background import Background
from hpo_cli.model.member import Member
from hpo_cli.model.repeats import Learned, learn_repeats
from hpo_cli.objectives.base import Job
from hpo_cli.objectives.table.seen_groups import second_basis, with_seen_groups
from hpo_cli.space.masks import Mask
from hpo_cli.study.study import Study

_FILES_SECONDS = 0.2  # for best.json and the report, after the verdict
# A table that happens to hold few lone rows leaves out more rows than usual. So the figure for repeats errs one way as
# the truth moves the other, which about doubles its variance (Esty, 1983). A bootstrap does not see that.
_REPEATS_REACH = 2**0.5
_SIZE_FEATURES = 30  # that may tell of an error's size


def _blend(combiner: Combiner, members: Iterable[Member]) -> Floats:
    return combiner.combine((member.share, combiner.predictions[member.trial]) for member in members)


def background_of(config: Config, study: Study, table: Table) -> Background:
    """What a model that is fitted on the table is to remember of it and of its study."""
    scorer = study.scorer
    cv = cv_under(config, study.settings.choices)
    metrics = dict.fromkeys(name for name in (scorer.name, *config.pareto, *config.also_report) if name in METRICS)
    return Background(
        study.loss,
        tuple(metrics),
        scorer.huber_threshold,
        scorer.decision,
        cv.group,
        cv.time,
        profile=Profile.of(table),
        conventions=scorer.conventions,
    )


class Judge:
    """Judges a job's final model. The untuned model's predictions for the test rows may never come."""

    def __init__(self, job: Job, study: Study, untuned_on_test: Future[Floats]) -> None:
        self._job = job
        self._problem = job.problem
        self._study = study
        self._untuned_on_test = untuned_on_test

    def _alarm(self, spare_seconds: float) -> IsLate:
        budget = self._job.budget
        return budget.alarm(budget.until(budget.deadline) - spare_seconds)

    def verdict(
        self, combiner: Combiner, members: tuple[Member, ...], threshold: Threshold, on_test: Floats | None
    ) -> Verdict:
        table = self._problem.table
        folds = self._problem.folds
        scorer = self._problem.scorer
        is_late = self._alarm(_FILES_SECONDS)
        most = len({member.trial for member in members})

        thresholds: Thresholds = threshold
        if on_test is not None and self._problem.whole_test is not None and second_basis(self._job.config):
            on_test, thresholds = with_seen_groups(self._job.config, self._problem, on_test, threshold)

        def by(measure: Scorer) -> Verdict:
            if on_test is not None:
                return self._verdict_on_test(measure, (on_test, thresholds), is_late)
            if self._job.config.select_features:  # the choice of columns cannot be made again on a resample
                return Verdict(measure.name, "none", new_rows_of(folds.scheme))
            constant = predictions_of(best_constant(table, measure), table)[kept_rows(table, folds)]
            yardstick = self._study.untuned_predictions
            return verdict_from_folds(
                combiner, lambda trials: len(trials) <= most, constant, yardstick, folds.scheme, is_late, measure
            )

        verdict = replace(by(scorer), alternatives=self._study.settings.choices.alternatives)
        if table.schema.query and verdict.method != "test" and table.splits.time is None:
            verdict = replace(verdict, new_rows="new queries")
        truth = combiner.evidence.truth if self._problem.test is None else self._problem.test.truth
        if scorer.decision.costs is not None:
            in_costs = verdict if scorer.name == "cost" else by(replace(scorer, name="cost"))
            verdict = replace(verdict, cost=expected_cost(in_costs, scorer.decision, truth))
        if scorer.loss.name == "quantile" and verdict.method != "none":
            unseen = _blend(combiner, members) if on_test is None else on_test
            verdict = replace(verdict, coverage=coverage_of(scorer, truth, unseen))
        return verdict

    def _verdict_on_test(self, scorer: Scorer, tuned: tuple[Floats, Thresholds], is_late: IsLate) -> Verdict:
        table = self._problem.table
        test = self._problem.test
        assert test is not None
        constant = best_constant(table, scorer)
        contenders = [
            tuned,
            (predictions_of(constant, test), scorer.threshold(table.truth, predictions_of(constant, table))),
        ]
        yardstick = self._untuned_on_test.result() if self._untuned_on_test.done() else None
        if yardstick is not None and not scorer.tunes_threshold:
            contenders.append((yardstick, None))
        elif yardstick is not None and (out_of_fold := self._study.untuned_predictions) is not None:
            contenders.append((yardstick, scorer.threshold(self._study.evidence.truth, out_of_fold)))
        if self._problem.folds.holdout is None:
            blank = Verdict(scorer.name, "test", "rows like those in the test file")
        else:
            blank = Verdict(scorer.name, "holdout", new_rows_of(self._problem.folds.scheme))
        return verdict_from_test(
            blank, scorer, evidence_of_rows(test, np.arange(len(test))), contenders, is_late, or_constant=True
        )

    def repeats(self, combiner: Combiner, members: tuple[Member, ...], mask: Mask | None) -> Learned | None:
        """What the model is to remember of its rows. It has no use where new rows are of new groups or times."""
        problem = self._problem
        is_alone = self._job.config.ensemble.trials == 1  # the model is then to be the exported one
        is_shuffled = problem.folds.scheme in ("plain", "stratified")
        if (
            problem.table.splits.copies is None
            or not is_shuffled
            or is_alone
            or problem.monotone
            or problem.has_exposure
        ):
            return None
        table = problem.table.narrowed(mask)
        compared = [list(range(table.matrix.shape[1])), unstamped_positions(table.with_texts_as_levels())]
        compared += [[table.schema.features.index(name)] for name in table.schema.texts]
        distinct = map(list, dict.fromkeys(tuple(positions) for positions in compared if positions))
        rows = kept_rows(problem.table, problem.folds)
        return learn_repeats(table, distinct, rows, combiner.evidence, _blend(combiner, members), problem.scorer)

    def with_repeats(
        self, verdict: Verdict, learned: Learned, combiner: Combiner, members: tuple[Member, ...], threshold: Threshold
    ) -> Verdict:
        """The verdict, with the figure for rows that repeat. That takes over its allowance for luck."""
        if verdict.method != "bbc-cv" or verdict.tuned is None:
            return verdict
        scorer = self._problem.scorer
        luck = verdict.tuned - scorer.score(combiner.evidence.truth, _blend(combiner, members), threshold)
        contenders = [(learned.predictions, threshold)] * 2
        measured = verdict_from_test(verdict, scorer, combiner.evidence, contenders, self._alarm(0))
        if measured.tuned is not None and measured.tuned_interval is not None:
            low, high = (measured.tuned + _REPEATS_REACH * (end - measured.tuned) for end in measured.tuned_interval)
            measured = replace(measured, tuned_interval=(low, high))
        where = f"If {learned.repeated_share:.0%} of new rows repeat a training row, as among these"
        found = alternative_of("repeats", where, measured, scorer, luck * (1 - learned.repeated_share))
        return replace(verdict, alternatives=(*filter(None, [found]), *verdict.alternatives))

    def intervals(
        self,
        combiner: Combiner,
        members: tuple[Member, ...],
        on_test: Floats | None,
        mask: Mask | None,
        importances: list[float],
    ) -> Intervals | None:
        table = self._problem.table
        folds = self._problem.folds
        test = self._problem.test
        if table.schema.target.task != "regression":
            return None
        of_columns = np.take(importances, table.schema.positions(mask))
        strongest = tuple(sorted(np.argsort(of_columns)[::-1][:_SIZE_FEATURES].tolist()))
        calibrated = partial(calibrate, features=strongest, allows_negative=self._job.config.allow_negative)
        if not self._job.config.select_features:
            rows = table.take(kept_rows(table, folds))
            return calibrated(combiner.evidence, _blend(combiner, members), "time" in folds.scheme, rows)
        if test is None or on_test is None:  # the folds chose the columns, so their errors are too small
            return None
        if self._problem.whole_test is not None:  # these intervals are for new groups
            new = np.flatnonzero(~self._problem.is_seen_in_test)
            test = test.take(new)
            on_test = on_test[new]
        if not len(test):
            return None
        evidence = evidence_of_rows(test, np.arange(len(test)))
        return calibrated(evidence, on_test, test.splits.time is not None, test.narrowed(mask))
