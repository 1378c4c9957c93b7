"""`hpo init`: a commented config that fits a table."""

import os
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hpo_cli.config.load import validate
from hpo_cli.config.sections import Config
from hpo_cli.config.space_syntax import declarations_of, inline
from hpo_cli.errors import InputError, listing
from hpo_cli.files import as_json, write_text
from hpo_cli.metrics import METRICS
from hpo_cli.workflow.plan import Plan, make_plan

SCHEMA_FILE = "hpo.schema.json"


def config_schema() -> str:
    return as_json(Config.model_json_schema())


def write_starter(data: Path, target: str, options: Mapping[str, Any], path: Path, notices: list[str]) -> Plan:
    if path.exists():
        raise InputError(f"{path} exists. Name another file with -o.")
    given = {"path": str(data), "target": target, **options}
    plan = make_plan(validate(Config, {"data": given}), notices)
    useless = [advice.column for advice in plan.advice if advice.topic in ("id", "constant")]
    given["target"] = plan.setup.table.schema.target.name
    if useless and len(useless) < len(plan.setup.table.schema.columns):
        given["drop"] = [*plan.config.data.drop, *useless]
        notices.append(f"The config drops these id-like or constant columns: {listing(map(repr, useless))}.")
        plan = make_plan(validate(Config, {"data": given}), [])
    for key in given.keys() & {"path", "test"}:
        given[key] = Path(os.path.relpath(getattr(plan.config.data, key), path.parent)).as_posix()
    write_text(path.with_name(SCHEMA_FILE), config_schema())
    write_text(path, "\n".join(_lines(plan, given)) + "\n")
    return plan


def _comment(text: str) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(text, 116)]


def _lines(plan: Plan, data: Mapping[str, Any]) -> list[str]:
    problem, target = plan.setup.problem, plan.setup.table.schema.target
    lines = [f"# yaml-language-server: $schema={SCHEMA_FILE}", "data:"]
    lines += [f"  {key}: {inline(value)}" for key, value in data.items()]
    if target.task == "binary" and "positive" not in data:
        lines.append(f"  positive: {inline(target.classes[1])}  # the rarer class")
    others = [
        name for name, metric in METRICS.items() if metric.of == METRICS[problem.metric].of and name != problem.metric
    ]
    lines += ["", f"task: {target.task}", f"metric: {problem.metric}  # or {', '.join(others[:8])}", ""]
    for advice in plan.advice:
        lines += _comment(advice.text)
        if advice.topic in ("time", "group"):
            lines.append(f"# cv: {inline({advice.topic: advice.column})}")
    lines += [""] * bool(plan.advice)
    lines += ["n_trials: 100", "# timeout: 10m  # with n_trials removed, the search fills the time", ""]
    lines += ["# The built-in space for this table. Edit it freely: a plain value fixes a parameter.", "space:"]
    lines += [f"  {plan.family.name}:"]
    return lines + [f"    {name}: {inline(each)}" for name, each in declarations_of(plan.space).items()]
