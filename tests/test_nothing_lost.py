"""No command destroys a file that a study depends on, and a saved model loads whatever happens around it."""

import io
import json
import os
import pty
import shutil
import subprocess
import sys
import zipfile
from hashlib import sha256

import numpy as np
import optuna
import pandas as pd
import pytest
import sklearn
from support import HPO, Project, hpo, table

import hpo_cli
from hpo_cli import files
from hpo_cli.commands.lifecycle import set_aside
from hpo_cli.config.load import load_config
from hpo_cli.model import folder as model_folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished")).write(data={"test": "test.csv"}, n_trials=1)
    table(seed=1).to_csv(project.folder / "test.csv", index=False)
    table(seed=2).to_csv(project.folder / "new.csv", index=False)
    project.run()
    return project


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [("predict", "studies/c/model", "new.csv"), ("export", "c.yaml"), ("report", "studies/c"), ("oof", "c.yaml")],
    ids=lambda command: command[0],
)
def test_no_output_replaces_what_a_study_depends_on(finished, monkeypatch, command):
    monkeypatch.chdir(finished.folder)
    before, study = contents(finished.folder), finished.study_folder
    for path in (
        "c.yaml",
        "train.csv",
        "test.csv",
        study / "study.db",
        study / "study.db-wal",
        *(study / "model").iterdir(),
    ):
        done = hpo(*command, "-o", path)
        assert done.status == 2 and "would be overwritten" in done.err, path
    assert contents(finished.folder) == before
    assert hpo(*command, "-o", "out.txt").status == hpo(*command, "-o", "out.txt").status == 0


def test_fit_does_not_replace_another_studys_model(finished, project):
    project.write().search()
    assert "part of a study's folder" in project.refusal("fit", "-o", finished.study_folder / "model")


def test_a_model_that_is_replaced_while_it_is_read_loads_whole(project, monkeypatch):
    project.write().search()
    assert project.hpo("fit", "--trial", 0, "-o", "model").status == 0
    read_member = model_folder._read_member

    def after_a_save(*arguments):
        monkeypatch.setattr(model_folder, "_read_member", read_member)
        assert project.hpo("fit", "--trial", 1, "-o", "model").status == 0
        return read_member(*arguments)

    monkeypatch.setattr(model_folder, "_read_member", after_a_save)
    assert [member.trial for member in hpo_cli.load_model("model").members] == [1]


