"""LightGBM's own rules."""

import lightgbm as lgb
import numpy as np
import pytest
from support import choices, floats, shaped, table

from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ({"use_quantized_grad": True, "quant_train_renew_leaf": choices(True, False)}, "break the key monotone"),
        ({"bagging_fraction": 0.8, "neg_bagging_fraction": 0.5}, "ignores it beside"),
        (
            {"monotone_constraints_method": "advanced", "feature_fraction_bynode": floats(0.5, 1)},
            "makes LightGBM ignore",
        ),
    ],
)
def test_what_lightgbm_would_break_or_ignore_is_refused(project, space, cause):
    assert cause in project.write(space=space, monotone={"a": 1}).refusal()


def test_built_in_parameters_make_way_for_the_users_own(project):
    space = {"base": "auto", "neg_bagging_fraction": 0.5, "monotone_constraints_method": "advanced"}
    names = {each.name for each in project.write(space=space, monotone={"a": 1}).objective().space.flat.parameters}
    assert "num_leaves" in names and not names & {"bagging_fraction", "feature_fraction_bynode"}


@pytest.mark.parametrize("values", [{"boosting": "goss"}, {"use_quantized_grad": True}])
def test_the_export_gives_the_same_model_on_any_number_of_threads(project, values):
    problem, family = project.write(table(rows=6000)).problem(), family_named("lightgbm")
    candidate, data = family.candidate(values | {"num_iterations": 15}, problem), problem.table
    params = {"num_threads": 3, "verbosity": -1} | family.export(candidate)
    plain = lgb.train(params, lgb.Dataset(data.matrix, data.truth.y)).predict(data.matrix)
    np.testing.assert_array_equal(Trainers(data, 2).fit(candidate).predict(data.inputs), plain)


def test_finer_monotone_methods_keep_all_their_histograms(project):
    problem, family = (
        shaped(project.write(monotone={"a": 1}).problem(), features=300),
        family_named("lightgbm"),
    )
    assert "histogram_pool_size" in family.candidate({"num_leaves": 400}, problem).params
    values = {"num_leaves": 400, "monotone_constraints_method": "intermediate"}
    assert "histogram_pool_size" not in family.candidate(values, problem).params
