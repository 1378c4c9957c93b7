"""What a column's name says about it."""

import re

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")


def words_in(name: str) -> list[str]:
    """Splits a name into lower-case words: `customerID`, `Customer Id` and `customer_id` give the same two."""
    return [word.lower() for word in _WORD.findall(name)]


def mentions(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(words_in(name))


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


ID_WORDS = vocabulary("id uuid guid rownames rowid serial")
_ID_ENDINGS = vocabulary("key index idx row no nr")


def is_named_as_id(name: str) -> bool:
    words = words_in(name)
    return mentions(name, ID_WORDS) or bool(words and words[-1] in _ID_ENDINGS)
