"""Commands that predict with a model, or train one trial again."""

from pathlib import Path
from typing import Annotated

import typer

from hpo_cli.cli import options
from hpo_cli.cli.options import Assignments, ConfigPath, DataPath, Output, Storage, TrialNumber
from hpo_cli.errors import InputError


def predict(
    source: Annotated[
        Path, typer.Argument(metavar="CONFIG_OR_MODEL_FOLDER", help="A config, or a study's or model's folder.")
    ],
    data: DataPath,
    output: Output = None,
    copy: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="An input column to copy to the output, such as an id.")
    ] = None,
    assignments: Assignments = None,
) -> None:
    """Write predictions for new rows, as CSV."""
    from hpo_cli import load_model
    from hpo_cli.cli.display import Terminal
    from hpo_cli.commands.predicting import predict_file
    from hpo_cli.config.load import validate
    from hpo_cli.config.sections import FileOptions

    inputs: list[Path | None] = [data]
    if source.is_dir():
        folder = source / "model" if (source / "model").is_dir() else source
        with options.without_a_config():
            reading = validate(FileOptions, options.data_options_of(assignments))
    else:
        with options.config_at(source, assignments, None) as loaded:
            folder, reading = loaded.config.folder / "model", loaded.config.table
            if folder.exists():
                from hpo_cli.commands.staleness import refuse_a_stale_model

                refuse_a_stale_model(loaded)
            # The model itself remembers how the training file wrote numbers and dates.
            overridden = {key[-1] for key in loaded.document.overridden}
            reading = reading.model_copy(update=dict.fromkeys({"decimal", "date_order"} - overridden))
            inputs += [source, *loaded.config.files]
        if not folder.exists():
            raise InputError(f"There is no model in {folder} yet. hpo run makes it, or hpo fit from the trials so far.")
    model = load_model(folder)
    with options.results_to(output, *inputs, folder) as stream:
        notices = predict_file(model, data.expanduser(), reading, copy or (), stream)
    for notice in notices:
        Terminal().notice(notice)


def fit(
    config: ConfigPath,
    trial: TrialNumber = None,
    data: Annotated[Path | None, typer.Option(metavar="FILE", help="A newer table. Default: the study's.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FOLDER", help="Default: in the study's folder.")
    ] = None,
    storage: Storage = None,
    assignments: Assignments = None,
) -> None:
    """Fit and save one trial's model."""
    from hpo_cli.cli.display import Terminal
    from hpo_cli.commands.refit import fit_trial

    notices: list[str] = []
    with options.study_of(config, assignments, storage) as opened:
        number, folder = fit_trial(opened.config, opened.study, trial, data, output, notices)
    for notice in (*notices, f"Fitted trial {number} alone. hpo predict takes its folder in place of a config:"):
        Terminal().notice(notice)
    print(folder)


def oof(config: ConfigPath, output: Output = None, storage: Storage = None, assignments: Assignments = None) -> None:
    """Write the best trial's out-of-fold predictions, as CSV."""
    from hpo_cli.commands.refit import out_of_fold_columns
    from hpo_cli.model.sheets import write_columns

    with options.study_of(config, assignments, storage) as opened, options.results_to(output, *opened.inputs) as stream:
        write_columns(stream, out_of_fold_columns(opened.config, opened.study))
