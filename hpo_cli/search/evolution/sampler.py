"""Evolution as an Optuna sampler. A generation is a run of trial numbers, as long as the population is large."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from hpo_cli.config.strategies import EvolutionSampler
from hpo_cli.errors import InputError
from hpo_cli.search.evolution.classic import classic_child
from hpo_cli.search.evolution.genome import Genome
from hpo_cli.search.evolution.steady import Steady
from hpo_cli.search.individual import Individual
from hpo_cli.search.job import Job
from hpo_cli.search.pacing import trial_seconds
from hpo_cli.storage.study import POPULATION, Study

_FEWEST, _MOST = 8, 64
_STALE_GENERATIONS = 20
_TRIALS_PER_GENERATION_GIVEN = 20


def settle_population(job: Job, study: Study) -> int | None:
    """The population's size, if the study evolves. The first command to ask settles it."""
    config, options = job.config, job.config.sampler
    if not isinstance(options, EvolutionSampler):
        return None
    # Pruning about halves a trial's time. Generations and population should grow alike with the budget.
    in_time = config.timeout and 2 * job.workers * config.timeout / trial_seconds(job)
    trials = config.trial_budget or in_time
    fitting = round(1.2 * math.sqrt(trials)) if trials else _TRIALS_PER_GENERATION_GIVEN
    size: int = study.ledger.settle(POPULATION, options.population or min(_MOST, max(_FEWEST, fitting)))
    if options.population not in (None, size):
        message = f"the study's generations are of {size}. Write that, or give the config another name."
        raise InputError(message, ("sampler", "population"))
    return size


class Evolution(optuna.samplers.BaseSampler):
    """`breed` comes before a trial is made, since there may be no child yet. Optuna then asks for its values."""

    def __init__(self, study: Study, genome: Genome, options: EvolutionSampler, seed: int) -> None:
        self.size: int = study.ledger.get(POPULATION)
        self.is_classic = options.scheme == "classic"
        self._study = study
        self._genome = genome
        self._options = options
        self._seed = seed
        self._child: tuple[int, Individual | None] = (-1, None)

    @property
    def has_ended(self) -> bool:
        return len(self._study.ledger.trials) >= self.size * (self._options.generations or math.inf)

    @property
    def is_stale(self) -> bool:
        """Whether many generations in a row have brought no new individual."""
        latest = self._study.finished[-_STALE_GENERATIONS * self.size :]
        return bool(latest) and all("repeat_of" in trial.user_attrs for trial in latest)

    def breed(self, paced: Callable[[Individual], Individual]) -> Individual | None:
        number = len(self._study.ledger.trials)
        if self.is_classic:
            child = classic_child(self._study, self._genome, self._options, self.size, self._seed)
        else:
            steady = Steady(self._study, self._genome, self._options, self.size)
            child = steady.child(np.random.default_rng([self._seed, number]), paced)
        self._child = (number, child)
        return child

    def has_bred(self, number: int) -> bool:
        return self._child[0] == number and self._child[1] is not None

    def infer_relative_search_space(self, study: optuna.Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        return {}  # a child's values depend on conditions, which Optuna meets one at a time

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: optuna.Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        assert self._child[1] is not None
        return self._child[1].genes[param_name]
