"""How a run tells its caller what is happening."""

import logging
from dataclasses import dataclass

_log = logging.getLogger("hpo_cli")


@dataclass(frozen=True)
class Progress:
    phase: str
    counts: dict[str, int]
    metric: str
    best: float | None
    share_done: float
    seconds_left: float | None


class Listener:
    """Sends everything to the `hpo_cli` logger. The command line shows it instead."""

    def notice(self, text: str) -> None:
        _log.info(text)

    def warning(self, text: str) -> None:
        _log.warning(text)

    def progress(self, progress: Progress) -> None:
        _log.debug("%s", progress)
