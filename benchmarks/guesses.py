"""What hpo's guess of entities or copies costs its model, on rows of known entities and of new ones. Nothing is timed.

The yardsticks are a search on plain random folds, and one that is told that new rows are of new entities."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.coverage import GROUPED, fitted, loss_of, rows_of
from benchmarks.running import Results, load
from benchmarks.tables import Table

SEEDS = range(300, 302)
TRIALS = 10
MOST_ROWS = 1500

ENTITIES = GROUPED | {
    "ChickWeight": (Table("datasets", "ChickWeight", "weight", "regression"), "Chick"),
    "cpu": (Table("openintro", "cpu", "base_clock", "regression", ("name", "codename", "boost_clock")), "socket"),
    "InstEval": (Table("lme4", "InstEval", "y", "regression", ("s",)), "d"),
    "VerbAgg": (Table("lme4", "VerbAgg", "r2", "binary", ("resp",)), "id"),
    "respiratory": (Table("HSAUR", "respiratory", "status", "binary"), "subject"),
}


def shops(seed):
    """Each has a level and a slope of its own."""
    rng = np.random.default_rng(seed)
    who = rng.integers(80, size=4000)
    frame = rows_of(rng, len(who), seed, rng.normal(size=80)[who])
    if seed % 2:
        frame["y"] += (rng.normal(size=80)[who] * frame["x3"] / 2).round(3)
    return frame.assign(shop=[f"S{each}" for each in who]), "y", "shop"


def patients(seed):
    """Many, with few rows and a height each."""
    rng = np.random.default_rng(seed)
    who = rng.integers(800, size=4800)
    frame = rows_of(rng, len(who), seed, 1.5 * rng.normal(size=800)[who])
    return frame.assign(height=rng.normal(170, 9, 800).round(1)[who], patient_id=who), "y", "patient_id"


def repeats(seed):
    """Rows are drawn from a pool, so that half of them come again."""
    rng = np.random.default_rng(seed)
    pool = rows_of(rng, 1500, seed).rename_axis("row").reset_index()
    return pool.sample(2400, replace=True, random_state=seed), "y", "row"


def real(table, entity, seed):
    return table.frame(), table.target, entity


def parts_of(frame, entity, seed):
    """The training rows, other rows of their entities, and the rows of other entities."""
    entities = frame[entity].drop_duplicates().sample(frac=1, random_state=seed)
    share = min(0.5, 1.5 * MOST_ROWS / len(frame))
    is_known = frame[entity].isin(entities[: round(share * len(entities))])
    known = frame[is_known].sample(frac=1, random_state=seed)
    cut = 2 * len(known) // 3
    return known[:cut], known[cut:], frame[~is_known]


def cases():
    for seed in SEEDS:
        yield from ((make.__name__, seed, make) for make in (shops, patients, repeats))
        yield from ((name, seed, partial(real, *each)) for name, each in ENTITIES.items())


def measure():
    results = Results("guesses")
    for name, seed, make in cases():
        frame, target, entity = make(seed)
        train, known, new = parts_of(frame, entity, seed)
        # Plain folds are given as a column, since under cv.shuffle hpo keeps copies together.
        random = train.assign(fold=np.random.default_rng(seed).permutation(len(train)) % 5)
        searches = {
            "default": (train.drop(columns="row", errors="ignore"), {}),
            "plain": (random.drop(columns="row", errors="ignore"), {"fold": "fold"}),
            "told": (train, {"group": entity}),
        }
        row = {"table": name, "seed": seed}
        for search, (rows, cv) in searches.items():
            model, verdict = fitted(rows, target, seed, TRIALS, cv=cv)
            row |= {f"{search} known": loss_of(model, known, target), f"{search} new": loss_of(model, new, target)}
            row |= {"guess": verdict.new_rows} if search == "default" else {}
        results.add(**row)


def summarize():
    rows = load("guesses")
    ratios = pd.DataFrame(
        {
            "known / plain": rows["default known"] / rows["plain known"],
            "new / told": rows["default new"] / rows["told new"],
            "told on known / plain": rows["told known"] / rows["plain known"],
            "plain on new / told": rows["plain new"] / rows["told new"],
        }
    )
    by_table = np.exp(np.log(ratios).groupby(rows["table"], sort=False).mean())
    print(by_table.round(3).to_string())
    print(np.exp(np.log(by_table).mean()).round(3).to_string())
