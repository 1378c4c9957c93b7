"""Frames, the model's methods, and a real notebook."""

import inspect
import io
import pickle
import shutil

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient
from support import ROOT, SMALL_SPACE, awkward, without_times

import hpo_cli
from hpo_cli.commands.plan import read_objective
from hpo_cli.commands.run import frame_keys
from hpo_cli.config.load import load_config

INTERRUPTED = """
import os, signal, threading, time
from hpo_cli.study.study import study_names, open_study
from hpo_cli.config.address import Address

def interrupt():  # as Jupyter's stop button does
    while hpo_status("studies/long") < 2:
        time.sleep(0.1)
    os.killpg(os.getpgid(0), signal.SIGINT)

def hpo_status(folder):
    address = Address(Path(folder, "study.db"))
    if "long" not in study_names(address):
        return 0
    with open_study(address, "long") as study:
        return len(study.finished)

from pathlib import Path
config = {"name": "long", "data": {"target": "churn"}, "workers": 1, "companions": False}
threading.Thread(target=interrupt).start()
try:
    hpo_cli.run(config, data=past, trials=5000)
except KeyboardInterrupt as stop:
    done = stop.summary.finished
assert hpo_cli.run(config, data=past, trials=done + 1).finished == done + 1
"""


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv, lambda path: pl.read_csv(path, try_parse_dates=True)])
def test_a_frame_defines_the_same_study_as_its_file(project, read):
    from_file = project.write(awkward("binary")).objective()
    from_frame = read_objective(load_config(project.config, frame_keys(read("train.csv"))).config, [])
    assert from_frame.settings().identity == from_file.settings().identity
    assert from_frame.problem.choices == from_file.problem.choices
    assert pickle.loads(pickle.dumps(from_frame.config)).table.frame.rows is None


def test_python_gives_what_the_commands_give(project):
    project.write(awkward("regression"), SMALL_SPACE, {"drop": ["t"]}, cv={"shuffle": True})
    frame = pd.read_csv("train.csv").set_axis(range(1000, 1300))
    summary = hpo_cli.run(project.config, data=pl.read_csv("train.csv"))
    assert without_times(summary.records) == without_times(project.search(name="from file"))
    listed = pd.read_csv(io.StringIO(project.hpo("trials", "--format", "csv").out))
    assert list(summary.trials_dataframe()) == list(listed) and summary.verdict.sentence in repr(summary)
    model = hpo_cli.load_model(summary.model_folder)
    ours = model.predict_interval(frame, 0.8).join(pickle.loads(pickle.dumps(model)).explain(frame))
    theirs = project.hpo("predict", "train.csv", "--interval", 0.8, "--explain", "all").csv()
    pd.testing.assert_frame_equal(ours, theirs.set_axis(frame.index))
    np.testing.assert_allclose(model.predict(pl.read_csv("train.csv")), theirs["prediction"])
    found = project.hpo("evaluate", "train.csv", "--format", "json").json()
    assert hpo_cli.evaluate(model, frame).metrics["rmse"].score == pytest.approx(found["metrics"]["rmse"]["score"])
    with pytest.raises(hpo_cli.InputError, match="values have changed"):
        hpo_cli.run(project.config, data=frame.assign(a=frame["a"] + 1))


def test_public_names_are_listed_and_have_an_example():
    assert set(hpo_cli.__all__) <= set(dir(hpo_cli))
    assert [name for name in hpo_cli.__all__ if ">>>" not in inspect.getdoc(getattr(hpo_cli, name))] == []


def test_the_notebook_runs_in_a_kernel_and_a_run_there_can_be_interrupted(project):
    shutil.copytree(ROOT / "configs" / "data", project.folder / "configs" / "data")
    (project.folder / "docs").mkdir()
    notebook = nbformat.read(ROOT / "docs" / "notebook.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(INTERRUPTED))
    shown = []

    class Client(NotebookClient):
        def process_message(self, message, *more):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *more)

    Client(notebook, timeout=120, resources={"metadata": {"path": "docs"}}).execute()
    assert sum("<progress" in html for html in shown) > 2
    assert any(">Verdict</th>" in html and "expect logloss" in html for html in shown)
