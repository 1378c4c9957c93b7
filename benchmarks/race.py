"""hpo against its peers, by loss on unseen rows for the wall time spent."""

import numpy as np
import pandas as pd

from benchmarks.running import RESULTS, Results, load, run_hpo, run_peer, scratch
from benchmarks.tables import SUITE

SEEDS = (0, 1, 2)
RECIPE_CAP = 300
LEAST_BUDGET = 6
PEERS = ("untuned", "patient", "flaml", "stepwise")


def measure():
    results = Results("race")
    for seed in SEEDS:
        for name, table in SUITE.items():
            with scratch() as folder:
                table.write_split(folder, seed)
                recipe = run_peer("recipe", table, folder, seed, RECIPE_CAP)
                results.add(table=name, seed=seed, who="recipe", speedup=1, **recipe)
                budgets = {speedup: max(LEAST_BUDGET, recipe["seconds"] / speedup) for speedup in (10, 30, 1)}
                for peer in PEERS:
                    results.add(
                        table=name, seed=seed, who=peer, speedup=10, **run_peer(peer, table, folder, seed, budgets[10])
                    )
                for speedup in (10, 30, 1) if seed == SEEDS[0] else (10,):
                    results.add(
                        table=name,
                        seed=seed,
                        who="hpo",
                        speedup=speedup,
                        **run_hpo(table, folder, seed, budgets[speedup]),
                    )


def ratios():
    """One row per table, seed, contender and speedup, with loss and time as ratios to the recipe's."""
    rows = load("race")
    recipe = rows[rows["who"] == "recipe"].set_index(["table", "seed"])
    ours = rows[rows["who"] == "hpo"]
    for kind in ("exported", "predict"):
        rows = pd.concat([rows, ours.assign(who=kind, loss=ours[kind])], ignore_index=True)
    rows = rows[rows["who"] != "hpo"].join(recipe[["loss", "seconds"]], on=["table", "seed"], rsuffix="_recipe")
    return rows.assign(ratio=rows["loss"] / rows["loss_recipe"], time=rows["seconds"] / rows["seconds_recipe"])


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))


def summarize():
    rows = ratios()
    table = rows.pivot_table("ratio", ["speedup", "who"], "table", geometric_mean)[list(SUITE)]
    table["all"] = table.apply(geometric_mean, axis=1)
    print(table.round(3).to_string())
    at_a_tenth = table.loc[10, "all"]
    print("predict / each peer:", (at_a_tenth["predict"] / at_a_tenth[list(PEERS)]).round(3).to_dict())
    print("recipe's seconds:", rows.groupby("table")["seconds_recipe"].mean().round().to_dict())
    print("most seconds over budget:", round((rows["seconds"] - rows["budget"]).max(), 2))
    plot(rows)


def plot(rows):
    from matplotlib.figure import Figure

    # Only the first seed has a run at equal time, so the plot keeps to it.
    means = rows[rows["seed"] == SEEDS[0]].groupby(["who", "speedup"])[["time", "ratio"]].agg(geometric_mean)
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for who, line in means.groupby("who"):
        is_ours = who in ("exported", "predict")
        axes.plot(
            line["time"], line["ratio"], "o-", color={"predict": "#2563eb", "exported": "#ea580c"}.get(who, "#596474")
        )
        label = f"hpo {who}" if is_ours else who
        axes.annotate(
            label,
            line.iloc[0],
            xytext=(-4, -13 if who in ("predict", "patient") else 7),
            textcoords="offset points",
            ha="center",
        )
    axes.axhline(1, color="#a8b0bd", linestyle=":")
    axes.set(xscale="log", xlabel="wall time / the recipe's", ylabel="test loss / the recipe's (lower is better)")
    axes.margins(0.1)
    figure.savefig(RESULTS.parent.parent / "docs" / "race.png", dpi=110)
