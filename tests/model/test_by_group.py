"""Where hpo guesses an entity, one model serves the entities that it has seen and new ones."""

import pickle
import shutil

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import f1_score, root_mean_squared_error
from support import Project, hpo, table

import hpo_cli
from hpo_cli.commands import run
from hpo_cli.workers.in_process import InProcess

LEVELS = 2 * np.random.default_rng(0).normal(size=1000)


def sales(rows, seed, first=0, shops=40):
    """The noise has a deviation of 0.5, and the shops' levels one of 2."""
    rng = np.random.default_rng(seed)
    shop, a = first + rng.integers(shops, size=rows), rng.normal(size=rows).round(3)
    y = (2 * a + LEVELS[shop] + rng.normal(size=rows) / 2).round(3)
    return pd.DataFrame({"shop": [f"k{each}" for each in shop], "a": a, "y": y})


TRAIN, KNOWN, NEW = sales(600, 1), sales(2000, 2), sales(2000, 3, first=100, shops=500)


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shops")).write(TRAIN, n_trials=5)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "start_pool", lambda *_: InProcess())
        project.run()
    return project


def model_of(project):
    return hpo_cli.load_model(project.study_folder / "model")


def error(model, rows):
    return root_mean_squared_error(rows["y"], model.predict(rows))


def test_each_figure_of_the_verdict_comes_true_and_the_cautious_one_is_first(shops):
    verdict = shops.hpo("status", "--format", "json").json()["verdict"]
    (seen,) = verdict["alternatives"]
    assert verdict["tuned_interval"][0] < error(model_of(shops), NEW) < verdict["tuned_interval"][1]
    assert seen["name"] == "seen" and seen["interval"][0] < error(model_of(shops), KNOWN) < seen["interval"][1] < 0.75
    assert verdict["sentence"].index("rows from new groups") < verdict["sentence"].index("that it has seen")


def test_new_groups_are_predicted_as_if_the_user_had_named_the_group(shops, project):
    project.write(TRAIN, n_trials=5, cv={"group": "shop"}).run()
    told = model_of(project)
    assert told.schema.names == ["a"] and error(told, KNOWN) > 1.5
    np.testing.assert_array_equal(model_of(shops).predict(NEW), told.predict(NEW))
    np.testing.assert_array_equal(model_of(shops).predict(NEW.drop(columns="shop")), told.predict(NEW))


@pytest.mark.parametrize(("rows", "which"), [(KNOWN, "it has seen"), (NEW, "it has not seen")], ids=["known", "new"])
def test_evaluate_holds_rows_against_their_own_figure_and_intervals(shops, rows, which):
    found = hpo_cli.evaluate(model_of(shops), rows)
    assert found.verdict.outcome == "held" and which in found.verdict.sentence
    assert 0.8 < found.interval_coverage["covered"] < 0.97
    assert found.drift == [] and found.notices == []


def test_every_interface_gives_the_same_for_a_mix_of_both(shops, project):
    rows, model = pd.concat([KNOWN[:40], NEW[:40]]).sample(frac=1, random_state=0), model_of(shops)
    expected = model.predict_interval(rows)
    rows.to_csv("rows.csv", index=False)
    done = shops.hpo("predict", "rows.csv", "--interval", 0.9, "--explain", 2)
    np.testing.assert_allclose(done.csv()[["prediction", "lower", "upper"]], expected)
    assert "'shop' that it has seen took 40 rows" in done.err and "Levels not seen" not in done.err
    np.testing.assert_allclose([model.predict(rows[at : at + 1])[0] for at in range(9)], expected["prediction"][:9])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(rows), expected["prediction"])

    explained = model.explain(rows)
    np.testing.assert_allclose(explained.sum(axis=1), expected["prediction"])
    assert ((explained["effect_shop"] != 0) == rows["shop"].isin(TRAIN["shop"])).all()
    rows.drop(columns="shop").to_csv("bare.csv", index=False)
    assert set(shops.hpo("predict", "bare.csv", "--explain", 1).csv()["reason_1"]) == {"a"}

    assert shops.hpo("export", "--format", "onnx", "-o", "m.onnx").status == 0
    feeds = {"shop": rows[["shop"]].to_numpy(object), "a": rows[["a"]].to_numpy()}
    answer = onnxruntime.InferenceSession("m.onnx").run(None, feeds)[0]
    np.testing.assert_allclose(answer, expected["prediction"], atol=1e-4)


def test_a_fit_on_newer_rows_learns_their_groups(shops, project):
    newer, later = sales(600, 4, first=40), sales(500, 5, first=40)
    newer.to_csv("newer.csv", index=False)
    assert shops.hpo("fit", "--data", "newer.csv", "-o", "refitted").status == 0
    assert error(hpo_cli.load_model("refitted"), later) < 0.9 < error(model_of(shops), later)


def test_each_search_exports_its_own_parameters(shops):
    assert shops.hpo("export").json()["features"] == ["a"]
    assert hpo("export", shops.study_folder / "seen").json()["features"] == ["shop", "a"]


def test_a_run_in_pieces_on_two_workers_gives_the_same_model_and_then_has_nothing_to_do(shops, project):
    project.write(TRAIN, n_trials=2).run()
    project.run("--trials", 5, "--workers", 2)
    np.testing.assert_array_equal(model_of(project).predict(KNOWN), model_of(shops).predict(KNOWN))
    assert "Nothing to do" in project.run("--trials", 5).err


