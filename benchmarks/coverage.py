"""Whether the two-key config's verdict comes true, on plain tables and on those that flatter. Nothing is timed."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.neighbors import NearestNeighbors

import hpo_cli
from benchmarks.running import Results, load, scratch
from benchmarks.tables import WIDER_SUITE, Table

SEEDS = range(200, 220)
DRAWS = 40  # of each kind, half of them real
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


def drawn_again(pool, new, seed):
    """Rows drawn from the pool with replacement, under ids of their own; new rows; and more draws from the pool."""
    train = pool.sample(2 * len(pool), replace=True, random_state=seed)
    return train.assign(id=range(len(train))), new, pool


def copied(seed):
    return drawn_again(*plain(seed), seed)


def jittered(train, target, seed):
    """Each row up to three times, with a thousandth of a spread added to each number."""
    rng = np.random.default_rng(seed)
    train = train.loc[train.index.repeat(rng.integers(1, 4, len(train)))].sample(frac=1, random_state=0)
    numbers = train.drop(columns=target).select_dtypes("number")
    return train.assign(**(numbers + rng.normal(size=numbers.shape) * numbers.std().to_numpy() / 1000))


def smoted(train, target, seed):
    """The rarer class is filled up with points between its rows and one of their five nearest."""
    rng, sizes = np.random.default_rng(seed), train[target].value_counts()
    rare = train[train[target] == sizes.idxmin()]
    numbers = rare.drop(columns=target).select_dtypes("number")
    points = numbers.fillna(numbers.median()).to_numpy()
    nearest = NearestNeighbors(n_neighbors=5).fit(points).kneighbors(return_distance=False)
    starts = rng.integers(len(rare), size=sizes.max() - sizes.min())
    ends = nearest[starts, rng.integers(5, size=len(starts))]
    made = points[starts] + rng.random((len(starts), 1)) * (points[ends] - points[starts])
    made = rare.iloc[starts].assign(**dict(zip(numbers.columns, made.T.round(4), strict=True)))
    return pd.concat([train, made]).sample(frac=1, random_state=0)


def near_copies(seed):
    train, new = plain(seed)
    return jittered(train, "y", seed), new


def smote(seed):
    rng = np.random.default_rng(seed)
    return smoted(rows_of(rng, ROWS, 0, -1.0), "y", seed), rows_of(rng, NEW_ROWS, 0, -1.0)


def grouped(seed):
    rng = np.random.default_rng(seed)

    count = (ROWS + NEW_ROWS) // 10
    levels, heights = rng.normal(size=count), rng.normal(170, 9, count).round(1)
    who = np.repeat(np.arange(count), rng.integers(5, 16, count))

    def visits(people):
        frame = rows_of(rng, len(people), seed, levels[people])
        return frame.assign(height=heights[people], code=[f"P{each}" for each in people])

    known = who[who < ROWS // 10]
    return visits(known), visits(who[len(known) :]), visits(rng.choice(known, NEW_ROWS))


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
    return drawn_again(*real_plain(table, seed), seed)


def real_altered(alter, table, seed):
    train, new = real_plain(table, seed)
    return alter(train, table.target, seed), new


def real_grouped(table, entity, seed):
    """A third of the entities train, so that the rest come close to the truth. A quarter of their rows are kept."""
    frame = table.frame()
    trains = frame[entity].isin(frame[entity].drop_duplicates().sample(frac=1 / 3, random_state=seed))
    later = frame[trains].sample(frac=1 / 4, random_state=seed)
    train = frame[trains].drop(later.index)
    return train, frame[~trains], later[later[entity].isin(train[entity])]


def real_ordered(table, clock, seed):
    """Cut at a time that the seed chooses, with the next sixth of that history as the new rows."""
    frame = table.frame()
    time = frame.groupby(clock).ngroup()
    cut = (time.max() + 1) * np.random.default_rng(seed).uniform(0.5, 6 / 7)
    return frame[time < cut], frame[(cut <= time) & (time < cut * 7 / 6)]


def cases():
    """The kind, the table, the target, the seed, and what makes the training rows, new rows and any familiar ones."""
    for make in (plain, copied, near_copies, smote, grouped, drifting):
        yield from ((make.__name__, "made up", "y", seed, make) for seed in SEEDS)
    for seed in SEEDS[: DRAWS // 8]:
        for name in ("churn", "credit", "diamonds", "cells"):
            table = WIDER_SUITE[name]
            yield "plain", name, table.target, seed, partial(real_plain, table)
            yield "copied", name, table.target, seed, partial(real_copied, table)
            yield "near_copies", name, table.target, seed, partial(real_altered, jittered, table)
        for name in ("churn", "credit", "lending", "cells"):
            yield "smote", name, WIDER_SUITE[name].target, seed, partial(real_altered, smoted, WIDER_SUITE[name])
        for kind, make, tables in (("grouped", real_grouped, GROUPED), ("drifting", real_ordered, ORDERED)):
            yield from ((kind, name, each[0].target, seed, partial(make, *each)) for name, each in tables.items())


def fitted(train, target, seed, trials, **keys):
    with scratch() as folder:
        train.to_csv(folder / "train.csv", index=False)
        config = {"studies_dir": str(folder), "data": {"path": str(folder / "train.csv"), "target": target}}
        summary = hpo_cli.run(config | {"seed": seed} | keys, trials=trials, workers=1)
        return hpo_cli.load_model(summary.model_folder), summary.verdict


def loss_of(model, rows, target):
    if model.classes:
        return log_loss(rows[target] == model.classes[1], model.predict_proba(rows)[:, 1], labels=[False, True])
    return root_mean_squared_error(rows[target], model.predict(rows))


def judge(target, seed, train, new, familiar=None):
    """One row for the verdict's first figure, and one for any figure that it gives for familiar rows."""
    model, verdict = fitted(train, target, seed, TRIALS)
    low, high = verdict.tuned_interval
    figures = {"figure": "first", "tuned": verdict.tuned, "low": low, "high": high}
    yield figures | {"new_rows": verdict.new_rows, "truth": loss_of(model, new, target)}
    for other in verdict.alternatives if familiar is not None else ():
        if other.name in ("seen", "repeats"):
            figures = {"figure": other.name, "tuned": other.score, "low": other.interval[0], "high": other.interval[1]}
            yield figures | {"new_rows": verdict.new_rows, "truth": loss_of(model, familiar, target)}


def measure():
    results = Results("coverage")
    for kind, name, target, seed, make in cases():
        for row in judge(target, seed, *make(seed)):
            results.add(kind=kind, table=name, seed=seed, **row)


def summarize():
    rows = load("coverage")
    rows["covered"] = (rows["low"] <= rows["truth"]) & (rows["truth"] <= rows["high"])
    rows["flattered"] = rows["truth"] > rows["high"]
    rows["not shuffled"] = rows["new_rows"] != "new rows like these"
    rows["estimate / truth"] = rows["tuned"] / rows["truth"]
    rows["high / low"] = rows["high"] / rows["low"]
    for keys in (["kind", "figure", "table"], ["kind", "figure"]):
        by = rows.groupby(keys, sort=False)
        counts = by[["covered", "flattered", "not shuffled"]].sum().assign(runs=by.size())
        print(counts.join(by[["estimate / truth", "high / low"]].median().round(2)).sort_index().to_string())