def test_what_a_killed_writer_left_is_removed_by_the_next(tmp_path):
    script = "import os, sys, pathlib, hpo_cli.files as f\nwith f.writing(pathlib.Path(sys.argv[1])): os._exit(9)"
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.txt"], check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with files.writing(tmp_path / "b.txt"):
        files.write_text(tmp_path / "c.txt", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["b.txt", "c.txt"]


def test_a_forest_predicts_without_scikit_learn_and_versions_are_recorded(project):
    project.write(table("multiclass"), n_trials=1, ensemble=False).run("--set", "space={random_forest: auto}")
    folder = project.study_folder / "model"
    assert json.loads((folder / "model.json").read_text())["versions"]["scikit-learn"] == sklearn.__version__
    script = "import sys; sys.modules['sklearn'] = sys.modules['skops'] = None; import hpo_cli.__main__"
    done = subprocess.run(
        [sys.executable, "-c", script, "predict", folder, "train.csv"], capture_output=True, text=True
    )
    assert (pd.read_csv(io.StringIO(done.stdout))["prediction"] == table("multiclass")["y"]).mean() > 0.8


@pytest.mark.parametrize("broken", [False, True])
def test_an_estimator_of_another_version_loads_or_names_both_and_the_cure(project, broken):
    space = ("--set", "space={sklearn.linear_model.LogisticRegression: {}}")
    project.write(n_trials=1).run(*space)
    folder = project.study_folder / "model"
    (path,) = folder.glob("*.skops")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(saved := io.BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(sklearn.__version__.encode(), b"0.1.2")
            new.writestr(name, part.replace(b'"coef_"', b'"weights_"') if broken else part)
    renamed = f"trial-0-{sha256(saved.getvalue()).hexdigest()[:12]}.skops"
    (folder / renamed).write_bytes(saved.getvalue())
    (folder / "model.json").write_text((folder / "model.json").read_text().replace(path.name, renamed))
    done = hpo("predict", folder, "train.csv")
    assert done.status == (2 if broken else 0)
    if broken:
        assert (
            f"0.1.2 saved it, and this is {sklearn.__version__}" in done.err and "hpo fit CONFIG --trial 0" in done.err
        )
        assert project.hpo("fit", "--trial", 0, "-o", folder, *space).status == 0
        assert hpo("predict", folder, "train.csv").status == 0


def test_predictions_in_pieces_are_the_same(finished, monkeypatch):
    whole = finished.hpo("predict", finished.folder / "new.csv", "--copy", "a")
    monkeypatch.setattr("hpo_cli.commands.predicting._VALUES_AT_ONCE", 21)
    assert finished.hpo("predict", finished.folder / "new.csv", "--copy", "a") == whole


def test_trials_that_optuna_adds_are_not_counted_and_a_run_says_so(project):
    project.write().search()
    study = optuna.load_study(study_name="c", storage=f"sqlite:///{project.study_folder / 'study.db'}")
    study.optimize(lambda trial: 0.0, n_trials=2)
    assert "2 trials of this study did not come from hpo" in project.run("--trials", 5).err
    assert len(project.trials()) == 7 and project.hpo("export").json()["score"] > 0


def test_an_escape_character_in_a_label_does_not_reach_the_terminal(project):
    project.write(table().replace({"yes": "\x1b[2Jyes"}), n_trials=1).search()
    project.hpo("fit")
    table()[:3].to_csv("new.csv", index=False)
    screen, terminal = pty.openpty()
    subprocess.run([*HPO, "predict", "c.yaml", "new.csv"], stdout=terminal, stderr=subprocess.DEVNULL, check=True)
    shown = os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert b"?[2Jyes" in shown and b"\x1b" not in shown


def test_a_file_with_no_header_must_have_the_training_files_columns(project):
    frame = table("regression")[["y", "a", "b"]].assign(c=np.linspace(0, 1, 300))
    project.write(data={"header": False, "target": "column_1", "drop": ["column_4"]}, n_trials=1)
    frame.to_csv("train.csv", index=False, header=False)
    project.run()
    assert len(hpo("predict", project.study_folder, "train.csv").csv()) == 300
    frame.drop(columns="y").to_csv("new.csv", index=False, header=False)
    assert "has 3 columns and no header" in project.refusal("predict", "new.csv")


def test_run_and_check_name_an_assumed_encoding(project):
    project.write(n_trials=1)
    table().replace({"red": "café"}).to_csv("train.csv", index=False, encoding="cp1252")
    assert "1252" in project.run().err


@pytest.mark.parametrize("slip", ["n_trails: 5", "seed: [1"])
def test_a_config_with_a_slip_still_guards_itself_and_its_files(finished, project, slip):
    shutil.copytree(finished.folder, project.folder, dirs_exist_ok=True)
    project.config.write_text(f"{project.config.read_text()}{slip}\n")
    for path in ("c.yaml", "test.csv"):
        assert "would be overwritten" in hpo("export", "studies/c", "-o", path).err


def test_after_a_restart_that_was_killed_at_once_predict_says_where_the_old_model_is(finished, project):
    shutil.copytree(finished.folder, project.folder, dirs_exist_ok=True)
    before = project.hpo("predict", "new.csv").out
    set_aside(project.objective(), load_config(project.config).address, [])  # all that such a restart has done
    earlier = project.refusal("predict", "new.csv").partition("its model is ")[2].rpartition(": name")[0]
    assert (project.folder / "studies" / "c-1" / "model").samefile(earlier)
    assert hpo("predict", earlier, "new.csv").out == before
