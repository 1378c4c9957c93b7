"""What a study shows about its parameters: which matter, and which want a wider range."""

import math
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import optuna

from hpo_cli.families import vocabulary_of
from hpo_cli.families.base import Vocabulary
from hpo_cli.search.mirror import Mirror, new_trial
from hpo_cli.search.ranking import estimated_scores
from hpo_cli.space.parameters import Choice, Parameter, Range
from hpo_cli.space.syntax import declaration_of, inline
from hpo_cli.study.study import Study

_LEAST_TRIALS = 8  # fewer say nothing of a parameter
_IMPORTANCE_TRIALS = 300
# as shares of a range
_AT_THE_EDGE = 0.05
_NEAR_THE_EDGE = 0.15


@dataclass(frozen=True)
class Edge:
    name: str
    side: str
    wider: str


def searched_in(study: Study) -> list[Parameter]:
    """For an Optuna objective, each parameter that it has drawn, over all the ranges that it gave."""
    if not study.space.is_open:
        return study.space.flat.searched
    seen: dict[str, dict[Any, None]] = {}
    for trial in study.finished:
        for name, distribution in trial.stored.distributions.items():
            seen.setdefault(name, {})[distribution] = None
    found = []
    for name, drawn in seen.items():
        lists = [own.choices for own in drawn if isinstance(own, optuna.distributions.CategoricalDistribution)]
        if len(lists) == len(drawn):
            found.append(Parameter(name, Choice(tuple(dict.fromkeys(choice for own in lists for choice in own)))))
        elif not lists:
            low = min(own.low for own in drawn)
            high = max(own.high for own in drawn)
            found.append(Parameter(name, Range(False, low, high, all(own.log for own in drawn))))
    return [parameter for parameter in found if parameter.domain.size > 1]


def importances(study: Study) -> dict[str, float]:
    """PED-ANOVA. Pruned trials count by their estimated scores: without them, only good trials would be seen."""
    scores = estimated_scores(study)
    if len(scores) < _LEAST_TRIALS or len(set(scores.values())) == 1 or not searched_in(study):
        return {}
    mirror = Mirror(maximize=[False])
    for number in sorted(scores)[:: math.ceil(len(scores) / _IMPORTANCE_TRIALS)]:
        trial = study.trial(number).stored
        shown = new_trial(len(mirror.trials), optuna.trial.TrialState.COMPLETE)
        shown.params = trial.params
        shown.distributions = trial.distributions
        shown.value = study.sign * scores[number]
        mirror.put(shown)
    # Optuna advises at least five trials among the best.
    evaluator = optuna.importance.PedAnovaImportanceEvaluator(
        target_quantile=min(0.5, max(0.1, 5 / len(mirror.trials)))
    )
    found = {}
    # An imported study may have drawn one name in ways that do not compare.
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        found = optuna.importance.get_param_importances(mirror.study(), evaluator=evaluator)
    return {name: float(share) for name, share in found.items()}


def edges(study: Study) -> list[Edge]:
    """Ranges whose best trial sits at one end, with the runners-up near it, and which could go further."""
    if len(study.finished) < _LEAST_TRIALS or not study.ranked:
        return []
    leaders = study.ranked[: max(3, min(10, len(study.finished) // 10))]
    family_name = str(study.family_of(leaders[0]))
    family = vocabulary_of(family_name)
    space = study.space.families[family_name]
    found = []
    rate = family.floored_rate(space)  # its best value tells of the budget
    for parameter in space.searched:
        domain = parameter.domain
        name = study.space.flat_name(family_name, parameter.name)
        values = [trial.params.get(name) for trial in leaders]
        if parameter == rate or not isinstance(domain, Range) or values[0] is None:
            continue
        places = [domain.share_of(value) for value in values if value is not None]
        for side, gaps in (("low", places), ("high", [1 - place for place in places])):
            at_edge = gaps[0] <= _AT_THE_EDGE and median(gaps) <= _NEAR_THE_EDGE
            if at_edge and (wider := _widened(family, parameter, domain, side)):
                declared = inline(declaration_of(replace(parameter, domain=wider)))
                found.append(Edge(name, side, f"{parameter.name}: {declared}"))
    return found


def _widened(family: Vocabulary, parameter: Parameter, domain: Range, side: str) -> Range | None:
    end, outward = (domain.low, -1) if side == "low" else (domain.high, 1)
    reach = end * 4**outward if domain.log else end + outward * (domain.high - domain.low)
    # Where the full reach is too far, its limit is one of these, or lies close to 0.
    for value in sorted([reach, 0, 1, 2, 256, end / 2], key=lambda limit: -outward * limit):
        if domain.step or domain.integer:
            value = domain.at(int(round((value - domain.low) / (domain.step or 1), 6)))
        else:
            value = float(f"{value:.2g}")
        usable = (value - end) * outward > 0 and (value - reach) * outward <= abs(reach) / 20
        if usable and (value > 0 or not domain.log) and family.may_widen_to(parameter.name, value):
            return replace(domain, low=value) if side == "low" else replace(domain, high=value)
    return None
