"""The course of a run: plan, open the study, search, finish."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import pyarrow as pa
from optuna.trial import TrialState

from hpo_cli.config.load import LoadedConfig
from hpo_cli.errors import HpoError, InputError, OutOfTimeError, counted, listing
from hpo_cli.files import write_text
from hpo_cli.report.page import write_report
from hpo_cli.results.summary import Summary, failures_of, summarize
from hpo_cli.search.budget import is_out_of_patience
from hpo_cli.search.evolution.sampler import settle_population
from hpo_cli.search.heartbeat import BEATS, dismiss, hosts_at_work
from hpo_cli.search.job import Job
from hpo_cli.search.pool import Pool
from hpo_cli.search.queue import KILL, OUTLASTED, enqueue, recover
from hpo_cli.search.resources import fit_pool
from hpo_cli.search.trial_loop import is_failing
from hpo_cli.storage.study import Study, in_state, open_study, study_names
from hpo_cli.workflow.cluster import Cluster, connected
from hpo_cli.workflow.description import describe_plan
from hpo_cli.workflow.finishing import finish, is_up_to_date, write_best
from hpo_cli.workflow.listener import Listener
from hpo_cli.workflow.opening import (
    SQLITE_IS_LOCAL,
    locked,
    opened,
    record_budget_and_strategy,
    why_it_is_over,
    with_last_budget,
)
from hpo_cli.workflow.plan import Plan, in_time, make_plan, plan_for, points_to_start_from
from hpo_cli.workflow.restarting import set_aside
from hpo_cli.workflow.supervisor import Supervisor, handing_back
from hpo_cli.workflow.table_setup import Setup


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the workers have stopped and the study is ready to resume."""

    def __init__(self, summary: Summary) -> None:
        super().__init__()
        self.summary = summary


def tune(
    loaded: LoadedConfig,
    pool: Pool,
    listener: Listener,
    notices: list[str],
    started: float,
    resume: bool,
    restart: bool,
    scheduler: str | None,
) -> Summary:
    config, address = loaded.config, loaded.address
    if scheduler is not None and address.path is not None:
        raise InputError(f"--cluster needs storage that every worker can reach. {SQLITE_IS_LOCAL}")
    if resume:
        with open_study(address, config.name) as study:
            # After `hpo run --trials 10` and a kill, a bare `hpo resume` ends at 10.
            config = config if config.n_trials or config.timeout else with_last_budget(config, study)
    planning = partial(make_plan, config, notices) if restart else partial(plan_for, config, address, notices)
    plan = in_time(planning, config, started)
    pa.default_memory_pool().release_unused()
    seeds = None
    if config.name not in study_names(address):
        seeds = points_to_start_from(plan, notices)
    elif restart:
        seeds = [*points_to_start_from(plan, notices), *set_aside(plan, address, notices)]
    if isinstance(plan.subject, Setup):
        fit_pool(pool, plan.config, plan.subject.table, notices)
    job = plan.job(address, len(pool), started)
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(connected(scheduler, job, listener))
        stack.enter_context(_only_run(job))
        study = stack.enter_context(opened(plan, job, seeds))
        try:
            _take_over_from_the_last_run(job, study)
            for line in (*describe_plan(plan, job.workers, scheduler), *notices):
                listener.notice(line)
            for finding in plan.findings:
                listener.warning(finding.text)
            with handing_back(job, pool):
                _search_and_finish(plan, job, study, pool, listener, cluster)
            return summarize(study, config.folder)
        except KeyboardInterrupt:
            raise Interrupted(_so_far(job)) from None


@contextmanager
def _only_run(job: Job) -> Iterator[None]:
    """Only one command at a time writes a study's folder."""
    folder = job.config.folder
    if (folder / "best.json").exists() and folder.name not in study_names(job.address):
        fix = "Move the study there with hpo copy, use another name, or move that folder away."
        raise InputError(f"{folder} holds the results of a study that is not in {job.address}. {fix}")
    with locked(folder):
        yield


