"""hpo against its peers, by loss on unseen rows in a tenth of the usual script's time."""

import numpy as np

from benchmarks.running import Results, load, run_hpo, run_peer, scratch
from benchmarks.tables import SUITE

SEED = 1  # the default search was designed on the splits of seed 0
RECIPE_CAP = 300
LEAST_BUDGET = 6
PEERS = ("untuned", "patient", "flaml", "stepwise")


def measure():
    results = Results("race")
    for name, table in SUITE.items():
        with scratch() as folder:
            table.write_split(folder, SEED)
            recipe = run_peer("recipe", table, folder, SEED, RECIPE_CAP)
            results.add(table=name, who="recipe", **recipe)
            budget = max(LEAST_BUDGET, recipe["seconds"] / 10)
            for peer in PEERS:
                results.add(table=name, who=peer, **run_peer(peer, table, folder, SEED, budget))
            results.add(table=name, who="hpo", **run_hpo(table, folder, SEED, budget))


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def summarize():
    rows = load("race")
    losses, ours = rows.pivot_table("loss", "who", "table"), rows[rows["who"] == "hpo"].set_index("table")
    losses.loc["predict"], losses.loc["exported"] = ours["predict"], ours["exported"]
    ratios = (losses / losses.loc["recipe"])[list(SUITE)]
    print(ratios.assign(all=ratios.apply(geometric_mean, axis=1)).round(3).to_string())
    print(rows.pivot_table("seconds", "who", "table")[list(SUITE)].round().to_string())
    print("most seconds over budget:", round((ours["seconds"] - ours["budget"]).max(), 2))
