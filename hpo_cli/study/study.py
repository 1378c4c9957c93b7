"""What hpo stores about a study, and opening or creating one."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from heapq import merge
from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter

from hpo_cli.arrays import Floats
from hpo_cli.config.address import Address
from hpo_cli.data.findings import Finding
from hpo_cli.data.folds import IN_TIME
from hpo_cli.data.masks import size_of
from hpo_cli.data.schema import Schema
from hpo_cli.errors import InputError
from hpo_cli.evaluation.combining import COMBINERS, DEFAULT_COMBINER
from hpo_cli.evaluation.effects import Effect
from hpo_cli.evaluation.evidence import KEPT_TRIALS, Evidence
from hpo_cli.evaluation.verdict import Verdict
from hpo_cli.metrics import METRIC_OF_LOSS, METRICS, USUAL_THRESHOLD, Decision, Scorer, Threshold
from hpo_cli.model.predictor import Member
from hpo_cli.space.joint import FUNCTION, JointSpace
from hpo_cli.space.syntax import parse_space
from hpo_cli.storage.database import Database
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.optuna_tables import Mirror, rename_study, study_ids
from hpo_cli.study.record import STATES, State, TrialRecord
from hpo_cli.study.settings import Settings, read_settings, store_settings

SHELVES = ("evidence", "trials", "untuned", "test")
# Keys of the ledger. The first three are as of the last run.
BUDGET, STRATEGY, DECISION, POPULATION, RELEVANCE = "budget", "strategy", "decision", "population", "relevance"
IMPORTED, CHANGED_STRATEGY = "imported", "changed_strategy"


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


class Study:
    def __init__(self, name: str, ledger: Ledger) -> None:
        self.name = name
        self.ledger = ledger
        self.snapshot = ledger.snapshot
        self.settings = ledger.read(lambda: read_settings(ledger, name))
        self.sign = self.settings.objectives[0].sign
        self._sorted: tuple[object, int] = (None, 0)  # the snapshot's ended trials, and how many of them
        self._failed: list[TrialRecord] = []
        self._finished: list[TrialRecord] = []
        self._ranked: defaultdict[str | None, list[TrialRecord]] = defaultdict(list)  # by companion
        self.mirror.identify(name, self.settings.directions)

    @property
    def mirror(self) -> Mirror:
        return self.snapshot.mirror

    @property
    def has_table(self) -> bool:
        return FUNCTION not in self.settings.spaces

    @property
    def is_varied(self) -> bool:
        """Whether its trials are of several kinds of model."""
        return self.space.is_mixed or bool(self.settings.choices.companions)

    @property
    def is_in_time(self) -> bool:
        """Whether its folds score later rows. Every format says so in their description."""
        return IN_TIME in (self.settings.folds or "")

    @property
    def is_pareto(self) -> bool:
        return len(self.settings.objectives) > 1

    @property
    def population(self) -> int | None:
        """The trials in a generation, if the study evolves."""
        size: int | None = self.ledger.get(POPULATION)
        return size

    @property
    def decision(self) -> Decision:
        return _DECISION.validate_python(self.ledger.get(DECISION) or {})

    @property
    def applied_decision(self) -> Decision:
        """That of the saved model, which an interrupted run leaves as it was."""
        result = self.result
        return self.decision if result is None else _DECISION.validate_python(result.basis.get("decision", {}))

    @property
    def scorer(self) -> Scorer:
        """Of a table. The loss stands in for the user's own metric, whose code is not stored."""
        settings = self.settings
        assert settings.loss is not None
        name = settings.metric if settings.metric in METRICS else METRIC_OF_LOSS[settings.loss.name]
        huber_threshold = settings.choices.huber_threshold or Scorer.huber_threshold
        return Scorer(name, settings.loss, None, huber_threshold, self.decision, settings.choices.conventions)

    def threshold_of(self, trial: TrialRecord) -> Threshold:
        """The cut may have changed since the trial ran."""
        if trial.threshold is None or self.scorer.tunes_threshold:
            return trial.threshold
        return self.decision.cut or USUAL_THRESHOLD

    def other_scores_of(self, trial: TrialRecord) -> dict[str, float | None]:
        """Without those that were scored at another cut than today's."""
        scores = dict(trial.other_scores)
        by_labels = [name for name in scores if METRICS[name].labels]
        is_stale = by_labels and trial.threshold != self.threshold_of(trial)
        return {name: score for name, score in scores.items() if not (is_stale and name in by_labels)}

    @cached_property
    def schema(self) -> Schema:
        return TypeAdapter(Schema).validate_python(self.ledger.get("schema"))

    @cached_property
    def space(self) -> JointSpace:
        return JointSpace({family: parse_space(declared) for family, declared in self.settings.spaces.items()})

    @property
    def trial_count(self) -> int:
        return len(self.mirror.trials)

    def trial(self, number: int) -> TrialRecord:
        return TrialRecord(self.mirror.trials[number])

    def trials(self, *states: State) -> list[TrialRecord]:
        """Those in any of the states, or all, as of the ledger's last look."""
        if states and {"complete", "pruned"}.isdisjoint(states):
            self._sort_out()
            few = [*map(self.trial, sorted(self.snapshot.unfinished)), *self._failed]
            return [trial for trial in few if trial.state in states]
        return [trial for trial in map(TrialRecord, self.mirror.trials) if not states or trial.state in states]

    def unfinished_before(self, number: int) -> list[int]:
        return [earlier for earlier in self.snapshot.unfinished if earlier < number]

    def save(self, trial: TrialRecord) -> None:
        self.ledger.save(trial.stored)

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(stored.state for stored in self.mirror.trials)
        return {name: counts[stored] for stored, name in STATES.items()}

    def _sort_out(self) -> None:
        """Looks only at what is new, so that a long study's trials cost no more than its first."""
        if self._sorted[0] is not (ended := self.snapshot.ended):
            self._sorted, self._finished, self._ranked, self._failed = (ended, 0), [], defaultdict(list), []
        for trial in map(TrialRecord, ended[self._sorted[1] :]):
            if trial.state == "failed" or trial.seconds is not None:
                insort(self._failed if trial.state == "failed" else self._finished, trial, key=lambda one: one.number)
            if trial.has_candidate and trial.repeat_of is None and (not self.space.is_open or trial.is_feasible):
                insort(self._ranked[trial.companion], trial, key=self._rank)
        self._sorted = (ended, len(ended))

    @property
    def finished(self) -> list[TrialRecord]:
        """The trials that count towards the budget. Those that Optuna itself added were scored in some other way."""
        self._sort_out()
        return self._finished

    def _rank(self, trial: TrialRecord) -> tuple[object, ...]:
        return self.losses_of(trial), size_of(trial.mask or ""), trial.number

    def ranked_as(self, companion: str | None) -> list[TrialRecord]:
        """Complete trials, best first, without repeats; of equals, the one with fewer columns, then the earlier."""
        self._sort_out()
        return self._ranked[companion]

    @property
    def ranked(self) -> list[TrialRecord]:
        """Those that are no companions, and so can be exported."""
        return self.ranked_as(None)

    @property
    def contenders(self) -> list[TrialRecord]:
        """For the ensemble: the best trials, with companions among them."""
        return self.best_of_each(KEPT_TRIALS)

    def best_of_each(self, count: int | None) -> list[TrialRecord]:
        """So many of the plain trials and of each companion's, or all, in one ranking."""
        tracks = (self.ranked_as(name)[:count] for name in (None, *self.settings.choices.companions))
        return list(merge(*tracks, key=self._rank))

    def loss_of(self, trial: TrialRecord) -> float:
        return float(self.sign * trial.score)

    def losses_of(self, trial: TrialRecord) -> tuple[float, ...]:
        """By objective. Fold scores that are equal but for the order in which they were added up count as equal."""
        pairs = zip(self.settings.objectives, trial.scores, strict=True)
        return tuple(float(f"{objective.sign * value:.12g}") for objective, value in pairs)

    @property
    def front(self) -> list[TrialRecord]:
        """The trials that no other beats in one objective while matching them in the rest, best first."""
        found: dict[tuple[float, ...], TrialRecord] = {}
        for trial in self.ranked:
            losses = self.losses_of(trial)
            if not any(all(theirs <= ours for theirs, ours in zip(other, losses, strict=True)) for other in found):
                found[losses] = trial
        return list(found.values())

    @property
    def result(self) -> Result | None:
        stored = self.ledger.get("result")
        return None if stored is None else _RESULT.validate_python(stored)

    def store_result(self, result: Result | None, on_test: Floats | None = None) -> None:
        """`on_test` are its predictions for the verdict's rows, for a later run to complete the verdict with."""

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
        """About the saved model, and then about the table as of the last run."""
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
