"""The CatBoost parameters that a space may hold, and how they bear on one another."""

from hpo_cli.families.constraints import FLAG, Conflict, Constraint, Need, above, at_least, each_of, whole, word
from hpo_cli.families.listed import set_by
from hpo_cli.space.parameters import is_number

CONSTRAINTS: dict[str, Constraint] = {
    "depth": whole(1, 16),
    "border_count": whole(1, 65_535),
    "one_hot_max_size": whole(0, 255),
    "max_ctr_complexity": whole(1, 8),
    "max_leaves": whole(2, 65_536),
    "bootstrap_type": word("MVS", "Bernoulli", "Bayesian", "No"),
    "boosting_type": word("Plain", "Ordered"),
    "grow_policy": word("SymmetricTree", "Depthwise", "Lossguide"),
    "score_function": word("Cosine", "L2"),
    "nan_mode": word("Min", "Max"),
    "sampling_frequency": word("PerTree", "PerTreeLevel"),
    "leaf_estimation_method": word("Newton", "Gradient"),
    "leaf_estimation_backtracking": word("No", "AnyImprovement"),
    "auto_class_weights": word("None", "Balanced", "SqrtBalanced"),
    "feature_border_type": word("Median", "Uniform", "UniformAndQuantiles", "MaxLogSum", "MinEntropy", "GreedyLogSum"),
    "fold_len_multiplier": above(1),
    "scale_pos_weight": above(0),
    "class_weights": Constraint(
        "a list of numbers", lambda value: isinstance(value, list) and all(map(is_number, value))
    ),
    "has_time": FLAG,
    **each_of("iterations min_data_in_leaf leaf_estimation_iterations ctr_target_border_count", whole(1)),
    **each_of("learning_rate subsample rsm", above(0, 1)),
    **each_of("l2_leaf_reg random_strength bagging_temperature model_size_reg mvs_reg", at_least(0)),
}
ALIASES = {
    "eta": "learning_rate", "max_depth": "depth", "max_bin": "border_count", "reg_lambda": "l2_leaf_reg",
    "colsample_bylevel": "rsm", "min_child_samples": "min_data_in_leaf", "num_leaves": "max_leaves",
    **each_of("n_estimators num_boost_round num_trees", "iterations"),
}  # fmt: skip
SET_ELSEWHERE = set_by(
    loss="loss_function objective",
    metric="eval_metric custom_metric custom_loss",
    seed="random_seed random_state",
    workers="thread_count",
    monotone="monotone_constraints",
    itself="cat_features classes_count use_best_model early_stopping_rounds od_type od_wait od_pval verbose silent "
    "logging_level allow_writing_files train_dir task_type model_shrink_rate counter_calc_method",
)
CLASS_WEIGHTS = ("auto_class_weights", "class_weights", "scale_pos_weight")
FOR_TASKS = dict.fromkeys(CLASS_WEIGHTS, ("binary", "multiclass")) | {"scale_pos_weight": ("binary",)}

NEEDS = (
    Need(
        ("subsample",),
        ("bootstrap_type",),
        lambda v: v.get("bootstrap_type") not in ("Bayesian", "No"),
        "it needs bootstrap_type MVS or Bernoulli",
    ),
    Need(
        ("bagging_temperature",),
        ("bootstrap_type",),
        lambda v: v.get("bootstrap_type") == "Bayesian",
        "it needs bootstrap_type: Bayesian",
    ),
    Need(("mvs_reg",), ("bootstrap_type",), lambda v: v.get("bootstrap_type") == "MVS", "it needs bootstrap_type: MVS"),
    Need(
        ("max_leaves",),
        ("grow_policy",),
        lambda v: v.get("grow_policy") == "Lossguide",
        "it needs grow_policy: Lossguide",
    ),
    Need(
        ("min_data_in_leaf",),
        ("grow_policy",),
        lambda v: v.get("grow_policy") in ("Depthwise", "Lossguide"),
        "it does nothing without grow_policy Depthwise or Lossguide",
    ),
)
CONFLICTS = (
    Conflict(
        ("grow_policy", "boosting_type"),
        lambda v, problem: (
            v.get("grow_policy") in ("Depthwise", "Lossguide")
            and (v.get("boosting_type") == "Ordered" or problem.monotone)
        ),
        "Ordered boosting and the key monotone need grow_policy: SymmetricTree. Remove one.",
    ),
    Conflict(
        ("grow_policy", "sampling_frequency"),
        lambda v, _: v.get("grow_policy") == "Lossguide" and v.get("sampling_frequency") == "PerTreeLevel",
        "Lossguide has no levels to sample by. Remove one.",
    ),
    Conflict(
        ("leaf_estimation_method",),
        lambda v, p: v.get("leaf_estimation_method") == "Newton" and p.loss.name in ("quantile", "absolute_error"),
        "this loss has no second derivative for Newton's method. Remove it.",
    ),
    Conflict(
        CLASS_WEIGHTS,
        lambda v, _: len(v.keys() & CLASS_WEIGHTS) > 1,
        "CatBoost takes one way of weighting classes. Keep one.",
    ),
    Conflict(
        ("class_weights",),
        lambda v, problem: "class_weights" in v and len(v["class_weights"]) != problem.classes,
        "this needs one number for each class.",
    ),
)
