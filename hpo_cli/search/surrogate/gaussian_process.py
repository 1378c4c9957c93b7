"""A Gaussian process with two parts: what each parameter does alone, and a Matérn 3/2 kernel for the rest.

The first part carries what a few trials show across the whole space. See Rasmussen and Williams (2006), chapters 2
and 5, for the formulas."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.optimize import minimize

from hpo_cli.arrays import Floats
from hpo_cli.search.surrogate.features import Features

# Log-normal priors, for targets of variance 1: the median, and the standard deviation of the logarithm.
_LENGTH = (0.5, 0.7)  # of each parameter, times the root of their number, as in Hvarfner et al. (2024)
_JOINT_VARIANCE = (1.0, 1.0)
_EFFECTS_VARIANCE = (0.3, 1.0)
_NOISE = (0.003, 2.0)
_LEAST_NOISE = 1e-6  # so that a point may be there twice
_MOST_DEVIATIONS = 5  # from a prior's median
_ROWS_TO_FIT = (25, 15)  # to which the kernel is fitted, at most: so many, and so many more for each parameter
_FITTING = {"maxfun": 15, "ftol": 1e-3}  # a closer fit finds no better points


@dataclass(frozen=True)
class _Kernel:
    rates: Floats  # of each column: the root of 3 over its parameter's length
    joint_variance: float
    effects_variance: float
    noise: float

    def covariance(self, matern: Floats, shared_effects: Floats) -> Floats:
        """Of some trials' noisy results with one another."""
        covariance = self.joint_variance * matern + self.effects_variance * shared_effects
        covariance.flat[:: len(covariance) + 1] += self.noise
        return covariance


def _matern(one: Floats, other: Floats) -> tuple[Floats, Floats]:
    """The correlations between scaled rows, and how fast each falls with half the squared distance."""
    squares = one @ (-2 * other.T)
    squares += (one * one).sum(axis=1)[:, None]
    squares += (other * other).sum(axis=1)
    distances = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
    decay = np.exp(-distances)
    return (1 + distances) * decay, decay


def _inverse_root(covariance: Floats) -> Floats:
    """The inverse of the lower Cholesky factor."""
    root: Floats = dtrtri(dpotrf(covariance, lower=True)[0], lower=True)[0]
    return root


def _likeliest_kernel(features: Features, positions: Floats, shared_effects: Floats, targets: Floats) -> _Kernel:
    owners = features.owners
    length = (_LENGTH[0] * np.sqrt(features.dimensions), _LENGTH[1])
    medians, spreads = np.transpose([*[length] * (owners.max() + 1), _JOINT_VARIANCE, _EFFECTS_VARIANCE, _NOISE])

    def kernel_at(deviations: Floats) -> _Kernel:
        settings = medians * np.exp(spreads * deviations.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))
        return _Kernel(np.sqrt(3) / settings[owners], settings[-3], settings[-2], settings[-1] + _LEAST_NOISE)

    def cost_and_gradient(deviations: Floats) -> tuple[float, Floats]:
        kernel = kernel_at(deviations)
        scaled = positions * kernel.rates
        matern, decay = _matern(scaled, scaled)
        root = _inverse_root(kernel.covariance(matern, shared_effects))
        inverse = root.T @ root
        weights = inverse @ targets
        cost = (weights @ targets + deviations @ deviations) / 2 - np.log(root.diagonal()).sum()
        by_covariance = (inverse - np.outer(weights, weights)) / 2
        pull = by_covariance * decay
        by_column = 2 * kernel.joint_variance * (pull.sum(axis=1) @ scaled**2 - (scaled * (pull @ scaled)).sum(axis=0))
        by_variance = [
            kernel.joint_variance * np.vdot(by_covariance, matern),
            kernel.effects_variance * np.vdot(by_covariance, shared_effects),
            kernel.noise * by_covariance.trace(),
        ]
        return cost, np.concatenate([np.bincount(owners, by_column), by_variance]) * spreads + deviations

    return kernel_at(
        minimize(cost_and_gradient, np.zeros(len(medians)), jac=True, options=_FITTING, method="L-BFGS-B").x
    )


class GaussianProcess:
    """A model of targets whose variance is about 1. Far from all rows, it expects 0.

    The `pending` rows have no target yet. They are taken to come out as expected, so only the doubt shrinks there."""

    def __init__(self, features: Features, rows: Floats, targets: Floats, pending: Floats) -> None:
        count = len(rows)
        positions = features.positions(np.vstack([rows, pending]))
        self._features = features
        self._effects = features.effects(positions)
        shared = self._effects @ self._effects.T
        most = min(count, round(_ROWS_TO_FIT[0] + _ROWS_TO_FIT[1] * features.dimensions))
        fitted = np.linspace(0, count - 1, most).round().astype(int)
        self._kernel = _likeliest_kernel(features, positions[fitted], shared[np.ix_(fitted, fitted)], targets[fitted])
        self._scaled = positions * self._kernel.rates
        self._root = _inverse_root(self._kernel.covariance(_matern(self._scaled, self._scaled)[0], shared))
        known = self._root[:count, :count]
        self._weights = known.T @ (known @ targets)

    def predict(self, rows: Floats) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of each row's target, without its noise."""
        kernel = self._kernel
        positions = self._features.positions(rows)
        effects = self._features.effects(positions)
        covariance = kernel.joint_variance * _matern(positions * kernel.rates, self._scaled)[0]
        covariance += (kernel.effects_variance * effects) @ self._effects.T
        explained = covariance @ self._root.T
        prior = kernel.joint_variance + kernel.effects_variance * (effects * effects).sum(axis=1)
        variance = np.maximum(prior - (explained * explained).sum(axis=1), np.finfo(float).eps)
        return covariance[:, : len(self._weights)] @ self._weights, np.sqrt(variance)
