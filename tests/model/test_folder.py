"""A saved model loads, whatever happens around it."""

import io
import json
import subprocess
import sys
import zipfile
from hashlib import sha256

import pandas as pd
import pytest
import sklearn
from support import hpo, table

import hpo_cli
from hpo_cli import files
from hpo_cli.model import folder as model_folder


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
