"""The learning rate that a trial can afford.

A lower rate is nearly always a little better and always slower, so a sampler that sees only scores drifts towards
trials that eat the budget. The default samplers therefore keep the rate above a floor that depends on cost.
"""

import math
from dataclasses import replace
from statistics import median

from optuna.trial import FrozenTrial

from hpo_cli.config.space import Range, Values
from hpo_cli.data.masks import Mask
from hpo_cli.families import family_named
from hpo_cli.search.individual import Individual
from hpo_cli.search.job import Job, TableJob
from hpo_cli.storage.study import Study, candidate_of

_TRIAL_SHARE = 0.07  # of a run's time
_LONG_RUN_SECONDS = 10  # beyond this, more time goes half to more trials and half to slower ones
_UNTIMED_TRIAL_SECONDS = 1.0  # estimated, never measured, so that the study is reproducible
# Below this rate a model gains little. Above it, it loses enough that cost is only half heeded.
_GOOD_RATE = 0.035
_LOWEST_USEFUL_RATE = 0.01
_TRIALS_BEFORE_SLOWING = 8  # until then, another setting is likely to gain more
_LEADERS = 3


def trial_seconds(job: Job) -> float:
    """What a trial may take."""
    timeout = job.config.timeout
    if not job.follows_the_clock or timeout is None:
        return _UNTIMED_TRIAL_SECONDS
    return _TRIAL_SHARE * min(timeout, math.sqrt(timeout * _LONG_RUN_SECONDS))


def paced_rates(study: Study) -> dict[str, tuple[str, Range]]:
    """By family: the flat name and the range of each rate that is paced."""
    spaces = study.space.families if study.has_table else {}
    rates = {family: family_named(family).paced_rate(space) for family, space in spaces.items()}
    return {
        family: (study.space.flat_name(family, rate.name), rate.domain)
        for family, rate in rates.items()
        if rate and isinstance(rate.domain, Range)
    }


class Pacer:
    def __init__(self, job: TableJob, study: Study) -> None:
        self._job = job
        self._study = study
        self._rates = paced_rates(study)
        self._fold_share = sum(len(fold.train) for fold in job.folds.folds) / len(job.table)

    def _rate_in(self, individual: Individual) -> tuple[str, Range] | None:
        rate = self._rates.get(str(self._study.space.family_of(individual.genes)))
        return rate if rate and rate[0] in individual.genes else None

    def paced(self, individual: Individual) -> Individual:
        """With the rate raised if the trial would take too long."""
        if (rate := self._rate_in(individual)) is None:
            return individual
        (name, domain), genes = rate, individual.genes
        share = self._seconds_at_rate_one(individual) / trial_seconds(self._job)
        floor = min(share, math.sqrt(share * _GOOD_RATE))
        return replace(individual, genes=genes | {name: domain.nearest(max(genes[name], float(f"{floor:.2g}")))})

    def slower_best(self, seconds_left: float) -> Individual | None:
        """Near the end of a timed run: the best trial again, at the lowest rate that there is still time for."""
        study = self._study
        if not study.ranked or not self._job.follows_the_clock:
            return None
        best = Individual.of(study.ranked[0])
        if (rate := self._rate_in(best)) is None:
            return None
        name, domain = rate
        # The final fit slows down with it, and rounds grow a little faster than the rate falls.
        room = seconds_left / (1.3 * study.ranked[0].user_attrs["seconds"])
        if room >= 3.5 or len(study.finished) < _TRIALS_BEFORE_SLOWING:
            return None
        slower = domain.nearest(float(f"{max(_LOWEST_USEFUL_RATE, best.genes[name] / min(3, max(1, room))):.2g}"))
        rest = replace(best, genes={key: value for key, value in best.genes.items() if key != name})
        tried = (trial.params[name] for trial in study.ledger.trials if name in trial.params and rest.is_in(trial))
        return replace(best, genes=best.genes | {name: slower}) if slower * 1.4 < min(tried) else None

    def _round_seconds(self, family: str, values: Values, mask: Mask | None) -> float:
        problem = self._job.problem.narrowed(self._job.table.schema, mask)
        return family_named(family).work(values, problem) * self._fold_share

    def _seconds_at_rate_one(self, individual: Individual) -> float:
        space = self._study.space
        family, values = space.unpack(space.flat.draw(lambda parameter: individual.genes[parameter.name]))
        own = (trial for trial in self._study.ranked if space.family_of(trial.params) == family)
        known = [trial for trial in own if not trial.user_attrs["cut_short"]][:_LEADERS]
        guess = self._job.problem.rows**0.2 * 2.5  # more rows support more rounds
        rounds = median(map(self._rounds_at_rate_one, known)) if known else guess
        return float(rounds * self._round_seconds(family, values, individual.mask))

    def _rounds_at_rate_one(self, trial: FrozenTrial) -> float:
        """By the clock, a slow machine counts as needing more rounds."""
        candidate = candidate_of(trial)
        rounds = 1.2 * (candidate.rounds or 0)
        if self._job.follows_the_clock:
            rounds = trial.user_attrs["seconds"] / self._round_seconds(
                candidate.family, candidate.params, candidate.mask
            )
        return float(rounds * candidate.params["learning_rate"])