def _take_over_from_the_last_run(job: Job, study: Study) -> None:
    """The folder's lock dies with its holder, so the last run is gone, and its trials need not wait out a silence."""
    path = job.config.folder / ".token"
    token = path.read_text(encoding="utf-8") if path.exists() else ""
    # With a server, this folder may be a copy of one in which a run goes on.
    is_in_doubt = job.address.path is None and study.ledger.get(BEATS + token) is not None
    if not is_in_doubt or token not in hosts_at_work(study.ledger):
        recover(study.ledger, token, KILL, "the whole run was killed, perhaps for want of memory")
        dismiss(study.ledger, token)
    write_text(path, job.token)


def _search_and_finish(
    plan: Plan, job: Job, study: Study, pool: Pool, listener: Listener, cluster: Cluster | None
) -> None:
    config = plan.config
    if (population := settle_population(job, study)) is not None:
        listener.notice(f"A generation is {counted(population, 'trial')}.")
    record_budget_and_strategy(study.ledger, config)
    enqueue(study.ledger, plan.enqueued)
    if (reason := why_it_is_over(plan, study)) and is_up_to_date(job, study):
        listener.notice(f"Nothing to do: the study {reason}.")
        return
    if study.foreign:
        listener.warning(
            f"{counted(study.foreign, 'trial')} of this study did not come from hpo. "
            "Their scores are not comparable, so they are not ranked or counted."
        )
    if study.finished:
        listener.notice(f"Continuing the study, which has {counted(len(study.finished), 'finished trial')}.")
    supervisor = Supervisor(job, study, pool, listener, plan.trial_budget)
    supervisor.score_untuned()
    if cluster is None or reason:
        supervisor.search()
    else:
        supervisor.follow(cluster.is_working)
    _report_failures(job, study, listener)
    if is_out_of_patience(study, config):
        listener.notice(f"Stopped after {counted(config.patience or 0, 'trial')} with no gain.")
    if is_up_to_date(job, study):
        listener.notice(f"No new trial finished, so the saved {'model' if study.has_table else 'result'} stays.")
        waiting = in_state(study.ledger.trials, TrialState.WAITING)
        if slow := [trial.number for trial in waiting if OUTLASTED in trial.system_attrs]:
            listener.notice(f"These trials wait for a run with a longer timeout: {listing(slow)}.")
    else:
        finish(job, study, supervisor, listener)
    if is_failing(study, job):
        raise HpoError("The search stopped early, because its trials kept failing. The best so far is saved.")


def _report_failures(job: Job, study: Study, listener: Listener) -> None:
    failures = failures_of(study)
    if not study.ranked:
        write_report(study, job.config.folder / "report.html")
        if not failures and not study.finished:
            raise OutOfTimeError(_time_needed(job, study))
        pruned = f"Every trial was pruned. Loosen the pruner, and raise --trials above {len(study.finished)}."
        cause = failures or pruned
        raise HpoError(f"No trial is complete, so there is no {'model' if study.has_table else 'result'}. {cause}")
    if failures:
        listener.warning(failures)


def _time_needed(job: Job, study: Study) -> str:
    waiting = in_state(study.ledger.trials, TrialState.WAITING)
    forecasts = [trial.user_attrs["needs"] for trial in waiting if "needs" in trial.user_attrs]
    longest = max((trial.system_attrs.get(OUTLASTED, 0) for trial in waiting), default=0)
    if forecasts:
        need = f"The cheapest model needs about {max(1, min(forecasts)):,.0f} s, beside start-up"
    elif longest:
        need = f"A trial needs more than the {longest:,.1f} s that one ran for, beside start-up"
    else:
        need = f"Start-up alone needs about {time.time() - job.started:,.0f} s"
    timeout = job.config.timeout or 0
    return f"No trial ended within {timeout:g} s. {need}. The study is kept: run it again with a longer timeout."


def _so_far(job: Job) -> Summary:
    with open_study(job.address, job.config.name) as study:
        if study.ranked:
            write_best(study, job.config.folder)
        return summarize(study, job.config.folder)
