"""The default sampler, in stock Optuna and under hpo."""

import itertools
import math
import pickle

import numpy as np
import optuna
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from support import choices, floats, ints, table

from benchmarks import problems
from hpo_cli import AutoSampler

optuna.logging.set_verbosity(optuna.logging.ERROR)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")


def tuned(objective, trials, seed=0, sampler=AutoSampler, **options):
    study = optuna.create_study(sampler=sampler(seed=seed), **options)
    study.optimize(objective, trials, catch=ZeroDivisionError)
    return study


def points(study):
    return [tuple(sorted(trial.params.items())) for trial in study.trials]


def ordered(values):
    return st.tuples(values, values).map(sorted)


DISTRIBUTIONS = st.one_of(
    ordered(st.floats(-1e12, 1e12)).map(lambda ends: FloatDistribution(*ends)),
    ordered(st.floats(1e-30, 1e30)).map(lambda ends: FloatDistribution(*ends, log=True)),
    st.builds(FloatDistribution, st.sampled_from([-1, 0, 0.1]), st.sampled_from([0.1, 1, 30]), step=st.just(0.1)),
    ordered(st.integers(-(2**40), 2**40)).map(lambda ends: IntDistribution(*ends)),
    ordered(st.integers(1, 10**6)).map(lambda ends: IntDistribution(*ends, log=True)),
    st.builds(IntDistribution, st.integers(-9, 0), st.integers(0, 40), step=st.integers(1, 7)),
    st.lists(st.sampled_from([None, True, 0.5, 7, "a", (1, 2), [3]]), min_size=1, unique_by=repr).map(
        CategoricalDistribution
    ),
)
SCORES = st.one_of(
    st.lists(st.floats() | st.sampled_from([None, "pruned", 0.0]), min_size=9, max_size=9),
    st.sampled_from([1.0, math.inf, -math.inf, math.nan]).map(lambda score: [score] * 9),
)


@settings(max_examples=60)
@given(st.lists(DISTRIBUTIONS, min_size=1, max_size=4), SCORES, st.integers(1, 2), st.floats(allow_nan=False))
def test_every_value_is_in_its_distribution_whatever_the_scores(distributions, scores, criteria, limit):
    study = optuna.create_study(sampler=AutoSampler(seed=1), directions=["maximize"] * criteria)
    space = {f"p{at}": distribution for at, distribution in enumerate(distributions)}
    for score in scores:
        trial = study.ask(space)
        for name, value in trial.params.items():
            assert space[name]._contains(space[name].to_internal_repr(value))
            assert not isinstance(space[name], IntDistribution) or type(value) is int
        trial.set_constraint("limit", limit * (trial.number % 3 - 1.5))
        if score == "pruned":
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        elif score is not None:  # otherwise it stays pending
            study.tell(trial, [score] * criteria)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 3), min_size=2, max_size=3), st.integers(0, 99), st.booleans())
def test_no_point_comes_twice_until_the_space_runs_out(sizes, seed, is_constant):
    def objective(trial):
        branch = trial.suggest_categorical("branch", range(len(sizes)))
        own = trial.suggest_int(f"own_{branch}", 1, sizes[branch])
        deeper = trial.suggest_float("deeper", 0, 0.1, step=0.1) if (branch, own) == (0, 1) else 0
        return 0 if is_constant else branch + own + deeper + trial.suggest_categorical("shared", [False, True])

    size = (sum(sizes) + 1) * (1 if is_constant else 2)
    found = points(tuned(objective, size + 2, seed))
    assert len(set(found[:size])) == size == len(set(found))


def test_trials_under_way_are_not_drawn_again():
    study = tuned(lambda trial: trial.suggest_int("a", 0, 3) + trial.suggest_int("b", 0, 3), 5)
    for _ in range(11):
        study.ask({"a": IntDistribution(0, 3), "b": IntDistribution(0, 3)})
    assert len(set(points(study))) == 16


def test_a_range_may_follow_another_value():
    def objective(trial):
        top = trial.suggest_int("top", 1, 20)
        below = trial.suggest_int("below", 0, top)
        return (top - 12) ** 2 - 8 * below

    study = tuned(objective, 30)
    assert all(trial.params["below"] <= trial.params["top"] for trial in study.trials)
    assert study.best_params == {"top": 16, "below": 16} and len(set(points(study))) == 30


