"""Where a study is stored. The password is held apart from the rest, so that no message can show it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from hpo_cli.errors import InputError, Key

# The password runs to the last @, so one that was not percent-encoded cannot spill into the host's name.
_POSTGRES = re.compile(r"postgres(?:ql)?(?:\+\w+)?://(?:([^:/]*?)(?::(.*))?@)?([^@]*)", re.DOTALL)
_QUERY = re.compile(r"[/@][^/@?]*(\?\w+=)")
_PASSWORD_OPTION = re.compile(r"(?<=[?&])password=([^&]*)&?")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
# In a message a URL may have become a path, with one slash, or have been cut before its @, as a dotted key is.
_SHOWN_PASSWORD = re.compile(r"((?:\w\w:[/\\]+|//)[^:/\\\s\[]*:)(?!\$\{\w+\}@)(?:.*(?=@)|(?![/\\]|\d+\b)\S+)")
_SHOWN_OPTION = re.compile(r"(password=)(?!\$\{)[^&\n]*")
OUTAGE_SECONDS = 120  # how long a server that has answered before may be away


@dataclass(frozen=True)
class Address:
    """A SQLite file's `path`, or a PostgreSQL `url`."""

    path: Path | None = None
    url: str = field(default="", repr=False)
    password: str | None = field(default=None, repr=False)
    wait_seconds: float = 0  # for a server that has not answered yet

    def __str__(self) -> str:
        return self.url.partition("?")[0] if self.path is None else str(self.path)


def _password_apart(text: str) -> tuple[str | None, str | None]:
    """A PostgreSQL URL without its password, and the password."""
    query_match = _QUERY.search(text)
    start = query_match.start(1) if query_match else len(text)
    parts = _POSTGRES.fullmatch(text[:start])
    if parts is None:
        return None, None
    user, password, place = parts.groups()
    query = text[start:]
    if option := _PASSWORD_OPTION.search(query):
        password = option[1]
        query = _PASSWORD_OPTION.sub("", query).rstrip("?&")
    return f"postgresql://{user + '@' if user else ''}{place}{query}", password


def parse_address(given: str, folder: Path, key: Key) -> Address:
    def expanded(text: str, literal: bool = True) -> str:
        parts = _VARIABLE.split(text)
        if unset := [name for name in parts[1::2] if name not in os.environ]:
            raise InputError(f"the environment variable {unset[0]} is not set. Set it and try again.", key)
        pieces = []
        for at, part in enumerate(parts):
            if at % 2:  # a variable's name
                pieces.append(os.environ[part])
            else:
                pieces.append(part if literal else unquote(part))
        return "".join(pieces)

    # A password that is a variable of its own is taken as it is. One inside a longer variable is part of a URL.
    url, password = _password_apart(given)
    if password is None:
        url, password = _password_apart(expanded(given))
    if url is not None:
        return Address(url=expanded(url), password=password and expanded(password, literal=False))
    url = expanded(given)
    path = url.removeprefix("sqlite:///")
    if path in (url, "", ":memory:") or "?" in path:
        # The URL may hold a password, so it is not repeated.
        raise InputError("write sqlite:///path/to/file.db, or postgresql://user:${PASSWORD}@host/database.", key)
    return Address(folder / Path(path).expanduser())


def without_password(text: str) -> str:
    """Hides any password in an argument or a message, so that it can be shown."""
    return _SHOWN_OPTION.sub(r"\1...", _SHOWN_PASSWORD.sub(r"\1...", text))
