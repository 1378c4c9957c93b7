"""Commands that lead up to a search, and the search itself."""

import shlex
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from hpo_cli.cli import options
from hpo_cli.cli.options import Assignments, ConfigPath, DataPath, Storage, Timeout, Trials, Workers
from hpo_cli.errors import INTERRUPTED, InputError

DataKeys = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="As in data.sheet=2024.")]


def init(
    data: DataPath,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="CONFIG", help="Default: the table's name, with .yaml.")
    ] = None,
    assignments: DataKeys = None,
) -> None:
    """Write a commented config for a table. It never overwrites one. hpo.schema.json goes beside it, for editors."""
    from hpo_cli.cli.display import Terminal
    from hpo_cli.commands.starter import write_starter

    path = output or Path(f"{data.name.partition('.')[0] or 'config'}.yaml")
    notices = list[str]()
    terminal = Terminal()
    with options.without_a_config():
        objective = write_starter(data.expanduser(), target, options.data_options_of(assignments), path, notices)
    for notice in notices:
        terminal.notice(notice)
    for finding in objective.findings:
        terminal.warning(finding.text)
    print(f"Wrote {path}. Look it over, then: hpo run {shlex.quote(str(path))}")


def check(config: ConfigPath, storage: Storage = None, assignments: Assignments = None) -> None:
    """Check the config and data, and say what a run would do. Runs none of your code."""
    from hpo_cli.cli.display import show_check
    from hpo_cli.commands.checking import check as check_config

    with options.config_at(config, assignments, storage) as loaded:
        show_check(check_config(loaded))


def run(
    context: typer.Context,
    config: Annotated[Path, typer.Argument(metavar="CONFIG", help="The YAML config, or an Optuna script.")],
    arguments: Annotated[list[str] | None, typer.Argument(metavar="[-- ARGUMENTS]", help="For a script.")] = None,
    trials: Trials = None,
    timeout: Timeout = None,
    workers: Workers = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler: tcp://HOST:8786.")] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Rename the old study, and start a new one from its best trials.")
    ] = False,
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    from hpo_cli.cli.display import Terminal, show_summary
    from hpo_cli.commands.run import run as run_study
    from hpo_cli.config.address import without_password

    if options.is_script(config):
        if cluster or storage:
            raise InputError("--cluster and --storage need a config. A script names its own storage.")
        limits = {"n_trials": trials, "timeout": timeout, "workers": options.count_or_word(workers)}
        overrides = options.overrides_of(assignments) | {
            key: value for key, value in limits.items() if value is not None
        }
        raise typer.Exit(_run_script(config, arguments or [], overrides, context.info_name == "resume", restart))
    if arguments:
        raise InputError(f"Only a script takes arguments, such as {arguments[0]!r}. To change a key, use --set.")
    terminal = Terminal()
    try:
        with closing(terminal):
            summary = run_study(
                config,
                trials=trials,
                timeout=timeout,
                workers=options.count_or_word(workers),
                overrides=options.overrides_of(assignments, storage),
                resume=context.info_name == "resume",
                restart=restart,
                cluster=cluster,
                listener=terminal,
                started=context.obj,
            )
    except KeyboardInterrupt as interruption:
        so_far = getattr(interruption, "summary", None)
        if so_far is not None:
            show_summary(so_far, ended=False)
        words = [without_password(word) for word in sys.argv[2:] if not (so_far and word == "--restart")]
        again = ["hpo", "resume" if so_far else str(context.info_name), *words]
        terminal.notice(f"Interrupted. No finished trial is lost. To go on: {shlex.join(again)}")
        raise typer.Exit(INTERRUPTED) from None
    show_summary(summary, ended=True)


def _run_script(script: Path, arguments: list[str], overrides: dict[str, object], resume: bool, restart: bool) -> int:
    from hpo_cli.cli.display import Terminal

    given = options.script_options(script, overrides)
    from hpo_cli.scripts.script import run_script

    terminal = Terminal(sys.stderr)
    try:
        return run_script(script, arguments, given, terminal, resume, restart)
    except KeyboardInterrupt:
        terminal.notice("Interrupted. No finished trial is lost. The same command goes on from here.")
        return INTERRUPTED


def worker(
    context: typer.Context,
    config: ConfigPath,
    trials: Trials = None,
    timeout: Timeout = None,
    workers: Workers = None,
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Join a study from any machine, and run trials."""
    from hpo_cli.cli.display import Terminal, show_summary
    from hpo_cli.commands.run import work

    terminal = Terminal()
    limits = {"n_trials": trials, "timeout": timeout, "workers": options.count_or_word(workers)}
    try:
        with closing(terminal):
            summary = work(
                config, options.overrides_of(assignments, storage), terminal, context.obj or time.time(), **limits
            )
    except KeyboardInterrupt:
        terminal.notice("Interrupted. This worker's trials are back in the queue.")
        raise typer.Exit(INTERRUPTED) from None
    show_summary(summary, ended=False)
    terminal.notice("A worker saves no files. hpo run does, on any machine that has the config and the data.")


def schema() -> None:
    """Print the config's JSON Schema, for completion in editors."""
    from hpo_cli.commands.starter import config_schema

    print(config_schema(), end="")
