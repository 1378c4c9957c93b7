"""Tuning problems as Optuna objectives. All are minimised, and the made ones have a best value of 0 unless noted."""

import math
from functools import cache

import numpy as np
import optuna
from sklearn.datasets import load_diabetes, load_digits
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeRegressor

EPOCHS = 30


def _floats(trial, count, low=0.0, high=1.0):
    return np.array([trial.suggest_float(f"x{at}", low, high) for at in range(count)])


def bowl(trial, count=8):
    return float(((_floats(trial, count, -10, 10) - np.arange(count) % 8) ** 2).sum())


def valley(trial):
    """Rosenbrock's function."""
    x = _floats(trial, 5, -2, 3)
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def ripples(trial):
    """Rastrigin's function, which has a pit at every whole number."""
    x = _floats(trial, 5, -4, 6)
    return float((10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum())


def few_of_many(trial):
    x = _floats(trial, 40)
    return float(np.abs(x[[3, 11, 25, 32]] - [0.2, 0.7, 0.4, 0.9]).sum())


def noisy(trial):
    true = bowl(trial, 5)
    trial.set_user_attr("true", true)
    return true + 10 * np.random.default_rng([trial.number, int(true * 1e6)]).standard_normal()


@cache
def _pair_costs():
    return np.random.default_rng(0).exponential(size=(8, 5, 5))


def linked_choices(trial):
    """Each choice's cost depends on the next one's. The best value is above 0."""
    chosen = ["abcde".index(trial.suggest_categorical(f"c{at}", list("abcde"))) for at in range(8)]
    return float(_pair_costs()[range(8), chosen, np.roll(chosen, 1)].sum())


def layers(trial):
    count = trial.suggest_int("layers", 1, 4)
    widths = np.log2([trial.suggest_int(f"units_{at}", 4, 512, log=True) for at in range(count)])
    loss = abs(count - 3) / 2 + float(np.mean((widths - (8 - np.arange(count))) ** 2)) / 4
    rate = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True))
    if trial.suggest_categorical("optimizer", ["adam", "sgd"]) == "adam":
        return loss + 0.2 + (rate + 3) ** 2 / 2
    return loss + (rate + 1.5) ** 2 + 3 * (trial.suggest_float("momentum", 0, 1) - 0.9) ** 2


def cliff(trial):
    """Trials fail just beyond the best point."""
    x = _floats(trial, 4)
    return math.nan if x[0] + x[1] > 1.25 else float(((x - 0.6) ** 2).sum())


def constrained(trial):
    x = _floats(trial, 5)
    trial.set_constraint("total", 2 - x.sum())
    trial.set_constraint("first", x[0] - 0.7)
    return float((x**2).sum()) - 0.8


def learners(trial):
    """A real choice among three of scikit-learn's models, on its diabetes table. The best value is above 0."""
    kind = trial.suggest_categorical("model", ["kernel", "neighbours", "tree"])
    if kind == "kernel":
        alpha = trial.suggest_float("alpha", 1e-6, 100, log=True)
        model = KernelRidge(alpha=alpha, kernel="rbf", gamma=trial.suggest_float("gamma", 1e-3, 1000, log=True))
    elif kind == "neighbours":
        model = KNeighborsRegressor(trial.suggest_int("count", 1, 100, log=True), p=trial.suggest_int("p", 1, 2))
    else:
        leaf = trial.suggest_int("leaf", 1, 100, log=True)
        model = DecisionTreeRegressor(
            max_depth=trial.suggest_int("depth", 1, 12), min_samples_leaf=leaf, random_state=0
        )
    return 1 - cross_val_score(model, *load_diabetes(return_X_y=True), cv=3).mean()


def zdt1(trial):
    x = _floats(trial, 6)
    distance = 1 + 9 * np.abs(x[1:] - 0.3).mean()
    return x[0], distance * (1 - math.sqrt(x[0] / distance))


def dtlz2(trial):
    x = _floats(trial, 7)
    radius = 1 + ((x[2:] - 0.4) ** 2).sum()
    up, around = x[:2] * np.pi / 2
    return radius * np.cos(up) * np.cos(around), radius * np.cos(up) * np.sin(around), radius * np.sin(up)


def loss_and_size(trial):
    loss = layers(trial)
    return loss, sum(value for name, value in trial.params.items() if name.startswith("units")) / 100


@cache
def _digits():
    x, y = load_digits(return_X_y=True)
    return train_test_split((x / 16).astype(np.float32), y, test_size=0.5, random_state=0)


def network(trial):
    """A real network on scikit-learn's digits, which reports its loss after each epoch."""
    train_x, test_x, train_y, test_y = _digits()
    model = MLPClassifier(
        [trial.suggest_int("units", 8, 128, log=True)] * trial.suggest_int("layers", 1, 2),
        activation=trial.suggest_categorical("activation", ["relu", "tanh", "logistic"]),
        alpha=trial.suggest_float("alpha", 1e-6, 10, log=True),
        batch_size=trial.suggest_int("batch", 32, 512, log=True),
        learning_rate_init=trial.suggest_float("rate", 1e-5, 1, log=True),
        beta_1=trial.suggest_float("beta", 0, 0.99),
        random_state=0,
    )
    for epoch in range(EPOCHS):
        model.partial_fit(train_x, train_y, classes=range(10))
        loss = log_loss(test_y, model.predict_proba(test_x))
        trial.set_user_attr("epochs", epoch + 1)
        trial.report(loss, epoch)
        if trial.should_prune():
            raise optuna.TrialPruned
    return loss


SINGLE = [bowl, valley, ripples, few_of_many, noisy, linked_choices, layers, cliff, constrained, learners]
# With the corner from which the front's volume is measured.
SEVERAL = {zdt1: (1.1, 3), dtlz2: (1.5, 1.5, 1.5), loss_and_size: (3, 6)}
