"""Commands for a study that several machines work on."""

import time
from pathlib import Path
from typing import Annotated

import typer

from hpo_cli.cli.options import (
    Assignments,
    ConfigPath,
    Storage,
    StudyPath,
    Timeout,
    Trials,
    Workers,
    count_or_word,
    overrides_of,
    study_of,
)
from hpo_cli.errors import InputError, counted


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

    terminal, limits = Terminal(), {"n_trials": trials, "timeout": timeout, "workers": count_or_word(workers)}
    try:
        with terminal:
            summary = work(config, overrides_of(assignments, storage), terminal, context.obj or time.time(), **limits)
    except KeyboardInterrupt:
        terminal.notice("Interrupted. This worker's trials are back in the queue.")
        raise typer.Exit(130) from None
    show_summary(summary, ended=False)
    terminal.notice("A worker saves no files. hpo run does, on any machine that has the config and the data.")


def copy(
    config: StudyPath,
    to: Annotated[str, typer.Option(metavar="URL", help="sqlite:///FILE or postgresql://HOST/NAME.")],
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Copy a study to another database."""
    from hpo_cli.commands.copying import copy_study
    from hpo_cli.config.address import parse_address

    try:
        target = parse_address(to, Path(), ())
    except InputError as error:
        raise InputError(f"--to: {error}") from None
    with study_of(config, assignments, storage) as opened:
        copy_study(study := opened.study, target)
    trials = counted(study.trial_count, "trial")
    print(f"Copied {study.name!r}, with {trials}, to {target}. To go on there, set storage in the config.")
