"""The end of a run: choose and fit the final model, judge it, and write the files."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.fingerprint import fingerprint_of_table
from hpo_cli.evaluation.ensemble import Picks, Selector, shares_of
from hpo_cli.evaluation.evidence import evidence_of_rows
from hpo_cli.evaluation.verdict import Verdict, verdict_from_folds, verdict_from_test
from hpo_cli.families import family_named
from hpo_cli.files import as_json, write_text
from hpo_cli.model.folder import DESCRIPTION, save_model
from hpo_cli.model.predictor import Member
from hpo_cli.report.page import write_report
from hpo_cli.results.trials import export_record
from hpo_cli.search.budget import closing_seconds
from hpo_cli.search.final_fits import FinalFits
from hpo_cli.search.job import Job
from hpo_cli.search.worker import FinalFit
from hpo_cli.storage.study import Result, Study, candidate_of
from hpo_cli.workflow.listener import Listener
from hpo_cli.workflow.supervisor import Supervisor

_FILES_SECONDS = 0.2
Fits = list[tuple[Member, FinalFit]]


def write_best(study: Study, folder: Path) -> None:
    write_text(folder / "best.json", as_json(export_record(study)))


def _basis(job: Job, study: Study) -> dict[str, Any]:
    test = job.test and fingerprint_of_table(job.test)
    return {"trials": len(study.finished), "ensemble": job.config.ensemble.model_dump(), "test": test}


def is_up_to_date(job: Job, study: Study) -> bool:
    result, folder = study.result, job.config.folder
    files = (folder / "best.json", folder / "model" / DESCRIPTION, folder / "report.html")
    if result is None or result.basis != _basis(job, study):
        return False
    lacks_untuned = result.verdict.tuned is not None and result.verdict.untuned is None
    return not lacks_untuned and all(path.exists() for path in files)


def finish(job: Job, study: Study, supervisor: Supervisor, listener: Listener) -> None:
    folder = job.config.folder
    write_best(study, folder)
    selector = Selector(study.scorer, study.evidence, study.predictions)
    all_blocks, best = np.ones(selector.block_count), study.ranked[0]
    schedule = FinalFits(job, study)
    picks = selector.choose(all_blocks, schedule.allows, first=best.number)
    fits = _fit(job, study, supervisor, picks, schedule.seeded(shares_of(picks)))
    picks = tuple(number for number in picks if any(member.trial == number for member, _ in fits))
    if len(set(picks)) == 1:
        threshold = study.ledger.trials[picks[0]].user_attrs["threshold"]
    else:
        threshold = selector.threshold(picks, selector.row_weights(all_blocks))
    if job.test is None:
        most = len(set(picks))
        verdict = verdict_from_folds(
            selector, lambda trials: len(trials) <= most, study.untuned_predictions, job.folds.scheme, _verdict_due(job)
        )
    else:
        verdict = _verdict_on_test(job, study, fits, threshold, supervisor.untuned_on_test)
    # Until the new report is there, the next run knows that this one did not end.
    (folder / "report.html").unlink(missing_ok=True)
    save_model(folder / "model", job.table.schema, threshold, [(member, fit.saved) for member, fit in fits])
    members = tuple(member for member, _ in fits)
    study.store_result(Result(_basis(job, study), members, threshold, verdict, _importances(fits)))
    write_report(study, folder / "report.html")
    _say_if_rushed(job, study, listener)


def _fit(job: Job, study: Study, supervisor: Supervisor, picks: Picks, wanted: list[tuple[int, int]]) -> Fits:
    family, shares = family_named(study.settings.family), shares_of(picks)
    candidates = [family.reseeded(candidate_of(study.ledger.trials[number]), offset) for number, offset in wanted]
    fits = supervisor.fit(candidates, job.deadline and job.deadline - closing_seconds(job))
    numbers = [wanted[position][0] for position in fits]
    total = sum(shares[number] for number in set(numbers))
    members = []
    for position in sorted(fits):
        number = wanted[position][0]
        share = shares[number] / total / numbers.count(number)
        members.append((Member(number, family.name, share, family.export(candidates[position])), fits[position]))
    return members


def _verdict_due(job: Job) -> float | None:
    return job.deadline and job.deadline - _FILES_SECONDS


def _verdict_on_test(job: Job, study: Study, fits: Fits, threshold: float | None, untuned: Floats | None) -> Verdict:
    assert job.test is not None
    scorer = job.problem.scorer
    tuned = np.asarray(sum(member.share * np.asarray(fit.test_predictions) for member, fit in fits))
    contenders = [(tuned, threshold)]
    if untuned is not None and not scorer.tunes_threshold:
        contenders.append((untuned, None))
    elif untuned is not None and (out_of_fold := study.untuned_predictions) is not None:
        contenders.append((untuned, scorer.threshold(study.evidence.truth, out_of_fold)))
    return verdict_from_test(
        scorer, evidence_of_rows(job.test, np.arange(len(job.test)), job.folds.scheme), contenders, _verdict_due(job)
    )


def _importances(fits: Fits) -> list[float]:
    shares = sum(member.share * np.array(fit.importances) / (sum(fit.importances) or 1) for member, fit in fits)
    return list(np.asarray(shares).tolist())


def _say_if_rushed(job: Job, study: Study, listener: Listener) -> None:
    if job.deadline is not None and time.time() > job.deadline + 0.3 and len(study.ranked) == 1:
        listener.warning(f"Not even one model fits in {job.config.timeout:g} s, so hpo finished the cheapest one.")
    elif study.ranked[0].user_attrs["cut_short"]:
        listener.notice("The best trial was still improving when its time ran out. A longer timeout would help.")
