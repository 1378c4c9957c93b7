"""What every sampler is. By itself, the base class samples at random.

Each draw is seeded from the study's seed and the trial's number, and depends only on the trial's view of the study. So
a resumed study equals an uninterrupted one, and no two workers draw alike.
"""

from enum import Enum
from functools import partial
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from hpo_cli.config.config import Config
from hpo_cli.data.masks import Mask
from hpo_cli.samplers.columns import Columns, columns_for
from hpo_cli.space.joint import MODEL, JointSpace
from hpo_cli.space.parameters import Parameter, Range
from hpo_cli.study.job import Job
from hpo_cli.study.ranking import untried_families
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study

_EXAMPLE_MASKS = 8  # the best trials, whose columns a drawn mask leans towards


class NoTrial(Enum):
    YET = "it depends on trials that are running"
    LEFT = "this worker is done"


class Sampler:
    may_repeat = False  # whether it proposes points again on purpose. They then take their earlier score
    screens_columns = True  # whether masks start from a first look at which columns matter

    def __init__(self, job: Job, study: Study) -> None:
        """In a worker, before it claims a trial, so this is the place for what is slow."""
        self.job = job
        self.study = study
        self.columns = columns_for(job, study, self.screens_columns)

    @classmethod
    def check(cls, config: Config, space: JointSpace, notices: list[str]) -> int | None:
        """Before there is a study. Gives the number of points, if the sampler visits each once."""
        return None

    @classmethod
    def prepare(cls, job: Job, study: Study, notices: list[str]) -> None:
        """Stores what all workers must agree on, before they start."""

    def generation_start(self, number: int, whole: Study) -> int:
        """A sampler that learns by whole generations sees all trials before this one's, whatever the lag."""
        return 0

    def propose(self, seconds_left: float) -> TrialRecord | NoTrial:
        """A new waiting trial, with any values and columns that are settled already."""
        study = self.study
        # There must be a model to fall back on before a slow family takes the time.
        untried = untried_families(study) if study.space.is_mixed and not study.ranked else []
        return self.trial_at(Point({MODEL: untried[0]} if untried else {}))

    def trial_at(self, point: Point) -> TrialRecord:
        return TrialRecord.waiting(self.study.trial_count, point)

    def optuna_sampler(self, seed: int) -> BaseSampler:
        """Draws the values that `propose` left open."""
        return optuna.samplers.RandomSampler(seed=seed)

    def shown_to_optuna(self, trials: list[FrozenTrial], companion: str | None) -> list[FrozenTrial]:
        return trials

    def seed_of(self, trial: TrialRecord) -> int:
        return int(np.random.SeedSequence([self.job.config.seed, trial.number]).generate_state(1)[0])

    def draw(self, trial: TrialRecord) -> TrialRecord:
        """The running trial with all its values and columns, among them any that it has."""
        study, mirror = self.study, self.study.mirror
        if study.space.is_open:  # its code draws, as it runs
            return trial
        seed = self.seed_of(trial)
        if self.columns is not None and trial.mask is None:
            trial.mask = self.columns.above(0) if trial.is_enqueued else self.draw_mask(self.columns, seed)
        mirror.put(trial.stored)
        with mirror.seen_through(partial(self.history, trial.companion)):
            live = optuna.Trial(optuna.Study(study.name, mirror, self.optuna_sampler(seed)), trial.number)
            values = study.space.flat.draw(lambda parameter: _suggest(live, parameter))
        drawn = mirror.trials[trial.number]
        drawn.params = {name: values[name] for name in drawn.params}
        drawn.system_attrs = without_notes(drawn.system_attrs)
        return TrialRecord(drawn)

    def history(self, companion: str | None, trials: list[FrozenTrial]) -> list[FrozenTrial]:
        """The same values give another score with a companion, so each has a history of its own."""
        shown = self.shown_to_optuna(trials, companion)
        return [trial for trial in shown if TrialRecord(trial).companion == companion] if self.job.setup else shown

    def draw_mask(self, columns: Columns, seed: int) -> Mask:
        """Apart from the values: as parameters, hundreds of columns would swamp a sampler."""
        best = self.study.front if self.study.is_pareto else self.study.ranked
        return columns.drawn(np.random.default_rng(seed), [trial.mask for trial in best[:_EXAMPLE_MASKS] if trial.mask])


def without_notes(attributes: dict[str, Any]) -> dict[str, Any]:
    """These samplers' notes to themselves would only repeat the values."""
    return {key: note for key, note in attributes.items() if not key.startswith(("tpe:", "gp:"))}


def _suggest(trial: optuna.Trial, parameter: Parameter) -> Any:
    name, domain = parameter.name, parameter.domain
    if not isinstance(domain, Range):
        return trial.suggest_categorical(name, domain.choices)
    if domain.integer:
        return trial.suggest_int(name, domain.low, domain.high, step=domain.step or 1, log=domain.log)
    value = trial.suggest_float(name, domain.low, domain.high, step=domain.step, log=domain.log)
    return value if domain.step is None else domain.nearest(value)  # 0.3, not 0.30000000000000004
