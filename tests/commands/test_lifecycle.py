"""Real processes, really killed."""

import os
import random
import signal
import sqlite3
import time
from contextlib import closing
from functools import partial

import psutil
import pytest
from support import SMALL_SPACE, choices, floats, hpo_process, ints, is_gone, table, wait_until, without_times

from hpo_cli.study.queue import requeue
from hpo_cli.workers.loop import search
from hpo_cli.workers.pool import Pool

pytestmark = pytest.mark.real_workers

SLOW = {"num_leaves": ints(8, 16), "lambda_l2": floats(0, 1), "n_estimators": 120}


def states(project):
    path = project.study_folder / "study.db"
    if not path.exists():
        return []
    with closing(sqlite3.connect(path)) as connection:
        return [state for (state,) in connection.execute("select state from trials order by number")]


@pytest.fixture
def start(spawn):
    return partial(spawn, "run")


def in_trial(project, number):
    return lambda: states(project)[number:][-1:] == ["RUNNING"]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"sampler": "cmaes", "pruner": "hyperband"},
        {"sampler": "evolution", "select_features": True},
        {"sampler": {"name": "evolution", "scheme": "classic", "population": 6, "mutation_rate": 0.5}},
    ],
)
def test_a_study_killed_again_and_again_equals_an_uninterrupted_one(project, start, keys):
    space = SLOW | {"feature_fraction": SMALL_SPACE["feature_fraction"]}
    project.write(space=space, n_trials=14, cv={"folds": 3}, **keys)
    moments = random.Random(0)
    for number in (2, 9):
        process = start()
        wait_until(in_trial(project, number))
        time.sleep(moments.uniform(0, 0.03))
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert project.hpo("resume").status == 0
    resumed = project.trials()
    (project.study_folder / "study.db").unlink()
    assert without_times(resumed) == without_times(project.search())
    assert len(resumed) == 14


