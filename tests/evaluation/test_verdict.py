import lightgbm as lgb
import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error
from support import SMALL_SPACE, table

from hpo_cli.arrays import Truth
from hpo_cli.config.sections import Loss
from hpo_cli.evaluation.combining import GreedyAverage
from hpo_cli.evaluation.evidence import Evidence, evidence_of_rows, kept_rows
from hpo_cli.evaluation.verdict import Verdict, verdict_from_folds
from hpo_cli.metrics import Scorer
from hpo_cli.search.history import CONTENDERS

AUC, RMSE = Scorer("auc", Loss(name="logloss")), Scorer("rmse", Loss(name="squared_error"))


def judge(scorer, y, predictions, untuned, blocks=None):
    evidence = Evidence(Truth(y), np.arange(len(y)) if blocks is None else blocks)
    selector = GreedyAverage(scorer, evidence, dict(enumerate(predictions)))
    return verdict_from_folds(selector, lambda trials: len(trials) <= 3, np.full(len(y), y.mean()), untuned, "plain")


def test_the_luck_of_being_chosen_is_removed():
    naive, verdicts = [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y, guesses = rng.integers(2, size=200).astype(float), rng.random((21, 200))
        naive.append(max(AUC.score(Truth(y), each) for each in guesses[1:]))
        verdicts.append(judge(AUC, y, guesses[1:], guesses[0]))
    assert np.mean(naive) > 0.56
    assert 0.4 < np.mean([verdict.tuned for verdict in verdicts]) < 0.5
    assert all(
        verdict.tuned_interval[0] < 0.5 < verdict.tuned_interval[1]
        and verdict.sentence.startswith("The model is no better than a constant prediction (auc 0.5)")
        for verdict in verdicts
    )


@pytest.mark.parametrize(("untuned_noise", "finding"), [(2.0, "is more than noise"), (0.3, "tuning did worse")])
def test_a_real_difference_is_found_either_way(untuned_noise, finding):
    rng = np.random.default_rng(0)
    y = 3 * rng.normal(size=400)
    verdict = judge(RMSE, y, [y + rng.normal(size=400)], y + untuned_noise * rng.normal(size=400))
    assert finding in verdict.sentence
    assert verdict.gain_interval[0] < untuned_noise - 1 < verdict.gain_interval[1]


def test_errors_shared_by_a_group_widen_the_interval():
    groups = np.repeat(np.arange(20), 20)
    y, errors = np.zeros(400), np.random.default_rng(0).normal(size=20)[groups]
    by_row, by_group = (np.ptp(judge(RMSE, y, [errors], None, blocks).tuned_interval) for blocks in (None, groups))
    assert by_group > 3 * by_row
    assert "too few" in judge(RMSE, y, [errors], None, groups % 3).sentence


def test_an_ensemble_is_chosen_only_where_it_helps():
    rng = np.random.default_rng(0)
    evidence, (one, other) = Evidence(Truth(np.zeros(500)), np.arange(500)), rng.normal(size=(2, 500))

    def chosen(*predictions):
        return set(GreedyAverage(RMSE, evidence, dict(enumerate(predictions))).choose(np.ones(500), lambda _: True))

    assert chosen(one, 9 + one, other) == {0, 2}
    assert chosen(2 * one, one) == {1}


@pytest.mark.parametrize(
    ("cv", "new_rows"), [({"group": "g"}, "rows from new groups"), ({"time": "g"}, "rows later in time")]
)
def test_the_verdict_speaks_of_and_resamples_what_the_folds_hold_out(project, cv, new_rows):
    frame = table().assign(g=np.arange(300) // 5)
    assert f"Verdict: On {new_rows}" in project.write(frame, cv=cv).run().out
    problem = project.problem()
    rows = np.concatenate([fold.valid for fold in problem.folds.folds])
    assert (
        frame["g"][rows]
        .to_frame()
        .assign(b=evidence_of_rows(problem.table, kept_rows(problem.table, problem.folds)).blocks)
        .groupby("g")
        .nunique()
        .max()
        .item()
        == 1
    )


def test_the_verdict_survives_a_resume_and_its_storage_is_bounded(project):
    project.write(space=SMALL_SPACE, pruner="none", n_trials=10).run()
    project.run("--trials", CONTENDERS + 6)
    project.run("--trials", CONTENDERS + 6, "--set", "name=whole")
    resumed, whole = (
        project.hpo("status", "--format", "json", "--set", f"name={name}").json() for name in ("c", "whole")
    )
    assert resumed["verdict"] == whole["verdict"]
    assert {"tuned", "tuned_interval", "untuned", "gain_interval", "method"} <= set(resumed["verdict"])
    with project.study() as study:
        assert set(study.predictions) == {trial.number for trial in study.ranked[:CONTENDERS]}


def test_a_test_file_gives_the_verdict_and_chooses_nothing(project):
    train, test = (table("regression", seed=seed).drop(columns="colour") for seed in (0, 1))
    test.to_csv("test.csv", index=False, sep=";", decimal=",")
    project.write(train, n_trials=5).run()
    without = project.hpo("predict", "test.csv")
    project.write(train, n_trials=5, data={"test": "test.csv"}, name="tested").run()
    assert project.hpo("predict", "test.csv").out == without.out
    verdict = project.hpo("status", "--format", "json").json()["verdict"]
    untuned = lgb.train({"verbosity": -1}, lgb.Dataset(train[["a", "b"]], train["y"])).predict(test[["a", "b"]])
    assert verdict["method"] == "test"
    assert verdict["tuned"] == pytest.approx(root_mean_squared_error(test["y"], without.csv()["prediction"]))
    assert verdict["untuned"] == pytest.approx(root_mean_squared_error(test["y"], untuned))


def test_a_few_flawless_rows_do_not_give_a_certain_score():
    y = np.arange(30.0) % 2
    verdict = judge(Scorer("accuracy", Loss(name="logloss")), y, [y], None)
    assert verdict.tuned_interval == pytest.approx((0.9, 1))


def test_a_gain_over_the_constant_follows_the_constants_figure():
    figures = {"tuned": 0.4, "tuned_interval": (0.3, 0.5), "untuned": 0.7, "constant": 0.6}
    gain = {"gain": 0.2, "gain_interval": (0.1, 0.3), "gain_over": "constant"}
    sentence = Verdict("logloss", "bbc-cv", "new rows", **figures, **gain).sentence
    assert "against 0.6 for a constant: the gain of 0.2 " in sentence
    assert "LightGBM scores 0.7, which is worse" in sentence
