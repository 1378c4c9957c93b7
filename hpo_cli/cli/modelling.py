"""Commands that predict with a model, check it, or train one trial again."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hpo_cli.cli import options
from hpo_cli.cli.options import Assignments, ConfigPath, DataPath, Format, ModelPath, Output, Storage, TrialNumber
from hpo_cli.errors import InputError
from hpo_cli.files import as_json


def predict(
    source: ModelPath,
    data: DataPath,
    output: Output = None,
    copy: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="An input column to copy to the output, such as an id.")
    ] = None,
    interval: Annotated[
        float | None, typer.Option(metavar="LEVEL", help="Add lower and upper, which hold this share of targets: 0.9.")
    ] = None,
    explain: Annotated[
        str | None, typer.Option(metavar="N|all", help="Add each row's N main reasons, or every column's effect.")
    ] = None,
    assignments: Assignments = None,
) -> None:
    """Write predictions for new rows, as CSV."""
    from hpo_cli.cli.display import Terminal
    from hpo_cli.commands.predicting import predict_file
    from hpo_cli.model.answers import Answers

    saved = options.model_of(source, assignments)
    model = saved.load(with_background=interval is not None)
    answers = Answers(model, interval, options.count_or_word(explain))
    with options.results_to(output, data, source, *saved.inputs) as stream:
        notices = predict_file(model, answers, data.expanduser(), saved.reading, copy or (), stream)
    for notice in notices:
        Terminal().notice(notice)


def evaluate(
    source: ModelPath,
    data: DataPath,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Also score each value or range of it.")] = None,
    form: Format = "table",
    assignments: Assignments = None,
) -> None:
    """Score the model on labelled rows. Changes nothing."""
    from hpo_cli.cli.display import Terminal, show_assessment
    from hpo_cli.data.schema import Encoder
    from hpo_cli.io.reading import read_file
    from hpo_cli.problem import own_metric_of
    from hpo_cli.results.assessment import assess

    saved = options.model_of(source, assignments)
    model = saved.load(with_background=True)
    is_weighted = model.schema.weight is not None
    own_metric = own_metric_of(saved.loaded.config, is_weighted, bool(model.classes)) if saved.loaded else None
    assessment = assess(
        model, read_file(data.expanduser(), Encoder(model.schema, saved.reading).options), saved.reading, own_metric, by
    )
    for notice in assessment.notices:
        Terminal().warning(notice)
    if form == "json":
        print(as_json(asdict(assessment)), end="")
    else:
        show_assessment(assessment, by or "")


def compare(
    sources: Annotated[
        list[Path], typer.Argument(metavar="CONFIG CONFIG...", help="Configs or folders. The first is the yardstick.")
    ],
    data: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labelled rows to compare on. Default: the studies' folds.")
    ] = None,
    form: Format = "table",
    assignments: Assignments = None,
) -> None:
    """Say whether one study's model is better than another's by more than noise. Changes nothing."""
    from hpo_cli.cli.display import Terminal, show_comparison
    from hpo_cli.data.schema import Encoder
    from hpo_cli.io.reading import read_file
    from hpo_cli.results.comparison import compare_on, compare_out_of_fold

    if len(sources) < 2:
        raise InputError("Name two studies or more, as in hpo compare old.yaml new.yaml.")
    if data is None:
        with ExitStack() as stack:
            opened = [stack.enter_context(options.study_of(source, assignments, None)) for source in sources]
            comparison = compare_out_of_fold([source.study for source in opened])
    else:
        saved = [options.model_of(source, assignments) for source in sources]
        models = [(model.name, model.load(with_background=True), model.reading) for model in saved]
        cells = [read_file(data.expanduser(), Encoder(model.schema, reading).options) for _, model, reading in models]
        comparison = compare_on(cells, models)
    if form == "json":
        print(as_json(asdict(comparison) | {"sentences": comparison.sentences}), end="")
    else:
        show_comparison(comparison)
    for notice in comparison.notices:
        Terminal().warning(notice)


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
    """Write the exported trial's out-of-fold predictions, as CSV."""
    from hpo_cli.commands.refit import out_of_fold_columns
    from hpo_cli.model.sheets import write_columns

    with options.study_of(config, assignments, storage) as opened, options.results_to(output, *opened.inputs) as stream:
        write_columns(stream, out_of_fold_columns(opened.config, opened.study))
