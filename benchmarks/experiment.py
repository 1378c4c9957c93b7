"""Families, parameters and columns searched together, on a made-up table in which 26 of 45 columns are noise."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.race import geometric_mean
from benchmarks.running import HPO, Results, load, scratch, timed
from hpo_cli import load_model

CONFIG = Path(__file__).parent.parent / "configs" / "evolution_experiment.yaml"
DRAWS, SECONDS = (1, 2, 3), 60
COLUMNS, INFORMATIVE, REDUNDANT = 45, 12, 7
SEARCHED_ROWS, TEST_ROWS = 1000, 49_000
VARIANTS = {
    "defaults": {},
    "random": {"sampler": "random"},
    "tpe": {"sampler": "tpe"},
    "classic": {"sampler": {"name": "evolution", "scheme": "classic"}},
}


def draw(seed):
    """The rows to search on, those to test on, and the names of the columns that are noise."""
    from sklearn.datasets import make_classification

    rows, rng = SEARCHED_ROWS + TEST_ROWS, np.random.default_rng(seed)
    # Unshuffled, the noise comes last. Rows and columns are shuffled here, so that its places are known.
    x, y = make_classification(
        rows, COLUMNS, n_informative=INFORMATIVE, n_redundant=REDUNDANT, shuffle=False, random_state=seed
    )
    order = rng.permutation(COLUMNS)
    frame = pd.DataFrame(x[:, order].round(4)).add_prefix("x").assign(y=y).iloc[rng.permutation(rows)]
    noise = {f"x{place}" for place in np.flatnonzero(order >= INFORMATIVE + REDUNDANT)}
    return frame[:SEARCHED_ROWS], frame[SEARCHED_ROWS:], noise


def untuned_error(train, test):
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(verbose=False, allow_writing_files=False).fit(train.drop(columns="y"), train["y"])
    return float((model.predict(test.drop(columns="y")) != test["y"]).mean())


def search(seed, keys):
    train, test, noise = draw(seed)
    with scratch() as folder:
        train.to_csv(folder / "train.csv", index=False), test.to_csv(folder / "test.csv", index=False)
        data = {"path": "train.csv", "target": "y", "test": "test.csv"}
        config = folder / "study.yaml"
        config.write_text(json.dumps(yaml.safe_load(CONFIG.read_text()) | {"studies_dir": ".", "data": data} | keys))
        cost = timed(*HPO, "run", config, "--timeout", SECONDS)[1]
        status = json.loads(timed(*HPO, "status", config, "--format", "json")[0])

        def error(model):
            predicted = pd.read_csv(io.StringIO(timed(*HPO, "predict", model, folder / "test.csv")[0]))
            return float((predicted["prediction"].to_numpy() != test["y"].to_numpy()).mean())

        best, alone = status["best"], timed(*HPO, "fit", config)[0].strip()
        columns = load_model(status["folder"] + "/model").schema.names  # all that any member of the ensemble needs
        return cost | {
            "trials": status["trials"]["complete"] + status["trials"]["pruned"],
            "family": best["model"],
            "columns": len(columns),
            "noise": len(noise.intersection(columns)),
            "error": error(config),
            "error_of_best_trial": error(alone),
            "untuned": untuned_error(train, test),
        }


def measure():
    results = Results("experiment")
    for variant, keys in VARIANTS.items():
        for seed in DRAWS:
            results.add(variant=variant, draw=seed, **search(seed, keys))


def summarize():
    rows = load("experiment")
    rows["ratio"], rows["best trial"] = rows["error"] / rows["untuned"], rows["error_of_best_trial"] / rows["untuned"]
    print(rows.drop(columns=["error_of_best_trial"]).round(4).to_string(index=False))
    print(rows.groupby("variant", sort=False)[["ratio", "best trial"]].agg(geometric_mean).round(3).to_string())
