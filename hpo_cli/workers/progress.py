"""How far a search has come, and how long the rest may take."""

from hpo_cli.listener import Progress
from hpo_cli.search.history import History
from hpo_cli.search.terms import Terms


class ProgressMeter:
    def __init__(self, terms: Terms, history: History) -> None:
        self._budget = terms.budget
        self._total = terms.most_trials
        self._history = history
        self._elapsed_before = terms.budget.elapsed
        self._finished_before = len(history.finished)

    def read(self, phase: str) -> Progress:
        history = self._history
        elapsed = self._budget.elapsed
        finished = len(history.finished)
        shares = [0.0]
        waits = []
        if (timeout := self._budget.timeout) is not None:
            shares.append(elapsed / timeout)
            waits.append(max(0.0, timeout - elapsed))
        if self._total is not None:
            shares.append(finished / self._total)
            if finished > self._finished_before:
                pace = (elapsed - self._elapsed_before) / (finished - self._finished_before)
                waits.append(max(0, self._total - finished) * pace)
        best = next((trial.score for trial in history.contenders), None)
        metric = history.criteria[0].name
        return Progress(phase, history.counts, metric, best, min(1, max(shares)), min(waits, default=None))
