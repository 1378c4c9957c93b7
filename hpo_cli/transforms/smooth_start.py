"""A smooth model for boosting to start from. Trees are steps, and need many rows to trace a slope or a curved surface.

It is a ridge regression, which has a closed form, and so has its leave-one-out error, which sets the penalty. Classes
are fitted as flags, and the scores then scaled into log odds."""

import itertools
import operator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from hpo_cli.arrays import Floats, Inputs, Ints
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.metrics import weights_of
from hpo_cli.transforms.base import Transform
from hpo_cli.transforms.learning import sampled, targets_of

# Quantiles. Beyond the outer ones the model is flat, so outliers do no harm.
_KNOTS = (0.005, 0.2, 0.4, 0.6, 0.8, 0.995)
_MOST_LEVELS = 40  # that get an indicator, in one category
_MOST_INDICATORS = 400  # in all categories together
# Random Fourier features (Rahimi and Recht, 2007) stand for a Gaussian kernel. Unlike a kernel, they store no rows.
_WAVES = 500
WAVE_HEIGHT = 0.85
LEVEL_DISTANCE = 0.7  # another level is then as far as one standard deviation
_MOST_ROWS = 6000  # of a fit; a model this small learns little from more
_PENALTIES = 10 ** np.arange(-1.5, 4.6, 0.5)
_ROWS_AT_ONCE = 2048
MISSING = -1e300
Ramp = tuple[int, float, float, float, float]  # position, low, high, height, and what stands for a gap


@dataclass(frozen=True)
class Basis:
    """Ramps, which rise from 0 to their height between two knots of a number, and indicators of levels and of gaps."""

    ramps: list[Ramp]
    indicators: list[tuple[int, float]]  # position and level
    straight: list[int]  # the ramps that span a number's whole range
    wavelength: float | None = None

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats, Ints]:
        ramps = np.reshape(self.ramps, (-1, 5)).T
        indicators = np.reshape(self.indicators, (-1, 2)).T
        return ramps, indicators, np.array([*self.straight, *range(len(self.ramps), len(ramps.T) + len(indicators.T))])

    @cached_property
    def positions(self) -> Ints:
        return np.array([term[0] for term in (*self.ramps, *self.indicators)], np.int64)

    @cached_property
    def waves(self) -> tuple[Floats, Floats]:
        """The waves' directions and phases. NumPy promises that this generator's numbers never change."""
        rng = np.random.RandomState(0)
        directions = rng.normal(size=(len(self.coordinates), _WAVES)) / (self.wavelength or 1)
        phases = rng.uniform(0, 2 * np.pi, _WAVES)
        return directions, phases

    @property
    def coordinates(self) -> Ints:
        """The terms in which the waves measure distance."""
        return self._arrays[2].astype(np.int64)

    def additive(self, matrix: Floats) -> Floats:
        (_, low, high, height, gap), (_, levels), _ = self._arrays
        numbers, others = np.split(matrix[:, self.positions], [len(self.ramps)], axis=1)
        ramps = ((np.where(np.isnan(numbers), gap, numbers) - low) / (high - low)).clip(0, 1) * height
        return np.hstack([ramps, LEVEL_DISTANCE * (np.where(np.isnan(others), MISSING, others) == levels)])

    def angles(self, additive: Floats) -> Floats:
        return np.asarray(additive[:, self.coordinates] @ self.waves[0] + self.waves[1])

    def of(self, matrix: Floats) -> Floats:
        additive = self.additive(matrix)
        if self.wavelength is None:
            return additive
        return np.hstack([additive, WAVE_HEIGHT * np.cos(self.angles(additive).astype(np.float32))])  # far quicker


