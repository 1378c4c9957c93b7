"""Optuna's own samplers, and what each is shown of the study."""

import copy
import math
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState
from threadpoolctl import threadpool_limits

from hpo_cli.config.config import Config
from hpo_cli.data.masks import Mask
from hpo_cli.errors import InputError, listing
from hpo_cli.samplers.base import Sampler
from hpo_cli.samplers.columns import Columns
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.parameters import Choice
from hpo_cli.study.job import Job
from hpo_cli.study.ranking import estimated_scores, remembered
from hpo_cli.study.study import Study


def by_family(study: Study) -> dict[str, Any]:
    """Families share no parameter, so TPE must model each one's apart."""
    return {"multivariate": True, "group": True} if study.space.is_mixed else {}


def _options(job: Job) -> dict[str, Any]:
    return job.config.sampler.model_dump(exclude={"name"})


def _conditional(study: Study) -> set[str]:
    return {parameter.name for parameter in study.space.flat.parameters if parameter.when}


def _unconditional(study: Study, trials: list[FrozenTrial]) -> list[FrozenTrial]:
    """Optuna models any parameter that all complete trials happen to share, and then fails on a trial without it."""
    conditional = _conditional(study)
    if study.space.is_open and (drawn := [set(own.params) for own in study.finished if own.scores]):
        conditional = set.union(*drawn) - set.intersection(*drawn)
    shown = [copy.copy(trial) for trial in trials]
    for trial in shown:
        trial.distributions = {name: own for name, own in trial.distributions.items() if name not in conditional}
    return shown


class Random(Sampler):
    screens_columns = False

    def draw_mask(self, columns: Columns, seed: int) -> Mask:
        return columns.drawn(np.random.default_rng(seed))


class Tpe(Sampler):
    def optuna_sampler(self, seed: int) -> BaseSampler:
        given = _options(self.job)
        is_set = "group" in self.job.config.sampler.model_fields_set or not given["multivariate"]
        return optuna.samplers.TPESampler(seed=seed, **given | ({} if is_set else by_family(self.study)))


class CmaEs(Sampler):
    @classmethod
    def check(cls, config: Config, space: JointSpace, notices: list[str]) -> None:
        if names := [own.name for own in space.flat.searched if isinstance(own.domain, Choice) or own.when]:
            kinds = "CMA-ES cannot model categorical or conditional parameters"
            notices.append(f"{kinds}. Random sampling draws these: {listing(names, 30)}.")

    def generation_start(self, number: int, whole: Study) -> int:
        """Optuna ignores the trials that a generation has beyond its size."""
        options = _options(self.job)
        if number < (first := options["n_startup_trials"]):
            return 0
        if whole.unfinished_before(first):  # an Optuna objective's parameters are not known yet
            return int(first)
        drawn, conditional = whole.trial(0).stored.distributions, _conditional(whole)
        numbers = (own for name, own in drawn.items() if name not in conditional and not hasattr(own, "choices"))
        dimensions = max(1, sum(not own.single() for own in numbers))
        size = options["popsize"] or 4 + math.floor(3 * math.log(dimensions))  # the cmaes package's default
        return int(number - (number - first) % size)

    def optuna_sampler(self, seed: int) -> BaseSampler:
        return optuna.samplers.CmaEsSampler(seed=seed, warn_independent_sampling=False, **_options(self.job))

    def shown_to_optuna(self, trials: list[FrozenTrial], companion: str | None) -> list[FrozenTrial]:
        """Optuna ranks a pruned trial by its last report, which flatters one that saw only an easy fold."""
        estimates, shown = estimated_scores(self.study), _unconditional(self.study, trials)
        for trial in shown:
            if trial.state == TrialState.PRUNED and trial.number in estimates:
                trial.intermediate_values = {0: estimates[trial.number]}
        return shown


class _OneThreadGp(optuna.samplers.GPSampler):
    """Beside the user's code, the threads depend on the number of workers, and sums on the threads."""

    def sample_relative(self, study: optuna.Study, trial: FrozenTrial, search_space: Any) -> dict[str, Any]:
        torch = import_module("torch")
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with threadpool_limits(1, "blas"):
                return super().sample_relative(study, trial, search_space)
        finally:
            torch.set_num_threads(threads)


class Gp(Sampler):
    def __init__(self, job: Job, study: Study) -> None:
        import_module("torch")  # not later, while this worker holds the study's lock
        super().__init__(job, study)

    @classmethod
    def check(cls, config: Config, space: JointSpace, notices: list[str]) -> None:
        if find_spec("torch") is None:
            raise InputError("gp needs PyTorch, which is an extra. Run: pip install 'hpo-cli[gp]'", ("sampler",))
        if names := [parameter.name for parameter in space.flat.searched if parameter.when]:
            notices.append(
                f"gp cannot model conditional parameters. Random sampling draws these: {listing(names, 30)}."
            )

    def optuna_sampler(self, seed: int) -> BaseSampler:
        return _OneThreadGp(seed=seed, warn_independent_sampling=False, **_options(self.job))

    def shown_to_optuna(self, trials: list[FrozenTrial], companion: str | None) -> list[FrozenTrial]:
        """Optuna's GP learns nothing from pruned trials, and would go back to the same bad place again and again."""
        estimates = estimated_scores(self.study)
        shown = _unconditional(self.study, [trials[number] for number in remembered(self.study)])
        for trial in shown:
            if trial.state == TrialState.PRUNED and trial.number in estimates:
                trial.state, trial.values = TrialState.COMPLETE, [estimates[trial.number]]
        return shown
