"""Which earlier trials a trial learns from. That follows from its number alone, and not from which happened to end
first, so any number of workers gives the same study."""

from dataclasses import dataclass

_USUAL_MOST = 12  # keeps eight workers busy, although trials differ in length
_USUAL_FIRST = 3
_GROWS_EVERY = 4  # trials


@dataclass(frozen=True)
class Lag:
    """Trial n sees the results up to n less the lag, so the lag is also how many trials can run at once.

    Where the study has no `parallelism`, it starts small, because each early result changes the search much."""

    parallelism: int | None = None

    @property
    def most(self) -> int:
        return self.parallelism or _USUAL_MOST

    def seen_by(self, number: int) -> int:
        """How many trials it sees, from the first on."""
        lag = self.parallelism or min(_USUAL_MOST, _USUAL_FIRST + number // _GROWS_EVERY)
        return max(0, number + 1 - lag)
