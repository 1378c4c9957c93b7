"""What people run instead of hpo, each as a whole process:

python -m benchmarks.peers PEER FOLDER TARGET TASK SEED DEADLINE
"""

import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import lightgbm as lgb
import pandas as pd
from sklearn import metrics

METRICS = {"binary": "binary_logloss", "multiclass": "multi_logloss", "regression": "rmse"}
ROWS_PREDICTED = 20_000


@dataclass
class Split:
    task: str
    x: pd.DataFrame
    y: pd.Series
    test_x: pd.DataFrame
    test_y: pd.Series
    labels: list

    @classmethod
    def read(cls, folder, target, task):
        x, test_x = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
        y, test_y, labels = x.pop(target), test_x.pop(target), []
        for name in x:
            if not pd.api.types.is_numeric_dtype(x[name]):
                x[name] = x[name].astype("category")
                test_x[name] = test_x[name].astype("category").cat.set_categories(x[name].cat.categories)
        if task != "regression":
            labels = sorted(set(y))
            y, test_y = y.map(labels.index), test_y.map(labels.index)
        return cls(task, x, y, test_x, test_y, labels)

    def loss(self, predicted):
        score = metrics.root_mean_squared_error if self.task == "regression" else metrics.log_loss
        return float(score(self.test_y, predicted))

    def params(self, seed, **more):
        classes = {"num_class": len(self.labels)} if self.task == "multiclass" else {}
        return {"objective": self.task, "metric": METRICS[self.task], "seed": seed, "verbosity": -1} | classes | more

    def folds(self, seed, patience):
        stop = lgb.early_stopping(patience, verbose=False)
        return {"nfold": 5, "stratified": self.task != "regression", "seed": seed, "callbacks": [stop]}

    def fit_and_predict(self, params, rounds=100):
        return lgb.train(params, lgb.Dataset(self.x, self.y), rounds).predict(self.test_x)


def seconds_until(deadline):
    return max(deadline - time.time(), 1)


def untuned(split, seed, deadline):
    return split.fit_and_predict(split.params(seed))


def patient(split, seed, deadline):
    """A low learning rate and early stopping, with no search and no deadline."""
    params = split.params(seed, learning_rate=0.03)
    history = lgb.cv(params, lgb.Dataset(split.x, split.y), 5000, **split.folds(seed, 50))
    return split.fit_and_predict(params, len(history[f"valid {params['metric']}-mean"]))


def recipe(split, seed, deadline):
    """The usual hand-written Optuna script: 100 TPE trials of lightgbm.cv."""
    import optuna

    fixed, binned = split.params(seed, feature_pre_filter=False), lgb.Dataset(split.x, split.y, free_raw_data=False)
    rounds = {}

    def objective(trial):
        drawn = {
            "lambda_l1": trial.suggest_float("lambda_l1", 1e-8, 10, log=True),
            "lambda_l2": trial.suggest_float("lambda_l2", 1e-8, 10, log=True),
            "feature_fraction": trial.suggest_float("feature_fraction", 0.4, 1),
            "bagging_fraction": trial.suggest_float("bagging_fraction", 0.4, 1),
            "num_leaves": trial.suggest_int("num_leaves", 2, 256),
            "bagging_freq": trial.suggest_int("bagging_freq", 1, 7),
            "min_child_samples": trial.suggest_int("min_child_samples", 5, 100),
        }
        losses = lgb.cv(fixed | drawn, binned, 1000, **split.folds(seed, 10))[f"valid {fixed['metric']}-mean"]
        rounds[trial.number] = len(losses)
        return losses[-1]

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=100, timeout=seconds_until(deadline))
    return lgb.train(fixed | study.best_params, binned, rounds[study.best_trial.number]).predict(split.test_x)


def stepwise(split, seed, deadline):
    from optuna_integration.lightgbm import LightGBMTunerCV

    options = {"optuna_seed": seed, "show_progress_bar": False, "return_cvbooster": True} | split.folds(seed, 10)
    tuner = LightGBMTunerCV(
        split.params(seed), lgb.Dataset(split.x, split.y), time_budget=seconds_until(deadline), **options
    )
    tuner.run()
    return split.fit_and_predict(tuner.best_params, tuner.get_best_booster().best_iteration)


def flaml(split, seed, deadline):
    from flaml import AutoML

    goal = (
        {"task": "classification", "metric": "log_loss"} if split.labels else {"task": "regression", "metric": "rmse"}
    )
    automl = AutoML(estimator_list=["lgbm"], seed=seed, verbose=0, **goal)
    automl.fit(split.x, split.y, time_budget=seconds_until(deadline))
    return (automl.predict_proba if split.labels else automl.predict)(split.test_x)


def autogluon(split, seed, deadline):
    """Its newest portfolio for CPUs. It prints how many rows it predicts each second, too."""
    from autogluon.tabular import TabularPredictor

    with tempfile.TemporaryDirectory() as folder:
        model = TabularPredictor("y_", split.task, "log_loss" if split.labels else "rmse", path=folder, verbosity=0)
        model.fit(split.x.assign(y_=split.y), presets="best_quality_v150", time_limit=seconds_until(deadline))
        model.persist()
        print(rows_per_second(model.predict, split.test_x))
        return model.predict_proba(split.test_x).sort_index(axis=1) if split.labels else model.predict(split.test_x)


def rows_per_second(predict, frame):
    many = frame.sample(ROWS_PREDICTED, replace=True, random_state=0, ignore_index=True)
    predict(many[:100])
    started = time.perf_counter()
    predict(many)
    return round(ROWS_PREDICTED / (time.perf_counter() - started))


if __name__ == "__main__":
    name, folder, target, task, seed, deadline = sys.argv[1:]
    peer = {each.__name__: each for each in (untuned, patient, recipe, stepwise, flaml, autogluon)}[name]
    split = Split.read(Path(folder), target, task)
    print(split.loss(peer(split, int(seed), float(deadline))))
