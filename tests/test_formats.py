"""What earlier releases stored. Each folder in formats/ is a project as that release left it, with its outputs."""

import json
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from support import ROOT


@pytest.mark.parametrize("release", sorted((ROOT / "tests" / "formats").iterdir()), ids=lambda path: path.name)
def test_a_released_study_opens_whole_and_goes_on(project, release):
    shutil.copytree(release, project.folder, dirs_exist_ok=True)
    shutil.copytree("model", project.study_folder / "model")
    with closing(sqlite3.connect(project.study_folder / "study.db")) as connection:
        connection.executescript((release / "study.sql").read_text())
    then = json.loads((release / "outputs.json").read_text())
    assert project.trials() == then["trials"]
    assert project.hpo("export").json() == then["export"]
    assert project.hpo("status", "--format", "json").json()["verdict"] == then["verdict"]
    pd.testing.assert_frame_equal(project.hpo("predict", "train.csv").csv(), pd.read_csv("predictions.csv"))
    assert project.hpo("report").status == 0
    project.run("--trials", 8)
    trials = project.trials()
    assert then["trials"][-1]["state"] == "running"
    assert trials[: len(then["trials"]) - 1] == then["trials"][:-1]
    assert len(trials) == 8 and {trial["state"] for trial in trials} <= {"complete", "pruned"}
