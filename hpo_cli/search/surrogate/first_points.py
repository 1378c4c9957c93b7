"""Values for a trial that has too little to learn from."""

import zlib
from typing import Any

import numpy as np

from hpo_cli.space.parameters import Choice, Range

FIRST_TRIALS = 4  # that must have ended before a model is asked. More than these only delay it


def spread_value(seed: int, number: int, name: str, domain: Range | Choice) -> Any:
    """A parameter's value in a Latin hypercube of a few trials. It needs no knowledge of the other parameters."""
    block, place = divmod(number, FIRST_TRIALS)
    rng = np.random.default_rng([seed, block, zlib.crc32(name.encode(errors="replace"))])
    share = float((rng.permutation(FIRST_TRIALS) + rng.random(FIRST_TRIALS))[place] / FIRST_TRIALS)
    if isinstance(domain, Range):
        return domain.at_share(share)
    return domain.choices[rng.permutation(len(domain.choices))[int(share * len(domain.choices))]]
