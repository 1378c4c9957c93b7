"""A model on disk: each member in its library's own format, and `model.json`, which describes them."""

import hashlib
import importlib.metadata
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from hpo_cli.arrays import Predict
from hpo_cli.data.schema import Schema
from hpo_cli.errors import InputError
from hpo_cli.evaluation.combining import DEFAULT_COMBINER
from hpo_cli.evaluation.verdict import Verdict
from hpo_cli.families import family_named
from hpo_cli.families.base import OtherVersionError
from hpo_cli.files import as_json, replacing, write_text
from hpo_cli.metrics import Threshold
from hpo_cli.model.background import Background
from hpo_cli.model.by_group import ModelByGroup
from hpo_cli.model.member import Member
from hpo_cli.model.predictor import Loaded, Model
from hpo_cli.model.repeats import Repeats

FORMAT = 4  # earlier ones are the same without some fields, whose defaults stand for them
DESCRIPTION = "model.json"
_MEMBER_FILE = re.compile(r"trial-\d+-([0-9a-f]{12})\.\w+")


@dataclass(frozen=True)
class _Description:
    format: int
    threshold: Threshold
    members: tuple[Member, ...]
    schema: Schema
    config: dict[str, Any] | None = None  # the keys that define its study
    versions: dict[str, str] | None = None  # of the libraries that made it
    combiner: str = DEFAULT_COMBINER
    background: Background = Background()  # noqa: RUF009
    repeats: Repeats | None = None
    seen: "_Seen | None" = None

    @property
    def all_members(self) -> tuple[Member, ...]:
        return self.members if self.seen is None else (*self.members, *self.seen.model.members)


@dataclass(frozen=True)
class _Seen:
    """The model for rows whose `group` has one of the `keys`. The `schema` has the columns of both models."""

    group: str
    keys: list[float]
    schema: Schema
    model: _Description


@dataclass(frozen=True)
class Fitted:
    """A model that is yet to be saved."""

    schema: Schema
    members: Sequence[tuple[Member, bytes]]
    threshold: Threshold
    background: Background
    repeats: Repeats | None = None


@dataclass(frozen=True)
class SeenGroups:
    """A second model, for rows whose `group` has one of the `keys`. The `schema` has all that either may read."""

    group: str
    keys: list[float]
    schema: Schema
    model: Fitted


def _checksum(saved: bytes) -> str:
    return hashlib.sha256(saved).hexdigest()[:12]


def is_model_file(path: Path) -> bool:
    return path.name == DESCRIPTION or _MEMBER_FILE.fullmatch(path.name) is not None


def _versions(members: Sequence[Member]) -> dict[str, str]:
    versions = {}
    for name in (
        "hpo-cli",
        "numpy",
        "optuna",
        *(package for member in members for package in family_named(member.family).packages),
    ):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions


def save_model(folder: Path, fitted: Fitted, config: dict[str, Any] | None, seen: SeenGroups | None = None) -> None:
    """Writes a model to a folder, and removes the member files of any earlier one.

    Members are named by their content and the description is replaced last, so the folder is always whole."""
    description = replace(_with_files_written(folder, fitted), config=config)
    if seen is not None:
        read = seen.schema.narrowed(seen.schema.only({seen.group, *fitted.schema.names, *seen.model.schema.names}))
        second = _with_files_written(folder, seen.model)
        description = replace(description, seen=_Seen(seen.group, seen.keys, read, second))
    _describe(folder, replace(description, versions=_versions(description.all_members)))
    for path in folder.iterdir():
        if _MEMBER_FILE.fullmatch(path.name) and path.name not in {member.file for member in description.all_members}:
            path.unlink()


def _with_files_written(folder: Path, fitted: Fitted) -> _Description:
    members: list[Member] = []
    for member, saved in fitted.members:
        suffix = family_named(member.family).suffix
        if members and members[-1].trial == member.trial:  # the first of a trial's members holds their transforms
            member = member.unlearned()
        members.append(member.model_copy(update={"file": f"trial-{member.trial}-{_checksum(saved)}{suffix}"}))
        with replacing(folder / members[-1].file) as scratch:
            scratch.write_bytes(saved)
    return _Description(
        FORMAT, fitted.threshold, tuple(members), fitted.schema, background=fitted.background, repeats=fitted.repeats
    )


