"""The one check on every `-o`: it must not replace a file that hpo or any study depends on."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hpo_cli.config.load import load_config
from hpo_cli.errors import InputError
from hpo_cli.files import is_sqlite
from hpo_cli.io.reading import PARQUET_SUFFIXES
from hpo_cli.model.folder import DESCRIPTION, config_of_model, is_model_file

_SQLITE_COMPANIONS = ("-wal", "-shm", "-journal")
_STUDY_FILES = ("best.json", "report.html", ".token", ".lock", "model", "study.db")
_CONFIG_SUFFIXES = (".yaml", ".yml")
_MOST_CONFIGS = 200


def check_output(output: Path | None, inputs: Iterable[Path | None] = (), renews: Path | None = None) -> None:
    """Refuses an output that would replace one of the `inputs`, or any file of a study but the one it `renews`."""
    if output is None or (renews is not None and output.resolve() == renews.resolve()):
        return
    if role := _role_of(output.resolve(), [given for given in inputs if given is not None and given.exists()]):
        raise InputError(f"{output} is {role}, and would be overwritten. Name another file.")


def _role_of(path: Path, inputs: list[Path]) -> str | None:
    databases = [path, *(path.with_name(path.name.removesuffix(end)) for end in _SQLITE_COMPANIONS if path.name)]
    if any(map(is_sqlite, databases)):
        return "part of a database"
    if is_model_file(path) and (path.parent / DESCRIPTION).exists():
        return "part of a saved model"
    if path.name in _STUDY_FILES and any((path.parent / name).exists() for name in (".token", "study.db")):
        return "part of a study's folder"
    if not path.exists():
        return None
    if any(path.samefile(given) or (given.is_dir() and _is_a_part(path, given)) for given in inputs):
        return "an input"
    return next((role for file, role in _files_of_studies(path, inputs) if _is_a_part(path, file)), None)


def _is_a_part(path: Path, table: Path) -> bool:
    """A table may be a folder of Parquet files."""
    if table.is_dir():
        return path.suffix.lower() in PARQUET_SUFFIXES and path.is_relative_to(table.resolve())
    return table.exists() and path.samefile(table)


def _files_of_studies(path: Path, inputs: list[Path]) -> Iterator[tuple[Path, str]]:
    """A command that is given a folder knows no config, so those nearby are asked."""
    above = {folder for given in inputs for folder in given.resolve().parents[:3]}
    for model in inputs:
        if table := (config_of_model(model) or {}).get("data", {}).get("path"):
            yield model.resolve().parents[1] / table, "the model's training table"
    nearby = (file for folder in {Path.cwd(), *path.parents[:2], *above} for file in folder.glob("*.y*ml"))
    itself = [path] if path.suffix in (*_CONFIG_SUFFIXES, ".json") else []
    for config in itself + sorted(nearby)[:_MOST_CONFIGS]:
        try:
            files = load_config(config).config.files
        except InputError:  # one that is being edited still counts, with any file that it mentions
            text = config.read_bytes() if config.suffix in _CONFIG_SUFFIXES and config.is_file() else None
            if text is None:
                continue
            files = [path] if os.fsencode(path.name) in text else []
        yield config, "a config"
        yield from ((file, f"read by {config.name}") for file in files)
