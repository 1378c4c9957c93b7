"""`hpo init`: a commented config that fits a table."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hpo_cli.commands.outputs import check_output
from hpo_cli.commands.plan import read_objective
from hpo_cli.config.config import Config
from hpo_cli.config.load import validate
from hpo_cli.errors import InputError
from hpo_cli.files import as_json, write_text
from hpo_cli.metrics import METRICS
from hpo_cli.objectives.base import Objective
from hpo_cli.problem import Choices
from hpo_cli.space.syntax import declarations_of, inline

SCHEMA_FILE = "hpo.schema.json"


def config_schema() -> str:
    return as_json(Config.model_json_schema())


def write_starter(data: Path, target: str, options: Mapping[str, Any], path: Path, notices: list[str]) -> Objective:
    if path.exists():
        raise InputError(f"{path} exists. Name another file with -o.")
    check_output(path)
    given = {"path": str(data), "target": target, **options}
    objective = read_objective(validate(Config, {"data": given}), notices)
    given["target"] = objective.problem.schema.target.name
    for key in given.keys() & {"path", "test"}:
        given[key] = Path(os.path.relpath(getattr(objective.config.table, key), path.parent)).as_posix()
    write_text(path.with_name(SCHEMA_FILE), config_schema())
    write_text(path, "\n".join(_lines(objective, given)) + "\n")
    return objective


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(text, 116)]


def _cv_lines(choices: Choices) -> list[str]:
    """Comments, since hpo takes what a config says as the user's word, and its own guess with more care."""
    time = choices.time[0] if len(choices.time) == 1 else choices.time
    guessed = {key: value for key, value in (("group", choices.group), ("time", time)) if value}
    lines = ["# hpo guesses the folds. If you know what new rows will be like, say so:"]
    if guessed:
        lines.append(f"# cv: {inline(guessed | ({'folds': choices.folds} if choices.folds else {}))}  # its guess")
    return [*lines, "# cv: {shuffle: true}  # like these; for later rows or new groups, set time or group"]


def _lines(objective: Objective, data: Mapping[str, Any]) -> list[str]:
    problem = objective.problem
    target = problem.schema.target
    lines = [f"# yaml-language-server: $schema={SCHEMA_FILE}", "data:"]
    lines += [f"  {key}: {inline(value)}" for key, value in data.items()]
    if target.task == "binary" and "positive" not in data:
        lines.append(f"  positive: {inline(target.classes[1])}")
    others = [
        name
        for name, metric in METRICS.items()
        if metric.of == METRICS[problem.metric].of and name not in (problem.metric, "cost")
    ]
    lines += ["", f"task: {target.task}", f"metric: {problem.metric}  # or {', '.join(others[:8])}", ""]
    for finding in objective.findings:
        lines += _comment(finding.text)
    lines += [*_cv_lines(problem.choices), ""]
    lines += ["n_trials: 100", "# timeout: 10m  # with n_trials removed, the search fills the time", ""]
    if problem.choices.companions:
        lines += ["companions: auto  # other kinds of model for the ensemble, which a written space must ask for", ""]
    lines += ["# The built-in space for this table. Edit it freely: a plain value fixes a parameter.", "space:"]
    for family, space in objective.space.families.items():
        lines += [f"  {family}:", *(f"    {name}: {inline(value)}" for name, value in declarations_of(space).items())]
    return lines
