"""Ranking: its metrics against independent computations, and whole queries everywhere."""

import itertools
from dataclasses import replace

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score
from support import hpo

from benchmarks.ranking import searches
from hpo_cli.arrays import Truth
from hpo_cli.config.load import load_config
from hpo_cli.config.sections import Loss
from hpo_cli.errors import InputError
from hpo_cli.evaluation import evidence
from hpo_cli.families import family_named
from hpo_cli.metrics import Conventions, Scorer
from hpo_cli.objectives.table.objective import problem_for
from hpo_cli.problem import Choices
from hpo_cli.study.identity import adopt
from hpo_cli.study.settings import store_settings

QUERY = {"query": "search"}


def ndcg_of(relevance, scores, at):
    return ndcg_score([2**relevance - 1], [scores], k=at)


def map_of(relevance, scores, at):
    """By the definition, over every order that the scores allow."""
    orders = [own for own in itertools.permutations(range(len(scores))) if (np.diff(scores[list(own)]) <= 0).all()]
    hits = relevance[np.array(orders)[:, :at]] > 0
    sums = (hits * hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)).sum(axis=1)
    return sums.mean() / min(at, (relevance > 0).sum())


def mean_ndcg(frame, scores, at=10):
    lists = frame.assign(score=np.asarray(scores)).groupby("search")
    return np.mean(
        [ndcg_of(own["y"].to_numpy(), own["score"].to_numpy(), at) for _, own in lists if own["y"].nunique() > 1]
    )


@pytest.mark.parametrize("at", [1, 3, 10])
@pytest.mark.parametrize(("name", "oracle"), [("ndcg", ndcg_of), ("map", map_of)])
def test_a_metric_agrees_with_its_definition_with_ties_weights_and_any_order(name, oracle, at):
    rng = np.random.default_rng(at)
    query = rng.permutation(np.repeat(np.arange(25) * 3, rng.integers(2, 7, 25)))
    relevance, scores = rng.choice([0.0, 0, 0, 1, 3], len(query)), rng.integers(3, size=len(query)).astype(float)
    weights = rng.uniform(0.5, 2, len(query))
    lists = [own for number in np.unique(query) if relevance[own := query == number].any()]
    values = [oracle(relevance[own], scores[own], at) for own in lists]
    expected = np.average(values, weights=[weights[own].mean() for own in lists])
    scorer = Scorer(name, Loss(name="lambdarank", at=at))
    assert len(lists) < 25 and scorer.score(Truth(relevance, weights, query), scores) == pytest.approx(expected)


@pytest.mark.parametrize("cv", [{}, {"shuffle": True}, {"time": "t"}, {"group": "user"}, {"holdout": True}])
def test_no_fold_no_resample_and_no_stored_sample_splits_a_query(project, monkeypatch, cv):
    monkeypatch.setattr(evidence, "KEPT_VALUES", 500)
    frame = searches(100, 0).assign(y=lambda rows: np.where(rows["y"] > 0, "yes", "no"))
    frame = frame.assign(
        t=frame["search"] + np.random.default_rng(0).integers(5, size=len(frame)), user=frame["search"] // 3
    )
    problem = project.write(frame, data=QUERY, cv=cv).problem()
    queries, sizes = frame["search"].to_numpy(), frame["search"].value_counts()
    kept = evidence.kept_rows(problem.table, problem.folds)
    for rows in (kept, *(rows for fold in problem.folds.folds for rows in (fold.train, fold.valid))):
        counts = pd.Series(queries[rows]).value_counts()
        assert len(rows) and (counts == sizes[counts.index]).all()
    assert pd.Series(evidence.evidence_of_rows(problem.table, kept).blocks).groupby(queries[kept]).nunique().max() == 1


def test_a_study_beats_the_untuned_ranker_and_every_command_works(project):
    frame, new = searches(150, 0), searches(300, 1)
    new.to_csv("new.csv", index=False)
    done = project.write(frame, data=QUERY, task="ranking", metric={"name": "ndcg", "at": 5}, n_trials=4).run()
    assert "On new queries, expect ndcg" in done.out
    tuned = mean_ndcg(new, project.hpo("predict", "new.csv").csv()["prediction"], 5)
    export, ordered = project.hpo("export").json(), frame.sort_values("search", kind="stable")
    features, sizes = export["features"], ordered.groupby("search").size()
    untuned = lgb.LGBMRanker(verbosity=-1).fit(ordered[features], ordered["y"], group=sizes)
    assert tuned > mean_ndcg(new, untuned.predict(new[features]), 5) + 0.01
    low, high = project.hpo("status", "--format", "json").json()["verdict"]["tuned_interval"]
    assert low < tuned < high
    found = project.hpo("evaluate", "new.csv", "--format", "json").json()["metrics"]["ndcg"]
    assert (found["score"], found["constant"]) == pytest.approx((tuned, mean_ndcg(new, np.zeros(len(new)), 5)))
    data = lgb.Dataset(ordered[features].to_numpy(), ordered["y"], group=sizes)
    plain = lgb.train(export["params"] | {"verbosity": -1}, data).predict(new[features].to_numpy())
    alone = project.hpo("fit").out.strip()
    np.testing.assert_allclose(hpo("predict", alone, "new.csv").csv()["prediction"], plain, atol=1e-9)
    for command in (
        ["evaluate", "new.csv", "--by", "search"],
        ["oof"],
        ["export", "--format", "onnx", "-o", "m.onnx"],
        ["fit", "--data", "new.csv"],
        ["predict", "train.csv", "--explain", 1],
    ):
        assert project.hpo(*command).status == 0, command
    assert "Score by depth" in (project.study_folder / "report.html").read_text(encoding="utf-8")
    assert "differs within a query" in project.refusal("evaluate", "new.csv", "--by", "x0")
    frame.sample(frac=1, random_state=0).assign(search=lambda rows: 999 - rows["search"]).to_csv(
        "again.csv", index=False
    )
    assert "these are the training rows" in project.refusal("check", "--set", "data.test=again.csv")
    assert "no intervals" in project.refusal("predict", "new.csv", "--interval", 0.9)


