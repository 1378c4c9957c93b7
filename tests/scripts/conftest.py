import textwrap

import pytest
from support import hpo


@pytest.fixture
def script(project):
    """Writes tune.py, on which the project's commands then work."""

    def write(source):
        project.config = project.folder / "tune.py"
        project.config.write_text("import optuna\n" + textwrap.dedent(source))
        return project

    return write


@pytest.fixture
def trials_in():
    return lambda folder: hpo("trials", folder, "--format", "json").json()
