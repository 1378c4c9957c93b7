"""A stored trial, typed. No other code knows the keys of its attributes, which are part of the stored format."""

import copy
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import Any, Generic, Literal, Self, TypeVar

from hpo_cli.search.mirror import StoredState, StoredTrial, as_json_holds, is_feasible, new_trial
from hpo_cli.space.masks import Mask
from hpo_cli.space.parameters import Values

T = TypeVar("T")
State = Literal["complete", "pruned", "failed", "running", "waiting"]
STATES: dict[StoredState, State] = {
    StoredState.COMPLETE: "complete",
    StoredState.PRUNED: "pruned",
    StoredState.FAIL: "failed",
    StoredState.RUNNING: "running",
    StoredState.WAITING: "waiting",
}
# A track is a run of trials whose scores compare: the plain one, which is None, a companion's, or the scouts'.
SCOUT = "scout"
# Why the scheduler began a trial. "first" is the first of its kind of model, and "opening" any other point it chose.
Stage = Literal["first", "opening", "scout", "promotion", "slower"]
_USER_KEYS: set[str] = set()
_OWN = "user:"
PLAN = "hpo:plan"
_PRESET = "fixed_params"  # Optuna's own key for values that are given


@dataclass(frozen=True)
class Point:
    """A place in the search: values of the flat space, the family among them, the columns and the track."""

    values: Values
    mask: Mask | None = None
    track: str | None = None


@dataclass(frozen=True)
class Fidelity:
    """The most rows that a fold, and then the final fit, may train on."""

    fold_rows: int
    final_rows: int


@dataclass(frozen=True)
class Proposal:
    """A trial that the scheduler wants. The sampler draws whatever values its point leaves open."""

    point: Point
    stage: Stage | None = None  # None: the sampler's own choice
    opening: int | None = None  # how far along its track's list of openings the search then is
    scout: int | None = None  # the number of the one that it promotes
    fidelity: Fidelity | None = None  # None: all rows


class _Field(Generic[T]):
    def __init__(self, name: str) -> None:
        self._read: Callable[[TrialRecord], T] = operator.attrgetter(f"stored.{name}")

    def __get__(self, record: "TrialRecord", _: object = None) -> T:
        return self._read(record)


class _Attribute(Generic[T]):
    """What a trial found goes into Optuna's user attributes, where its dashboard shows it, and the rest is system."""

    def __init__(self, key: str, default: T, system: bool = False) -> None:
        self._key = key
        if not system:
            _USER_KEYS.add(key)
        self._default = default
        self._held_in = operator.attrgetter("stored.system_attrs" if system else "stored.user_attrs")

    def __get__(self, record: "TrialRecord", _: object = None) -> T:
        value: T = self._held_in(record).get(self._key, self._default)
        return value

    def __set__(self, record: "TrialRecord", value: T) -> None:
        self._held_in(record)[self._key] = value


