"""When workers must be stopped from outside. An estimator or a user's function may never look at the clock."""

import time
from datetime import datetime

from hpo_cli.config.names import FAMILIES
from hpo_cli.study.job import Job
from hpo_cli.study.ranking import untried_families
from hpo_cli.study.study import Study
from hpo_cli.study.time_budget import TimeBudget

# How long workers get to stop by themselves once the search's time is up: a share of the timeout, and the least.
_GRACE_SHARE, _LEAST_GRACE_SECONDS = 0.02, 0.25


class Watchdog:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._late_since: float | None = None

    def is_overdue(self) -> bool:
        is_late = TimeBudget(self._job, self._study).seconds_left() <= 0
        self._late_since = (self._late_since or time.time()) if is_late else None
        grace = max(_LEAST_GRACE_SECONDS, _GRACE_SHARE * (self._job.config.timeout or 0))
        return self._late_since is not None and time.time() > self._late_since + grace

    def is_blocked(self) -> bool:
        """Whether slow estimators hold this command's workers, while another family might give a model in time.

        Each family's fair share is an equal part of the timeout, and an estimator gets half of that."""
        study, timeout = self._study, self._job.config.timeout
        if timeout is None or not study.has_table or study.ranked or not untried_families(study):
            return False
        own = [trial for trial in study.trials("running") if trial.token == self._job.token]
        share, now = timeout / (2 * len(study.space.families)), datetime.now()
        return bool(own) and all(
            study.space.family_of(trial.params) not in FAMILIES
            and (now - (trial.started or now)).total_seconds() > share
            for trial in own
        )
