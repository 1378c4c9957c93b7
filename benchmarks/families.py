"""Whether several families beat LightGBM alone on the real tables, at equal time."""

from benchmarks.race import geometric_mean
from benchmarks.running import Results, load, run_hpo, scratch
from benchmarks.tables import SUITE

SECONDS = 25
SPACES = {
    "lightgbm": {"lightgbm": "auto"},
    "four families": dict.fromkeys(("lightgbm", "catboost", "xgboost", "random_forest"), "auto"),
}


def measure():
    results = Results("families")
    for name, table in SUITE.items():
        with scratch() as folder:
            table.write_split(folder, 0)
            for label, space in SPACES.items():
                results.add(
                    table=name, space=label, **run_hpo(table, folder, 0, SECONDS, score_export=False, space=space)
                )


def summarize():
    rows = load("families")
    losses = rows.pivot(index="table", columns="space", values="predict")
    ratios = losses["four families"] / losses["lightgbm"]
    print(losses.assign(ratio=ratios).round(4).to_string())
    print(f"geometric mean {geometric_mean(ratios):.3f}; longest run {rows['seconds'].max()} s")
