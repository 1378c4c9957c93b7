"""Workers and threads fit the machine."""

from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from support import table, wait_until

from hpo_cli import operating_system
from hpo_cli.config.load import load_config
from hpo_cli.objectives.table import objective as table_objective
from hpo_cli.workers import resources

pytestmark = pytest.mark.real_workers

GB = 10**9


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
    objective = project.objective()
    container(3 * GB)
    before = set(psutil.Process().children())
    with closing(resources.start_pool(objective.config, 3)) as pool:
        resources.fit_pool(pool, objective, notices)
        assert len(pool) == len(set(psutil.Process().children()) - before) == 2
    assert "Using 2 workers, not 3" in notices[0]


@pytest.mark.parametrize(("cpus", "wanted", "expected"), [(2, 4, (2, 1)), (8, 3, (3, 2)), (32, None, (8, 4))])
def test_spare_cpus_become_threads_on_a_large_table(monkeypatch, cpus, wanted, expected):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda: cpus)
    workers = resources.worker_count(load_config({"data": {"builtin": "iris"}, "workers": wanted}).config, [])
    assert (workers, resources.thread_count(workers, 10**7)) == expected
