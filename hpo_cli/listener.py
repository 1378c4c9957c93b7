"""How a run tells its caller what is happening."""

import logging
from dataclasses import dataclass

from hpo_cli.errors import counts_in_words, number

_log = logging.getLogger("hpo_cli")


@dataclass(frozen=True)
class Progress:
    phase: str
    counts: dict[str, int]
    metric: str
    best: float | None
    share_done: float
    seconds_left: float | None

    @property
    def parts(self) -> list[str]:
        parts = [counts_in_words(self.counts)]
        if self.best is not None:
            parts.append(f"best {self.metric} {number(self.best)}")
        if self.seconds_left is not None:
            parts.append("{}:{:02} left".format(*divmod(round(self.seconds_left), 60)))
        return parts


class Listener:
    """Sends everything to the `hpo_cli` logger. The command line shows it instead."""

    def notice(self, text: str) -> None:
        _log.info(text)

    def warning(self, text: str) -> None:
        _log.warning(text)

    def progress(self, progress: Progress) -> None:
        _log.debug("%s", progress)

    def close(self) -> None:
        """The run has ended, however it went."""
