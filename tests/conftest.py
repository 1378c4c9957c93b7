import os
import subprocess
import textwrap

import pytest
from hypothesis import HealthCheck, settings
from support import HPO, Project, require

from benchmarks import servers
from hpo_cli.commands import run
from hpo_cli.workers.in_process import InProcess

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and oversubscribed OpenMP crawls
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture(autouse=True)
def in_process(request, monkeypatch):
    """A lone worker is this process, as in an estimator, unless the test is marked `real_workers`."""
    if request.node.get_closest_marker("real_workers"):
        return
    start_pool = run.start_pool

    def start(config, workers):
        is_plain = workers == 1 and config.timeout is None and not config.own_kind and not config.trial_timeout
        return InProcess() if is_plain else start_pool(config, workers)

    monkeypatch.setattr(run, "start_pool", start)


@pytest.fixture
def spawn(project):
    """Starts a command on the project's config, as a process in a group of its own."""
    started = []

    def start(command, *arguments, **options):
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        started.append(subprocess.Popen([*HPO, command, "c.yaml", *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def customize(tmp_path_factory, monkeypatch):
    """Has each Python process that the test starts, workers included, run some source first."""

    def install(source):
        folder = tmp_path_factory.mktemp("site")
        (folder / "sitecustomize.py").write_text(textwrap.dedent(source))
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    return install


@pytest.fixture(scope="session")
def postgres():
    require(servers.postgres_programs(), "a PostgreSQL server")
    with servers.postgres() as server:
        yield server
