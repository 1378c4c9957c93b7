"""What is settled when a study is created, and how each stored format of it is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from hpo_cli.config.sections import Loss
from hpo_cli.errors import InputError
from hpo_cli.families import REFERENCE_FAMILY
from hpo_cli.metrics import METRICS
from hpo_cli.problem import Choices
from hpo_cli.search.history import Criterion
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.syntax import parse_space
from hpo_cli.storage.ledger import Ledger

FORMAT = 4
DeclaredSpaces = dict[str, dict[str, Any]]  # by family


@dataclass(frozen=True)
class Settings:
    identity: dict[str, Any]  # what may not change while the study goes on
    objectives: tuple[Criterion, ...]  # the first one ranks trials
    spaces: DeclaredSpaces
    # These two are None in a study of the user's own function.
    loss: Loss | None = None
    folds: str | None = None
    select_features: bool = False
    choices: Choices = field(default_factory=Choices)
    # The config's keys that `identity` follows from, to notice an edit without the table. None before format 3.
    declared: dict[str, Any] | None = None
    # By name, and then by family, for the companions that do not share LightGBM's.
    companion_spaces: dict[str, DeclaredSpaces] = field(default_factory=dict)

    @property
    def metric(self) -> str:
        return self.objectives[0].name

    @property
    def directions(self) -> list[bool]:
        return [objective.maximize for objective in self.objectives]


def parsed_spaces(declared: DeclaredSpaces) -> JointSpace:
    return JointSpace({family: parse_space(parameters) for family, parameters in declared.items()})


def companion_spaces(
    names: Iterable[str], plain: JointSpace, declared: Mapping[str, DeclaredSpaces]
) -> dict[str, JointSpace]:
    """Each companion's space: the one that is `declared` for it, or else the plain track's for LightGBM."""
    return {
        name: parsed_spaces(declared[name])
        if name in declared
        else JointSpace({REFERENCE_FAMILY: plain.families[REFERENCE_FAMILY]})
        for name in names
    }


_SETTINGS = TypeAdapter(Settings)


def store_settings(ledger: Ledger, settings: Settings) -> None:
    ledger.set("format", FORMAT)
    ledger.set("settings", _SETTINGS.dump_python(settings, mode="json"))


def read_settings(ledger: Ledger, name: str) -> Settings:
    found = ledger.get("format")
    stored = ledger.get("settings")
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
