"""Free text: telling it from levels, and counting its words. In the matrix, a text stands as its number of words."""

import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.io.words import Words

_FEWEST_TEXTS = 50  # fewer are better learned as levels
_WORDS_IF_DISTINCT, _WORDS_IF_REPEATED = 3, 8  # in a typical value. Short ones that repeat are names of things
_SAMPLE = 500
# Hashing needs no vocabulary, so it can come before the folds, and a saved model holds none of the text.
_BUCKETS = 2**20
# One character can be the point, as in "1 star". The ranges are accents and the vowel signs of India's scripts.
_WORD = r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]+"


def is_free_text(levels: Sequence[str], rows: int) -> bool:
    if len(levels) < _FEWEST_TEXTS:
        return False
    words = median(len(re.findall(r"(?<!\S)\W*[^\W\d_]", level)) for level in levels[:: 1 + len(levels) // _SAMPLE])
    return bool(words >= (_WORDS_IF_DISTINCT if len(levels) > rows / 2 else _WORDS_IF_REPEATED))


def lengths_of(words: Words) -> Floats:
    return words.per_row([len(text.split()) or np.nan for text in words.texts])


def counts_of(words: Words) -> Any:
    """Of each row's words and pairs of words."""
    from sklearn.feature_extraction.text import HashingVectorizer

    counter = HashingVectorizer(
        token_pattern=_WORD, ngram_range=(1, 2), n_features=_BUCKETS, alternate_sign=False, norm=None
    )
    return counter.transform(words.texts or [""])[words.index]


def stacked(*counts: Any) -> Any:
    from scipy.sparse import vstack  # its import would add 0.2 s to every command

    return vstack(counts)


def text_keys(texts: Mapping[str, Any]) -> list[Floats]:
    """By column, a number for each row that only the same words give."""
    return [counts @ (np.arange(_BUCKETS) ** 2 % 1_000_003).astype(np.float64) for counts in texts.values()]
