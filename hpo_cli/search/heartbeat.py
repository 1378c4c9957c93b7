"""Telling a dead command from a slow one, across machines.

A command beats for all its workers, from a process that trains nothing, so no trial is too slow for it. Others count
a silence on their own clocks, and only while they can reach the database: a wrong clock or an outage robs no one.
"""

import socket
import time

from optuna.trial import TrialState

from hpo_cli.search.queue import KILL, recover, requeue, token_of
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.study import in_state

BEATS = "alive:"
_BEAT_SECONDS = 1.0
_LONGEST_COUNTED_GAP = 1.5


def hosts_at_work(ledger: Ledger) -> dict[str, str]:
    """By token: the machine of each command that beats within the next moments."""
    before = ledger.under(BEATS)
    if before:
        time.sleep(2.5 * _BEAT_SECONDS)
    return {token: beat[0] for token, beat in ledger.under(BEATS).items() if beat != before.get(token)}


def may_be_shared_with_another_host(ledger: Ledger) -> bool:
    return any(host != socket.gethostname() for host, _ in ledger.under(BEATS).values())


def dismiss(ledger: Ledger, token: str) -> None:
    """For a command that is known to have ended: no one need wait for its silence."""
    requeue(ledger, token)
    ledger.set(BEATS + token, None)


class Heartbeat:
    def __init__(self, ledger: Ledger, token: str, takeover_after: float) -> None:
        self._ledger = ledger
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
        self._beats, self._silence, taken = self._ledger.write(lambda: self._beat(min(gap, _LONGEST_COUNTED_GAP)))
        return taken

    def _beat(self, gap: float) -> tuple[dict[str, object], dict[str, float], list[int]]:
        ledger, silence, taken = self._ledger, {}, []
        ledger.set(BEATS + self._token, [socket.gethostname(), time.time()])
        beats = ledger.under(BEATS)
        for token in {*beats, *map(token_of, in_state(ledger.trials, TrialState.RUNNING))} - {self._token}:
            is_silent = token in self._silence and beats.get(token) == self._beats.get(token)
            silence[token] = self._silence[token] + gap if is_silent else 0.0
            if silence[token] >= self._takeover_after:
                taken += recover(ledger, token, KILL, f"it was silent for {self._takeover_after:g} s")
                ledger.set(BEATS + token, None)
        return beats, silence, taken
