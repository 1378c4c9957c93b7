"""An evolutionary study by generation, and which columns a study keeps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np

from hpo_cli.search.ranking import estimated_scores
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.masks import flags_of, size_of
from hpo_cli.study.study import STRATEGY, Study


@dataclass(frozen=True)
class Generation:
    number: int
    mean_score: float
    best_score: float | None
    best_on_test: float | None
    family_shares: dict[str, float]
    mean_columns: float | None
    best_columns: int | None


def generations(study: Study) -> list[Generation]:
    size = study.population
    trials = study.trials()
    scores = estimated_scores(study)
    if size is None:
        return []
    # In the steady scheme, the best of any earlier generation lives on.
    best_lives_on = study.ledger.get(STRATEGY)["sampler"].get("scheme") != "classic"
    # The test file may have changed between runs, and scores on two files are not one curve.
    test_rows = next((trial.test_score[0] for trial in reversed(trials) if trial.test_score), None)
    history = []
    elders = list[TrialRecord]()
    for number, start in enumerate(range(0, len(trials), size)):
        members = [trial for trial in trials[start : start + size] if trial.number in scores]
        if not members:
            continue
        best = min(
            [*elders, *(trial for trial in members if trial.state == "complete")], key=study.loss_of, default=None
        )
        elders = [best] if best and best_lives_on else []
        test, mask = (best.test_score, best.mask) if best else (None, None)
        families = Counter(study.space.family_of(trial.params) for trial in members)
        columns = [size_of(trial.mask) for trial in members if trial.mask]
        history.append(
            Generation(
                number=number,
                mean_score=mean(scores[trial.number] for trial in members),
                best_score=best.score if best else None,
                best_on_test=test[1] if test and test[0] == test_rows else None,
                family_shares={family: families[family] / len(members) for family in study.space.families},
                mean_columns=mean(columns) if columns else None,
                best_columns=size_of(mask) if mask else None,
            )
        )
    return history


def share_keeping(study: Study, trials: Sequence[TrialRecord]) -> dict[str, float]:
    """Gives, for each column, the share of the trials that keep it."""
    flags = [flags_of(trial.mask) for trial in trials if trial.mask]
    return dict(zip(study.schema.names, np.mean(flags, axis=0).tolist(), strict=True)) if flags else {}
