"""Targets such as -999 that stand for "not measured", and would be learned as measurements."""

import re
from collections.abc import Collection

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.errors import InputError, Key, counted, listing

_CODES = re.compile(r"-?(9+[7-9]|8{3,}|7{3,})(\.9+)?|-9|-?(32767|32768|65535|2147483647|2147483648|4294967295)")
_MOST_CODES = 3  # surveys have one each for "refused", "not known" and "not asked"
_FEWEST_MEASURED = 4  # distinct values


def refuse_missing_codes(name: str, y: Floats, accepted: Collection[float], key: Key) -> None:
    distinct, counts = np.unique(y, return_counts=True)
    for count in range(min(_MOST_CODES, len(distinct) - _FEWEST_MEASURED), 0, -1):
        for ends in (slice(count), slice(-count, None)):
            codes = distinct[ends]
            rest = np.delete(distinct, ends)
            if set(codes.tolist()).isdisjoint(accepted) and _are_codes(
                codes, counts[ends], rest, np.delete(counts, ends)
            ):
                written = listing(f"{code:.15g}" for code in codes)
                raise InputError(
                    f"{name!r} is {written} in {counted(int(counts[ends].sum()), 'row')} of {len(y):,}, and "
                    f"{rest[0]:.6g} to {rest[-1]:.6g} in the rest, so that looks like a code for missing. If it is, "
                    f"write data.missing: [{written}]. If it is a real value, write data.not_missing: [{written}].",
                    key,
                )


def _are_codes(codes: Floats, counts: np.ndarray, rest: Floats, rest_counts: np.ndarray) -> bool:
    """Whether the values at one end of the target are codes for missing.

    A spike at 0 is no code. Nor is a cap, which has measured values right up to it.
    """
    is_low = codes[0] < rest[0]
    are_usual = all(_CODES.fullmatch(f"{code:.15g}") for code in codes)
    if not are_usual and not (is_low and (codes < 0).all() and (codes == np.floor(codes)).all() and counts.min() > 1):
        return False
    nearest = rest[: _FEWEST_MEASURED * 2] if is_low else rest[-_FEWEST_MEASURED * 2 :]
    gap = rest[0] - codes[-1] if is_low else codes[0] - rest[-1]
    step = float(np.diff(nearest).max())
    if is_low and codes[-1] < 0 <= rest[0]:  # the only negative values, and no mere tail of the others
        return bool(gap > 1.5 * step or (len(codes) == 1 and len(rest) > 10 and counts[0] > 2 * rest_counts[0]))
    spread = rest[-1] - rest[0]
    return bool(gap > 3 * step and gap > (spread / 4 if are_usual and counts.sum() > 1 else spread))
