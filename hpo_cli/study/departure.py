"""Whether a stored study has the trials that its config would give again."""

from hpo_cli.study.study import CHANGED_STRATEGY, Study

CHANGED = "its sampler or pruner has changed"


def departure_of(study: Study) -> str | None:
    """Why it has not."""
    if any(trial.owner and (trial.seen is None or trial.cut_short) for trial in study.trials()):
        return "some trials ran freely"
    if any(not trial.owner for trial in study.trials("complete", "pruned")):
        return "some trials come from Optuna"
    if any(trial.kills and trial.seconds is None for trial in study.trials("failed")):
        return "a trial failed after its workers were killed"
    return CHANGED if study.ledger.get(CHANGED_STRATEGY) else None
