"""Creating, opening, setting aside and copying a study, safely beside other commands."""

import itertools
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import filelock

from hpo_cli.commands.first_points import best_points_of
from hpo_cli.config.address import Address
from hpo_cli.config.config import Config
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.files import write_text
from hpo_cli.objectives.base import Job, Objective
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.parameters import Values
from hpo_cli.study.departure import changes_strategy
from hpo_cli.study.identity import adopt, strategy_of
from hpo_cli.study.queue import enqueue, recover, tries
from hpo_cli.study.study import (
    BUDGET,
    CHANGED_STRATEGY,
    DECISION,
    POPULATION,
    SHELVES,
    STRATEGY,
    Study,
    create_study,
    open_study,
    study_names,
)
from hpo_cli.workers.heartbeat import BEATS, dismiss, hosts_at_work, may_be_shared_with_another_host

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


def record_free_settings(study: Study, config: Config) -> None:
    """Stores the settings that a run may change, for a bare `hpo resume`, for workers and for the results."""
    ledger = study.ledger
    if changes_strategy(study, config):
        ledger.set(CHANGED_STRATEGY, True)
    ledger.set(BUDGET, {"n_trials": config.n_trials, "timeout": config.timeout})
    ledger.set(STRATEGY, strategy_of(config))
    ledger.set(DECISION, asdict(config.decision))


def settle_population(job: Job, study: Study, notices: list[str]) -> None:
    """The first command to ask settles the size of an evolution's generations."""
    if (fitting := job.objective.sampler.population(job.terms(study))) is None:
        return
    size = study.ledger.settle(POPULATION, fitting)
    if getattr(job.config.sampler, "population", None) not in (None, size):
        message = f"the study's generations are of {size}. Write that, or give the config another name."
        raise InputError(message, ("sampler", "population"))
    notices.append(f"A generation is {counted(size, 'trial')}.")


def with_last_budget(config: Config, study: Study) -> Config:
    return config.model_copy(update=study.ledger.get(BUDGET))


@contextmanager
def opened(job: Job, first_points: Sequence[Values] | None) -> Iterator[Study]:
    """Opens the job's study. With `first_points`, it is created first, and tries those before any others."""

    def fill(study: Study) -> None:
        job.objective.store(study)
        record_free_settings(study, job.config)
        enqueue(study, [*job.objective.enqueued, *(first_points or ())])

    settings = job.objective.settings()
    is_new = first_points is not None and create_study(job.address, job.config.name, settings, fill)
    with open_study(job.address, job.config.name) as study:
        is_at_risk = job.address.path is not None and may_be_shared_with_another_host(study.ledger)
        if is_at_risk and (others := set(hosts_at_work(study.ledger).values()) - {socket.gethostname()}):
            raise InputError(f"{job.address} is in use on {listing(sorted(others))}. {SQLITE_IS_LOCAL}")
        if not is_new:
            adopt(study, settings)
        study.store_findings(job.objective.findings)
        yield study


@contextmanager
def only_run(job: Job) -> Iterator[None]:
    """Only one command at a time writes a study's folder."""
    folder = job.config.folder
    if (folder / "best.json").exists() and folder.name not in study_names(job.address):
        fix = "Move the study there with hpo copy, use another name, or move that folder away."
        raise InputError(f"{folder} holds the results of a study that is not in {job.address}. {fix}")
    with locked(folder):
        yield


def take_over_from_the_last_run(job: Job, study: Study, notices: list[str]) -> None:
    """The folder's lock dies with its holder, so the last run is gone, and its trials need not wait out a silence."""
    path = job.config.folder / ".token"
    token = path.read_text(encoding="utf-8") if path.exists() else ""
    # With a server, this folder may be a copy of one in which a run goes on.
    is_in_doubt = job.address.path is None and study.ledger.get(BEATS + token) is not None
    if not is_in_doubt or token not in hosts_at_work(study.ledger):
        recover(study, token, "the whole run was killed, perhaps for want of memory")
        dismiss(study, token)
    write_text(path, job.token)
    if stuck := [trial.number for trial in study.trials("waiting") if trial.interruptions >= tries(was_killed=True)]:
        notices.append(
            f"Runs keep being killed during trial {listing(stuck)}. If that is for want of memory, use fewer workers, "
            "or write reproducible: false, under which such a trial fails in the end."
        )


def set_aside(objective: Objective, address: Address, notices: list[str]) -> list[Values]:
    """For --restart: renames the config's study and its folder. Gives those of its best trials that fit its space."""
    config = objective.config
    taken = study_names(address)
    names = (f"{config.name}-{number}" for number in itertools.count(1))
    name = next(free for free in names if free not in taken and not (config.studies_dir / free).exists())
    with locked(config.folder), open_study(address, config.name) as study:
        if hosts := set(hosts_at_work(study.ledger).values()):
            raise InputError(f"The study is running on {listing(sorted(hosts))}. Stop it before you restart it.")
    # The folder goes first: a study in a folder of another name still opens by that folder.
    folder = config.folder.rename(config.studies_dir / name)
    if address.path is not None and address.path.resolve().is_relative_to(config.folder.resolve()):
        address = replace(address, path=folder / address.path.resolve().relative_to(config.folder.resolve()))
    with open_study(address, config.name) as study:
        study.rename(name)
        notices.append(f"The earlier study is kept as {name!r}, in {folder}.")
        return best_points_of(study, objective, notices)


def copy_study(study: Study, target: Address) -> None:
    """Copies a study in one transaction, so the copy is whole or absent. The original stays as it is."""
    source = study.ledger
    if hosts := set(hosts_at_work(source).values()):
        raise InputError(f"The study is running on {listing(sorted(hosts))}. Stop it, or a copy would miss trials.")
    values, shelves = source.read(lambda: (source.under(""), {shelf: source.arrays(shelf) for shelf in SHELVES}))

    def fill(copy: Study) -> None:
        for key, value in values.items():
            if not key.startswith(BEATS):
                copy.ledger.set(key, value)
        for shelf, arrays in shelves.items():
            copy.ledger.store_arrays(shelf, arrays)
        for trial in map(TrialRecord.copy, study.trials()):
            if trial.state == "running":  # its worker is dead
                trial.put_back()
            copy.save(trial)

    if not create_study(target, study.name, study.settings, fill):
        raise InputError(f"{target} has a study {study.name!r} already, which is left as it is.")
