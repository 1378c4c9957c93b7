"""One threshold for the metric, the verdict and the predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score
from support import SMALL_SPACE, table

from hpo_cli import load_model
from hpo_cli.arrays import Truth
from hpo_cli.config.sections import Loss
from hpo_cli.metrics import Conventions, Scorer, predicted_codes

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


SHARES = np.array([0.85, 0.1, 0.05])


def uneven_classes(rows, seed=0, apart=1.2):
    """Features, classes, and the true probabilities."""
    rng = np.random.default_rng(seed)
    centres = apart * np.array([[0, 0], [1, 0], [0, 1]])
    y = rng.choice(3, rows, p=SHARES)
    x = centres[y] + rng.normal(size=(rows, 2))
    odds = SHARES * np.exp(-((x[:, None] - centres) ** 2).sum(axis=2) / 2)
    return x, y, odds / odds.sum(axis=1, keepdims=True)


def of_a_new_study(metric):
    return Scorer(metric, Loss(name="logloss"), conventions=Conventions(has_class_thresholds=True))


@pytest.mark.parametrize("sharpness", [1, 1.5])
def test_balanced_accuracy_of_several_classes_gets_the_best_rule_even_from_an_overconfident_model(sharpness):
    _, y, true = uneven_classes(20_000)
    p = true**sharpness / (true**sharpness).sum(axis=1, keepdims=True)
    threshold = of_a_new_study("balanced_accuracy").threshold(Truth(y.astype(float)), p)
    best = balanced_accuracy_score(y, (true / SHARES).argmax(axis=1))
    assert balanced_accuracy_score(y, predicted_codes(p, threshold)) == pytest.approx(best, abs=0.01)


def test_thresholds_for_macro_f1_from_few_rows_hold_on_new_ones():
    _, y, p = uneven_classes(20_000)
    scorer = of_a_new_study("f1")
    parts = np.split(np.arange(4000), 10)
    thresholds = [scorer.threshold(Truth(y[rows].astype(float)), p[rows]) for rows in parts]
    delivered = np.mean([f1_score(y, predicted_codes(p, own), average="macro") for own in thresholds])
    assert delivered > f1_score(y, p.argmax(axis=1), average="macro") + 0.05


def test_class_thresholds_see_only_the_rows_with_weight_and_an_older_study_has_none():
    _, y, p = uneven_classes(1000)
    truth = Truth(y.astype(float), (np.arange(1000) < 500).astype(float))
    scorer = of_a_new_study("f1")
    assert scorer.threshold(truth, p) == scorer.threshold(Truth(truth.y[:500]), p[:500])
    assert Scorer("f1", Loss(name="logloss")).threshold(truth, p) is None


def test_every_interface_labels_several_classes_by_their_thresholds(project):
    onnxruntime = pytest.importorskip("onnxruntime")
    x, y, _ = uneven_classes(3000)
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.array(["p", "q", "r"])[y]}).round(4)
    keys = {"metric": "balanced_accuracy", "also_report": ["accuracy"], "n_trials": 1, "companions": False}
    project.write(frame[:900], {"num_leaves": 4, "learning_rate": 0.3}, cv={"folds": 3}, **keys).run()
    (new := frame[900:]).to_csv("new.csv", index=False)
    predicted = project.hpo("predict", "new.csv", "--explain", "all").csv()
    labels = predicted["prediction"].to_numpy()
    delivered = balanced_accuracy_score(new["y"], labels)
    assert delivered > 0.55
    verdict = project.hpo("status", "--format", "json").json()["verdict"]
    assert verdict["tuned_interval"][0] < delivered < verdict["tuned_interval"][1]
    assert verdict["untuned"] > 0.45
    assert verdict["constant"] == pytest.approx(1 / 3)
    found = project.hpo("evaluate", "new.csv", "--format", "json").json()
    assert found["metrics"]["balanced_accuracy"]["score"] == pytest.approx(delivered)

    export = project.hpo("export").json()
    chances = predicted.filter(like="proba_").to_numpy()
    codes = (chances / export["threshold"]).argmax(axis=1)
    assert (np.array(export["classes"])[codes] == labels).all()
    explained = predicted["baseline"] + predicted.filter(like="effect_").sum(axis=1)
    assert explained.to_numpy() == pytest.approx(chances[np.arange(len(new)), codes])
    oof = project.hpo("oof").csv()
    assert balanced_accuracy_score(oof["actual"], oof["prediction"]) == pytest.approx(export["score"], abs=0.01)
    assert (oof["actual"] == oof["prediction"]).mean() == pytest.approx(export["also_report"]["accuracy"])

    assert (load_model(project.study_folder / "model").predict(new) == labels).all()
    assert project.hpo("fit", "-o", "one").status == 0
    assert load_model("one").threshold == export["threshold"]
    assert project.hpo("export", "--format", "onnx", "-o", "model.onnx").status == 0
    feeds = {name: new[[name]].to_numpy() for name in "ab"}
    assert (onnxruntime.InferenceSession("model.onnx").run(None, feeds)[0] == labels).all()
