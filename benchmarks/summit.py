"""hpo against AutoGluon, which gets ten times hpo's shorter budget."""

import timeit
from functools import partial

import numpy as np
import pandas as pd

import hpo_cli
from benchmarks.peers import rows_per_second
from benchmarks.race import geometric_mean
from benchmarks.running import Results, load, run_hpo, run_peer, scratch
from benchmarks.tables import WIDER_SUITE

AUTOGLUON_SECONDS, BUDGETS = 150, (15, 60)


def prediction_speed(folder, frame):
    model = hpo_cli.load_model(folder)
    rate = rows_per_second(model.predict, frame)
    rows = [frame[at : at + 1] for at in range(30)]
    one = np.median([min(timeit.repeat(lambda row=row: model.predict(row), number=1, repeat=3)) for row in rows])
    return {"rows_per_second": rate, "one_row_ms": round(1000 * one, 2)}


def measure():
    results = Results("summit")
    for name, table in WIDER_SUITE.items():
        with scratch() as folder:
            timing = partial(prediction_speed, frame=pd.read_csv(table.write_split(folder, 0) / "test.csv"))
            results.add(table=name, who="autogluon", **run_peer("autogluon", table, folder, 0, AUTOGLUON_SECONDS))
            for seconds in BUDGETS:
                results.add(table=name, who=f"hpo, {seconds} s", **run_hpo(table, folder, 0, seconds, of_model=timing))


def summarize():
    rows = load("summit")
    theirs, ours = rows[rows["who"] == "autogluon"].set_index("table"), rows[rows["who"] != "autogluon"]
    for measure, against in (("predict", "loss"), ("exported", "loss"), ("rows_per_second", "rows_per_second")):
        table = ours.pivot_table(measure, "who", "table", sort=False) / theirs[against]
        print(f"\n{measure}\n{table.assign(all=table.apply(geometric_mean, axis=1)).round(3).to_string()}")
    print(ours.groupby("who")[["rows_per_second", "one_row_ms"]].agg([geometric_mean, "min", "max"]).round(2))
