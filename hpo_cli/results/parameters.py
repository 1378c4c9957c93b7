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
_AT_THE_EDGE = 0.05  # the best trial's distance from an end, as a share of the range
_NEAR_THE_EDGE = 0.15  # the leading trials' median distance from that end, as a share of the range


@dataclass(frozen=True)
class Edge:
    name: str
    side: str
    wider: str


def searched_in(study: Study) -> list[Parameter]:
    """Gives the parameters that a study searches.

    For an Optuna objective, that is each parameter that it has drawn, over all the ranges that it gave."""
    if not study.space.is_open:
        return study.space.flat.searched
    seen: dict[str, dict[Any, None]] = {}
    for trial in study.finished:
        for name, distribution in trial.stored.distributions.items():
            seen.setdefault(name, {})[distribution] = None
    parameters = []
    for name, drawn in seen.items():
        lists = [domain.choices for domain in drawn if isinstance(domain, optuna.distributions.CategoricalDistribution)]
        if len(lists) == len(drawn):
            parameters.append(
                Parameter(name, Choice(tuple(dict.fromkeys(choice for choices in lists for choice in choices))))
            )
        elif not lists:
            low = min(domain.low for domain in drawn)
            high = max(domain.high for domain in drawn)
            parameters.append(Parameter(name, Range(False, low, high, all(domain.log for domain in drawn))))
    return [parameter for parameter in parameters if parameter.domain.size > 1]


def importances(study: Study) -> dict[str, float]:
    """Gives each parameter's importance, by PED-ANOVA.

    Pruned trials count by their estimated scores: without them, only good trials would be seen."""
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
    shares = {}
    # An imported study may have drawn one name in ways that do not compare.
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        shares = optuna.importance.get_param_importances(mirror.study(), evaluator=evaluator)
    return {name: float(share) for name, share in shares.items()}


def edges(study: Study) -> list[Edge]:
    """Finds the ranges whose best trial sits at one end, with the runners-up near it, and which could go further."""
    if len(study.finished) < _LEAST_TRIALS or not study.ranked:
        return []
    leaders = study.ranked[: max(3, min(10, len(study.finished) // 10))]
    family_name = str(study.family_of(leaders[0]))
    family = vocabulary_of(family_name)
    space = study.space.families[family_name]
    at_edges = []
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
                at_edges.append(Edge(name, side, f"{parameter.name}: {declared}"))
    return at_edges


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
