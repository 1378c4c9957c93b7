"""LightGBM ignores many mistakes in silence and fails late on others. These rules catch both before training."""

from collections.abc import Callable, Iterator

from hpo_cli.errors import InputError, Key, suggestion
from hpo_cli.families.constraints import Combinations, Conflict, Need, ends_of
from hpo_cli.families.lightgbm.parameters import BY_FEATURE, CONSTRAINTS, canonical, canonical_names
from hpo_cli.problem import Problem
from hpo_cli.space.parameters import Choice, Parameter, Range, Space, Values

BAGGING = ("bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction")
_GOSS = ("boosting", "data_sample_strategy")


def _is_goss(values: Values) -> bool:
    return "goss" in (values.get("boosting"), values.get("data_sample_strategy"))


def is_bagged(values: Values) -> bool:
    return any(values.get(name, 1) < 1 for name in BAGGING)


def has_basic_constraints(values: Values) -> bool:
    return bool(values.get("monotone_constraints_method", "basic") == "basic")


NEEDS = (
    Need(
        ("bagging_fraction",),
        BAGGING[1:],
        lambda v: v.keys().isdisjoint(BAGGING[1:]),
        "LightGBM ignores it beside pos_bagging_fraction or neg_bagging_fraction",
    ),
    Need(
        ("feature_fraction_bynode",),
        ("monotone_constraints_method",),
        lambda v: has_basic_constraints(v) or v["feature_fraction_bynode"] == 1,
        "below 1 it makes LightGBM ignore monotone_constraints_method",
    ),
    Need((*BAGGING, "bagging_freq"), _GOSS, lambda v: not _is_goss(v), "LightGBM cannot bag with goss"),
    # A frequency drawn from 0 up is a common way to search for no bagging at all.
    Need(
        BAGGING,
        ("bagging_freq",),
        lambda v: v.get("bagging_freq") != 0,
        "it does nothing with bagging_freq 0",
        always=False,
    ),
    Need(("bagging_freq",), BAGGING, lambda v: any(name in v for name in BAGGING), "it needs bagging_fraction"),
    Need(("top_rate", "other_rate"), _GOSS, _is_goss, "it does nothing without boosting: goss"),
    Need(
        ("drop_rate", "max_drop", "skip_drop", "xgboost_dart_mode", "uniform_drop", "drop_seed"),
        ("boosting",),
        lambda v: v.get("boosting") == "dart",
        "it does nothing without boosting: dart",
    ),
    Need(("linear_lambda",), ("linear_tree",), lambda v: bool(v.get("linear_tree")), "it needs linear_tree"),
    Need(
        ("num_grad_quant_bins", "quant_train_renew_leaf", "stochastic_rounding"),
        ("use_quantized_grad",),
        lambda v: bool(v.get("use_quantized_grad")),
        "it does nothing without use_quantized_grad",
    ),
    Need(
        ("early_stopping_round",),
        ("boosting", "num_iterations"),
        lambda v: v.get("boosting") not in ("dart", "rf") and "num_iterations" not in v,
        "nothing stops early with dart, rf or a given number of rounds",
    ),
)

_FOR_PROBLEMS: tuple[tuple[str, Callable[[Problem], bool], str], ...] = (
    ("tweedie_variance_power", lambda problem: problem.loss.name == "tweedie", "loss: tweedie"),
    ("poisson_max_delta_step", lambda problem: problem.loss.name == "poisson", "loss: poisson"),
    ("alpha", lambda problem: problem.loss.name == "huber", "loss: huber; a quantile is set in loss, L1 by lambda_l1"),
    ("reg_sqrt", lambda p: p.loss.name in ("squared_error", "absolute_error", "quantile"), "a plain regression loss"),
    ("monotone_penalty monotone_constraints_method", lambda problem: bool(problem.monotone), "the key monotone"),
    ("boost_from_average", lambda problem: not problem.has_exposure, "a model without exposure"),
)


