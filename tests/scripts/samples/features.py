"""An Optuna script with a study for each of Optuna's features. It prints all their trials.

With a file `kill_at` of numbers, it kills itself at those calls of an objective. The slow imports come late, so
that the killed runs are spared them."""

import json
import os
import signal
import sys
import warnings
from pathlib import Path

import numpy as np
import optuna
from optuna import pruners, samplers
from optuna.storages.journal import JournalFileBackend, JournalStorage

optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore")
np.random.seed(0)
X = np.random.normal(size=(120, 3))
Y = X[:, 0] + np.random.normal(size=120) > 0
found = {"name": __name__, "arguments": sys.argv}


def tick():
    with Path("calls").open("a") as calls:
        calls.write(".")
    if Path("kill_at").exists() and str(Path("calls").stat().st_size) in Path("kill_at").read_text().split():
        os.kill(os.getpid(), signal.SIGKILL)


def show(name, study):
    found[name] = [
        repr((t.number, t.state.name, t.values, sorted(t.params.items()), t.intermediate_values, t.user_attrs))
        for t in study.trials
    ]


def plain(trial):
    x = trial.suggest_float("x", -5, 5)
    tick()
    return (x - 1) ** 2 + trial.suggest_int("n", 0, 3) + np.random.rand() / 10


class Scaled:
    pass


def with_objects(trial):
    options = trial.suggest_categorical("options", [{"alpha": 1.0}, {"alpha": 90.0}])
    kind = trial.suggest_categorical("kind", [Scaled, Path])
    tick()
    trial.set_user_attr("shape", (1, 2))
    return options["alpha"] / 100 + (kind is Scaled)


def by_epochs(trial):
    from sklearn.linear_model import SGDClassifier

    model = SGDClassifier(alpha=trial.suggest_float("alpha", 1e-5, 10, log=True), random_state=0)
    tick()
    for epoch in range(3):
        trial.report(model.partial_fit(X, Y, classes=[False, True]).score(X, Y), epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    return model.score(X, Y)


def boosted(trial):
    import lightgbm as lgb
    import xgboost as xgb
    from optuna_integration import LightGBMPruningCallback, XGBoostPruningCallback

    rate = trial.suggest_float("rate", 0.01, 1, log=True)
    tick()
    if trial.suggest_categorical("library", ["lightgbm", "xgboost"]) == "lightgbm":
        params = {"objective": "binary", "learning_rate": rate, "verbosity": -1, "num_threads": 1}
        pruning = LightGBMPruningCallback(trial, "binary_logloss")
        return lgb.cv(params, lgb.Dataset(X, Y), 3, nfold=2, callbacks=[pruning])["valid binary_logloss-mean"][-1]
    params = {"objective": "binary:logistic", "eta": rate, "nthread": 1}
    pruning = XGBoostPruningCallback(trial, "test-logloss")
    return float(xgb.cv(params, xgb.DMatrix(X, Y), 3, nfold=2, callbacks=[pruning])["test-logloss-mean"].iloc[-1])


def by_instances(trial):
    x = trial.suggest_float("x", 0, 1)
    scores = []
    for instance in np.random.permutation(8):
        scores.append(instance + x)
        trial.report(scores[-1], instance)
        if trial.should_prune():
            break
    return np.mean(scores).item()


def two_scores(trial):
    x = trial.suggest_float("x", 0, 5)
    tick()
    trial.set_user_attr("limit", [1 - x])
    return x, (x - 4) ** 2 + trial.suggest_float("y", 0, 1)


def odd_results(trial):
    x = trial.suggest_int("x", 0, 5)
    tick()
    return [1, float("inf"), float("nan"), None, 2, 3][x] if x != 4 else 1 / 0


def stop_after_six(study, trial):
    if trial.number == 5:
        study.stop()


if __name__ == "__main__":
    tpe = samplers.TPESampler(seed=0, n_startup_trials=3)
    study = optuna.create_study(storage="sqlite:///own.db", study_name="loop", sampler=tpe)
    study.enqueue_trial({"x": 1.5}, user_attrs={"memo": "mine"})
    for round_ in range(3):
        study.optimize(plain, n_trials=4)
        study.enqueue_trial({"x": study.best_params["x"] + np.random.rand()})
        study.set_user_attr("round", round_)
        found[f"after {round_}"] = [len(study.trials), study.best_value]
    show("loop", study)
    found["stored loop"] = optuna.load_study(study_name="loop", storage="sqlite:///own.db").user_attrs
    show("stored", optuna.load_study(study_name="loop", storage="sqlite:///own.db"))

    study = optuna.create_study(direction="maximize", sampler=samplers.RandomSampler(1))
    study.optimize(with_objects, 5)
    found["is the script's class"] = study.best_params["kind"] is Scaled
    show("objects", study)

    genetic = samplers.NSGAIISampler(population_size=3, seed=4, constraints_func=lambda t: t.user_attrs["limit"])
    study = optuna.create_study(storage="sqlite:///own.db", directions=["minimize"] * 2, sampler=genetic)
    study.set_metric_names(["size", "loss"])
    study.optimize(two_scores, 8)
    study.optimize(two_scores, 10 - len(study.trials))
    found["front"] = [trial.number for trial in study.best_trials]
    show("genetic", study)

    journal = JournalStorage(JournalFileBackend("journal.log"))
    study = optuna.create_study(storage=journal, study_name="g", sampler=samplers.GridSampler({"x": range(6)}, 5))
    study.optimize(odd_results, catch=ZeroDivisionError)
    show("grid", study)

    study = optuna.create_study(sampler=samplers.CmaEsSampler(seed=6, popsize=4))
    study.optimize(plain, 50, callbacks=[stop_after_six])
    show("stopped", study)

    pruner = pruners.HyperbandPruner(1, 3)
    study = optuna.create_study(study_name="e", direction="maximize", sampler=samplers.RandomSampler(2), pruner=pruner)
    study.optimize(by_epochs, 8)
    show("epochs", study)

    study = optuna.create_study(sampler=samplers.RandomSampler(7), pruner=pruners.WilcoxonPruner(p_threshold=0.3))
    study.optimize(by_instances, 5)
    show("instances", study)

    study = optuna.create_study(sampler=samplers.RandomSampler(3), pruner=pruners.MedianPruner(2))
    study.optimize(boosted, 6)
    show("boosted", study)

    found["studies"] = len(optuna.get_all_study_names("sqlite:///own.db"))
    print(json.dumps(found, indent=1))
