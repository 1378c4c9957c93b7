"""Whether an estimator and its space suit a problem, found out before the search and not by failed trials."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils._param_validation import InvalidParameterError, validate_parameter_constraints
from sklearn.utils.validation import has_fit_parameter

from hpo_cli.candidate import Candidate
from hpo_cli.errors import InputError, Key, listing, suggestion
from hpo_cli.families.constraints import ends_of
from hpo_cli.families.listed import set_by
from hpo_cli.families.sklearn import saving
from hpo_cli.families.sklearn.estimator_training import Training, predictor, quietly
from hpo_cli.families.sklearn.lookup import constraints, defaults, estimator_class, implied, settings_by_loss
from hpo_cli.families.sklearn.rounds import rounds_name
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Choice, Parameter, Range, Space, Values, is_number
from hpo_cli.space.syntax import inline, spelling_for

_SET_ELSEWHERE = set_by(
    seed="random_state",
    workers="n_jobs",
    monotone="monotonic_cst",
    itself="verbose warm_start categorical_features memory oob_score",
) | {"interaction_cst": "this counts columns, and each fold encodes its own. Remove it."}
_REHEARSAL_ROWS = 60
_MOST_REHEARSALS = 12


def vet(name: str, space: Space, problem: Problem) -> None:
    key = ("space", name)
    _check_problem(name, problem, key)
    for parameter in space.parameters:
        _check_parameter(name, parameter, problem, (*key, parameter.name))
    variants = list(_variants(space))
    lists = {
        parameter.name: [ends_of(parameter.domain)[0]] * max(1, parameter.length.low)
        for parameter in space.parameters
        if parameter.length and not parameter.when
    }
    with quietly(1):
        for values in variants if problem.has_classes else ():
            _check_probabilities(name, values, key)
        _rehearse(name, variants[:_MOST_REHEARSALS], lists, problem, key)


def _check_problem(name: str, problem: Problem, key: Key) -> None:
    kind = estimator_class(name)
    if issubclass(kind, ClassifierMixin) != problem.has_classes:
        wanted = "classifier" if problem.has_classes else "regressor"
        raise InputError(f"a {problem.task} task needs a {wanted}. Name one, or change the task.", key)
    if inspect.Parameter.empty in defaults(name).values():
        raise InputError("this is built from other estimators, which a config cannot hold. Name a plain one.", key)
    if kind.__name__ == "CategoricalNB":
        raise InputError("this reads every number as a level. Name sklearn.naive_bayes.BernoulliNB instead.", key)
    if not problem.has_classes and problem.loss.name not in (losses := settings_by_loss(name, problem.loss)):
        message = f"{name} cannot minimise {problem.loss.name}, only {listing(losses)}. Change one."
        raise InputError(message, ("loss",), key)
    weighs = has_fit_parameter(kind, "sample_weight")
    if problem.has_weights and not weighs:
        raise InputError(f"{name} cannot weight rows. Remove one.", ("data", "weight"), key)
    if problem.has_exposure and not (weighs and problem.loss.name == "poisson"):
        raise InputError(f"{name} can take an exposure only with loss: poisson.", ("data", "exposure"), key)
    sets_quantiles = problem.loss.name in ("quantile", "absolute_error")
    if problem.monotone and ("monotonic_cst" not in defaults(name) or sets_quantiles):
        raise InputError(f"{name} cannot keep {problem.loss.name} monotone. Remove one.", ("monotone",), key)


def _check_parameter(name: str, parameter: Parameter, problem: Problem, key: Key) -> None:
    known = defaults(name)
    if parameter.name not in known:
        raise InputError(f"this estimator has no such parameter. {suggestion(parameter.name, known)}", key)
    if parameter.name in _SET_ELSEWHERE:
        raise InputError(_SET_ELSEWHERE[parameter.name], key)
    if parameter.name in implied(name, problem):
        raise InputError(set_by(loss=parameter.name)[parameter.name], key)
    sets_quantiles = any(end in ("absolute_error", "quantile") for end in ends_of(parameter.domain))
    if problem.monotone and sets_quantiles:
        raise InputError(f"{name} cannot keep this loss monotone. Remove one.", ("monotone",), key)
    rules = {parameter.name: constraints(name, parameter.name)}
    for end in ends_of(parameter.domain):
        value = [end] if parameter.length else end
        try:
            validate_parameter_constraints(rules, {parameter.name: value}, name)
        except InvalidParameterError as error:
            takes = str(error).partition(" must be ")[2].rpartition(". Got ")[0]
            if parameter.length:
                raise InputError(f"this takes {takes}, not a list. Remove length.", (*key, "length")) from None
            is_float = isinstance(parameter.domain, Range) and not parameter.domain.integer
            fix = f" Write {spelling_for(value)}" if isinstance(value, list) else ""
            fix = " Write type: int." if is_float and "float" not in takes else fix
            raise InputError(f"this takes {takes}, not {inline(value)}.{fix}", key) from None


def _variants(space: Space) -> Iterator[Values]:
    """Yields settings that have each word and flag of the space at least once.

    Words and flags decide what a model is made of. Numbers keep their defaults."""
    single = [parameter for parameter in space.parameters if not parameter.length]
    choices = {parameter.name: parameter.domain.choices for parameter in single if isinstance(parameter.domain, Choice)}
    switches = [name for name in choices if not all(is_number(v) or isinstance(v, list) for v in choices[name])]
    seen: set[tuple[str, str]] = set()
    for count, scenario in enumerate(space.scenarios(switches)):
        values = {name: value for name, value in scenario.items() if name in switches}
        settings = {(name, repr(value)) for name, value in values.items()}
        if not count or settings - seen:
            seen |= settings
            yield values
        if count > 2000:
            return


def _check_probabilities(name: str, values: Values, key: Key) -> None:
    if hasattr(estimator_class(name)(**values), "predict_proba"):
        return
    if "probability" in defaults(name):
        fix = "Set probability: true."
    elif name.endswith(".SGDClassifier"):
        fix = "Set loss to log_loss or modified_huber."
    else:
        fix = "Name another, such as sklearn.linear_model.LogisticRegression."
    raise InputError(f"hpo scores and averages probabilities, and this gives none. {fix}", key)


def _rehearse(name: str, variants: list[Values], lists: Values, problem: Problem, key: Key) -> None:
    """Fits a few made-up rows, so that a model that could not be saved is not found out after the search."""
    rows = np.random.default_rng(0).normal(size=(_REHEARSAL_ROWS, 3))
    y = np.arange(len(rows)) % min(3, problem.classes) if problem.has_classes else np.exp(rows[:, 0] / 4)
    given = {setting: value for setting, value in implied(name, problem).items() if setting != "monotonic_cst"}
    truth = y, np.ones(len(y)) if problem.has_weights or problem.has_exposure else None
    failures: list[Exception] = []
    for values in variants:
        params = given | lists | values
        try:
            model = Training(Candidate(name, params, 2 if rounds_name(name, params) else 1), rows, (), truth).model()
            predictor(model)(rows, None)
        except Exception as error:  # whatever the estimator raises; it may be about this combination alone
            failures.append(error)
        else:
            _check_saving(model, values, key)
    # With words of the user's own, the numbers left at their defaults may be what is at fault.
    if failures and (variants == [{}] or ".MultiTask" in name):
        raise InputError(f"this fails on a small made-up table: {' '.join(str(failures[0]).split())}", key)


def _check_saving(model: Any, values: Values, key: Key) -> None:
    try:
        saving.loads(saving.dumps(model), type(model[-1]))
    except Exception as error:  # skops raises many kinds
        settings = f" with {inline(values)}" if values else ""
        raise InputError(f"this cannot be saved without pickle{settings}, so choose another: {error}", key) from None
