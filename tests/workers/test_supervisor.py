"""Several commands on one study, and what becomes of their trials when they die."""

import resource
import shutil
import time

import psutil
import pytest
from support import SMALL_SPACE, choices, hpo_process, table, wait_until

from benchmarks.faults import fault_run
from hpo_cli.workers.heartbeat import BEATS

pytestmark = pytest.mark.real_workers

# The first call waits for the file "go". A call's score is its process's id.
HELD = """
    import os, time

    def f(params):
        if not os.path.exists("held"):
            open("held", "w").close()
            while not os.path.exists("go"):
                time.sleep(0.05)
        return os.getpid()
"""


def hold_a_trial(project, spawn):
    project.write_function(HELD, takeover_after=3)
    holder = spawn("worker")
    wait_until((project.folder / "held").exists)
    return holder


@pytest.mark.parametrize("storage", ["sqlite", "postgres"])
def test_a_short_fault_run_loses_nothing(request, tmp_path, storage):
    server = request.getfixturevalue("postgres") if storage == "postgres" else None
    found = fault_run(tmp_path, server, trials=14, workers=2, kills=3, seconds=0.3)
    assert found.pop("run again") > 0
    assert found == {
        "kills": 3, "restarts": int(bool(server)), "statuses": [0], "complete": 14,
        "in another state": 0, "lost": 0, "finished twice": 0, "with a wrong score": 0,
    }  # fmt: skip


def test_a_slow_worker_is_not_robbed_and_holds_up_no_other(project, spawn):
    holder, other = hold_a_trial(project, spawn), spawn("run")
    wait_until(lambda: project.states() == ["running", "complete", "complete"])
    time.sleep(4.5)
    assert "is running on" in project.refusal("copy", "--to", "sqlite:///copy.db")
    (project.folder / "go").touch()
    assert (holder.wait(60), other.wait(60)) == (0, 0)
    slow, *others = (trial["score"] for trial in project.trials())
    assert slow not in others


def test_a_worker_that_wakes_after_a_takeover_does_no_harm(project, spawn):
    holder = hold_a_trial(project, spawn)
    frozen = [psutil.Process(holder.pid), *psutil.Process(holder.pid).children()]
    with project.study() as study:  # so that it holds no lock when it freezes
        study.ledger.write(lambda: [process.suspend() for process in frozen])
    assert "Taking over trial 0" in project.run().err
    before = project.trials()
    (project.folder / "go").touch()
    for process in frozen:
        process.resume()
    assert holder.wait(60) == 0
    assert project.trials() == before
    assert project.states() == ["complete"] * 3


def test_a_worker_that_is_stopped_hands_its_trial_back(project, spawn):
    holder = hold_a_trial(project, spawn)
    holder.terminate()
    assert holder.wait(60) == 130
    assert project.states() == ["waiting"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [({"frame": table(seed=1)}, "values have changed"), ({"sampler": "random"}, "sampler.name was auto")],
)
def test_a_worker_with_other_data_or_another_config_is_refused(project, change, expected):
    project.write(n_trials=1).search()
    assert expected in project.write(**change).refusal("worker")
    assert len(project.trials()) == 1


def test_a_worker_keeps_to_the_studys_total(project):
    project.write_function("def f(p):\n    return p['x']", n_trials=None).job(n_trials=7)
    assert project.hpo("worker", "--timeout", 600).status == 0
    assert project.states() == ["complete"] * 7


def test_sqlite_is_refused_while_another_machine_uses_it(project, spawn):
    project.write().search()
    process = spawn("worker")
    with project.study() as study:
        while process.poll() is None:
            study.ledger.set(BEATS + "theirs", ["far-away", time.time()])
            time.sleep(0.05)
    assert process.returncode == 2
    assert "in use on far-away" in process.stderr.read()


def test_a_study_that_ran_out_of_room_resumes(project):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    project.write(space=SMALL_SPACE, n_trials=30)
    done = hpo_process("run", "c.yaml", preexec_fn=limit_files)
    assert (done.status, "free some space" in done.err) == (1, True), done.err
    kept = [trial for trial in project.trials() if trial["state"] != "running"]
    project.run()
    assert 0 < len(kept) < 30
    assert project.trials()[: len(kept)] == kept
    assert len(project.states()) == 30 and set(project.states()) <= {"complete", "pruned"}


def test_a_trial_that_keeps_killing_a_whole_free_run_is_failed(project):
    source = "import os, time\ndef f(p):\n    if not p['x']: os.kill(os.getppid(), 9), time.sleep(60)\n    return 1"
    project.write_function(source, {"x": choices(0, 1)}, enqueue=[{"x": 0}], sampler="grid", reproducible=False)
    assert [hpo_process("run", "c.yaml").status for _ in range(7)] == [-9] * 6 + [0]
    assert project.states() == ["failed", "complete"]


def test_a_run_in_a_copy_of_the_folder_does_not_rob_the_original(project, spawn, postgres):
    project.write_function(HELD, storage=postgres.new_database(), parallelism=3)
    holder = spawn("run")
    wait_until((project.folder / "held").exists)
    shutil.copytree("studies", "copied")
    other = spawn("run", "--set", "studies_dir=copied")
    wait_until(lambda: project.states() == ["running", "complete", "complete"])
    (project.folder / "go").touch()
    assert (holder.wait(60), other.wait(60)) == (0, 0)
