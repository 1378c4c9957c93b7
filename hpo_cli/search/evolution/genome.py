"""Making, crossing, changing and repairing individuals. Nothing here reads storage, and all chance comes from `rng`."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from hpo_cli.config.joint_space import MODEL, JointSpace
from hpo_cli.config.space import Choice, Parameter, Range, Values
from hpo_cli.data.masks import mask_of
from hpo_cli.search.columns import Columns, flags_of
from hpo_cli.search.individual import Individual

# A nudge's size, as a share of the range, is drawn between these. Small ones refine, and large ones escape.
_NUDGES = (0.02, 0.4)


def _any_value(domain: Range | Choice, rng: Generator) -> Any:
    if isinstance(domain, Range):
        return domain.at_share(rng.random())
    return domain.choices[rng.integers(len(domain.choices))]


def _nearby_value(domain: Range | Choice, value: Any, rng: Generator) -> Any:
    if isinstance(domain, Choice):
        return _any_value(Choice(tuple(each for each in domain.choices if each != value)), rng)
    step = rng.normal() * np.exp(rng.uniform(*np.log(_NUDGES)))
    return domain.at_share(float(np.clip(domain.share_of(value) + step, 0, 1)))


class Genome:
    def __init__(self, space: JointSpace, columns: Columns | None) -> None:
        self.space = space
        self.columns = columns
        self._mutable = [each for each in space.flat.searched if not (space.is_mixed and each.name == MODEL)]

    def mutable_in(self, individual: Individual) -> list[Parameter]:
        """Its searched values. The family is not among them."""
        return [parameter for parameter in self._mutable if parameter.name in individual.genes]

    def random(self, rng: Generator) -> Individual:
        return self.repaired(Individual({}, None if self.columns is None else self.columns.drawn(rng)), rng)

    def crossed(self, one: Individual, other: Individual, rate: float, rng: Generator) -> tuple[Individual, Individual]:
        """Swaps each mask bit with the chance `rate`, and between parents of one family each value too."""
        genes = [dict(one.genes), dict(other.genes)]
        if self.space.family_of(one.genes) == self.space.family_of(other.genes):
            # A value that only one parent has goes to both, for the child in which its condition holds.
            genes = [other.genes | one.genes, one.genes | other.genes]
            for name in (parameter.name for parameter in self._mutable if parameter.name in genes[0]):
                if rng.random() < rate:
                    genes[0][name], genes[1][name] = genes[1][name], genes[0][name]
        if one.mask is None or other.mask is None:
            return Individual(genes[0]), Individual(genes[1])
        ours, theirs, swapped = flags_of(one.mask), flags_of(other.mask), rng.random(len(one.mask)) < rate
        masks = mask_of(np.where(swapped, theirs, ours)), mask_of(np.where(swapped, ours, theirs))
        return Individual(genes[0], masks[0]), Individual(genes[1], masks[1])

    def redrawn(self, individual: Individual, rate: float, rng: Generator) -> Individual:
        """Draws each value again with the chance `rate`."""
        fresh = {each.name: _any_value(each.domain, rng) for each in self.mutable_in(individual) if rng.random() < rate}
        return replace(individual, genes=individual.genes | fresh)

    def nudged(self, individual: Individual, rate: float, rng: Generator) -> Individual:
        """Moves each value with the chance `rate`, and mostly not far."""
        genes, chosen = individual.genes, [each for each in self.mutable_in(individual) if rng.random() < rate]
        return replace(individual, genes=genes | {e.name: _nearby_value(e.domain, genes[e.name], rng) for e in chosen})

    def flipped(self, individual: Individual, rate: float, rng: Generator) -> Individual:
        if individual.mask is None:
            return individual
        return replace(individual, mask=mask_of(flags_of(individual.mask) ^ (rng.random(len(individual.mask)) < rate)))

    def flipped_once(self, individual: Individual, rng: Generator) -> Individual:
        if self.columns is None or individual.mask is None:
            return individual
        return replace(individual, mask=mask_of(self.columns.flipped_once(flags_of(individual.mask), rng)))

    def repaired(self, individual: Individual, rng: Generator) -> Individual:
        """Keeps a column at least, drops values whose conditions fail, and draws any that lack or are too large."""
        mask = individual.mask
        if self.columns is not None and mask is not None:
            mask = self.columns.repaired(flags_of(mask), rng)
        genes: Values = {}

        def settle(parameter: Parameter) -> Any:
            domain = parameter.domain
            value = individual.genes[parameter.name] if parameter.name in individual.genes else _any_value(domain, rng)
            if mask is not None and parameter.name.rpartition(".")[2] == "max_features":
                value = _within(domain, value, mask.count("1"), rng)
            return genes.setdefault(parameter.name, value)

        self.space.flat.draw(settle)
        return Individual(genes, mask)


def _within(domain: Range | Choice, value: Any, kept: int, rng: Generator) -> Any:
    """A count of columns, drawn again if it exceeds those kept. If no count fits, the family takes all of them."""
    if type(value) is not int or value <= kept:
        return value
    if isinstance(domain, Range):
        steps = (kept - domain.low) // (domain.step or 1)
        return _any_value(replace(domain, high=domain.at(steps)), rng) if steps >= 0 else domain.low
    fitting = tuple(each for each in domain.choices if type(each) is not int or each <= kept)
    return _any_value(Choice(fitting), rng) if fitting else min(domain.choices)
