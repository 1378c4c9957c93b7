"""Which earlier trials a trial learns from. That follows from its number alone, and not from which happened to end
first, so any number of workers gives the same study."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lag:
    """Trial n sees the results up to n less the lag, so the lag is also how many trials can run at once. It starts
    small, because each early result changes the search much."""

    most: int = 12  # keeps eight workers busy, although trials differ in length
    first: int = 3
    grows_every: int = 4  # trials
    blind: int = 0  # the first trials, which see nothing

    def seen_by(self, number: int) -> int:
        """How many trials it sees, from the first on."""
        lag = min(self.most, self.first + number // self.grows_every)
        return 0 if number < self.blind else max(0, number + 1 - lag)
