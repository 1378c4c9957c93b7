"""Other systems, small machines, and the process that hpo and the user's code share."""

import json
import os
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from support import hpo_process, is_gone, table, wait_until

from hpo_cli import operating_system
from hpo_cli.config.load import load_config
from hpo_cli.objectives.table import objective as table_objective
from hpo_cli.study import settings
from hpo_cli.workers import resources
from hpo_cli.workers.pool import Pool, Work

GB = 10**9
MISTYPED_KEYS = (
    "data.path",
    "data.test",
    "data.target",
    "name",
    "metric",
    "sampler",
    "start_from",
    "seed",
    "storag",
    "studies_dir",
)
# psutil is imported first, since on Windows it has code of its own.
WITHOUT_POSIX = """
    import os, signal, subprocess, psutil

    for name in ("fork", "register_at_fork", "killpg", "setsid", "setpgid", "getpgid", "sched_getaffinity"):
        delattr(os, name)
    del signal.SIGHUP, signal.SIGQUIT, signal.strsignal
    start = subprocess.Popen.__init__

    def start_without_groups(self, *arguments, process_group=None, **options):
        assert process_group is None
        start(self, *arguments, **options)

    subprocess.Popen.__init__ = start_without_groups
"""


def test_without_posix_names_crashes_are_survived_and_children_are_ended(project, customize):
    customize(WITHOUT_POSIX)
    source = """
        import ctypes, os, subprocess, sys

        def f(p):
            assert not hasattr(os, "killpg")
            if os.path.exists("crashed"):
                return subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"]).pid
            open("crashed", "w").close()
            ctypes.string_at(0)
    """
    project.write_function(source, n_trials=1)
    done = hpo_process("run", "c.yaml")
    assert (done.status, "A worker died (signal 11)" in done.err) == (0, True), done.err
    child = int(project.trials()[0]["score"])
    wait_until(lambda: is_gone(child), 10)


def test_a_group_that_macos_will_not_signal_still_loses_its_worker(monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "killpg", refuse)
    assert is_gone(Pool(1, Work(runs_users_code=True, may_start_processes=True)).stop(0))


@pytest.mark.parametrize(("given", "expected"), [(None, "passive"), ("active", "active")])
def test_a_workers_threads_sleep_while_they_wait_unless_the_user_says_otherwise(project, monkeypatch, given, expected):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    if given:
        monkeypatch.setenv("OMP_WAIT_POLICY", given)
    before = set(psutil.Process().children())
    with closing(resources.start_pool(load_config(project.write().config).config, 1)):
        (worker,) = set(psutil.Process().children()) - before
        assert wait_until(worker.environ)["OMP_WAIT_POLICY"] == expected


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Eight CPUs and 64 GB, and a way to set a limit on the group above this process's own, as Slurm does."""
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: 8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GB, available=64 * GB))
    monkeypatch.setattr(operating_system, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(operating_system, "_CGROUPS", tmp_path)

    def limit(size, used=0, version=2):
        (tmp_path / "own").write_text("4:memory:/job/step\n1:cpu:/\n" if version == 1 else "0::/job/step\n")
        job = tmp_path / ("memory/job" if version == 1 else "job")
        (job / "step").mkdir(parents=True, exist_ok=True)
        for folder, value in ((job, size), (job / "step", 2**63 if version == 1 else "max")):
            (folder / ("memory.limit_in_bytes" if version == 1 else "memory.max")).write_text(f"{value}\n")
            (folder / "memory.stat").write_text(f"file {size}\n{'total_rss' if version == 1 else 'anon'} {used}\n")

    return limit


@pytest.mark.parametrize("version", [1, 2])
def test_no_more_workers_start_than_a_container_holds(container, version):
    def workers(**keys):
        return resources.worker_count(load_config({"data": {"builtin": "iris"}} | keys).config, notices)

    notices = []
    assert (workers(), notices) == (8, [])
    container(2 * GB, used=GB, version=version)
    assert (workers(), workers(workers=6)) == (4, 6)
    assert len(notices) == 1 and "Using 4 workers, not 8" in notices[0]
    container(GB, used=GB, version=version)
    assert workers() == 1


def test_a_pool_shrinks_to_what_the_table_leaves_room_for(project, container, monkeypatch):
    objective, notices = project.write(table(rows=3000), workers="auto").objective(), []
    monkeypatch.setattr(table_objective, "_CELL_BYTES", GB // objective.problem.table.matrix.size)
    container(3 * GB)
    before = set(psutil.Process().children())
    with closing(resources.start_pool(objective.config, 3)) as pool:
        resources.fit_pool(pool, objective, notices)
        assert len(pool) == len(set(psutil.Process().children()) - before) == 2
    assert "Using 2 workers, not 3" in notices[0]


def test_an_own_metric_may_use_lightgbms_estimators(project):
    # Not in the first call, which is hpo's check of the metric, and comes before its own import of LightGBM.
    (project.folder / "own.py").write_text(
        "calls = []\n"
        "def gap(y_true, y_pred):\n"
        "    if calls:\n"
        "        import lightgbm\n"
        "        lightgbm.LGBMRegressor()\n"
        "    calls.append(1)\n"
        "    return abs(y_true - y_pred).mean()"
    )
    project.write(space={"n_estimators": 5}, metric="own.py:gap", direction="minimize", n_trials=1)
    done = hpo_process("run", "c.yaml")
    assert done.status == 0, done.err
    assert project.states() == ["complete"]


@pytest.mark.parametrize("stored_format", [2, max(3, settings.FORMAT)])
def test_hyperband_ignores_the_studys_name_unless_the_study_began_by_it(project, monkeypatch, stored_format):
    monkeypatch.setattr(settings, "FORMAT", stored_format)
    source = """
        def f(p, report):
            for step in range(1, 10):
                report(p["x"], step)
            return p["x"]
    """
    project.write_function(source, sampler="random", pruner={"name": "hyperband", "max_resource": 9}, n_trials=20)
    first, second = ([trial["state"] for trial in project.search(name=name)] for name in ("c", "other"))
    assert "pruned" in first
    assert (first == second) == (stored_format > 2)


def test_a_closed_output_is_no_error(project):
    project.write_function("def f(p):\n    return p['x']").search()
    done = hpo_process("export", "c.yaml", preexec_fn=lambda: os.close(1))
    assert (done.status, done.err) == (0, "")


def test_a_url_in_the_wrong_place_does_not_show_its_password(project):
    project.write()
    url = "postgresql://hpo:hun.ter2@127.0.0.1:1/studies"
    commands = [
        [url],
        ["status", url],
        ["status", "c.yaml", url],
        ["status", "c.yaml", "--format", url],
        ["status", "c.yaml", f"--storag={url}"],
        ["status", "c.yaml", "--set", f"{url}?sslmode=require"],
        ["status", "c.yaml", "postgresql://127.0.0.1:1/studies?password=hun.ter2"],
        ["init", url, "--target", "y"],
        *(["check", "c.yaml", "--set", f"{key}={url}"] for key in MISTYPED_KEYS),
    ]
    script = """
import json, sys
from hpo_cli.cli.main import main
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as stop:
        print("\\0", stop.code, end="\\0", sep="", file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script, json.dumps(commands)], capture_output=True, text=True)
    parts = done.stderr.split("\0")
    assert parts[1::2] == ["2"] * len(commands), done.stderr
    for message in (*parts[::2], done.stdout):
        assert "hun" not in message and "ter2" not in message, message
    assert "postgresql://hpo:...@127.0.0.1:1/studies" in parts[4]
