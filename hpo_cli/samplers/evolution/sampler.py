"""Evolution as a sampler. A generation is a run of trial numbers, as long as the population is large."""

import math
from typing import cast

import numpy as np

from hpo_cli.config.names import EvolutionOptions
from hpo_cli.errors import InputError, counted
from hpo_cli.samplers.auto import Informed
from hpo_cli.samplers.base import NoTrial
from hpo_cli.samplers.evolution.breeding import Steady, classic_child
from hpo_cli.samplers.evolution.genome import Genome
from hpo_cli.samplers.rate_floor import trial_seconds
from hpo_cli.study.job import Job
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.study import POPULATION, Study

_FEWEST, _MOST = 8, 64  # a smaller population has too little to cross, and a larger one too few generations
_STALE_GENERATIONS = 20  # in a row with nothing new: by then, mutation is not going to find anything
_TRIALS_PER_GENERATION_GIVEN = 20  # where the config has `generations` and no other budget


class Evolution(Informed):
    may_repeat = True

    def __init__(self, job: Job, study: Study) -> None:
        self._options = cast(EvolutionOptions, job.config.sampler)
        self._is_steady = self.screens_columns = self._options.scheme == "steady"
        super().__init__(job, study, is_informed=self._is_steady)
        self._size: int = study.ledger.get(POPULATION)
        self._genome = Genome(study.space, self.columns)

    @classmethod
    def prepare(cls, job: Job, study: Study, notices: list[str]) -> None:
        """The first command to ask settles the population's size."""
        config, wanted = job.config, cast(EvolutionOptions, job.config.sampler).population
        # Pruning about halves a trial's time. Generations and population should grow alike with the budget.
        trials = config.trial_budget or (config.timeout and 2 * job.workers * config.timeout / trial_seconds(job))
        fitting = round(1.2 * math.sqrt(trials)) if trials else _TRIALS_PER_GENERATION_GIVEN
        size = study.ledger.settle(POPULATION, wanted or min(_MOST, max(_FEWEST, fitting)))
        if wanted not in (None, size):
            message = f"the study's generations are of {size}. Write that, or give the config another name."
            raise InputError(message, ("sampler", "population"))
        notices.append(f"A generation is {counted(size, 'trial')}.")

    def generation_start(self, number: int, whole: Study) -> int:
        return 0 if self._is_steady else number - number % self._size

    def propose(self, seconds_left: float) -> TrialRecord | NoTrial:
        study, options, seed = self.study, self._options, self.job.config.seed
        # Trials that were put off for want of time keep their places in their generations.
        if study.trial_count >= self._size * (options.generations or math.inf) or self._is_stale():
            return NoTrial.LEFT
        if advised := self.advised(seconds_left):
            return advised
        if self._is_steady:
            rng = np.random.default_rng([seed, study.trial_count])
            child = Steady(study, self._genome, options, self._size).child(rng, self.affordable)
        else:
            child = classic_child(study, self._genome, options, self._size, seed)
        if child is None:
            return NoTrial.YET if study.trials("running") and not self._is_steady else NoTrial.LEFT
        return self.trial_at(child)

    def _is_stale(self) -> bool:
        """Repeats cost no time, so a timeout alone would be filled with thousands."""
        if self.job.config.trial_budget or self._options.generations:
            return False
        latest = self.study.finished[-_STALE_GENERATIONS * self._size :]
        return bool(latest) and all(trial.repeat_of is not None for trial in latest)
