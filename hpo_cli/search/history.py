"""A study's trials and how they rank, to be read only. The scheduler, samplers and pruners look at nothing else."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import merge

from hpo_cli.search.mirror import Mirror, Snapshot
from hpo_cli.search.trial import STATES, Point, State, TrialRecord
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.masks import size_of

CONTENDERS = 24  # of each track: twice the pool that an ensemble is chosen from


@dataclass(frozen=True)
class Criterion:
    """One of the scores by which a study ranks its trials."""

    name: str
    maximize: bool

    @property
    def sign(self) -> int:
        """Scores times this are losses: lower is better."""
        return -1 if self.maximize else 1


class History:
    """A study's trials, ranked by the first of the `criteria`.

    `space` is the plain track's, and `companions` has each other track's."""

    def __init__(
        self,
        snapshot: Snapshot,
        criteria: Sequence[Criterion],
        space: JointSpace,
        companions: Mapping[str, JointSpace] | None = None,
    ) -> None:
        self.snapshot = snapshot
        self.criteria = criteria
        self.space = space
        self.companions = companions or {}
        self.sign = criteria[0].sign
        self._past: History | None = None
        self._forget()

    def as_of(self, seen: int, number: int) -> "History":
        """What trial `number` knows: the first `seen` trials, which have ended, and the rest before it as they began.

        Each call moves on the history that the last one gave, so that a long study's trials cost no more than its
        first."""
        if self._past is None or len(self._past.snapshot.ended) > seen:
            self._past = History(Snapshot(), self.criteria, self.space, self.companions)
        snapshot = self._past.snapshot
        kept = len(snapshot.ended)
        snapshot.cut_to(kept)
        for trial in map(self.trial, range(kept, number)):
            snapshot.remember((trial if trial.number < seen else trial.as_begun(self.space.is_open)).stored)
        return self._past

    def mirror(self, running: TrialRecord, name: str = "") -> Mirror:
        """A copy for Optuna to work on, with the running trial in it."""
        mirror = Mirror([criterion.maximize for criterion in self.criteria], self.snapshot.trials, name)
        mirror.put(running.copy().stored)
        return mirror

    @property
    def is_varied(self) -> bool:
        """Whether the trials are of several kinds of model."""
        return self.space.is_mixed or bool(self.companions)

    @property
    def is_pareto(self) -> bool:
        return len(self.criteria) > 1

    def space_of(self, track: str | None) -> JointSpace:
        return self.companions.get(track or "", self.space)

    def family_of(self, trial: TrialRecord | Point) -> str | None:
        """The trial's family, or None if there are several and it has not been drawn yet."""
        values = trial.values if isinstance(trial, Point) else trial.params
        return self.space_of(trial.track).family_of(values)

    @property
    def trial_count(self) -> int:
        return len(self.snapshot.trials)

    def trial(self, number: int) -> TrialRecord:
        return TrialRecord(self.snapshot.trials[number])

    def trials(self, *states: State) -> list[TrialRecord]:
        """The trials in any of the states, or all."""
        if states and {"complete", "pruned"}.isdisjoint(states):
            self._sort_out()
            few = [*map(self.trial, sorted(self.snapshot.unfinished)), *self._failed]
            return [trial for trial in few if trial.state in states]
        return [trial for trial in map(TrialRecord, self.snapshot.trials) if not states or trial.state in states]

    def of_track(self, track: str | None) -> list[TrialRecord]:
        return [trial for trial in self.trials() if trial.track == track]

    def unfinished_before(self, number: int) -> list[int]:
        return [earlier for earlier in self.snapshot.unfinished if earlier < number]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(stored.state for stored in self.snapshot.trials)
        return {name: counts[stored] for stored, name in STATES.items()}

    def _forget(self) -> None:
        self._ended = self.snapshot.ended
        self._sorted_count = 0
        self._failed: list[TrialRecord] = []
        self._finished: list[TrialRecord] = []
        self._ranked: defaultdict[str | None, list[TrialRecord]] = defaultdict(list)  # by track

    def _sort_out(self) -> None:
        """Looks only at what is new, so that a long study's trials cost no more than its first."""
        if self._ended is not self.snapshot.ended:
            self._forget()
        for trial in map(TrialRecord, self._ended[self._sorted_count :]):
            if trial.state == "failed" or trial.seconds is not None:
                insort(self._failed if trial.state == "failed" else self._finished, trial, key=lambda one: one.number)
            if trial.recipe is not None and trial.repeat_of is None and trial.is_feasible:
                insort(self._ranked[trial.track], trial, key=self._rank)
        self._sorted_count = len(self._ended)

    @property
    def finished(self) -> list[TrialRecord]:
        """The trials that count towards the budget. Those that Optuna itself added were scored in some other way."""
        self._sort_out()
        return self._finished

    @property
    def has_own_scores(self) -> bool:
        """Whether a trial that was run here, and not imported, has finished."""
        return any(trial.origin is None for trial in self.finished)

    def _rank(self, trial: TrialRecord) -> tuple[object, ...]:
        return self.losses_of(trial), size_of(trial.mask or ""), trial.number

    def ranked_as(self, track: str | None) -> list[TrialRecord]:
        """A track's complete trials, best first, without repeats. Of equals, fewer columns win, then the earlier."""
        self._sort_out()
        return self._ranked[track]

    @property
    def ranked(self) -> list[TrialRecord]:
        """The plain track's, which can be exported."""
        return self.ranked_as(None)

    @property
    def contenders(self) -> list[TrialRecord]:
        """The best trials of every track, for the ensemble."""
        return self.best_of_each(CONTENDERS)

    def best_of_each(self, count: int | None) -> list[TrialRecord]:
        """So many of each track's trials, or all, in one ranking."""
        tracks = (self.ranked_as(track)[:count] for track in (None, *self.companions))
        return list(merge(*tracks, key=self._rank))

    def loss_of(self, trial: TrialRecord) -> float:
        return float(self.sign * trial.score)

    def losses_of(self, trial: TrialRecord) -> tuple[float, ...]:
        """The trial's loss by each criterion. Sums that differ only by the order of their terms count as equal."""
        pairs = zip(self.criteria, trial.scores, strict=True)
        return tuple(float(f"{criterion.sign * value:.12g}") for criterion, value in pairs)

    @property
    def front(self) -> list[TrialRecord]:
        """The trials that no other beats in one criterion while matching them in the rest, best first."""
        found: dict[tuple[float, ...], TrialRecord] = {}
        for trial in self.ranked:
            losses = self.losses_of(trial)
            if not any(all(theirs <= ours for theirs, ours in zip(other, losses, strict=True)) for other in found):
                found[losses] = trial
        return list(found.values())
