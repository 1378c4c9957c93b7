"""One threshold for the metric, the verdict and the predictions."""

import numpy as np
import pytest
from support import SMALL_SPACE, table

pytestmark = pytest.mark.usefixtures("in_process")

COSTS = {"false_negative": 9, "false_positive": 1}


def cost_of(actual, predicted):
    return np.mean(9 * ((actual == "yes") & (predicted == "no")) + ((actual == "no") & (predicted == "yes")))


def test_costs_added_after_a_run_need_no_new_trial_and_are_never_ignored(project):
    project.write(space=SMALL_SPACE).run()
    trials = project.trials()
    project.write(space=SMALL_SPACE, costs=COSTS)
    for command in (["predict", "train.csv"], ["evaluate", "train.csv"], ["export"]):
        assert "Run hpo run to apply that" in project.refusal(*command)
    project.run()
    assert project.trials() == trials
    predicted, cost = (
        project.hpo("predict", "train.csv").csv(),
        project.hpo("status", "--format", "json").json()["verdict"]["cost"],
    )
    assert ((predicted["prediction"] == "yes") == (predicted["proba_yes"] > 0.1)).all()
    assert project.hpo("export").json()["threshold"] == cost["threshold"] == pytest.approx(0.1)
    actual = table()["y"]
    assert (cost["everyone"], cost["no_one"]) == pytest.approx((cost_of(actual, "yes"), cost_of(actual, "no")))
    (new := table(rows=5000, seed=1)).to_csv("new.csv", index=False)
    delivered = cost_of(new["y"], project.hpo("predict", "new.csv").csv()["prediction"])
    assert cost["interval"][0] < delivered < cost["interval"][1]
    found = project.hpo("evaluate", "new.csv", "--format", "json").json()
    assert found["cost"]["model"] == pytest.approx(delivered)
    assert found["metrics"]["accuracy"]["constant"] == pytest.approx(new["y"].value_counts(normalize=True).max())


@pytest.mark.parametrize("keys", [{"metric": "cost", "costs": COSTS}, {"metric": "f1", "threshold": 0.1}])
def test_a_metric_of_labels_is_scored_at_the_cut_and_then_fixes_it(project, keys):
    project.write(space=SMALL_SPACE, **keys).search()
    oof, export = project.hpo("oof").csv(), project.hpo("export").json()
    assert ((oof["prediction"] == "yes") == (oof["proba_yes"] > 0.1)).all()
    if keys["metric"] == "cost":
        assert export["score"] == pytest.approx(cost_of(oof["actual"], oof["prediction"]))
    project.write(space=SMALL_SPACE, **keys | {"threshold": 0.3})
    assert "--restart" in project.refusal("export")


@pytest.mark.parametrize(
    ("task", "keys", "message"),
    [
        ("binary", {"metric": "cost"}, "the metric cost needs this"),
        ("binary", {"threshold": 20}, "less than 1"),
        ("binary", {"costs": {"false_negative": 3}}, "false_positive"),
        ("multiclass", {"costs": COSTS}, "cuts between two classes"),
        ("regression", {"threshold": 0.2}, "cuts between two classes"),
    ],
)
def test_a_cut_that_cannot_be_made_is_refused(project, task, keys, message):
    assert message in project.write(table(task), **keys).refusal()
