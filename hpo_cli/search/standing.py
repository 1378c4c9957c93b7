"""How finished trials compare, pruned ones too."""

import copy
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from statistics import stdev

from optuna.trial import FrozenTrial, TrialState

from hpo_cli.evaluation.evidence import KEPT_TRIALS
from hpo_cli.storage.study import Study

# After each fold: 1 less the loss that guides the metric, so that it reads as the metric does.
GUIDE = "guide"
_BEST_REMEMBERED, _LATEST_REMEMBERED = 40, 160


def guided(trials: Iterable[FrozenTrial]) -> list[FrozenTrial]:
    """Those trials that have a guide, with it in place of their scores."""
    shown = [copy.copy(trial) for trial in trials if GUIDE in trial.user_attrs]
    for trial in shown:
        trial.intermediate_values = dict(enumerate(trial.user_attrs[GUIDE], 1))
        trial.values = trial.user_attrs[GUIDE][-1:]
    return shown


def estimated_scores(study: Study, finished: Sequence[FrozenTrial] | None = None) -> dict[int, float]:
    """Complete trials' scores. A pruned one gets the score of the best trial before it, plus its gap to that trial
    when it ended, so that later trials do not change its estimate."""
    sign, scores, finished = study.sign, {}, study.finished if finished is None else finished
    best = next((trial for trial in finished if trial.state == TrialState.COMPLETE), None)
    if best is None:
        return {trial.number: trial.values[0] for trial in finished if trial.values}
    for trial in finished:
        if trial.state == TrialState.COMPLETE:
            scores[trial.number] = trial.values[0]
            best = trial if study.loss_of(trial) < study.loss_of(best) else best
        elif (step := trial.last_step) is not None:
            gap = trial.intermediate_values[step] - best.intermediate_values.get(step, best.values[0])
            scores[trial.number] = best.values[0] + sign * max(0.0, sign * gap)
    return scores


def leaders(study: Study) -> list[FrozenTrial]:
    """Finished trials, the most promising first."""
    scores = estimated_scores(study, guided(study.finished) or None)
    return [study.ledger.trials[number] for number in sorted(scores, key=lambda number: study.sign * scores[number])]


def standard_error(trial: FrozenTrial) -> float:
    scores = trial.user_attrs.get("fold_scores", ())
    return stdev(scores) / math.sqrt(len(scores)) if len(scores) > 1 else 0.0


def remembered(study: Study) -> list[int]:
    """The numbers of the best trials and the latest, for samplers whose cost grows with their history."""
    count = len(study.ledger.trials)
    best = study.front if study.is_pareto else study.ranked[:_BEST_REMEMBERED]
    return sorted({trial.number for trial in best}.union(range(max(0, count - _LATEST_REMEMBERED), count)))


def worth_averaging(study: Study) -> list[int]:
    """The trials whose predictions are stored: the best, and then the best of each family in turn, by their guides."""
    by_family: defaultdict[str | None, list[FrozenTrial]] = defaultdict(list)
    for trial in sorted(guided(study.ranked), key=study.loss_of) or study.ranked:
        by_family[study.space.family_of(trial.params)].append(trial)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_family.values())))
    return list(dict.fromkeys(trial.number for trial in (*study.ranked[: KEPT_TRIALS // 2], *in_turn)))[:KEPT_TRIALS]
