"""Whether a search is over, and why."""

import math
from datetime import datetime
from enum import Enum

from hpo_cli.errors import counted
from hpo_cli.study.job import Job
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.study import Study
from hpo_cli.study.time_budget import TimeBudget

# So many failures at the start are the config's fault, and so many in a row later are the machine's.
_FIRST_FAILURES, _FAILURES_IN_A_ROW = 5, 30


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

    def sentence(self, job: Job, study: Study) -> str:
        trials, generations = counted(len(study.finished), "trial"), counted(job.config.generations or 0, "generation")
        return f"the study {self.value.format(trials=trials, generations=generations)}."


def stop_reason(job: Job, study: Study, counting_running: bool = False) -> Stop | None:
    """A worker that is about to claim a trial counts those that are running, so that the total comes out exact."""
    config, failed = job.config, study.trials("failed")
    taken = [*study.finished, *(study.trials("running") if counting_running else ())]
    tried = len(taken) + len(failed)
    if _keep_failing(failed, study, job):
        return Stop.FAILING
    if config.patience:
        best = _last_gain(study)
        if sum(trial.number > best for trial in study.finished) >= config.patience:
            return Stop.PATIENCE
    size = job.grid_size or math.inf
    if tried >= size and len({frozenset(trial.params.items()) for trial in (*taken, *failed)}) >= size:
        return Stop.SPACE
    if len(taken) >= (config.trial_budget or math.inf):
        return Stop.TRIALS
    is_bred = tried >= (trials_of_all_generations(job, study) or math.inf)
    if is_bred and not any(trial.is_enqueued for trial in study.trials("waiting")):
        return Stop.GENERATIONS
    return Stop.TIME if TimeBudget(job, study).seconds_left() <= 0 else None


def _last_gain(study: Study) -> float:
    return max(study.ranked[0].number, study.contenders[0].number) if study.ranked else math.inf


def may_lose_patience(job: Job, study: Study, number: int) -> bool:
    """Whether the trials under way could end so that a lone worker would never have begun this one."""
    if job.config.patience is None or not (unfinished := study.unfinished_before(number)):
        return False
    since = int(min(_last_gain(study), *unfinished))
    return sum(study.trial(later).state != "failed" for later in range(since + 1, number)) >= job.config.patience


def trials_of_all_generations(job: Job, study: Study) -> int | None:
    return job.config.generations and job.config.generations * (study.population or 0)


def _keep_failing(failed: list[TrialRecord], study: Study, job: Job) -> bool:
    since = datetime.fromtimestamp(job.started)
    lately = [trial for trial in failed if (trial.ended or since) > since and trial.origin is None]
    if len(lately) < _FIRST_FAILURES:
        return False
    # Under a lag, they are judged in order: a slow trial before them may yet show that the code works.
    if any(
        study.trial(number).seen is not None for number in study.unfinished_before(lately[_FIRST_FAILURES - 1].number)
    ):
        return False
    if all(trial.origin for trial in study.finished):  # imported ones do not show that the code works here
        return True
    return sum(trial.number > study.finished[-1].number for trial in lately) >= _FAILURES_IN_A_ROW
