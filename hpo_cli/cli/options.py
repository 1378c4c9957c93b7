"""Arguments that several commands share, and opening what they name."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TextIO

import typer

from hpo_cli.errors import InputError
from hpo_cli.files import writing

if TYPE_CHECKING:
    from hpo_cli.commands.saved_model import SavedModel
    from hpo_cli.config.address import Address
    from hpo_cli.config.config import Config
    from hpo_cli.config.load import LoadedConfig
    from hpo_cli.config.sections import ScriptOptions
    from hpo_cli.study.study import Study

ConfigPath = Annotated[Path, typer.Argument(metavar="CONFIG", help="The YAML config.")]
StudyPath = Annotated[
    Path, typer.Argument(metavar="CONFIG", help="The YAML config, the script, or the study's folder.")
]
ModelPath = Annotated[
    Path, typer.Argument(metavar="CONFIG_OR_MODEL_FOLDER", help="A config, or a study's or model's folder.")
]
Format = Annotated[Literal["table", "json"], typer.Option("--format", help="The output format.")]
DataPath = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV, Parquet or spreadsheet file.")]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a config key, as in cv.folds=3.")
]
Storage = Annotated[
    str | None, typer.Option(metavar="URL", help="The study's database, as sqlite:///FILE or postgresql://HOST/NAME.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")]
Trials = Annotated[int | None, typer.Option(metavar="N", help="Stop when the study has N finished trials in all.")]
Timeout = Annotated[str | None, typer.Option(metavar="S", help="Time limit for the whole command: 90, 10m, 2h.")]
Workers = Annotated[str | None, typer.Option(metavar="N", help="Trials to run at once. Default: auto.")]
TrialNumber = Annotated[int | None, typer.Option("--trial", metavar="N", help="Default: the best trial to export.")]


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
    """Rewords errors for a command that has no config, where the keys that they name can only be given as options."""
    try:
        yield
    except InputError as error:
        hint = (
            " Give such a key with --set, as in --set data.KEY=VALUE."
            if " data." in str(error) and "--set" not in str(error)
            else ""
        )
        keys = "".join(f"{'.'.join(map(str, key))}: " for key in error.keys if key != ("data", "path"))
        raise InputError(f"{keys}{error}{hint}") from None


def is_script(path: Path) -> bool:
    return path.suffix == ".py" and not path.is_dir()


def script_options(script: Path, overrides: dict[str, Any]) -> "ScriptOptions":
    """A script's studies lie beside it, as a config's do."""
    from hpo_cli.config.load import validate
    from hpo_cli.config.sections import ScriptOptions

    with without_a_config():
        return validate(ScriptOptions, {"studies_dir": script.parent / "studies"} | overrides)


@contextmanager
def config_at(path: Path, assignments: Sequence[str] | None, storage: str | None) -> Iterator["LoadedConfig"]:
    from hpo_cli.config.load import load_config

    if is_script(path):
        raise InputError(
            "This command needs a config. A script goes with run, status, trials, export, report and logs."
        )
    loaded = load_config(path, overrides_of(assignments, storage))
    with loaded.document.locating_errors():
        yield loaded


@dataclass(frozen=True)
class Opened:
    study: "Study"
    address: "Address"
    folder: Path
    inputs: list[Path | None]
    loaded: "LoadedConfig | None" = None  # None if the study's folder was named

    @property
    def config(self) -> "Config":
        if self.loaded is None:
            raise InputError("This command trains on the table, so it needs the config in place of the folder.")
        return self.loaded.config


@contextmanager
def study_of(
    path: Path, assignments: Sequence[str] | None, storage: str | None, may_be_stale: bool = False
) -> Iterator[Opened]:
    """The study of a config, which must not have been edited since, or the one in a folder."""
    from hpo_cli.commands.staleness import edits_since, refuse_another_cut, refuse_edits
    from hpo_cli.config.address import Address, parse_address
    from hpo_cli.study.study import open_study, study_names

    script = path if is_script(path) else None
    if script is not None:
        path = script_options(script, overrides_of(assignments, storage)).folder_for(script)
        if not (path / "study.db").exists():
            raise InputError(f"There is no study of {script} in {path}. Start it with hpo run.")
    if path.is_dir():
        address = Address(path / "study.db") if storage is None else parse_address(storage, Path(), ())
        names = study_names(address)
        with open_study(address, names[0] if len(names) == 1 and storage is None else path.resolve().name) as study:
            yield Opened(study, address, path, [address.path, path / "model", script])
        return
    with config_at(path, assignments, storage) as loaded, open_study(loaded.address, loaded.config.name) as study:
        if not may_be_stale:
            refuse_edits(loaded.config, edits_since(study, loaded.config))
            refuse_another_cut(study.applied_decision, loaded.config)
        yield Opened(
            study, loaded.address, loaded.config.folder, [path, loaded.address.path, *loaded.config.files], loaded
        )


def model_of(source: Path, assignments: Sequence[str] | None, storage: str | None = None) -> "SavedModel":
    from hpo_cli.commands.saved_model import SavedModel
    from hpo_cli.config.load import validate
    from hpo_cli.config.sections import FileOptions

    if source.is_dir():
        with without_a_config():
            return SavedModel.in_folder(source, validate(FileOptions, data_options_of(assignments)))
    with config_at(source, assignments, storage) as loaded:
        return SavedModel.of_config(loaded)


@contextmanager
def results_to(output: Path | None, *inputs: Path | None, renews: Path | None = None) -> Iterator[TextIO]:
    from hpo_cli.commands.outputs import check_output

    check_output(output, inputs, renews)
    if output is None:
        yield sys.stdout
    else:
        with writing(output) as stream:
            yield stream
