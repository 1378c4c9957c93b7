"""Exports, run by onnxruntime and by MLflow's own server."""

import importlib.metadata
import json
import os
import shlex
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import psutil
import pytest
from google.protobuf.message import EncodeError
from support import ROOT, awkward, hpo, reviews, table, wait_until

from hpo_cli.data.columns import Column
from hpo_cli.shipping.onnx import model as onnx_model
from hpo_cli.shipping.onnx.graph import Graph
from hpo_cli.shipping.onnx.inputs import features_of

ROUNDS = {"num_iterations": 20, "min_data_per_group": 3, "cat_smooth": 1.0}
CASES = [
    *(
        (task, {}, "lightgbm", companion, ROUNDS)
        for task in ("binary", "multiclass", "regression")
        for companion in ("features", "kernel")
    ),
    ("count", {"data": {"exposure": "t"}}, "lightgbm", "features", ROUNDS),
    ("positive", {"metric": "rmsle"}, "lightgbm", "splines", ROUNDS),
    ("positive", {}, "lightgbm", None, ROUNDS | {"reg_sqrt": True, "use_missing": False, "mask": "1101111"}),
    ("binary", {}, "lightgbm", None, ROUNDS | {"sigmoid": 2.0, "boosting": "rf", "bagging_fraction": 0.7}),
    ("multiclass", {}, "random_forest", None, {"n_estimators": 10}),
    ("regression", {"monotone": {"b": -1}}, "random_forest", None, {"n_estimators": 10}),
]


def run_onnx(path, file):
    """From the file's own text, with none of hpo's reading."""
    session, cells = onnxruntime.InferenceSession(path), pd.read_csv(file, dtype=str, keep_default_na=False)
    numbers = cells.replace({"": "nan", "True": "1", "False": "0"})
    feeds = {
        own.name: cells[[own.name]].to_numpy(object)
        if own.type == "tensor(string)"
        else numbers[[own.name]].to_numpy(float)
        for own in session.get_inputs()
    }
    return session.run(None, feeds)


@pytest.mark.parametrize(("task", "keys", "family", "companion", "values"), CASES)
def test_onnx_predicts_new_rows_as_hpo_does(project, task, keys, family, companion, values):
    folder = project.write(awkward(task), cv={"shuffle": True}, **keys).model(family, companion, **values)
    done = hpo("export", folder, "--format", "onnx", "-o", "m.onnx", "--data", "train.csv")
    assert done.status == 0, done.err
    onnx.checker.check_model("m.onnx", full_check=True)
    new = awkward(task, seed=5).replace({"green": "unseen", "red": "RED"})
    new.loc[::7, "b"], new.loc[1, "a"] = np.nan, np.inf
    new.to_csv("new.csv", index=False)
    expected, answers = hpo("predict", folder, "new.csv").csv(), run_onnx("m.onnx", "new.csv")
    new[:0].to_csv("none.csv", index=False)
    assert [own.shape for own in run_onnx("m.onnx", "none.csv")] == [own[:0].shape for own in answers]
    if task in ("binary", "multiclass"):
        assert list(answers[0]) == list(expected["prediction"])
        np.testing.assert_allclose(answers[1], expected.filter(like="proba_"), atol=1e-5)
    else:
        np.testing.assert_allclose(answers[0], expected["prediction"], rtol=1e-5, atol=1e-6)


def test_onnx_stops_at_a_date_in_another_spelling_and_keeps_whole_labels(project):
    frame = awkward("binary").assign(y=lambda rows: (rows["y"] == "yes") * 1, when=lambda rows: rows["when"].dt.date)
    hpo("export", project.write(frame).model(**ROUNDS), "--format", "onnx", "-o", "m.onnx", "--data", "train.csv")
    assert set(run_onnx("m.onnx", "train.csv")[0].tolist()) == {0, 1}
    frame.assign(when="01-02-2024").to_csv("new.csv", index=False)
    with pytest.raises(Exception, match="Cast"):
        run_onnx("m.onnx", "new.csv")


def test_onnx_takes_the_dates_of_the_calendar_and_no_others():
    graph = Graph([])
    (days,) = features_of(graph, Column("when", "date", parts=("days",)), (), ())
    graph.output("days", days, onnx.TensorProto.DOUBLE, 1)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(graph.model({}).SerializeToString(), options)
    texts = [f"2023-{month:02}-{day:02}" for month in range(14) for day in (0, 1, 28, 29, 30, 31, 32)]
    texts += [f"{year}-02-29" for year in (1900, 1996, 2000, 2010, 2012, 2024, 2100)]
    texts += [f"2023-01-01T{clock}" for clock in ("23:59:59.5", "24:00", "29:00", "12:60", "12:00:61")]
    for text in texts:
        feeds = {"when": np.array([[text]], object)}
        try:
            expected = (datetime.fromisoformat(text) - datetime(1970, 1, 1)) / timedelta(days=1)
        except ValueError:
            with pytest.raises(Exception, match="Cast"):
                session.run(None, feeds)
        else:
            assert session.run(None, feeds)[0].tolist() == [[expected]]


