"""Copies, near copies and interpolated rows never raise the verdict, and the model still serves rows that repeat."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import log_loss, ndcg_score, root_mean_squared_error
from support import table

import hpo_cli
from benchmarks.coverage import jittered, smoted


def noise(rows, columns=6, share=0.5, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("x")
    return frame.assign(y=(rng.random(rows) < share).astype(int))


def messages(rows, words=12, seed=0):
    rng = np.random.default_rng(seed)
    texts = [" ".join(f"w{word}" for word in rng.integers(2000, size=words)) for _ in range(rows)]
    return pd.DataFrame({"message": texts, "y": rng.integers(2, size=rows)})


def copies_of(project, frame, **keys):
    return project.write(frame, **keys).problem().table.splits.copies


def are_the_same_sets(found, expected):
    return len(set(zip(found, expected, strict=True))) == len(set(found)) == len(set(expected))


@pytest.mark.parametrize("cv", [{}, {"shuffle": True}])
@pytest.mark.parametrize("form", ["{text}", "{text} ref {ticket}", "INC{ticket}: {text} Kind regards, the help desk"])
def test_texts_that_differ_by_a_ticket_number_are_copies(project, form, cv):
    frame = pd.concat([messages(200)] * 3).sample(frac=1, random_state=0)
    texts = [form.format(text=text, ticket=1000 + at) for at, text in enumerate(frame["message"])]
    assert are_the_same_sets(copies_of(project, frame.assign(message=texts), cv=cv), frame.index)


def test_an_oversampled_class_of_texts_is_found_beside_a_column_of_few_levels(project):
    once = messages(300).assign(channel=["sms", "mail"] * 150)
    frame = pd.concat([once, *[once[once["y"] == 1][:50]] * 5])
    assert are_the_same_sets(copies_of(project, frame), frame.index)


def test_texts_that_share_only_a_signature_are_no_copies(project):
    frame = messages(300, words=4)
    signature = " sent from my phone please do not reply to this address and think before you print it" * 2
    assert copies_of(project, frame.assign(message=frame["message"] + signature)) is None


@pytest.mark.parametrize("task", ["binary", "regression"])
def test_rows_that_differ_by_a_jitter_are_copies(project, task):
    once = noise(300) if task == "binary" else noise(300).assign(y=np.random.default_rng(1).normal(size=300))
    frame = jittered(once, "y", 0)
    assert are_the_same_sets(copies_of(project, frame), frame.index)
    assert "copies or near copies" in project.objective().findings[0].text


def test_rows_of_one_cell_of_categories_are_no_near_copies(project):
    rng = np.random.default_rng(0)
    cells = pd.DataFrame(rng.integers(6, size=(900, 3))).add_prefix("c")
    frame = cells.assign(a=rng.normal(size=900), b=rng.normal(size=900), y=cells["c0"] > 2)
    assert copies_of(project, frame) is None


@pytest.mark.parametrize(("columns", "decimals"), [(10, 4), (10, 2), (4, 6)])
def test_rows_made_by_smote_are_left_out_and_real_ones_stay(project, columns, decimals):
    real = noise(500, columns, share=0.12)
    frame = smoted(real.assign(id="real"), "y", 0).round(decimals)
    is_real = frame.drop(columns="id").merge(real.round(decimals), how="left", indicator=True)["_merge"] == "both"
    objective = project.write(frame.drop(columns="id")).objective()
    kept = is_real.to_numpy()[objective.problem.table.positions]
    assert kept.sum() >= 490 and (~kept).sum() <= 0.04 * (len(frame) - 500)
    assert [finding.topic for finding in objective.findings][:1] == ["interpolated"]


def test_noise_that_smote_filled_up_is_called_noise_and_resumes(project):
    project.write(smoted(noise(500, 10, share=0.12), "y", 0), metric="auc").run()
    low, high = project.hpo("status", "--format", "json").json()["verdict"]["tuned_interval"]
    assert low < 0.5 < high < 0.7
    assert len(project.search(n_trials=4)) == 4


@pytest.mark.parametrize("kind", ["spike", "tails", "curves", "grid"])
def test_real_rows_are_never_taken_for_interpolated(project, kind):
    rng, frame = np.random.default_rng(0), noise(900, 3, share=0.3)
    if kind == "spike":  # most of one class lies in a plane
        frame.loc[(frame["y"] == 1) & (rng.random(900) < 0.6), "x0"] = 0
    elif kind == "tails":
        frame.loc[frame["y"] == 1, ["x0", "x1"]] = np.exp(3 * frame[["x0", "x1"]])
    elif kind == "curves":  # a slow sensor in each class
        frame[["x0", "x1", "x2"]] = np.sin(np.arange(900)[:, None] / [40, 23, 61]) + frame[["y"]].to_numpy()
    else:
        frame[["x0", "x1", "x2"]] = rng.integers(80, size=(900, 3))
    assert len(project.write(frame).problem().table) == 900


def test_queries_that_come_again_under_new_ids_stay_in_one_fold(project):
    once = noise(400).assign(first=np.arange(400) // 8)
    frame = pd.concat([once.assign(q=once["first"] + 100 * turn) for turn in range(3)], ignore_index=True)
    folds = project.write(frame, data={"query": "q", "drop": ["first"]}).problem().folds.folds
    assert all(set(frame["first"][fold.train]).isdisjoint(frame["first"][fold.valid]) for fold in folds)


def test_near_copies_of_training_rows_are_left_out_of_the_test_file(project):
    train, new = noise(300), noise(100, seed=1)
    pd.concat([jittered(train[:60], "y", 0), new]).to_csv("test.csv", index=False)
    test = project.write(train, data={"test": "test.csv"}).problem().test
    np.testing.assert_array_equal(test.matrix[:, 0], new["x0"])


def loss(model, rows):
    if not model.classes:
        return root_mean_squared_error(rows["y"], model.predict(rows))
    chances = pd.DataFrame(model.predict_proba(rows), columns=model.classes).sort_index(axis=1)
    return log_loss(rows["y"], chances)


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_one_model_serves_rows_that_repeat_and_rows_that_are_new(project, task):
    pool, new = table(task, 400), table(task, 3000, seed=1)
    pool.loc[::7, "b"] = np.nan
    project.write(pool.sample(700, replace=True, random_state=0), cv={"shuffle": True, "folds": 3}).run()
    model = hpo_cli.load_model(project.study_folder / "model")
    verdict = model.background.verdict
    (repeats,) = verdict.alternatives
    assert repeats.name == "repeats" and repeats.score < 0.6 * verdict.tuned
    assert repeats.interval[0] < loss(model, pool) < repeats.interval[1]
    assert 0.85 * verdict.tuned_interval[0] < loss(model, new) < verdict.tuned_interval[1]

    rows = pd.concat([pool[:50], new[:50]], ignore_index=True)
    expected = model.predict_inputs(model.inputs_of(rows))
    explained = model.explain(rows).sum(axis=1)
    np.testing.assert_allclose(explained, expected if expected.ndim == 1 else expected.max(axis=1), atol=1e-9)
    assert project.hpo("export", "--format", "onnx", "-o", "m.onnx").status == 0
    feeds = {name: rows[[name]].to_numpy(object if name == "colour" else float) for name in ("a", "b", "colour")}
    answer = onnxruntime.InferenceSession("m.onnx").run(None, feeds)[-1]
    np.testing.assert_allclose(answer[:, 1] if task == "binary" else answer, expected, atol=1e-5)


@pytest.mark.parametrize("keys", [{"monotone": {"a": 1}}, {"ensemble": False}, {"cv": {"group": "g"}}], ids=str)
def test_no_row_is_remembered_where_the_config_rules_that_out(project, keys):
    frame = pd.concat([table("regression").assign(g=np.arange(300) % 50)] * 2)
    project.write(frame, n_trials=1, **keys).run()
    assert hpo_cli.load_model(project.study_folder / "model").repeats is None


def test_rows_that_match_by_chance_are_not_taken_for_repeats(project):
    def coarse(rows, seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.integers(5, size=(rows, 5))).add_prefix("x")
        return frame.assign(y=(rng.random(rows) < 0.3 + 0.1 * frame["x0"]).astype(int))

    project.write(pd.concat([coarse(250, 0)] * 3)).run()
    model, new = hpo_cli.load_model(project.study_folder / "model"), coarse(4000, 1)
    with_memory = loss(model, new)
    model.repeats = None
    assert with_memory < 1.02 * loss(model, new)


@pytest.mark.parametrize("kind", ["text", "jitter", "query"])
def test_noise_with_near_copies_is_called_noise(project, kind):
    keys, truth = {"metric": "auc"}, 0.5
    if kind == "text":
        frame = pd.concat([messages(200)] * 3, ignore_index=True)
        frame["message"] += [f" ref {ticket}" for ticket in range(600)]
    elif kind == "jitter":
        frame = jittered(noise(300), "y", 0)
    else:
        once = noise(400, share=0.3)
        frame = pd.concat([once.assign(q=np.arange(400) // 8 + 100 * turn) for turn in range(3)])
        lists = once["y"].to_numpy().reshape(-1, 8)
        lists = lists[lists.any(axis=1)]
        keys, truth = {"data": {"query": "q"}}, ndcg_score(lists, np.zeros(lists.shape))
    project.write(frame, **keys).run()
    verdict = project.hpo("status", "--format", "json").json()["verdict"]
    assert verdict["tuned_interval"][0] < truth < verdict["tuned_interval"][1] < truth + 0.2
