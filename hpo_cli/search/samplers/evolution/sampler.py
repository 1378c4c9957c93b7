"""Evolution as a sampler. A generation is a run of trial numbers, as long as the population is large."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from hpo_cli.config.names import EvolutionOptions, Options
from hpo_cli.search.history import History
from hpo_cli.search.samplers.base import NoTrial, Sampler
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.samplers.evolution.breeding import Steady, classic_child
from hpo_cli.search.samplers.evolution.genome import Genome
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import Point

# A smaller population has too little to cross, and a larger one too few generations.
_FEWEST = 8
_MOST = 64
_STALE_GENERATIONS = 20  # in a row with nothing new: by then, mutation is not going to find anything
_TRIALS_PER_GENERATION_GIVEN = 20  # where the config has `generations` and no other budget


class Evolution(Sampler):
    may_repeat = True

    def __init__(self, terms: Terms, columns: Columns | None = None) -> None:
        super().__init__(terms, columns)
        assert terms.population is not None
        self._options = cast(EvolutionOptions, terms.sampler)
        self._size = terms.population
        self._is_steady = self._options.scheme == "steady"
        self.follows_openings = self._is_steady

    @classmethod
    def screens_columns(cls, options: Options) -> bool:
        return cast(EvolutionOptions, options).scheme == "steady"

    @classmethod
    def population(cls, terms: Terms) -> int:
        budget = terms.budget
        # Pruning about halves a trial's time. Generations and population should grow alike with the budget.
        trials = budget.trials or (budget.timeout and 2 * budget.workers * budget.timeout / budget.trial_seconds)
        fitting = round(1.2 * math.sqrt(trials)) if trials else _TRIALS_PER_GENERATION_GIVEN
        return cast(EvolutionOptions, terms.sampler).population or min(_MOST, max(_FEWEST, fitting))

    def generation_start(self, number: int, whole: History) -> int:
        return 0 if self._is_steady else number - number % self._size

    def is_exhausted(self, history: History) -> bool:
        # Trials that were put off for want of time keep their places in their generations.
        if history.trial_count >= (self.terms.trials_of_all_generations or math.inf):
            return True
        if self.terms.most_trials is not None:
            return False
        # Repeats cost no time, so a timeout alone would be filled with thousands.
        latest = history.finished[-_STALE_GENERATIONS * self._size :]
        return bool(latest) and all(trial.repeat_of is not None for trial in latest)

    def suggest(self, history: History, affordable: Callable[[Point], Point]) -> Point | NoTrial:
        genome = Genome(history.space, self.columns)
        if not self._is_steady:
            child = classic_child(history, genome, self._options, self._size, self.terms.seed)
            return child or (NoTrial.YET if history.trials("running") else NoTrial.LEFT)
        steady = Steady(history, genome, self._options, self._size, has_openings=bool(self.terms.guide.families()))
        return steady.child(np.random.default_rng([self.terms.seed, history.trial_count]), affordable) or NoTrial.LEFT
