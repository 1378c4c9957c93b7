"""The course of `hpo worker`: plan, join the study, search."""

from dataclasses import replace

from hpo_cli.config.address import Address
from hpo_cli.config.config import Config
from hpo_cli.config.load import LoadedConfig
from hpo_cli.errors import HpoError
from hpo_cli.results.summary import Summary, failures_of, summarize
from hpo_cli.search.evolution.sampler import settle_population
from hpo_cli.search.pool import Pool
from hpo_cli.search.resources import fit_pool
from hpo_cli.search.trial_loop import is_failing
from hpo_cli.storage.study import open_study, study_names
from hpo_cli.workflow.description import describe_plan
from hpo_cli.workflow.identity import require_same_strategy
from hpo_cli.workflow.listener import Listener
from hpo_cli.workflow.opening import opened, why_it_is_over, with_last_budget
from hpo_cli.workflow.plan import in_time, plan_for, points_to_start_from
from hpo_cli.workflow.supervisor import Supervisor, handing_back
from hpo_cli.workflow.table_setup import Setup

# Enough for a server's restart, and short enough for a person who mistyped its address.
_FIRST_ANSWER_SECONDS = 10


def join(loaded: LoadedConfig, pool: Pool, listener: Listener, notices: list[str], started: float) -> Summary:
    """Jobs of an array start in any order, so the first to come creates the study."""
    address = replace(loaded.address, patience=_FIRST_ANSWER_SECONDS)
    exists = loaded.config.name in study_names(address)
    config = _within_the_studys_budget(loaded.config, address) if exists else loaded.config
    plan = in_time(lambda: plan_for(config, address, notices), config, started)
    if isinstance(plan.subject, Setup):
        fit_pool(pool, plan.config, plan.subject.table, notices)
    job = plan.job(address, len(pool), started, has_final_fit=False)
    with opened(plan, job, None if exists else points_to_start_from(plan, notices)) as study:
        require_same_strategy(study, plan.config)
        settle_population(job, study)
        if reason := why_it_is_over(plan, study):
            listener.notice(f"Nothing to do: the study {reason}.")
            return summarize(study, plan.config.folder)
        for line in (*describe_plan(plan, job.workers), *notices):
            listener.notice(line)
        with handing_back(job, pool):
            Supervisor(job, study, pool, listener, plan.trial_budget).search()
        if is_failing(study, job):
            raise HpoError(f"The worker stopped, because its trials kept failing. {failures_of(study)}")
        return summarize(study, plan.config.folder)


def _within_the_studys_budget(config: Config, address: Address) -> Config:
    """A timeout alone limits this worker, and does not lift the study's total."""
    if config.n_trials is not None:
        return config
    with open_study(address, config.name) as study:
        last = with_last_budget(config, study)
    return config.model_copy(update={"n_trials": last.trial_budget, "timeout": config.timeout or last.timeout})
