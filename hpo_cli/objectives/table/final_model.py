"""The final model: choosing its members, fitting them, judging it and saving it."""

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.data.fingerprint import fingerprint_of_table
from hpo_cli.errors import OutOfTimeError
from hpo_cli.evaluation.combining import COMBINERS, DEFAULT_COMBINER, Combiner, Picks, shares_of
from hpo_cli.evaluation.effects import averaged
from hpo_cli.evaluation.evidence import period_names
from hpo_cli.evaluation.verdict import gain_over_one
from hpo_cli.families import family_named
from hpo_cli.listener import Listener
from hpo_cli.model.folder import Fitted, holds, renew_verdict, save_model
from hpo_cli.model.member import Member
from hpo_cli.objectives.base import Crew, Job
from hpo_cli.objectives.table.final_fits import (
    FinalFit,
    FitSchedule,
    cost_of,
    cross_validate_untuned,
    fit_on_all_rows,
    measure_worth,
    predict_test_untuned,
    untuned,
)
from hpo_cli.objectives.table.judging import Judge, background_of
from hpo_cli.objectives.table.seen_groups import SecondSearch, second_basis, second_search_of
from hpo_cli.space.masks import union_of
from hpo_cli.study.study import Result, Study

_UNTUNED_SHARE = 0.35  # of the timeout. A fit cannot be cut short, and must not hold up the search
# More seeds of the same trials gain up to about this, which out-of-fold predictions do not show.
_WORTH_FEWER_MEMBERS = 0.01
Fits = list[FinalFit]


def _basis(job: Job, study: Study) -> dict[str, Any]:
    """What a model is made from."""
    problem = job.problem
    test = problem.test and fingerprint_of_table(problem.test)
    basis = {"trials": len(study.finished), "ensemble": job.config.ensemble.model_dump(), "test": test}
    if problem.seen is not None:
        basis["seen"] = second_basis(job.config)
    return basis if job.config.decision.cut is None else basis | {"decision": asdict(job.config.decision)}


def _saved_result(job: Job, study: Study) -> Result | None:
    """Another machine may have made the stored result, and then its model is not here."""
    result = study.result
    return result if result is not None and holds(job.config.model_folder, result.members) else None


def _lacks_untuned(result: Result) -> bool:
    return result.verdict.tuned is not None and result.verdict.untuned is None


def is_current(job: Job, study: Study) -> bool:
    saved = _saved_result(job, study)
    if saved and saved.basis.get("seen", True) is None:  # the second search has yet to give a model
        return False
    return bool(saved and saved.basis == _basis(job, study) and not (saved.is_rushed or _lacks_untuned(saved)))


def _shared_out(fits: Fits, shares: Mapping[int, float]) -> Fits:
    """The fits, trial by trial, each with its part of its trial's share. A trial that has no fit leaves its own."""
    numbers = [fit.member.trial for fit in fits]
    total = sum(shares[number] for number in set(numbers))
    shared = []
    for number, fit in zip(numbers, fits, strict=True):
        share = shares[number] / total / numbers.count(number)
        shared.append(replace(fit, member=fit.member.model_copy(update={"share": share})))
    return sorted(shared, key=lambda fit: numbers.index(fit.member.trial))


