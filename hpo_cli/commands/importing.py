"""`hpo import`: the history of a study that Optuna itself made."""

import math
import time
from contextlib import suppress
from datetime import datetime
from typing import Any

from hpo_cli.commands import lifecycle
from hpo_cli.commands.first_points import points_to_start_from, seeds_from
from hpo_cli.commands.plan import job_for, objective_for, without_running
from hpo_cli.config.address import Address
from hpo_cli.config.load import LoadedConfig
from hpo_cli.errors import InputError, counted
from hpo_cli.objectives.optuna_objective import end_with
from hpo_cli.search.mirror import StoredTrial, new_trial
from hpo_cli.search.trial import TrialRecord
from hpo_cli.storage.stock import StockStudy, read_stock_study
from hpo_cli.study.queue import enqueue
from hpo_cli.study.study import IMPORTED, Study, study_names

_ENDED = ("complete", "pruned", "failed")


def import_study(loaded: LoadedConfig, source: Address, name: str | None, notices: list[str]) -> str:
    """Says what was done. A trial that was imported before is not imported again."""
    config = loaded.config
    address = loaded.address
    stock = read_stock_study(source, name, config.name)
    objective = objective_for(without_running(config), address, notices)
    is_own = objective.space.is_open
    theirs = ["maximize" if higher else "minimize" for higher in stock.maximize]
    if is_own and theirs != list(config.direction):
        raise InputError(f"{stock.name!r} was to {' and '.join(theirs)}. Write the same here.", ("direction",))
    if not stock.best_first:
        raise InputError(f"{stock.name!r} has no complete trial, so there is nothing to go on from.")
    waiting = (trial.preset for trial in map(TrialRecord, stock.trials) if trial.state == "waiting")
    points = list(filter(None, waiting)) if is_own else seeds_from(stock, objective, notices)
    first_points = None if config.name in study_names(address) else points_to_start_from(objective, notices)
    job = job_for(objective, address, 1, time.time())
    with lifecycle.only_run(job), lifecycle.opened(job, first_points) as study:

        def add() -> int:
            count = _adopt(study, stock) if is_own else _list(study, stock)
            enqueue(study, points)
            return count

        added = f"Imported {counted(study.ledger.write(add), 'new trial')} of {stock.name!r} into {config.name!r}."
        if is_own:
            return f"{added} It has {counted(len(study.finished), 'finished trial')}, which count towards --trials."
        return f"{added} Their scores were measured in another way, so they are listed and never ranked."


def _new(stock: StockStudy, known: set[str | None]) -> dict[str, StoredTrial]:
    ended = (trial for trial in stock.trials if TrialRecord(trial).state in _ENDED)
    by_origin = {
        f"{stock.name}#{trial.number} {trial.datetime_start and trial.datetime_start.timestamp()}": trial
        for trial in ended
    }
    return {origin: trial for origin, trial in by_origin.items() if origin not in known}


def _adopt(study: Study, stock: StockStudy) -> int:
    """The same objective scored them, so they count as this study's own."""
    new = _new(stock, {trial.origin for trial in study.trials()})
    for origin, theirs in new.items():
        trial = TrialRecord(new_trial(study.trial_count, theirs.state))
        state = TrialRecord(theirs).state
        stored = trial.stored
        ended = theirs.datetime_complete or datetime.now()
        stored.params = theirs.params
        stored.distributions = theirs.distributions
        stored.intermediate_values = theirs.intermediate_values
        stored.system_attrs = {key: note for key, note in theirs.system_attrs.items() if key.startswith("constraints")}
        trial.fail("it failed in the study that it was imported from")
        if state != "failed":
            trial.own_attributes = theirs.user_attrs
            with suppress(ValueError):  # an infinitely good score stays a failure
                end_with(trial, theirs.values if state == "complete" else None, study)
        stored.datetime_start = theirs.datetime_start or ended
        stored.datetime_complete = ended
        trial.origin = origin
        trial.seconds = round((ended - stored.datetime_start).total_seconds(), 4)
        study.save(trial)
    return len(new)


def _list(study: Study, stock: StockStudy) -> int:
    new = _new(stock, {record["origin"] for record in study.imported})
    records: list[dict[str, Any]] = []
    for origin, theirs in new.items():
        has_score = TrialRecord(theirs).state == "complete" and math.isfinite(theirs.values[0])
        records.append(
            {"origin": origin, "params": theirs.params, "old_score": theirs.values[0] if has_score else None}
        )
    sign = -1 if stock.maximize[0] else 1
    records.sort(key=lambda old: math.inf if old["old_score"] is None else sign * old["old_score"])
    study.ledger.set(IMPORTED, study.imported + records)
    return len(new)
