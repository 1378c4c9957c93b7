import io
import json
import shutil

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
from support import hpo, table

import hpo_cli
from hpo_cli.commands.lifecycle import set_aside
from hpo_cli.config.load import load_config
from hpo_cli.io import delimited


def fitted(project, frame, **keys):
    project.write(frame, **{"n_trials": 1} | keys).search()
    assert project.hpo("fit").status == 0

    def predict(rows, *arguments):
        rows.to_csv(project.folder / "new.csv", index=False)
        return project.hpo("predict", "new.csv", *arguments)

    return predict


def test_a_fit_on_newer_rows_goes_below_zero_once_their_targets_do(project):
    project.write(table("positive"), n_trials=1).search()
    table("regression").to_csv("newer.csv", index=False)
    assert project.hpo("fit", "--data", "newer.csv", "-o", "newer").status == 0
    assert hpo("predict", "newer", "newer.csv").csv()["prediction"].min() < -1


def test_columns_are_matched_by_name_whatever_they_are_called(project):
    names = ["distance, km", "a[0]", "a:b", "a b", "a_b", "âge", '"q"', "[red]x[/red]"]
    frame = table().assign(**{name: np.random.default_rng(i).normal(size=300) for i, name in enumerate(names)})
    predict = fitted(project, frame)
    assert project.hpo("export").json()["features"] == ["a", "b", "colour", *names]
    assert all(name in project.hpo("check").out for name in names)
    expected = predict(frame).out
    assert predict(frame.iloc[:, ::-1].assign(extra="x").drop(columns="y")).out == expected
    lacking = predict(frame.drop(columns="a b"))
    assert (lacking.status, "lacks 'a b'" in lacking.err) == (2, True)


def test_a_row_scores_the_same_alone_and_codes_stay_codes(project):
    frame = table(rows=400).assign(code=["01", "1", "02", "2"] * 100)
    frame["y"] = np.where(frame["code"] == "01", "yes", "no")
    predict = fitted(project, frame)
    together = predict(frame).csv()
    assert list(together["prediction"]) == list(frame["y"])
    for row in (0, 1):
        pd.testing.assert_series_equal(predict(frame.iloc[[row]]).csv().iloc[0], together.iloc[row], check_names=False)


def test_a_frame_scores_the_same_row_by_row_as_whole(project):
    frame = table("regression").assign(member=lambda rows: rows["y"] > 1)
    fitted(project, frame)
    model, rng = hpo_cli.load_model(project.study_folder / "model"), np.random.default_rng(0)
    rows = frame[:120].assign(colour=rng.choice(["red", "green ", " blue", "Red", "mauve", "", None], 120))
    rows["a"] *= rng.choice([1, 1, 1, 100, np.nan], 120)
    for given in (rows, rows.astype({"b": "float32", "colour": "category", "member": "boolean"})):
        singly = np.concatenate([model.predict(given[at : at + 1]) for at in range(len(given))])
        np.testing.assert_allclose(singly, model.predict(given), rtol=1e-12)


def test_unseen_levels_and_blank_columns_are_missing_values(project):
    predict = fitted(project, table())
    unseen, blank = (
        predict(table(rows=7).assign(colour="mauve", b=None)),
        predict(table(rows=7).assign(colour=None, b=None)),
    )
    assert len(unseen.csv()) == 7
    assert unseen.out == blank.out
    assert "7 in 'colour'" in unseen.err


@pytest.mark.parametrize("labels", [(1, 2), ("no", "yes"), (False, True)])
def test_labels_are_coded_and_rows_without_one_are_left_out(project, labels):
    frame = table()
    truth = frame["y"].map({"no": labels[0], "yes": labels[1]})
    frame["y"] = truth.astype(object).mask(frame.index % 10 == 0)
    predicted = fitted(project, frame)(frame).csv()
    assert list(predicted) == ["prediction", *(f"proba_{label}" for label in labels)]
    assert (predicted["prediction"] == truth).mean() > 0.8
    assert "left out 30 rows with no target" in project.hpo("check").out
    assert project.hpo("export").json()["classes"] == list(labels)
    assert list(project.hpo("oof").csv()["row"]) == [row for row in range(300) if row % 10]


