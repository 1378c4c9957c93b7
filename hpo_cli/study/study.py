"""What hpo stores about a study, and opening or creating one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from hpo_cli.arrays import Floats
from hpo_cli.config.address import Address
from hpo_cli.config.sections import Loss
from hpo_cli.data.findings import Finding
from hpo_cli.data.folds import IN_TIME
from hpo_cli.data.schema import Schema
from hpo_cli.errors import InputError
from hpo_cli.evaluation.combining import COMBINERS, DEFAULT_COMBINER
from hpo_cli.evaluation.effects import Effect
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.evaluation.verdict import Verdict
from hpo_cli.metrics import METRIC_OF_LOSS, METRICS, USUAL_THRESHOLD, Decision, Scorer, Threshold
from hpo_cli.model.member import Member
from hpo_cli.search.history import CONTENDERS, History
from hpo_cli.search.ranking import worth_keeping
from hpo_cli.search.trial import TrialRecord
from hpo_cli.storage.database import Database
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.optuna_tables import rename_study, study_ids
from hpo_cli.study.settings import Settings, companion_spaces, parsed_spaces, read_settings, store_settings

SHELVES = ("evidence", "trials", "untuned", "test")
# Keys of the ledger. The first three are as of the last run.
BUDGET = "budget"
STRATEGY = "strategy"
DECISION = "decision"
POPULATION = "population"
PARALLELISM = "parallelism"
RELEVANCE = "relevance"
IMPORTED = "imported"
CHANGED_PARALLELISM = "changed_parallelism"
CHANGED_STRATEGY = "changed_strategy"


@dataclass(frozen=True)
class Result:
    """The final model of the last run that ended."""

    basis: dict[str, Any]  # what it was made from, so that a run with nothing new can keep it
    members: tuple[Member, ...]
    threshold: Threshold
    verdict: Verdict
    importances: list[float]
    is_rushed: bool = False  # a timeout left members out
    loss: float | None = None  # out of fold
    gain_over_export: float | None = None
    effects: tuple[Effect, ...] = ()
    periods: tuple[str, ...] = ()  # under folds by time, the start of each block of the evidence


_RESULT = TypeAdapter(Result)
_FINDINGS = TypeAdapter(list[Finding])
_DECISION = TypeAdapter(Decision)


class Study(History):
    """A history that is stored, as of its ledger's last look, with all else that hpo keeps beside the trials."""

    def __init__(self, name: str, ledger: Ledger) -> None:
        self.name = name
        self.ledger = ledger
        self.settings = settings = ledger.read(lambda: read_settings(ledger, name))
        space = parsed_spaces(settings.spaces)
        companions = companion_spaces(settings.choices.companions, space, settings.companion_spaces)
        super().__init__(ledger.snapshot, settings.objectives, space, companions)

    @property
    def is_in_time(self) -> bool:
        """Whether its folds score later rows. Every format says so in their description."""
        return IN_TIME in (self.settings.folds or "")

    @property
    def population(self) -> int | None:
        """The trials in a generation, if the study evolves."""
        size: int | None = self.ledger.get(POPULATION)
        return size

    @property
    def parallelism(self) -> int | None:
        """How many trials are drawn at once. None for a table's usual lag."""
        count: int | None = self.ledger.get(PARALLELISM)
        return count

    @property
    def decision(self) -> Decision:
        return _DECISION.validate_python(self.ledger.get(DECISION) or {})

    @property
    def applied_decision(self) -> Decision:
        """The saved model's decision rule, which an interrupted run leaves as it was."""
        result = self.result
        return self.decision if result is None else _DECISION.validate_python(result.basis.get("decision", {}))

    @property
    def loss(self) -> Loss:
        """What a table's models are fitted by."""
        assert self.settings.loss is not None
        return self.settings.loss

    @property
    def scorer(self) -> Scorer:
        """The scorer of a table's study. The loss stands in for the user's own metric, whose code is not stored."""
        settings = self.settings
        name = settings.metric if settings.metric in METRICS else METRIC_OF_LOSS[self.loss.name]
        huber_threshold = settings.choices.huber_threshold or Scorer.huber_threshold
        return Scorer(name, self.loss, None, huber_threshold, self.decision, settings.choices.conventions)

    def threshold_of(self, trial: TrialRecord) -> Threshold:
        """The cut may have changed since the trial ran."""
        if trial.threshold is None or self.scorer.tunes_threshold:
            return trial.threshold
        return self.decision.cut or USUAL_THRESHOLD

    def other_scores_of(self, trial: TrialRecord) -> dict[str, float | None]:
        """The trial's other scores, without those that were taken at another cut than today's."""
        scores = dict(trial.other_scores)
        by_labels = [name for name in scores if METRICS[name].labels]
        is_stale = by_labels and trial.threshold != self.threshold_of(trial)
        return {name: score for name, score in scores.items() if not (is_stale and name in by_labels)}

    @cached_property
    def schema(self) -> Schema:
        return TypeAdapter(Schema).validate_python(self.ledger.get("schema"))

    def save(self, trial: TrialRecord) -> None:
        self.ledger.save(trial.stored)

    @property
    def result(self) -> Result | None:
        stored = self.ledger.get("result")
        return None if stored is None else _RESULT.validate_python(stored)

    def store_result(self, result: Result | None, on_test: Floats | None = None) -> None:
        """Stores the result, with any predictions for the test rows that a later run needs to complete its verdict."""

        def store() -> None:
            self.ledger.store_arrays("test", {} if on_test is None else {"predictions": on_test})
            self.ledger.set("result", result and _RESULT.dump_python(result, mode="json"))

        self.ledger.write(store)

    @property
    def test_predictions(self) -> Floats | None:
        return self.ledger.arrays("test").get("predictions")

    @property
    def imported(self) -> list[dict[str, Any]]:
        """A stock study's trials whose scores do not compare with this one's, and so are only listed."""
        return self.ledger.get(IMPORTED) or []

    @property
    def findings(self) -> list[Finding]:
        """The findings about the saved model, and then about the table as of the last run."""
        result = self.result
        stored = _FINDINGS.validate_python(self.ledger.get("findings") or [])
        return [result.verdict.finding, *stored] if result and result.verdict.finding else stored

    def store_findings(self, findings: Sequence[Finding]) -> None:
        self.ledger.set("findings", [finding.as_json() for finding in findings])

    def rename(self, name: str) -> None:
        self.ledger.database.transact(lambda connection: rename_study(connection, self.name, name), lock=0)
        self.name = name

    def store_table(self, schema: Schema, evidence: Evidence) -> None:
        """What the verdict, the export and the report need of the table, so that they work without it."""
        self.ledger.set("schema", asdict(schema))
        self.ledger.store_arrays("evidence", evidence.arrays())

    @property
    def evidence(self) -> Evidence:
        return Evidence.from_arrays(self.ledger.arrays("evidence"))

    @property
    def predictions(self) -> dict[int, Floats]:
        """Out-of-fold predictions of the best trials, on the evidence's rows, by trial number."""
        return dict(sorted((int(number), array) for number, array in self.ledger.arrays("trials").items()))

    @property
    def predictions_to_average(self) -> dict[int, Floats]:
        """The predictions that an ensemble is chosen from."""
        spare = worth_keeping(self)[CONTENDERS:]
        return {number: predictions for number, predictions in self.predictions.items() if number not in spare}

    def blend_of(self, members: Sequence[Member]) -> Floats:
        stored = self.predictions
        return COMBINERS[DEFAULT_COMBINER].combine((member.share, stored[member.trial]) for member in members)

    def store_predictions(self, number: int, predictions: Floats, kept: Sequence[int]) -> None:
        if number in kept:
            self.ledger.store_arrays("trials", {str(number): predictions}, keep=list(map(str, kept)))

    @property
    def untuned_predictions(self) -> Floats | None:
        return self.ledger.arrays("untuned").get("predictions")

    def store_untuned_predictions(self, predictions: Floats) -> None:
        self.ledger.store_arrays("untuned", {"predictions": predictions})


def _study_ids(database: Database) -> dict[str, int]:
    def read(connection: sa.Connection) -> dict[str, int]:
        return study_ids(connection) if database.kind.has_tables(connection) else {}

    path = database.address.path
    return database.transact(read) if path is None or path.is_file() else {}


def study_names(address: Address) -> list[str]:
    with closing(Database(address)) as database:
        return list(_study_ids(database))


@contextmanager
def open_study(address: Address, name: str) -> Iterator[Study]:
    with closing(Database(address)) as database:
        study_id = _study_ids(database).get(name)
        if study_id is None:
            raise InputError(f"There is no study {name!r} in {address}. Start it with hpo run.")
        yield Study(name, Ledger(database, study_id))


def create_study(address: Address, name: str, settings: Settings, fill: Callable[[Study], None]) -> bool:
    """Stores the settings and all that `fill` writes, or nothing. False if there is a study of that name."""

    def fill_all(ledger: Ledger) -> None:
        store_settings(ledger, settings)
        fill(Study(name, ledger))

    with closing(Database(address)) as database:
        return Ledger.create(database, name, settings.directions, fill_all)
