"""One contract for every family, with the plain library, given the export alone, as the oracle."""

import gc
import json
import subprocess
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
import skops.io
from plain_libraries import NAMED, plain_predictions
from sklearn import ensemble
from support import choices, floats, ints, shaped, table

from hpo_cli.candidate import Candidate
from hpo_cli.config.load import load_config
from hpo_cli.config.names import FAMILIES
from hpo_cli.errors import InputError
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.evaluation.verdict import best_constant, predictions_of
from hpo_cli.families import family_named
from hpo_cli.families.constraints import ends_of
from hpo_cli.inspection.reading import read_problem
from hpo_cli.tasks import TASKS
from hpo_cli.transforms import around

LOGISTIC, NETWORK = "sklearn.linear_model.LogisticRegression", "sklearn.neural_network.MLPClassifier"
NEIGHBOURS, HISTOGRAMS = "sklearn.neighbors.KNeighborsRegressor", "sklearn.ensemble.HistGradientBoostingRegressor"
EXTRA_TREES = "sklearn.ensemble.ExtraTreesClassifier"
CASES = {
    "binary": ("binary", {}),
    "multiclass": ("multiclass", {}),
    "weighted": ("regression", {"data": {"weight": "w"}}),
    "exposure": ("count", {"data": {"exposure": "years"}}),
    "monotone": ("binary", {"monotone": {"a": -1}}),
    "absolute error": ("regression", {"loss": "absolute_error"}),
    "quantile": ("regression", {"loss": {"name": "quantile", "alpha": 0.9}}),
    "huber": ("regression", {"loss": {"name": "huber", "alpha": 2}}),
    "gamma": ("positive", {"loss": "gamma"}),
    "tweedie": ("count", {"loss": {"name": "tweedie", "power": 1.3}}),
    "plain": ("regression", {}),
    "gamma with exposure": ("positive", {"loss": "gamma", "data": {"exposure": "years"}}),
}
REFUSED = {
    "random_forest": {"quantile": "loss", "huber": "loss", "gamma": "loss", "tweedie": "loss"},
    "catboost": {"gamma": "loss"},
    "xgboost": {"huber": "loss"},
    LOGISTIC: {"monotone": "monotone", "weighted": "needs a regressor"},
    NEIGHBOURS: {"weighted": "cannot weight rows", "exposure": "loss", "quantile": "loss", "binary": "a classifier"},
    HISTOGRAMS: {"huber": "loss", "tweedie": "loss"},
    "sklearn.linear_model.TweedieRegressor": {"gamma with exposure": "only with loss: poisson"},
}
FOR_ALL = [case for case in CASES if case not in ("plain", "gamma with exposure")]
FIXED = {"random_forest": {"n_estimators": 12}}
ACCEPTED = [
    *((name, case, FIXED.get(name, {})) for name in NAMED for case in FOR_ALL if case not in REFUSED.get(name, {})),
    (LOGISTIC, "binary", {"C": 0.3}),
    (LOGISTIC, "multiclass", {}),
    (NEIGHBOURS, "plain", {"algorithm": "kd_tree", "p": 1}),
    (NETWORK, "binary", {"hidden_layer_sizes": [8, 4], "max_iter": 15, "batch_size": 16}),
    (NETWORK, "multiclass", {"early_stopping": True, "n_iter_no_change": 2, "learning_rate_init": 0.05}),
    (NETWORK, "binary", {"solver": "lbfgs", "max_iter": 5}),
    (EXTRA_TREES, "monotone", {"n_estimators": 9, "max_features": 1000}),
    (HISTOGRAMS, "exposure", {"max_iter": 9, "max_features": 0.5}),
    (HISTOGRAMS, "quantile", {"early_stopping": True, "n_iter_no_change": 3, "tol": 1e3}),  # stops right on a step
    ("sklearn.ensemble.GradientBoostingRegressor", "weighted", {"n_estimators": 9, "subsample": 0.7}),
    ("sklearn.ensemble.BaggingRegressor", "weighted", {"max_features": 0.8}),
    ("sklearn.linear_model.TweedieRegressor", "tweedie", {}),
]
GROWING = {
    "lightgbm": {"num_iterations": 60, "bagging_fraction": 0.7, "bagging_freq": 1},
    "random_forest": {"n_estimators": 60},
    "catboost": {"iterations": 60},
    "xgboost": {"num_boost_round": 60, "subsample": 0.7},
    NETWORK: {"max_iter": 60, "hidden_layer_sizes": [6], "early_stopping": True, "learning_rate_init": 0.03},
    EXTRA_TREES: {"n_estimators": 60},
}


