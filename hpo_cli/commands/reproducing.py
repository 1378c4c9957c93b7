"""Telling the user whether the same config would give this study again."""

from hpo_cli.study.departure import departure_of
from hpo_cli.study.job import Plan
from hpo_cli.study.study import Study


def describe_order(plan: Plan, study: Study | None, workers: int | None) -> str:
    """`workers` is None where other machines may add theirs."""
    config, lag = plan.config, (plan.objective.settings() if study is None else study.settings).lag
    if config.against_reproducing or lag is None:
        cause = config.against_reproducing or "an earlier release began the study"
        return f"Free-running, because {cause}: another run may give other trials."
    if study is not None and (departure := departure_of(study, config)):
        line = f"Not reproducible as a whole, because {departure}. For a study that is, run it under another name."
    else:
        line = f"Reproducible: seed {config.seed} gives the same trials on any number of workers"
        line += ", if your code is deterministic." if config.code else "."
    if workers is None or workers > lag.most:
        line += f" At most {lag.most} trials run at once. To keep more workers busy, write reproducible: false."
    return line