def test_monotone_stays_on_its_column_when_others_are_dropped(project):
    frame = table("regression")
    predict = fitted(project, frame, data={"drop": ["a"]}, monotone={"b": 1})  # against the true slope
    assert project.hpo("export").json()["params"]["monotone_constraints"] == [1, 0]
    sweep = pd.DataFrame({"b": np.linspace(-3, 3, 50), "colour": "red"})
    assert predict(sweep).csv()["prediction"].is_monotonic_increasing


def test_predictions_include_the_exposure(project):
    frame = table("count").assign(years=0.5)
    predict = fitted(project, frame, data={"exposure": "years"})
    once, fourfold = predict(frame).csv()["prediction"], predict(frame.assign(years=2)).csv()["prediction"]
    np.testing.assert_allclose(fourfold, 4 * once)
    assert once.mean() == pytest.approx(frame["y"].mean(), rel=0.15)
    assert "is no exposure" in predict(frame.assign(years=0)).err


def test_text_stays_text_in_a_spreadsheet(project):
    frame = table().assign(y=lambda rows: rows["y"].map({"yes": "=1+1", "no": "-1"}))
    predicted = fitted(project, frame)(frame.assign(**{"@id": "+cmd"}), "--copy", "@id").csv(dtype=str)
    assert list(predicted) == ["'@id", "prediction", "proba_-1", "proba_=1+1"]
    assert (set(predicted["'@id"]), set(predicted["prediction"])) == ({"'+cmd"}, {"'=1+1", "-1"})


def test_a_file_is_streamed_and_a_late_error_leaves_the_old_output(project, monkeypatch):
    predict = fitted(project, table())
    rows = table(rows=5000, seed=3)
    whole = predict(rows).out
    monkeypatch.setattr(delimited, "BATCH_BYTES", 8000)
    assert predict(rows, "-o", "out.csv").status == 0
    broken = predict(rows.assign(a=[*rows["a"][:-1], "oops"]), "-o", "out.csv")
    assert "row 5001, column 'a': 'oops' is not a number" in broken.err
    assert (project.folder / "out.csv").read_text() == whole
    assert "would be overwritten" in predict(rows, "-o", "new.csv").err


def test_the_final_model_is_the_stated_average_of_plain_lightgbm_files(project):
    frame = table("regression").drop(columns="colour")
    done = project.write(frame, n_trials=10, pruner="none", companions=False, ensemble={"trials": 3, "seeds": 2}).run()
    folder = project.study_folder / "model"
    members = json.loads((folder / "model.json").read_text())["members"]
    assert f"hpo predict uses an average of {len(members)} models" in done.out
    assert len(members) in (4, 6)
    assert {path.name for path in folder.iterdir()} == {"model.json", *(member["file"] for member in members)}
    x = frame[["a", "b"]].to_numpy()
    expected = sum(member["share"] * lgb.Booster(model_file=folder / member["file"]).predict(x) for member in members)
    np.testing.assert_allclose(hpo("predict", folder, "train.csv").csv()["prediction"], expected)
    assert sum(member["share"] for member in members) == pytest.approx(1)

    best = json.loads((project.study_folder / "best.json").read_text())
    assert f"hpo predict uses trial {best['trial']} alone" in project.run("--set", "ensemble=false").out
    (model,) = folder.glob("*.txt")
    model.write_text(model.read_text()[:500])
    assert "has changed since it was saved" in project.refusal("predict", "train.csv")


def test_fit_takes_any_trial_and_a_newer_table(project):
    fitted(project, table(), n_trials=2, pruner="none")
    before = (project.study_folder / "model" / "model.json").read_text()
    newer = table(rows=500, seed=5).iloc[:, ::-1].replace({"blue": "amber"}).assign(note="x")
    newer.to_csv("newer.csv", index=False)
    folder = project.hpo("fit", "--trial", 1, "--data", "newer.csv").out.strip()
    model = hpo_cli.load_model(folder)
    assert [member.trial for member in model.members] == [1]
    assert model.schema.columns[2].levels == ("amber", "green", "red")
    assert (model.predict(newer) == newer["y"]).mean() > 0.8
    assert (project.study_folder / "model" / "model.json").read_text() == before
    assert "There is no trial 9" in project.refusal("fit", "--trial", 9)


