"""What a point is worth trying: the gain that it may bring, times the chance that it works and is allowed."""

import numpy as np
from scipy.special import erfcx, log_ndtr, logsumexp

from hpo_cli.arrays import Floats
from hpo_cli.search.surrogate.features import Features
from hpo_cli.search.surrogate.gaussian_process import GaussianProcess
from hpo_cli.search.surrogate.results import Results

_HUGE = 1e100  # so that no sum or ratio overflows
_FURTHEST_SCORE = 25  # deviations, beyond which the expected gain's formula would overflow
_DIRECTIONS = 128  # along which a front's volume is measured
# That volume ends a little beyond the worse trials. How far differs by trial, so that some go to the front's ends.
_WORST_QUANTILES = (0.75, 1)
_BEYOND_THE_WORST = 0.1
_SOFTNESS = 0.001  # of the least gain, so that a search can climb towards points that have any


def _in_usual_sizes(values: Floats) -> Floats:
    """The values over the median size of those that are not 0."""
    sizes = np.abs(values[values != 0]).clip(1 / _HUGE, _HUGE)
    return np.asarray(values.clip(-_HUGE, _HUGE) / (np.median(sizes) if len(sizes) else 1)).clip(-1e9, 1e9)


class _Loss:
    """A model of one criterion. Large gaps to the best count by their logarithm, or a few wrecks would rule it."""

    def __init__(self, features: Features, rows: Floats, losses: Floats, pending: Floats) -> None:
        logs = np.log1p(_in_usual_sizes(losses / 2 - losses.min() / 2))  # halves cannot overflow
        self._centre = logs.mean()
        self._spread = logs.std() or 1.0
        self.process = GaussianProcess(features, rows, (logs - self._centre) / self._spread, pending)

    def gaps(self, targets: Floats) -> Floats:
        """The model's targets on a scale that is even in the loss."""
        return np.asarray(np.expm1(self._centre + self._spread * targets))


class _ExpectedImprovement:
    """Its logarithm, over the best mean: the best result itself would be a lucky one."""

    def __init__(self, loss: _Loss, rivals: Floats) -> None:
        self._process = loss.process
        self._best = self._process.predict(rivals)[0].min()

    def __call__(self, rows: Floats) -> Floats:
        mean, deviation = self._process.predict(rows)
        score = np.minimum((self._best - mean) / deviation, _FURTHEST_SCORE)
        rest = 1 / np.sqrt(2 * np.pi) + score / 2 * erfcx(-score / np.sqrt(2))
        gain: Floats = np.log(deviation) - score**2 / 2 + np.log(np.maximum(rest, np.finfo(float).tiny))
        return gain


class _ExpectedVolume:
    """The logarithm of the gain in the volume that the front dominates, by the random directions of Zhang and Golovin
    (2020), with one draw of the losses for each."""

    def __init__(self, losses: list[_Loss], rivals: Floats, rng: np.random.Generator) -> None:
        self._losses = losses
        means = np.array([loss.gaps(loss.process.predict(rivals)[0]) for loss in losses])
        worst = np.quantile(means, rng.uniform(*_WORST_QUANTILES), axis=1)
        extent = np.maximum(worst - means.min(axis=1), 1e-9)
        self._corner = worst + _BEYOND_THE_WORST * extent
        directions = np.abs(rng.standard_normal((len(losses), _DIRECTIONS)))
        self._directions = extent[:, None] * directions / np.linalg.norm(directions, axis=0)
        self._luck = rng.standard_normal(directions.shape)
        self._front = self._reach(means[:, :, None]).max(axis=0, initial=0)

    def _reach(self, gaps: Floats) -> Floats:
        """How far each point dominates along each direction from the corner."""
        reach: Floats = ((self._corner[:, None, None] - gaps) / self._directions[:, None, :]).min(axis=0)
        return reach

    def __call__(self, rows: Floats) -> Floats:
        drawn = []
        for loss, luck in zip(self._losses, self._luck, strict=True):
            mean, deviation = loss.process.predict(rows)
            drawn.append(loss.gaps(mean[:, None] + deviation[:, None] * luck))
        reach = self._reach(np.array(drawn))
        gains = (np.sign(reach) * np.abs(reach) ** len(drawn) - self._front ** len(drawn)) / _SOFTNESS
        volume: Floats = logsumexp(np.where(gains > 0, np.log1p(np.abs(gains)), gains), axis=1)
        return volume


class _Limit:
    """The logarithm of the chance that a quantity is at most 0."""

    def __init__(self, features: Features, rows: Floats, values: Floats, pending: Floats) -> None:
        tamed = np.arcsinh(_in_usual_sizes(values))
        spread = tamed.std() or 1.0
        self._zero = -tamed.mean() / spread
        self._process = GaussianProcess(features, rows, tamed / spread + self._zero, pending)

    def __call__(self, rows: Floats) -> Floats:
        mean, deviation = self._process.predict(rows)
        chance: Floats = log_ndtr((self._zero - mean) / deviation)
        return chance


class Acquisition:
    """Scores rows. Until some trial is usable, only the chance of being so counts."""

    def __init__(self, features: Features, results: Results, pending: Floats, rng: np.random.Generator) -> None:
        rows = results.rows
        is_scored = results.is_scored
        self._terms: list[_Limit | _ExpectedImprovement | _ExpectedVolume] = []
        # A failure says nothing of the loss. It only counts as a visit, and against the chance of working nearby.
        failing = np.where(is_scored, -1.0, 1.0)
        for values in (failing, *results.constraints.T):
            if (values > 0).any():
                is_set = ~np.isnan(values)
                self._terms.append(_Limit(features, rows[is_set], values[is_set], pending))
        if results.is_usable.any():
            visited = np.vstack([pending, rows[~is_scored]])
            losses = [_Loss(features, rows[is_scored], column, visited) for column in results.losses[is_scored].T]
            rivals = np.vstack([rows[results.is_usable], pending[: 0 if self._terms else None]])
            is_single = len(losses) == 1
            self._terms.append(
                _ExpectedImprovement(losses[0], rivals) if is_single else _ExpectedVolume(losses, rivals, rng)
            )

    def __call__(self, rows: Floats) -> Floats:
        return np.asarray(np.sum([term(rows) for term in self._terms], axis=0))
