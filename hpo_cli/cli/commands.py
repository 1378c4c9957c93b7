"""The command line. Each command imports what it needs when it runs, so that `--help` is instant."""

from typing import Annotated

import typer

from hpo_cli.cli import inspecting, modelling, tuning
from hpo_cli.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hpo {__version__}")
        raise typer.Exit


@app.callback()
def hpo(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Tune models on a table, from a few lines of YAML."""


app.command()(tuning.init)
app.command()(tuning.check)
app.command(help="Tune, then write the final model, the verdict and the report. An existing study is continued.")(
    tuning.run
)
app.command("resume", help="Continue a study. Like run, but the study must already exist.")(tuning.run)
app.command()(tuning.worker)
app.command("import")(inspecting.import_)
app.command()(inspecting.copy)
app.command()(inspecting.status)
app.command()(inspecting.trials)
app.command()(inspecting.logs)
app.command()(inspecting.report)
app.command()(inspecting.dashboard)
app.command()(inspecting.export)
app.command()(modelling.predict)
app.command()(modelling.evaluate)
app.command()(modelling.compare)
app.command()(modelling.fit)
app.command()(modelling.oof)
app.command()(tuning.schema)
