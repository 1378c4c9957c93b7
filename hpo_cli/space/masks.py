"""A set of columns, as one character for each column of a schema: 1 keeps it, and 0 drops it."""

from collections.abc import Iterable

import numpy as np

from hpo_cli.arrays import Flags

Mask = str


def mask_of(kept: Iterable[object]) -> Mask:
    return "".join("1" if flag else "0" for flag in kept)


def union_of(masks: Iterable[Mask | None]) -> Mask | None:
    """Gives the mask of the columns that any of the masks keeps. A mask of None keeps every column."""
    given = list(masks)
    return None if None in given else mask_of("1" in bits for bits in zip(*map(str, given), strict=True))


def flags_of(mask: Mask) -> Flags:
    return np.array([bit == "1" for bit in mask])


def size_of(mask: Mask) -> int:
    return mask.count("1")
