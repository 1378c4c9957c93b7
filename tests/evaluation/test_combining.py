"""What every combiner must do."""

import numpy as np
import pytest

from hpo_cli.arrays import Truth
from hpo_cli.config.sections import Loss
from hpo_cli.evaluation.combining import COMBINERS
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.metrics import Scorer


@pytest.mark.parametrize("name", COMBINERS)
def test_a_combiner_beats_its_best_member_and_keeps_to_what_is_allowed(name):
    rng, scorer = np.random.default_rng(0), Scorer("rmse", Loss(name="squared_error"))
    y = rng.normal(size=500)
    predictions = {number: y + rng.normal(size=500) for number in range(5)}
    combiner = COMBINERS[name](scorer, Evidence(Truth(y), np.arange(500)), predictions)
    picks = combiner.choose(np.ones(500), lambda trials: 4 not in trials, first=0)
    assert 0 in picks and 4 not in picks
    assert scorer.score(Truth(y), combiner.blend(picks)) < min(scorer.score(Truth(y), p) for p in predictions.values())
