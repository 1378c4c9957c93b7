"""The textbook scheme: a random start, and then whole generations, each bred from the one before."""

import numpy as np

from hpo_cli.config.names import EvolutionOptions
from hpo_cli.samplers.evolution.genome import Genome
from hpo_cli.samplers.evolution.selection import fittest_first, tournament
from hpo_cli.study.record import Point
from hpo_cli.study.study import Study

_MUTATION_RATE = 0.05  # the textbooks' usual chance for each gene


def classic_child(study: Study, genome: Genome, options: EvolutionOptions, size: int, seed: int) -> Point | None:
    """The next trial's point. None until the generation before it has ended."""
    trials, elite = study.trials(), options.elitism or 0
    generation, place = divmod(len(trials), size)
    if generation == 0:
        return genome.random(np.random.default_rng([seed, generation, place]))
    parents = trials[(generation - 1) * size : generation * size]
    if any(trial.state in ("running", "waiting") for trial in parents):
        return None
    population = fittest_first(study, parents)
    if place < elite:
        return population[place].point
    # Two children in a row come from one pair, which both find again from the same seed.
    pair, sibling = divmod(place - elite, 2)
    rng = np.random.default_rng([seed, generation, pair])
    one, other = (tournament(population, options.tournament_size, rng) for _ in range(2))
    child = genome.crossed(one, other, options.crossover_rate, rng)[sibling]
    rng, rate = rng.spawn(2)[sibling], _MUTATION_RATE if options.mutation_rate is None else options.mutation_rate
    return genome.repaired(genome.flipped(genome.redrawn(child, rate, rng), rate, rng), rng)