CONFLICTS = (
    Conflict(
        ("quant_train_renew_leaf",),
        lambda v, problem: v.get("quant_train_renew_leaf") and problem.monotone,
        "renewed leaves break the key monotone. Remove one.",
    ),
    Conflict(
        ("boosting", *BAGGING, "bagging_freq", "feature_fraction"),
        lambda v, _: (
            v.get("boosting") == "rf"
            and not (
                (v.get("bagging_fraction", 1) < 1 and v.get("bagging_freq", 1)) or v.get("feature_fraction", 1) < 1
            )
        ),
        "rf needs bagging_fraction or feature_fraction to stay below 1. "
        "Lower its high, or add bagging_fraction: {value: 0.8, when: {boosting: rf}}.",
    ),
    Conflict(
        ("boosting",),
        lambda v, problem: v.get("boosting") == "rf" and problem.has_exposure,
        "rf cannot take an exposure. Remove rf.",
    ),
    Conflict(
        ("is_unbalance", "scale_pos_weight"),
        lambda v, _: v.get("is_unbalance") and v.get("scale_pos_weight", 1) != 1,
        "LightGBM takes one or the other. Keep one, or add when: {is_unbalance: false} to scale_pos_weight.",
    ),
    Conflict(
        ("top_rate", "other_rate"),
        lambda v, _: v.get("top_rate", 0.2) + v.get("other_rate", 0.1) > 1,
        "top_rate (default 0.2) and other_rate (default 0.1) can add up to over 1. Lower them.",
    ),
    Conflict(
        ("linear_tree", "zero_as_missing"),
        lambda v, p: (
            v.get("linear_tree") and (v.get("zero_as_missing") or p.monotone or p.loss.name == "absolute_error")
        ),
        "linear trees cannot go with zero_as_missing, monotone or absolute error. Remove one.",
    ),
)
_COMBINATIONS = Combinations(("space", "lightgbm"), canonical, NEEDS, CONFLICTS)


def why_unknown(name: str) -> str:
    if name in canonical_names():
        return "hpo sets this itself, or it does nothing for a model trained here. Remove it."
    names = [alias for alias, meant in canonical_names().items() if meant in CONSTRAINTS]
    nearest = suggestion(name, CONSTRAINTS)
    return f"LightGBM has no such parameter. {nearest if '?' in nearest else suggestion(name, names)}"


def check_against_the_problem(name: str, domain: Range | Choice, problem: Problem, key: Key) -> None:
    if problem.selects_features and name in (*BY_FEATURE, "interaction_constraints"):
        raise InputError("this goes by the features' positions, which select_features changes. Remove one.", key)
    for value in ends_of(domain):
        if name in BY_FEATURE and len(value) != problem.features:
            raise InputError(f"this needs {problem.features} numbers, one per feature, not {len(value)}.", key)
    for names, fits, needed in _FOR_PROBLEMS:
        if name in names.split() and not fits(problem):
            raise InputError(f"this would do nothing: it is for {needed}. Remove it.", key)


def consequences(space: Space, own: list[Parameter], problem: Problem) -> Iterator[str]:
    names = {canonical(parameter.name): parameter.name for parameter in own}
    bagging = _COMBINATIONS.scenarios(space, (*BAGGING, "bagging_freq"))
    if names.keys() & BAGGING and any(is_bagged(values) and "bagging_freq" not in values for values in bagging):
        yield "bagging_freq is set to 1, since LightGBM does no bagging without it."
    boosting = _COMBINATIONS.scenarios(space, ("boosting", "num_iterations"))
    if any(values.get("boosting") in ("dart", "rf") and "num_iterations" not in values for values in boosting):
        yield "dart and rf do not stop early: they train 200 rounds unless the space has num_iterations."
    idle = [given for name, given in names.items() if name.startswith(("cat_", "max_cat_", "min_data_per_group"))]
    if idle and not problem.categorical:
        yield f"The table has no categorical column, so these do nothing: {', '.join(idle)}."
