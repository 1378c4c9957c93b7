"""The end of a run: choose and fit the final model, judge it, and write the files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.fingerprint import fingerprint_of_table
from hpo_cli.data.masks import union_of
from hpo_cli.errors import OutOfTimeError
from hpo_cli.evaluation.constant import best_constant, predictions_of
from hpo_cli.evaluation.ensemble import Picks, Selector, shares_of
from hpo_cli.evaluation.evidence import evidence_of_rows, kept_rows
from hpo_cli.evaluation.verdict import Verdict, new_rows_of, verdict_from_folds, verdict_from_test
from hpo_cli.families import family_named
from hpo_cli.files import as_json, write_text
from hpo_cli.model.folder import holds, save_model
from hpo_cli.model.predictor import Member
from hpo_cli.report.page import write_report
from hpo_cli.results.trials import export_record
from hpo_cli.search.budget import closing_seconds, fit_seconds_of, fitting_seconds
from hpo_cli.search.final_fits import FinalFits
from hpo_cli.search.job import Job, TableJob
from hpo_cli.search.worker import FinalFit
from hpo_cli.storage.study import Result, Study, candidate_of, mask_in
from hpo_cli.workflow.listener import Listener
from hpo_cli.workflow.supervisor import Supervisor

_FILES_SECONDS = 0.2
_REPORTED = "reported"  # how many trials of a function the report has
# More seeds of the same trials gain up to about this, which out-of-fold predictions do not show.
_WORTH_FEWER_MEMBERS = 0.01
Fits = list[tuple[Member, FinalFit]]


def write_best(study: Study, folder: Path) -> None:
    write_text(folder / "best.json", as_json(export_record(study)))


def _basis(job: TableJob, study: Study) -> dict[str, Any]:
    test = job.test and fingerprint_of_table(job.test)
    return {"trials": len(study.finished), "ensemble": job.config.ensemble.model_dump(), "test": test}


def _saved_result(job: TableJob, study: Study) -> Result | None:
    """Another machine may have made the stored result, and then its model is not here."""
    result = study.result
    return result if result is not None and holds(job.config.folder / "model", result.members) else None


def _lacks_untuned(result: Result) -> bool:
    return result.verdict.tuned is not None and result.verdict.untuned is None


def is_up_to_date(job: Job, study: Study) -> bool:
    if not all((job.config.folder / name).exists() for name in ("best.json", "report.html")):
        return False
    if not isinstance(job, TableJob):
        return bool(study.ledger.get(_REPORTED) == len(study.finished))
    saved = _saved_result(job, study)
    return saved is not None and saved.basis == _basis(job, study) and not saved.is_rushed and not _lacks_untuned(saved)


def finish(job: Job, study: Study, supervisor: Supervisor, listener: Listener) -> None:
    write_best(study, job.config.folder)
    if isinstance(job, TableJob):
        _settle_the_model(job, study, supervisor, listener)
        write_best(study, job.config.folder)  # again, with what the verdict found
    write_report(study, job.config.folder / "report.html")
    if not isinstance(job, TableJob):
        study.ledger.set(_REPORTED, len(study.finished))


def _settle_the_model(job: TableJob, study: Study, supervisor: Supervisor, listener: Listener) -> None:
    """A saved model gives way only to one that is as complete, or clearly better."""
    # Workers elsewhere may still be adding trials.
    selector = study.ledger.read(
        lambda: Selector(job.problem.scorer, study.evidence, study.predictions, study.space.is_mixed)
    )
    best, basis, saved = study.ranked[0], _basis(job, study), _saved_result(job, study)
    schedule = FinalFits(job, study)
    picks = selector.choose(np.ones(selector.block_count), schedule.allows, first=best.number)
    wanted = schedule.seeded(shares_of(picks))
    if saved is not None and saved.basis == basis and not (saved.is_rushed and len(wanted) > len(saved.members)):
        listener.notice("No new trial finished, so the saved model stays.")
        saved = _completed(saved, job, study, selector, supervisor, schedule.is_rushed)
        study.store_result(saved, study.test_predictions if _lacks_untuned(saved) else None)
        return
    fits = _fit(job, study, supervisor, picks, wanted)
    picks = tuple(number for number in picks if any(member.trial == number for member, _ in fits))
    is_rushed = schedule.is_rushed or len(fits) < len(wanted)
    if (
        saved is not None
        and is_rushed
        and len(fits) < len(saved.members)
        and not _is_clearly_better(picks, saved, selector)
    ):
        listener.notice("There was no time for as complete a model, so the saved one stays. A later run renews it.")
        return
    if not fits:
        seconds = fitting_seconds(job, [fit_seconds_of(best)])
        raise OutOfTimeError(
            f"The trials are kept, but there was no time to fit the final model, which takes about {seconds:.0f} s "
            "beside start-up. Run again with a longer timeout."
        )
    _save(job, study, selector, supervisor, picks, fits, basis, is_rushed)
    if best.user_attrs["cut_short"]:
        listener.notice("The best trial was still improving when its time ran out. A longer timeout would help.")


def _is_clearly_better(picks: Picks, saved: Result, selector: Selector) -> bool:
    return bool(picks) and saved.loss is not None and selector.loss_of(picks) < (1 - _WORTH_FEWER_MEMBERS) * saved.loss


def _completed(
    saved: Result, job: TableJob, study: Study, selector: Selector, supervisor: Supervisor, is_rushed: bool
) -> Result:
    """With the untuned score, if only this run had the time for it."""
    saved = replace(saved, is_rushed=saved.is_rushed and is_rushed)
    if not _lacks_untuned(saved) or (job.test is not None and study.test_predictions is None):
        return saved
    return replace(
        saved,
        verdict=_verdict(job, study, selector, supervisor, saved.members, saved.threshold, study.test_predictions),
    )


def _save(
    job: TableJob,
    study: Study,
    selector: Selector,
    supervisor: Supervisor,
    picks: Picks,
    fits: Fits,
    basis: dict[str, Any],
    is_rushed: bool,
) -> None:
    folder, members = job.config.folder, tuple(member for member, _ in fits)
    if len(set(picks)) == 1:
        threshold = study.ledger.trials[picks[0]].user_attrs["threshold"]
    else:
        threshold = selector.threshold(picks, selector.row_weights(np.ones(selector.block_count)))
    on_test = (
        None
        if job.test is None
        else np.asarray(sum(member.share * np.asarray(fit.test_predictions) for member, fit in fits))
    )
    verdict = _verdict(job, study, selector, supervisor, members, threshold, on_test)
    # Until the new report is there, the next run knows that this one did not end.
    (folder / "report.html").unlink(missing_ok=True)
    schema = job.table.schema.narrowed(union_of(mask_in(study.ledger.trials[number]) for number in picks))
    save_model(
        folder / "model", schema, threshold, [(member, fit.saved) for member, fit in fits], study.settings.declared
    )
    result = Result(basis, members, threshold, verdict, _importances(fits), is_rushed, selector.loss_of(picks))
    study.store_result(result, on_test if _lacks_untuned(result) else None)


def _fit(job: TableJob, study: Study, supervisor: Supervisor, picks: Picks, wanted: list[tuple[int, int]]) -> Fits:
    shares, chosen = shares_of(picks), {number: candidate_of(study.ledger.trials[number]) for number in picks}
    candidates = [family_named(chosen[number].family).reseeded(chosen[number], offset) for number, offset in wanted]
    fits = supervisor.fit(candidates, closing_seconds(job))
    numbers = [wanted[position][0] for position in fits]
    total = sum(shares[number] for number in set(numbers))
    members = []
    for position in sorted(fits):
        number, candidate = wanted[position][0], candidates[position]
        share, params = shares[number] / total / numbers.count(number), family_named(candidate.family).export(candidate)
        columns = None if candidate.mask is None else tuple(job.table.schema.narrowed(candidate.mask).names)
        member = Member(number, candidate.family, share, params, columns=columns, scaling=candidate.scaling)
        members.append((member, fits[position]))
    return members


def _verdict(
    job: TableJob,
    study: Study,
    selector: Selector,
    supervisor: Supervisor,
    members: tuple[Member, ...],
    threshold: float | None,
    on_test: Floats | None,
) -> Verdict:
    if on_test is not None:
        verdict = _verdict_on_test(job, study, (on_test, threshold), supervisor.untuned_on_test)
    elif job.config.select_features:  # the choice of columns cannot be made again on a resample
        verdict = Verdict(job.problem.metric, "none", new_rows_of(job.folds.scheme))
    else:
        most, rows = len({member.trial for member in members}), kept_rows(job.table, job.folds)
        constant = predictions_of(best_constant(job.table, job.problem.scorer), job.table)[rows]
        verdict = verdict_from_folds(
            selector,
            lambda trials: len(trials) <= most,
            constant,
            study.untuned_predictions,
            job.folds.scheme,
            _verdict_due(job),
        )
    return replace(verdict, alternatives=study.settings.choices.alternatives)


def _verdict_due(job: Job) -> float | None:
    return job.deadline and job.deadline - _FILES_SECONDS


def _verdict_on_test(
    job: TableJob, study: Study, tuned: tuple[Floats, float | None], untuned: Floats | None
) -> Verdict:
    assert job.test is not None
    scorer = job.problem.scorer
    constant = best_constant(job.table, scorer)
    own_threshold = scorer.threshold(job.table.truth, predictions_of(constant, job.table))
    contenders = [tuned, (predictions_of(constant, job.test), own_threshold)]
    if untuned is not None and not scorer.tunes_threshold:
        contenders.append((untuned, None))
    elif untuned is not None and (out_of_fold := study.untuned_predictions) is not None:
        contenders.append((untuned, scorer.threshold(study.evidence.truth, out_of_fold)))
    if job.folds.holdout is None:
        blank = Verdict(scorer.name, "test", "rows like those in the test file")
    else:
        blank = Verdict(scorer.name, "holdout", new_rows_of(job.folds.scheme))
    evidence = evidence_of_rows(job.test, np.arange(len(job.test)))
    return verdict_from_test(blank, scorer, evidence, contenders, _verdict_due(job))


def _importances(fits: Fits) -> list[float]:
    shares = sum(member.share * np.array(fit.importances) / (sum(fit.importances) or 1) for member, fit in fits)
    return list(np.asarray(shares).tolist())
