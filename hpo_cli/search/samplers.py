"""Drawing a trial's parameters.

Each trial gets a fresh sampler, seeded from the study's seed and the trial's number. A draw thus depends only on
what is stored, which makes a resumed study equal to an uninterrupted one and keeps workers from drawing alike.
"""

import copy
import itertools
import math
import random
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.config.space import Choice, Parameter, Range, Space, Values
from hpo_cli.config.strategies import AnySampler
from hpo_cli.errors import InputError, listing
from hpo_cli.search.job import Job
from hpo_cli.search.openings import KINDS, OPENING, next_opening
from hpo_cli.search.pacing import Pacer
from hpo_cli.search.pruners import estimated_scores
from hpo_cli.storage.optuna_tables import View
from hpo_cli.storage.study import Study

MAX_GRID_POINTS = 100_000
PRESET = "fixed_params"  # where Optuna keeps the values of an enqueued trial
_OPENING_TRIALS = 40
_BEST_REMEMBERED, _LATEST_REMEMBERED = 40, 160
_STARTUP_TRIALS = 8


def grid_of(sampler: AnySampler, space: Space) -> list[Values] | None:
    """The points to visit once each: a grid's, or the only one of a space with nothing to search."""
    if sampler.name != "grid" and space.searched:
        return None
    for parameter in space.parameters:
        if parameter.domain.size == math.inf:
            message = "a grid needs a step on every float, or choices. Add one, or use another sampler."
            raise InputError(message, ("space", "lightgbm", parameter.name))
    drawn = {parameter.name for parameter in space.parameters if parameter.is_drawn}
    points = list(itertools.islice(space.grid(), MAX_GRID_POINTS + 1))
    if len(points) > MAX_GRID_POINTS:
        raise InputError(f"the grid has over {MAX_GRID_POINTS:,} points. Use wider steps, or tpe.", ("sampler",))
    return [{name: value for name, value in point.items() if name in drawn} for point in points]


def notices_about(sampler: AnySampler, space: Space) -> list[str]:
    if not space.searched:
        return ["The space has nothing to search, so the study is one trial. To search around it, add base: auto."]
    unmodelled = [each.name for each in space.searched if isinstance(each.domain, Choice) or each.when]
    if sampler.name == "cmaes" and unmodelled:
        names = listing(unmodelled, 30)
        return [f"CMA-ES cannot model categorical or conditional parameters. Random sampling draws these: {names}."]
    return []


def _suggest(trial: optuna.Trial, parameter: Parameter) -> Any:
    name, domain = parameter.name, parameter.domain
    if not isinstance(domain, Range):
        return trial.suggest_categorical(name, domain.choices)
    if domain.integer:
        return trial.suggest_int(name, domain.low, domain.high, step=domain.step or 1, log=domain.log)
    value = trial.suggest_float(name, domain.low, domain.high, step=domain.step, log=domain.log)
    return value if domain.step is None else domain.nearest(value)  # 0.3, not 0.30000000000000004


class Drawer:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._options = job.config.sampler
        self._grid = grid_of(self._options, study.space)
        random.Random(job.config.seed).shuffle(self._grid or [])  # so that part of a grid is spread over all of it
        self._pacer = Pacer(job, study)

    def presets(self, seconds_left: float) -> dict[str, Any] | None:
        """System attributes that settle the next new trial's values, if any do. None when no point is left."""
        trials = self._study.ledger.trials
        if self._grid is not None:
            visited = {frozenset(trial.params.items()) for trial in trials if trial.datetime_start or trial.params}
            return next(({PRESET: point} for point in self._grid if frozenset(point.items()) not in visited), None)
        if self._options.name != "auto":
            return {}
        if slower := self._pacer.slower_best(seconds_left):
            return {PRESET: slower}
        # Openings that are skipped for one best trial could be new for the next, so they get only the first trials.
        opening = next_opening(self._study, self._job.problem) if len(trials) < _OPENING_TRIALS else None
        return {} if opening is None else {OPENING: opening[0], PRESET: opening[1]}

    def draw(self, number: int) -> Values:
        """Fills in the parameters of a running trial in the mirror, keeping any that it has. Gives all its values."""
        mirror = self._study.ledger.mirror
        attrs, is_rerun = mirror.trials[number].system_attrs, bool(mirror.trials[number].params)
        seed = int(np.random.SeedSequence([self._job.config.seed, number]).generate_state(1)[0])
        sampler, view = self._sampler(seed)
        with mirror.seen_through(view):
            trial = optuna.Trial(optuna.Study(self._study.name, mirror, sampler), number)
            values = self._study.space.draw(lambda parameter: _suggest(trial, parameter))
        is_settled = PRESET in attrs and attrs.get(OPENING, KINDS) >= KINDS
        if self._options.name == "auto" and not is_rerun and not is_settled:
            values = self._pacer.paced(values)
        drawn = mirror.trials[number]
        drawn.params = {name: values[name] for name in drawn.params}
        drawn.system_attrs = {key: value for key, value in drawn.system_attrs.items() if not key.startswith("tpe:")}
        return values

    def _sampler(self, seed: int) -> tuple[optuna.samplers.BaseSampler, View | None]:
        options = self._options.model_dump(exclude={"name"})
        match self._options.name:
            case "auto":
                remembered = self._remembered()
                view: View = lambda trials: [trials[number] for number in remembered]  # noqa: E731
                return optuna.samplers.TPESampler(seed=seed, n_startup_trials=_STARTUP_TRIALS), view
            case "tpe":
                return optuna.samplers.TPESampler(seed=seed, **options), None
            case "cmaes":
                return optuna.samplers.CmaEsSampler(
                    seed=seed, warn_independent_sampling=False, **options
                ), self._for_cmaes
            case _:
                return optuna.samplers.RandomSampler(seed=seed), None

    def _remembered(self) -> list[int]:
        """TPE's cost grows with its history, so it is shown the best trials and the latest."""
        count = len(self._study.ledger.trials)
        best = {trial.number for trial in self._study.ranked[:_BEST_REMEMBERED]}
        return sorted(best.union(range(max(0, count - _LATEST_REMEMBERED), count)))

    def _for_cmaes(self, trials: list[FrozenTrial]) -> list[FrozenTrial]:
        """Optuna ranks a pruned trial by its last report, which flatters one that saw only an easy fold. It also
        models any parameter that all complete trials happen to share, and then fails on a pruned one without it."""
        estimates = estimated_scores(self._study)
        conditional = {parameter.name for parameter in self._study.space.parameters if parameter.when}
        shown = [copy.copy(trial) for trial in trials]
        for trial in shown:
            trial.distributions = {name: each for name, each in trial.distributions.items() if name not in conditional}
            if trial.state == TrialState.PRUNED and trial.number in estimates:
                trial.intermediate_values = {0: estimates[trial.number]}
        return shown
