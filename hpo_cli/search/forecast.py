"""What a running trial tells the budget of the time that it needs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Forecast:
    """What it would take to bring every fold to `rounds`, and then to fit that model on all rows."""

    rounds: int
    seconds: float
    fit_seconds: float
    # For a candidate whose rounds are given: the seconds until it has them all.
    seconds_to_the_end: float | None
    whole_seconds: float  # from the start, with the final fit