def test_a_test_file_is_scored_as_predict_would(project):
    pd.concat([KNOWN[:300], NEW[:30]]).to_csv("test.csv", index=False)
    project.write(TRAIN, n_trials=1, data={"test": "test.csv"}).run()
    model = model_of(project)
    assert model.background.verdict.tuned == pytest.approx(error(model, pd.read_csv("test.csv")))
    assert model.background.verdict.untuned < 1.5  # it is told the shop too


def test_known_makers_are_predicted_as_well_as_after_plain_folds(project):
    def priced(rows):
        return rows.assign(y=np.exp(rows["y"] / 6)).rename(columns={"shop": "mfr_name"})

    errors = []
    for cv in ({}, {"shuffle": True}):
        shutil.rmtree(project.study_folder, ignore_errors=True)
        project.write(priced(TRAIN), cv=cv).run()
        errors.append(error(model_of(project), priced(KNOWN)))
        assert len(model_of(project).parts) == 2 - len(cv)
    assert errors[0] < 1.05 * errors[1]


def test_each_part_labels_at_its_own_threshold(project):
    rows = pd.concat([KNOWN[:300], NEW[:300]]).assign(y=lambda own: own["y"] > 4)
    project.write(TRAIN.assign(y=TRAIN["y"] > 4), metric="f1", n_trials=1).run()
    model = model_of(project)
    assert model.seen.threshold != model.new.threshold
    labels = np.concatenate([model.seen.predict(rows[:300]), model.new.predict(rows[300:])])
    np.testing.assert_array_equal(model.predict(rows), labels)
    assert hpo_cli.evaluate(model, rows).metrics["f1"].score == pytest.approx(f1_score(rows["y"], labels))
    rows.to_csv("rows.csv", index=False)
    np.testing.assert_array_equal(project.hpo("predict", "rows.csv").csv()["prediction"], labels)
    assert project.hpo("export", "--format", "onnx", "-o", "m.onnx").status == 0
    feeds = {"shop": rows[["shop"]].to_numpy(object), "a": rows[["a"]].to_numpy()}
    np.testing.assert_array_equal(onnxruntime.InferenceSession("m.onnx").run(None, feeds)[0], labels)


def test_renamed_groups_are_another_table(project):
    project.write(TRAIN, n_trials=1).run()
    project.write(TRAIN.assign(shop="store " + TRAIN["shop"]), n_trials=2)
    assert "the second search's group was" in project.refusal("run")


def test_a_floor_area_that_repeats_is_never_dropped(project):
    rng = np.random.default_rng(0)
    plans = rng.choice(np.arange(600, 4000), 60, replace=False)
    plan = rng.integers(60, size=600)
    houses = pd.DataFrame({"sqft": plans[plan], "baths": rng.integers(1, 4, 60)[plan], "age": rng.normal(size=600)})
    houses["y"] = 100 * houses["sqft"] + 2e4 * rng.normal(size=60)[plan] + 5e3 * rng.normal(size=600)
    project.write(houses).run()
    other = houses.assign(sqft=houses["sqft"] + 1)
    assert all("sqft" in part.schema.names for part in model_of(project).parts)
    assert error(model_of(project), other) < 3e4 < houses["y"].std() / 3


@pytest.mark.parametrize("cv", [{}, {"shuffle": True}])
def test_a_text_that_rows_share_is_read_and_kept_in_one_fold(project, cv):
    rng = np.random.default_rng(0)
    words, worth = rng.integers(60, size=(600, 10)), rng.normal(size=60)
    texts = np.array([" ".join(f"w{word}" for word in own) for own in words])
    prices = worth[words].sum(axis=1) + rng.normal(size=600)

    def orders(items):
        return pd.DataFrame({"about": texts[items], "y": prices[items] + rng.normal(size=len(items)) / 3})

    train = orders(rng.integers(120, size=600)).assign(count=rng.normal(size=600))
    project.write(train, cv=cv).run()
    model, new = model_of(project), orders(np.arange(120, 600)).assign(count=0.0)
    low, high = model.background.verdict.tuned_interval
    assert low < error(model, new) < min(high, 0.75 * new["y"].std())
    assert error(model, train) < 0.5 * error(model, new)


def test_minutes_that_go_with_a_mode_of_travel_are_no_group(project):
    rng = np.random.default_rng(0)
    minutes = rng.integers(60, 400, 840)
    frame = table(rows=840).assign(travel=minutes, is_by_train=minutes % 3 == 0)
    frame["y"] = frame["a"] - minutes / 100 + rng.normal(size=840) > -2
    problem = project.write(frame).problem()
    assert problem.folds.scheme == "stratified" and "travel" in problem.table.schema.names


def test_a_gap_within_noise_changes_nothing(project):
    """Suppliers do differ, and a few huge payments dwarf that."""
    rng, frame = np.random.default_rng(0), table("regression", 3000)
    supplier = rng.integers(60, size=3000)
    frame["y"] = frame["y"] + rng.normal(size=60)[supplier] + 1e3 * (rng.random(3000) < 0.01)
    assert project.write(frame.assign(supplier=supplier)).problem().folds.scheme == "plain"
