"""The course of `hpo run`: plan, open the study, search, finish. `hpo worker` does all but the last."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from hpo_cli.commands import lifecycle
from hpo_cli.commands.cluster import Cluster, connected
from hpo_cli.commands.first_points import points_to_start_from
from hpo_cli.commands.plan import describe_plan, in_time, job_for, objective_for, read_objective
from hpo_cli.commands.reproducing import describe_order, settle_parallelism
from hpo_cli.commands.seen_groups import opened_second
from hpo_cli.config.address import Address
from hpo_cli.config.config import Config
from hpo_cli.config.load import LoadedConfig
from hpo_cli.errors import HpoError, InputError, OutOfTimeError, counted, listing, suggestion
from hpo_cli.files import as_json, write_text
from hpo_cli.listener import Listener
from hpo_cli.objectives.base import Job
from hpo_cli.report.page import write_report
from hpo_cli.results.summary import Summary, failures_of, summarize, with_trials
from hpo_cli.results.trials import export_record
from hpo_cli.search.stopping import Stop, stop_reason
from hpo_cli.study.identity import require_same_strategy
from hpo_cli.study.queue import enqueue
from hpo_cli.study.study import Study, open_study, study_names
from hpo_cli.workers.in_process import InProcess
from hpo_cli.workers.loop import search
from hpo_cli.workers.pool import Pool
from hpo_cli.workers.resources import fit_pool
from hpo_cli.workers.supervisor import Supervisor, handing_back

# Enough for a server's restart, and short enough for a person who mistyped its address.
_FIRST_ANSWER_SECONDS = 10


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised once the workers have stopped and the study is ready to resume."""

    def __init__(self, summary: Summary) -> None:
        super().__init__("No finished trial is lost. Run it again to go on.")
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
    most_threads: int | None = None,
) -> Summary:
    """Runs a study to its end, and gives its summary. `most_threads` limits each worker."""
    config = loaded.config
    address = loaded.address
    if scheduler is not None and address.path is not None:
        raise InputError(f"--cluster needs storage that every worker can reach. {lifecycle.SQLITE_IS_LOCAL}")
    if resume:
        with open_study(address, config.name) as study:
            # After `hpo run --trials 10` and a kill, a bare `hpo resume` ends at 10.
            config = config if config.n_trials or config.timeout else lifecycle.with_last_budget(config, study)
    planning = partial(read_objective, config, notices) if restart else partial(objective_for, config, address, notices)
    objective = in_time(planning, config, started)
    pa.default_memory_pool().release_unused()
    first_points = None
    if config.name not in study_names(address):
        first_points = points_to_start_from(objective, notices)
    elif restart:
        first_points = [*points_to_start_from(objective, notices), *lifecycle.set_aside(objective, address, notices)]
    job = job_for(objective, address, fit_pool(pool, objective, notices), started)
    job = replace(job, threads=min(job.threads, most_threads or job.threads))
    with ExitStack() as stack:
        cluster = None if scheduler is None else stack.enter_context(connected(scheduler, job, listener))
        stack.enter_context(lifecycle.only_run(job))
        study = stack.enter_context(lifecycle.opened(job, first_points))
        try:
            lifecycle.take_over_from_the_last_run(job, study, notices)
            lifecycle.settle_population(job, study, notices)
            width = None if scheduler else job.budget.workers
            settle_parallelism(objective, study, width)
            order = describe_order(objective, study, width)
            for line in (*describe_plan(objective, job.budget.workers, scheduler), order, *notices):
                listener.notice(line)
            for finding in objective.findings:
                listener.warning(finding.text)
            with handing_back(job, pool):
                _search_and_finish(job, study, pool, listener, cluster)
            if (at_the_end := describe_order(objective, study, width)) != order:
                listener.warning(at_the_end)
            return with_trials(study, config.folder)
        except KeyboardInterrupt:
            raise Interrupted(_so_far(job)) from None


def _search_and_finish(job: Job, study: Study, pool: Pool, listener: Listener, cluster: Cluster | None) -> None:
    config = job.config
    folder = job.config.folder

    def is_up_to_date() -> bool:
        has_files = all((folder / name).exists() for name in ("best.json", "report.html"))
        return has_files and job.objective.is_finished(job, study)

    def write_files() -> None:
        _write_best(study, folder)
        write_report(study, folder / "report.html")

    lifecycle.record_free_settings(study, config)
    enqueue(study, job.objective.enqueued)
    is_over = (stop := stop_reason(job.terms(study), study)) is not None and stop.is_lasting
    if stop and is_over and is_up_to_date():
        listener.notice(f"Nothing to do: {stop.sentence(job.terms(study), study)}")
        return
    if foreign := len(study.trials("complete", "pruned")) - len(study.finished):
        listener.warning(
            f"{counted(foreign, 'trial')} of this study did not come from hpo. "
            "Their scores are not comparable, so they are not ranked or counted."
        )
    if study.finished:
        listener.notice(f"Continuing the study, which has {counted(len(study.finished), 'finished trial')}.")
    supervisor = Supervisor(job, study, pool, listener)
    second_failure = None
    if job.objective.has_second_search:
        second_failure = supervisor.submit(_tune_for_seen_groups, 0)
    finish = job.objective.begin(job, study, supervisor, listener)
    if cluster is None or is_over:
        supervisor.search(search)
    else:
        supervisor.follow(cluster.is_working)
    _report_failures(job, study, listener)
    if second_failure is not None and second_failure.done() and second_failure.result():
        listener.warning(f"The second search stopped. {second_failure.result()}")
    if (stop := stop_reason(job.terms(study), study)) is Stop.PATIENCE:
        listener.notice(f"Stopped after {counted(config.patience or 0, 'trial')} with no gain.")
    if is_up_to_date():
        listener.notice(f"No new trial finished, so the saved {job.objective.wording.outcome} stays.")
        if slow := [trial.number for trial in study.trials("waiting") if trial.outlasted is not None]:
            listener.notice(f"These trials wait for a run with a longer timeout: {listing(slow)}.")
    else:
        _write_best(study, folder)  # already, in case the final model is not reached
        finish(write_files)
    if stop is Stop.FAILING:
        raise HpoError("The search stopped early, because its trials kept failing. The best so far is saved.")