def test_the_python_api_gives_what_the_commands_give(project):
    frame = table("multiclass").assign(day=pd.date_range("2024-01-01", periods=300), flag=lambda rows: rows["a"] > 0)
    frame.to_csv("train.csv", index=False)
    summary = hpo_cli.run({"name": "api", "data": {"path": "train.csv", "target": "y"}}, trials=3, workers=1)
    assert (summary.finished, summary.verdict.method) == (3, "bbc-cv")
    model = hpo_cli.load_model(summary.model_folder)
    expected = pd.read_csv(io.StringIO(hpo("predict", summary.model_folder, "train.csv").out))
    typed = frame.astype({"colour": "category"}).set_axis(range(300, 0, -1))
    assert list(model.predict(typed)) == list(expected["prediction"])
    np.testing.assert_allclose(model.predict_proba(typed), expected[[f"proba_{label}" for label in model.classes]])
    assert model.predict_proba(frame[:0]).shape == (0, 3)
    with pytest.raises(hpo_cli.InputError, match="lacks 'a'"):
        model.predict(frame.drop(columns="a"))


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_the_unit_of_the_exposure_changes_little(project, unit):
    frame = table("count").assign(years=np.linspace(0.5, 1.5, 300))
    usual = project.write(frame, data={"exposure": "years"}, n_trials=1).search(name="usual")[0]["score"]
    frame["years"] *= unit
    predicted = fitted(project, frame, data={"exposure": "years"})(frame).csv()["prediction"]
    assert project.hpo("export").json()["score"] == pytest.approx(usual, rel=0.02)
    assert predicted.mean() == pytest.approx(frame["y"].mean(), rel=0.1)


def test_a_model_fitted_over_the_final_one_takes_its_verdict_away(project):
    project.write().run()
    assert "would be overwritten" in project.refusal("predict", "train.csv", "-o", "studies/c/model/model.json")
    assert "holds an ensemble" in project.refusal("fit", "--trial", 0, "-o", "studies/c/model")
    assert "would replace" in project.refusal("fit", "--data", "train.csv", "-o", "studies/c/model")
    (project.study_folder / "model" / "model.json").unlink()
    assert project.hpo("fit", "--trial", 0, "-o", "studies/c/model").status == 0
    assert project.hpo("status", "--format", "json").json()["verdict"] is None
    assert "Verdict" in project.run().out


def test_predictions_in_pieces_are_the_same(finished, monkeypatch):
    whole = finished.hpo("predict", finished.folder / "new.csv", "--copy", "a")
    monkeypatch.setattr("hpo_cli.commands.predicting._VALUES_AT_ONCE", 21)
    assert finished.hpo("predict", finished.folder / "new.csv", "--copy", "a") == whole


def test_a_file_with_no_header_must_have_the_training_files_columns(project):
    frame = table("regression")[["y", "a", "b"]].assign(c=np.linspace(0, 1, 300))
    project.write(data={"header": False, "target": "column_1", "drop": ["column_4"]}, n_trials=1)
    frame.to_csv("train.csv", index=False, header=False)
    project.run()
    assert len(hpo("predict", project.study_folder, "train.csv").csv()) == 300
    frame.drop(columns="y").to_csv("new.csv", index=False, header=False)
    assert "has 3 columns and no header" in project.refusal("predict", "new.csv")


def test_after_a_restart_that_was_killed_at_once_predict_says_where_the_old_model_is(finished, project):
    shutil.copytree(finished.folder, project.folder, dirs_exist_ok=True)
    before = project.hpo("predict", "new.csv").out
    set_aside(project.objective(), load_config(project.config).address, [])  # all that such a restart has done
    earlier = project.refusal("predict", "new.csv").partition("its model is ")[2].rpartition(": name")[0]
    assert (project.folder / "studies" / "c-1" / "model").samefile(earlier)
    assert hpo("predict", earlier, "new.csv").out == before
