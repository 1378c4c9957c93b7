"""A study as one trial sees it. Samplers, pruners and an Optuna objective look at nothing else."""

import time

from hpo_cli.storage.ledger import Snapshot
from hpo_cli.storage.optuna_tables import StoredTrial
from hpo_cli.study.study import Study

# Between looks at storage. Most waits are short, and a long one should cost the database little.
_PAUSES = tuple(0.002 * 1.4**look for look in range(12))


class OutOfTurn(BaseException):
    """The trial needs an earlier one that has lost its worker, so it goes back to the queue behind that one."""


class View(Study):
    def __init__(self, whole: Study, waits: bool) -> None:
        """`waits` is whether a worker waits for the trials that its own is to see."""
        super().__init__(whole.name, whole.ledger)
        self.whole = whole
        self.waits = waits

    def show(self, seen: int | None, number: int) -> None:
        """For trial `number`: the first `seen` trials, which have ended, and the rest before it as if still running.
        None shows the study as it stands, from moment to moment."""
        if seen is None:
            self.snapshot = self.whole.snapshot
            return
        if self.snapshot is self.whole.snapshot or len(self.snapshot.ended) > seen:
            self.snapshot = Snapshot()
            self.mirror.identify(self.name, self.settings.directions)
        kept = len(self.snapshot.ended)
        self.snapshot.cut_to(kept)
        for trial in map(self.whole.trial, range(kept, number)):
            self.snapshot.remember((trial if trial.number < seen else trial.as_begun(self.space.is_open)).stored)

    def without_lag(self, number: int, shown: list[StoredTrial]) -> list[StoredTrial]:
        """What a lone worker would see. Code that skips repeats or saves the best model would go wrong with less."""
        while self.waits and (unfinished := self.whole.unfinished_before(number)):
            if any(self.whole.trial(earlier).state == "waiting" for earlier in unfinished):
                raise OutOfTurn
            self.wait_for_news()
        return [*self.whole.mirror.trials[:number], *shown[number:]]

    def wait_for_news(self) -> None:
        """By reading alone, which holds up no worker that has a trial to store."""
        before = dict(self.whole.snapshot.unfinished)
        for pause in _PAUSES:
            time.sleep(pause)
            self.ledger.refresh()
            if self.whole.snapshot.unfinished != before:
                return
