"""From a CSV to a typed matrix, against pandas.read_csv, and what it costs to refuse a gzip that cannot fit."""

import gzip
import statistics
import sys

import numpy as np
import pandas as pd

from benchmarks.running import Results, load, scratch, timed, write_config

USUAL_ROWS = 100_000
PACKED_GIGABYTES = 9
_SETUP = """
import time, chardet, clevercsv, pandas
from hpo_cli.config.sections import Cv, Data
from hpo_cli.io.reading import read_file
from hpo_cli.data.table import learn_table
data = Data(path={path!r}, target="x0")
started = time.perf_counter()
{call}
print(time.perf_counter() - started)
"""
_READERS = {
    "pandas": "pandas.read_csv(data.path)",
    "hpo": "learn_table(read_file(data.path, data), data, Cv(), None, [])",
}
_REFUSED = """
import subprocess, sys
done = subprocess.run([sys.executable, "-m", "hpo_cli", "check", sys.argv[1]], capture_output=True, text=True)
assert done.returncode == 2 and "would need" in done.stderr, done.stderr
"""


def reading_seconds(folder, rows):
    """The median of five fresh processes. Imports are outside the timing."""
    rng = np.random.default_rng(0)
    columns = {f"x{index}": rng.normal(size=rows).round(5) for index in range(10)}
    columns |= {f"n{index}": rng.integers(1000, size=rows) for index in range(4)}
    columns |= {f"t{index}": rng.choice(["north", "south", "east", "west"], rows) for index in range(4)}
    pd.DataFrame(columns).to_csv(path := folder / "table.csv", index=False)
    scripts = {who: _SETUP.format(path=str(path), call=call) for who, call in _READERS.items()}
    laps = [{who: float(timed(sys.executable, "-c", script)[0]) for who, script in scripts.items()} for _ in range(5)]
    seconds = {who: statistics.median(lap[who] for lap in laps) for who in scripts}
    return {"file_megabytes": round(path.stat().st_size / 1e6), "seconds": seconds["hpo"], "pandas": seconds["pandas"]}


def refusal_cost(folder, gigabytes):
    """All of `hpo check`. The file is one packed 10 MB piece, repeated."""
    piece = gzip.compress(b"1,2.5,3,a\n" * 1_000_000)
    (path := folder / "table.csv.gz").write_bytes(gzip.compress(b"a,b,c,y\n") + piece * (100 * gigabytes))
    cost = timed(sys.executable, "-c", _REFUSED, write_config(folder, path, "y"), watch_memory=True)[1]
    return {"file_megabytes": round(path.stat().st_size / 1e6)} | cost


def measure():
    results = Results("reading")
    with scratch() as folder:
        for rows in (USUAL_ROWS, 10 * USUAL_ROWS):
            results.add(measure=f"read {rows:,} rows", **reading_seconds(folder, rows))
        for gigabytes in (PACKED_GIGABYTES, 10 * PACKED_GIGABYTES):
            results.add(measure=f"refuse a gzip of {gigabytes} GB", **refusal_cost(folder, gigabytes))


def summarize():
    results = load("reading")
    print(results.assign(ratio=results["seconds"] / results["pandas"]).round(2).to_string(index=False, na_rep=""))
