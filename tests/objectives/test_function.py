"""The user's own function, and the user's own metric."""

import json

import pytest
from sklearn.metrics import brier_score_loss
from support import SMALL_SPACE, choices, floats, hpo_process, ints, is_gone, wait_until

pytestmark = pytest.mark.real_workers

PARABOLA = "def f(params):\n    return (params['x'] - 0.3) ** 2"


def test_a_function_is_tuned_resumed_and_exported(project):
    project.write_function(PARABOLA, {"x": floats(0, 1), "unit": "m"}, n_trials=10, workers=2).run()
    before = project.trials()
    project.run("--trials", 40)
    trials, best = project.trials(), json.loads((project.study_folder / "best.json").read_text())
    assert (trials[:10], len(trials)) == (before, 40)
    assert all(trial["score"] == (trial["params"]["x"] - 0.3) ** 2 for trial in trials)
    assert best["params"] == {"x": pytest.approx(0.3, abs=0.05), "unit": "m"}
    assert "Nothing to do" in project.run("--trials", 40).err
    for command in (["predict", "own.py"], ["fit"], ["oof"]):
        assert "needs a table" in project.refusal(*command)


def test_reports_prune_even_through_a_broad_except(project):
    source = """
        def f(params, report):
            for _ in range(5):
                try:
                    report(params["x"])
                except Exception:
                    pass
            return params["x"]
    """
    trials = project.write_function(source, direction="maximize", sampler="random", n_trials=30).search()
    by_state = {state: [t["params"]["x"] for t in trials if t["state"] == state] for state in ("complete", "pruned")}
    assert by_state["pruned"]
    assert max(by_state["pruned"]) < max(by_state["complete"])
    assert {trial["pruned_at"] for trial in trials if trial["state"] == "pruned"} == {1}


def test_a_length_draws_lists_of_every_allowed_size(project):
    space = {"layers": ints(4, 64, log=True, length={"low": 1, "high": 3})}
    trials = project.write_function(
        "def f(p):\n    return sum(p['layers'])", space, sampler="random", n_trials=20
    ).search()
    assert {len(trial["params"]["layers"]) for trial in trials} == {1, 2, 3}
    assert all(trial["score"] == sum(trial["params"]["layers"]) for trial in trials)


def test_broken_code_may_be_mended_until_it_has_given_a_score(project):
    done = project.write_function("def f(params):\n    return params['y']").hpo("run")
    assert (done.status, "KeyError: 'y'" in done.err) == (1, True)
    project.write_function(PARABOLA).run()
    project.write_function(f"# a comment\n{PARABOLA}").run()
    assert "code in own.py has changed" in project.write_function(f"{PARABOLA} + 1").refusal("run")
    assert "it tunes a function" in project.write().refusal("run")


@pytest.mark.parametrize(
    ("source", "keys", "expected"),
    [
        ("def g(params): pass", {}, "has no function 'f'"),
        ("def f(: pass", {}, "SyntaxError"),
        ("def f(): pass", {}, "must take (params)"),
        (PARABOLA, {"direction": None}, "minimize or maximize"),
        (PARABOLA, {"metric": "auc"}, "cannot go with function"),
        (PARABOLA, {"pruner": "paired"}, "a function has none"),
    ],
)
def test_a_function_that_cannot_work_is_refused(project, source, keys, expected):
    assert expected in project.write_function(source, **keys).refusal()


def test_a_trial_that_crashes_its_worker_is_failed_and_the_study_goes_on(project):
    source = "import ctypes\ndef f(p):\n    return ctypes.string_at(0) if p['x'] == 0 else p['x']"
    project.write_function(source, {"x": choices(0, 1, 2)}, sampler="grid").run()
    trials = {trial["params"]["x"]: trial for trial in project.trials()}
    assert [trials[x]["state"] for x in range(3)] == ["failed", "complete", "complete"]
    assert "died 2 times: Segmentation fault" in trials[0]["failure"]


def test_a_call_that_never_returns_cannot_outlast_the_timeout(project):
    source = "import time\ndef f(p):\n    time.sleep(p['x'])\n    return p['x']"
    project.write_function(source, {"x": choices(0, 9999)}, enqueue=[{"x": 0}, {"x": 9999}], timeout=7)
    assert hpo_process("run", "c.yaml").status == 0
    assert project.states() == ["complete", "waiting"]


def test_an_own_metric_ranks_trials_and_gets_a_verdict(project):
    (project.folder / "own.py").write_text("def gain(y_true, y_pred):\n    return -((y_true - y_pred) ** 2).mean()")
    project.write(space=SMALL_SPACE, metric="own.py:gain", direction="maximize").run()
    status, oof = project.hpo("status", "--format", "json").json(), project.hpo("oof").csv()
    by_fold = [brier_score_loss(rows["actual"] == "yes", rows["proba_yes"]) for _, rows in oof.groupby("fold")]
    assert status["best"]["score"] == pytest.approx(-sum(by_fold) / 5)
    assert status["best"]["score"] == max(trial["score"] or -1 for trial in project.trials())
    assert status["verdict"]["tuned"] < 0


def test_what_a_call_starts_ends_with_its_worker_and_hides_no_death(project):
    source = """
        import os, time

        def f(p):
            if child := os.fork():
                print(child, file=open("children", "a"), flush=True)
                os._exit(1)
            time.sleep(600)
    """
    assert "died 2 times" in project.write_function(source, {"x": 1}).hpo("run").err
    children = [int(pid) for pid in (project.folder / "children").read_text().split()]
    wait_until(lambda: all(map(is_gone, children)))
    assert len(children) == 2
