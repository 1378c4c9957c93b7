"""A track's first trials. With few trials to learn from, a sampler can do little better than chance, so these go
first: the families' starting points, and then single changes to the best trial so far."""

from collections.abc import Sequence
from dataclasses import replace

from hpo_cli.search.guide import Guide
from hpo_cli.search.history import History
from hpo_cli.search.ranking import leaders
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.trial import Point, Proposal, TrialRecord
from hpo_cli.space.masks import Mask

# The first openings differ in kind. Each gets the rate that it can afford, and its neighbours keep that rate.
_KINDS_OF_FIRST_FAMILY = 2
# Openings that are skipped for one best trial could be new for the next, so they get only the first trials.
_OPENING_TRIALS = 40
_OTHER_RELEVANCES = (0.0, 1.4, 0.75, 2.2)  # all columns, and then cuts on either side of what luck reaches


def next_opening(history: History, guide: Guide, columns: Columns | None) -> Proposal | None:
    """The plain track's first opening that has not been used, and would be something new."""
    if history.trial_count >= _OPENING_TRIALS * (2 if history.is_varied else 1):
        return None
    kinds, others = starting_points(guide, None if columns is None else columns.above(1))
    if not kinds:
        return None
    trials = history.of_track(None)
    # A change is judged fairly only at the same rate, so with no complete trial yet it goes from the first one drawn.
    best = next((trial.point for trial in (*history.ranked, *trials) if trial.started), kinds[0])
    rival = next((trial for trial in leaders(history) if history.family_of(trial) != history.family_of(best)), None)
    spans_all_sizes = any(criterion.name == "n_features" for criterion in history.criteria)
    openings = [
        *kinds,
        *others,
        *(Point(best.values, mask) for mask in _other_masks(columns, spans_all_sizes)),
        *guide.neighbours(best),
        # The family that trails may only have started badly, and its best helps an ensemble.
        *(guide.neighbours(Point(rival.params, best.mask)) if rival else ()),
    ]
    return first_new(trials, openings, len(kinds))


def borrowed_opening(history: History, guide: Guide, track: str) -> Proposal | None:
    """Proposes the best plain trial's values for a companion, whenever those are new to it."""
    borrowed = _borrowed(history, guide, track)
    at_any_rate = replace(
        borrowed, values={name: value for name, value in borrowed.values.items() if name != "learning_rate"}
    )
    is_tried = any(trial.has(at_any_rate) for trial in history.of_track(track))
    return None if is_tried else Proposal(borrowed, "first")


def next_change(history: History, guide: Guide, track: str) -> Proposal | None:
    """Proposes a single change to a companion's own best trial."""
    trials = history.of_track(track)
    best = next((trial.point for trial in (*history.ranked_as(track), *trials) if trial.started), None)
    return first_new(trials, guide.neighbours(best or _borrowed(history, guide, track)))


def _borrowed(history: History, guide: Guide, track: str) -> Point:
    ranked = history.ranked if history.space.is_mixed else history.ranked[:1]
    return guide.first_point(track, [trial.point for trial in ranked])


def first_new(trials: Sequence[TrialRecord], openings: list[Point], kinds: int = 0) -> Proposal | None:
    """The next of the openings that none of a track's trials has. The first `kinds` differ in kind."""
    start = 1 + max((trial.opening for trial in trials), default=-1)
    for position, point in enumerate(openings[start:], start):
        if point != Point({}) and not any(trial.has(point) for trial in trials):
            return Proposal(point, "first" if position < kinds else "opening", position)
    return None


def starting_points(guide: Guide, mask: Mask | None = None, rows: int | None = None) -> tuple[list[Point], list[Point]]:
    """The starting points that differ in kind, and the others."""
    kinds: list[Point] = []
    others: list[Point] = []
    for points in guide.starting_points(mask, rows):
        count = 1 if kinds else _KINDS_OF_FIRST_FAMILY
        kinds += points[:count]
        others += points[count:]
    return kinds, others


def _other_masks(columns: Columns | None, spans_all_sizes: bool) -> list[Mask]:
    if columns is None:
        return []
    halves = [columns.strongest(len(columns) >> shift) for shift in range(1, len(columns).bit_length())]
    return [*map(columns.above, _OTHER_RELEVANCES), *(halves if spans_all_sizes else ())]