def _basis_for(table: Table, has_waves: bool) -> Basis:
    ramps = list[Ramp]()
    indicators = []
    straight = []
    categorical = table.schema.categorical
    for position, values in enumerate(table.matrix.T):
        if position in categorical:
            levels, sizes = np.unique(np.where(np.isnan(values), MISSING, values), return_counts=True)
            most = min(_MOST_LEVELS, max(2, _MOST_INDICATORS // len(categorical)))
            indicators += [(position, float(level)) for level in levels[np.argsort(-sizes, kind="stable")[:most]]]
            continue
        known = values[np.isfinite(values)]
        if np.isnan(values).any():
            indicators.append((position, MISSING))
        knots = np.unique(np.quantile(known, _KNOTS)).tolist() if len(known) else []
        if len(knots) > 1:
            middle = float(np.median(known))
            spread = float(known.clip(knots[0], knots[-1]).std())
            straight.append(len(ramps))
            ramps.append((position, knots[0], knots[-1], (knots[-1] - knots[0]) / spread, middle))
            ramps += [(position, low, high, 1.0, middle) for low, high in itertools.pairwise(knots) if len(knots) > 2]
    basis = Basis(ramps, indicators, straight)
    if not has_waves:
        return basis
    return replace(
        basis, wavelength=float(np.sqrt(basis.additive(table.matrix)[:, basis.coordinates].var(axis=0).sum())) or None
    )


def _ridge(terms: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Fits centred targets to centred terms. Gives the coefficients, and each row's prediction from the other rows."""
    roots = np.sqrt(weights)[:, None]
    weighted = terms * roots
    spread, axes = np.linalg.eigh(weighted.T @ weighted)
    # This is most of the work, and single precision halves it.
    turned = terms.astype(np.float32) @ axes.astype(np.float32)
    shrinks = (1 / (spread.clip(0)[:, None] + _PENALTIES)).astype(np.float32)
    targets = targets.astype(np.float32)
    pulls = turned.T @ (targets * weights[:, None]).astype(np.float32)
    leverages = (weights[:, None] * (turned**2 @ shrinks + 1 / weights.sum())).clip(max=0.999).T[:, :, None]

    def blind(at: int) -> Floats:
        return np.asarray((turned @ (pulls * shrinks[:, [at]]) - leverages[at] * targets) / (1 - leverages[at]))

    best = min(range(len(_PENALTIES)), key=lambda at: float(((roots * (targets - blind(at))) ** 2).sum()))
    return axes @ (pulls * shrinks[:, [best]]), blind(best)


def _into_log_odds(scores: Floats, flags: Floats, weights: Floats) -> tuple[float, Floats]:
    """The one slope, and an offset for each column, that give the best log loss."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    is_binary = flags.shape[1] == 1
    spread = float(scores.std()) or 1.0
    if is_binary:
        scores = np.hstack([np.zeros_like(scores), scores])
        flags = np.hstack([1 - flags, flags])

    def loss(theta: Floats) -> tuple[float, Floats]:
        logs = log_softmax(theta[0] * scores / spread + theta[1:], axis=1)
        errors = (np.exp(logs) - flags) * weights[:, None]
        gradient = np.append((errors * scores).sum() / spread, errors.sum(axis=0))
        return float(theta @ theta / 20 - weights @ (logs * flags).sum(axis=1)), gradient + theta / 10  # stays finite

    bounds = [(0, None), *[(None, None)] * flags.shape[1]]
    slope, *offsets = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, options={"maxiter": 50}).x
    return float(slope / spread), np.diff(offsets) if is_binary else np.array(offsets)


@dataclass(frozen=True)
class SmoothStart(Transform):
    has_waves: bool = False
    basis: Basis | None = None
    weights: list[list[float]] = field(default_factory=list)  # by output, with the intercept last
    gains: list[float] = field(default_factory=list)  # by feature, on the scale of LightGBM's
    centre: list[float] = field(default_factory=list)  # the mean of each additive term
    learns = True

    def fitted(self, training_rows: Table) -> tuple[Self, None]:
        table = training_rows
        if table.splits.copies is not None:  # a row that is left out must not leave its copy in
            table = table.take(np.sort(np.unique(table.splits.copies, return_index=True)[1]))
        table = table.take(sampled(table, _MOST_ROWS))
        basis = _basis_for(table, self.has_waves)
        targets = targets_of(table)
        weights = weights_of(table.truth)
        terms = basis.of(table.matrix)
        weights = weights / weights.mean()
        centre = weights @ terms / len(table)
        mean = weights @ targets / len(table)
        coefficients, blind = _ridge(terms - centre, targets - mean, weights)
        explained = len(training_rows) * max(0.0, float((targets.var(axis=0) - (targets - blind).var(axis=0)).sum()))
        if table.schema.target.has_classes:
            slope, mean = _into_log_odds(blind, targets, weights)
            coefficients = slope * coefficients
            explained = explained / (float(targets.var(axis=0).mean()) or 1)
        gains = explained * _shares(basis, coefficients, table.matrix[:: 1 + len(table) // 300])
        stored = np.vstack([coefficients, mean - centre @ coefficients]).T
        return replace(
            self,
            basis=basis,
            weights=stored.tolist(),
            gains=gains.tolist(),
            centre=centre[: len(basis.positions)].tolist(),
        ), None

    @cached_property
    def _weights(self) -> Floats:
        return np.array(self.weights).T

    def inputs(self, given: Inputs, schema: Schema) -> Inputs:
        assert self.basis is not None
        pieces = np.array_split(given.matrix, 1 + len(given.matrix) // _ROWS_AT_ONCE)
        start = np.concatenate([self.basis.of(piece) @ self._weights[:-1] for piece in pieces]) + self._weights[-1]
        return replace(given, start=start[:, 0] if start.shape[1] == 1 else start)

    def start_effects(self, given: Inputs) -> Floats:
        """Gives each feature's part in the start, from its terms' moves away from their means.

        The waves' part is integrated along that move (Sundararajan et al., 2017).
        """
        assert self.basis is not None
        basis = self.basis
        centre = np.array([self.centre])
        additive = self.basis.additive(given.matrix)
        of_additive, of_waves = np.split(self._weights[:-1], [additive.shape[1]])
        slopes = np.repeat(of_additive.T[None], len(additive), axis=0)
        if basis.wavelength is not None:
            start = basis.angles(centre)
            end = basis.angles(additive)
            mean_slopes = -WAVE_HEIGHT * np.sin((start + end) / 2) * np.sinc((end - start) / (2 * np.pi))
            for output, weights in enumerate(of_waves.T):
                slopes[:, output, basis.coordinates] += (mean_slopes * weights) @ basis.waves[0].T
        return np.asarray(slopes * (additive - centre)[:, None] @ np.eye(given.matrix.shape[1])[basis.positions])

    def importances_before(self, importances: list[float], schema: Schema) -> list[float]:
        return list(map(operator.add, importances, self.gains))


def _shares(basis: Basis, coefficients: Floats, matrix: Floats) -> Floats:
    """Gives each feature's share of the model, from the variance of its own terms and of the waves' slope along it."""
    additive = basis.additive(matrix)
    shares = np.zeros(matrix.shape[1])
    of_additive, of_waves = np.split(coefficients, [additive.shape[1]])
    for position in np.unique(basis.positions):
        is_its_term = basis.positions == position
        shares[position] = (additive[:, is_its_term] @ of_additive[is_its_term]).var(axis=0).sum()
    for weights in of_waves.T if len(of_waves) else ():
        slopes = (np.sin(basis.angles(additive)) * weights * WAVE_HEIGHT) @ basis.waves[0].T
        np.add.at(
            shares,
            basis.positions[basis.coordinates],
            (slopes**2).mean(axis=0) * additive[:, basis.coordinates].var(axis=0),
        )
    return np.asarray(shares / (shares.sum() or 1))
