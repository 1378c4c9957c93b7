"""The default pruner against its two nearest rivals, at equal time."""

from benchmarks.race import geometric_mean
from benchmarks.running import Results, load, run_hpo, scratch
from benchmarks.tables import WIDER_SUITE

PRUNERS = ("paired", "asha", "median")
# On the two large tables, so few trials end in this time that no pruner has a say.
TABLES = {
    15: ("churn", "credit", "hpc", "ames", "cells", "concrete", "lending", "remote"),
    60: ("churn", "credit", "hpc", "ames"),
}


def measure():
    results = Results("pruning")
    for seconds, names in TABLES.items():
        for name in names:
            with scratch() as folder:
                table = WIDER_SUITE[name]
                table.write_split(folder, 1)
                for pruner in PRUNERS:
                    results.add(table=name, pruner=pruner, **run_hpo(table, folder, 1, seconds, pruner=pruner))


def summarize():
    rows = load("pruning").set_index(["pruner", "budget", "table"])[["predict", "exported", "searched"]]
    ratios = rows / rows.loc[PRUNERS[0]]
    print(ratios.groupby(["budget", "pruner"]).agg(geometric_mean).round(4).to_string())
