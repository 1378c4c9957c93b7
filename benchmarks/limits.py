"""Whether a timeout binds and memory stays bounded, at a usual size and at ten times it."""

import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pandas as pd

from benchmarks.running import HPO, Results, load, scratch, timed, write_config

SVC = {"sklearn.svm.SVC": {"probability": True}}


def write_table(path, rows, classes, columns=8):
    rng = np.random.default_rng(0)
    y = rng.permutation(rows) % classes
    x = rng.normal(size=(classes, columns))[y] + 2 * rng.normal(size=(rows, columns))
    pd.DataFrame(x.round(3)).add_prefix("x").assign(y=np.char.add("c", y.astype(str))).to_csv(path, index=False)
    return path


def run_for(timeout, rows, classes=2, busy=0, **keys):
    """`busy` other processes spin meanwhile."""
    with scratch() as folder, ExitStack() as stack:
        config = write_config(folder, write_table(folder / "t.csv", rows, classes), "y", **keys)
        for _ in range(busy):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(spinner.kill)
        started = time.perf_counter()
        done = subprocess.run([*HPO, "run", config, "--timeout", str(timeout)], capture_output=True, text=True)
        seconds = round(time.perf_counter() - started, 2)
    ending = done.stdout.splitlines()[0] if done.returncode == 0 else done.stderr.splitlines()[-1]
    return {"rows": rows, "classes": classes, "timeout": timeout, "seconds": seconds, "ending": ending}


def fitted(folder, classes, rounds):
    """Seconds for one trial and its model, by `hpo worker` and `hpo fit`, which train nothing else."""
    space = {"lightgbm": {"num_iterations": rounds}}
    config = write_config(folder, write_table(folder / "t.csv", 9000, classes), "y", space=space, workers=1)
    return config, round(sum(timed(*HPO, command, config)[1]["seconds"] for command in ("worker", "fit")), 2)


def measure():
    results = Results("limits")
    for size in (1, 10):
        results.add(case="a busy machine", **run_for(25, 40_000 * size, busy=2, workers=1))
        results.add(case="SVC", **run_for(10, 30_000 * size, space=SVC))
        results.add(case="many classes", **run_for(10, 18_000, classes=90 * size))
        results.add(case="a table that is slow to read", **run_for(2, 400_000 * size))
        with scratch() as folder:
            results.add(case="ten rounds", rows=9000, classes=10 * size, seconds=fitted(folder, 10 * size, 10)[1])
    with scratch() as folder:
        config, _ = fitted(folder, 900, 1)
        for rows in (15_000, 150_000):
            new = write_table(folder / "new.csv", rows, 900)
            cost = timed(*HPO, "predict", config, new, "-o", "/dev/null", watch_memory=True)[1]
            results.add(case="predict", rows=rows, classes=900, **cost)


def summarize():
    print(load("limits").sort_values("case", kind="stable").to_string(index=False, na_rep="", max_colwidth=110))
