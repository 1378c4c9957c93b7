"""Ordering trials by fitness, and choosing parents among them."""

import math
from collections.abc import Sequence

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.search.columns import Columns
from hpo_cli.search.individual import Individual
from hpo_cli.search.standing import estimated_scores, guided, standard_error
from hpo_cli.storage.study import Study, mask_in


def fittest_first(
    study: Study, trials: Sequence[FrozenTrial], doubting: Columns | None = None, by_guide: bool = False
) -> list[FrozenTrial]:
    """A pruned trial counts by its estimated score, and a failed one comes last. With several objectives, a trial is
    the fitter the fewer others beat it in all of them.

    With `doubting`, a mask that goes against belief must earn its place, since some always gain by luck."""
    if study.is_pareto:
        return _by_dominance(study, trials)
    scores = estimated_scores(study, (by_guide and guided(study.finished)) or None)
    noise = float(np.mean([standard_error(trial) for trial in study.ranked[:5]])) if study.ranked else 0.0

    def loss(trial: FrozenTrial) -> float:
        if trial.number not in scores:
            return math.inf
        mask = mask_in(trial)
        return study.sign * scores[trial.number] + (noise * doubting.doubt(mask) if doubting and mask else 0.0)

    return sorted(trials, key=loss)


def _by_dominance(study: Study, trials: Sequence[FrozenTrial]) -> list[FrozenTrial]:
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    losses = np.array([study.losses_of(trial) for trial in complete])
    beaten = {
        trial.number: int(((losses <= own).all(axis=1) & (losses < own).any(axis=1)).sum())
        for trial, own in zip(complete, losses, strict=True)
    }
    # Among equals, the order must favour no end of the front, and no age.
    lots = np.random.default_rng(trials[-1].number if trials else 0).random(len(trials))
    return [
        trials[at]
        for at in sorted(range(len(trials)), key=lambda at: (beaten.get(trials[at].number, math.inf), lots[at]))
    ]


def tournament(population: Sequence[FrozenTrial], size: int, rng: np.random.Generator) -> Individual:
    """The fittest of some entrants, drawn with replacement from a population that is in order of fitness."""
    return Individual.of(population[int(rng.integers(len(population), size=size).min())])
