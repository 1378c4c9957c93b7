"""A trivial objective(trial) under hpo and under Optuna itself; and what an estimator's fit adds to its trials."""

import json
import sys

from benchmarks.running import HPO, Results, load, scratch, timed

TRIALS, EARLY, SEEDS = 1000, 100, range(5)
KEYS = {"objective": "tune.py:objective", "direction": "minimize", "sampler": "auto"}
SCRIPT = f"""
import sys
import optuna

def objective(trial):
    return sum((trial.suggest_float(f"x{{at}}", -10, 10) - at) ** 2 for at in range(8))

if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = None if sys.argv[1] == "auto" else optuna.samplers.TPESampler(seed=int(sys.argv[1]))
    study = optuna.create_study(storage=sys.argv[2] or None, sampler=sampler)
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
            (config := folder / "tune.yaml").write_text(json.dumps(KEYS | {"seed": seed}))
            _, cost = timed(*HPO, "run", config, "--trials", TRIALS, "--workers", 1)
            scores = [trial["score"] for trial in json.loads(timed(*HPO, "trials", config, "--format", "json")[0])]
            results.add(who="hpo, objective", early=min(scores[:EARLY]), best=min(scores), **{} if seed else cost)
            if not seed:
                for who, sampler in (("hpo, script", "auto"), ("hpo, script with its TPE", seed)):
                    out, cost = timed(*HPO, "run", script, "--", sampler, f"sqlite:///{folder / f'{sampler}.db'}")
                    early, best = map(float, out.split())
                    results.add(who=who, early=early, best=best, **cost)


def summarize():
    print(
        load("optuna_script")
        .groupby("who")
        .agg({"seconds": "max", "early": "median", "best": ["median", "min", "max"]})
        .round(4)
    )
