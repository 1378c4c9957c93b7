"""How many trials a study draws at once, and whether the same config would give it again."""

import math

from hpo_cli.objectives.base import Objective
from hpo_cli.search.lag import Lag
from hpo_cli.study.departure import changes_parallelism, departure_of
from hpo_cli.study.study import CHANGED_PARALLELISM, PARALLELISM, Study
from hpo_cli.workers.resources import worker_count

# Here, `workers` is None where other machines may add theirs.


def _parallelism(objective: Objective, study: Study | None, workers: int | None) -> int | None:
    config = objective.config
    if workers is not None and workers == config.trial_budget:  # a short first run must not hold later ones back
        workers = worker_count(config.model_copy(update={"n_trials": None, "timeout": math.inf}), [])
    stored = None if study is None else study.parallelism
    return config.parallelism or stored or objective.usual_parallelism(workers)


def settle_parallelism(objective: Objective, study: Study, workers: int | None) -> None:
    """The first command settles it, and a config that names one changes it."""

    def settle() -> None:
        parallelism = _parallelism(objective, study, workers)
        if changes_parallelism(study, parallelism):
            study.ledger.set(CHANGED_PARALLELISM, True)
        study.ledger.set(PARALLELISM, parallelism)

    study.ledger.write(settle)


def describe_order(objective: Objective, study: Study | None, workers: int | None) -> str:
    """A line on whether the trials are reproducible."""
    config = objective.config
    if cause := config.against_reproducing:
        return f"Free-running, because {cause}: another run may give other trials."
    lag = Lag(_parallelism(objective, study, workers))
    if study is not None and (departure := departure_of(study, config)):
        line = f"Not reproducible as a whole, because {departure}."
    else:
        terms = f" with parallelism {lag.parallelism}" if lag.parallelism else ""
        condition = objective.wording.reproducible
        line = f"Reproducible: seed {config.seed}{terms} gives the same trials on any number of workers{condition}."
    if workers is None or workers > lag.most:
        line += f" Trials run {lag.most} at a time at most. To keep more workers busy, raise parallelism."
    return line
