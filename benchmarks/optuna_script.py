"""A trivial objective(trial) under hpo and under Optuna itself; and what an estimator's fit adds to its trials."""

import json
import sys

from benchmarks.running import HPO, Results, load, scratch, timed

TRIALS, EARLY, SEEDS = 1000, 100, range(5)
SCRIPT = f"""
import sys
import optuna

def objective(trial):
    return sum((trial.suggest_float(f"x{{at}}", -10, 10) - at) ** 2 for at in range(8))

if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(storage=sys.argv[2] or None, sampler=optuna.samplers.TPESampler(seed=int(sys.argv[1])))
    study.optimize(objective, {TRIALS})
    print(min(trial.value for trial in study.trials[:{EARLY}]), study.best_value)
"""
FIT = """
import time
from hpo_cli import HpoClassifier
from sklearn.datasets import load_breast_cancer

x, y = load_breast_cancer(return_X_y=True, as_frame=True)
started = time.perf_counter()
tuned = HpoClassifier().fit(x, y)
print(time.perf_counter() - started - tuned.summary_.trials_dataframe()["seconds"].sum())
"""


def measure():
    results = Results("optuna_script")
    results.add(who="an estimator's first fit, beyond its trials", seconds=float(timed(sys.executable, "-c", FIT)[0]))
    for seed in SEEDS:
        with scratch() as folder:
            (script := folder / "tune.py").write_text(SCRIPT)
            # Storage does not change what Optuna finds, so only the first seed pays for SQLite.
            out, cost = timed(sys.executable, script, seed, "" if seed else f"sqlite:///{folder / 'stock.db'}")
            early, best = map(float, out.split())
            results.add(who="optuna", early=early, best=best, **{} if seed else cost)
            keys = {"objective": "tune.py:objective", "direction": "minimize", "sampler": "tpe", "seed": seed}
            (config := folder / "tune.yaml").write_text(json.dumps(keys))
            for name, reproducible in (("reproducible", "true"), ("free", "false")):
                options = (config, "--set", f"name={name}", "--set", f"reproducible={reproducible}")
                _, cost = timed(*HPO, "run", *options, "--trials", TRIALS, "--workers", 1)
                scores = [
                    trial["score"] for trial in json.loads(timed(*HPO, "trials", *options, "--format", "json")[0])
                ]
                results.add(who=f"hpo, {name}", early=min(scores[:EARLY]), best=min(scores), **{} if seed else cost)


def summarize():
    print(
        load("optuna_script")
        .groupby("who")
        .agg({"seconds": "max", "early": "median", "best": ["median", "min", "max"]})
        .round(3)
    )
