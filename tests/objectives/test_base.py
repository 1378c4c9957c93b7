"""What every objective must do."""

import json
import pickle

import pytest

from hpo_cli.config.names import OBJECTIVES

pytestmark = pytest.mark.real_workers


@pytest.mark.parametrize("key", OBJECTIVES)
def test_an_objective_travels_to_a_worker_and_leaves_a_result_that_is_kept(project, key):
    writers = {"data": project.write, "function": lambda: project.write_function("def f(params): return params['x']")}
    writers["objective"] = lambda: project.write_objective("def f(trial): return trial.suggest_float('x', 0, 1)")
    writers["command"] = lambda: project.write_function("", function=None, command="echo score={x}")
    objective = writers[key]().objective()
    assert pickle.loads(pickle.dumps(objective)).settings() == objective.settings()
    project.run()
    assert json.loads((project.study_folder / "best.json").read_text()) == project.hpo("export").json()
    assert "Nothing to do" in project.run().err
