"""Pruners on real trials."""

import pytest
from support import SMALL_SPACE, choices, pruner_options, table

from hpo_cli.search.ranking import by_proxy


def test_hyperband_ignores_the_studys_name(project):
    source = """
        def f(p, report):
            for step in range(1, 10):
                report(p["x"], step)
            return p["x"]
    """
    project.write_function(source, sampler="random", pruner={"name": "hyperband", "max_resource": 9}, n_trials=20)
    first, second = ([trial["state"] for trial in project.search(name=name)] for name in ("c", "other"))
    assert "pruned" in first
    assert first == second


PRUNERS = ["paired", "asha", "hyperband", "median", "threshold", "none"]


@pytest.mark.parametrize("metric", ["auc", "rmse"])
@pytest.mark.parametrize(
    ("pruner", "more"),
    [(name, {}) for name in PRUNERS[:-1]]
    + [(name, {"min_resource": 10}) for name in ("asha", "hyperband")]
    + [(name, {"n_warmup_steps": 20}) for name in ("median", "threshold")],
)
def test_pruners_stop_the_bad_trials_and_not_the_good(project, pruner, more, metric):
    space = {"min_data_in_leaf": choices(20, 5000), "n_estimators": 40, "num_leaves": 4}  # 5000 can never split
    frame = table("binary" if metric == "auc" else "regression")
    options = pruner_options(pruner, metric, **more)
    trials = project.write(frame, space, sampler="random", pruner=options, metric=metric, n_trials=20).search()
    assert {trial["params"]["min_data_in_leaf"] for trial in trials if trial["state"] == "pruned"} == {5000}
    assert all(trial["score"] is None for trial in trials if trial["state"] == "pruned")


def test_accuracy_is_pruned_by_the_brier_score(project):
    by_brier = project.write(space=SMALL_SPACE, metric="brier", sampler="random", pruner="none").search(name="brier")
    by_accuracy = project.search(metric="accuracy")
    assert [trial["rounds"] for trial in by_accuracy] == [trial["rounds"] for trial in by_brier]
    with project.study() as study:
        proxies = [trial.score for trial in by_proxy(study.finished)]
    assert proxies == pytest.approx([1 - trial["score"] for trial in by_brier], abs=1e-6)
