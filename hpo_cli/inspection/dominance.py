"""Whether one column carries nearly the whole score, as one that leaks the target does."""

import math
from dataclasses import replace

from hpo_cli.data.findings import Alternative, Finding
from hpo_cli.data.masks import mask_of
from hpo_cli.data.table import Table
from hpo_cli.evaluation.verdict import best_constant, figure, predictions_of
from hpo_cli.inspection.quick import FEWEST_ROWS, out_of_fold, sample_of, strongest_first
from hpo_cli.problem import Problem

_LEAST_SKILL = 0.1  # the share of a constant's loss that the model removes; with less, there is no score to carry
_NEARLY_ALL = 0.85  # of that skill, for the column alone
_MOST_TEXTS = 3  # this bounds the time


def dominant_column(table: Table, problem: Problem) -> tuple[Finding, Alternative] | None:
    if len(table) < FEWEST_ROWS or len(table.schema.columns) < 2:
        return None
    texts = tuple(table.texts)[:_MOST_TEXTS]  # their strength shows only to a model that reads them
    sample = sample_of(replace(table, splits=replace(table.splits, fold=None)), always=texts)
    problem = replace(problem, choices=replace(problem.choices, all_trials_read_text=True))
    suspects = dict.fromkeys([strongest_first(sample)[0], *texts])
    clock = () if table.splits.time is None else table.splits.time.names
    return next(filter(None, (_if_dominant(name, sample, problem) for name in suspects if name not in clock)), None)


def _if_dominant(name: str, sample: Table, problem: Problem) -> tuple[Finding, Alternative] | None:
    scorer = problem.scorer
    alone = out_of_fold(sample.narrowed(mask_of(other == name for other in sample.schema.names)), problem)
    if alone is None:
        return None
    constant = replace(alone, values=predictions_of(best_constant(sample, scorer), sample)[alone.rows])
    nothing, one = (float(fit.losses(scorer).sum()) for fit in (constant, alone))
    if one > (1 - _LEAST_SKILL) * nothing or (whole := out_of_fold(sample, problem)) is None:
        return None
    every = min(one, float(whole.losses(scorer).sum()))
    if nothing - one < _NEARLY_ALL * (nothing - every):
        return None
    without = out_of_fold(sample.narrowed(sample.schema.without({name})), problem)
    assert without is not None
    rest, score = float(without.losses(scorer).sum()), without.score(scorer)
    # Other columns may say the same, as a stone's length does of its weight. Then nothing hangs on this one.
    if (rest - every < (nothing - every) / 2 and rest < 3 * every) or not math.isfinite(score):
        return None
    text = f"{name!r} carries nearly the whole score: without it a quick model scores {scorer.name} {figure(score)}"
    advice = f"and with it {figure(whole.score(scorer))}. If it is not known when you predict, add it to data.drop."
    return Finding("leak", (name,), f"{text}, {advice}"), Alternative(f"without {name}", score, f"{text}.")
