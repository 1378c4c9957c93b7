"""Prediction intervals, against new rows from the same source."""

import numpy as np
import pandas as pd
import pytest
from support import SMALL_SPACE, hpo, table

from hpo_cli.arrays import Inputs, Truth
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.evaluation.intervals import calibrate

pytestmark = pytest.mark.usefixtures("in_process")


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
    in_time, shuffled = (calibrate(evidence, np.zeros(rows), is_in_time) for is_in_time in (True, False))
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
