"""Free text is recognised, read and kept from leaking."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from support import SMALL_SPACE, reviews, table

import hpo_cli
from hpo_cli.transforms import text_scores


@pytest.mark.parametrize("keys", [{}, {"space": SMALL_SPACE}, {"monotone": {"a": 1}}, {"select_features": True}])
def test_free_text_is_recognised_and_used(project, keys):
    train, new = (table(seed=seed)[["a"]].assign(y=np.arange(300) % 2) for seed in (0, 1))
    done = project.write(train.assign(review=reviews(train["y"])), metric="auc", cv={"folds": 2}, **keys).run()
    assert "Read as free text: 'review'" in done.err
    new["review"] = pd.Series(reviews(new["y"], seed=1)).mask(new.index == 0)
    new.to_csv("new.csv", index=False)
    assert (project.hpo("predict", "new.csv").csv()["prediction"] == new["y"]).mean() > 0.95
    assert "great" not in (project.study_folder / "model" / "model.json").read_text()


def test_text_alone_predicts_several_classes_and_an_edit_of_it_is_noticed(project):
    y = np.arange(300) % 3
    texts = [f"{one} {('north', 'south', 'west')[at]}" for one, at in zip(reviews(y >= 0), y, strict=True)]
    frame = pd.DataFrame({"note": texts, "y": [f"c{at}" for at in y]})
    assert "copies" not in project.write(frame).run().err
    assert (hpo_cli.load_model(project.study_folder / "model").predict(frame) == frame["y"]).all()
    project.write(frame.assign(note=frame["note"].str.replace("north", "east")))
    assert "values have changed in 'note'" in project.refusal("run")


def test_fit_and_oof_read_the_words_and_blank_text_is_noticed(project):
    y = np.arange(300) % 2
    stars = [f"{text} {1 + 4 * one} stars" for text, one in zip(reviews(y >= 0), y, strict=True)]
    frame = table()[["a"]].assign(note=stars, y=y, shop=np.arange(300) // 6)
    done = project.write(frame, cv={"group": "shop", "folds": 2}).run()
    assert "constant, so" not in done.err
    oof = project.hpo("oof").csv()
    assert (oof["prediction"] == oof["actual"]).mean() > 0.95
    frame.to_csv("newer.csv", index=False)
    assert project.hpo("fit", "--data", "newer.csv", "-o", "newer").status == 0
    assert (hpo_cli.load_model("newer").predict(frame) == y).mean() > 0.95
    frame.drop(columns="shop").assign(note=None).to_csv("blank.csv", index=False)
    assert "'note' has a value in 0 of 300 rows" in project.hpo("predict", "blank.csv").err
    assert "'shop'" in project.refusal("fit", "--data", "blank.csv", "-o", "other")


def test_a_text_that_repeats_can_be_an_entity_and_a_unique_one_hides_no_copies(project):
    rng, product = np.random.default_rng(0), np.arange(480) % 80
    frame = pd.DataFrame({"a": rng.normal(size=480), "about": np.array(reviews([1] * 80))[product]})
    frame["y"] = 2 * rng.normal(size=80)[product] + frame["a"] / 2
    assert project.write(frame).problem().choices.group == "about"
    copied = pd.concat([table(rows=150)] * 3).assign(note=reviews([1] * 450))
    for data in ({}, {"ids": ["note"]}):
        assert project.write(copied, data=data).problem().table.splits.copies.max() == 149


def test_only_test_rows_with_a_training_rows_words_are_its_copies(project):
    train = table().assign(note=reviews([1] * 300))
    pd.concat([train[:20], table(seed=1, rows=80).assign(note=reviews([1] * 80, seed=1))]).to_csv("t.csv", index=False)
    assert len(project.write(train, data={"test": "t.csv"}).problem().test) == 80


def test_rows_of_no_weight_teach_a_text_nothing(project):
    frame = table("regression").assign(note=reviews(np.arange(300) % 2), w=(np.arange(300) % 10 > 0).astype(int))
    scores = []
    for y in (frame["y"], frame["y"].where(frame["w"] > 0, 5000.5)):
        rows = project.write(frame.assign(y=y), data={"weight": "w"}, cv={"shuffle": True}).problem().table
        scores.append(text_scores.TextScores().fitted(rows)[1])
    np.testing.assert_allclose(*scores, atol=1e-6)


def test_names_that_repeat_are_levels_and_the_config_can_overrule(project):
    frame = table().assign(shop=[f"The {at % 60} Oaks Corner Shop" for at in range(300)], note=reviews([1] * 300))

    def kinds(**data):
        schema = project.write(frame, data=data | {"ids": []}, cv={"shuffle": True}).problem().table.schema
        return [column.kind for column in schema.columns[-2:]]

    assert kinds() == ["category", "text"]
    assert kinds(text=["shop"]) == ["text", "category"]


def test_tf_idf_is_scikit_learns(project):
    counts = project.write(table().assign(note=reviews(np.arange(300) % 2))).problem().table.texts["note"]
    theirs = TfidfTransformer(sublinear_tf=True).fit(counts)
    assert abs(text_scores._tf_idf(counts, theirs.idf_) - theirs.transform(counts)).max() < 1e-12