class FinalModel:
    """Makes and saves a job's final model.

    It begins before the search, so that the untuned model, which is the verdict's yardstick, trains beside that."""

    def __init__(self, job: Job, study: Study, crew: Crew, listener: Listener) -> None:
        self._job = job
        self._problem = problem = job.problem
        self._study = study
        self._crew = crew
        self._listener = listener
        self._untuned_on_test = Future[Floats]()
        candidate = untuned(problem)
        seconds = family_named(candidate.family).round_seconds({}, problem) * (candidate.rounds or 0)
        has_a_verdict = problem.test is not None or not job.config.select_features
        if not has_a_verdict or seconds > job.budget.share(_UNTUNED_SHARE):
            return
        if problem.test is not None:
            self._untuned_on_test = crew.submit(predict_test_untuned)
        # Where the metric tunes a threshold, the untuned model gets one of its own, from its own folds.
        if (problem.test is None or problem.scorer.tunes_threshold) and study.untuned_predictions is None:
            crew.submit(cross_validate_untuned)

    @property
    def _judge(self) -> Judge:
        return Judge(self._job, self._study, self._untuned_on_test)

    def finish(self, write_files: Callable[[], None]) -> None:
        # In one transaction, since workers elsewhere may still be adding trials.
        self._settle(self._study.ledger.read(self._combiner))
        write_files()

    def _candidate_of(self, number: int) -> Candidate:
        return Candidate.from_stored(self._study.trial(number).recipe)

    def _combiner(self) -> Combiner:
        study = self._study
        predictions = study.predictions_to_average
        costs = {number: cost_of(self._candidate_of(number)) for number in predictions}
        return COMBINERS[DEFAULT_COMBINER](self._problem.scorer, study.evidence, predictions, study.is_varied, costs)

    def _settle(self, combiner: Combiner) -> None:
        """A saved model gives way only to one that is as complete, or clearly better."""
        job = self._job
        study = self._study
        notice = self._listener.notice
        best = study.contenders[0]
        basis = _basis(job, study)
        saved = _saved_result(job, study)
        schedule = FitSchedule(job, study)
        picks = combiner.choose(np.ones(combiner.block_count), schedule.allows, first=best.number)
        wanted = schedule.seeded(shares_of(picks))
        if saved is not None and saved.basis == basis and not (saved.is_rushed and len(wanted) > len(saved.members)):
            notice("No new trial finished, so the saved model stays.")
            self._complete(replace(saved, is_rushed=saved.is_rushed and schedule.is_rushed), combiner)
            return
        fits, worth = self._fit(picks, wanted)
        picks = tuple(number for number in picks if any(fit.member.trial == number for fit in fits))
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
                f"{job.budget.fitting_seconds([best.fit_seconds]):.0f} s beside start-up. "
                "Run again with a longer timeout."
            )
        self._save(combiner, picks, fits, worth, basis, is_rushed)
        if (fidelity := best.fidelity) is not None:
            folds = min(fidelity.fold_rows, self._problem.rows)
            final = min(fidelity.final_rows, self._problem.rows)
            notice(
                f"To end in time, the best trial's folds trained on {folds:,} rows each, and its model on {final:,}. "
                "The verdict is that of the folds, and so is cautious. A longer timeout would use more rows."
            )
        elif best.cut_short:
            notice("The best trial was still improving when its time ran out. A longer timeout would help.")

    def _complete(self, saved: Result, combiner: Combiner) -> None:
        """Adds the untuned score, if only this run had the time for it."""
        on_test = self._study.test_predictions
        if _lacks_untuned(saved) and (self._problem.test is None or on_test is not None):
            verdict = self._judge.verdict(combiner, saved.members, saved.threshold, on_test)
            saved = replace(saved, verdict=replace(verdict, alternatives=saved.verdict.alternatives))
            renew_verdict(self._job.config.model_folder, saved.verdict)
        self._study.store_result(saved, on_test if _lacks_untuned(saved) else None)

    def _fit(self, picks: Picks, wanted: list[tuple[int, int]]) -> tuple[Fits, list[float]]:
        """The members that there was time for, and what each feature is worth to the one with the largest share."""
        shares = shares_of(picks)
        calls: list[Callable[[Job], Any]] = []
        for number, offset in wanted:
            calls.append(partial(fit_on_all_rows, self._planned(number, offset), offset == 0))
        calls.insert(1, partial(measure_worth, self._candidate_of(next(iter(shares)))))
        done = self._crew.fit(calls)
        worth = done.pop(1, [0.0] * self._problem.features)
        return _shared_out(list(done.values()), shares), worth

    def _planned(self, number: int, seed_offset: int) -> Member:
        candidate = self._candidate_of(number)
        reseeded = family_named(candidate.family).reseeded(candidate, seed_offset)
        return Member.planned(number, self._study.trial(number).track, 1.0, reseeded, self._problem.schema)

    def _second_search(self) -> SecondSearch | None:
        if self._problem.seen is None:
            return None
        if (second := second_search_of(self._job.config, self._problem)) is None:
            self._listener.warning(
                "The second search has no model yet, so groups that were trained on are predicted as new ones."
            )
        return second

    def _save(
        self, combiner: Combiner, picks: Picks, fits: Fits, worth: list[float], basis: dict[str, Any], is_rushed: bool
    ) -> None:
        study = self._study
        folder = self._job.config.folder
        members = tuple(fit.member for fit in fits)
        if len(set(picks)) == 1:
            threshold = study.threshold_of(study.trial(picks[0]))
        else:
            threshold = combiner.threshold(picks, combiner.row_weights(np.ones(combiner.block_count)))
        tested = [(fit.member.share, fit.test_predictions) for fit in fits if fit.test_predictions is not None]
        on_test = combiner.combine(tested) if tested else None
        second = self._second_search()
        mask = union_of(study.trial(number).mask for number in picks)
        verdict = self._judge.verdict(combiner, members, threshold, on_test)
        if second is not None:
            verdict = replace(verdict, alternatives=(*second.alternatives, *verdict.alternatives))
        if (learned := self._judge.repeats(combiner, members, mask)) is not None:
            verdict = self._judge.with_repeats(verdict, learned, combiner, members, threshold)
        # Until the new report is there, the next run knows that this one did not end.
        (folder / "report.html").unlink(missing_ok=True)
        shares = np.array([np.divide(fit.importances, sum(fit.importances) or 1) for fit in fits])
        gains = (np.array([member.share for member in members]) @ shares).tolist()
        table = self._problem.table.narrowed(mask)
        background = replace(
            background_of(self._job.config, study, table),
            verdict=verdict,
            intervals=self._judge.intervals(combiner, members, on_test, mask, gains),
        )
        files = [(fit.member, fit.saved) for fit in fits]
        fitted = Fitted(table.schema, files, threshold, background, learned.repeats if learned else None)
        groups = second.groups if second else None
        save_model(self._job.config.model_folder, fitted, study.settings.declared, groups)
        effects = averaged([(shares_of(picks)[fit.member.trial], fit.effects) for fit in fits], worth)
        gain = None
        plain = [number for number in combiner.predictions if study.trial(number).track is None]
        if any(member.companion for member in members):
            gain = gain_over_one(combiner, lambda trials: len(trials) <= len(set(picks)), plain)
        members = tuple(member.described() for member in members)
        result = Result(basis, members, threshold, verdict, worth, is_rushed, combiner.loss_of(picks), gain)
        result = replace(
            result, effects=effects, periods=period_names(self._problem.table, self._problem.folds, combiner.evidence)
        )
        study.store_result(result, on_test if _lacks_untuned(result) else None)
