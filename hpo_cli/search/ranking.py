"""How finished trials compare, pruned ones too."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from statistics import stdev

from hpo_cli.search.history import CONTENDERS, History
from hpo_cli.search.trial import TrialRecord

# A sampler whose cost grows with its history sees only these, so the thousandth trial is drawn as fast as the 200th.
_BEST_REMEMBERED = 40
_LATEST_REMEMBERED = 160


def by_proxy(trials: Iterable[TrialRecord]) -> list[TrialRecord]:
    """The trials whose metric has a proxy loss, with it in place of their scores."""
    return [trial.by_proxy() for trial in trials if trial.proxy_scores]


def estimated_scores(history: History, with_proxy: bool = False, track: str | None = None) -> dict[int, float]:
    """The scores of a track's trials, by number, with an estimate for each that was pruned."""
    of_track = [trial for trial in history.finished if trial.track == track]
    return estimates((with_proxy and by_proxy(of_track)) or of_track, history.sign)


def estimates(trials: Sequence[TrialRecord], sign: int) -> dict[int, float]:
    """The trials' finite scores, by number.

    A pruned trial gets the score of the best trial before it, plus its gap to that trial when it ended, so that later
    trials do not change its estimate."""
    scored = [trial for trial in trials if trial.scores and math.isfinite(trial.score)]
    best = next((trial for trial in scored if trial.state == "complete"), None)
    if best is None:
        return {trial.number: trial.score for trial in scored}
    scores = {}
    for trial in scored:
        if trial.state == "complete":
            scores[trial.number] = trial.score
            best = trial if sign * trial.score < sign * best.score else best
        elif (step := trial.last_step) is not None:
            gap = trial.reports[step] - best.reports.get(step, best.score)
            scores[trial.number] = best.score + sign * max(0.0, sign * gap)
    return scores


def leaders(history: History) -> list[TrialRecord]:
    """The plain track's finished trials, the most promising first."""
    scores = estimated_scores(history, with_proxy=True)
    return [history.trial(number) for number in sorted(scores, key=lambda number: history.sign * scores[number])]


def standard_error(trial: TrialRecord) -> float:
    scores = trial.fold_scores
    return stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else 0.0


def remembered(history: History, count: int, track: str | None = None) -> list[int]:
    """The numbers of a track's best trials, and of the latest of the first `count`."""
    best = history.front if history.is_pareto else history.ranked_as(track)[:_BEST_REMEMBERED]
    return sorted({trial.number for trial in best}.union(range(max(0, count - _LATEST_REMEMBERED), count)))


def worth_keeping(history: History) -> list[int]:
    """The trials whose predictions are stored: the best, and then the best of each family or track in turn.

    A trial that drops out never comes back in, so what is stored does not depend on the order in which trials end."""
    has_proxy = bool(history.contenders[0].proxy_scores)
    ranked = history.best_of_each(None if has_proxy or history.space.is_mixed else CONTENDERS)
    by_kind: defaultdict[str | None, list[TrialRecord]] = defaultdict(list)
    for trial in sorted(by_proxy(ranked), key=history.loss_of) if has_proxy else ranked:
        by_kind[trial.track or history.family_of(trial)].append(trial)
    in_turn: list[TrialRecord] = []
    for turn in zip_longest(*by_kind.values()):
        in_turn += filter(None, turn)
        if len(in_turn) >= CONTENDERS:
            break
    return list(dict.fromkeys(trial.number for trial in (*history.ranked[:1], *ranked[: CONTENDERS // 2], *in_turn)))
