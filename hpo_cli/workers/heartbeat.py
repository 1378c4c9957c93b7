"""Telling a dead command from a slow one, across machines.

A command beats for all its workers, from a process that trains nothing, so no trial is too slow for it. Others count
a silence on their own clocks, and only while they can reach the database: a wrong clock or an outage robs no one.
"""

import os
import socket
import time

from hpo_cli.operating_system import birth_of
from hpo_cli.storage.ledger import Ledger
from hpo_cli.study.queue import recover, requeue
from hpo_cli.study.study import Study

BEATS = "alive:"
_BEAT_SECONDS = 1.0
_RECENT_SECONDS = 30
_LONGEST_COUNTED_GAP = 1.5  # a longer one means that this command was itself held up


def hosts_at_work(ledger: Ledger) -> dict[str, str]:
    """The machine of each command that beats within the next moments, by its token."""
    before = ledger.under(BEATS)
    if before:
        time.sleep(2.5 * _BEAT_SECONDS)
    return {token: last[0] for token, last in ledger.under(BEATS).items() if last != before.get(token)}


def beat(ledger: Ledger, token: str) -> None:
    ledger.set(BEATS + token, [socket.gethostname(), time.time(), os.getpid(), birth_of(os.getpid())])


def liveness(ledger: Ledger) -> dict[str, bool]:
    """For each command that has not signed off, by token: whether it is alive.

    On this machine that is known at once. On another, its last beat must be recent."""

    def is_alive(host: str, moment: float, pid: int | None = None, birth: float | None = None) -> bool:
        if pid is None or birth is None or host != socket.gethostname():
            return time.time() - moment < _RECENT_SECONDS
        return abs((birth_of(pid) or 0) - birth) < 2  # the system's clock may have been adjusted since

    return {token: is_alive(*last) for token, last in ledger.under(BEATS).items()}


def may_be_shared_with_another_host(ledger: Ledger) -> bool:
    return any(host != socket.gethostname() for host, *_ in ledger.under(BEATS).values())


def dismiss(study: Study, token: str) -> None:
    """Forgets a command that is known to have ended, so that no one waits for its silence."""
    requeue(study, token)
    study.ledger.set(BEATS + token, None)


class Heartbeat:
    def __init__(self, study: Study, token: str, takeover_after: float) -> None:
        self._study = study
        self._token = token
        self._takeover_after = takeover_after
        self._last = -_BEAT_SECONDS
        self._beats: dict[str, object] = {}
        self._silence: dict[str, float] = {}

    def is_alive(self, token: str) -> bool:
        return token in self._beats

    def tick(self) -> list[int]:
        """Beats if it is time to. Gives the numbers of the trials that were taken from commands gone silent."""
        gap = time.monotonic() - self._last
        if gap < _BEAT_SECONDS:
            return []
        self._last = time.monotonic()
        self._beats, self._silence, taken = self._study.ledger.write(lambda: self._beat(min(gap, _LONGEST_COUNTED_GAP)))
        return taken

    def _beat(self, gap: float) -> tuple[dict[str, object], dict[str, float], list[int]]:
        ledger = self._study.ledger
        silence = {}
        taken = []
        beat(ledger, self._token)
        beats = ledger.under(BEATS)
        for token in {*beats, *(trial.token for trial in self._study.trials("running"))} - {self._token}:
            is_silent = token in self._silence and beats.get(token) == self._beats.get(token)
            silence[token] = self._silence[token] + gap if is_silent else 0.0
            if silence[token] >= self._takeover_after:
                taken += recover(self._study, token, f"it was silent for {self._takeover_after:g} s")
                ledger.set(BEATS + token, None)
        return beats, silence, taken
