"""Whether a stored study has the trials that its config would give again."""

from hpo_cli.config.config import Config
from hpo_cli.study.identity import IN_OPTUNA, strategy_of
from hpo_cli.study.study import CHANGED_PARALLELISM, CHANGED_STRATEGY, STRATEGY, Study


def changes_strategy(study: Study, config: Config) -> bool:
    """Whether trials have run under another sampler or pruner than the config's."""
    return any(trial.owner for trial in study.trials()) and study.ledger.get(STRATEGY) != strategy_of(config)


def changes_parallelism(study: Study, parallelism: int | None) -> bool:
    """Whether trials have run under another lag."""
    return any(trial.owner for trial in study.trials()) and study.parallelism != parallelism


def departure_of(study: Study, config: Config | None = None) -> str | None:
    """Why the study does not have those trials, or would not after a run of `config`. None if it does."""
    if IN_OPTUNA in study.settings.identity:
        return "that depends on the script's own seeds, and on having at most one worker"
    if any(trial.origin or trial.seconds is None for trial in study.trials("complete", "pruned")):
        return "some trials come from Optuna"
    begun = (trial for trial in study.trials() if trial.origin is None and (trial.owner or trial.seconds is not None))
    if any(trial.seen is None or trial.cut_short for trial in begun):
        return "some trials ran freely"
    if any(trial.kills and trial.seconds is None for trial in study.trials("failed")):
        return "a trial failed after its workers were killed"
    if any(trial.timed_out for trial in study.trials("failed")):
        return "a trial ran out of time"
    has_changed = study.ledger.get(CHANGED_STRATEGY) or (config is not None and changes_strategy(study, config))
    if has_changed:
        return "its sampler or pruner has changed"
    will_change = config is not None and changes_parallelism(study, config.parallelism or study.parallelism)
    return "its parallelism has changed" if will_change or study.ledger.get(CHANGED_PARALLELISM) else None
