"""How far a search has come, how long the rest may take, and what its user should know at once."""

from hpo_cli.listener import Listener, Progress
from hpo_cli.search.budget import Budget
from hpo_cli.search.history import History
from hpo_cli.study.pace import slow_trials


class ProgressMeter:
    def __init__(self, budget: Budget, total: int | None, history: History) -> None:
        self._budget = budget
        self._total = total
        self._history = history
        self._elapsed_before = budget.elapsed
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


class Alerts:
    """Tells of a run's first failure, with its traceback, and of each trial that takes far too long."""

    def __init__(self, history: History, listener: Listener) -> None:
        self._history = history
        self._listener = listener
        self._failed_before: set[int] | None = {trial.number for trial in history.trials("failed")}
        self._named: set[int] = set()

    def look(self) -> None:
        self.look_for_slow()
        if self._failed_before is None:
            return
        if first := next(
            (one for one in self._history.trials("failed") if one.number not in self._failed_before), None
        ):
            self._failed_before = None
            self._listener.warning(f"Trial {first.number} failed: {first.failure}\n{first.last_lines}".rstrip())

    def look_for_slow(self) -> None:
        for number, sentence in slow_trials(self._history).items():
            if number not in self._named:
                self._named.add(number)
                self._listener.warning(sentence)
