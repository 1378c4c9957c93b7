"""What hpo costs beside LightGBM: a worker's own share, a second worker, long studies, and reading."""

import sqlite3
import statistics
import time
from contextlib import closing
from dataclasses import replace

import lightgbm as lgb
import pandas as pd

from benchmarks.running import HPO, Results, load, scratch, timed, write_config
from benchmarks.tables import SUITE
from hpo_cli import run
from hpo_cli.commands.plan import job_for, read_objective
from hpo_cli.config.load import load_config
from hpo_cli.workers.loop import search

LIGHTGBM_CALLS = {
    lgb.Booster: ("__init__", "__del__", "add_valid", "update", "eval_valid", "current_iteration", "predict"),
    lgb.Dataset: ("construct",),
}


def share_outside_lightgbm(config_path):
    """Of one worker's search, with every call into LightGBM timed."""
    run(config_path, trials=1, workers=1)
    loaded = load_config(config_path)
    job = replace(job_for(read_objective(loaded.config, []), loaded.address, 1, time.time()), threads=1)
    inside, depth = [0.0], [0]

    def counting(method):
        def counted(*arguments, **options):
            depth[0] += 1
            started = time.perf_counter()
            try:
                return method(*arguments, **options)
            finally:
                depth[0] -= 1
                inside[0] += 0 if depth[0] else time.perf_counter() - started

        return counted

    originals = {(owner, name): getattr(owner, name) for owner, names in LIGHTGBM_CALLS.items() for name in names}
    for (owner, name), method in originals.items():
        setattr(owner, name, counting(method))
    started = time.perf_counter()
    search(job)
    share = 1 - inside[0] / (time.perf_counter() - started)
    for (owner, name), method in originals.items():
        setattr(owner, name, method)
    return share


def trial_times(folder):
    with closing(sqlite3.connect(folder / "studies" / "study" / "study.db")) as connection:
        query = "select datetime_start as start, datetime_complete as end from trials order by number"
        return pd.read_sql(query, connection, parse_dates=["start", "end"])


def trials_per_second(train, workers):
    """Random sampling with no pruner gives both runs the same trials."""
    space = {"lightgbm": {"base": "auto", "num_iterations": 100}}
    with scratch() as folder:
        config = write_config(folder, train, "churn", space=space, sampler="random", pruner="none", n_trials=40)
        timed(*HPO, "run", config, "--workers", workers)
        times = trial_times(folder)
    return len(times) / (times["end"].max() - times["start"].min()).total_seconds()


def milliseconds_per_trial(folder):
    """With one round on 200 rows, a trial is nearly all overhead."""
    SUITE["churn"].frame().head(200).to_csv(folder / "tiny.csv", index=False)
    space = {"lightgbm": {"base": "auto", "num_iterations": 1}}
    timed(*HPO, "run", write_config(folder, folder / "tiny.csv", "churn", space=space, n_trials=2000, workers=1))
    gaps = trial_times(folder)["start"].diff().dt.total_seconds() * 1000
    return {count: gaps[count - 50 : count].mean() for count in (200, 2000)}


def start_up_seconds(folder):
    """`hpo check` on one table as CSV, whose encoding and dialect must be found, and as Parquet."""
    frame = SUITE["churn"].frame()
    frame.to_csv(folder / "t.csv", index=False), frame.to_parquet(folder / "t.parquet")

    def median_seconds(*arguments):
        return statistics.median(timed(*HPO, *arguments)[1]["seconds"] for _ in range(3))

    checks = {
        f"check, {kind}": median_seconds("check", write_config(folder, folder / f"t.{kind}", "churn"))
        for kind in ("csv", "parquet")
    }
    return checks | {"--help": median_seconds("--help")}


def measure():
    results = Results("overhead")
    with scratch() as folder:
        train = SUITE["churn"].write_split(folder, 0) / "train.csv"
        results.add(
            measure="share outside LightGBM",
            value=share_outside_lightgbm(write_config(folder, train, "churn", companions=False)),
        )
        for workers in (1, 2):
            results.add(measure=f"trials per second, workers: {workers}", value=trials_per_second(train, workers))
    with scratch() as folder:
        for count, value in milliseconds_per_trial(folder).items():
            results.add(measure=f"ms per trial at {count}", value=value)
    with scratch() as folder:
        for what, value in start_up_seconds(folder).items():
            results.add(measure=f"seconds for hpo {what}", value=value)


def summarize():
    print(load("overhead").round(3).to_string(index=False))