@pytest.mark.parametrize("objective", [problems.bowl, problems.layers, problems.cliff, problems.constrained])
def test_it_does_in_half_the_trials_what_tpe_does(objective):
    theirs = np.median([tuned(objective, 80, seed, optuna.samplers.TPESampler).best_value for seed in range(3)])
    assert np.median([tuned(objective, 40, seed).best_value for seed in range(3)]) < theirs


def test_a_range_may_shrink_to_one_value_and_a_choice_may_be_listed_twice():
    def objective(trial):
        count = trial.suggest_int("count", 1, 3)
        return count + trial.suggest_categorical("share", [1, 1, 2]) + trial.suggest_int("frozen", 1, count)

    assert len(set(points(tuned(objective, 12)))) == 12


def test_it_keeps_away_from_where_trials_fail_or_are_pruned():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        if x > 0.75:
            return 1 / 0
        trial.report(abs(x - 0.6), 0)
        if x < 0.45:
            raise optuna.TrialPruned
        return abs(x - 0.6)

    study = tuned(objective, 25)
    assert study.best_value < 0.005
    assert sum(trial.state.name != "COMPLETE" for trial in study.trials[5:]) <= 8  # by chance, 14


def test_two_objectives_end_nearer_the_true_front_than_tpes():
    def distance(sampler):
        front = [
            trial.values for trial in tuned(problems.zdt1, 50, 0, sampler, directions=["minimize"] * 2).best_trials
        ]
        return np.mean([min(math.dist((x, 1 - math.sqrt(x)), one) for one in front) for x in np.linspace(0, 1)])

    assert distance(AutoSampler) < distance(optuna.samplers.TPESampler)


def test_a_study_that_is_loaded_again_goes_on_as_it_would_have(tmp_path):
    options = {"storage": f"sqlite:///{tmp_path / 'a.db'}", "study_name": "a", "load_if_exists": True}
    sampler = pickle.loads(pickle.dumps(tuned(problems.layers, 7, **options).sampler))
    resumed = tuned(problems.layers, 5, sampler=lambda seed: sampler, **options)
    assert points(resumed) == points(tuned(problems.layers, 12)) != points(tuned(problems.layers, 12, seed=1))


def test_hpo_draws_what_the_sampler_draws_in_stock_optuna(project):
    source = "def f(trial): return (trial.suggest_float('x', 0, 1) - 0.3) ** 2 + trial.suggest_int('n', 1, 9)"
    exec(source, names := {})
    ours = project.write_objective(source, n_trials=10).search()
    assert [trial["params"] for trial in ours] == [trial.params for trial in tuned(names["f"], 10).trials]


def test_a_table_stops_when_its_space_runs_out(project):
    space = {"num_iterations": 5, "num_leaves": choices(2, 4, 8), "min_data_in_leaf": ints(5, 20, step=5)}
    trials = project.write(table(), space, n_trials=30, cv={"folds": 3}).search()
    found = sorted((trial["params"]["num_leaves"], trial["params"]["min_data_in_leaf"]) for trial in trials)
    assert found == list(itertools.product((2, 4, 8), (5, 10, 15, 20)))


def test_a_declared_space_with_conditions_lists_and_fixed_values_is_visited_once(project):
    space = {
        "fixed": 3,
        "kind": choices("a", "b"),
        "rate": floats(0.1, 0.3, step=0.1, when={"kind": "b"}),
        "sizes": ints(1, 2, length={"low": 1, "high": 2}),
    }
    project.write_function("def f(params): return 1 / (params['sizes'][0] - 1)", space, n_trials=50, parallelism=3)
    trials = project.search()
    assert len(trials) == len({str(trial["params"]) for trial in trials}) == 4 * 6


def test_an_objectives_pending_trials_count_by_their_plans(project):
    source = "def f(trial): return trial.suggest_int('a', 0, 3) + trial.suggest_int('b', 0, 4)"
    trials = project.write_objective(source, n_trials=20, parallelism=4).search()
    assert len({str(trial["params"]) for trial in trials}) == 20
