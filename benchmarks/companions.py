"""What companions are worth, and what free text gives."""

from sklearn.metrics import roc_auc_score

import hpo_cli
from benchmarks.race import geometric_mean
from benchmarks.running import HPO, Results, load, run_hpo, scratch, timed, write_config
from benchmarks.tables import WIDER_SUITE, Table

BASE = "no companions, 15 s"
VARIANTS = {
    BASE: (15, {"companions": False}),
    "no made features, 15 s": (15, {"features": False}),
    "default, 15 s": (15, {}),
}


def auc_on_reviews(folder):
    train, test = (Table("modeldata", item, "score", "binary").frame() for item in ("training_data", "testing_data"))
    train.to_csv(folder / "reviews.csv", index=False)
    timed(*HPO, "run", write_config(folder, folder / "reviews.csv", "score", metric="auc"), "--timeout", 30)
    model = hpo_cli.load_model(folder / "studies" / "study" / "model")
    return roc_auc_score(test["score"] == model.classes[1], model.predict_proba(test)[:, 1])


def measure():
    results = Results("companions")
    with scratch() as folder:
        results.add(table="reviews", auc=auc_on_reviews(folder))
    for name, table in WIDER_SUITE.items():
        with scratch() as folder:
            table.write_split(folder, 0)
            for variant, (seconds, keys) in VARIANTS.items():
                results.add(table=name, variant=variant, **run_hpo(table, folder, 0, seconds, **keys))


def summarize():
    rows = load("companions")
    print("auc on the reviews:", round(rows["auc"].max(), 4))
    rows = rows.dropna(subset="variant")
    for measure in ("predict", "exported"):
        table = rows.pivot_table(measure, "variant", "table", sort=False)
        table /= rows[rows["variant"] == BASE].set_index("table")["predict"]
        print(f"\n{measure}\n{table.assign(all=table.apply(geometric_mean, axis=1)).round(3).to_string()}")
