"""Whether a search is over, and why."""

import math
from enum import Enum

from hpo_cli.errors import counted
from hpo_cli.search.history import History
from hpo_cli.search.terms import Terms

# So many failures at the start are the config's fault, and so many in a row later are the machine's.
_FIRST_FAILURES = 5
_FAILURES_IN_A_ROW = 30


class Stop(Enum):
    FAILING = "has trials that keep failing"
    PATIENCE = "has run out of patience. Raise patience to go on"
    SPACE = "has tried every point of its space"
    TRIALS = "has its {trials}. Raise --trials to go on"
    GENERATIONS = "has its {generations}. Raise sampler.generations to go on"
    TIME = "has no time left"

    @property
    def is_lasting(self) -> bool:
        """Whether another command with the same config would stop too."""
        return self not in (Stop.FAILING, Stop.TIME)

    def sentence(self, terms: Terms, history: History) -> str:
        trials = counted(len(history.finished), "trial")
        generations = counted(terms.generations or 0, "generation")
        return f"the study {self.value.format(trials=trials, generations=generations)}."


def stop_reason(terms: Terms, history: History, counting_running: bool = False) -> Stop | None:
    """Why the search is over, or None if it goes on.

    A worker that is about to claim a trial counts those that are running, so that the total comes out exact."""
    failed = history.trials("failed")
    taken = [*history.finished, *(history.trials("running") if counting_running else ())]
    tried = len(taken) + len(failed)
    if _trials_keep_failing(history, terms.budget.started):
        return Stop.FAILING
    if terms.patience:
        last_gain = _last_gain(history)
        if sum(trial.number > last_gain for trial in history.finished) >= terms.patience:
            return Stop.PATIENCE
    size = terms.grid_size or math.inf
    if tried >= size and len({frozenset(trial.params.items()) for trial in (*taken, *failed)}) >= size:
        return Stop.SPACE
    if len(taken) >= (terms.budget.trials or math.inf):
        return Stop.TRIALS
    is_bred = tried >= (terms.trials_of_all_generations or math.inf)
    if is_bred and not any(trial.is_enqueued for trial in history.trials("waiting")):
        return Stop.GENERATIONS
    return Stop.TIME if terms.budget.seconds_left(history) <= 0 else None


def _last_gain(history: History) -> float:
    """The number of the latest trial that was the best so far, to export or of all."""
    return max(history.ranked[0].number, history.contenders[0].number) if history.ranked else math.inf


def may_lose_patience(terms: Terms, history: History, number: int) -> bool:
    """Whether the trials under way could end so that a lone worker would never have begun this one."""
    if terms.patience is None or not (unfinished := history.unfinished_before(number)):
        return False
    since = int(min(_last_gain(history), *unfinished))
    return sum(history.trial(later).state != "failed" for later in range(since + 1, number)) >= terms.patience


def _trials_keep_failing(history: History, since: float) -> bool:
    failed = (trial for trial in history.trials("failed") if trial.origin is None)
    lately = [trial for trial in failed if trial.ended is not None and trial.ended.timestamp() > since]
    if len(lately) < _FIRST_FAILURES:
        return False
    # Under a lag, they are judged in order: a slow trial before them may yet show that the code works.
    earlier = history.unfinished_before(lately[_FIRST_FAILURES - 1].number)
    if any(history.trial(number).seen is not None for number in earlier):
        return False
    if all(trial.origin for trial in history.finished):  # imported ones do not show that the code works here
        return True
    return sum(trial.number > history.finished[-1].number for trial in lately) >= _FAILURES_IN_A_ROW
