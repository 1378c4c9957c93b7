"""How far a search has come, and how long the rest may take."""

import time

from hpo_cli.results.summary import count_states
from hpo_cli.search.job import Job
from hpo_cli.storage.study import Study
from hpo_cli.workflow.listener import Progress


class Gauge:
    def __init__(self, job: Job, study: Study, trial_budget: int | None) -> None:
        self._job = job
        self._study = study
        bred = (job.config.generations or 0) * (study.population or 0)
        self._total = min(filter(None, (trial_budget, bred)), default=None)
        self._began, self._finished_before = time.time(), len(study.finished)

    def read(self, phase: str) -> Progress:
        study, job, now = self._study, self._job, time.time()
        finished, ranked = len(study.finished), study.ranked
        shares, waits = [0.0], []
        if job.deadline is not None:
            shares.append((now - job.started) / (job.deadline - job.started))
            waits.append(max(0.0, job.deadline - now))
        if self._total is not None:
            shares.append(finished / self._total)
            if finished > self._finished_before:
                pace = (now - self._began) / (finished - self._finished_before)
                waits.append(max(0, self._total - finished) * pace)
        best = ranked[0].values[0] if ranked else None
        return Progress(
            phase, count_states(study), study.settings.metric, best, min(1, max(shares)), min(waits, default=None)
        )
