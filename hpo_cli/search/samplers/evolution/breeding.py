"""Ordering trials by fitness, and breeding the next point from the fittest, under either scheme."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from hpo_cli.config.names import EvolutionOptions
from hpo_cli.search.history import History
from hpo_cli.search.ranking import estimated_scores, remembered, standard_error
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.samplers.evolution.genome import Genome
from hpo_cli.search.trial import Point, TrialRecord
from hpo_cli.space.joint import MODEL

_NUDGED_VALUES = 1.5  # in a child, on average: few enough that a gain is not cancelled by another change
_FLIP_CHANCE = 0.3  # most children keep their columns, so that their values are judged apart from them
_STRANGER_CHANCE = 0.08  # a random child now and then, so that the population does not close in on one place
# children of a family that trails, which would otherwise die out
_RIVAL_CHANCE = 0.25
_RIVAL_PARENTS = 4
# A child that has been seen is bred again. Late tries are random, and if those fail too the space is used up.
_BRED_TRIES = 30
_RANDOM_TRIES = 300
_MUTATION_RATE = 0.05  # the textbooks' usual chance for each gene


def _fittest_first(
    history: History, trials: Sequence[TrialRecord], doubting: Columns | None = None, with_proxy: bool = False
) -> list[TrialRecord]:
    """A pruned trial counts by its estimated score, and a failed one comes last. With several objectives, a trial is
    the fitter the fewer others beat it in all of them.

    With `doubting`, a mask that goes against belief must earn its place, since some always gain by luck."""
    if history.is_pareto:
        return _by_dominance(history, trials)
    scores = estimated_scores(history, with_proxy)
    noise = float(np.mean([standard_error(trial) for trial in history.ranked[:5]])) if history.ranked else 0.0

    def loss(trial: TrialRecord) -> float:
        if trial.number not in scores:
            return math.inf
        mask = trial.mask
        return history.sign * scores[trial.number] + (noise * doubting.doubt(mask) if doubting and mask else 0.0)

    return sorted(trials, key=loss)


def _by_dominance(history: History, trials: Sequence[TrialRecord]) -> list[TrialRecord]:
    complete = [trial for trial in trials if trial.state == "complete"]
    losses = np.array([history.losses_of(trial) for trial in complete])
    beaten = {
        trial.number: int(((losses <= row).all(axis=1) & (losses < row).any(axis=1)).sum())
        for trial, row in zip(complete, losses, strict=True)
    }
    # Among equals, the order must favour no end of the front, and no age.
    lots = np.random.default_rng(trials[-1].number if trials else 0).random(len(trials))
    return [
        trials[at]
        for at in sorted(range(len(trials)), key=lambda at: (beaten.get(trials[at].number, math.inf), lots[at]))
    ]


def _tournament(population: Sequence[TrialRecord], size: int, rng: np.random.Generator) -> Point:
    """The fittest of some entrants, drawn with replacement from a population that is in order of fitness."""
    return population[int(rng.integers(len(population), size=size).min())].point


def classic_child(history: History, genome: Genome, options: EvolutionOptions, size: int, seed: int) -> Point | None:
    """The textbook scheme: a random start, and then whole generations. None until the one before has ended."""
    trials = history.trials()
    elite = options.elitism or 0
    generation, place = divmod(len(trials), size)
    if generation == 0:
        return genome.random(np.random.default_rng([seed, generation, place]))
    parents = trials[(generation - 1) * size : generation * size]
    if any(trial.state in ("running", "waiting") for trial in parents):
        return None
    # Under another sampler, companions may have had some places of that generation.
    population = _fittest_first(history, [trial for trial in parents if trial.track is None])
    if not population:
        return genome.random(np.random.default_rng([seed, generation, place]))
    if place < min(elite, len(population)):
        return population[place].point
    # Two children in a row come from one pair, which both find again from the same seed.
    pair, sibling = divmod(place - min(elite, len(population)), 2)
    rng = np.random.default_rng([seed, generation, pair])
    one, other = (_tournament(population, options.tournament_size, rng) for _ in range(2))
    child = genome.crossed(one, other, options.crossover_rate, rng)[sibling]
    rng = rng.spawn(2)[sibling]
    rate = _MUTATION_RATE if options.mutation_rate is None else options.mutation_rate
    return genome.repaired(genome.flipped(genome.redrawn(child, rate, rng), rate, rng), rng)


class Steady:
    """The default scheme: each child is bred from the fittest trials so far, so no worker waits for another."""

    def __init__(
        self, history: History, genome: Genome, options: EvolutionOptions, size: int, has_openings: bool
    ) -> None:
        self._has_openings = has_openings
        self._history = history
        self._genome = genome
        self._options = options
        self._size = size

    def child(self, rng: np.random.Generator, affordable: Callable[[Point], Point]) -> Point | None:
        """A point that no trial has had, if one can be found."""
        history = self._history
        genome = self._genome
        trials = self._history.trials()
        candidates = [trial for trial in history.finished if trial.track is None]
        if history.is_pareto:
            numbers = set(remembered(history, history.trial_count))
            candidates = [trial for trial in candidates if trial.number in numbers]
        ranking = _fittest_first(history, candidates, genome.columns, with_proxy=True)
        # Without openings to start from, the first generation is all random.
        can_breed = len(ranking) >= 2 and (self._has_openings or len(trials) >= self._size)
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
        genome = self._genome
        options = self._options
        population = self._population(ranking)
        one, other = (_tournament(population, options.tournament_size, rng) for _ in range(2))
        child = genome.crossed(one, other, options.crossover_rate, rng)[0]
        if (rate := options.mutation_rate) is not None:
            return genome.flipped(genome.nudged(child, rate, rng), rate, rng)
        child = genome.nudged(child, _NUDGED_VALUES / max(2, len(genome.mutable_in(child))), rng)
        is_of_size = "n_features" in (objective.name for objective in self._history.criteria)
        if is_of_size and child.mask and rng.random() < _FLIP_CHANCE:  # the front needs masks without good columns too
            return genome.flipped(child, 1 / len(child.mask), rng)
        return genome.flipped_once(child, rng) if rng.random() < _FLIP_CHANCE else child

    def _offspring(self, ranking: list[TrialRecord], rng: np.random.Generator) -> Point:
        """Mostly a child of the fittest. Other families and strangers get a fit point's columns, so that one which
        lost early can come back, and so that an ensemble has more than one kind of model to choose from."""
        genome = self._genome
        size = self._options.tournament_size
        lot = rng.random()
        families = list(dict.fromkeys(genome.space.family_of(trial.params) for trial in ranking))
        if lot < _STRANGER_CHANCE:
            child = genome.random(rng)
        elif lot < _STRANGER_CHANCE + _RIVAL_CHANCE and len(families) > 1:
            rival = families[int(rng.integers(1, len(families), size=size).min())]
            child = self._bred([trial for trial in ranking if trial.params[MODEL] == rival][:_RIVAL_PARENTS], rng)
        else:
            return self._bred(ranking, rng)
        return replace(child, mask=_tournament(self._population(ranking), size, rng).mask)
