"""The course of a run: plan, open the study, search, finish."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import filelock
import pyarrow as pa
from optuna.trial import TrialState

from hpo_cli.config.load import LoadedConfig
from hpo_cli.config.sections import Config
from hpo_cli.errors import HpoError, InputError, counted
from hpo_cli.evaluation.evidence import evidence_of_folds
from hpo_cli.report.page import write_report
from hpo_cli.results.summary import Summary, summarize
from hpo_cli.search.budget import is_out_of_patience
from hpo_cli.search.job import Job
from hpo_cli.search.pool import Pool
from hpo_cli.search.queue import enqueue, requeue_all
from hpo_cli.search.resources import thread_count
from hpo_cli.search.trial_loop import is_failing
from hpo_cli.storage.study import Study, creating_study, in_state, open_study, study_names
from hpo_cli.workflow.finishing import finish, is_up_to_date, write_best
from hpo_cli.workflow.identity import NEW_STUDY, identity_of_plan, require_same, settings_of
from hpo_cli.workflow.listener import Listener
from hpo_cli.workflow.plan import Plan, describe_plan, make_plan, points_to_start_from
from hpo_cli.workflow.supervisor import Supervisor

# A run that was just killed may take a moment to let go.
_LOCK_SECONDS = 1


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the workers have stopped and the study is ready to resume."""

    def __init__(self, summary: Summary) -> None:
        super().__init__()
        self.summary = summary


def tune(
    loaded: LoadedConfig, pool: Pool, listener: Listener, notices: list[str], started: float, resume: bool
) -> Summary:
    database = loaded.database
    config = _with_last_budget(loaded.config, database) if resume else loaded.config
    plan = make_plan(config, notices)
    pa.default_memory_pool().release_unused()
    setup, threads = plan.setup, thread_count(len(pool), plan.setup.table.matrix.size)
    job = Job(
        config, database.absolute(), setup.table, setup.folds, setup.problem, plan.test, len(pool), threads, started
    )
    is_new = not resume and config.name not in study_names(database)
    seeds = points_to_start_from(plan, notices) if is_new else []
    with _only_run(config.folder, database):
        if is_new and config.name not in study_names(database):
            evidence = evidence_of_folds(setup.table, setup.folds)
            with creating_study(database, config.name, settings_of(plan), setup.table.schema, evidence) as ledger:
                enqueue(ledger, [*plan.enqueued, *seeds])
        try:
            with open_study(database, config.name) as study:
                if not is_new:
                    require_same(study, identity_of_plan(plan), NEW_STUDY)
                for line in (*describe_plan(plan, job.workers, threads), *notices):
                    listener.notice(line)
                for advice in plan.advice:
                    listener.warning(advice.text)
                _search_and_finish(plan, job, study, pool, listener)
                return summarize(study, config.folder)
        except KeyboardInterrupt:
            raise Interrupted(_stop(job, pool)) from None


def _with_last_budget(config: Config, database: Path) -> Config:
    """After `hpo run --trials 10` and a kill, a bare `hpo resume` ends at 10."""
    if config.n_trials is not None or config.timeout is not None:
        return config
    with open_study(database, config.name) as study:
        return config.model_copy(update=study.ledger.get("budget"))


@contextmanager
def _only_run(folder: Path, database: Path) -> Iterator[None]:
    """A lock dies with its holder, so any running trial that the next run finds is an orphan."""
    if (folder / "best.json").exists() and folder.name not in study_names(database):
        fix = "Use another name, or move that folder away."
        raise InputError(f"{folder} holds the results of a study that is not in {database}. {fix}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / ".lock", timeout=_LOCK_SECONDS).acquire()
    except filelock.Timeout:
        raise InputError(f"Another run is working on {folder}. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}.", ("studies_dir",)) from None
    with lock:
        yield


def _search_and_finish(plan: Plan, job: Job, study: Study, pool: Pool, listener: Listener) -> None:
    config = plan.config
    study.ledger.set("budget", {"n_trials": config.n_trials, "timeout": config.timeout})
    requeue_all(study.ledger)
    enqueue(study.ledger, plan.enqueued)
    if (reason := _why_it_is_over(plan, study)) and is_up_to_date(job, study):
        listener.notice(f"Nothing to do: the study {reason}.")
        return
    if study.finished:
        listener.notice(f"Continuing the study, which has {counted(len(study.finished), 'finished trial')}.")
    pool.assign(job)
    supervisor = Supervisor(job, study, pool, listener, plan.trial_budget)
    supervisor.search()
    _report_failures(job, study, listener)
    if is_out_of_patience(study, config):
        listener.notice(f"Stopped after {counted(config.patience or 0, 'trial')} with no gain.")
    if is_up_to_date(job, study):
        listener.notice("No new trial finished, so the saved model stays.")
    else:
        finish(job, study, supervisor, listener)
    if is_failing(study, datetime.fromtimestamp(job.started)):
        raise HpoError("The search stopped early, because its trials kept failing. The best model so far is saved.")


def _why_it_is_over(plan: Plan, study: Study) -> str | None:
    finished, failed = len(study.finished), len(in_state(study.ledger.trials, TrialState.FAIL))
    if is_out_of_patience(study, plan.config):
        return "has run out of patience. Raise patience to go on"
    if plan.grid_size and finished + failed >= plan.grid_size:
        return "has tried every point of its space"
    if plan.config.trial_budget and finished >= plan.config.trial_budget:
        return f"has its {counted(finished, 'trial')}. Raise --trials to go on"
    return None


def _report_failures(job: Job, study: Study, listener: Listener) -> None:
    failed = in_state(study.ledger.trials, TrialState.FAIL)
    first = failed and f"{counted(len(failed), 'trial')} failed. The first cause: {failed[0].user_attrs.get('failure')}"
    if not study.ranked:
        write_report(study, job.config.folder / "report.html")
        pruned = f"Every trial was pruned. Loosen the pruner, and raise --trials above {len(study.finished)}."
        raise HpoError(f"No trial is complete, so there is no model. {first or pruned}")
    if first:
        listener.warning(first)


def _stop(job: Job, pool: Pool) -> Summary:
    pool.close()
    with open_study(job.database, job.config.name) as study:
        requeue_all(study.ledger)
        if study.ranked:
            write_best(study, job.config.folder)
        return summarize(study, job.config.folder)
