"""A run's progress in a Jupyter notebook. Plain HTML needs no widgets, so it works in every front end."""

import sys
import time
from html import escape
from typing import Any

from hpo_cli.errors import printable
from hpo_cli.listener import Listener, Progress

_REFRESH_SECONDS = 0.25


def usual_listener() -> Listener:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return Notebook() if hasattr(shell, "kernel") else Listener()


class Notebook(Listener):
    def __init__(self) -> None:
        self._bar: Any = None
        self._shown = (0.0, "")  # when, and in which phase

    def notice(self, text: str) -> None:
        print(printable(text))

    def progress(self, progress: Progress) -> None:
        if time.monotonic() > self._shown[0] + _REFRESH_SECONDS or progress.phase != self._shown[1]:
            self._shown = (time.monotonic(), progress.phase)
            text = " · ".join(progress.parts)
            html = f'{progress.phase} <progress value="{progress.share_done:.3f}"></progress> {escape(text)}'
            self._show({"text/html": html, "text/plain": f"{progress.phase}: {text}"})

    def close(self) -> None:
        if self._bar is not None:
            self._show({"text/plain": ""})

    def _show(self, forms: dict[str, str]) -> None:
        from IPython.display import display

        if self._bar is None:
            self._bar = display(forms, raw=True, display_id=True)
        else:
            self._bar.update(forms, raw=True)