def problem_for(project, case, folds=2):
    """A table with text, rare levels, gaps, infinities, and a column that one fold sees only as blanks."""
    task, keys = CASES[case]
    frame, rng = table(task, rows=240), np.random.default_rng(1)
    frame["town"] = [f"town {each}" for each in rng.geometric(0.15, len(frame))]
    frame["w"], frame["years"] = rng.uniform(0.2, 3, (2, len(frame))).round(2)
    frame["sparse"] = [1.5] + [None] * (len(frame) - 1)
    frame.loc[::17, ["b", "colour"]] = None
    frame.loc[[3, 4], "b"] = [np.inf, -np.inf]
    project.write(frame, cv={"folds": folds}, **keys)
    return read_problem(load_config(project.config).config, [])


def first_candidate(name, problem, fixed):
    family = family_named(name)
    if name not in NAMED:
        return family.candidate(family.settle_space(fixed, problem, []).draw(None), problem)
    start = family.starting_points(problem)[0] | {"learning_rate": 0.25, "one_hot_max_size": 4}
    space = family.settle_space("auto", problem, [])
    return family.candidate(space.draw(lambda parameter: start[parameter.name]) | fixed, problem)


def validation(candidate, problem, **options):
    trainer = Trainers(problem.table, 1)
    return CrossValidation(candidate, trainer, problem.folds.folds, problem, **options)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("name", "case", "fixed"), ACCEPTED)
def test_the_export_reproduces_the_folds_and_the_saved_model(project, capfd, name, case, fixed):
    problem, family = problem_for(project, case), family_named(name)
    data, files, threads = problem.table, set(project.folder.iterdir()), set(threading.enumerate())
    outcome = validation(first_candidate(name, problem, fixed), problem).finish()
    fitted = Trainers(data, 1).fit(outcome.candidate)
    assert set(project.folder.iterdir()) == files
    assert set(threading.enumerate()) <= threads
    assert tuple(capfd.readouterr()) == ("", "")

    def plain(train, valid):
        params = json.loads(json.dumps(family.export(outcome.candidate)))
        return plain_predictions(name, params, data, train, valid, outcome.candidate.transforms.get("scaling"))

    by_fold = np.concatenate([plain(fold.train, fold.valid) for fold in problem.folds.folds])
    np.testing.assert_allclose(outcome.predictions, by_fold, rtol=1e-5, atol=1e-6)
    every = np.arange(len(data))
    loaded = around([family.load(fitted.saved)], fitted.transforms, data.schema)(data.inputs)[0]
    np.testing.assert_allclose(loaded, plain(every, every), rtol=1e-5, atol=1e-6)
    np.testing.assert_array_equal(loaded, fitted.predict(data.inputs))
    assert loaded.dtype == outcome.predictions.dtype == np.float64
    assert len(fitted.importances) == problem.features
    if case in ("binary", "multiclass", "weighted") and (name in NAMED or any(fitted.importances)):
        assert np.argmax(fitted.importances) == data.schema.features.index("a")


@pytest.mark.parametrize(("name", "case"), [(name, case) for name, cases in REFUSED.items() for case in cases])
def test_what_a_family_cannot_honour_is_refused_up_front(project, name, case):
    with pytest.raises(InputError, match=REFUSED[name][case].replace("loss", "(loss|minimise)")):
        family_named(name).settle_space("auto", problem_for(project, case), [])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("axis", ["folds", "rounds"])
