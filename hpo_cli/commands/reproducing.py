"""Telling the user whether the same config would give this study again."""

from hpo_cli.config.config import Config
from hpo_cli.study.identity import strategy_of
from hpo_cli.study.job import Plan
from hpo_cli.study.study import CHANGED_STRATEGY, STRATEGY, Study


def describe_order(plan: Plan, study: Study | None, workers: int | None) -> str:
    """`workers` is None where other machines may add theirs."""
    config, lag = plan.config, (plan.objective.settings() if study is None else study.settings).lag
    if config.against_reproducing or lag is None:
        cause = config.against_reproducing or "an earlier release began the study"
        return f"Free-running, because {cause}: another run may give other trials."
    if study is not None and (departure := _departure(config, study)):
        line = f"Not reproducible as a whole, because {departure}."
    else:
        line = f"Reproducible: seed {config.seed} gives the same trials on any number of workers"
        line += ", if your code is deterministic." if config.code else "."
    if workers is None or workers > lag.most:
        line += f" At most {lag.most} trials run at once. To keep more workers busy, write reproducible: false."
    return line


def _departure(config: Config, study: Study) -> str | None:
    begun = [trial for trial in study.trials() if trial.owner]
    if any(trial.seen is None or trial.cut_short for trial in begun):
        return "some trials ran freely"
    if any(trial.kills and trial.seconds is None for trial in study.trials("failed")):
        return "a trial failed after its workers were killed"
    has_changed = study.ledger.get(CHANGED_STRATEGY) or (begun and study.ledger.get(STRATEGY) != strategy_of(config))
    return "its sampler or pruner has changed" if has_changed else None
