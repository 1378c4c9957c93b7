"""Trials, and the export of one, as plain data."""

from dataclasses import asdict
from typing import Any

from hpo_cli.candidate import Candidate
from hpo_cli.errors import HpoError, InputError
from hpo_cli.families import vocabulary_of
from hpo_cli.results.subject import subject_of
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.masks import size_of
from hpo_cli.study.study import Study


def objectives_of(study: Study, trial: TrialRecord) -> dict[str, float]:
    pairs = zip(study.settings.objectives, trial.scores, strict=True)
    return {goal.name: int(value) if goal.name == "n_features" else value for goal, value in pairs}


def describe_trial(study: Study, trial: TrialRecord) -> dict[str, Any]:
    record: dict[str, Any] = {
        "number": trial.number,
        "state": trial.state,
        # A pruned trial's last report covers only some folds or rounds, and could pass for the best score.
        "score": trial.score if trial.state == "complete" else None,
        "model": study.family_of(trial),
        "params": study.space_of(trial.track).unpack(trial.real_params)[1],
        "seconds": trial.seconds,
    }
    record |= subject_of(study).details(trial)
    if trial.state == "complete" and study.is_pareto:
        record["objectives"] = objectives_of(study, trial)
    if trial.mask is not None:
        record |= {"n_features": size_of(trial.mask), "features": study.schema.narrowed(trial.mask).names}
    if trial.state == "pruned":
        record |= {"pruned_at": trial.last_step, "partial_score": trial.score if trial.scores else None}
    if trial.track is not None:
        record["companion"] = trial.track
    if study.space.is_open:
        record |= {"user_attrs": trial.own_attributes} | ({} if trial.is_feasible else {"feasible": False})
    if trial.fidelity is not None:
        record["sample"] = asdict(trial.fidelity)
    if trial.repeat_of is not None:
        record["repeat_of"] = trial.repeat_of
    optional = {
        "fold_scores": trial.fold_scores,
        "also_report": study.other_scores_of(trial),
        "cut_short": trial.cut_short,
    }
    return record | {key: value for key, value in (optional | {"failure": trial.failure}).items() if value}


def describe_trials(study: Study) -> list[dict[str, Any]]:
    records = [describe_trial(study, trial) for trial in study.trials()]
    size = study.population
    records = records if size is None else [trial | {"generation": trial["number"] // size} for trial in records]
    unranked = {"number": None, "state": "imported", "score": None, "model": None, "seconds": None}
    return records + [unranked | {"params": old["params"], "old_score": old["old_score"]} for old in study.imported]


def as_columns(records: list[dict[str, Any]]) -> dict[str, list[object]]:
    """The records side by side, with a column for each parameter and each other metric."""
    names = ["number", "state", "score", "model", "seconds", "rounds"]
    names += [
        name
        for name in ("companion", "generation", "n_features", "old_score", "feasible")
        if any(name in trial for trial in records)
    ]
    flat = [
        {f"params.{name}" if name in (*names, "failure") else name: value for name, value in trial["params"].items()}
        for trial in records
    ]
    flat = [
        params | {f"user_attrs.{name}": value for name, value in trial.get("user_attrs", {}).items()}
        for params, trial in zip(flat, records, strict=True)
    ]
    scores = [trial.get("objectives", {}) | trial.get("also_report", {}) for trial in records]
    names += [name for row in (*scores, *flat) for name in row]
    rows = [record | other | params for record, other, params in zip(records, scores, flat, strict=True)]
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys([*names, "failure"])}


def numbered_trial(study: Study, number: int) -> TrialRecord:
    if not 0 <= number < study.trial_count:
        raise InputError(f"There is no trial {number}. hpo trials lists those of {study.name!r}.")
    return study.trial(number)


def complete_trial(study: Study, number: int | None = None) -> TrialRecord:
    """Gives the complete trial of that number or, without a number, the best trial."""
    if number is None:
        if not study.ranked:
            raise HpoError(f"The study {study.name!r} has no complete trial yet.")
        return study.ranked[0]
    trial = numbered_trial(study, number)
    if trial.recipe is None:
        raise InputError(
            f"Trial {number} is {trial.state}, so it has no score or number of rounds. Choose a complete one."
        )
    return trial


def default_pick(study: Study) -> str:
    first, *others = (objective.name for objective in study.settings.objectives)
    return f"The default pick is the best {first}, and of equals the best {others[0]}. --trial N picks another."


def export_record(study: Study, number: int | None = None) -> dict[str, Any]:
    trial = complete_trial(study, number)
    if trial.track is not None:
        fix = f"hpo fit --trial {trial.number} saves its model."
        raise InputError(f"Trial {trial.number} is a companion, which its parameters alone do not describe. {fix}")
    record = {
        "study": study.name,
        "trial": trial.number,
        "model": study.family_of(trial),
        "metric": study.settings.metric,
        "score": trial.score,
        "params": exported_params(trial),
    }
    if study.space.is_open:
        record["user_attrs"] = trial.own_attributes
    if study.is_pareto:
        front = [{"trial": trial.number} | objectives_of(study, trial) for trial in study.front]
        record |= {"objectives": objectives_of(study, trial), "pareto_front": front, "pick": default_pick(study)}
    return record | subject_of(study).exported(study, trial)


def exported_params(trial: TrialRecord) -> dict[str, Any]:
    candidate = Candidate.from_stored(trial.recipe)
    return vocabulary_of(candidate.family).export(candidate)
