"""Which final fits there is time for, once the search has ended."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping

from hpo_cli.data.masks import union_of
from hpo_cli.families import family_named
from hpo_cli.search.budget import ENSEMBLE_MODELS, closing_seconds, fit_seconds_of, fitting_seconds
from hpo_cli.search.columns import RELEVANCE, Columns
from hpo_cli.search.job import TableJob
from hpo_cli.storage.study import Study, candidate_of, mask_in


class FinalFits:
    def __init__(self, job: TableJob, study: Study) -> None:
        self._job = job
        self._trials = {trial.number: trial for trial in study.ranked}
        self._best = study.ranked[0].number
        # The best trial may lack a good column by luck, so an ensemble may also use those that beat shuffled ones.
        relevance, self._columns = study.ledger.get(RELEVANCE), mask_in(study.ranked[0])
        if relevance is not None:
            self._columns = union_of([self._columns, Columns(relevance, job.keep).above(1)])
        left = math.inf if job.deadline is None else job.deadline - closing_seconds(job) - time.time()
        # The best trial is always tried, and others may as well use the workers that would wait for it.
        self._seconds = max(left, self._seconds_for([self._best]))
        self.is_rushed = False  # whether anything was refused for want of time

    def _has_time_for(self, numbers: Iterable[int]) -> bool:
        has_time = self._seconds_for(numbers) <= self._seconds
        self.is_rushed |= not has_time
        return has_time

    def _seconds_for(self, numbers: Iterable[int]) -> float:
        return fitting_seconds(self._job, (fit_seconds_of(self._trials[number]) for number in numbers))

    def allows(self, numbers: set[int]) -> bool:
        if union_of([self._columns, *(mask_in(self._trials[number]) for number in numbers)]) != self._columns:
            return False
        return len(numbers) <= self._job.config.ensemble.trials and self._has_time_for(numbers)

    def seeded(self, shares: Mapping[int, float]) -> list[tuple[int, int]]:
        """Trial numbers and seed offsets, the least dispensable first."""
        numbers = sorted(shares, key=lambda number: (number != self._best, -fit_seconds_of(self._trials[number])))
        candidates = {number: candidate_of(self._trials[number]) for number in numbers}
        varying = [number for number, each in candidates.items() if family_named(each.family).is_random(each)]
        fits, seeds = [(number, 0) for number in numbers], self._job.config.ensemble.seeds
        if seeds is not None:
            return fits + [(number, offset) for offset in range(1, seeds) for number in varying]
        counts = Counter(numbers)
        while len(fits) < ENSEMBLE_MODELS:
            options = [each for each in varying if self._has_time_for([*counts.elements(), each])]
            if not options:
                break
            number = max(options, key=lambda each: shares[each] / counts[each])
            fits.append((number, counts[number]))
            counts[number] += 1
        return fits
