"""The default sampler's model, against independent computations."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from sklearn.gaussian_process.kernels import Matern

from hpo_cli.search.surrogate import gaussian_process
from hpo_cli.search.surrogate.acquisition import Acquisition
from hpo_cli.search.surrogate.encoding import Encoding
from hpo_cli.search.surrogate.features import Features
from hpo_cli.search.surrogate.results import Results
from hpo_cli.search.surrogate.structure import learned_space
from hpo_cli.space.parameters import Choice, Parameter, Range, Space

SPACE = Space(
    (
        Parameter("kind", Choice((0, 1, 2))),
        Parameter("layers", Range(True, 1, 4)),
        Parameter("rate", Range(False, 1e-4, 1, log=True), {"kind": (0, 2)}),
        Parameter("third", Range(True, 8, 64, step=8), {"layers": (3, 4)}),
        Parameter("both", Range(False, 0, 1), {"kind": (1,), "layers": (1, 2)}),
    )
)
ENCODING = Encoding(SPACE)


def sample(count, seed=0):
    rows = ENCODING.switched(ENCODING.random(count, np.random.default_rng(seed)))
    return rows, stats.zscore(np.sin(3 * np.nansum(rows, axis=1)))


def test_conditions_are_learned_from_which_trials_have_which_parameters():
    points = list(map(ENCODING.values, sample(80)[0]))
    learned = learned_space({one.name: one.domain for one in SPACE.parameters}, points)
    assert {one.name: one.when for one in learned.parameters} == {one.name: one.when for one in SPACE.parameters}
    np.testing.assert_allclose(ENCODING.rows(points), sample(80)[0], atol=1e-12)


def test_the_gradient_is_that_of_the_cost(monkeypatch):
    errors = []

    def checking(cost_and_gradient, start, **options):
        at = np.random.default_rng(0).normal(size=len(start))
        errors.append(optimize.check_grad(lambda x: cost_and_gradient(x)[0], lambda x: cost_and_gradient(x)[1], at))
        return optimize.minimize(cost_and_gradient, start, **options)

    monkeypatch.setattr(gaussian_process, "minimize", checking)
    rows, targets = sample(25)
    gaussian_process.GaussianProcess(Features(ENCODING, rows), rows, targets, rows[:0])
    assert errors[0] < 1e-3


def test_predictions_are_the_textbook_ones_and_pending_rows_only_shrink_the_doubt():
    rows, targets = sample(25)
    features = Features(ENCODING, rows)
    process = gaussian_process.GaussianProcess(features, rows[:20], targets[:20], rows[20:])
    kernel, new = process._kernel, sample(7, seed=1)[0]
    positions = features.positions(np.vstack([rows, new]))
    effects = features.effects(positions)
    prior = kernel.joint_variance * Matern(np.sqrt(3) / kernel.rates, nu=1.5)(positions)
    prior += kernel.effects_variance * effects @ effects.T
    noisy = prior + kernel.noise * np.eye(32)
    mean = prior[25:, :20] @ np.linalg.solve(noisy[:20, :20], targets[:20])
    variance = np.diag(prior[25:, 25:] - prior[25:, :25] @ np.linalg.solve(noisy[:25, :25], prior[:25, 25:]))
    np.testing.assert_allclose(process.predict(new), (mean, np.sqrt(variance)), atol=1e-6)


def test_a_rows_worth_is_its_expected_improvement():
    rows, targets = sample(12)
    results = Results(rows, targets[:, None], np.empty((12, 0)))
    acquisition = Acquisition(Features(ENCODING, rows), results, rows[:0], np.random.default_rng(0))
    process, new = acquisition._terms[0]._process, sample(3, seed=1)[0]
    best = process.predict(rows)[0].min()
    for worth, mean, deviation in zip(acquisition(new), *process.predict(new), strict=True):
        gain = integrate.quad(lambda x, law=(mean, deviation): (best - x) * stats.norm.pdf(x, *law), -20, best)[0]
        assert np.exp(worth) == pytest.approx(gain, rel=1e-4)
