"""The default scheme: each child is bred from the fittest trials so far, so no worker waits for another."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hpo_cli.config.names import EvolutionOptions
from hpo_cli.samplers.evolution.genome import Genome
from hpo_cli.samplers.evolution.selection import fittest_first, tournament
from hpo_cli.space.joint import MODEL
from hpo_cli.study.ranking import remembered
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study

_NUDGED_VALUES = 1.5  # in a child, on average: few enough that a gain is not cancelled by another change
_FLIP_CHANCE = 0.3  # most children keep their columns, so that their values are judged apart from them
_STRANGER_CHANCE = 0.08  # a random child now and then, so that the population does not close in on one place
_RIVAL_CHANCE, _RIVAL_PARENTS = 0.25, 4  # children of a family that trails, which would otherwise die out
# A child that has been seen is bred again. Late tries are random, and if those fail too the space is used up.
_BRED_TRIES, _RANDOM_TRIES = 30, 300


class Steady:
    def __init__(self, study: Study, genome: Genome, options: EvolutionOptions, size: int) -> None:
        self._study = study
        self._genome = genome
        self._options = options
        self._size = size

    def child(self, rng: np.random.Generator, affordable: Callable[[Point], Point]) -> Point | None:
        """A point that no trial has had, if one can be found."""
        study, genome, trials = self._study, self._genome, self._study.trials()
        candidates = study.finished
        if study.is_pareto:
            numbers = set(remembered(study))
            candidates = [trial for trial in candidates if trial.number in numbers]
        ranking = fittest_first(study, candidates, genome.columns, with_proxy=True)
        # A table's first generation starts from openings, and a function's is all random.
        can_breed = len(ranking) >= 2 and (study.has_table or len(trials) >= self._size)
        for attempt in range(_BRED_TRIES + _RANDOM_TRIES):
            if can_breed and attempt < _BRED_TRIES:
                child = self._offspring(ranking, rng)
            else:
                child = genome.flipped(genome.random(rng), 0.5 if can_breed else 0.0, rng)
            child = affordable(genome.repaired(child, rng))
            if not any(trial.has(child) for trial in trials):
                return child
        return None

    def _population(self, ranking: list[TrialRecord]) -> list[TrialRecord]:
        """The elite, and the youngest of the rest."""
        elite = self._size if self._options.elitism is None else self._options.elitism
        young = sorted((trial.number for trial in ranking[elite:]), reverse=True)[: self._size - elite]
        return ranking[:elite] + [trial for trial in ranking[elite:] if trial.number in young]

    def _bred(self, ranking: list[TrialRecord], rng: np.random.Generator) -> Point:
        genome, options, population = self._genome, self._options, self._population(ranking)
        one, other = (tournament(population, options.tournament_size, rng) for _ in range(2))
        child = genome.crossed(one, other, options.crossover_rate, rng)[0]
        if (rate := options.mutation_rate) is not None:
            return genome.flipped(genome.nudged(child, rate, rng), rate, rng)
        child = genome.nudged(child, _NUDGED_VALUES / max(2, len(genome.mutable_in(child))), rng)
        is_of_size = "n_features" in (objective.name for objective in self._study.settings.objectives)
        if is_of_size and child.mask and rng.random() < _FLIP_CHANCE:  # the front needs masks without good columns too
            return genome.flipped(child, 1 / len(child.mask), rng)
        return genome.flipped_once(child, rng) if rng.random() < _FLIP_CHANCE else child

    def _offspring(self, ranking: list[TrialRecord], rng: np.random.Generator) -> Point:
        """Mostly a child of the fittest. Other families and strangers get a fit point's columns, so that one which
        lost early can come back, and so that an ensemble has more than one kind of model to choose from."""
        genome, size, lot = self._genome, self._options.tournament_size, rng.random()
        families = list(dict.fromkeys(genome.space.family_of(trial.params) for trial in ranking))
        if lot < _STRANGER_CHANCE:
            child = genome.random(rng)
        elif lot < _STRANGER_CHANCE + _RIVAL_CHANCE and len(families) > 1:
            rival = families[int(rng.integers(1, len(families), size=size).min())]
            child = self._bred([trial for trial in ranking if trial.params[MODEL] == rival][:_RIVAL_PARENTS], rng)
        else:
            return self._bred(ranking, rng)
        return replace(child, mask=tournament(self._population(ranking), size, rng).mask)
