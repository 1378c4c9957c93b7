"""What trials print in the script's own process. It is shown as ever, and goes to their logs too."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO


class _Log:
    """A file that is made when there is something to put in it."""

    def __init__(self, path: Path, closing: ExitStack) -> None:
        self._path = path
        self._closing = closing
        self._stream: TextIO | None = None

    def write(self, text: str) -> None:
        if self._stream is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            stream = self._path.open("a", encoding="utf-8", errors="replace", buffering=1)
            self._stream = self._closing.enter_context(stream)
        if not self._stream.closed:
            self._stream.write(text)


class Output:
    def __init__(self, make_room: Callable[[], None]) -> None:
        self._make_room = make_room  # takes a progress bar away
        self._logs: dict[int, _Log] = {}  # by thread
        self.lock = threading.RLock()
        self._last = (0.0, "\n")  # when something was printed, and how it ended

    def has_paused_for(self, seconds: float) -> bool:
        """Whether the program has ended its line, and printed nothing since."""
        moment, ending = self._last
        return ending == "\n" and time.monotonic() - moment >= seconds

    def write(self, stream: TextIO, text: str) -> int:
        with self.lock:
            if stream.isatty():
                self._make_room()
                self._last = (time.monotonic(), text[-1:] or self._last[1])
            only = next(iter(self._logs.values())) if len(self._logs) == 1 else None
            if text and (log := self._logs.get(threading.get_ident(), only)):
                log.write(text)
            return stream.write(text)

    @contextmanager
    def copied(self) -> Iterator[None]:
        """Takes over the standard streams."""
        tees = {name: _Tee(getattr(sys, name), self) for name in ("stdout", "stderr")}
        for name, tee in tees.items():
            setattr(sys, name, tee)
        handlers = logging.getLogger("optuna").handlers
        optunas = [
            one for one in handlers if type(one) is logging.StreamHandler and one.stream is tees["stderr"].original
        ]
        for handler in optunas:  # or its lines would be written over the progress bar
            handler.setStream(sys.stderr)
        try:
            yield
        finally:
            for handler in optunas:
                handler.setStream(tees["stderr"].original)
            for name, tee in tees.items():
                if getattr(sys, name) is tee:
                    setattr(sys, name, tee.original)

    @contextmanager
    def logging_to(self, path: Path) -> Iterator[None]:
        with ExitStack() as closing:
            with self.lock:
                self._logs[threading.get_ident()] = _Log(path, closing)
            try:
                yield
            finally:
                with self.lock:
                    del self._logs[threading.get_ident()]


class _Tee:
    def __init__(self, original: TextIO, output: Output) -> None:
        self.original = original
        self._output = output
        self._process = os.getpid()

    def write(self, text: str) -> int:
        is_forked = os.getpid() != self._process  # and the lock may then be held for ever
        return self.original.write(text) if is_forked else self._output.write(self.original, text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)
