"""Which final fits there is time for, once the search has ended."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping

from hpo_cli.families import family_named
from hpo_cli.search.budget import ENSEMBLE_MODELS, closing_seconds, fit_seconds_of, fitting_seconds
from hpo_cli.search.job import Job
from hpo_cli.storage.study import Study, candidate_of


class FinalFits:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._family = family_named(study.settings.family)
        self._trials = {trial.number: trial for trial in study.ranked}
        self._best = study.ranked[0].number
        left = math.inf if job.deadline is None else job.deadline - closing_seconds(job) - time.time()
        # The best trial is fitted whatever it takes, and others may as well use the workers that would wait for it.
        self._seconds = max(left, self._seconds_for([self._best]))

    def _seconds_for(self, numbers: Iterable[int]) -> float:
        return fitting_seconds(self._job, (fit_seconds_of(self._trials[number]) for number in numbers))

    def allows(self, numbers: set[int]) -> bool:
        return len(numbers) <= self._job.config.ensemble.trials and self._seconds_for(numbers) <= self._seconds

    def seeded(self, shares: Mapping[int, float]) -> list[tuple[int, int]]:
        """Trial numbers and seed offsets, the least dispensable first."""
        numbers = sorted(shares, key=lambda number: (number != self._best, -fit_seconds_of(self._trials[number])))
        varying = [number for number in numbers if self._family.is_random(candidate_of(self._trials[number]))]
        fits, seeds = [(number, 0) for number in numbers], self._job.config.ensemble.seeds
        if seeds is not None:
            return fits + [(number, offset) for offset in range(1, seeds) for number in varying]
        counts = Counter(numbers)
        while len(fits) < ENSEMBLE_MODELS:
            options = [each for each in varying if self._seconds_for([*counts.elements(), each]) <= self._seconds]
            if not options:
                break
            number = max(options, key=lambda each: shares[each] / counts[each])
            fits.append((number, counts[number]))
            counts[number] += 1
        return fits
