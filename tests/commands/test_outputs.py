"""No command destroys a file that a study depends on."""

import shutil

import pytest
from support import hpo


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


@pytest.mark.parametrize("slip", ["n_trails: 5", "seed: [1"])
def test_a_config_with_a_slip_still_guards_itself_and_its_files(finished, project, slip):
    shutil.copytree(finished.folder, project.folder, dirs_exist_ok=True)
    project.config.write_text(f"{project.config.read_text()}{slip}\n")
    for path in ("c.yaml", "test.csv"):
        assert "would be overwritten" in hpo("export", "studies/c", "-o", path).err
