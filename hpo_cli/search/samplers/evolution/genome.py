"""Making, crossing, changing and repairing points. Nothing here reads storage, and all chance comes from `rng`."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.trial import Point
from hpo_cli.space.joint import MODEL, JointSpace
from hpo_cli.space.masks import flags_of, mask_of, size_of
from hpo_cli.space.parameters import Choice, Parameter, Range, Values

# A nudge's size, as a share of the range, is drawn between these. Small ones refine, and large ones escape.
_NUDGES = (0.02, 0.4)


def _any_value(domain: Range | Choice, rng: Generator) -> Any:
    if isinstance(domain, Range):
        return domain.at_share(rng.random())
    return domain.choices[rng.integers(len(domain.choices))]


def _nearby_value(domain: Range | Choice, value: Any, rng: Generator) -> Any:
    if isinstance(domain, Choice):
        return _any_value(Choice(tuple(choice for choice in domain.choices if choice != value)), rng)
    step = rng.normal() * np.exp(rng.uniform(*np.log(_NUDGES)))
    return domain.at_share(float(np.clip(domain.share_of(value) + step, 0, 1)))


class Genome:
    def __init__(self, space: JointSpace, columns: Columns | None) -> None:
        self.space = space
        self.columns = columns
        self._mutable = [gene for gene in space.flat.searched if not (space.is_mixed and gene.name == MODEL)]

    def mutable_in(self, point: Point) -> list[Parameter]:
        """The searched values that may mutate. The family is not among them."""
        return [parameter for parameter in self._mutable if parameter.name in point.values]

    def random(self, rng: Generator) -> Point:
        return self.repaired(Point({}, None if self.columns is None else self.columns.drawn(rng)), rng)

    def crossed(self, one: Point, other: Point, rate: float, rng: Generator) -> tuple[Point, Point]:
        """Swaps each mask bit with the chance `rate`, and between parents of one family each value too."""
        values = [dict(one.values), dict(other.values)]
        if self.space.family_of(one.values) == self.space.family_of(other.values):
            # A value that only one parent has goes to both, for the child in which its condition holds.
            values = [other.values | one.values, one.values | other.values]
            for name in (parameter.name for parameter in self._mutable if parameter.name in values[0]):
                if rng.random() < rate:
                    values[0][name], values[1][name] = values[1][name], values[0][name]
        if one.mask is None or other.mask is None:
            return Point(values[0]), Point(values[1])
        ours = flags_of(one.mask)
        theirs = flags_of(other.mask)
        swapped = rng.random(len(one.mask)) < rate
        masks = mask_of(np.where(swapped, theirs, ours)), mask_of(np.where(swapped, ours, theirs))
        return Point(values[0], masks[0]), Point(values[1], masks[1])

    def redrawn(self, point: Point, rate: float, rng: Generator) -> Point:
        """Draws each value again with the chance `rate`."""
        fresh = {gene.name: _any_value(gene.domain, rng) for gene in self.mutable_in(point) if rng.random() < rate}
        return replace(point, values=point.values | fresh)

    def nudged(self, point: Point, rate: float, rng: Generator) -> Point:
        """Moves each value with the chance `rate`, and mostly not far."""
        values = point.values
        chosen = [gene for gene in self.mutable_in(point) if rng.random() < rate]
        return replace(
            point, values=values | {gene.name: _nearby_value(gene.domain, values[gene.name], rng) for gene in chosen}
        )

    def flipped(self, point: Point, rate: float, rng: Generator) -> Point:
        if point.mask is None:
            return point
        return replace(point, mask=mask_of(flags_of(point.mask) ^ (rng.random(len(point.mask)) < rate)))

    def flipped_once(self, point: Point, rng: Generator) -> Point:
        if self.columns is None or point.mask is None:
            return point
        return replace(point, mask=mask_of(self.columns.flipped_once(flags_of(point.mask), rng)))

    def repaired(self, point: Point, rng: Generator) -> Point:
        """Keeps a column at least, drops values whose conditions fail, and draws any that lack or are too large."""
        mask = point.mask
        if self.columns is not None and mask is not None:
            mask = self.columns.repaired(flags_of(mask), rng)
        values: Values = {}

        def settle(parameter: Parameter) -> Any:
            domain = parameter.domain
            value = point.values[parameter.name] if parameter.name in point.values else _any_value(domain, rng)
            if mask is not None and parameter.name.rpartition(".")[2] == "max_features":
                value = _within(domain, value, size_of(mask), rng)
            return values.setdefault(parameter.name, value)

        self.space.flat.draw(settle)
        return Point(values, mask)


def _within(domain: Range | Choice, value: Any, kept: int, rng: Generator) -> Any:
    """A count of columns, drawn again if it exceeds those kept. If no count fits, the family takes all of them."""
    if type(value) is not int or value <= kept:
        return value
    if isinstance(domain, Range):
        steps = (kept - domain.low) // (domain.step or 1)
        return _any_value(replace(domain, high=domain.at(steps)), rng) if steps >= 0 else domain.low
    fitting = tuple(choice for choice in domain.choices if type(choice) is not int or choice <= kept)
    return _any_value(Choice(fitting), rng) if fitting else min(domain.choices)
