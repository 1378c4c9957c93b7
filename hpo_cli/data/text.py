"""Free text: telling it from levels, and counting its terms. In the matrix, a text stands as its number of words."""

import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, Literal

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.io.words import Words

# How a text is cut into terms. "words" goes by spaces and punctuation alone. "any_script" also takes apart what is
# written without spaces, and keeps emoji. A column stores its way, since a model knows terms only by their hashes.
Terms = Literal["words", "any_script"]

_FEWEST_TEXTS = 50  # fewer are better learned as levels
_WORDS_IF_DISTINCT = 3  # in a typical value of free text, where most values are distinct
_WORDS_IF_REPEATED = 8  # where values repeat, since short ones that repeat are names of things
_SAMPLE = 500
# Hashing needs no vocabulary, so it can come before the folds, and a saved model holds none of the text.
_BUCKETS = 2**20
_MARKS = r"\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # accents, and the vowel signs of India's scripts
_WORD = rf"[\w{_MARKS}]+"  # one character can be the point, as in "1 star"

# Scripts without spaces between words, as ranges for a pattern. Korean has spaces, but joins its endings to the word.
_IDEOGRAPHS = r"\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_SYLLABLES = r"\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f\uac00-\ud7a3"  # kana and Hangul
_LETTERS = r"\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17d3"  # Thai, Lao, Tibetan, Burmese and Khmer
_UNSPACED = _IDEOGRAPHS + _SYLLABLES + _LETTERS
_EMOJI = r"\u203c\u2049\u231a-\u23ff\u2600-\u27bf\u2b05-\u2b55\U0001f000-\U0001faff"
_FLAG = r"[\U0001f1e6-\U0001f1ff]{2}"
_POINTS = r"\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0670"  # the vowels of Hebrew and Arabic, which \w leaves out
_TOKEN = rf"{_FLAG}|[{_UNSPACED}{_EMOJI}]|(?:[^\W{_UNSPACED}]|[{_MARKS}{_POINTS}])+"
_NEEDS_MORE_THAN_WORDS = f"[{_UNSPACED}{_EMOJI}{_POINTS}]"
_THREE_LETTERS = rf"(?=([{_LETTERS}]{{3}}))"
# The words that one character is worth. Names stay below three words, and two emoji reach it, since no id has any.
_WORDS_IN_A_CHARACTER = {_IDEOGRAPHS: 1 / 2, _SYLLABLES: 1 / 3, _LETTERS: 1 / 7, _EMOJI: 3 / 2}


def is_free_text(levels: Sequence[str], rows: int) -> bool:
    """Whether a column with these distinct values is written to be read, in any script."""
    if len(levels) < _FEWEST_TEXTS:
        return False
    sample = levels[:: 1 + len(levels) // _SAMPLE]
    needed = _WORDS_IF_DISTINCT if len(levels) > rows / 2 else _WORDS_IF_REPEATED
    if median(map(_spaced_words, sample)) >= needed:
        return True
    if all(map(str.isascii, sample)):
        return False
    # A code may have a long label, but then it differs from the next one by its digits and Latin letters.
    wordings = {re.sub(f"[^{_UNSPACED}{_EMOJI}]", "", level) for level in sample}
    return len(wordings) > len(sample) / 4 and median(map(_words_in_any_script, sample)) >= needed


def _spaced_words(text: str) -> int:
    return len(re.findall(r"(?<!\S)\W*[^\W\d_]", text))


def _words_in_any_script(text: str) -> float:
    """Gives about as many words as the text would have in English."""
    words = 0.0
    for script, worth in _WORDS_IN_A_CHARACTER.items():
        text, characters = re.subn(f"[{script}]", "", text)
        words += worth * characters
    return words + _spaced_words(text)


def lengths_of(words: Words) -> Floats:
    return words.per_row([len(text.split()) or np.nan for text in words.texts])


def _tokens_in_any_script(text: str) -> list[str]:
    """Gives a text's words, with each emoji and each character of an unspaced script as a word of its own."""
    if text.isascii() or not re.search(_NEEDS_MORE_THAN_WORDS, text):  # the same tokens, sooner
        return re.findall(_WORD, text)
    # A letter says less than an ideograph does, so each run of three counts too.
    return re.findall(_TOKEN, text) + re.findall(_THREE_LETTERS, text)


def counts_of(words: Words, terms: Terms) -> Any:
    """Gives a sparse matrix of how often each row has each token, and each pair of tokens."""
    from sklearn.feature_extraction.text import HashingVectorizer

    tokenizer = re.compile(_WORD).findall if terms == "words" else _tokens_in_any_script
    counter = HashingVectorizer(
        tokenizer=tokenizer,
        token_pattern=None,
        ngram_range=(1, 2),
        n_features=_BUCKETS,
        alternate_sign=False,
        norm=None,
    )
    return counter.transform(words.texts or [""])[words.index]


def stacked(*counts: Any) -> Any:
    from scipy.sparse import vstack  # its import would add 0.2 s to every command

    return vstack(counts)


def text_keys(texts: Mapping[str, Any]) -> list[Floats]:
    """By column, a number for each row that only the same words give."""
    return [counts @ (np.arange(_BUCKETS) ** 2 % 1_000_003).astype(np.float64) for counts in texts.values()]
