"""What is settled when a study is created, and how each stored format of it is read."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from hpo_cli.config.sections import Loss
from hpo_cli.errors import InputError
from hpo_cli.metrics import METRICS
from hpo_cli.problem import Choices
from hpo_cli.storage.ledger import Ledger
from hpo_cli.study.lag import Lag

FORMAT = 4


@dataclass(frozen=True)
class Criterion:
    """One of the scores by which a study ranks its trials."""

    name: str
    maximize: bool

    @property
    def sign(self) -> int:
        """Scores times this are losses: lower is better."""
        return -1 if self.maximize else 1


@dataclass(frozen=True)
class Settings:
    identity: dict[str, Any]  # what may not change while the study goes on
    objectives: tuple[Criterion, ...]  # the first one ranks trials
    spaces: dict[str, dict[str, Any]]  # by family
    # These two are None in a study of the user's own function.
    loss: Loss | None = None
    folds: str | None = None
    select_features: bool = False
    choices: Choices = field(default_factory=Choices)
    # The config's keys that `identity` follows from, to notice an edit without the table. None before format 3.
    declared: dict[str, Any] | None = None
    lag: Lag | None = None  # None before format 3, when every search ran freely

    @property
    def metric(self) -> str:
        return self.objectives[0].name

    @property
    def directions(self) -> list[bool]:
        return [objective.maximize for objective in self.objectives]


_SETTINGS = TypeAdapter(Settings)


def store_settings(ledger: Ledger, settings: Settings) -> None:
    ledger.set("format", FORMAT)
    ledger.set("settings", _SETTINGS.dump_python(settings, mode="json"))


def read_settings(ledger: Ledger, name: str) -> Settings:
    found, stored = ledger.get("format"), ledger.get("settings")
    if found is None:
        raise InputError(
            f"The study {name!r} in {ledger.database.address} was not made by hpo. To go on from it, give the config "
            f"other storage, and run: hpo import CONFIG --from URL --study {name}"
        )
    if found > FORMAT:
        raise InputError(f"The study {name!r} has format {found}, and this hpo reads {FORMAT}. Upgrade hpo.")
    if found == 1:  # one metric and one family; all else is stored as in format 2
        objective = {"name": stored["metric"], "maximize": METRICS[stored["metric"]].maximize}
        stored |= {"objectives": [objective], "spaces": {stored["family"]: stored["space"]}}
    return _SETTINGS.validate_python(stored)
