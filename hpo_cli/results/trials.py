"""Trials, and the export of one, as plain data."""

from typing import Any

from optuna.trial import FrozenTrial, TrialState

from hpo_cli.errors import HpoError, InputError
from hpo_cli.families import family_named
from hpo_cli.storage.study import Study, candidate_of

STATE_NAMES = {
    TrialState.COMPLETE: "complete",
    TrialState.PRUNED: "pruned",
    TrialState.FAIL: "failed",
    TrialState.RUNNING: "running",
    TrialState.WAITING: "waiting",
}


def trial_record(study: Study, trial: FrozenTrial) -> dict[str, Any]:
    attrs = trial.user_attrs
    record = {
        "number": trial.number,
        "state": STATE_NAMES[trial.state],
        # A pruned trial's last report covers only some folds or rounds, and could pass for the best score.
        "score": trial.value if trial.state == TrialState.COMPLETE else None,
        "model": study.settings.family,
        "params": trial.params,
        "seconds": attrs.get("seconds"),
    }
    if "candidate" in attrs:
        record["rounds"] = candidate_of(trial).rounds
    if trial.state == TrialState.PRUNED:
        record |= {"pruned_at": trial.last_step, "partial_score": trial.value}
    return record | {
        key: attrs[key] for key in ("fold_scores", "also_report", "cut_short", "failure") if attrs.get(key)
    }


def trial_records(study: Study) -> list[dict[str, Any]]:
    return [trial_record(study, trial) for trial in study.ledger.trials]


def as_columns(records: list[dict[str, Any]]) -> dict[str, list[object]]:
    """The records side by side, with a column for each parameter and each other metric."""
    flat = [each | each.get("also_report", {}) | each["params"] for each in records]
    names = ["number", "state", "score", "model", "seconds", "rounds"]
    names += [name for key in ("also_report", "params") for each in records for name in each.get(key, ())]
    return {name: [row.get(name) for row in flat] for name in dict.fromkeys([*names, "failure"])}


def complete_trial(study: Study, number: int | None = None) -> FrozenTrial:
    """The trial of that number, or the best."""
    ranked, trials = study.ranked, study.ledger.trials
    if number is None:
        if not ranked:
            raise HpoError(f"The study {study.name!r} has no complete trial yet.")
        return ranked[0]
    if not 0 <= number < len(trials):
        raise InputError(f"There is no trial {number}. hpo trials lists those of {study.name!r}.")
    if "candidate" not in trials[number].user_attrs:
        state = STATE_NAMES[trials[number].state]
        raise InputError(f"Trial {number} is {state}, so it has no score or number of rounds. Choose a complete one.")
    return trials[number]


def export_record(study: Study, number: int | None = None) -> dict[str, Any]:
    trial, schema = complete_trial(study, number), study.schema
    candidate = candidate_of(trial)
    optional = {
        "classes": schema.target.labels,
        "threshold": trial.user_attrs["threshold"],
        "also_report": trial.user_attrs["also_report"],
    }
    return {
        "study": study.name,
        "trial": trial.number,
        "model": candidate.family,
        "metric": study.settings.metric,
        "score": trial.value,
        "params": family_named(candidate.family).export(candidate),
        "features": schema.features,
        **{key: value for key, value in optional.items() if value},
        "columns": schema.encoding(),
    }
