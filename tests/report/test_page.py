"""The report, opened in a real browser."""

import copy
import os
import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from support import SMALL_SPACE, choices, floats, ints, table, wide_table

from hpo_cli.results.generations import generations
from hpo_cli.results.parameters import importances

HOSTILE = '</script><img src="x" onerror="alert(1)"><a href="x">{{7*7}}'
COMMON = {"Trials by state", "Best score against time", "Learning curves", "Feature importance", "Parallel coordinates"}
CLASSES = {"ROC", "Calibration", "Confusion matrix", "Lift", "Precision and recall"}
NUMBERS = {"Residuals", "Actual against predicted, by decile"}


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def open_report(browser, project):
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.message))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

    def drawn_charts():
        page.goto((project.study_folder / "report.html").as_uri())
        page.wait_for_function(
            "[...document.querySelectorAll('.chart')].every(c => c.querySelector('.point, .js-line, .hm image'))"
        )
        assert trouble == []
        return page, set(page.locator("figure h3").all_inner_texts())

    yield drawn_charts
    page.close()


@pytest.mark.parametrize(
    ("task", "own"),
    [("binary", CLASSES | {"Cost against threshold"}), ("multiclass", CLASSES), ("regression", NUMBERS)],
)
def test_every_chart_is_drawn_offline_and_the_users_text_stays_text(project, open_report, task, own):
    frame = table(task).rename(columns={"a": "<b>a</b>", "y": HOSTILE}).replace({"yes": HOSTILE, "low": HOSTILE})
    space = SMALL_SPACE | {"extra_trees": choices(False, True), "max_bin": ints(9, 11, when={"extra_trees": True})}
    costs = {"false_negative": 3, "false_positive": 1} if task == "binary" else None
    project.write(frame, space, data={"target": HOSTILE}, n_trials=14, costs=costs).run()
    page, charts = open_report()
    assert charts >= COMMON | own | {"Parameter importance", "num_leaves", "extra_trees", "Effect of <b>a</b>"}
    assert project.hpo("status", "--format", "json").json()["verdict"]["sentence"] in page.inner_text("#verdict")
    assert HOSTILE in page.inner_text("main")
    assert "<b>a</b>" in page.locator(".ytick").all_text_contents()
    assert page.locator("main img, main a").count() == 0
    assert "300 rows and 3 columns" in page.inner_text("main > section")
    assert '"num_iterations"' in page.inner_text("#params")


def test_the_effects_are_those_that_the_table_was_made_with(project):
    project.write(table("regression", rows=3000), SMALL_SPACE).run()
    with project.study() as study:
        a, b, colour = study.result.effects
    assert [np.polyfit(own.values, own.changes[0], 1)[0] for own in (a, b)] == pytest.approx([2, -1], abs=0.15)
    assert colour.changes[0] == pytest.approx([-1 / 3, -1 / 3, 2 / 3], abs=0.15)


def test_one_trial(project, open_report):
    project.write(n_trials=1).run()
    assert open_report()[1] >= COMMON | CLASSES


def test_no_complete_trial(project, open_report):
    project.write(pruner={"name": "threshold", "upper": 0.001}).search()
    assert project.hpo("report").status == 0
    page, charts = open_report()
    assert charts == {"Trials by state", "Learning curves"}
    assert "No trial is complete" in page.inner_text("#verdict")


def test_a_range_that_is_too_narrow_is_named_with_a_wider_one(project):
    space = {"eta": floats(0.001, 0.01, log=True), "feature_fraction": floats(0.3, 1), "n_estimators": 20}
    project.write(table("regression"), space, n_trials=30).search()
    project.hpo("report")
    page = (project.study_folder / "report.html").read_text(encoding="utf-8")
    assert "eta: {type: float, low: 0.001, high: 0.04, log: true}" in page
    assert "<b>feature_fraction</b>" not in page  # its best is at 1, beyond which there is nothing


def test_the_parameter_that_decides_the_score_is_the_most_important(project):
    space = {"eta": floats(0.001, 0.3, log=True), "lambda_l2": floats(0, 0.01), "max_bin": ints(250, 255)}
    project.write(table("regression"), space | {"n_estimators": 10}, sampler="random", n_trials=40).search()
    with project.study() as study:
        assert importances(study)["eta"] > 0.5


def test_two_thousand_trials_stay_under_ten_megabytes(project):
    project.write(n_trials=12).search()

    def add_copies():
        rng = np.random.default_rng(0)
        for number in range(12, 2000):
            trial = copy.deepcopy(study.ledger.trials[number % 12])
            trial.number, trial.value = number, trial.value + rng.random()
            study.ledger.save(trial)

    with project.study() as study:
        study.ledger.write(add_copies)
    assert project.hpo("report").status == 0
    assert (project.study_folder / "report.html").stat().st_size < 10_000_000


def test_an_evolution_is_shown_by_generation_and_a_front_as_a_table(project, open_report):
    wide_table(seed=1).to_csv("test.csv", index=False)
    sampler = {"name": "evolution", "population": 4}
    project.write(wide_table(), data={"test": "test.csv"}, pareto=["auc", "n_features"], sampler=sampler, n_trials=12)
    project.config.write_text(
        project.config.read_text() + "space: {lightgbm: auto, sklearn.naive_bayes.GaussianNB: {}}"
    )
    project.run()
    page, charts = open_report()
    by_generation = {f"{what} by generation" for what in ("Fitness", "Families", "Columns kept")}
    assert charts >= by_generation | {"How often each column is kept", "Pareto front: auc against n_features"}
    assert page.locator("#front tr").count() == 1 + len(project.hpo("export").json()["pareto_front"])
    trials = project.trials()
    with project.study() as study:
        last = generations(study)[-1]
    assert last.best_score == max(trial["score"] for trial in trials)
    assert last.mean_score == pytest.approx(np.mean([trial["score"] for trial in trials[8:]]))
    assert last.mean_columns == np.mean([trial["n_features"] for trial in trials[8:]])


def test_a_function_has_a_report(project, open_report):
    project.write_function("def f(p, report):\n    report(p['x'])\n    return p['x']", n_trials=10).run()
    page, charts = open_report()
    assert charts >= {"Best score against time", "Learning curves", "x"}
    assert "The best score is" in page.inner_text("#verdict")
