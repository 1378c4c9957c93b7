"""With nothing under `cv`, the folds fit the table: its copies, its entities and its clock."""

import numpy as np
import pandas as pd
import pytest
from support import hpo, table

from hpo_cli.commands.plan import read_objective
from hpo_cli.config.load import load_config
from hpo_cli.study.identity import identity_of


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 4)).round(3)).add_prefix("x").assign(y=rng.integers(2, size=rows))


def visits(name, labels, people=40, each=15, shuffled=True):
    """Each has one random label, and measurements of its own."""
    rng, who = np.random.default_rng(0), np.repeat(np.arange(people), each)
    frame = noise(people).iloc[who].reset_index(drop=True)
    frame[["x0", "x1"]] += rng.normal(size=(len(who), 2)).round(3) / 10
    frame[name] = np.asarray(labels)[who]
    return frame.sample(frac=1, random_state=0) if shuffled else frame


def walk(rows=600):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows).round(3)
    return pd.DataFrame({"x": x, "y": (x + rng.normal(size=rows).cumsum()).round(3)})


def problem_of(project, frame, **keys):
    return project.write(frame, **keys).problem()


def are_kept_apart(values, folds):
    return all(set(values.iloc[fold.train]).isdisjoint(values.iloc[fold.valid]) for fold in folds.folds)


@pytest.mark.parametrize("cv", [{}, {"shuffle": True}, {"group": "g"}])
@pytest.mark.parametrize("ids", [None, "new", "unnamed", "copied", "stamped"])
def test_copies_stay_in_one_fold(project, ids, cv):
    once = noise(150).assign(**{"id": range(150)} if ids == "copied" else {})
    frame = pd.concat([once, *[once[once["y"] == 1]] * 3], ignore_index=True).sample(frac=1, random_state=0)
    if ids in ("new", "unnamed"):
        frame["id" if ids == "new" else "z"] = np.random.default_rng(0).choice(10**9, len(frame), replace=False)
    if ids == "stamped":
        frame["loaded"] = pd.date_range("2024-01-01", periods=len(frame), freq="min")
    if "group" in cv:
        frame["g"] = np.arange(len(frame)) % 330
    problem = problem_of(project, frame, cv=cv)
    assert are_kept_apart(frame["x0"].astype(str) + frame["x1"].astype(str), problem.folds)
    assert "id" not in problem.table.schema.names


def test_doubled_noise_is_called_noise(project):
    project.write(pd.concat([noise(300)] * 2), metric="auc").run()
    status = project.hpo("status", "--format", "json").json()
    assert status["verdict"]["tuned_interval"][0] < 0.5 < status["verdict"]["tuned_interval"][1] < 0.7
    assert [finding["topic"] for finding in status["findings"]] == ["baseline", "copies"]
    assert "300 of 600 rows are copies" in status["findings"][1]["text"]


@pytest.mark.parametrize(("columns", "levels"), [(3, 2), (4, 4), (2, 30)])
def test_rows_that_are_alike_by_nature_are_left_alone(project, columns, levels):
    frame = pd.DataFrame(np.random.default_rng(0).integers(levels, size=(600, columns))).add_prefix("x")
    assert problem_of(project, frame.assign(y=frame["x0"] > 0)).table.splits.copies is None


def test_test_rows_that_were_trained_on_are_left_out_and_counted(project):
    pd.concat([table()[:150], table(seed=1)[:100]]).to_csv("test.csv", index=False)
    objective = project.write(data={"test": "test.csv"}).objective()
    np.testing.assert_array_equal(objective.problem.test.matrix[:, 0], table(seed=1)["a"][:100])
    assert "150 of the test file's 250 rows are copies" in objective.findings[-1].text
    table()[:150].to_csv("test.csv", index=False)
    assert "these are the training rows" in project.refusal()


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("patient", range(40)),
        ("customerID", [f"c{each}" for each in range(40)]),
        ("q", [f"M-{each:03}" for each in range(40)]),
        ("q", [first + last for first in "abcdefgh" for last in ("ann", "bo", "cy", "di", "ed")]),
        ("location_id", range(40)),
        ("q", np.random.default_rng(0).choice(10**6, 40)),
    ],
)
def test_repeated_entities_stay_in_one_fold(project, name, labels):
    frame = visits(name, labels)
    problem = problem_of(project, frame)
    assert problem.folds.description == f"5 folds grouped by {name!r}"
    assert are_kept_apart(frame[name], problem.folds) and name in problem.seen.table.schema.names
    assert problem_of(project, frame, cv={"shuffle": True}).folds.scheme == "stratified"


def test_the_verdict_is_for_new_entities_and_the_figure_for_seen_ones_comes_second(project):
    project.write(visits("patient", range(40)), {"base": "auto", "n_estimators": 40}, metric="auc").run()
    verdict = project.hpo("status", "--format", "json").json()["verdict"]
    assert verdict["tuned_interval"][0] < 0.5 < verdict["tuned_interval"][1]
    assert verdict["alternatives"][0]["name"] == "seen" and verdict["alternatives"][0]["score"] > 0.95
    assert verdict["sentence"].index("rows from new groups") < verdict["sentence"].index("that it has seen")


@pytest.mark.parametrize("name", ["state", "Neighborhood", "zip_code"])
def test_an_ordinary_category_is_no_entity(project, name):
    assert problem_of(project, visits(name, [f"a{each}" for each in range(40)])).folds.scheme == "stratified"


def test_a_few_kinds_of_device_are_no_entities(project):
    kinds = np.arange(600) % 10
    frame = table("regression", 600).assign(
        device=np.array(list("abcdefghij"))[kinds], y=lambda rows: rows["y"] + kinds
    )
    assert problem_of(project, frame).folds.scheme == "plain"


