"""A table and its problem in words, for the start of a run and for `hpo check`."""

import numpy as np

from hpo_cli.config.config import Config
from hpo_cli.data.table import Table
from hpo_cli.errors import counted, listing
from hpo_cli.problem import Problem, expected_task
from hpo_cli.query_metrics import USUAL_DEPTH


def describe_problem(config: Config, problem: Problem) -> list[str]:
    score = f"{problem.metric} ({'higher' if problem.scorer.metric.maximize else 'lower'} is better)"
    score += f" against {listing(config.pareto[1:])}" if config.pareto else ""
    return [
        f"Data: {counted(problem.rows, 'row')} and {counted(problem.features, 'feature')} from {problem.source}.",
        f"{_task_of(config, problem)}.",
        f"Score: {score} over {problem.folds.description}; loss: {problem.loss.name}.",
    ]


def _task_of(config: Config, problem: Problem) -> str:
    target = problem.schema.target
    y = problem.table.truth.y
    task = f"Task: {target.task}{'' if config.task else ' (inferred)'}, predicting {target.name!r}"
    if target.task == "binary":
        is_by_rarity = config.table.positive is None and y.mean() < 0.5
        return f"{task}; the positive class is {target.classes[1]!r}{', the rarer' if is_by_rarity else ''}"
    if target.classes:
        return f"{task}; the classes are {listing(map(repr, target.classes))}"
    if target.task == "ranking":
        return f"{task}; each {problem.schema.query!r} is one list, scored to place {problem.loss.at or USUAL_DEPTH}"
    if expected_task(config) is None and len(set(y[:10_000].tolist())) <= 20:
        return f"{task}; if its few values are classes, write task: multiclass"
    return task


def describe_columns(table: Table) -> list[tuple[str, str, int, str]]:
    """Each column's name, type, missing values, and levels or range."""
    rows = []
    for column, values in table.by_column():
        if column.kind == "category":
            levels = listing((repr(level[:24]) for level in column.levels), 5)
            detail = f"{counted(len(column.levels), 'level')}: {levels}"
        else:
            span = column.span or (float(np.nanmin(values)), float(np.nanmax(values)))
            detail = " to ".join(map(column.spelled, span))
        rows.append((column.name, str(column.kind), int(np.isnan(values).sum()), detail))
    return rows
