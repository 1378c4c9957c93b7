"""What each sampler is worth, at equal time."""

from benchmarks.race import geometric_mean
from benchmarks.running import Results, load, run_hpo, scratch
from benchmarks.tables import SUITE

SECONDS = 15  # as in the race with AutoGluon; in less, start-up leaves too few trials to tell samplers apart
TABLES = ("churn", "credit", "ames")
# The grid needs a space of its own, so it is not here.
VARIANTS = {
    "defaults": {},
    **{f"sampler: {name}": {"sampler": name} for name in ("tpe", "cmaes", "random")},
}


def measure():
    results = Results("strategies")
    for name in TABLES:
        with scratch() as folder:
            SUITE[name].write_split(folder, 0)
            for variant, keys in VARIANTS.items():
                results.add(table=name, variant=variant, **run_hpo(SUITE[name], folder, 0, SECONDS, **keys))


def summarize():
    rows = load("strategies").set_index(["variant", "table"])
    ratios = (rows[["exported", "predict"]] / rows.loc["defaults", ["exported", "predict"]]).groupby(
        "variant", sort=False
    )
    finished = (
        rows["trials"]
        .str.replace(",", "")
        .str.findall(r"(\d+) (?:complete|pruned)")
        .map(lambda counts: sum(map(int, counts)))
    )
    print(ratios.agg(geometric_mean).round(3).assign(trials=finished.groupby("variant").mean()).to_string())
