"""The end of a run: choose and fit the final model, judge it, and write the files."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.fingerprint import fingerprint_of_table
from hpo_cli.data.masks import union_of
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
from hpo_cli.search.budget import closing_seconds
from hpo_cli.search.final_fits import FinalFits
from hpo_cli.search.job import Job, TableJob
from hpo_cli.search.worker import FinalFit
from hpo_cli.storage.study import Result, Study, candidate_of, mask_in
from hpo_cli.workflow.listener import Listener
from hpo_cli.workflow.supervisor import Supervisor

_FILES_SECONDS = 0.2
_REPORTED = "reported"  # how many trials of a function the report has
Fits = list[tuple[Member, FinalFit]]


def write_best(study: Study, folder: Path) -> None:
    write_text(folder / "best.json", as_json(export_record(study)))


def _basis(job: TableJob, study: Study) -> dict[str, Any]:
    test = job.test and fingerprint_of_table(job.test)
    return {"trials": len(study.finished), "ensemble": job.config.ensemble.model_dump(), "test": test}


def is_up_to_date(job: Job, study: Study) -> bool:
    result, folder = study.result, job.config.folder
    if not all((folder / name).exists() for name in ("best.json", "report.html")):
        return False
    if not isinstance(job, TableJob):
        return bool(study.ledger.get(_REPORTED) == len(study.finished))
    if result is None or result.basis != _basis(job, study):
        return False
    lacks_untuned = result.verdict.tuned is not None and result.verdict.untuned is None
    # Another machine may have made the stored result.
    return not lacks_untuned and holds(folder / "model", result.members)


def finish(job: Job, study: Study, supervisor: Supervisor, listener: Listener) -> None:
    if isinstance(job, TableJob):
        _make_the_model(job, study, supervisor)
        write_report(study, job.config.folder / "report.html")
        _say_if_rushed(job, study, listener)
    else:
        write_best(study, job.config.folder)
        write_report(study, job.config.folder / "report.html")
        study.ledger.set(_REPORTED, len(study.finished))


def _make_the_model(job: TableJob, study: Study, supervisor: Supervisor) -> None:
    folder = job.config.folder
    # Workers elsewhere may still be adding trials.
    selector = study.ledger.read(
        lambda: Selector(job.problem.scorer, study.evidence, study.predictions, study.space.is_mixed)
    )
    write_best(study, folder)
    all_blocks, best, basis = np.ones(selector.block_count), study.ranked[0], _basis(job, study)
    schedule = FinalFits(job, study)
    picks = selector.choose(all_blocks, schedule.allows, first=best.number)
    fits = _fit(job, study, supervisor, picks, schedule.seeded(shares_of(picks)))
    picks = tuple(number for number in picks if any(member.trial == number for member, _ in fits))
    if len(set(picks)) == 1:
        threshold = study.ledger.trials[picks[0]].user_attrs["threshold"]
    else:
        threshold = selector.threshold(picks, selector.row_weights(all_blocks))
    if job.test is not None:
        verdict = _verdict_on_test(job, study, fits, threshold, supervisor.untuned_on_test)
    elif job.config.select_features:  # the choice of columns cannot be made again on a resample
        verdict = Verdict(job.problem.metric, "none", new_rows_of(job.folds.scheme))
    else:
        most = len(set(picks))
        constant = predictions_of(best_constant(job.table, job.problem.scorer), job.table)[
            kept_rows(job.table, job.folds)
        ]
        verdict = verdict_from_folds(
            selector,
            lambda trials: len(trials) <= most,
            constant,
            study.untuned_predictions,
            job.folds.scheme,
            _verdict_due(job),
        )
    verdict = replace(verdict, alternatives=study.settings.choices.alternatives)
    # Until the new report is there, the next run knows that this one did not end.
    (folder / "report.html").unlink(missing_ok=True)
    schema = job.table.schema.narrowed(union_of(mask_in(study.ledger.trials[number]) for number in picks))
    save_model(
        folder / "model", schema, threshold, [(member, fit.saved) for member, fit in fits], study.settings.declared
    )
    study.store_result(Result(basis, tuple(member for member, _ in fits), threshold, verdict, _importances(fits)))
    write_best(study, folder)  # again, with what the verdict found


def _fit(job: TableJob, study: Study, supervisor: Supervisor, picks: Picks, wanted: list[tuple[int, int]]) -> Fits:
    shares, chosen = shares_of(picks), {number: candidate_of(study.ledger.trials[number]) for number in picks}
    candidates = [family_named(chosen[number].family).reseeded(chosen[number], offset) for number, offset in wanted]
    fits = supervisor.fit(candidates, job.deadline and job.deadline - closing_seconds(job))
    numbers = [wanted[position][0] for position in fits]
    total = sum(shares[number] for number in set(numbers))
    members = []
    for position in sorted(fits):
        number, candidate = wanted[position][0], candidates[position]
        share, params = shares[number] / total / numbers.count(number), family_named(candidate.family).export(candidate)
        columns = None if candidate.mask is None else tuple(job.table.schema.narrowed(candidate.mask).names)
        members.append(
            (
                Member(number, candidate.family, share, params, columns=columns, scaling=candidate.scaling),
                fits[position],
            )
        )
    return members


def _verdict_due(job: Job) -> float | None:
    return job.deadline and job.deadline - _FILES_SECONDS


def _verdict_on_test(
    job: TableJob, study: Study, fits: Fits, threshold: float | None, untuned: Floats | None
) -> Verdict:
    assert job.test is not None
    scorer = job.problem.scorer
    tuned = np.asarray(sum(member.share * np.asarray(fit.test_predictions) for member, fit in fits))
    constant = best_constant(job.table, scorer)
    own_threshold = scorer.threshold(job.table.truth, predictions_of(constant, job.table))
    contenders = [(tuned, threshold), (predictions_of(constant, job.test), own_threshold)]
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


def _say_if_rushed(job: TableJob, study: Study, listener: Listener) -> None:
    if job.deadline is not None and time.time() > job.deadline + 0.3 and len(study.ranked) == 1:
        listener.warning(f"Not even one model fits in {job.config.timeout:g} s, so hpo finished the cheapest one.")
    elif study.ranked[0].user_attrs["cut_short"]:
        listener.notice("The best trial was still improving when its time ran out. A longer timeout would help.")
