"""Finding a scikit-learn estimator by name, and what a problem implies for its parameters."""

import inspect
from functools import cache
from importlib import import_module
from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import all_estimators
from sklearn.utils._param_validation import Interval

from hpo_cli.config.sections import Loss
from hpo_cli.errors import InputError, suggestion
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Values, is_number

_TREES = ("DecisionTreeRegressor", "ExtraTreeRegressor", "RandomForestRegressor", "ExtraTreesRegressor")


def _is_model(kind: object) -> bool:
    is_estimator = inspect.isclass(kind) and issubclass(kind, BaseEstimator) and not inspect.isabstract(kind)
    return is_estimator and issubclass(kind, ClassifierMixin | RegressorMixin)  # type: ignore[arg-type]


@cache
def estimator_class(name: str) -> Any:
    module, _, last = name.rpartition(".")
    is_public = not {"tests", "externals", "conftest", "experimental"} & set(module.split("."))
    try:
        kind = getattr(import_module(module), last, None) if is_public else None
    except ImportError:
        kind = None
    if not _is_model(kind):
        known = [
            f"{estimator.__module__.split('._')[0]}.{short}"
            for short, estimator in all_estimators()
            if _is_model(estimator)
        ]
        nearest = suggestion(name, [other for other in known if other.endswith(f".{last}")] or known)
        raise InputError(f"scikit-learn has no such classifier or regressor. {nearest}", ("space", name))
    return kind


@cache
def defaults(name: str) -> dict[str, Any]:
    return {key: parameter.default for key, parameter in inspect.signature(estimator_class(name)).parameters.items()}


def constraints(name: str, parameter: str) -> Any:
    """Gives the rules that scikit-learn checks a parameter against when it fits, from its private table."""
    return getattr(estimator_class(name), "_parameter_constraints", {}).get(parameter, "no_validation")


def drawable_defaults(name: str) -> Values:
    """Gives the estimator's defaults that a space could draw.

    A word such as "auto" is no place in a range of numbers."""
    return {
        parameter: value
        for parameter, value in defaults(name).items()
        if isinstance(value, bool)
        or is_number(value)
        or (isinstance(value, str) and not any(isinstance(rule, Interval) for rule in constraints(name, parameter)))
    }


def settings_by_loss(name: str, loss: Loss) -> dict[str, Values]:
    """The losses that a regressor can be held to, each with the parameters that do it."""
    last = name.rpartition(".")[2]
    options: dict[str, Values] = {}
    if last in _TREES:
        options = {kind: {"criterion": kind} for kind in ("absolute_error", "poisson")}
    elif last == "HistGradientBoostingRegressor":
        options = {kind: {"loss": kind} for kind in ("absolute_error", "poisson", "gamma")}
        options["quantile"] = {"loss": "quantile", "quantile": loss.alpha}
    elif last == "GradientBoostingRegressor":
        options = {"absolute_error": {"loss": "absolute_error"}, "quantile": {"loss": "quantile", "alpha": loss.alpha}}
    elif last == "MLPRegressor" and "loss" in defaults(name):
        options = {"poisson": {"loss": "poisson"}}
    elif last in ("PoissonRegressor", "GammaRegressor"):
        return {last.removesuffix("Regressor").lower(): {}}
    elif last == "TweedieRegressor":
        powers = {"poisson": 1, "tweedie": loss.tweedie_power, "gamma": 2}
        options = {kind: {"power": power, "link": "log"} for kind, power in powers.items()}
    elif last == "QuantileRegressor":
        return {"quantile": {"quantile": loss.alpha}, "absolute_error": {"quantile": 0.5}}
    # The usual loss asks nothing of an estimator, which keeps its own: nearest neighbours, say, have none.
    return {"squared_error": {}} | options


def implied(name: str, problem: Problem) -> Values:
    params = {} if problem.has_classes else dict(settings_by_loss(name, problem.loss)[problem.loss.name])
    if "random_state" in defaults(name):
        params["random_state"] = problem.seed
    if problem.monotone:
        params["monotonic_cst"] = list(problem.monotone)
    return params
