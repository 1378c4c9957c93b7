"""The final model: choosing its members, fitting them, judging it and saving it."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.config.config import Config
from hpo_cli.data.fingerprint import fingerprint_of_table
from hpo_cli.data.masks import Mask, union_of
from hpo_cli.data.profile import Profile
from hpo_cli.data.table import Table
from hpo_cli.errors import OutOfTimeError
from hpo_cli.evaluation.combining import COMBINERS, DEFAULT_COMBINER, Combiner, Picks, shares_of
from hpo_cli.evaluation.effects import averaged
from hpo_cli.evaluation.evidence import evidence_of_rows, kept_rows, period_names
from hpo_cli.evaluation.intervals import Intervals, calibrate
from hpo_cli.evaluation.verdict import (
    Verdict,
    best_constant,
    coverage_of,
    expected_cost,
    gain_over_one,
    new_rows_of,
    predictions_of,
    verdict_from_folds,
    verdict_from_test,
)
from hpo_cli.families import family_named
from hpo_cli.inspection.choosing import cv_under
from hpo_cli.inspection.setup import Setup
from hpo_cli.listener import Listener
from hpo_cli.metrics import METRICS, Scorer
from hpo_cli.model.background import Background
from hpo_cli.model.folder import holds, renew_verdict, save_model
from hpo_cli.model.predictor import Member
from hpo_cli.study.job import Job
from hpo_cli.study.study import Result, Study
from hpo_cli.study.time_budget import fitting_seconds
from hpo_cli.trials.final_fits import FinalFit, FitSchedule, cost_of, cross_validate_untuned, fit_on_all_rows, untuned
from hpo_cli.workers.supervisor import Supervisor

_FILES_SECONDS = 0.2  # for best.json and the report, after the verdict
_UNTUNED_SHARE = 0.35  # of the timeout. A fit cannot be cut short, and must not hold up the search
# More seeds of the same trials gain up to about this, which out-of-fold predictions do not show.
_WORTH_FEWER_MEMBERS = 0.01
_SIZE_FEATURES = 30  # that may tell of an error's size
Fits = list[tuple[Member, FinalFit]]


def _basis(job: Job, setup: Setup, study: Study) -> dict[str, Any]:
    test = setup.test and fingerprint_of_table(setup.test)
    basis = {"trials": len(study.finished), "ensemble": job.config.ensemble.model_dump(), "test": test}
    return basis if job.config.decision.cut is None else basis | {"decision": asdict(job.config.decision)}


def _saved_result(job: Job, study: Study) -> Result | None:
    """Another machine may have made the stored result, and then its model is not here."""
    result = study.result
    return result if result is not None and holds(job.config.folder / "model", result.members) else None


def _blend(combiner: Combiner, members: Iterable[Member]) -> Floats:
    return combiner.combine((member.share, combiner.predictions[member.trial]) for member in members)


def background_of(config: Config, study: Study, table: Table) -> Background:
    """For a model that is fitted on the table."""
    scorer, cv = study.scorer, cv_under(config, study.settings.choices)
    metrics = dict.fromkeys(name for name in (scorer.name, *config.pareto, *config.also_report) if name in METRICS)
    return Background(
        scorer.loss,
        tuple(metrics),
        scorer.huber_threshold,
        scorer.decision,
        cv.group,
        cv.time,
        profile=Profile.of(table),
    )


def _lacks_untuned(result: Result) -> bool:
    return result.verdict.tuned is not None and result.verdict.untuned is None


def is_current(job: Job, setup: Setup, study: Study) -> bool:
    saved = _saved_result(job, study)
    return bool(saved and saved.basis == _basis(job, setup, study) and not (saved.is_rushed or _lacks_untuned(saved)))


class FinalModel:
    """Made before the search, so that the untuned model, which is the verdict's yardstick, trains beside it."""

    def __init__(self, job: Job, setup: Setup, study: Study, supervisor: Supervisor, listener: Listener) -> None:
        self._job = job
        self._setup = setup
        self._study = study
        self._supervisor = supervisor
        self._listener = listener
        self._untuned_fit = Future[FinalFit]()
        candidate = untuned(setup.problem)
        seconds = family_named(candidate.family).round_seconds({}, setup.problem) * (candidate.rounds or 0)
        has_a_verdict = setup.test is not None or not job.config.select_features
        if not has_a_verdict or seconds > _UNTUNED_SHARE * (job.config.timeout or math.inf):
            return
        if setup.test is not None:
            self._untuned_fit = supervisor.submit(partial(fit_on_all_rows, candidate, False))
        # Where the metric tunes a threshold, the untuned model gets one of its own, from its own folds.
        if (setup.test is None or setup.problem.scorer.tunes_threshold) and study.untuned_predictions is None:
            supervisor.submit(cross_validate_untuned)

    def finish(self, write_files: Callable[[], None]) -> None:
        # In one transaction, since workers elsewhere may still be adding trials.
        self._settle(self._study.ledger.read(self._combiner))
        write_files()

    def _combiner(self) -> Combiner:
        study, predictions, scorer = self._study, self._study.predictions, self._setup.problem.scorer
        costs = {number: cost_of(study.trial(number).candidate) for number in predictions}
        return COMBINERS[DEFAULT_COMBINER](scorer, study.evidence, predictions, study.is_varied, costs)

    def _settle(self, combiner: Combiner) -> None:
        """A saved model gives way only to one that is as complete, or clearly better."""
        job, study, notice = self._job, self._study, self._listener.notice
        best, basis, saved = study.contenders[0], _basis(job, self._setup, study), _saved_result(job, study)
        schedule = FitSchedule(job, self._setup, study)
        picks = combiner.choose(np.ones(combiner.block_count), schedule.allows, first=best.number)
        wanted = schedule.seeded(shares_of(picks))
        if saved is not None and saved.basis == basis and not (saved.is_rushed and len(wanted) > len(saved.members)):
            notice("No new trial finished, so the saved model stays.")
            self._complete(replace(saved, is_rushed=saved.is_rushed and schedule.is_rushed), combiner)
            return
        fits = self._fit(picks, wanted)
        picks = tuple(number for number in picks if any(member.trial == number for member, _ in fits))
        is_rushed = schedule.is_rushed or len(fits) < len(wanted)
        cuts_alike = saved is not None and saved.basis.get("decision") == basis.get("decision")
        if saved is not None and cuts_alike and is_rushed and len(fits) < len(saved.members):
            to_beat = -math.inf if saved.loss is None else (1 - _WORTH_FEWER_MEMBERS) * saved.loss
            if not picks or combiner.loss_of(picks) >= to_beat:
                notice("There was no time for as complete a model, so the saved one stays. A later run renews it.")
                return
        if not fits:
            raise OutOfTimeError(
                "The trials are kept, but there was no time to fit the final model, which takes about "
                f"{fitting_seconds(job, [best.fit_seconds]):.0f} s beside start-up. Run again with a longer timeout."
            )
        self._save(combiner, picks, fits, basis, is_rushed)
        if best.sample:
            folds, final = (min(rows, len(self._setup.table)) for rows in best.sample)
            notice(
                f"To end in time, the best trial's folds trained on {folds:,} rows each, and its model on {final:,}. "
                "The verdict is that of the folds, and so is cautious. A longer timeout would use more rows."
            )
        elif best.cut_short:
            notice("The best trial was still improving when its time ran out. A longer timeout would help.")

    def _complete(self, saved: Result, combiner: Combiner) -> None:
        """Adds the untuned score, if only this run had the time for it."""
        on_test = self._study.test_predictions
        if _lacks_untuned(saved) and (self._setup.test is None or on_test is not None):
            saved = replace(saved, verdict=self._verdict(combiner, saved.members, saved.threshold, on_test))
            renew_verdict(self._job.config.folder / "model", saved.verdict)
        self._study.store_result(saved, on_test if _lacks_untuned(saved) else None)

    def _fit(self, picks: Picks, wanted: list[tuple[int, int]]) -> Fits:
        shares, chosen = shares_of(picks), {number: self._study.trial(number).candidate for number in picks}
        candidates = [family_named(chosen[number].family).reseeded(chosen[number], offset) for number, offset in wanted]
        pairs = zip(candidates, wanted, strict=True)
        fits = self._supervisor.fit([partial(fit_on_all_rows, model, offset == 0) for model, (_, offset) in pairs])
        numbers = [wanted[position][0] for position in fits]
        total, schema, members = sum(shares[number] for number in set(numbers)), self._setup.table.schema, []
        for number, (position, fit) in zip(numbers, fits.items(), strict=True):
            share = shares[number] / total / numbers.count(number)
            members.append(
                (
                    Member.of(
                        self._study.trial(number).companion, number, share, candidates[position], fit.transforms, schema
                    ),
                    fit,
                )
            )
        return sorted(members, key=lambda pair: numbers.index(pair[0].trial))

    def _save(self, combiner: Combiner, picks: Picks, fits: Fits, basis: dict[str, Any], is_rushed: bool) -> None:
        study, folder, members = self._study, self._job.config.folder, tuple(member for member, _ in fits)
        if len(set(picks)) == 1:
            threshold = study.threshold_of(study.trial(picks[0]))
        else:
            threshold = combiner.threshold(picks, combiner.row_weights(np.ones(combiner.block_count)))
        tested = [(member.share, fit.test_predictions) for member, fit in fits if fit.test_predictions is not None]
        on_test = combiner.combine(tested) if tested else None
        verdict = self._verdict(combiner, members, threshold, on_test)
        # Until the new report is there, the next run knows that this one did not end.
        (folder / "report.html").unlink(missing_ok=True)
        shares = np.array([np.divide(fit.importances, sum(fit.importances) or 1) for _, fit in fits])
        importances = (np.array([member.share for member in members]) @ shares).tolist()
        table = self._setup.table.narrowed(mask := union_of(study.trial(number).mask for number in picks))
        background = replace(
            background_of(self._job.config, study, table),
            verdict=verdict,
            intervals=self._intervals(_blend(combiner, members), on_test, mask, importances),
        )
        files = [(member, fit.saved) for member, fit in fits]
        save_model(folder / "model", table.schema, threshold, files, study.settings.declared, background)
        effects = averaged([(shares_of(picks)[member.trial], fit.effects) for member, fit in fits], importances)
        gain, plain = None, [number for number in combiner.predictions if study.trial(number).companion is None]
        if any(member.companion for member in members):
            gain = gain_over_one(combiner, lambda trials: len(trials) <= len(set(picks)), plain)
        members = tuple(member.described() for member in members)
        result = Result(basis, members, threshold, verdict, importances, is_rushed, combiner.loss_of(picks), gain)
        result = replace(
            result, effects=effects, periods=period_names(self._setup.table, self._setup.folds, combiner.evidence)
        )
        study.store_result(result, on_test if _lacks_untuned(result) else None)

    def _intervals(
        self, out_of_fold: Floats, on_test: Floats | None, mask: Mask | None, importances: list[float]
    ) -> Intervals | None:
        table, folds, test = self._setup.table, self._setup.folds, self._setup.test
        if table.schema.target.task != "regression":
            return None
        own = np.take(importances, table.schema.positions(mask))
        strongest = tuple(sorted(np.argsort(own)[::-1][:_SIZE_FEATURES].tolist()))
        if not self._job.config.select_features:
            rows = table.take(kept_rows(table, folds))
            return calibrate(self._study.evidence, out_of_fold, "time" in folds.scheme, rows, strongest)
        if test is None or on_test is None:  # the folds chose the columns, so their errors are too small
            return None
        evidence = evidence_of_rows(test, np.arange(len(test)))
        return calibrate(evidence, on_test, test.splits.time is not None, test.narrowed(mask), strongest)

    def _verdict(
        self, combiner: Combiner, members: tuple[Member, ...], threshold: float | None, on_test: Floats | None
    ) -> Verdict:
        table, folds, scorer = self._setup.table, self._setup.folds, self._setup.problem.scorer
        due = self._job.deadline and self._job.deadline - _FILES_SECONDS
        most = len({member.trial for member in members})

        def by(judge: Scorer) -> Verdict:
            if on_test is not None:
                return self._verdict_on_test(judge, (on_test, threshold), due)
            if self._job.config.select_features:  # the choice of columns cannot be made again on a resample
                return Verdict(judge.name, "none", new_rows_of(folds.scheme))
            constant = predictions_of(best_constant(table, judge), table)[kept_rows(table, folds)]
            yardstick = self._study.untuned_predictions
            return verdict_from_folds(
                combiner, lambda trials: len(trials) <= most, constant, yardstick, folds.scheme, due, judge
            )

        verdict = replace(by(scorer), alternatives=self._study.settings.choices.alternatives)
        if table.schema.query and verdict.method != "test" and table.splits.time is None:
            verdict = replace(verdict, new_rows="new queries")
        truth = combiner.evidence.truth if self._setup.test is None else self._setup.test.truth
        if scorer.decision.costs is not None:
            in_costs = verdict if scorer.name == "cost" else by(replace(scorer, name="cost"))
            verdict = replace(verdict, cost=expected_cost(in_costs, scorer.decision, truth))
        if scorer.loss.name == "quantile" and verdict.method != "none":
            unseen = _blend(combiner, members) if on_test is None else on_test
            verdict = replace(verdict, coverage=coverage_of(scorer, truth, unseen))
        return verdict

    def _verdict_on_test(self, scorer: Scorer, tuned: tuple[Floats, float | None], due: float | None) -> Verdict:
        table, test = self._setup.table, self._setup.test
        assert test is not None
        constant = best_constant(table, scorer)
        contenders = [
            tuned,
            (predictions_of(constant, test), scorer.threshold(table.truth, predictions_of(constant, table))),
        ]
        yardstick = self._untuned_fit.result().test_predictions if self._untuned_fit.done() else None
        if yardstick is not None and not scorer.tunes_threshold:
            contenders.append((yardstick, None))
        elif yardstick is not None and (out_of_fold := self._study.untuned_predictions) is not None:
            contenders.append((yardstick, scorer.threshold(self._study.evidence.truth, out_of_fold)))
        if self._setup.folds.holdout is None:
            blank = Verdict(scorer.name, "test", "rows like those in the test file")
        else:
            blank = Verdict(scorer.name, "holdout", new_rows_of(self._setup.folds.scheme))
        return verdict_from_test(blank, scorer, evidence_of_rows(test, np.arange(len(test))), contenders, due)
