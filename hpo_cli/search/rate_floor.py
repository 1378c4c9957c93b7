"""The learning rate that a trial can afford.

A lower rate is nearly always a little better and always slower, so a sampler that sees only scores drifts towards
trials that eat the budget. The default search therefore keeps the rate above a floor that depends on cost."""

import math
from dataclasses import replace

from hpo_cli.search.history import History
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import Point, Proposal, TrialRecord

# Below this rate a model gains little. Above it, it loses enough that cost is only half heeded.
GOOD_RATE = 0.035
_LOWEST_USEFUL_RATE = 0.01  # below it, what is gained is lost in the noise of the folds
_TRIALS_BEFORE_SLOWING = 8  # until then, another setting is likely to gain more
_SLOWER_COST = 1.3  # the final fit slows down with the trial, and rounds grow a little faster than the rate falls
_NEAR_THE_END = 3.5  # times as long as the trial would take
_MOST_SLOWING = 3
_LEAST_SLOWING = 1.4  # against any rate that the same values have had


def rounded(rate: float) -> float:
    return float(f"{rate:.2g}")


def affordable(point: Point, history: History, terms: Terms) -> Point:
    """The point, with its rate raised if its trial would take too long."""
    if (rate := terms.guide.floored_rate(point)) is None:
        return point
    name, domain = rate
    rate_in_time = terms.budget.seconds_at_rate_one(point, name, history) / terms.budget.trial_seconds
    floor = min(rate_in_time, math.sqrt(rate_in_time * GOOD_RATE))
    return replace(point, values=point.values | {name: domain.nearest(max(point.values[name], rounded(floor)))})


def slower_best(history: History, terms: Terms, seconds_left: float) -> Proposal | None:
    """Proposes the best trial again near the end of a timed run, at the lowest rate that there is time for."""
    if not history.ranked or not terms.budget.follows_the_clock or len(history.finished) < _TRIALS_BEFORE_SLOWING:
        return None
    slower = (_slower(best, history, terms, seconds_left) for best in (history.contenders[0], history.ranked[0]))
    return next((Proposal(point, "slower") for point in slower if point is not None), None)


def _slower(trial: TrialRecord, history: History, terms: Terms, seconds_left: float) -> Point | None:
    best = trial.point
    room = seconds_left / (_SLOWER_COST * (trial.seconds or math.inf))
    if (rate := terms.guide.floored_rate(best)) is None or room >= _NEAR_THE_END:
        return None
    name, domain = rate
    slowing = min(_MOST_SLOWING, max(1, room))
    slower = domain.nearest(rounded(max(_LOWEST_USEFUL_RATE, best.values[name] / slowing)))
    at_any_rate = replace(best, values={key: value for key, value in best.values.items() if key != name})
    tried = (other.params[name] for other in history.trials() if name in other.params and other.has(at_any_rate))
    return replace(best, values=best.values | {name: slower}) if slower * _LEAST_SLOWING < min(tried) else None
