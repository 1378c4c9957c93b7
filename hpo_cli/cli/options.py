"""Arguments that several commands share, and opening what they name."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from hpo_cli.errors import InputError
from hpo_cli.files import writing

if TYPE_CHECKING:
    from hpo_cli.config.load import LoadedConfig
    from hpo_cli.storage.study import Study

ConfigPath = Annotated[Path, typer.Argument(metavar="CONFIG", help="The YAML config.")]
DataPath = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV, Parquet or xlsx file.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key, as in cv.folds=3.")
]
Storage = Annotated[
    str | None, typer.Option(metavar="URL", help="The study's database, as sqlite:///FILE or postgresql://HOST/NAME.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")]
Trials = Annotated[int | None, typer.Option(metavar="N", help="The study's total of finished trials.")]
Timeout = Annotated[str | None, typer.Option(metavar="S", help="This command's wall time: 90, 10m, 2h.")]
Workers = Annotated[str | None, typer.Option(metavar="N", help="Default: auto, to fit the usable CPUs.")]
TrialNumber = Annotated[int | None, typer.Option("--trial", metavar="N", help="Default: the best trial.")]


def count_or_word(given: str | None) -> int | str | None:
    return int(given) if given and given.isdecimal() else given


def overrides_of(assignments: Sequence[str] | None, storage: str | None = None) -> dict[str, Any]:
    from hpo_cli.config.document import parse_assignment

    return dict(map(parse_assignment, assignments or ())) | ({"storage": storage} if storage else {})


def data_options_of(assignments: Sequence[str] | None) -> dict[str, Any]:
    """For commands that read a table without a config: the keys under `data` that were set."""
    overrides = overrides_of(assignments)
    for key in overrides:
        if not key.startswith("data."):
            raise InputError(f"--set {key}: without a config, only keys under data can be set, as in data.sheet=2024.")
    return {key.removeprefix("data."): value for key, value in overrides.items()}


@contextmanager
def without_a_config() -> Iterator[None]:
    """Messages name config keys, which here can only be given as options."""
    try:
        yield
    except InputError as error:
        hint = " Give such a key with --set, as in --set data.KEY=VALUE." if " data." in str(error) else ""
        keys = "".join(f"{'.'.join(map(str, key))}: " for key in error.keys if key != ("data", "path"))
        raise InputError(f"{keys}{error}{hint}") from None


@contextmanager
def config_at(path: Path, assignments: Sequence[str] | None, storage: str | None) -> Iterator["LoadedConfig"]:
    from hpo_cli.config.load import load_config

    loaded = load_config(path, overrides_of(assignments, storage))
    with loaded.document.locating_errors():
        yield loaded


@contextmanager
def study_of(
    path: Path, assignments: Sequence[str] | None, storage: str | None
) -> Iterator[tuple["LoadedConfig", "Study"]]:
    from hpo_cli.storage.study import open_study

    with config_at(path, assignments, storage) as loaded, open_study(loaded.address, loaded.config.name) as study:
        yield loaded, study


def refuse_to_overwrite(output: Path | None, *inputs: Path | None) -> None:
    if (
        output is not None
        and output.exists()
        and any(each and each.exists() and output.samefile(each) for each in inputs)
    ):
        raise InputError(f"{output} is an input, and would be overwritten. Name another file.")


def inputs_of(path: Path, loaded: "LoadedConfig") -> list[Path | None]:
    return [path, loaded.address.path, *loaded.config.files]


@contextmanager
def results_to(output: Path | None, *inputs: Path | None) -> Iterator[TextIO]:
    refuse_to_overwrite(output, *inputs)
    if output is None:
        yield sys.stdout
    else:
        with writing(output) as stream:
            yield stream
