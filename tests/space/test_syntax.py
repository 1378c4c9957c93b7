import itertools
import re

import lightgbm as lgb
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import choices, floats, ints, table

from hpo_cli.errors import InputError
from hpo_cli.families.lightgbm.parameters import BINNING, CONSTRAINTS, SET_ELSEWHERE, canonical_names
from hpo_cli.space.syntax import declarations_of, parse_space

BOOSTERS = choices("gbdt", "goss", "rf")


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        ({"min_child_samples": 5, "min_data_in_leaf": 9}, r"c.yaml:8: .*min_child_samples and .*c.yaml:9: .*Keep one"),
        ({"eta": 0.1, "learning_rate": 0.1}, r"eta and .*both are LightGBM's learning_rate"),
        ({"num_leafs": 9}, r"Did you mean 'num_leaves'"),
        ({"learning_rate": [0.01, 0.3]}, r"Write \{type: float, low: 0.01, high: 0.3\}"),
        ({"num_leaves": {"min": 2, "max": 9}}, r"Write \{type: int, low: 2, high: 9\}"),
        ({"num_leaves": {"type": "int", "min": 2, "max": 9}}, r"Write \{type: int, low: 2, high: 9\}"),
        ({"boosting": {"values": ["gbdt", "dart"]}}, r"Write \{type: categorical, choices: \[gbdt, dart\]\}"),
        ({"num_leaves": floats(2, 9)}, r"Write type: int"),
        ({"num_leaves": ints(1, 9)}, r"from 2 to"),
        ({"num_leaves": 31.0}, r"whole number"),
        ({"num_leaves": ints(9, 2)}, r"Swap them"),
        ({"num_leaves": ints(2, 9, step=3)}, r"Write high: 8"),
        ({"lambda_l1": floats(0, 1, log=True)}, r"must start above 0"),
        ({"extra_trees": choices(1, True)}, r"two choices are equal"),
        ({"objective": "binary"}, r"top-level key loss"),
        ({"verbose": -1}, r"hpo sets this itself"),
        ({"drop_rate": 0.1}, r"does nothing without boosting: dart"),
        ({"boosting": choices("gbdt", "dart"), "drop_rate": floats(0, 1)}, r"Add when: \{boosting: \[dart\]\}"),
        ({"boosting": BOOSTERS, "subsample": floats(0.5, 0.9)}, r"Add when: \{boosting: \[gbdt, rf\]\}"),
        ({"boosting": "rf"}, r"rf needs bagging_fraction"),
        ({"bagging_freq": ints(1, 7)}, r"needs bagging_fraction"),
        ({"bagging_freq": 0, "bagging_fraction": 0.5}, r"does nothing with bagging_freq 0"),
        ({"is_unbalance": True, "scale_pos_weight": 3}, r"one or the other"),
        ({"boosting": "goss", "top_rate": floats(0.5, 0.95)}, r"add up to over 1"),
        ({"tweedie_variance_power": 1.2}, r"it is for loss: tweedie"),
        ({"boosting": "gbdt", "num_leaves": ints(2, 4, when={"boosting": "dart"})}, r"can never hold"),
        ({"eta": floats(0.1, 1), "num_leaves": ints(2, 4, when={"eta": 0.5})}, r"can never hold"),
        ({"max_bin": ints(2, 4, when={"max_depth": 2}), "max_depth": ints(2, 4, when={"max_bin": 2})}, r"circle"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_space_is_refused_with_the_fix(project, space, expected):
    assert re.search(expected, project.write(space=space).refusal())


@pytest.mark.parametrize(
    "space",
    [
        {"boosting": BOOSTERS, "subsample": floats(0.5, 0.9, when={"boosting": ["gbdt", "rf"]}), "n_estimators": 20},
        {"base": "auto", "boosting": choices("gbdt", "goss")},
        {"base": "auto", "boosting": "goss"},
    ],
)
def test_mixed_boosters_fail_no_trial(project, space):
    trials = project.write(space=space | {"eta": 0.3}, n_trials=12, sampler="random", pruner="none").search()
    assert {trial["state"] for trial in trials} == {"complete"}


def test_base_auto_takes_overrides_by_any_alias(project):
    space = (
        project.write(space={"base": "auto", "eta": 0.3, "max_depth": ints(2, 4)})
        .objective()
        .space.families["lightgbm"]
    )
    assert "learning_rate" not in declarations_of(space)
    assert {"eta", "max_depth", "num_leaves"} <= set(declarations_of(space))


def test_the_built_in_space_fits_a_small_table_and_never_reweights(project):
    space = declarations_of(project.write(table(rows=100)).objective().space.families["lightgbm"])
    assert space["num_leaves"]["high"] <= 31
    assert space["min_data_in_leaf"]["high"] <= 20
    assert not {"is_unbalance", "scale_pos_weight"} & set(space)


def test_nothing_to_search_is_one_trial(project):
    assert "base: auto" in project.write(space={"num_leaves": 4}, n_trials=9).hpo("check").out
    assert len(project.search()) == 1


def test_our_parameter_tables_agree_with_lightgbm():
    names = canonical_names()
    assert all(names[name] == name for name in [*CONSTRAINTS, *SET_ELSEWHERE])
    assert set(lgb.Dataset(None, params=dict.fromkeys(CONSTRAINTS, 1)).get_params()) <= set(BINNING)


@st.composite
def declarations(draw):
    """Up to five three-way choices, with conditions on any of them: circular and impossible ones too."""
    names = [f"p{index}" for index in range(draw(st.integers(1, 5)))]
    allowed = st.lists(st.integers(0, 2), min_size=1, max_size=2, unique=True)
    acyclic = draw(st.integers(0, 4)) > 0
    return {
        name: choices(
            0, 1, 2, when=draw(st.dictionaries(st.sampled_from(others), allowed, max_size=2)) if others else {}
        )
        for index, name in enumerate(names)
        for others in [names[index + 1 :] if acyclic else names]
    }


def points_by_brute_force(declared):
    points = set()
    for values in itertools.product(range(3), repeat=len(declared)):
        full, active = dict(zip(declared, values, strict=True)), set()
        for _ in declared:
            active = {n for n, d in declared.items() if all(o in active and full[o] in v for o, v in d["when"].items())}
        points.add(frozenset((name, full[name]) for name in active))
    return points


@given(declarations())
def test_a_space_is_refused_just_when_a_parameter_can_never_be_drawn(declared):
    expected = points_by_brute_force(declared)
    if {name for point in expected for name, _ in point} != set(declared):
        with pytest.raises(InputError, match=r"circle|never hold"):
            parse_space(declared)
        return
    space = parse_space(declared)
    grid = [frozenset(point.items()) for point in space.grid()]
    assert (set(grid), len(grid)) == (expected, len(expected))
    assert frozenset(space.draw(lambda parameter: 1).items()) in expected
    assert set(map(repr, parse_space(declarations_of(space)).parameters)) == set(map(repr, space.parameters))
