"""One short use of each dependency, through the command line."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd
from distributed import LocalCluster

from benchmarks.servers import free_port, postgres

HPO = [sys.executable, "-m", "hpo_cli"]
FAMILIES = {
    "lightgbm": {"n_estimators": 5},
    "xgboost": {"num_boost_round": 5},
    "catboost": {"iterations": 5},
    "random_forest": {"n_estimators": 5},
    "sklearn.linear_model.LogisticRegression": {"C": 1.0},
}


def hpo(*arguments, status=0):
    done = subprocess.run([*HPO, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == status and "Traceback" not in done.stderr, (arguments, done.stderr)
    return done.stderr if status else done.stdout


def write_tables():
    x = np.random.default_rng(0).normal(size=120).round(3)
    frame = pd.DataFrame({"x": x, "town": ["Orléans", "Besançon", "Nîmes"] * 40, "y": np.where(x > 0, "yes", "no")})
    frame.to_csv("t.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    frame.to_excel("t.xlsx", index=False)
    frame.assign(at=pd.date_range("2024-01-01", periods=120, freq="7h", tz="+09:00")).to_parquet("t.parquet")


def configure(name, **keys):
    Path(name).write_text(json.dumps({"data": {"path": "t.parquet", "target": "y"}, "cv": {"folds": 2}} | keys))


def use_the_command_line():
    assert "properties" in json.loads(hpo("schema"))
    assert "Usage" in hpo("run", "--help")
    assert "Missing argument" in hpo("run", status=2)
    hpo("init", "t.csv", "--target", "y")
    assert "Nîmes" in hpo("check", "t.yaml", "--set", "data.path=t.xlsx")


def use_each_family():
    configure("families.yaml", space=FAMILIES, sampler="grid", pruner="none", workers=1)
    hpo("run", "families.yaml")
    trials = json.loads(hpo("trials", "families.yaml", "--format", "json"))
    assert {trial["model"] for trial in trials if trial["state"] == "complete"} == set(FAMILIES), trials
    assert len(hpo("predict", "families.yaml", "t.parquet").splitlines()) == 121


def use_the_exports():
    configure("shipped.yaml", n_trials=5, workers=1, costs={"false_negative": 2, "false_positive": 1})
    hpo("run", "shipped.yaml")
    assert "logloss" in hpo("evaluate", "shipped.yaml", "t.parquet")
    for form in ("onnx", "mlflow"):
        hpo("export", "shipped.yaml", "--format", form, "-o", form + "-model")
    build_server = "from mlflow.pyfunc import load_model, scoring_server as s; s.init(load_model('mlflow-model'))"
    subprocess.run([sys.executable, "-c", build_server], check=True, timeout=120)


def use_an_estimator():
    from hpo_cli import HpoClassifier

    frame = pd.read_parquet("t.parquet")
    assert HpoClassifier(1).fit(x := frame.drop(columns="y"), frame["y"]).score(x, frame["y"]) > 0.9


def use_a_cluster():
    searched = {name: {"type": "float", "low": 0.5, "high": 1} for name in ("learning_rate", "feature_fraction")}
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with postgres() as server, LocalCluster(processes=False, protocol="tcp", **options) as cluster:
        space = {"lightgbm": FAMILIES["lightgbm"] | searched}
        configure("shared.yaml", space=space, sampler="cmaes", n_trials=12, workers=1, storage=server.new_database())
        hpo("run", "shared.yaml", "--cluster", cluster.scheduler_address)


def use_the_dashboard():
    port = free_port()
    with subprocess.Popen([*HPO, "dashboard", "families.yaml", "--port", str(port)]) as server:
        try:
            for _ in range(300):
                time.sleep(0.1)
                with (
                    suppress(OSError),
                    build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/api/studies") as page,
                ):
                    assert b"families" in page.read()
                    return
            raise AssertionError("The dashboard did not answer.")
        finally:
            server.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_tables()
        use_the_command_line()
        use_each_family()
        use_the_exports()
        use_an_estimator()
        use_a_cluster()
        use_the_dashboard()
