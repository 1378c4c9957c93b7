"""Points that a config asks to try first."""

from support import SMALL_SPACE, choices, floats, ints, table


def test_enqueued_sets_go_first_and_only_once(project):
    space = SMALL_SPACE | {"boosting": choices("gbdt", "goss"), "top_rate": floats(0.1, 0.5, when={"boosting": "goss"})}
    project.write(space=space, enqueue=[{"eta": 0.25, "num_leaves": 3}, {"top_rate": 0.125}]).run()
    project.run("--trials", 4)
    params = [trial["params"] for trial in project.trials()]
    assert (params[0]["learning_rate"], params[0]["num_leaves"]) == (0.25, 3)
    assert [each.get("top_rate") == 0.125 for each in params] == [False, True, False, False]


def test_start_from_takes_the_best_trials_that_fit(project):
    old = project.write(space={"num_leaves": ints(2, 9)}, sampler="grid", pruner="none", n_trials=8).search(name="old")
    project.config.with_name("old.yaml").write_text(project.config.read_text())
    project.write(table(seed=1), {"max_leaves": ints(5, 30)}, start_from="old.yaml", n_trials=5)
    assert "Starting from 5 trials of 'old'" in project.run().err
    fitting = [trial["params"]["num_leaves"] for trial in sorted(old, key=lambda trial: trial["score"])]
    assert [trial["params"]["max_leaves"] for trial in project.trials()] == [each for each in fitting if each >= 5]
