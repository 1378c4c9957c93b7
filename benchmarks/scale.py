"""Loss, time and memory on a large table, and on a made-up one of two million rows."""

import numpy as np
import pandas as pd

from benchmarks.running import Results, load, run_hpo, run_peer, scratch
from benchmarks.tables import FLIGHTS, Table

MADE_UP = Table("", "", "y", "regression")


def made_up(rows, seed):
    """Curves, interactions, categories and noise, so that both more rows and more rounds help."""
    rng, fixed = np.random.default_rng(seed), np.random.default_rng(0)
    x, levels = rng.normal(size=(14, rows)), {"shop": 200, "kind": 12}
    shop, kind = (rng.integers(count, size=rows) for count in levels.values())
    y = 2 * np.sin(x[0] * x[1]) + np.abs(x[2] - x[3]) + 0.5 * x[4:9].sum(axis=0) + (x[9] > 0.5) * x[10]
    y += fixed.normal(size=200)[shop] / 2 + fixed.normal(size=12)[kind] * x[4] + 1.5 * rng.normal(size=rows)
    names = {"shop": np.char.add("shop ", shop.astype(str)), "kind": np.char.add("kind ", kind.astype(str))}
    return pd.DataFrame(x.T.round(4)).add_prefix("x").assign(**names, y=y.round(4))


def race(results, name, table, folder, budgets):
    for peer, seconds in budgets.items():
        results.add(table=name, who=peer, budget=seconds, **run_peer(peer, table, folder, 0, seconds))
    ours = run_hpo(table, folder, 0, budgets["flaml"], watch_memory=True, score_export=False)
    results.add(table=name, who="hpo", **ours)


def measure():
    results = Results("scale")
    with scratch() as folder:
        made_up(2_000_000, 1).to_csv(folder / "train.csv", index=False)
        made_up(200_000, 2).to_csv(folder / "test.csv", index=False)
        race(results, "made up", MADE_UP, folder, {"untuned": 120, "flaml": 120})
        race(
            results, "flights", FLIGHTS, FLIGHTS.write_split(folder, 0), {"untuned": 60, "flaml": 60, "autogluon": 600}
        )


def summarize():
    print(load("scale").to_string(index=False))
