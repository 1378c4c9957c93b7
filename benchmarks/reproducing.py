"""What a reproducible search costs against a free-running one, and whether kills change it."""

import json

from benchmarks.faults import search_with_kills
from benchmarks.race import geometric_mean
from benchmarks.running import HPO, Results, load, run_hpo, scratch, timed, write_config
from benchmarks.tables import SUITE
from hpo_cli.config.load import load_config
from hpo_cli.study.study import open_study

TRIALS = 100
SEEDS = {"churn": 3, "credit": 3, "hpc": 1, "ames": 1, "hotels": 1, "diamonds": 1}  # the last four take minutes
SLEEPERS, KILLED_WORKERS, KILLS = 8, 4, 20
# Seeded by the trial's number, so that both searches have the same sleeps.
SLEEP = """
import random, time

def objective(trial):
    time.sleep(random.Random(trial.number + {seed} * 1000).uniform(0.5, 2))
    return sum(trial.suggest_float(name, -1, 1) ** 2 for name in "abc")
"""


def pace(config):
    """From the first trial's start to the last one's end."""
    with open_study(load_config(config).address, "study") as study:
        trials = study.finished
    seconds = (max(trial.ended for trial in trials) - min(trial.started for trial in trials)).total_seconds()
    return {"rate": len(trials) / seconds, "busy": sum(trial.seconds for trial in trials) / seconds}


def sleeping(seed, reproducible):
    with scratch() as folder:
        (folder / "sleep.py").write_text(SLEEP.format(seed=seed))
        keys = {"objective": "sleep.py:objective", "direction": "minimize", "reproducible": reproducible}
        keys["parallelism"] = 10
        (config := folder / "study.yaml").write_text(json.dumps(keys))
        timed(*HPO, "run", config, "--trials", TRIALS, "--workers", SLEEPERS)
        return pace(config)


def outputs(split, target, kills):
    """Of the default search: on one worker, or on several that are killed."""
    with scratch() as folder:
        config = write_config(folder, split / "train.csv", target, workers=1, takeover_after=3)
        killed = search_with_kills(config, None, TRIALS, KILLED_WORKERS, kills, 0)[0]["kills"] if kills else 0
        timed(*HPO, "run", config)
        trials = json.loads(timed(*HPO, "trials", config, "--format", "json")[0])
        return killed, {
            "trials": [trial | {"seconds": None} for trial in trials],
            "export": timed(*HPO, "export", config)[0],
            "predictions": timed(*HPO, "predict", config, split / "test.csv")[0],
        }


def measure():
    results = Results("reproducing")
    with scratch() as folder:
        SUITE["credit"].write_split(folder, 0)
        (_, calm), (killed, disturbed) = (outputs(folder, SUITE["credit"].target, kills) for kills in (0, KILLS))
        results.add(table="killed", kills=killed, same=[name for name in calm if calm[name] == disturbed[name]])
    for seed in range(max(SEEDS.values())):
        for reproducible in (True, False):
            results.add(table="sleep", seed=seed, reproducible=reproducible, **sleeping(seed, reproducible))
        for name in (name for name, count in SEEDS.items() if seed < count):
            with scratch() as folder:
                SUITE[name].write_split(folder, seed)
                for reproducible in (True, False):
                    keys = {"n_trials": TRIALS, "workers": 2, "reproducible": reproducible}
                    found = run_hpo(
                        SUITE[name],
                        folder,
                        seed,
                        None,
                        of_model=lambda model: pace(model.parents[2] / "study.yaml"),
                        **keys,
                    )
                    results.add(table=name, seed=seed, reproducible=reproducible, **found)


def summarize():
    rows = load("reproducing")
    print(rows.loc[rows["table"] == "killed", ["kills", "same"]].to_string(index=False))
    rows = rows[rows["table"] != "killed"].set_index(["reproducible", "table", "seed"])
    measures = rows[["rate", "busy", "predict", "exported", "searched"]]
    ratios = (measures.loc[1.0] / measures.loc[0.0]).groupby("table").agg(geometric_mean)
    ratios.loc["suite"] = ratios.drop("sleep").agg(geometric_mean)
    print(ratios.round(3).to_string())
