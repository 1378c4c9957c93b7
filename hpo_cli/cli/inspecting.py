"""Commands that read a study. All of them work while a run is going."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from hpo_cli.cli.options import (
    Assignments,
    ConfigPath,
    Format,
    Storage,
    StudyPath,
    TrialNumber,
    config_at,
    model_of,
    results_to,
    study_of,
)
from hpo_cli.errors import HpoError, InputError, counted, printable
from hpo_cli.files import as_json


def status(
    config: Annotated[
        Path | None,
        typer.Argument(metavar="[CONFIG]", help="A config or a study's folder. Default: all of ./studies/."),
    ] = None,
    form: Format = "table",
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Show a study's progress, best trial and verdict."""
    from hpo_cli.cli.display import Terminal, show_studies, show_summary
    from hpo_cli.commands.staleness import edits_since, other_cut
    from hpo_cli.results.summary import by_verdict, summarize, summarize_all

    if config is None:
        summaries = summarize_all(Path("studies"), Terminal().warning)
        if form == "json":
            print(as_json([summary.as_json() for summary in summaries]), end="")
        else:
            show_studies(sorted(summaries, key=by_verdict))
        return
    with study_of(config, assignments, storage, may_be_stale=True) as opened:
        summary = summarize(opened.study, opened.folder)
        if opened.loaded is not None:
            summary = replace(summary, changes=edits_since(opened.study, opened.config))
            if not summary.changes:
                changes = other_cut(opened.study.applied_decision, opened.config)
                if changes:
                    Terminal().warning(f"{'; '.join(changes)}. hpo run applies that.")
    if form == "json":
        print(as_json(summary.as_json()), end="")
    else:
        show_summary(summary, ended=False)


def trials(
    config: StudyPath,
    form: Annotated[Literal["table", "json", "csv"], typer.Option("--format", help="The output format.")] = "table",
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """List every trial: as a table, the best first."""
    from hpo_cli.cli.display import show_trials
    from hpo_cli.model.sheets import write_columns
    from hpo_cli.results.trials import as_columns, describe_trials

    with study_of(config, assignments, storage) as opened:
        records = describe_trials(opened.study)
    if form == "json":
        print(as_json(records), end="")
    elif form == "csv":
        write_columns(sys.stdout, as_columns(records))
    else:
        show_trials(records, opened.study.settings.metric, opened.study.sign)


def logs(
    config: StudyPath,
    trial: Annotated[int, typer.Argument(metavar="TRIAL", help="The trial's number.")],
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Show what a trial of your own code printed, and its traceback."""
    from hpo_cli.cli.display import Terminal
    from hpo_cli.commands.logs import log_text

    with study_of(config, assignments, storage, may_be_stale=True) as opened:
        text = log_text(opened.study, opened.folder, trial)
    print(printable(text) if sys.stdout.isatty() else text, end="")
    if not text:
        Terminal().notice(f"Nothing that trial {trial} printed is in {opened.folder}.")


def export(
    config: StudyPath,
    form: Annotated[
        Literal["json", "onnx", "mlflow"],
        typer.Option("--format", help="json: the best trial's parameters. The others: the whole model, to -o."),
    ] = "json",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PATH", help="Default for json: standard output.")
    ] = None,
    trial: TrialNumber = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows to check ONNX on. Default: the config's table.")
    ] = None,
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Write the best trial's parameters as JSON, or the model that predict uses as ONNX or for MLflow."""
    if data is not None and form != "onnx":
        raise InputError("--data gives the rows that an ONNX model is checked on. Add --format onnx, or remove it.")
    if form != "json":
        from hpo_cli.cli.display import Terminal
        from hpo_cli.commands.shipping import ship

        if trial is not None:
            raise InputError(f"{form} is for a saved model. Run hpo fit --trial {trial}, and export its folder.")
        if output is None:
            raise InputError(f"Name the {'file' if form == 'onnx' else 'folder'} to write, with -o.")
        Terminal().notice(ship(model_of(config, assignments, storage), form, output, data, config))
        print(output)
        return
    from hpo_cli.results.trials import export_record

    with study_of(config, assignments, storage) as opened:
        record = export_record(opened.study, trial)
        with results_to(
            output, *opened.inputs, renews=opened.folder / "best.json" if trial is None else None
        ) as stream:
            stream.write(as_json(record))


def report(
    config: StudyPath,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: report.html in the study's folder.")
    ] = None,
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Write the report: one HTML page that works offline."""
    from hpo_cli.commands.outputs import check_output
    from hpo_cli.report.page import write_report

    with study_of(config, assignments, storage) as opened:
        check_output(output, opened.inputs, renews=opened.folder / "report.html")
        path = output or opened.folder / "report.html"
        write_report(opened.study, path)
    print(path)


def dashboard(
    config: StudyPath,
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65_535, help="The port to serve on.")] = 8080,
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Browse the study in optuna-dashboard. Read-only, on 127.0.0.1; needs the dashboard extra."""
    from hpo_cli.cli.display import Terminal
    from hpo_cli.storage.database import Database

    with study_of(config, assignments, storage) as opened:
        database = Database(opened.address)
    try:
        import optuna_dashboard
    except ImportError:
        raise InputError(
            f"The dashboard is an extra. Install it with: {sys.executable} -m pip install optuna-dashboard"
        ) from None
    Terminal().notice(f"Serving http://127.0.0.1:{port}/, read-only. Ctrl-C stops it.")
    try:
        optuna_dashboard.run_server(database.read_only_storage(), host="127.0.0.1", port=port)
    except OSError as error:
        raise HpoError(f"Cannot serve on port {port}: {error.strerror}. Choose another with --port.") from None


def import_(
    config: ConfigPath,
    source: Annotated[
        str, typer.Option("--from", metavar="URL", help="sqlite:///FILE, a file's path, or postgresql://HOST/NAME.")
    ],
    study: Annotated[str | None, typer.Option(metavar="NAME", help="Which study, if it holds several.")] = None,
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Bring in the trials of a study that Optuna made. The source is only read."""
    from hpo_cli.cli.display import Terminal
    from hpo_cli.commands.importing import import_study
    from hpo_cli.config.address import parse_address

    try:
        address = parse_address(source if "://" in source else f"sqlite:///{source}", Path(), ())
    except InputError as error:
        raise InputError(f"--from: {error}") from None
    notices: list[str] = []
    with config_at(config, assignments, storage) as loaded:
        done = import_study(loaded, address, study, notices)
    for notice in notices:
        Terminal().notice(notice)
    print(done)


def copy(
    config: StudyPath,
    to: Annotated[str, typer.Option(metavar="URL", help="sqlite:///FILE or postgresql://HOST/NAME.")],
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Copy a study to another database."""
    from hpo_cli.commands.lifecycle import copy_study
    from hpo_cli.config.address import parse_address

    try:
        target = parse_address(to, Path(), ())
    except InputError as error:
        raise InputError(f"--to: {error}") from None
    with study_of(config, assignments, storage) as opened:
        study = opened.study
        copy_study(study, target)
    trials = counted(study.trial_count, "trial")
    print(f"Copied {study.name!r}, with {trials}, to {target}. To go on there, set storage in the config.")
