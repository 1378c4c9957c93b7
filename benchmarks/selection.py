"""Whether the verdict stays honest when columns are chosen: on labels that are noise, the true AUC is 0.5."""

import numpy as np
import pandas as pd

from benchmarks.honesty import figures, tune
from benchmarks.running import Results, load, scratch

SEEDS = range(100, 200)  # a sound interval lies above the truth once in 40, which fewer runs could not show


def measure():
    results = Results("selection")
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(300, 40))).add_prefix("x").assign(y=rng.permutation(300) % 2)
        with scratch() as folder:
            frame.to_csv(folder / "train.csv", index=False)
            summary = tune(folder, "y", seed, 60, metric="auc", select_features=True)
        results.add(seed=seed, best=summary.best["score"], **figures(summary.verdict))


def summarize():
    rows = load("selection")
    counts = {
        "covered": (rows["low"] <= 0.5) & (rows["high"] >= 0.5),
        "flattered": rows["low"] > 0.5,
        "claimed": rows["claimed"],
    }
    print(f"of {len(rows)} runs:", {name: int(flags.sum()) for name, flags in counts.items()})
    print(rows[["best", "tuned", "low", "high"]].mean().round(3).to_string())
