"""Time and memory on a large table, and on one ten times as large."""

import pandas as pd

from benchmarks.running import Results, load, run_hpo, run_peer, scratch
from benchmarks.tables import FLIGHTS


def measure():
    results = Results("scale")
    with scratch() as folder:
        FLIGHTS.write_split(folder, 0)
        for peer in ("untuned", "flaml"):
            results.add(who=peer, copies=1, **run_peer(peer, FLIGHTS, folder, 0, 60))
        results.add(who="hpo", copies=1, **run_hpo(FLIGHTS, folder, 0, 60, watch_memory=True, score_export=False))
        # Copies of a row fall on both sides of a split, so this measures time and memory, and not quality.
        pd.concat([pd.read_csv(folder / "train.csv")] * 10).to_csv(folder / "train.csv", index=False)
        results.add(who="hpo", copies=10, **run_hpo(FLIGHTS, folder, 0, 120, watch_memory=True, score_export=False))


def summarize():
    print(load("scale").to_string(index=False))
