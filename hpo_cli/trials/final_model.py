"""The final model: choosing its members, fitting them, judging it and saving it."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from hpo_cli.data.fingerprint import fingerprint_of_table
from hpo_cli.data.masks import union_of
from hpo_cli.errors import OutOfTimeError
from hpo_cli.evaluation.combining import COMBINERS, DEFAULT_COMBINER, Combiner, Picks, shares_of
from hpo_cli.evaluation.effects import averaged
from hpo_cli.evaluation.evidence import period_names
from hpo_cli.evaluation.verdict import gain_over_one
from hpo_cli.families import family_named
from hpo_cli.inspection.setup import Setup
from hpo_cli.listener import Listener
from hpo_cli.model.folder import Fitted, holds, renew_verdict, save_model
from hpo_cli.model.predictor import Member
from hpo_cli.study.job import Job
from hpo_cli.study.ranking import worth_averaging
from hpo_cli.study.study import Result, Study
from hpo_cli.study.time_budget import fitting_seconds
from hpo_cli.trials.final_fits import (
    FinalFit,
    FitSchedule,
    cost_of,
    cross_validate_untuned,
    fit_on_all_rows,
    fit_untuned,
    measure_worth,
    untuned,
)
from hpo_cli.trials.judging import Judge, background_of
from hpo_cli.trials.seen_groups import SecondSearch, second_basis, second_search_of
from hpo_cli.workers.supervisor import Call, Supervisor

_UNTUNED_SHARE = 0.35  # of the timeout. A fit cannot be cut short, and must not hold up the search
# More seeds of the same trials gain up to about this, which out-of-fold predictions do not show.
_WORTH_FEWER_MEMBERS = 0.01
Fits = list[tuple[Member, FinalFit]]


def _basis(job: Job, setup: Setup, study: Study) -> dict[str, Any]:
    test = setup.test and fingerprint_of_table(setup.test)
    basis = {"trials": len(study.finished), "ensemble": job.config.ensemble.model_dump(), "test": test}
    if setup.seen is not None:
        basis["seen"] = second_basis(job.config)
    return basis if job.config.decision.cut is None else basis | {"decision": asdict(job.config.decision)}


def _saved_result(job: Job, study: Study) -> Result | None:
    """Another machine may have made the stored result, and then its model is not here."""
    result = study.result
    return result if result is not None and holds(job.config.model_folder, result.members) else None


def _lacks_untuned(result: Result) -> bool:
    return result.verdict.tuned is not None and result.verdict.untuned is None


def is_current(job: Job, setup: Setup, study: Study) -> bool:
    saved = _saved_result(job, study)
    if saved and saved.basis.get("seen", True) is None:  # the second search has yet to give a model
        return False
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
            self._untuned_fit = supervisor.submit(fit_untuned)
        # Where the metric tunes a threshold, the untuned model gets one of its own, from its own folds.
        if (setup.test is None or setup.problem.scorer.tunes_threshold) and study.untuned_predictions is None:
            supervisor.submit(cross_validate_untuned)

    @property
    def _judge(self) -> Judge:
        return Judge(self._job, self._setup, self._study, self._untuned_fit)

    def finish(self, write_files: Callable[[], None]) -> None:
        # In one transaction, since workers elsewhere may still be adding trials.
        self._settle(self._study.ledger.read(self._combiner))
        write_files()

    def _combiner(self) -> Combiner:
        study, predictions, scorer = self._study, worth_averaging(self._study), self._setup.problem.scorer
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
        fits, worth = self._fit(picks, wanted)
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
        self._save(combiner, picks, fits, worth, basis, is_rushed)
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
            verdict = self._judge.verdict(combiner, saved.members, saved.threshold, on_test)
            saved = replace(saved, verdict=replace(verdict, alternatives=saved.verdict.alternatives))
            renew_verdict(self._job.config.model_folder, saved.verdict)
        self._study.store_result(saved, on_test if _lacks_untuned(saved) else None)

    def _fit(self, picks: Picks, wanted: list[tuple[int, int]]) -> tuple[Fits, list[float]]:
        """The members that there was time for, and what each feature is worth to the one with the largest share."""
        shares, chosen = shares_of(picks), {number: self._study.trial(number).candidate for number in picks}
        candidates = [family_named(chosen[number].family).reseeded(chosen[number], offset) for number, offset in wanted]
        pairs = zip(candidates, wanted, strict=True)
        calls: list[Call[Any]] = [partial(fit_on_all_rows, model, offset == 0) for model, (_, offset) in pairs]
        calls.insert(1, partial(measure_worth, chosen[next(iter(shares))]))
        done = self._supervisor.fit(calls)
        worth = done.pop(1, [0.0] * self._setup.problem.features)
        fits = {max(0, position - 1): fit for position, fit in done.items()}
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
        return sorted(members, key=lambda pair: numbers.index(pair[0].trial)), worth

    def _second_search(self) -> SecondSearch | None:
        if self._setup.seen is None:
            return None
        if (second := second_search_of(self._job.config, self._setup)) is None:
            self._listener.warning(
                "The second search has no model yet, so groups that were trained on are predicted as new ones."
            )
        return second

    def _save(
        self, combiner: Combiner, picks: Picks, fits: Fits, worth: list[float], basis: dict[str, Any], is_rushed: bool
    ) -> None:
        study, folder, members = self._study, self._job.config.folder, tuple(member for member, _ in fits)
        if len(set(picks)) == 1:
            threshold = study.threshold_of(study.trial(picks[0]))
        else:
            threshold = combiner.threshold(picks, combiner.row_weights(np.ones(combiner.block_count)))
        tested = [(member.share, fit.test_predictions) for member, fit in fits if fit.test_predictions is not None]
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
        shares = np.array([np.divide(fit.importances, sum(fit.importances) or 1) for _, fit in fits])
        gains = (np.array([member.share for member in members]) @ shares).tolist()
        table = self._setup.table.narrowed(mask)
        background = replace(
            background_of(self._job.config, study, table),
            verdict=verdict,
            intervals=self._judge.intervals(combiner, members, on_test, mask, gains),
        )
        files = [(member, fit.saved) for member, fit in fits]
        fitted = Fitted(table.schema, files, threshold, background, learned.repeats if learned else None)
        groups = second.groups if second else None
        save_model(self._job.config.model_folder, fitted, study.settings.declared, groups)
        effects = averaged([(shares_of(picks)[member.trial], fit.effects) for member, fit in fits], worth)
        gain, plain = None, [number for number in combiner.predictions if study.trial(number).companion is None]
        if any(member.companion for member in members):
            gain = gain_over_one(combiner, lambda trials: len(trials) <= len(set(picks)), plain)
        members = tuple(member.described() for member in members)
        result = Result(basis, members, threshold, verdict, worth, is_rushed, combiner.loss_of(picks), gain)
        result = replace(
            result, effects=effects, periods=period_names(self._setup.table, self._setup.folds, combiner.evidence)
        )
        study.store_result(result, on_test if _lacks_untuned(result) else None)
