"""New rows are checked against the training rows."""

import numpy as np
import pandas as pd
import pytest
from support import Project, hpo, table

RATE = np.random.default_rng(0).uniform(5, 30, 300).round(2)
ROWS = table("regression").assign(
    rate=RATE,
    share=(RATE / 100).round(4),
    cut=[f"{each}%" for each in RATE],
    price=[f"${each}" for each in RATE],
    town=["Paris", "New York", "Oslo"] * 100,
    owner=["yes", "no"] * 150,
    y=lambda rows: rows["y"] + RATE + 9 * (rows["town"] == "Paris") + 5 * (rows["owner"] == "yes"),
)


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("rows")).write(ROWS, n_trials=1)
    project.run()

    def predict(**columns):
        ROWS.assign(**columns).to_csv(project.folder / "new.csv", index=False)
        return hpo("predict", project.config, project.folder / "new.csv")

    return predict


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ({"rate": ROWS["cut"]}, "100 times off"),
        ({"cut": RATE}, "100 times off"),
        ({"price": ROWS["price"].str.replace("$", "€")}, "another sign"),
        ({"town": [1, 2, 3] * 100}, "the training rows had words"),
    ],
)
def test_a_column_whose_form_has_changed_is_an_error(predict, column, cause):
    done = predict(**column)
    assert done.status == 2 and cause in done.err and f"column {next(iter(column))!r}" in done.err


@pytest.mark.parametrize(
    "column",
    [
        {"share": ROWS["cut"]},
        {"cut": ROWS["share"]},
        {"price": RATE},
        {"town": ["PARIS", "new  york", " oslo"] * 100},
        {"owner": [True, False] * 150},
    ],
    ids=lambda column: next(iter(column)),
)
def test_another_spelling_of_the_same_values_gives_the_same_predictions(predict, column):
    assert predict(**column) == predict()


def test_unseen_levels_are_named(predict):
    assert "200 in 'town' ('Rome', 'Lima')" in predict(town=["Rome", "Lima", "Oslo"] * 100).err


@pytest.mark.parametrize("factor", [1000, 0.01])
def test_a_column_that_has_moved_is_reported_and_an_outlier_is_not(predict, factor):
    assert "'rate' is far outside its training range in 300 of 300 rows" in predict(rate=RATE * factor).err
    assert "outside" not in predict(rate=pd.Series(RATE).mask(ROWS.index == 0, factor)).err


def test_a_column_that_has_gone_blank_is_reported(predict):
    assert "'rate' has a value in 0 of 300 rows" in predict(rate=None).err


def test_dates_that_are_far_off_or_have_lost_their_time_are_reported(project):
    at = pd.date_range("2024-01-01", periods=300, freq="5h")
    project.write(table().assign(at=at), n_trials=1).run()
    table().assign(at=at.date - pd.Timedelta(days=3650)).to_csv("new.csv", index=False)
    said = project.hpo("predict", "new.csv").err
    assert "against 2024-01-01 to 2024-03-03" in said and "'at' has no time of day" in said


def test_test_labels_may_end_in_a_full_stop(project):
    table(seed=1).assign(y=lambda rows: rows["y"] + ".").to_csv("test.csv", index=False)
    np.testing.assert_array_equal(
        project.write(data={"test": "test.csv"}).problem().test.truth.y, table(seed=1)["y"] == "yes"
    )
