"""After tuning: what intervals cover, how closely ONNX agrees, and what each option of predict costs."""

import time
from functools import partial

import lightgbm as lgb
import numpy as np
import pandas as pd

import hpo_cli
from benchmarks.running import HPO, Results, load, scratch, timed, write_config
from benchmarks.tables import WIDER_SUITE, Table
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.schema import Encoder
from hpo_cli.io.reading import read_file
from hpo_cli.model.explaining import Explainer
from hpo_cli.shipping.onnx.model import checked_onnx
from hpo_cli.transforms import with_schemas

SECONDS, LEVEL, EXPLAINED_ROWS, MANY_ROWS = 10, 0.9, 200, 100_000
# Each trains on its first 80%, and is tested on the rest.
IN_TIME = {
    "chicago": (Table("modeldata", "Chicago", "ridership", "regression"), "date"),
    "hotels by date": (Table("modeldata", "hotel_rates", "avg_price_per_room", "regression"), "arrival_date"),
}


def seconds_of(*arguments):
    return min(timed(*HPO, *arguments)[1]["seconds"] for _ in range(2))


def coverage(config, folder, target):
    timed(*HPO, "predict", config, folder / "test.csv", "--interval", LEVEL, "-o", folder / "out.csv")
    band, actual = pd.read_csv(folder / "out.csv"), pd.read_csv(folder / "test.csv")[target]
    promised = hpo_cli.load_model(folder / "studies" / "study" / "model").intervals.coverage_at(LEVEL)
    return {"rows": len(actual), "covered": actual.between(band["lower"], band["upper"]).mean(), "promised": promised}


def against_pred_contrib(model, frame):
    rows, theirs = model.inputs_of(frame[:EXPLAINED_ROWS]), 0.0
    for transforms, seeds in model.trials:
        given = rows
        for _, transform, schema in with_schemas(transforms, model.schema):
            given = transform.inputs(given, schema)
        for one in seeds:
            started = time.perf_counter()
            lgb.Booster(model_str=one.saved.decode()).predict(given.matrix, pred_contrib=True)
            theirs += time.perf_counter() - started
    started = time.perf_counter()
    Explainer(model).explain(rows := model.inputs_of(frame[:EXPLAINED_ROWS]), model.predict_inputs(rows))
    return {"explain": (time.perf_counter() - started) / theirs, "pred_contrib_seconds": theirs}


def against_predict(config, file, is_a_number):
    command = partial(seconds_of, "predict", config, file, "-o", file.with_name("out.csv"))
    plain = command()
    ratios = {"evaluate": seconds_of("evaluate", config, file) / plain, "predict_seconds": plain}
    return ratios | ({"interval": command("--interval", LEVEL) / plain} if is_a_number else {})


def measure():
    results = Results("using")
    for name, table in WIDER_SUITE.items():
        with scratch() as folder:
            test, is_a_number = table.write_split(folder, 0) / "test.csv", table.task == "regression"
            config = write_config(folder, folder / "train.csv", table.target, cv={"shuffle": True})
            timed(*HPO, "run", config, "--timeout", SECONDS)
            model, frame = hpo_cli.load_model(folder / "studies" / "study" / "model"), pd.read_csv(test)
            row = {"onnx": checked_onnx(model, read_file(test, FileOptions()), Encoder(model.schema, FileOptions()))[1]}
            row |= coverage(config, folder, table.target) if is_a_number else {}
            results.add(
                table=name, **row, **against_pred_contrib(model, frame), **against_predict(config, test, is_a_number)
            )
            if name in ("credit", "concrete"):  # quick models, beside which all else weighs most
                frame.sample(MANY_ROWS, replace=True, random_state=0).to_csv(test, index=False)
                results.add(table=f"{name}, many rows", **against_predict(config, test, is_a_number))
    for name, (table, clock) in IN_TIME.items():
        with scratch() as folder:
            frame = table.frame().sort_values(clock, kind="stable")
            frame[: (cut := len(frame) * 4 // 5)].to_csv(folder / "train.csv", index=False)
            frame[cut:].to_csv(folder / "test.csv", index=False)
            config = write_config(folder, folder / "train.csv", table.target, cv={"time": clock})
            timed(*HPO, "run", config, "--timeout", SECONDS)
            results.add(table=name, **coverage(config, folder, table.target))


def summarize():
    rows = load("using").set_index("table")
    print(rows.to_string(float_format="{:.3g}".format))
    shuffled = rows.loc[list(WIDER_SUITE)].dropna(subset="covered")
    print("covered, pooled over the suite:", np.average(shuffled["covered"], weights=shuffled["rows"]).round(4))
