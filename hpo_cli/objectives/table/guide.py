"""What the search is told of a table's models: where to start, what to change, and what things take."""

from dataclasses import replace

from hpo_cli.config.config import Config
from hpo_cli.config.names import Axis
from hpo_cli.evaluation.evidence import KEPT_VALUES
from hpo_cli.evaluation.samples import scouting_fold
from hpo_cli.families import REFERENCE_FAMILY, canonical_name, family_named
from hpo_cli.problem import Problem
from hpo_cli.search.budget import FinalFits, Workload
from hpo_cli.search.guide import Guide, Scoring
from hpo_cli.search.trial import Point
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.masks import Mask
from hpo_cli.space.parameters import Range, Values
from hpo_cli.space.points import nearest_point

_FIT_OVERHEAD = 1.15  # a final fit also writes its model out and sends it over
_ROWS_OF_FIXED_COST = 10_000  # training on fewer rows is hardly quicker, unlike predicting them
_RESTART_SECONDS = 1.5


class TableGuide(Guide):
    """The search's guide to a table. `companions` has the space of each one that may run."""

    def __init__(self, problem: Problem, space: JointSpace, companions: dict[str, JointSpace], axis: Axis) -> None:
        self._problem = problem
        self._space = space
        self._companions = companions
        self.companions = tuple(companions)
        # Each family that the config names goes before the companions, unless only those would read a text.
        is_text_unread = problem.has_text and not problem.choices.all_trials_read_text
        self.plain_first = 1 if is_text_unread else Guide.plain_first + len(space.families) - 1
        self.sets_rates = any(family_named(name).floored_rate(own) for name, own in space.families.items())
        self.scoring = _scoring_of(problem, axis)

    def _space_of(self, track: str | None) -> JointSpace:
        return self._companions.get(track or "", self._space)

    def _on(self, mask: Mask | None, rows: int | None) -> Problem:
        return replace(self._problem, mask=mask, sampled_rows=rows)

    def _point(self, family: str, values: Values, mask: Mask | None, track: str | None) -> Point:
        return Point(nearest_point(values, self._space_of(track), family, canonical_name), mask, track)

    def families(self) -> list[str]:
        return sorted(
            self._space.families, key=lambda name: (name != REFERENCE_FAMILY, not self.can_be_cut_short(name))
        )

    def can_be_cut_short(self, family: str) -> bool:
        return family_named(family).rounds_name is not None

    def starting_points(self, mask: Mask | None = None, rows: int | None = None) -> list[list[Point]]:
        problem = self._on(mask, rows)
        return [
            [self._point(family, values, mask, None) for values in family_named(family).starting_points(problem)]
            for family in self.families()
        ]

    def first_point(self, track: str, plain: list[Point]) -> Point:
        (family,) = self._companions[track].families
        alike = (
            self._space.unpack(point.values)[1] for point in plain if self._space.family_of(point.values) == family
        )
        if (best := next(alike, None)) is not None:
            return Point(self._companions[track].pack(family, best), track=track)
        return self._point(family, family_named(family).starting_points(self._problem)[0], None, track)

    def neighbours(self, point: Point, rows: int | None = None) -> list[Point]:
        family, values = self._space_of(point.track).unpack(point.values)
        changed = family_named(family).neighbours(values, self._on(point.mask, rows))
        return [self._point(family, values, point.mask, point.track) for values in changed]

    def for_rows(self, point: Point, sampled: int, rows: int) -> Point:
        family, values = self._space_of(point.track).completed(point.values)
        return self._point(family, family_named(family).for_more_rows(values, rows / sampled), point.mask, point.track)

    def floored_rate(self, point: Point) -> tuple[str, Range] | None:
        space = self._space_of(point.track)
        if (family := space.family_of(point.values)) is None:
            return None
        rate = family_named(family).floored_rate(space.families[family])
        if rate is None or not isinstance(rate.domain, Range):
            return None
        name = space.flat_name(family, rate.name)
        return (name, rate.domain) if name in point.values else None

    def round_seconds(self, point: Point, rows: int) -> float:
        family, values = self._space_of(point.track).completed(point.values)
        return family_named(family).round_seconds(values, self._on(point.mask, rows))

    def workload(self, config: Config, has_final_fits: bool) -> Workload:
        problem = self._problem
        scouted = scouting_fold(problem)
        searching = Workload(
            rows=problem.rows,
            fold_rows=tuple(len(fold.train) for fold in problem.folds.folds),
            scout_rows=None if scouted is None else len(scouted.train),
            round_seconds=self.round_seconds,
        )
        if not has_final_fits:
            return searching
        families = (family for space in (self._space, *self._companions.values()) for family in space.families)
        # A model that is fitted in one go can be stopped only with its worker.
        restart_seconds = 0.0 if all(map(self.can_be_cut_short, families)) else _RESTART_SECONDS
        fits = FinalFits(config.ensemble.trials, config.ensemble.seeds, _fit_overhead(problem), restart_seconds)
        return replace(searching, closing_seconds=_closing_seconds(problem), final_fits=fits)


def _scoring_of(problem: Problem, axis: Axis) -> Scoring:
    metric = problem.scorer.metric
    queries = problem.table.truth.query
    scored = (fold.valid if queries is None else set(queries[fold.valid].tolist()) for fold in problem.folds.folds)
    is_smooth = bool(metric.rows or metric.queries)
    return Scoring(axis, tuple(map(len, scored)), metric.ideal, is_smooth, counts_labels=bool(metric.labels))


def _closing_seconds(problem: Problem) -> float:
    """The time for the files and the report, any intervals, and a verdict whose cost grows with its rows."""
    intervals = 0.0 if problem.has_classes else 0.15
    return 0.45 + intervals + min(1.0, problem.rows * max(1, problem.classes - 1) / KEPT_VALUES)


def _fit_overhead(problem: Problem) -> float:
    overhead = _FIT_OVERHEAD
    if problem.test is not None:
        overhead += len(problem.test) / max(problem.rows, _ROWS_OF_FIXED_COST)
    if problem.folds.holdout is not None:  # the verdict needs a model that has not seen those rows
        overhead += len(problem.folds.holdout.train) / problem.rows
    return overhead