def fitted_in(folder: Path) -> Fitted:
    """Reads a folder's model, so that it can be saved as part of another."""
    description, files = _read_whole(folder)
    members = [(member, files[member.file]) for member in description.members]
    return Fitted(description.schema, members, description.threshold, description.background, description.repeats)


def _describe(folder: Path, description: _Description) -> None:
    write_text(folder / DESCRIPTION, as_json(TypeAdapter(_Description).dump_python(description)))


def renew_verdict(folder: Path, verdict: Verdict) -> None:
    if (saved := _description_in(folder)) is not None and saved.background.verdict not in (None, verdict):
        _describe(folder, replace(saved, background=replace(saved.background, verdict=verdict)))


def load_model(folder: str | os.PathLike[str]) -> Model:
    """Loads a model folder, such as a study's `model/`.

    >>> model = hpo_cli.load_model("studies/churn/model")
    """
    folder = Path(folder).expanduser()
    try:
        description, files = _read_whole(folder)
        model = _loaded(folder, description, files)
        if (seen := description.seen) is None:
            return model
        return ModelByGroup(seen.schema, seen.group, seen.keys, model, _loaded(folder, seen.model, files))
    except OSError as error:
        raise InputError(f"{folder} is not a whole model folder: {error.filename}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / DESCRIPTION} is damaged, or is not hpo's. Fit the model again.") from None


def _loaded(folder: Path, described: _Description, files: dict[str, bytes]) -> Model:
    pairs = ((member, files[member.file]) for member in described.members)
    loaded = [Loaded(member, saved, _load_member(folder, member, saved)) for member, saved in pairs]
    return Model(
        described.schema, described.threshold, loaded, described.combiner, described.background, described.repeats
    )


def _read_whole(folder: Path) -> tuple[_Description, dict[str, bytes]]:
    """Reads a description and its members' files, and starts again if the model is replaced meanwhile.

    A run that replaces the model removes members that the old description names."""
    while True:
        text = (folder / DESCRIPTION).read_bytes()
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise InputError(f"{folder} has model format {stored['format']}, and this hpo reads {FORMAT}. Upgrade hpo.")
        description = TypeAdapter(_Description).validate_python(stored)
        try:
            return description, {member.file: _read_member(folder, member) for member in description.all_members}
        except FileNotFoundError:
            if (folder / DESCRIPTION).read_bytes() == text:
                raise


def _load_member(folder: Path, member: Member, saved: bytes) -> Predict:
    try:
        return family_named(member.family).load(saved)
    except OtherVersionError as error:
        fix = f"Run hpo fit CONFIG --trial {member.trial} -o {folder}, or install the version that saved it."
        raise InputError(f"{folder / member.file} does not load: {error} {fix}") from None


def _description_in(folder: Path) -> _Description | None:
    try:
        return TypeAdapter(_Description).validate_json((folder / DESCRIPTION).read_bytes())
    except (OSError, ValueError):
        return None


def holds(folder: Path, members: Sequence[Member]) -> bool:
    """Whether the folder has a model of just these members."""
    saved = _description_in(folder)
    if saved is None or not all((folder / member.file).exists() for member in saved.all_members):
        return False
    return [member.described() for member in saved.members] == list(members)


def config_of_model(folder: Path) -> dict[str, Any] | None:
    saved = _description_in(folder)
    return saved.config if saved else None


def _read_member(folder: Path, member: Member) -> bytes:
    named = _MEMBER_FILE.fullmatch(member.file)
    if named is None:
        raise ValueError(member.file)
    saved = (folder / member.file).read_bytes()
    # LightGBM can crash the process on a file that was cut short.
    if _checksum(saved) != named[1]:
        raise InputError(f"{folder / member.file} has changed since it was saved. Fit the model again.")
    return saved
