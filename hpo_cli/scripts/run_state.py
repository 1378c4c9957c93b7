"""What a script's run has done outside its studies, so that the next can tell whether and how to resume it."""

import itertools
import json
import secrets
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from hpo_cli.files import as_json, write_text
from hpo_cli.objectives.base import new_token

_FILE = "run.json"


@dataclass
class Opening:
    """One time that the script opened a study in storage of its own."""

    study: int  # which of those of its name it is: the script may delete one, and make it anew
    trials: int  # that it had then


@dataclass
class RunState:
    code: dict[str, str]
    arguments: str  # a digest, since they may hold a password
    seed: int = field(default_factory=lambda: secrets.randbits(31))
    run: str = field(default_factory=new_token)
    is_finished: bool = False
    created: list[str] = field(default_factory=list)  # the names of the studies that it made in storage of its own
    openings: dict[str, list[Opening]] = field(default_factory=dict)  # by name
    searched: list[str] = field(default_factory=list)  # the studies' names, in the order of their records
    calls: int = 0  # of `optimize`, that have begun

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        if not (folder / _FILE).exists():
            return None
        stored = json.loads((folder / _FILE).read_text(encoding="utf-8"))
        openings = {name: [Opening(**one) for one in of_name] for name, of_name in stored["openings"].items()}
        return cls(**stored | {"openings": openings})

    def write(self, folder: Path) -> None:
        write_text(folder / _FILE, as_json(asdict(self)))

    def against_resuming(self, code: dict[str, str], arguments: str) -> str | None:
        if self.is_finished:
            return "The last run finished"
        if edited := [name for name in self.code | code if self.code.get(name) != code.get(name)]:
            return f"{edited[0]} has changed since the last run"
        return "The last run had other arguments" if arguments != self.arguments else None


def set_aside(folder: Path) -> Path:
    """Gives a record's folder a free name beside its own."""
    names = (folder.with_name(f"{folder.name}-{number}") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    folder.rename(kept)
    return kept
