"""Whether the verdict tells the truth: on noise, on a planted gain, and on real tables. Nothing here is timed."""

import numpy as np
import pandas as pd

import hpo_cli
from benchmarks.peers import Split
from benchmarks.running import Results, load, scratch
from benchmarks.tables import SUITE

SEEDS = range(100, 120)
SPLITS = 5
# Few training rows leave many test rows, so the test score comes close to the true one.
TRAINING_ROWS = 700


def tune(folder, target, seed, trials, with_test=False, **keys):
    config = {"studies_dir": str(folder), "data": {"path": str(folder / "train.csv"), "target": target}, "seed": seed}
    return hpo_cli.run(
        config | keys, trials=trials, overrides={"data.test": str(folder / "test.csv")} if with_test else {}
    )


def noise(rng):
    return pd.DataFrame(rng.normal(size=(300, 10))).add_prefix("x").assign(y=rng.permutation(300) % 2)


def planted(rng):
    """The target hangs on a rare flag, which leaves of the default 20 rows can never single out."""
    frame = pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("x").assign(flag=rng.permutation(300) < 18)
    return frame.assign(y=frame["x0"] + 8 * frame["flag"] + rng.normal(size=300))


def figures(verdict):
    low, high = verdict.tuned_interval
    return {"tuned": verdict.tuned, "low": low, "high": high, "claimed": verdict.gain_interval[0] > 0}


def measure():
    results = Results("honesty")
    measure_made_up(results, "noise", noise, SEEDS, 60)
    measure_made_up(results, "noise, 400 trials", noise, SEEDS[:4], 400)
    measure_made_up(results, "noise, rows set aside", noise, SEEDS[:8], 60, set_aside=60)
    measure_made_up(results, "planted", planted, SEEDS, 20)
    measure_real(results)


def measure_made_up(results, name, make, seeds, trials, set_aside=0):
    keys, truth = ({"metric": "auc"}, 0.5) if make is noise else ({}, None)
    for seed in seeds:
        with scratch() as folder:
            frame = make(np.random.default_rng(seed))
            frame[:set_aside].to_csv(folder / "test.csv", index=False)
            frame[set_aside:].to_csv(folder / "train.csv", index=False)
            summary = tune(folder, "y", seed, trials, bool(set_aside), **keys)
        results.add(table=name, seed=seed, truth=truth, best=summary.best["score"], **figures(summary.verdict))


def measure_real(results):
    for name, table in SUITE.items():
        for seed in range(SPLITS):
            with scratch() as folder:
                table.write_split(folder, seed, test_size=len(table.frame()) - TRAINING_ROWS)
                summary, split = tune(folder, table.target, seed, 15), Split.read(folder, table.target, table.task)
                model, test = (
                    hpo_cli.load_model(summary.model_folder),
                    pd.read_csv(folder / "test.csv", keep_default_na=False),
                )
            predicted = model.predict_proba(test)[:, np.argsort(model.classes)] if split.labels else model.predict(test)
            results.add(
                table=name,
                seed=seed,
                truth=split.loss(predicted),
                best=summary.best["score"],
                **figures(summary.verdict),
            )


def summarize():
    rows = load("honesty")
    rows["covered"] = (rows["low"] <= rows["truth"]) & (rows["truth"] <= rows["high"])
    rows["flattered"] = np.where(
        rows["table"].str.startswith("noise"), rows["truth"] < rows["low"], rows["truth"] > rows["high"]
    )
    rows["covered, no claim"] = rows["covered"] & ~rows["claimed"]
    rows["width"] = rows["high"] - rows["low"]
    by_table = rows.groupby("table", sort=False)
    counts = by_table[["covered", "flattered", "claimed", "covered, no claim"]].sum().assign(runs=by_table.size())
    counts = counts.astype(object)
    counts.loc["planted", ["covered", "flattered", "covered, no claim"]] = ""  # its true score is not measured
    print(counts.join(by_table[["best", "tuned", "truth", "width"]].mean().round(3)).to_string())