@pytest.mark.parametrize(
    ("changes", "data", "keys", "message"),
    [
        ({}, {}, {"task": "ranking"}, "query: search_id"),
        ({}, {}, {"metric": "ndcg"}, "query: search_id"),
        ({}, QUERY, {"task": "binary"}, "is for ranking"),
        ({}, QUERY, {"metric": "auc"}, "does not fit a ranking task"),
        ({}, QUERY, {"metric": {"name": "ndcg", "at": 0}}, "at: 10"),
        ({}, QUERY, {"cv": {"group": "x0"}}, "differs within a query"),
        ({"y": 0.5}, QUERY, {}, "is no relevance"),
        ({"search": lambda rows: np.arange(len(rows))}, QUERY, {}, "no list to order"),
    ],
)
def test_what_cannot_be_ranked_is_refused(project, changes, data, keys, message):
    assert message in project.write(searches(20, 0).assign(**changes), data=data, **keys).refusal()


@pytest.mark.parametrize("family", ["random_forest", "sklearn.linear_model.Ridge"])
def test_a_family_that_cannot_rank_is_refused(project, family):
    project.write(searches(20, 0), data=QUERY)
    assert "lightgbm alone" in project.refusal("check", "--set", f"space={{{family}: auto}}")


def test_the_metrics_depth_wins_over_the_losses_even_when_it_is_the_usual_one():
    keys = {"data": {"path": "t.csv", "target": "y", **QUERY}, "loss": {"name": "lambdarank", "at": 5}}
    depths = [load_config(keys | {"metric": {"name": "ndcg", **at}}).config.loss.at for at in ({}, {"at": 10})]
    assert depths == [5, None]


@pytest.mark.parametrize(("name", "expected"), [("ndcg", (1 / np.log2(3) + 0.796708) / 2), ("map", 0.5)])
def test_queries_that_no_order_could_spoil_do_not_raise_the_score(name, expected):
    lists = [[0, 1], [1, 2], [3], [2, 2, 2], [0, 0]]  # each in the predicted order. To map, [1, 2] are two hits
    relevance = np.concatenate(lists).astype(float)
    truth = Truth(relevance, None, np.repeat(np.arange(len(lists)), list(map(len, lists))))
    scores = -np.arange(len(relevance), dtype=float)
    older = Scorer(name, Loss(name="lambdarank"))
    newer = replace(older, conventions=Conventions(skips_level_queries=True))
    assert newer.score(truth, scores) == pytest.approx(expected)
    assert older.score(truth, scores) == pytest.approx((expected + 1) / 2 if name == "ndcg" else 3.5 / 4)


def test_a_table_with_no_query_to_order_is_refused(project):
    frame = searches(30, 0).assign(y=lambda rows: rows["search"] % 3)
    assert "no query has rows that differ in relevance" in project.write(frame, data=QUERY).refusal()


def test_a_study_keeps_its_definition_of_ndcg(project):
    project.write(searches(30, 0), {"num_iterations": 2}, QUERY, n_trials=1, cv={"folds": 2}).search()
    with project.study() as study:
        newer = study.settings
        assert study.scorer.conventions.skips_level_queries
        store_settings(study.ledger, replace(newer, choices=replace(newer.choices, conventions=Conventions())))
    with project.study() as study:
        assert not problem_for(load_config(project.config).config, [], study).scorer.conventions.skips_level_queries
        with pytest.raises(InputError, match="defined ndcg otherwise"):
            adopt(study, newer)


@pytest.mark.parametrize(
    ("at", "values", "is_new", "depth"),
    [
        (150, {}, True, 153),
        (20, {}, True, None),
        (150, {"lambdarank_truncation_level": 40}, True, 40),
        (150, {}, False, None),
    ],
)
def test_lambdarank_looks_as_deep_as_the_metric(project, at, values, is_new, depth):
    problem = project.write(searches(30, 0), data=QUERY, metric={"name": "ndcg", "at": at}).problem()
    problem = problem if is_new else replace(problem, choices=Choices())
    assert family_named("lightgbm").candidate(values, problem).params.get("lambdarank_truncation_level") == depth
