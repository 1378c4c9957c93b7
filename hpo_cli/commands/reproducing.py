"""Telling the user whether the same config would give this study again."""

from hpo_cli.objectives.base import Objective
from hpo_cli.study.departure import departure_of
from hpo_cli.study.study import Study


def describe_order(objective: Objective, study: Study | None, workers: int | None) -> str:
    """A line on whether the trials are reproducible. `workers` is None where other machines may add theirs."""
    config = objective.config
    if cause := config.against_reproducing:
        return f"Free-running, because {cause}: another run may give other trials."
    if study is not None and (departure := departure_of(study, config)):
        line = f"Not reproducible as a whole, because {departure}. For a study that is, run it under another name."
    else:
        condition = objective.wording.reproducible
        line = f"Reproducible: seed {config.seed} gives the same trials on any number of workers{condition}."
    most = objective.lag.most
    if workers is None or workers > most:
        line += f" At most {most} trials run at once. To keep more workers busy, write reproducible: false."
    return line
