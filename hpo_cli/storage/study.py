"""What hpo stores about a study, and opening or creating one."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from optuna.trial import FrozenTrial, TrialState
from pydantic import TypeAdapter

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.config.sections import Loss, MetricName
from hpo_cli.config.space import Space
from hpo_cli.config.space_syntax import parse_space
from hpo_cli.data.schema import Schema
from hpo_cli.errors import InputError
from hpo_cli.evaluation.evidence import KEPT_TRIALS, Evidence
from hpo_cli.evaluation.verdict import Verdict
from hpo_cli.metrics import Scorer
from hpo_cli.model.predictor import Member
from hpo_cli.storage.database import Database, create_database_if_absent
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.optuna_tables import study_ids

FORMAT = 1


@dataclass(frozen=True)
class Settings:
    """Settled when the study is created."""

    identity: dict[str, Any]  # what may not change while the study goes on
    metric: MetricName
    loss: Loss
    folds: str
    family: str
    space: dict[str, Any]


@dataclass(frozen=True)
class Result:
    """The final model of the last run that ended."""

    basis: dict[str, Any]  # what it was made from, so that a run with nothing new can keep it
    members: tuple[Member, ...]
    threshold: float | None
    verdict: Verdict
    importances: list[float]


_SETTINGS, _RESULT = TypeAdapter(Settings), TypeAdapter(Result)


def candidate_of(trial: FrozenTrial) -> Candidate:
    return Candidate(**trial.user_attrs["candidate"])


def in_state(trials: Iterable[FrozenTrial], *states: TrialState) -> list[FrozenTrial]:
    return [trial for trial in trials if trial.state in states]


class Study:
    def __init__(self, name: str, ledger: Ledger) -> None:
        self.name = name
        self.ledger = ledger
        found = ledger.get("format")
        if found is None:
            raise InputError(f"The study {name!r} in {ledger.database.path} was not made by hpo. Use another name.")
        if found != FORMAT:
            raise InputError(f"The study {name!r} has format {found}, and this hpo reads {FORMAT}. Upgrade hpo.")
        self.settings = _SETTINGS.validate_python(ledger.get("settings"))
        self.scorer = Scorer(self.settings.metric, self.settings.loss)
        ledger.mirror.identify(name, self.scorer.metric.maximize)
        ledger.refresh()

    @cached_property
    def schema(self) -> Schema:
        return TypeAdapter(Schema).validate_python(self.ledger.get("schema"))

    @cached_property
    def space(self) -> Space:
        return parse_space(self.settings.space)

    @property
    def finished(self) -> list[FrozenTrial]:
        """The trials that count towards the budget."""
        return in_state(self.ledger.trials, TrialState.COMPLETE, TrialState.PRUNED)

    def loss_of(self, trial: FrozenTrial) -> float:
        assert trial.value is not None
        return self.scorer.sign * trial.value

    @property
    def ranked(self) -> list[FrozenTrial]:
        """Complete trials, best first; of equals, the earlier. Those that hpo did not run have no candidate."""
        complete = in_state(self.ledger.trials, TrialState.COMPLETE)
        return sorted((trial for trial in complete if "candidate" in trial.user_attrs), key=self.loss_of)

    @property
    def result(self) -> Result | None:
        stored = self.ledger.get("result")
        return None if stored is None else _RESULT.validate_python(stored)

    def store_result(self, result: Result | None) -> None:
        self.ledger.set("result", result and _RESULT.dump_python(result, mode="json"))

    @property
    def evidence(self) -> Evidence:
        return Evidence.from_arrays(self.ledger.arrays("evidence"))

    @property
    def predictions(self) -> dict[int, Floats]:
        """Out-of-fold predictions of the best trials, on the evidence's rows, by trial number."""
        return dict(sorted((int(number), each) for number, each in self.ledger.arrays("trials").items()))

    def store_predictions(self, number: int, predictions: Floats) -> None:
        kept = [str(trial.number) for trial in self.ranked[:KEPT_TRIALS]]
        if str(number) in kept:
            self.ledger.store_arrays("trials", {str(number): predictions}, keep=kept)

    @property
    def untuned_predictions(self) -> Floats | None:
        return self.ledger.arrays("untuned").get("predictions")

    def store_untuned_predictions(self, predictions: Floats) -> None:
        self.ledger.store_arrays("untuned", {"predictions": predictions})


def study_names(path: Path) -> list[str]:
    if not path.is_file():
        return []
    with closing(Database(path)) as database, database.transaction() as connection:
        return list(study_ids(connection))


@contextmanager
def open_study(path: Path, name: str) -> Iterator[Study]:
    if name not in study_names(path):
        raise InputError(f"There is no study {name!r} in {path}. Start it with hpo run.")
    with closing(Database(path)) as database:
        with database.transaction() as connection:
            study_id = study_ids(connection)[name]
        yield Study(name, Ledger(database, study_id))


@contextmanager
def creating_study(path: Path, name: str, settings: Settings, schema: Schema, evidence: Evidence) -> Iterator[Ledger]:
    create_database_if_absent(path)
    maximize = Scorer(settings.metric, settings.loss).metric.maximize
    with closing(Database(path)) as database:
        database.use_write_ahead_log()
        with Ledger.creating(database, name, maximize) as ledger:
            ledger.set("format", FORMAT)
            ledger.set("settings", _SETTINGS.dump_python(settings, mode="json"))
            ledger.set("schema", asdict(schema))
            ledger.store_arrays("evidence", evidence.arrays())
            yield ledger
