"""The default sampler against Optuna's TPE: results by trials, results by epochs under a pruner, and a draw's time."""

import json
import time
from functools import partial
from pathlib import Path

import numpy as np
import optuna
from joblib import Parallel, delayed
from optuna._hypervolume import compute_hypervolume

from benchmarks import problems
from benchmarks.running import HPO, Results, load, scratch, timed
from hpo_cli import AutoSampler

SAMPLERS = {"tpe": optuna.samplers.TPESampler, "auto": AutoSampler}
MARKS, SEEDS = (33, 100), range(9)
NETWORK_TRIALS = {"tpe": 100, "median": 50, "asha": 100}  # Optuna's, and hpo's by its pruner
TIMED_AT = (50, 150, 500, 2000)


def study_of(objective, who, seed, trials, scores=1):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=SAMPLERS[who](seed=seed), directions=["minimize"] * scores)
    study.optimize(objective, trials)
    return study


def result_of(trials, corner):
    usable = [trial for trial in trials if trial.values and all(value <= 0 for value in trial.constraints.values())]
    if corner is None:
        best = min(usable, key=lambda trial: trial.value)
        return best.user_attrs.get("true", best.value)
    within = [trial.values for trial in usable if np.less(trial.values, corner).all()]
    return compute_hypervolume(np.array(within), np.array(corner, float)) if within else 0


def by_trials(objective, who, seed):
    corner = problems.SEVERAL.get(objective)
    trials = study_of(objective, who, seed, MARKS[-1], len(corner or [0])).trials
    return {"problem": objective.__name__, "who": who} | {f"at_{n}": result_of(trials[:n], corner) for n in MARKS}


def by_epochs(who, seed):
    """Optuna has its median pruner. Gives the best loss after each trial, and the epochs by then."""
    if who == "tpe":
        trials = study_of(problems.network, who, seed, NETWORK_TRIALS[who]).trials
        ended = [(one.value if one.state.name == "COMPLETE" else None, one.user_attrs["epochs"]) for one in trials]
    else:
        with scratch() as folder:
            keys = {
                "objective": f"{Path(problems.__file__)}:network",
                "direction": "minimize",
                "seed": seed,
                "pruner": who,
            }
            (config := folder / "network.yaml").write_text(json.dumps(keys))
            timed(*HPO, "run", config, "--trials", NETWORK_TRIALS[who], "--workers", 1)
            trials = json.loads(timed(*HPO, "trials", config, "--format", "json")[0])
        ended = [(trial["score"], trial["user_attrs"]["epochs"]) for trial in trials]
    losses, epochs = zip(*ended, strict=True)
    best = np.fmin.accumulate(np.array(losses, float)).round(5)
    return {"problem": "epochs", "who": who, "best": best.tolist(), "epochs": np.cumsum(epochs).tolist()}


def draw_times(count):
    """The slowest of five draws, after so many random trials."""
    objective = partial(problems.bowl, count=count)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    for trials in TIMED_AT:
        study.sampler = optuna.samplers.RandomSampler(trials)
        study.optimize(objective, trials - len(study.trials) - 6)
        study.sampler = AutoSampler(0)
        seconds = []
        for _ in range(6):
            started = time.perf_counter()
            study.optimize(objective, 1)
            seconds.append(time.perf_counter() - started)
        yield {"problem": "time", "parameters": count, "trials": trials, "ms": round(1000 * max(seconds[1:]), 1)}


def measure():
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    results = Results("sampler")
    for row in (*draw_times(8), *draw_times(50)):
        results.add(**row)
    objectives = [*problems.SINGLE, *problems.SEVERAL]
    runs = [delayed(by_trials)(objective, who, seed) for objective in objectives for who in SAMPLERS for seed in SEEDS]
    runs += [delayed(by_epochs)(who, seed) for seed in SEEDS for who in NETWORK_TRIALS]
    for row in Parallel(-1, return_as="generator")(runs):
        results.add(**row)


def summarize():
    rows = load("sampler")
    marks = [f"at_{mark}" for mark in MARKS]
    print(rows.dropna(subset=marks).groupby(["problem", "who"], sort=False)[marks].median().unstack().round(4))
    print(rows[rows["problem"] == "time"].pivot(index="parameters", columns="trials", values="ms"))
    by_who = dict(list(rows[rows["problem"] == "epochs"].groupby("who")))
    theirs = by_who.pop("tpe")

    def typical_best(runs, epochs):
        reached = [np.array(best)[np.array(spent) <= epochs][-1] for best, spent in runs[["best", "epochs"]].to_numpy()]
        return np.exp(np.log(reached).mean())

    whole = min(spent[-1] for spent in theirs["epochs"])
    for budget in (whole // 2, whole):
        goal = typical_best(theirs, budget)
        for who, ours in by_who.items():
            needed = next((n for n in range(problems.EPOCHS, whole) if typical_best(ours, n) <= goal), None)
            print(
                f"After {budget} epochs, TPE has {goal:.4f} and hpo with {who} {typical_best(ours, budget):.4f}.",
                end="",
            )
            print(f" hpo matches it after {needed}.")
