"""Ordering trials by fitness, and choosing parents among them."""

import math
from collections.abc import Sequence

import numpy as np

from hpo_cli.samplers.columns import Columns
from hpo_cli.study.ranking import estimated_scores, standard_error
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study


def fittest_first(
    study: Study, trials: Sequence[TrialRecord], doubting: Columns | None = None, with_proxy: bool = False
) -> list[TrialRecord]:
    """A pruned trial counts by its estimated score, and a failed one comes last. With several objectives, a trial is
    the fitter the fewer others beat it in all of them.

    With `doubting`, a mask that goes against belief must earn its place, since some always gain by luck."""
    if study.is_pareto:
        return _by_dominance(study, trials)
    scores = estimated_scores(study, with_proxy)
    noise = float(np.mean([standard_error(trial) for trial in study.ranked[:5]])) if study.ranked else 0.0

    def loss(trial: TrialRecord) -> float:
        if trial.number not in scores:
            return math.inf
        mask = trial.mask
        return study.sign * scores[trial.number] + (noise * doubting.doubt(mask) if doubting and mask else 0.0)

    return sorted(trials, key=loss)


def _by_dominance(study: Study, trials: Sequence[TrialRecord]) -> list[TrialRecord]:
    complete = [trial for trial in trials if trial.state == "complete"]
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


def tournament(population: Sequence[TrialRecord], size: int, rng: np.random.Generator) -> Point:
    """The fittest of some entrants, drawn with replacement from a population that is in order of fitness."""
    return population[int(rng.integers(len(population), size=size).min())].point