def test_a_few_firms_are_entities(project):
    frame = visits("firm", list("abcdefghij"), people=10, each=30)
    assert problem_of(project, frame.assign(y=frame["x2"] * 9 + frame["x0"])).folds.scheme == "group"


def test_a_numbering_under_any_name_says_nothing_of_new_groups(project):
    problem = problem_of(project, visits("q", range(1, 41), shuffled=False))
    assert problem.folds.scheme == "group" and "q" not in problem.table.schema.names


def test_a_rank_a_measurement_or_an_even_scale_is_no_id(project):
    shuffled = np.random.default_rng(0).permutation(300)
    frame = table().assign(class_rank=shuffled, gauge=np.arange(300) * 5, dose=shuffled[::-1], price_index=shuffled + 9)
    assert problem_of(project, frame).choices.ids == ()


def test_an_entity_that_makes_no_difference_changes_nothing(project):
    assert problem_of(project, table(rows=600).assign(person=np.arange(600) % 60)).folds.scheme == "stratified"


DAYS = pd.date_range("2020-01-01", periods=600)
MONTHS = pd.date_range("1970-01-01", periods=600, freq="MS")
CLOCKS = {
    "date": {"q": DAYS},
    "20200101": {"q": DAYS.strftime("%Y%m%d").astype(int)},
    "202001": {"q": MONTHS.strftime("%Y%m").astype(int)},
    "a number called date": {"date": np.arange(600) + 43_000},
    "Unix time": {"created": DAYS.as_unit("s").astype(int)},
    "year and month": {"year": MONTHS.year, "month": MONTHS.month},
    "named months": {"sale_year": MONTHS.year, "sale_month": MONTHS.month_name()},
    "quarters": {"q": [f"{1850 + each // 4} Q{each % 4 + 1}" for each in range(600)]},
    "weeks": {"q": pd.date_range("2010-01-04", periods=600, freq="7D").strftime("%G-W%V")},
    "1970 Jan": {"q": MONTHS.strftime("%Y %b")},
    "fractional years": {"time": 1949 + np.arange(600) / 12},
    "two-digit years": {"year": 60 + np.arange(600) // 20},
    "with blanks": {"q": DAYS.where(np.arange(600) % 50 > 0)},
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_event_time_orders_the_folds(project, clock):
    frame = walk().assign(**CLOCKS[clock]).sample(frac=1, random_state=0)
    problem = problem_of(project, frame)
    assert problem.folds.scheme == "time" and problem.choices.time == tuple(CLOCKS[clock])
    assert all(frame.index[fold.train].max() < frame.index[fold.valid].min() for fold in problem.folds.folds)


@pytest.mark.parametrize(
    "column",
    [{"birth_date": DAYS}, {"YearBuilt": MONTHS.year}, {"q": MONTHS + pd.to_timedelta(np.arange(600) ** 2 % 25, "D")}],
)
def test_a_date_that_describes_the_row_is_no_clock(project, column):
    assert problem_of(project, walk().assign(**column).sample(frac=1, random_state=0)).folds.scheme == "plain"


def test_a_clock_that_makes_no_difference_changes_nothing(project):
    assert problem_of(project, table("regression", 600).assign(date=DAYS)).folds.scheme == "plain"


def test_shops_that_report_every_day_are_forecast_and_stay_a_feature(project):
    shops = [walk(100).assign(date=DAYS[:100], shop=f"s{each}") for each in range(8)]
    frame = pd.concat(shop.assign(y=shop["y"] + 5 * number) for number, shop in enumerate(shops))
    problem = problem_of(project, frame.assign(x=np.random.default_rng(1).normal(size=800)))
    assert problem.folds.scheme == "time" and "shop" in problem.table.schema.names


def test_time_and_group_work_together(project):
    frame = visits("g", range(40), shuffled=False).assign(t=np.tile(np.arange(15), 40))
    folds = problem_of(project, frame, cv={"group": "g", "time": "t"}).folds
    assert are_kept_apart(frame["g"], folds)
    assert all(frame["t"][fold.train].max() < frame["t"][fold.valid].min() for fold in folds.folds)
    assert "On rows from new groups, later in time" in project.run().out


@pytest.mark.parametrize(
    "frame", [visits("patient", range(40)), walk().assign(**CLOCKS["year and month"]), table()], ids=len
)
def test_init_writes_its_guess_as_a_comment_that_gives_the_same_folds(project, frame):
    guessed = project.write(frame).problem()
    assert hpo("init", "train.csv", "--target", "y", "-o", "new.yaml").status == 0
    written = load_config("new.yaml").config
    assert written.cv == load_config("c.yaml").config.cv
    assert identity_of(read_objective(written, []).problem) == identity_of(guessed)
    text = (project.folder / "new.yaml").read_text()
    (project.folder / "new.yaml").write_text(text.replace("# cv:", "cv:", 1))
    told = read_objective(load_config("new.yaml").config, []).problem
    assert identity_of(told)["folds"] == identity_of(guessed)["folds"] and told.seen is None


def test_a_study_keeps_its_choices_whatever_hpo_would_choose_now(project, monkeypatch):
    project.write(visits("patient", range(40))).search()
    monkeypatch.setattr("hpo_cli.inspection.flattery.entity_candidates", lambda table: [])
    assert project.problem().folds.scheme == "stratified"
    assert len(project.search(n_trials=4)) == 4


@pytest.mark.parametrize(("spread", "scheme"), [(1, "plain"), (1e7, "time")])
def test_numbers_as_large_as_unix_times_are_a_clock_only_if_they_span_days(project, spread, scheme):
    frame = table("regression")
    assert project.write(frame.assign(a=frame["a"] * spread + 1.7e9)).problem().folds.scheme == scheme
