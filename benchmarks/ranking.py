"""Ranking on made-up searches, against LGBMRanker's defaults."""

import lightgbm as lgb
import numpy as np
import pandas as pd
from sklearn.metrics import ndcg_score

import hpo_cli
from benchmarks.running import Results, load, scratch


def searches(count, seed):
    """Few queries and noisy grades, on which the default trees overfit. The rows are in no order."""
    rng = np.random.default_rng(seed)
    search = rng.permutation(np.repeat(np.arange(count), rng.integers(5, 20, count)))
    frame = pd.DataFrame(rng.normal(size=(len(search), 8)).round(3)).add_prefix("x")
    merit = frame["x0"] + 0.6 * frame["x1"] + 0.5 * (frame["x2"] > 0) + 1.5 * rng.normal(size=len(search))
    return frame.assign(search=search, y=np.digitize(merit, [1, 2, 3]))


def ndcg(frame, scores):
    lists = (own for _, own in frame.assign(score=scores).groupby("search") if own["y"].any())
    return np.mean([ndcg_score([2 ** own["y"] - 1], [own["score"]], k=10) for own in lists])


def measure():
    results, new = Results("ranking"), searches(2000, 100)
    for seed in range(3):
        frame = searches(400, seed).sort_values("search")
        features = list(frame.filter(like="x"))
        untuned = lgb.LGBMRanker(verbosity=-1).fit(frame[features], frame["y"], group=frame.groupby("search").size())
        with scratch() as folder:
            config = {"data": {"target": "y", "query": "search"}, "studies_dir": str(folder)}
            summary = hpo_cli.run(config, data=frame, trials=20)
            tuned = ndcg(new, hpo_cli.load_model(summary.model_folder).predict(new))
        results.add(untuned=ndcg(new, untuned.predict(new[features])), tuned=tuned, verdict=summary.verdict.tuned)


def summarize():
    print(load("ranking").round(4).to_string(index=False))
