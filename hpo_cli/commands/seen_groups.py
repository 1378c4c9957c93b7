"""The second search, which tunes for the groups that a table has where hpo chose to group the folds.

It is a study of its own, in the folder `seen` of the first, so that it resumes and exports as any other does."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from hpo_cli.commands import lifecycle
from hpo_cli.commands.plan import job_for
from hpo_cli.commands.reproducing import settle_parallelism
from hpo_cli.config.config import Config
from hpo_cli.objectives.base import Job
from hpo_cli.objectives.table.objective import TableObjective
from hpo_cli.objectives.table.seen_groups import address_for_seen_groups, config_for_seen_groups
from hpo_cli.search.budget import Budget
from hpo_cli.study.study import Study, open_study, study_names

_MOST_TRIALS = 30  # more gain under 1%
# Of the time that is left. It has one worker, which then joins the first search.
_SHARE_ALONE = 0.4
_SHARE_AMONG_OTHERS = 0.7


@contextmanager
def opened_second(first: Job) -> Iterator[tuple[Job, Study]]:
    """The second search's job and its study, for one of the first search's workers."""
    job = _job_after(first)
    is_new = job.config.name not in study_names(job.address)
    with lifecycle.locked(job.config.folder), lifecycle.opened(job, [] if is_new else None) as study:
        lifecycle.take_over_from_the_last_run(job, study, [])
        lifecycle.settle_population(job, study, [])
        settle_parallelism(job.objective, study, 1)
        yield job, study


def _job_after(first: Job) -> Job:
    assert first.problem.seen is not None
    started = first.budget.clock()
    config = _with_its_budget(config_for_seen_groups(first.config), first.budget)
    address = address_for_seen_groups(first.config)
    with ExitStack() as stack:
        study = stack.enter_context(open_study(address, config.name)) if config.name in study_names(address) else None
        objective = TableObjective(config, first.problem.seen, [], study)
    job = job_for(objective, address, 1, started)
    return replace(job, threads=first.threads, token=f"{first.token}s")


def _with_its_budget(config: Config, first: Budget) -> Config:
    trials = config.trial_budget and min(config.trial_budget, _MOST_TRIALS)
    share = _SHARE_ALONE if first.workers == 1 else _SHARE_AMONG_OTHERS
    timeout = first.timeout and max(0.1, share * first.until(first.deadline))
    return config.model_copy(update={"n_trials": trials, "timeout": timeout})
