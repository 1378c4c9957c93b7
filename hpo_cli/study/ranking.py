"""How finished trials compare, pruned ones too."""

import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from statistics import stdev

from hpo_cli.arrays import Floats
from hpo_cli.evaluation.evidence import KEPT_TRIALS
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.space.joint import JointSpace
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.study import Study

# A sampler whose cost grows with its history sees only these, so the thousandth trial is drawn as fast as the 200th.
_BEST_REMEMBERED, _LATEST_REMEMBERED = 40, 160


def by_proxy(trials: Iterable[TrialRecord]) -> list[TrialRecord]:
    """Those trials whose metric has a proxy loss, with it in place of their scores."""
    return [trial.by_proxy() for trial in trials if trial.proxy_scores]


def estimated_scores(study: Study, with_proxy: bool = False, companion: str | None = None) -> dict[int, float]:
    """Complete trials' scores. A pruned one gets the score of the best trial before it, plus its gap to that trial
    when it ended, so that later trials do not change its estimate."""
    sign, scores, own = study.sign, {}, [trial for trial in study.finished if trial.companion == companion]
    finished = (with_proxy and by_proxy(own)) or own
    best = next((trial for trial in finished if trial.state == "complete"), None)
    if best is None:
        return {trial.number: trial.score for trial in finished if trial.scores}
    for trial in finished:
        if trial.state == "complete":
            scores[trial.number] = trial.score
            best = trial if study.loss_of(trial) < study.loss_of(best) else best
        elif (step := trial.last_step) is not None:
            gap = trial.reports[step] - best.reports.get(step, best.score)
            scores[trial.number] = best.score + sign * max(0.0, sign * gap)
    return scores


def leaders(study: Study) -> list[TrialRecord]:
    """Finished trials, the most promising first."""
    scores = estimated_scores(study, with_proxy=True)
    return [study.trial(number) for number in sorted(scores, key=lambda number: study.sign * scores[number])]


def standard_error(trial: TrialRecord) -> float:
    scores = trial.fold_scores
    return stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else 0.0


def remembered(study: Study, companion: str | None = None) -> list[int]:
    """The numbers of the best trials and the latest, for samplers whose cost grows with their history."""
    count = study.trial_count
    best = study.front if study.is_pareto else study.ranked_as(companion)[:_BEST_REMEMBERED]
    return sorted({trial.number for trial in best}.union(range(max(0, count - _LATEST_REMEMBERED), count)))


def worth_keeping(study: Study) -> list[int]:
    """The trials whose predictions are stored: the best, and then the best of each family or companion in turn.

    A trial that drops out never comes back in, so what is stored does not depend on the order in which trials end."""
    has_proxy = bool(study.contenders[0].proxy_scores)
    ranked = study.best_of_each(None if has_proxy or study.space.is_mixed else KEPT_TRIALS)
    others = sorted(by_proxy(ranked), key=study.loss_of) if has_proxy else ranked
    by_kind: defaultdict[str | None, list[TrialRecord]] = defaultdict(list)
    for trial in others:
        by_kind[trial.companion or study.space.family_of(trial.params)].append(trial)
    in_turn: list[TrialRecord] = []
    for turn in zip_longest(*by_kind.values()):
        in_turn += filter(None, turn)
        if len(in_turn) >= KEPT_TRIALS:
            break
    return list(dict.fromkeys(trial.number for trial in (*study.ranked[:1], *ranked[: KEPT_TRIALS // 2], *in_turn)))


def worth_averaging(study: Study) -> dict[int, Floats]:
    """The predictions that an ensemble is chosen from."""
    spare = worth_keeping(study)[KEPT_TRIALS:]
    return {number: predictions for number, predictions in study.predictions.items() if number not in spare}


def quickest_first(space: JointSpace) -> list[str]:
    """Families that a deadline can stop go before those that it cannot."""
    return sorted(space.families, key=lambda name: (name != REFERENCE_FAMILY, not family_named(name).rounds_name))


def untried_families(study: Study) -> list[str]:
    tried = {study.space.family_of(trial.params) for trial in study.trials()}
    return [family for family in quickest_first(study.space) if family not in tried]