def test_killing_the_parent_alone_leaves_no_worker_and_the_total_is_exact(project, start):
    project.write(space=SLOW, workers=2, n_trials=10, pruner="none")
    process = start()
    wait_until(in_trial(project, 2))
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    wait_until(lambda: workers and all(is_gone(worker.pid) for worker in workers))
    before = project.trials()
    assert project.hpo("resume").status == 0
    after = project.trials()
    assert [trial["state"] for trial in after] == ["complete"] * 10
    for old, new in zip(before, after, strict=False):
        assert new == old if old["state"] == "complete" else new["params"] == old["params"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_prints_the_best_so_far_and_the_way_on(project, start, stop):
    project.write(space=SLOW, workers=2)
    process = start("--trials", "9999")
    wait_until(lambda: states(project).count("COMPLETE") >= 2)
    assert "Another run" in project.refusal("run")
    assert project.hpo("export").json()["score"] > 0
    os.killpg(process.pid, stop)
    out, err = process.communicate()
    assert process.returncode == 130
    assert "Best: trial" in out
    assert "hpo resume c.yaml --trials 9999" in err
    assert "Traceback" not in err
    assert not {"RUNNING", "FAIL"} & set(states(project))


def test_a_kill_while_the_study_is_being_created_harms_nothing(project, start):
    project.write()
    process = start()
    wait_until(project.study_folder.exists)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    project.run()
    assert len(project.trials()) == 3


def test_a_kill_during_the_final_fit_leaves_the_old_model_and_resume_makes_the_new(project, start):
    project.write(space=SLOW, n_trials=1, pruner="none").run()
    process = start("--trials", "2")
    next(line for line in process.stderr if line.startswith("Fitting the final model"))
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    assert len(project.hpo("predict", "train.csv").csv()) == 300
    assert project.hpo("resume", "--trials", 2).status == 0
    assert project.hpo("status", "--format", "json").json()["model_trials"] == 2


def test_a_killed_grid_visits_each_cell_once_and_then_has_nothing_to_do(project, start):
    space = {"num_leaves": choices(8, 16), "max_bin": choices(15, 255), "n_estimators": 400}
    project.write(space=space, sampler="grid", n_trials=10)
    process = start()
    wait_until(in_trial(project, 1))
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    project.run()
    assert "Nothing to do" in project.run().err
    assert sorted(tuple(sorted(trial["params"].values())) for trial in project.trials()) == [
        (8, 15),
        (8, 255),
        (15, 16),
        (16, 255),
    ]


def test_a_dead_worker_is_replaced_and_a_trial_killed_six_times_is_failed(project, start):
    endless = {"n_estimators": choices(5, 10**8)}
    project.write(space=endless, enqueue=[{"n_estimators": 10**8}, {"n_estimators": 5}], n_trials=1)
    process = start()

    def owner():
        if states(project)[:1] == ["RUNNING"]:
            with project.study() as study:
                return int(study.trial(0).owner.partition(":")[2])
        return None

    killed = []
    for _ in range(6):
        killed.append(wait_until(lambda: (pid := owner()) not in killed and pid))
        os.kill(killed[-1], signal.SIGKILL)
    assert process.wait() == 0
    trials = project.trials()
    assert [trial["state"] for trial in trials] == ["failed", "complete"]
    assert "killed by signal 9" in trials[0]["failure"]


def test_four_workers_and_an_open_reader_run_no_trial_twice(project):
    queued = [{"num_leaves": leaves} for leaves in range(2, 12)]
    job = project.write(space=SMALL_SPACE, n_trials=30, enqueue=queued, sampler="tpe").job()
    with closing(sqlite3.connect(job.address.path)) as reader, closing(Pool(4)) as pool:
        assert reader.execute("pragma journal_mode").fetchone() == ("wal",)
        reader.execute("begin")
        reader.execute("select * from trials").fetchone()
        pool.assign(job)
        for slot in range(4):
            pool.submit(slot, search)
        assert sorted(pool.next_reply(100) for _ in range(4)) == [(slot, None) for slot in range(4)]
    trials = project.trials()
    assert [trial["number"] for trial in trials if trial["state"] in ("complete", "pruned")] == list(range(30))
    assert len({str(trial["params"]) for trial in trials}) == len(trials) == 30


def test_a_worker_whose_trial_was_taken_over_stores_nothing(project, monkeypatch):
    from hpo_cli.evaluation.cross_validation import CrossValidation

    real = CrossValidation.finish

    def finish_after_a_takeover(self):
        monkeypatch.undo()
        with project.study() as study:
            requeue(study, study.trial(0).token)
        theirs.extend(project.search())
        return real(self)

    theirs = []
    project.write(n_trials=1)
    monkeypatch.setattr(CrossValidation, "finish", finish_after_a_takeover)
    assert project.search() == theirs


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_workers_and_threads_fit_the_usable_cpus(project):
    project.write(workers=4, n_trials=10)
    one_cpu = {min(os.sched_getaffinity(0))}
    done = hpo_process("check", "c.yaml", preexec_fn=lambda: os.sched_setaffinity(0, one_cpu))
    assert "on 1 worker of 1 thread" in done.out
    assert "not 4" in done.out


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"frame": table(rows=301)}, "had 300 rows, and now has 301"),
        ({"frame": table().assign(b=lambda frame: frame["b"] + 1)}, "values have changed in 'b'"),
        ({"data": {"drop": ["a"]}}, "no longer has the features 'a'"),
        ({"cv": {"folds": 3}}, "were 5 stratified folds, and are now 3"),
        ({"metric": "auc"}, "metric was logloss, and is now auc"),
        ({"seed": 1}, "seed was 0"),
        ({"space": {"num_leaves": choices(8, 4)}}, "space.lightgbm.num_leaves.choices was [4, 8], and is now [8, 4]"),
    ],
)
def test_a_changed_study_is_refused_with_the_difference(project, change, expected):
    space = {"space": {"num_leaves": choices(4, 8)}}
    before = project.write(**space).search()
    message = project.write(**space | change).refusal("resume")
    assert expected in message
    assert "start_from" in message
    assert project.trials() == before


def test_budget_workers_and_file_format_may_change(project):
    project.write().search()
    table().to_parquet(project.folder / "train.parquet")
    assert project.hpo("resume", "--trials", 6, "--workers", 2, "--set", "data.path=train.parquet").status == 0
    assert len(project.trials()) == 6


def test_resume_needs_a_study_of_a_known_format(project):
    assert "There is no study" in project.write().refusal("resume")
    assert not (project.folder / "studies").exists()
    project.search()
    with project.study() as study:
        study.ledger.set("format", 99)
    assert "has format 99" in project.refusal("resume")


def test_a_file_that_is_no_study_is_left_alone(project):
    project.study_folder.mkdir(parents=True)
    (project.study_folder / "study.db").write_text("my notes " * 100)
    assert "not a study's database" in project.write().refusal("run")
    assert (project.study_folder / "study.db").read_text() == "my notes " * 100


def test_a_bare_resume_keeps_the_budget_of_the_last_run(project):
    project.write(n_trials=None).run("--trials", 2)
    assert "has its 2 trials" in project.hpo("resume").err


def test_a_trial_too_slow_for_the_timeout_holds_up_no_other(project):
    space = {"n_estimators": choices(5, 10**8), "num_leaves": choices(2, 3)}
    queued = [{"n_estimators": 5, "num_leaves": 2}, {"n_estimators": 10**8, "num_leaves": 2}]
    trials = project.write(
        space=space, sampler="grid", pruner="none", enqueue=queued, n_trials=None, timeout=60
    ).search()
    assert sorted((trial["params"]["n_estimators"], trial["state"]) for trial in trials) == [
        *[(5, "complete")] * 2,
        *[(10**8, "waiting")] * 2,
    ]
