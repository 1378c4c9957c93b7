import pytest
from support import Project, table


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished")).write(data={"test": "test.csv"}, n_trials=1)
    table(seed=1).to_csv(project.folder / "test.csv", index=False)
    table(seed=2).to_csv(project.folder / "new.csv", index=False)
    project.run()
    return project
