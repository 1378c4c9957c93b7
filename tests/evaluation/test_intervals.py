"""Prediction intervals, against new rows from the same source."""

import numpy as np
import pandas as pd
import pytest
from support import SMALL_SPACE, hpo, table

from hpo_cli.arrays import Inputs, Truth
from hpo_cli.data.columns import Column
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.data.target import Target
from hpo_cli.errors import InputError
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.evaluation.intervals import calibrate


def uneven(rows, seed):
    """The noise depends on a column that says nothing of the mean."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "place": rng.choice(["calm", "wild"], rows)})
    return frame.assign(y=2 * frame["a"] + rng.normal(size=rows) * np.where(frame["place"] == "wild", 3, 0.5))


def test_intervals_cover_their_level_and_are_wide_where_the_noise_is(project):
    project.write(uneven(1500, 0), SMALL_SPACE).run()
    (new := uneven(6000, 1)).to_csv("new.csv", index=False)
    for level in (0.5, 0.9):
        done = project.hpo("predict", "new.csv", "--interval", level)
        held = new["y"].between((band := done.csv())["lower"], band["upper"])
        assert held.mean() == pytest.approx(level, abs=0.03)
        assert "Out of fold, such intervals held" in done.err
    widths = (band["upper"] - band["lower"]).groupby(new["place"]).mean()
    assert widths["wild"] > 3 * widths["calm"] and held.groupby(new["place"]).mean().min() > 0.84
    assert "between 0 and 1" in project.refusal("predict", "new.csv", "--interval", 90)
    assert "support an interval of" in project.refusal("predict", "new.csv", "--interval", 0.9999)


def test_errors_that_grow_with_time_widen_the_interval_and_lower_the_reported_coverage():
    rng, rows = np.random.default_rng(0), 4000
    evidence = Evidence(Truth(rng.normal(size=rows) * np.linspace(1, 3, rows)), np.arange(rows) * 20 // rows)
    in_time = calibrate(evidence, np.zeros(rows), True)
    shuffled = calibrate(Evidence(evidence.truth, rng.permutation(rows) % 1000), np.zeros(rows), False)
    later = 2.9 * rng.normal(size=rows)

    def held(intervals):
        lower, upper = intervals.around(np.zeros(rows), Inputs(np.zeros((rows, 1))), 0.9)
        return ((lower <= later) & (later <= upper)).mean()

    assert held(shuffled) < 0.8 and held(in_time) > 0.87
    assert in_time.coverage_at(0.9) < 0.87


def test_a_quantile_says_what_it_covers(project):
    frame = table("regression", 600).assign(w=np.random.default_rng(0).lognormal(0, 2.5, 600))
    done = project.write(frame, SMALL_SPACE, {"weight": "w"}, loss={"name": "quantile", "alpha": 0.9}).run()
    coverage = project.hpo("status", "--format", "json").json()["verdict"]["coverage"]
    (new := table("regression", 5000, seed=1)).to_csv("new.csv", index=False)
    delivered = (new["y"] <= project.hpo("predict", "new.csv").csv()["prediction"]).mean()
    assert coverage["of_rows"] == pytest.approx(delivered, abs=0.06)
    assert f"covers {coverage['of_rows']:.0%} of unseen rows" in done.out


@pytest.mark.parametrize(("task", "message"), [("binary", "are for numbers"), ("regression", "no out-of-fold errors")])
def test_a_model_without_intervals_says_why(project, task, message):
    done = hpo("predict", project.write(table(task)).model(num_iterations=3), "train.csv", "--interval", 0.9)
    assert (done.status, done.out) == (2, "") and message in done.err


def calibrated(y, predictions, blocks=None, exposure=None, **options):
    """From a table with one column that tells nothing."""
    rows = len(y)
    schema = Schema((Column("a", "number"),), Target("y", "regression"))
    data = Table(schema, np.zeros((rows, 1)), Truth(y), exposure, np.arange(rows))
    evidence = Evidence(Truth(y), np.arange(rows) % 1000 if blocks is None else blocks)
    return calibrate(evidence, predictions, False, data, (0,), **options)


def ends(intervals, predictions, level, exposure=None):
    return intervals.around(predictions, Inputs(np.zeros((len(predictions), 1)), exposure), level)


def share_held(intervals, y, predictions, level, exposure=None):
    lower, upper = ends(intervals, predictions, level, exposure)
    return ((lower <= y) & (y <= upper)).mean()


@pytest.mark.parametrize(("seen", "asked", "spread"), [(0.1, 1, 0), (0.1, 1, 0.4), (0.1, 0.06, 0), (3, 0.3, 0)])
def test_intervals_hold_their_level_at_exposures_unlike_those_seen(seen, asked, spread):
    """`spread` is that of the rows' own rates, which no column tells of."""
    rng = np.random.default_rng(0)

    def visits(exposure):
        expected = rng.uniform(30, 90, len(exposure)) * exposure
        return rng.poisson(expected * rng.lognormal(-(spread**2) / 2, spread, len(exposure))).astype(float), expected

    shares = []
    for _ in range(5):
        exposure = rng.uniform(seen / 5, seen, 1500)
        intervals = calibrated(*visits(exposure), exposure=exposure)
        new = np.full(2000, float(asked))
        shares.append(share_held(intervals, *visits(new), 0.9, new))
    assert 0.875 < np.mean(shares) < 0.95


@pytest.mark.parametrize(("groups", "highest"), [(5, 0.83), (10, 0.9)])
def test_few_groups_offer_only_levels_that_hold_on_new_groups(groups, highest):
    rng = np.random.default_rng(0)
    blocks = np.repeat(np.arange(groups), 10)
    new = rng.normal(0, 3, 2000) + rng.normal(size=2000)
    shares = []
    for _ in range(40):
        y = rng.normal(0, 3, groups)[blocks] + rng.normal(size=len(blocks))
        intervals = calibrated(y, np.zeros(len(y)), blocks)
        shares.append(share_held(intervals, new, np.zeros(len(new)), highest))
    assert intervals.levels[-1] == highest
    assert np.mean(shares) >= highest
    with pytest.raises(InputError, match=f"only {groups} groups"):
        intervals.coverage_at(0.95)


@pytest.mark.parametrize("bias", [-3, 3])
def test_an_interval_holds_its_prediction_and_has_a_width_even_where_errors_lean_one_way(bias):
    y = np.random.default_rng(0).normal(10, 1, 2000)
    predictions = np.array([-5.0, 0.0, 10.0])
    lower, upper = ends(calibrated(y, np.full(len(y), 10.0 + bias)), predictions, 0.5)
    assert (lower <= predictions).all() and (predictions <= upper).all()
    assert (lower < upper).all()


def test_the_lower_end_is_not_negative_unless_allowed():
    y = np.random.default_rng(0).exponential(size=300)
    assert ends(calibrated(y, np.ones(300)), np.array([0.1]), 0.9)[0] == 0
    assert ends(calibrated(y, np.ones(300), allows_negative=True), np.array([0.1]), 0.9)[0] < 0
