"""Running hpo and its peers as whole processes, and keeping the results."""

import contextlib
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.peers import Split

RESULTS = Path(__file__).parent / "results"
HPO = [sys.executable, "-m", "hpo_cli"]


@contextlib.contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="hpo-benchmark-") as folder:
        yield Path(folder)


def timed(*command, watch_memory=False):
    """Standard output, wall time and, if asked, the peak of the resident memory summed over all processes."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([str(word) for word in command], stdout=out, stderr=err, stdin=subprocess.DEVNULL)
        while watch_memory and process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.1)
        status, seconds = process.wait(), time.perf_counter() - started
        out.seek(0), err.seek(0)
        if status:
            raise RuntimeError(f"{command} failed: {err.read()[-1000:]}")
        return out.read(), {"seconds": round(seconds, 2)} | ({"megabytes": round(peak / 1e6)} if watch_memory else {})


def run_peer(name, table, folder, seed, budget):
    arguments = (name, folder, table.target, table.task, seed, time.time() + budget)
    if name != "autogluon":
        out, cost = timed(sys.executable, "-m", "benchmarks.peers", *arguments)
        return {"loss": float(out.split()[-1])} | cost
    # AutoGluon holds pandas back, so it has an environment of its own.
    out, cost = timed(os.environ["AUTOGLUON_PYTHON"], "-m", "benchmarks.peers", *arguments)
    return {"loss": float(out.split()[-1]), "rows_per_second": int(out.split()[-2])} | cost


def write_config(folder, train, target, **keys):
    path = folder / "study.yaml"
    path.write_text(json.dumps({"data": {"path": str(train), "target": target}} | keys))
    return path


def run_hpo(table, folder, seed, budget, watch_memory=False, score_export=True, of_model=lambda folder: {}, **keys):
    """Test losses of `hpo predict`, and of plain LightGBM trained from the exported parameters."""
    split = Split.read(folder, table.target, table.task)
    timeout = () if budget is None else ("--timeout", f"{budget:.1f}")
    with scratch() as place:
        config = write_config(place, folder / "train.csv", table.target, seed=seed, **{"cv": {"shuffle": True}} | keys)
        summary, cost = timed(*HPO, "run", config, *timeout, watch_memory=watch_memory)
        best = json.loads((place / "studies" / "study" / "best.json").read_text())
        predicted = pd.read_csv(io.StringIO(timed(*HPO, "predict", config, folder / "test.csv")[0]))
        cost |= of_model(place / "studies" / "study" / "model")
    columns = [f"proba_{label}" for label in split.labels] or "prediction"
    result = {
        "budget": budget and round(budget, 1),
        **cost,
        "predict": split.loss(predicted[columns]),
        "searched": best["score"],
        "trials": summary.splitlines()[0],
    }
    if score_export:
        result["exported"] = split.loss(split.fit_and_predict(best["params"] | {"verbosity": -1}))
    return result


class Results:
    """One benchmark's rows, shown and saved as they come."""

    def __init__(self, name):
        self.path = RESULTS / f"{name}.jsonl"
        RESULTS.mkdir(exist_ok=True)
        self.path.write_text("")

    def add(self, **row):
        print(json.dumps(row), file=sys.stderr, flush=True)
        with self.path.open("a") as stream:
            print(json.dumps(row), file=stream)


def load(name):
    return pd.read_json(RESULTS / f"{name}.jsonl", lines=True, precise_float=True)
