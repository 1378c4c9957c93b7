"""How far a search has come, and how long the rest may take."""

import time

from hpo_cli.listener import Progress
from hpo_cli.study.job import Job
from hpo_cli.study.stopping import trials_of_all_generations
from hpo_cli.study.study import Study


class ProgressMeter:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._total = min(filter(None, (job.trial_budget, trials_of_all_generations(job, study))), default=None)
        self._began, self._finished_before = time.time(), len(study.finished)

    def read(self, phase: str) -> Progress:
        study, job, now = self._study, self._job, time.time()
        finished, ranked = len(study.finished), study.contenders
        shares, waits = [0.0], []
        if job.deadline is not None:
            shares.append((now - job.started) / (job.deadline - job.started))
            waits.append(max(0.0, job.deadline - now))
        if self._total is not None:
            shares.append(finished / self._total)
            if finished > self._finished_before:
                pace = (now - self._began) / (finished - self._finished_before)
                waits.append(max(0, self._total - finished) * pace)
        best = ranked[0].score if ranked else None
        return Progress(phase, study.counts, study.settings.metric, best, min(1, max(shares)), min(waits, default=None))
