"""The LightGBM parameters that a space may hold, and the values that each takes."""

from functools import cache

from hpo_cli.families.constraints import FLAG, Constraint, above, at_least, each_of, whole, word
from hpo_cli.families.listed import set_by
from hpo_cli.space.parameters import is_number

BY_FEATURE = ("max_bin_by_feature", "feature_contri", "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled")
CONSTRAINTS: dict[str, Constraint] = {
    "boosting": word("gbdt", "dart", "goss", "rf"),
    "data_sample_strategy": word("bagging", "goss"),
    "monotone_constraints_method": word("basic", "intermediate", "advanced"),
    "num_leaves": whole(2, 131_072),
    "max_depth": whole(-1),
    "max_drop": whole(-1),
    "tweedie_variance_power": Constraint(
        "a number from 1 to below 2", lambda value: is_number(value) and 1 <= value < 2
    ),
    "interaction_constraints": Constraint(
        "a list of lists of feature positions",
        lambda value: isinstance(value, list) and all(isinstance(group, list) for group in value),
    ),
    **dict.fromkeys(
        BY_FEATURE,
        Constraint(
            "a list of numbers, one per feature", lambda value: isinstance(value, list) and all(map(is_number, value))
        ),
    ),
    **each_of("max_bin num_grad_quant_bins", whole(2)),
    **each_of("min_data_in_leaf bagging_freq", whole(0)),
    **each_of("bagging_seed feature_fraction_seed extra_seed drop_seed data_random_seed", whole(0)),
    **each_of("num_iterations early_stopping_round min_data_per_group max_cat_threshold max_cat_to_onehot", whole(1)),
    **each_of("min_data_in_bin bin_construct_sample_cnt lambdarank_truncation_level", whole(1)),
    **each_of("learning_rate scale_pos_weight sigmoid alpha poisson_max_delta_step", above(0)),
    **each_of("bagging_fraction pos_bagging_fraction neg_bagging_fraction", above(0, 1)),
    **each_of("feature_fraction feature_fraction_bynode top_rate other_rate", above(0, 1)),
    **each_of("drop_rate skip_drop", at_least(0, 1)),
    **each_of(
        "min_sum_hessian_in_leaf lambda_l1 lambda_l2 linear_lambda min_gain_to_split max_delta_step", at_least(0)
    ),
    **each_of("cat_l2 cat_smooth path_smooth monotone_penalty cegb_tradeoff cegb_penalty_split", at_least(0)),
    **each_of(
        "lambdarank_norm "
        "extra_trees linear_tree xgboost_dart_mode uniform_drop use_missing zero_as_missing enable_bundle "
        "is_unbalance boost_from_average reg_sqrt use_quantized_grad quant_train_renew_leaf stochastic_rounding",
        FLAG,
    ),
}

SET_ELSEWHERE = set_by("objective", "metric", "seed", "num_threads", "monotone_constraints")
_UNDER_DATA = {"categorical_feature": "categorical", "weight_column": "weight"}
_UNDER_DATA |= {"ignore_column": "drop", "label_column": "target"}
SET_ELSEWHERE |= {name: f"this is set by data.{key}. Remove it here." for name, key in _UNDER_DATA.items()}

# These are fixed when a fold is binned, so folds are cached by them.
BINNING = (
    "max_bin", "max_bin_by_feature", "min_data_in_bin", "bin_construct_sample_cnt", "linear_tree", "use_missing",
    "zero_as_missing", "enable_bundle", "data_random_seed", "seed",
)  # fmt: skip


@cache
def canonical_names() -> dict[str, str]:
    """Maps every name and alias that LightGBM knows to its parameter. This reads a private table of LightGBM's."""
    from lightgbm.basic import _ConfigAliases

    return {alias: name for name, aliases in _ConfigAliases._get_all_param_aliases().items() for alias in aliases}


def canonical(name: str) -> str:
    # Asking LightGBM means importing it, which the built-in space can do without.
    return name if name in CONSTRAINTS else canonical_names().get(name, name)
