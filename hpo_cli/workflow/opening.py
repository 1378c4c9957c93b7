"""Creating or opening the study that a plan describes, for a run or a worker."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock
from optuna.trial import TrialState

from hpo_cli.config.config import Config
from hpo_cli.config.space import Values
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.evaluation.evidence import evidence_of_folds
from hpo_cli.search.budget import is_out_of_patience
from hpo_cli.search.heartbeat import hosts_at_work, may_be_shared_with_another_host
from hpo_cli.search.job import Job, TableJob
from hpo_cli.search.queue import enqueue
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.study import BUDGET, STRATEGY, Study, create_study, in_state, open_study, store_table
from hpo_cli.workflow.identity import adopt, settings_of, strategy_of
from hpo_cli.workflow.plan import Plan

SQLITE_IS_LOCAL = (
    "SQLite's locks do not hold across machines, even on a shared disk, so trials could be lost. "
    "Use storage: postgresql://..., and move a study there with hpo copy."
)
# A run that was just killed may take a moment to let go.
_LOCK_SECONDS = 1


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(folder / ".lock", timeout=_LOCK_SECONDS).acquire()
    except filelock.Timeout:
        raise InputError(
            f"Another run is working on {folder}. Wait for it, stop it, or join it with hpo worker."
        ) from None
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}.", ("studies_dir",)) from None
    with lock:
        yield


def record_budget_and_strategy(ledger: Ledger, config: Config) -> None:
    """For a bare `hpo resume`, and for workers."""
    ledger.set(BUDGET, {"n_trials": config.n_trials, "timeout": config.timeout})
    ledger.set(STRATEGY, strategy_of(config))


def with_last_budget(config: Config, study: Study) -> Config:
    return config.model_copy(update=study.ledger.get(BUDGET))


@contextmanager
def opened(plan: Plan, job: Job, seeds: Sequence[Values] | None) -> Iterator[Study]:
    """`seeds` are the first trials of a study that is still to be created, and None if it exists."""

    def fill(ledger: Ledger) -> None:
        if isinstance(job, TableJob):
            store_table(ledger, job.table.schema, evidence_of_folds(job.table, job.folds))
        record_budget_and_strategy(ledger, plan.config)
        enqueue(ledger, [*plan.enqueued, *(seeds or ())])

    is_new = seeds is not None and create_study(job.address, plan.config.name, settings_of(plan), fill)
    with open_study(job.address, plan.config.name) as study:
        is_at_risk = job.address.path is not None and may_be_shared_with_another_host(study.ledger)
        if is_at_risk and (others := set(hosts_at_work(study.ledger).values()) - {socket.gethostname()}):
            raise InputError(f"{job.address} is in use on {listing(sorted(others))}. {SQLITE_IS_LOCAL}")
        if not is_new:
            adopt(study, plan)
        study.store_findings(plan.findings)
        yield study


def why_it_is_over(plan: Plan, study: Study) -> str | None:
    config, finished = plan.config, len(study.finished)
    ended = finished + len(in_state(study.ledger.trials, TrialState.FAIL))
    if is_out_of_patience(study, config):
        return "has run out of patience. Raise patience to go on"
    if plan.grid_size and ended >= plan.grid_size:
        return "has tried every point of its space"
    if config.trial_budget and finished >= config.trial_budget:
        return f"has its {counted(finished, 'trial')}. Raise --trials to go on"
    if config.generations and study.population and ended >= config.generations * study.population:
        return f"has its {counted(config.generations, 'generation')}. Raise sampler.generations to go on"
    return None
