"""An evolutionary study by generation, and which columns a study keeps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.search.columns import flags_of
from hpo_cli.search.standing import estimated_scores
from hpo_cli.storage.study import STRATEGY, Study, in_state, mask_in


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
    size, trials, scores = study.population, study.ledger.trials, estimated_scores(study)
    if size is None:
        return []
    # In the steady scheme, the best of any earlier generation lives on.
    best_lives_on = study.ledger.get(STRATEGY)["sampler"].get("scheme") != "classic"
    # The test file may have changed between runs, and scores on two files are not one curve.
    test_rows = next((each.user_attrs["test"]["rows"] for each in reversed(trials) if "test" in each.user_attrs), None)
    found, elders = [], list[FrozenTrial]()
    for number, start in enumerate(range(0, len(trials), size)):
        members = [trial for trial in trials[start : start + size] if trial.number in scores]
        if not members:
            continue
        best = min([*elders, *in_state(members, TrialState.COMPLETE)], key=study.loss_of, default=None)
        elders = [best] if best and best_lives_on else []
        test, mask = best.user_attrs.get("test", {}) if best else {}, mask_in(best) if best else None
        families = Counter(study.space.family_of(trial.params) for trial in members)
        columns = [each.count("1") for each in map(mask_in, members) if each]
        found.append(
            Generation(
                number=number,
                mean_score=mean(scores[trial.number] for trial in members),
                best_score=best.values[0] if best else None,
                best_on_test=test["score"] if test and test["rows"] == test_rows else None,
                family_shares={family: families[family] / len(members) for family in study.space.families},
                mean_columns=mean(columns) if columns else None,
                best_columns=mask.count("1") if mask else None,
            )
        )
    return found


def share_keeping(study: Study, trials: Sequence[FrozenTrial]) -> dict[str, float]:
    """By column: the share of the trials that keep it."""
    flags = [flags_of(mask) for mask in map(mask_in, trials) if mask]
    return dict(zip(study.schema.names, np.mean(flags, axis=0).tolist(), strict=True)) if flags else {}
