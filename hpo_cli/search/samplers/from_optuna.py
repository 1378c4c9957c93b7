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

from hpo_cli.config.names import Options
from hpo_cli.errors import InputError, listing
from hpo_cli.search.history import History
from hpo_cli.search.ranking import estimated_scores, remembered
from hpo_cli.search.samplers.base import Sampler
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.terms import Terms
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.masks import Mask
from hpo_cli.space.parameters import Choice


def by_family(space: JointSpace) -> dict[str, Any]:
    """TPE's options for several families, which share no parameter, so that it must model each one's apart."""
    return {"multivariate": True, "group": True} if space.is_mixed else {}


def _options(terms: Terms) -> dict[str, Any]:
    return terms.sampler.model_dump(exclude={"name"})


def _conditional(space: JointSpace) -> set[str]:
    return {parameter.name for parameter in space.flat.parameters if parameter.when}


def _unconditional(history: History, trials: list[FrozenTrial], track: str | None) -> list[FrozenTrial]:
    """Copies of the trials without their conditional parameters.

    Optuna models any parameter that all complete trials happen to share, and then fails on a trial without it."""
    conditional = _conditional(history.space_of(track))
    if history.space.is_open and (drawn := [set(trial.params) for trial in history.finished if trial.scores]):
        conditional = set.union(*drawn) - set.intersection(*drawn)
    shown = [copy.copy(trial) for trial in trials]
    for trial in shown:
        trial.distributions = {name: kept for name, kept in trial.distributions.items() if name not in conditional}
    return shown


class Random(Sampler):
    @classmethod
    def screens_columns(cls, options: Options) -> bool:
        return False

    def draw_mask(self, history: History, columns: Columns, seed: int) -> Mask:
        return columns.drawn(np.random.default_rng(seed))


class Tpe(Sampler):
    def optuna_sampler(self, seed: int, space: JointSpace) -> BaseSampler:
        given = _options(self.terms)
        is_set = "group" in self.terms.sampler.model_fields_set or not given["multivariate"]
        return optuna.samplers.TPESampler(seed=seed, **given | ({} if is_set else by_family(space)))


class CmaEs(Sampler):
    @classmethod
    def check(cls, space: JointSpace, trials: int | None, selects_columns: bool, notices: list[str]) -> None:
        searched = space.flat.searched
        if names := [
            parameter.name for parameter in searched if isinstance(parameter.domain, Choice) or parameter.when
        ]:
            kinds = "CMA-ES cannot model categorical or conditional parameters"
            notices.append(f"{kinds}. Random sampling draws these: {listing(names, 30)}.")

    def generation_start(self, number: int, whole: History) -> int:
        """The first trial of this one's generation. Optuna ignores those that a generation has beyond its size."""
        options = _options(self.terms)
        if number < (first := options["n_startup_trials"]):
            return 0
        if whole.unfinished_before(first):  # an Optuna objective's parameters are not known yet
            return int(first)
        conditional = _conditional(whole.space)
        drawn = (domain for name, domain in whole.trial(0).stored.distributions.items() if name not in conditional)
        dimensions = max(1, sum(not hasattr(domain, "choices") and not domain.single() for domain in drawn))
        size = options["popsize"] or 4 + math.floor(3 * math.log(dimensions))  # the cmaes package's default
        return int(number - (number - first) % size)

    def optuna_sampler(self, seed: int, space: JointSpace) -> BaseSampler:
        return optuna.samplers.CmaEsSampler(seed=seed, warn_independent_sampling=False, **_options(self.terms))

    def shown_to_optuna(self, history: History, trials: list[FrozenTrial], track: str | None) -> list[FrozenTrial]:
        """Optuna ranks a pruned trial by its last report, which flatters one that saw only an easy fold."""
        estimates = estimated_scores(history, track=track)
        shown = _unconditional(history, trials, track)
        for trial in shown:
            if trial.state == TrialState.PRUNED and trial.number in estimates:
                trial.intermediate_values = {0: estimates[trial.number]}
        return shown


class _OneThreadGp(optuna.samplers.GPSampler):
    """Optuna's GP on one thread. Sums depend on the threads, and those would depend on the number of workers."""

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
    def __init__(self, terms: Terms, columns: Columns | None = None) -> None:
        import_module("torch")  # before the first trial, since the user's generators are seeded only if it is there
        super().__init__(terms, columns)

    @classmethod
    def check(cls, space: JointSpace, trials: int | None, selects_columns: bool, notices: list[str]) -> None:
        if find_spec("torch") is None:
            raise InputError("gp needs PyTorch, which is an extra. Run: pip install 'hpo-cli[gp]'", ("sampler",))
        if names := [parameter.name for parameter in space.flat.searched if parameter.when]:
            notices.append(
                f"gp cannot model conditional parameters. Random sampling draws these: {listing(names, 30)}."
            )

    def optuna_sampler(self, seed: int, space: JointSpace) -> BaseSampler:
        return _OneThreadGp(seed=seed, warn_independent_sampling=False, **_options(self.terms))

    def shown_to_optuna(self, history: History, trials: list[FrozenTrial], track: str | None) -> list[FrozenTrial]:
        """Optuna's GP learns nothing from pruned trials, and would go back to the same bad place again and again."""
        estimates = estimated_scores(history, track=track)
        recalled = [trials[number] for number in remembered(history, len(trials), track)]
        shown = _unconditional(history, recalled, track)
        for trial in shown:
            if trial.state == TrialState.PRUNED and trial.number in estimates:
                trial.state = TrialState.COMPLETE
                trial.values = [estimates[trial.number]]
        return shown
