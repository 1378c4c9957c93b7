"""When workers must be stopped from outside. An estimator or a user's function may never look at the clock."""

import time
from datetime import datetime

from optuna.trial import TrialState

from hpo_cli.families import NAMED_FAMILIES
from hpo_cli.search.budget import Timetable
from hpo_cli.search.job import Job
from hpo_cli.search.openings import untried_families
from hpo_cli.search.queue import token_of
from hpo_cli.storage.study import Study, in_state

# How long workers get to stop by themselves once the search's time is up: a share of the timeout, and the least.
_GRACE_SHARE, _LEAST_GRACE_SECONDS = 0.02, 0.25


class Lateness:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._late_since: float | None = None

    @property
    def _needs_a_model(self) -> bool:
        return self._study.has_table and not self._study.ranked

    def is_late(self) -> bool:
        return Timetable(self._job, self._study).seconds_left() <= 0

    def is_overdue(self) -> bool:
        self._late_since = (self._late_since or time.time()) if self.is_late() else None
        grace = max(_LEAST_GRACE_SECONDS, _GRACE_SHARE * (self._job.config.timeout or 0))
        return self._late_since is not None and time.time() > self._late_since + grace

    def is_blocked(self) -> bool:
        """Whether slow estimators hold this command's workers, while another family might give a model in time."""
        study, timeout = self._study, self._job.config.timeout
        if timeout is None or not self._needs_a_model or not untried_families(study):
            return False
        own = [each for each in in_state(study.ledger.trials, TrialState.RUNNING) if token_of(each) == self._job.token]
        share, now = timeout / (2 * len(study.space.families)), datetime.now()
        return bool(own) and all(
            study.space.family_of(trial.params) not in NAMED_FAMILIES
            and (now - (trial.datetime_start or now)).total_seconds() > share
            for trial in own
        )