def _tune_for_seen_groups(first: Job) -> str | None:
    """Gives the cause if it fails, since the first search can still give a model."""
    try:
        with opened_second(first) as (job, study):
            _search_and_finish(job, study, InProcess(), Listener(), None)
    except HpoError as error:
        return str(error)
    return None


def join(loaded: LoadedConfig, pool: Pool, listener: Listener, notices: list[str], started: float) -> Summary:
    """Jobs of an array start in any order, so the first to come creates the study."""
    address = replace(loaded.address, wait_seconds=_FIRST_ANSWER_SECONDS)
    exists = loaded.config.name in study_names(address)
    config = _within_the_studys_budget(loaded.config, address) if exists else loaded.config
    objective = in_time(partial(objective_for, config, address, notices), config, started)
    job = job_for(objective, address, fit_pool(pool, objective, notices), started, joins_others=True)
    with lifecycle.opened(job, None if exists else points_to_start_from(objective, notices)) as study:
        require_same_strategy(study, config)
        lifecycle.settle_population(job, study, notices)
        settle_parallelism(objective, study, None)
        if (stop := stop_reason(job.terms(study), study)) and stop.is_lasting:
            listener.notice(f"Nothing to do: {stop.sentence(job.terms(study), study)}")
            return summarize(study, config.folder)
        for line in (*describe_plan(objective, job.budget.workers), describe_order(objective, study, None), *notices):
            listener.notice(line)
        with handing_back(job, pool):
            Supervisor(job, study, pool, listener).search(search)
        if stop_reason(job.terms(study), study) is Stop.FAILING:
            raise HpoError(f"The worker stopped, because its trials kept failing. {failures_of(study)}")
        return summarize(study, config.folder)


def _within_the_studys_budget(config: Config, address: Address) -> Config:
    """A timeout alone limits this worker, and does not lift the study's total."""
    if config.n_trials is not None:
        return config
    with open_study(address, config.name) as study:
        last = lifecycle.with_last_budget(config, study)
    return config.model_copy(update={"n_trials": last.trial_budget, "timeout": config.timeout or last.timeout})


def _write_best(study: Study, folder: Path) -> None:
    write_text(folder / "best.json", as_json(export_record(study)))


def _report_failures(job: Job, study: Study, listener: Listener) -> None:
    failures = failures_of(study)
    if study.space.is_open and study.finished:
        asked = {name for trial in study.trials() for name in trial.params}
        for name in dict.fromkeys(name for point in job.objective.enqueued for name in point if name not in asked):
            listener.warning(f"enqueue has {name!r}, which no trial asked for. {suggestion(name, sorted(asked))}")
    if not study.ranked:
        write_report(study, job.config.folder / "report.html")
        if not failures and not study.finished:
            raise OutOfTimeError(_time_needed(job, study))
        pruned = f"Every trial was pruned. Loosen the pruner, and raise --trials above {len(study.finished)}."
        cause = failures or ("None met its constraints." if study.trials("complete") else pruned)
        raise HpoError(f"No trial is complete, so there is no {job.objective.wording.outcome}. {cause}")
    if failures:
        listener.warning(failures)


def _time_needed(job: Job, study: Study) -> str:
    waiting = study.trials("waiting")
    forecasts = [trial.needs_seconds for trial in waiting if trial.needs_seconds is not None]
    longest = max((trial.outlasted or 0 for trial in waiting), default=0)
    if forecasts:
        need = f"The cheapest model needs about {max(1, min(forecasts)):,.0f} s, beside start-up"
    elif longest:
        need = f"A trial needs more than the {longest:,.1f} s that one ran for, beside start-up"
    else:
        need = f"Start-up alone needs about {job.budget.elapsed:,.0f} s"
    timeout = job.config.timeout or 0
    return f"No trial ended within {timeout:g} s. {need}. The study is kept: run it again with a longer timeout."


def _so_far(job: Job) -> Summary:
    with open_study(job.address, job.config.name) as study:
        if study.ranked:
            _write_best(study, job.config.folder)
        return with_trials(study, job.config.folder)
