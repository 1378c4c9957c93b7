"""Choosing the next trial, and drawing its parameters and columns.

Each trial gets a fresh sampler, seeded from the study's seed and the trial's number. A draw thus depends only on
what is stored, which makes a resumed study equal to an uninterrupted one and keeps workers from drawing alike.
"""

import random
from enum import Enum
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from hpo_cli.config.joint_space import MODEL
from hpo_cli.config.space import Parameter, Range
from hpo_cli.config.strategies import EvolutionSampler
from hpo_cli.data.masks import Mask
from hpo_cli.search.columns import Columns
from hpo_cli.search.evolution.genome import Genome
from hpo_cli.search.evolution.sampler import Evolution
from hpo_cli.search.grid import grid_of
from hpo_cli.search.individual import Individual
from hpo_cli.search.job import Job, TableJob
from hpo_cli.search.openings import KIND, OPENING, next_opening, untried_families
from hpo_cli.search.pacing import Pacer
from hpo_cli.search.queue import ENQUEUED, PRESET
from hpo_cli.search.samplers import optuna_sampler
from hpo_cli.storage.study import MASK, Study, in_state, mask_in

_EXAMPLE_MASKS = 8
Attrs = dict[str, Any]


class NoTrial(Enum):
    YET = "it depends on trials that are running"
    LEFT = "this worker is done"


def is_guided(job: Job) -> bool:
    """Whether the sampler takes hpo's advice on where to start and what a trial may cost."""
    options = job.config.sampler
    return options.name == "auto" or (isinstance(options, EvolutionSampler) and options.scheme == "steady")


def _suggest(trial: optuna.Trial, parameter: Parameter) -> Any:
    name, domain = parameter.name, parameter.domain
    if not isinstance(domain, Range):
        return trial.suggest_categorical(name, domain.choices)
    if domain.integer:
        return trial.suggest_int(name, domain.low, domain.high, step=domain.step or 1, log=domain.log)
    value = trial.suggest_float(name, domain.low, domain.high, step=domain.step, log=domain.log)
    return value if domain.step is None else domain.nearest(value)  # 0.3, not 0.30000000000000004


def _columns_attr(mask: Mask | None) -> Attrs:
    return {} if mask is None else {MASK: mask}


class Drawer:
    def __init__(self, job: Job, study: Study, columns: Columns | None) -> None:
        self._job = job
        self._study = study
        self._columns = columns
        self._options = options = job.config.sampler
        self._grid = grid_of(job.config, study.space)
        random.Random(job.config.seed).shuffle(self._grid or [])  # so that part of a grid is spread over all of it
        self._pacer = Pacer(job, study) if isinstance(job, TableJob) and is_guided(job) else None
        self.evolution = None
        if isinstance(options, EvolutionSampler):
            self.evolution = Evolution(study, Genome(study.space, columns), options, job.config.seed)

    def next_attrs(self, seconds_left: float) -> Attrs | NoTrial:
        """The next new trial's system attributes, which may settle its values or columns."""
        study, trials = self._study, self._study.ledger.trials
        if self._grid is not None:
            visited = {frozenset(trial.params.items()) for trial in trials if trial.datetime_start or trial.params}
            left = (point for point in self._grid if frozenset(point.items()) not in visited)
            return next(({PRESET: point} for point in left), NoTrial.LEFT)
        # Repeats cost no time, so a timeout alone would be filled with thousands.
        is_open_ended = not (self._job.config.trial_budget or self._job.config.generations)
        if self.evolution is not None and (self.evolution.has_ended or (is_open_ended and self.evolution.is_stale)):
            return NoTrial.LEFT
        if self._pacer is not None and isinstance(self._job, TableJob):
            if slower := self._pacer.slower_best(seconds_left):
                return {PRESET: slower.genes} | _columns_attr(slower.mask)
            if opening := next_opening(study, self._job, self._columns):
                attrs = {OPENING: opening.position, PRESET: opening.individual.genes}
                return attrs | _columns_attr(opening.individual.mask) | ({KIND: True} if opening.is_kind else {})
        if self.evolution is not None:
            return self._child_attrs(self.evolution)
        # There must be a model to fall back on before a slow family takes the time.
        untried = untried_families(study) if study.space.is_mixed and not study.ranked else []
        return {PRESET: {MODEL: untried[0]}} if untried else {}

    def _child_attrs(self, evolution: Evolution) -> Attrs | NoTrial:
        child = evolution.breed(self._pacer.paced if self._pacer else lambda each: each)
        running = in_state(self._study.ledger.trials, TrialState.RUNNING)
        if child is None:
            return NoTrial.YET if evolution.is_classic and running else NoTrial.LEFT
        return NoTrial.YET if any(map(child.is_in, running)) else _columns_attr(child.mask)

    def draw(self, number: int) -> None:
        """Fills in the parameters and columns of a running trial in the mirror, keeping any that it has."""
        study, mirror = self._study, self._study.ledger.mirror
        attrs, is_rerun = mirror.trials[number].system_attrs, bool(mirror.trials[number].params)
        seed = int(np.random.SeedSequence([self._job.config.seed, number]).generate_state(1)[0])
        mask = attrs.get(MASK) or self._mask(attrs, np.random.default_rng(seed))
        is_child = self.evolution is not None and self.evolution.has_bred(number) and PRESET not in attrs
        sampler, view = (self.evolution, None) if is_child else optuna_sampler(self._options, study, seed)
        with mirror.seen_through(view):
            trial = optuna.Trial(optuna.Study(study.name, mirror, sampler), number)
            values = study.space.flat.draw(lambda parameter: _suggest(trial, parameter))
        drawn = mirror.trials[number]
        individual = Individual({name: values[name] for name in drawn.params}, mask)
        if self._pacer is not None and not is_rerun and (PRESET not in attrs or KIND in attrs):
            individual = self._pacer.paced(individual)
        drawn.params = individual.genes
        kept = {key: value for key, value in drawn.system_attrs.items() if not key.startswith(("tpe:", "gp:"))}
        drawn.system_attrs = kept | _columns_attr(mask)

    def _mask(self, attrs: Attrs, rng: np.random.Generator) -> Mask | None:
        """For samplers that know only single values. As parameters, hundreds of columns would swamp them."""
        columns, study = self._columns, self._study
        if columns is None:
            return None
        if ENQUEUED in attrs or self._options.name == "grid":
            return columns.above(0 if ENQUEUED in attrs else 1)
        best = [] if self._options.name == "random" else study.front if study.is_pareto else study.ranked
        return columns.drawn(rng, [mask for trial in best[:_EXAMPLE_MASKS] if (mask := mask_in(trial))])
