"""The errors that are shown without a traceback, and the phrases that their messages share."""

import difflib
import re
from collections.abc import Iterable

Key = tuple[str | int, ...]
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

INTERRUPTED = 130  # the exit status after Ctrl-C, as shells have it


class HpoError(Exception):
    """The work failed, for a reason that the message gives.

    >>> try:
    ...     hpo_cli.run("churn.yaml")
    ... except hpo_cli.HpoError as error:
    ...     print(error)
    """

    exit_status = 1


class InputError(HpoError):
    """The config, the data or the usage is wrong. `keys` are the config entries at fault, if any.

    >>> hpo_cli.run({"data": {"path": "absent.csv", "target": "y"}})  # raises it
    """

    exit_status = 2

    def __init__(self, message: str, *keys: Key) -> None:
        super().__init__(message)
        self.keys = keys


class OutOfTimeError(HpoError):
    """The timeout came before there was a model."""


def printable(text: str) -> str:
    """Gives the text with "?" for each character that a terminal would take as a command."""
    return _CONTROL_CHARACTERS.sub("?", text)


def listing(items: Iterable[object], most: int = 8) -> str:
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggestion(word: object, known: Iterable[str]) -> str:
    """A sentence that offers the known names nearest to a wrong one."""
    by_folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(str(word).casefold(), by_folded, n=3)
    if near:
        return f"Did you mean {' or '.join(repr(by_folded[name]) for name in near)}?"
    return f"Choose from: {listing(by_folded.values(), 24)}."


def number(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
    return "" if value is None else str(value)


def counts_in_words(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count or state == "complete")
