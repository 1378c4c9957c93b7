"""What every sampler must do, and what some do."""

import itertools
from importlib.util import find_spec

import pytest
from support import SMALL_SPACE, choices, floats, ints, pruner_options, require, table, without_times

from hpo_cli.config.names import PRUNERS, SAMPLERS

QUICK_SAMPLERS = ["auto", "tpe", "cmaes", "random", "grid"]
STEPPED = {"num_leaves": ints(2, 8), "learning_rate": floats(0.2, 0.5, step=0.1), "n_estimators": 12}


@pytest.mark.parametrize(("sampler", "pruner"), list(itertools.product(QUICK_SAMPLERS, PRUNERS)))
def test_every_pair_works_and_resumes_exactly(project, sampler, pruner):
    metric = "auc" if (QUICK_SAMPLERS.index(sampler) + list(PRUNERS).index(pruner)) % 2 else "rmse"
    frame = table("binary" if metric == "auc" else "regression", 120)
    keys = {"sampler": sampler, "pruner": pruner_options(pruner, metric), "metric": metric, "cv": {"folds": 3}}
    project.write(frame, STEPPED, **keys).search(n_trials=5)
    resumed = project.search(n_trials=13)
    best = (max if metric == "auc" else min)(trial["score"] for trial in resumed if trial["state"] == "complete")
    assert project.hpo("export").json()["score"] == best
    (project.study_folder / "study.db").unlink()
    assert without_times(project.search(n_trials=13)) == without_times(resumed)
    assert [trial["state"] in ("complete", "pruned") for trial in resumed] == [True] * 13


def test_a_conditional_grid_visits_each_distinct_point_once(project):
    space = {"boosting": choices("gbdt", "dart"), "drop_rate": floats(0.1, 0.3, step=0.1, when={"boosting": "dart"})}
    trials = project.write(space=space | {"n_estimators": 5}, sampler="grid", n_trials=10).search()
    assert sorted(trial["params"].get("drop_rate", 0) for trial in trials) == [0, 0.1, 0.2, 0.3]


def test_a_grid_needs_steps(project):
    assert "a grid needs a step" in project.write(space=SMALL_SPACE, sampler="grid").refusal()


def test_cmaes_advances_under_pruning_and_names_what_it_cannot_model(project):
    space = SMALL_SPACE | {"extra_trees": choices(False, True), "max_bin": ints(9, 11, when={"extra_trees": True})}
    project.write(space=space, sampler={"name": "cmaes", "popsize": 4}, pruner="asha", n_trials=22)
    assert "Random sampling draws these: extra_trees, max_bin" in project.hpo("check").out
    assert sum(trial["state"] == "pruned" for trial in project.search()) > 8
    with project.study() as study:
        assert study.ledger.trials[-1].system_attrs["cma:generation"] >= 4


def options_for(name, known, **wanted):
    return {"name": name} | {key: value for key, value in wanted.items() if key in known[name][0].model_fields}


@pytest.mark.parametrize("name", SAMPLERS)
def test_a_sampler_keeps_to_the_space_follows_the_seed_and_resumes_exactly(project, name):
    require(name != "gp" or find_spec("torch"), "PyTorch")
    sampler, space = (
        options_for(name, SAMPLERS, n_startup_trials=2, population=3),
        {"x": floats(0, 1, step=0.05), "k": ints(1, 9)},
    )
    project.write_function("def f(params): return params['x'] + params['k']", space, sampler=sampler, n_trials=7)
    whole = project.search(name="whole")
    assert [trial["state"] for trial in whole] == ["complete"] * 7
    assert all(0 <= trial["params"]["x"] <= 1 and trial["params"]["k"] in range(1, 10) for trial in whole)
    assert len({trial["score"] for trial in whole}) > 3
    project.search(n_trials=4)
    assert without_times(project.search()) == without_times(whole)
    assert without_times(project.search(name="other", seed=1)) != without_times(whole)
