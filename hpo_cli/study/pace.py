"""Trials that take far longer than the others."""

from datetime import datetime
from statistics import median

from hpo_cli.search.history import History
from hpo_cli.search.trial import TrialRecord

# A trial is named once it has run for so many seconds, so many times the median, and so many times the longest.
_LEAST_SECONDS = 3
_TIMES_THE_MEDIAN = 10
_TIMES_THE_LONGEST = 2


def seconds_running(trial: TrialRecord) -> float:
    return 0.0 if trial.started is None else (datetime.now() - trial.started).total_seconds()


def slow_trials(history: History) -> dict[int, str]:
    """A sentence for each, by number."""
    running = [trial for trial in history.trials("running") if trial.owner and seconds_running(trial) > _LEAST_SECONDS]
    seconds = [trial.seconds or 0 for trial in history.finished if trial.state == "complete"] if running else []
    if not seconds:
        return {}
    usual = median(seconds)
    limit = max(_TIMES_THE_MEDIAN * usual, _TIMES_THE_LONGEST * max(seconds))
    return {
        trial.number: f"Trial {trial.number} is taking far longer than the others: {seconds_running(trial):,.0f} s so "
        f"far, against a usual {usual:.3g} s. hpo logs shows what it has printed, and trial_timeout ends such trials."
        for trial in running
        if seconds_running(trial) > limit
    }
