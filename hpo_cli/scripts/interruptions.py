"""Ctrl-C, kept from landing in the middle of what hpo and Optuna store."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


class Interruptions:
    """Within `taken_over`, Ctrl-C waits for the next block that allows it. A second one does not wait."""

    def __init__(self) -> None:
        self._handler: Any = None
        self._is_allowed = False
        self._is_pending = False

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if self._is_allowed or self._is_pending:
            self._is_pending = False
            self._handler(number, frame)
        else:
            self._is_pending = True

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        self._handler = signal.getsignal(signal.SIGINT)
        if not callable(self._handler) or threading.current_thread() is not threading.main_thread():
            yield
            return
        signal.signal(signal.SIGINT, self._handle)
        try:
            yield
        finally:
            if signal.getsignal(signal.SIGINT) == self._handle:  # unless the script has set its own since
                signal.signal(signal.SIGINT, self._handler)
        if self._is_pending:
            self._handle(signal.SIGINT, None)

    @contextmanager
    def allowed(self, is_allowed: bool = True) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():  # which alone gets signals
            yield
            return
        outer = self._is_allowed
        try:
            self._allow(is_allowed)
            yield
        finally:
            self._allow(outer)

    def _allow(self, is_allowed: bool) -> None:
        self._is_allowed = is_allowed
        if is_allowed and self._is_pending:
            self._handle(signal.SIGINT, None)