class TrialRecord:
    __slots__ = ("stored",)

    number = _Field[int]("number")
    params = _Field[Values]("params")  # those that are drawn, by their names in the flat space
    reports = _Field[dict[int, float]]("intermediate_values")  # the score so far, by step
    last_step = _Field[int | None]("last_step")
    started = _Field[datetime | None]("datetime_start")
    ended = _Field[datetime | None]("datetime_complete")

    seconds = _Attribute[float | None]("seconds", None)  # None unless hpo ran it to its end
    failure = _Attribute[str | None]("failure", None)
    repeat_of = _Attribute[int | None]("repeat_of", None)
    needs_seconds = _Attribute[float | None]("needs", None)  # for the cheapest model, if a timeout put it back
    fold_scores = _Attribute[Sequence[float]]("fold_scores", ())
    other_scores = _Attribute[Mapping[str, float | None]]("also_report", {})
    threshold = _Attribute[float | list[float] | None]("threshold", None)
    fit_seconds = _Attribute[float]("fit_seconds", 0.0)  # forecast for its final fit
    curve = _Attribute[Sequence[Sequence[float]]]("curve", ())  # by round, on the first fold
    cut_short = _Attribute[bool]("cut_short", False)
    # After each fold: the metric's proxy loss, or 1 less that where higher is better, so that it reads as the metric.
    proxy_scores = _Attribute[Sequence[float]]("guide", ())
    # Of a complete trial: all that makes its result again, with the fixed values and the rounds too.
    recipe = _Attribute[dict[str, Any] | None]("candidate", None)
    _test = _Attribute[dict[str, Any] | None]("test", None)

    preset = _Attribute[Values | None](_PRESET, None, system=True)
    # What the default sampler meant an open space's trial to get. A choice is there by its position.
    plan = _Attribute[Values | None](PLAN, None, system=True)
    mask = _Attribute[Mask | None]("hpo:mask", None, system=True)
    track = _Attribute[str | None]("hpo:companion", None, system=True)
    is_enqueued = _Attribute[bool]("hpo:enqueued", False, system=True)
    opening = _Attribute[int]("hpo:opening", -1, system=True)  # its place among the first trials
    stage = _Attribute[Stage | None]("hpo:stage", None, system=True)
    promoted_from = _Attribute[int | None]("hpo:promoted_from", None, system=True)  # a scout's number
    _sample = _Attribute[Sequence[int]]("hpo:sample", (), system=True)
    origin = _Attribute[str | None]("hpo:origin", None, system=True)  # the stock study's trial that it is a copy of
    # Choices that are stored under a label only because they equal another, as 1.0 does 1.
    _twins = _Attribute[Values]("hpo:twins", {}, system=True)
    last_lines = _Attribute[str]("hpo:last_lines", "", system=True)  # of a failure: its traceback, or else its output
    timed_out = _Attribute[bool]("hpo:timed_out", False, system=True)  # ended by trial_timeout
    call = _Attribute[int | None]("hpo:call", None, system=True)  # the script's call of optimize that ran it
    owner = _Attribute[str]("hpo:owner", "", system=True)  # the last to claim it: a command's token and a process id
    seen = _Attribute[int | None]("hpo:seen", None, system=True)  # the trials in its view; None if it ran freely
    interruptions = _Attribute[int]("hpo:interruptions", 0, system=True)  # kills of its whole command, under a lag
    crashes = _Attribute[int]("hpo:crashes", 0, system=True)
    kills = _Attribute[int]("hpo:kills", 0, system=True)
    outlasted = _Attribute[float | None]("hpo:outlasted", None, system=True)  # seconds run when a timeout ended it

    def __init__(self, stored: StoredTrial) -> None:
        self.stored = stored

    @classmethod
    def waiting(cls, number: int, proposal: Proposal) -> Self:
        """A new trial. What its point leaves open is drawn when it is claimed."""
        trial = cls(new_trial(number, StoredState.WAITING))
        point = proposal.point
        if point.values:
            trial.preset = point.values
        if point.mask is not None:
            trial.mask = point.mask
        if point.track is not None:
            trial.track = point.track
        if proposal.stage is not None:
            trial.stage = proposal.stage
        if proposal.opening is not None:
            trial.opening = proposal.opening
        if proposal.scout is not None:
            trial.promoted_from = proposal.scout
        if proposal.fidelity is not None:
            trial._sample = astuple(proposal.fidelity)
        return trial

    @property
    def state(self) -> State:
        return STATES[self.stored.state]

    @property
    def scores(self) -> list[float]:
        """The trial's score by each criterion. A pruned trial has its last report, if it made one."""
        return self.stored.values or []

    @property
    def score(self) -> float:
        return self.scores[0]

    @property
    def token(self) -> str:
        """The token of the command that last claimed it. Empty in format 1, where one command had the study."""
        return str(self.owner).rpartition(":")[0]

    @property
    def point(self) -> Point:
        return Point(self.params, self.mask, self.track)

    @property
    def real_params(self) -> Values:
        return self.params | self._twins

    def note_choices(self, chosen: Values) -> None:
        """Takes the objects that its categorical values stand for."""
        numbers = {name: choice for name, choice in chosen.items() if isinstance(choice, int | float)}
        if twins := {name: choice for name, choice in numbers.items() if isinstance(self.params[name], str)}:
            self._twins = twins

    @property
    def is_feasible(self) -> bool:
        """Whether it meets any constraints that an Optuna objective set."""
        return is_feasible(self.stored)

    @property
    def own_attributes(self) -> dict[str, Any]:
        """The attributes that an Optuna objective set. One whose key is hpo's is stored under another."""
        return {key.removeprefix(_OWN): value for key, value in self.stored.user_attrs.items() if key not in _USER_KEYS}

    @own_attributes.setter
    def own_attributes(self, given: dict[str, Any]) -> None:
        plain = as_json_holds(given, not_finite=lambda _: None)
        is_taken = {key for key in plain if key in _USER_KEYS or key.startswith(_OWN)}
        self.stored.user_attrs = {_OWN + key if key in is_taken else key: value for key, value in plain.items()}

    @property
    def fidelity(self) -> Fidelity | None:
        return Fidelity(*self._sample) if self._sample else None

    @property
    def rounds(self) -> int | None:
        """The rounds that early stopping chose, if the trial is complete and has rounds."""
        return None if self.recipe is None else self.recipe.get("rounds")

    def began_after(self, moment: float) -> bool:
        return self.started is not None and self.started.timestamp() >= moment

    @property
    def test_score(self) -> tuple[str, float] | None:
        """The digest of a test file's rows, and the score on them."""
        return None if self._test is None else (self._test["rows"], self._test["score"])

    def record_test_score(self, rows: str, score: float) -> None:
        self._test = {"rows": rows, "score": score}

    def has(self, point: Point) -> bool:
        """Whether the trial has the point's columns, its track and all its values."""
        return point.values.items() <= self.stored.params.items() and (point.mask, point.track) == (
            self.mask,
            self.track,
        )

    def copy(self) -> Self:
        stored = copy.copy(self.stored)
        stored.user_attrs = dict(stored.user_attrs)
        stored.system_attrs = dict(stored.system_attrs)
        stored.intermediate_values = dict(stored.intermediate_values)
        stored.params = dict(stored.params)
        stored.distributions = dict(stored.distributions)
        return type(self)(stored)

    def without_preset(self) -> Self:
        stored = copy.deepcopy(self.stored)
        stored.system_attrs.pop(_PRESET, None)
        return type(self)(stored)

    def as_begun(self, draws_as_it_runs: bool) -> Self:
        """A copy with only what was known of the trial at its start."""
        begun = new_trial(self.number, StoredState.RUNNING, self.started or datetime.now())
        if not draws_as_it_runs:
            begun.params = self.params
            begun.distributions = self.stored.distributions
        begun.system_attrs = {key: note for key, note in self.stored.system_attrs.items() if key.startswith("hpo:")}
        return type(self)(begun)

    def by_proxy(self) -> Self:
        """A copy with the proxy loss in place of the reports and the score."""
        stored = copy.copy(self.stored)
        stored.intermediate_values = dict(enumerate(self.proxy_scores, 1))
        stored.values = [self.proxy_scores[-1]]
        return type(self)(stored)

    def start(self, owner: str) -> None:
        self.stored.state = StoredState.RUNNING
        self.stored.datetime_start = datetime.now()
        self.stored.user_attrs = {}
        self.owner = owner

    def forget_values(self) -> None:
        self.stored.params = {}
        self.stored.distributions = {}

    def put_back(self) -> None:
        self.stored.state = StoredState.WAITING
        self.stored.datetime_start = None

    def complete(self, scores: list[float], recipe: dict[str, Any]) -> None:
        self._end(StoredState.COMPLETE, scores)
        self.recipe = recipe

    def prune(self) -> None:
        self._end(StoredState.PRUNED, None if self.last_step is None else [self.reports[self.last_step]])

    def fail(self, cause: str) -> None:
        self._end(StoredState.FAIL, None)
        self.stored.user_attrs = {"failure": cause}

    def repeat(self, first: "TrialRecord") -> None:
        self._end(first.stored.state, first.stored.values)
        self.stored.intermediate_values = dict(first.reports)
        self.stored.user_attrs = dict(first.stored.user_attrs)
        self.repeat_of = first.number

    def _end(self, state: StoredState, scores: list[float] | None) -> None:
        self.stored.state = state
        self.stored.values = scores
        self.stored.datetime_complete = datetime.now()