@pytest.mark.parametrize("name", GROWING)
def test_a_deadline_stops_growth_and_the_export_gives_that_model(project, name, axis):
    problem, family, threads = problem_for(project, "binary"), family_named(name), set(threading.enumerate())
    run = validation(family.candidate(GROWING[name], problem), problem, affordable=lambda next: next.rounds < 15)
    list(run.steps(axis))
    outcome = run.finish()
    assert run.cut_short and 1 < outcome.candidate.rounds < 15
    del run
    assert set(threading.enumerate()) <= threads
    plain = [
        plain_predictions(name, family.export(outcome.candidate), problem.table, fold.train, fold.valid)
        for fold in problem.folds.folds
    ]
    np.testing.assert_allclose(outcome.predictions, np.concatenate(plain), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", GROWING)
def test_predictions_that_were_let_go_are_made_again(project, monkeypatch, name):
    monkeypatch.setattr("hpo_cli.families.base._SNAPSHOT_BYTES", 1)
    problem, family = problem_for(project, "binary"), family_named(name)
    learner = family.trainer(problem.table, 1).start(family.candidate(GROWING[name], problem), problem.folds.folds[0])
    learner.grow_to(3)
    early = learner.predict(3)
    learner.grow_to(30)
    assert not np.allclose(learner.predict(30), early)
    np.testing.assert_allclose(learner.predict(3), early, rtol=1e-6)


@pytest.mark.parametrize("name", GROWING)
def test_the_seed_decides_the_scores(project, name):
    problem, family = problem_for(project, "binary"), family_named(name)
    candidate = replace(family.candidate(GROWING[name], problem), rounds=8)
    first, again, other = (validation(family.reseeded(candidate, each), problem).finish() for each in (0, 0, 1))
    assert first.fold_scores == again.fold_scores != other.fold_scores


@pytest.mark.parametrize(("rows", "features"), [(1000, 3), (1000, 45), (50_000, 500)])
@pytest.mark.parametrize("name", NAMED[1:])
def test_a_built_in_space_holds_its_starting_points_and_has_a_floored_rate(project, name, rows, features):
    family, problem = family_named(name), shaped(problem_for(project, "binary"), rows=rows, features=features)
    space = family.settle_space("auto", problem, [])
    for point in family.starting_points(problem):
        assert [each.name for each in space.searched if not each.domain.holds(point[each.name])] == []
    assert (family.floored_rate(space) is None) == (name == "random_forest")


def test_a_model_fitted_in_one_go_can_be_given_up_between_folds(project):
    def affordable(forecast):
        raise TimeoutError

    problem = problem_for(project, "binary")
    steps = validation(family_named(LOGISTIC).candidate({}, problem), problem, affordable=affordable).steps("folds")
    next(steps)
    with pytest.raises(TimeoutError):
        next(steps)


def test_ctrl_c_does_not_pass_half_a_network_off_as_a_whole_one(project, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("sklearn.neural_network._multilayer_perceptron.gen_batches", interrupt)
    problem, family = problem_for(project, "binary"), family_named(NETWORK)
    with pytest.raises(KeyboardInterrupt):
        family.trainer(problem.table, 1).fit(family.candidate({}, problem))


def test_a_fold_that_fails_leaves_no_other_fold_paused(project):
    problem, threads = problem_for(project, "plain"), set(threading.enumerate())
    problem.table.truth.y[problem.folds.folds[1].train] = 1
    with pytest.raises(RuntimeError, match="targets are equal"):
        validation(first_candidate("catboost", problem, {}), problem).finish()
    gc.collect()
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize("name", ["random_forest", "xgboost"])
def test_the_unit_of_the_weights_does_not_matter(project, name):
    problem = problem_for(project, "weighted")
    candidate, truth = first_candidate(name, problem, FIXED.get(name, {})), problem.table.truth
    small = replace(problem, table=replace(problem.table, truth=replace(truth, weight=truth.weight / 4096)))
    assert validation(candidate, small).finish().score == pytest.approx(validation(candidate, problem).finish().score)


def test_catboost_reaches_large_counts(project):
    frame = table("positive")
    project.write(frame.assign(y=frame["y"] * 1e5), loss="poisson", cv={"folds": 2})
    problem = read_problem(load_config(project.config).config, [])
    ours, reference = (
        validation(first_candidate(name, problem, {}), problem).finish().score for name in ("catboost", "lightgbm")
    )
    assert ours < 1.5 * reference


@pytest.mark.parametrize("name", [*NAMED, NETWORK])
def test_only_an_estimator_by_dotted_name_takes_a_drawn_list(project, name):
    family, problem = family_named(name), problem_for(project, "binary")
    listed = ints(2, 8, length={"low": 1, "high": 3})
    if name == NETWORK:
        assert family.settle_space({"hidden_layer_sizes": listed}, problem, []).parameters[0].length.high == 3
    with pytest.raises(InputError, match="list"):
        family.settle_space({"max_iter" if name == NETWORK else "max_depth": listed}, problem, [])


@pytest.mark.parametrize("name", ["random_forest", EXTRA_TREES])
def test_max_features_is_clipped_to_the_features_there_are(project, name):
    problem, family = shaped(problem_for(project, "binary"), features=3), family_named(name)
    clipped = [family.candidate({"max_features": each}, problem).params["max_features"] for each in (9, 2, 1.0)]
    assert repr(clipped) == "[3, 2, 1.0]"


@pytest.mark.parametrize(
    ("name", "declared", "message"),
    [
        ("os.path.Join", {}, "must be a scikit-learn"),
        ("sklearn.__main__.Anything", {}, "must be a scikit-learn"),
        ("sklearn.utils.fixes.scipy.Anything", {}, "no such classifier"),
        ("sklearn.tests.test_base.MyEstimator", {}, "no such classifier"),
        ("sklearn.svm.LogisticRegression", {}, LOGISTIC),
        ("sklearn.preprocessing.StandardScaler", {}, "no such classifier"),
        ("sklearn.ensemble.VotingClassifier", {}, "other estimators"),
        ("sklearn.naive_bayes.CategoricalNB", {}, "as a level"),
        ("sklearn.svm.LinearSVC", {}, "probabilities"),
        ("sklearn.linear_model.SGDClassifier", {"loss": choices("log_loss", "hinge")}, "log_loss or modified_huber"),
        (LOGISTIC, {"fit_intercep": True}, "fit_intercept"),
        (LOGISTIC, {"C": floats(-1, 1)}, "not -1"),
        (LOGISTIC, {"random_state": 1}, "key seed"),
        (NETWORK, {"max_iter": floats(1, 9)}, "type: int"),
        (NETWORK, {"hidden_layer_sizes": floats(1, 9, length=2)}, "fails on"),
    ],
)
def test_a_mistaken_estimator_or_parameter_is_refused(project, name, declared, message):
    with pytest.raises(InputError, match=message):
        family_named(name).settle_space(declared, problem_for(project, "binary"), [])


@pytest.mark.parametrize("name", ["catboost", "xgboost"])
def test_a_missing_extra_is_named_before_anything_is_stored(project, monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    project.write()
    project.config.write_text(project.config.read_text() + f"space: {{{name}: auto}}\n")
    assert f"hpo-cli[{name}]" in project.refusal("run")
    assert not (project.study_folder / "study.db").exists()


def test_a_skops_file_may_hold_only_the_parts_of_its_own_estimator():
    forest = skops.io.dumps(ensemble.RandomForestRegressor(1).fit([[0], [1]], [0, 1]))
    with pytest.raises(InputError, match="Tree"):
        family_named(LOGISTIC).load(forest)
    with pytest.raises(InputError, match="JSONEncoder"):
        family_named(LOGISTIC).load(skops.io.dumps(json.JSONEncoder()))


def test_results_can_be_read_without_importing_any_library():
    code = f"""
import sys
from hpo_cli.candidate import Candidate
from hpo_cli.families import family_named
for name in {[*NAMED, NETWORK]}:
    family_named(name).export(Candidate(name, dict(), 5))
assert not set(sys.modules) & set("sklearn skops lightgbm catboost xgboost".split())
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("task", [name for name, task in TASKS.items() if task.of != "queries"])
@pytest.mark.parametrize("name", FAMILIES)
def test_a_family_learns_each_task_and_its_saved_model_predicts_the_same(project, name, task):
    problem, family = project.write(table(task), cv={"folds": 2}).problem(), family_named(name)
    space, start = family.settle_space("auto", problem, []), family.starting_points(problem)[0]
    values = space.draw(lambda parameter: start.get(parameter.name, ends_of(parameter.domain)[0]))
    candidate, trainers = replace(family.candidate(values, problem), rounds=20), Trainers(problem.table, 1)
    outcome = CrossValidation(candidate, trainers, problem.folds.folds, problem).finish()
    data, scorer = problem.table, problem.scorer
    assert outcome.score < scorer.score(data.truth, predictions_of(best_constant(data, scorer), data))
    assert Candidate.from_stored(json.loads(json.dumps(outcome.candidate.stored()))) == outcome.candidate
    again = family.reseeded(outcome.candidate, 1)
    assert not family.is_random(again) or family.export(again) != family.export(outcome.candidate)
    assert family.floored_rate(space) is None or family.round_seconds(values, problem) > 0
    fitted = trainers.fit(outcome.candidate)
    loaded = around([family.load(fitted.saved)], fitted.transforms, data.schema)(data.inputs)[0]
    np.testing.assert_array_equal(loaded, fitted.predict(data.inputs))
    assert loaded.size == len(data) * TASKS[task].outputs(problem.classes)
    assert len(fitted.importances) == problem.features
