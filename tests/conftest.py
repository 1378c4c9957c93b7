import os

import pytest
from hypothesis import HealthCheck, settings
from support import Project

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side, and oversubscribed OpenMP crawls
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
