"""Whether the two-key config's verdict comes true on plain, copied, grouped and drifting tables. Nothing is timed."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

import hpo_cli
from benchmarks.running import Results, load, scratch
from benchmarks.tables import SUITE, Table

SEEDS = range(200, 220)
REAL_SEEDS = SEEDS[:5]
TRIALS = 10
ROWS, NEW_ROWS = 600, 20_000

# Each with the column of its entities, or those of its time.
GROUPED = {
    "RandHIE": (
        Table("sampleSelection", "RandHIE", "mdvis", "regression", (
            "meddol", "lnmeddol", "binexp", "notmdvis", "mentvis", "outpdol", "drugdol", "suppdol", "mentdol", "inpdol",
        )),
        "zper",
    ),
    "wagepan": (Table("wooldridge", "wagepan", "lwage", "regression"), "nr"),
    "PSID": (Table("AER", "PSID7682", "wage", "regression"), "id"),
    "Gcsemv": (Table("mlmRev", "Gcsemv", "written", "regression", ("student",)), "school"),
}  # fmt: skip
ORDERED = {
    "txhousing": (Table("ggplot2", "txhousing", "sales", "regression", ("volume", "date")), ["year", "month"]),
    "Chicago": (Table("modeldata", "Chicago", "ridership", "regression"), ["date"]),
    "economics": (Table("ggplot2", "economics", "unemploy", "regression"), ["date"]),
    "Computers": (Table("Ecdat", "Computers", "price", "regression"), ["trend"]),
}


def rows_of(rng, count, seed, shift=0.0):
    """Classes for even seeds, and numbers for odd ones."""
    frame = pd.DataFrame(rng.normal(size=(count, 6)).round(3)).add_prefix("x")
    signal = frame["x0"] + frame["x1"] * frame["x2"] / 2 + shift + rng.normal(size=count)
    return frame.assign(y=signal.round(3) if seed % 2 else (signal > 0.5).astype(int))


def plain(seed):
    rng = np.random.default_rng(seed)
    return rows_of(rng, ROWS, seed), rows_of(rng, NEW_ROWS, seed)


def copied(seed):
    """Each row up to four times, under ids of their own."""
    train, new = plain(seed)
    train = train.loc[train.index.repeat(np.random.default_rng(seed).integers(1, 5, ROWS))].sample(
        frac=1, random_state=0
    )
    return train.assign(id=range(len(train))), new


def grouped(seed):
    rng = np.random.default_rng(seed)

    def people(count, first):
        who = np.repeat(np.arange(count), rng.integers(5, 16, count))
        frame = rows_of(rng, len(who), seed, rng.normal(size=count)[who])
        return frame.assign(height=rng.normal(170, 9, count).round(1)[who], code=[f"P{first + each}" for each in who])

    return people(ROWS // 10, 0), people(NEW_ROWS // 10, ROWS)


def drifting(seed):
    """A level that wanders. The new rows are the next period, as long as one that a fold scores."""
    rng, days = np.random.default_rng(seed), np.repeat(np.arange(350), 3)
    frame = rows_of(rng, len(days), seed, (0.15 * rng.normal(size=350)).cumsum()[days])
    frame["date"] = np.datetime64("2024-01-01") + days
    return frame[days < 300], frame[days >= 300]


def real_plain(table, seed):
    frame = table.frame().sample(frac=1, random_state=seed)
    return frame[:ROWS], frame[ROWS:]


def real_copied(table, seed):
    train, new = real_plain(table, seed)
    return pd.concat([train, train.sample(frac=1, replace=True, random_state=seed)]), new


def real_grouped(table, entity, seed):
    """A third of the entities train, so that the rest come close to the truth."""
    frame = table.frame()
    trains = frame[entity].isin(frame[entity].drop_duplicates().sample(frac=1 / 3, random_state=seed))
    return frame[trains], frame[~trains]


def real_ordered(table, clock, seed):
    """Cut at a time that the seed chooses, with the next sixth of that history as the new rows."""
    frame = table.frame()
    time = frame.groupby(clock).ngroup()
    cut = (time.max() + 1) * np.random.default_rng(seed).uniform(0.5, 6 / 7)
    return frame[time < cut], frame[(cut <= time) & (time < cut * 7 / 6)]


def cases():
    for make in (plain, copied, grouped, drifting):
        yield from ((make.__name__, "made up", "y", seed, make) for seed in SEEDS)
    for seed in REAL_SEEDS:
        for name in ("churn", "credit", "diamonds"):
            yield "plain", name, SUITE[name].target, seed, partial(real_plain, SUITE[name])
            yield "copied", name, SUITE[name].target, seed, partial(real_copied, SUITE[name])
        for kind, make, tables in (("grouped", real_grouped, GROUPED), ("drifting", real_ordered, ORDERED)):
            yield from ((kind, name, each[0].target, seed, partial(make, *each)) for name, each in tables.items())


def judge(train, new, target, seed):
    with scratch() as folder:
        train.to_csv(folder / "train.csv", index=False)
        config = {"studies_dir": str(folder), "data": {"path": str(folder / "train.csv"), "target": target}}
        summary = hpo_cli.run(config | {"seed": seed}, trials=TRIALS, workers=1)
        model, verdict = hpo_cli.load_model(summary.model_folder), summary.verdict
    if model.classes:
        truth = log_loss(new[target] == model.classes[1], model.predict_proba(new)[:, 1], labels=[False, True])
    else:
        truth = root_mean_squared_error(new[target], model.predict(new))
    low, high = verdict.tuned_interval
    return {"new_rows": verdict.new_rows, "tuned": verdict.tuned, "low": low, "high": high, "truth": truth}


def measure():
    results = Results("coverage")
    for kind, name, target, seed, make in cases():
        results.add(kind=kind, table=name, seed=seed, **judge(*make(seed), target, seed))


def summarize():
    rows = load("coverage")
    rows["covered"] = (rows["low"] <= rows["truth"]) & (rows["truth"] <= rows["high"])
    rows["flattered"] = rows["truth"] > rows["high"]
    rows["not shuffled"] = rows["new_rows"] != "new rows like these"
    rows["estimate / truth"], rows["high / low"] = rows["tuned"] / rows["truth"], rows["high"] / rows["low"]
    for keys in (["kind", "table"], ["kind"]):
        by = rows.groupby(keys, sort=False)
        counts = by[["covered", "flattered", "not shuffled"]].sum().assign(runs=by.size())
        print(counts.join(by[["estimate / truth", "high / low"]].median().round(2)).sort_index().to_string())
