"""Trials, and the export of one, as plain data."""

from typing import Any

from optuna.trial import FrozenTrial, TrialState

from hpo_cli.errors import HpoError, InputError
from hpo_cli.families import family_named
from hpo_cli.storage.study import Study, candidate_of, mask_in

STATE_NAMES = {
    TrialState.COMPLETE: "complete",
    TrialState.PRUNED: "pruned",
    TrialState.FAIL: "failed",
    TrialState.RUNNING: "running",
    TrialState.WAITING: "waiting",
}


def objectives_of(study: Study, trial: FrozenTrial) -> dict[str, float]:
    pairs = zip(study.settings.objectives, trial.values, strict=True)
    return {each.name: int(value) if each.name == "n_features" else value for each, value in pairs}


def trial_record(study: Study, trial: FrozenTrial) -> dict[str, Any]:
    attrs, is_complete = trial.user_attrs, trial.state == TrialState.COMPLETE
    record = {
        "number": trial.number,
        "state": STATE_NAMES[trial.state],
        # A pruned trial's last report covers only some folds or rounds, and could pass for the best score.
        "score": trial.values[0] if is_complete else None,
        "model": study.space.family_of(trial.params),
        "params": study.space.unpack(trial.params)[1],
        "seconds": attrs.get("seconds"),
    }
    if "candidate" in attrs and study.has_table:
        record["rounds"] = candidate_of(trial).rounds
    if is_complete and study.is_pareto:
        record["objectives"] = objectives_of(study, trial)
    if (mask := mask_in(trial)) is not None:
        record |= {"n_features": mask.count("1"), "features": study.schema.narrowed(mask).names}
    if trial.state == TrialState.PRUNED:
        record |= {"pruned_at": trial.last_step, "partial_score": trial.value}
    record |= {"repeat_of": attrs["repeat_of"]} if "repeat_of" in attrs else {}
    return record | {
        key: attrs[key] for key in ("fold_scores", "also_report", "cut_short", "failure") if attrs.get(key)
    }


def trial_records(study: Study) -> list[dict[str, Any]]:
    records, size = [trial_record(study, trial) for trial in study.ledger.trials], study.population
    return records if size is None else [each | {"generation": each["number"] // size} for each in records]


def as_columns(records: list[dict[str, Any]]) -> dict[str, list[object]]:
    """The records side by side, with a column for each parameter and each other metric."""
    names = ["number", "state", "score", "model", "seconds", "rounds"]
    names += [name for name in ("generation", "n_features") if any(name in each for each in records)]
    flat = [
        {f"params.{name}" if name in (*names, "failure") else name: value for name, value in each["params"].items()}
        for each in records
    ]
    scores = [each.get("objectives", {}) | each.get("also_report", {}) for each in records]
    names += [name for row in (*scores, *flat) for name in row]
    rows = [record | other | params for record, other, params in zip(records, scores, flat, strict=True)]
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys([*names, "failure"])}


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


def default_pick(study: Study) -> str:
    first, *others = (objective.name for objective in study.settings.objectives)
    return f"The default pick is the best {first}, and of equals the best {others[0]}. --trial N picks another."


def export_record(study: Study, number: int | None = None) -> dict[str, Any]:
    trial = complete_trial(study, number)
    candidate = candidate_of(trial)
    record = {
        "study": study.name,
        "trial": trial.number,
        "model": candidate.family,
        "metric": study.settings.metric,
        "score": trial.values[0],
        "params": exported_params(study, trial),
    }
    if not study.has_table:
        return record
    schema = study.schema.narrowed(candidate.mask)
    optional = {
        "classes": schema.target.labels,
        "threshold": trial.user_attrs["threshold"],
        "also_report": trial.user_attrs["also_report"],
    }
    record |= {"features": schema.features, **{key: value for key, value in optional.items() if value}}
    record["columns"] = schema.encoding()
    if candidate.scaling and (scaling := candidate.scaling.exported(schema.features, schema.exposure is not None)):
        record["scaling"] = scaling
    if findings := study.findings:
        record["findings"] = [finding.as_json() for finding in findings]
    if study.is_pareto:
        front = [{"trial": each.number} | objectives_of(study, each) for each in study.front]
        record |= {"objectives": objectives_of(study, trial), "pareto_front": front, "pick": default_pick(study)}
    return record


def exported_params(study: Study, trial: FrozenTrial) -> dict[str, Any]:
    candidate = candidate_of(trial)
    return family_named(candidate.family).export(candidate) if study.has_table else candidate.params