@pytest.mark.parametrize("fault", ["protobuf gives up", "protobuf writes it"])
def test_a_model_too_large_for_onnx_is_refused(project, monkeypatch, fault):
    if fault == "protobuf gives up":
        monkeypatch.setattr(Graph, "model", Mock(side_effect=EncodeError("Failed to serialize proto")))
    else:
        monkeypatch.setattr(onnx_model, "_MOST_BYTES", 100)
    done = hpo("export", project.write().model(**ROUNDS), "--format", "onnx", "-o", "m.onnx", "--data", "train.csv")
    assert done.status == 2 and "limit of 2 GB" in done.err


def test_an_onnxruntime_that_may_never_load_the_model_is_not_used(project, monkeypatch):
    monkeypatch.setattr(onnxruntime, "__version__", "1.23.2")
    done = hpo("export", project.write().model(**ROUNDS), "--format", "onnx", "-o", "m.onnx", "--data", "train.csv")
    assert done.status == 2 and "pip install 'onnxruntime>=1.27'" in done.err
    assert f'"onnxruntime>={onnx_model.OLDEST_RUNTIME}"' in (ROOT / "pyproject.toml").read_text()


@pytest.mark.parametrize(
    ("frame", "family", "values", "cause"),
    [
        (table(), "xgboost", {"num_boost_round": 2}, "cannot write xgboost"),
        (table(), "lightgbm", ROUNDS | {"linear_tree": True}, "linear_tree"),
        (table().assign(note=reviews([0] * 300)), "lightgbm", ROUNDS, "free text in 'note'"),
        (table().rename(columns={"a": "prediction"}), "lightgbm", ROUNDS, "name of an output"),
        (table(), "lightgbm", ROUNDS, "would differ from hpo predict"),
    ],
)
def test_what_onnx_cannot_hold_is_refused(project, monkeypatch, frame, family, values, cause):
    monkeypatch.setattr(onnx_model, "undone", lambda _, predictions: predictions * 1.01)
    folder = project.write(frame.assign(w=2.0), data={"weight": "w"}).model(family, **values)
    done = hpo("export", folder, "--format", "onnx", "-o", "m.onnx", "--data", "train.csv")
    assert done.status == 2 and cause in done.err and "--format mlflow" in done.err
    assert not Path("m.onnx").exists()


@pytest.mark.parametrize(("form", "library"), [("onnx", "onnxruntime"), ("mlflow", "mlflow")])
def test_a_missing_extra_is_named_with_its_command(project, monkeypatch, form, library):
    monkeypatch.setitem(sys.modules, library, None)
    done = hpo("export", project.write().model(**ROUNDS), "--format", form, "-o", "out")
    assert done.status == 2 and f"pip install 'hpo-cli[{form}]'" in done.err


def test_mlflow_serves_the_model_and_its_registry_takes_it(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    frame = awkward("binary").assign(shop=lambda rows: rows["shop"].str[1:].astype(int), t=3)
    frame["code"] = np.where(frame["y"] == "yes", "007", "7")
    frame.loc[::3, "code"] = np.where(frame["y"] == "yes", "", "NA")[::3]
    frame["code"] = frame["code"].mask(frame.index % 5 == 0, "7")  # so that it is no leak
    folder = project.write(frame, data={"categorical": ["shop"]}).model(companion="features", **ROUNDS)
    done = hpo("export", folder, "--format", "mlflow", "-o", "served model")
    assert done.status == 0
    assert "exists" in hpo("export", folder, "--format", "mlflow", "-o", "served model").err
    required = dict(line.split("==") for line in Path("served model/requirements.txt").read_text().split())
    assert required == {name: importlib.metadata.version(name) for name in required}  # so they go together
    assert "hpo-cli" not in required and not [*Path("served model").rglob("*.pkl")]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*shlex.split(done.err.partition("To serve it: ")[2]), "-h", "127.0.0.1", "-p", str(port)]
    server = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    rows = pd.read_csv("train.csv").assign(code=frame["code"])[:40]
    as_json = json.dumps({"dataframe_records": json.loads(rows.to_json(orient="records"))})
    bodies = {"application/json": as_json, "text/csv": "".join(Path("train.csv").read_text().splitlines(True)[:41])}

    def answer(kind):
        url = f"http://127.0.0.1:{port}/invocations"
        request = urllib.request.Request(url, bodies[kind].encode(), {"Content-Type": kind})
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))

    try:
        import mlflow

        registry = mlflow.MlflowClient(*[f"sqlite:///{project.folder / 'registry.db'}"] * 2)
        registry.create_registered_model("m")
        version = registry.create_model_version("m", (project.folder / "served model").as_uri())
        assert version.status == "READY" and mlflow.models.Model.load("served model").signature.outputs
        answers = [pd.DataFrame(wait_until(partial(answer, kind))["predictions"]) for kind in bodies]
    finally:
        for process in (*server.children(recursive=True), server):
            process.kill()
        server.wait()
    expected = hpo("predict", folder, "train.csv").csv()[:40]
    for served in answers:
        pd.testing.assert_frame_equal(served, expected)


def test_mlflow_export_fills_an_empty_folder_where_none_can_be_replaced(project, monkeypatch):
    replace = Path.replace

    def as_on_windows(path, target):
        if Path(target).is_dir():
            raise PermissionError("[WinError 5] Access is denied")
        return replace(path, target)

    folder = project.write().model(**ROUNDS)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    Path("served").mkdir()
    assert hpo("export", folder, "--format", "mlflow", "-o", "served").status == 0
    assert Path("served/MLmodel").exists()
