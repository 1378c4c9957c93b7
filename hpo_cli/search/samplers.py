"""Optuna's own samplers, and what each is shown of the study."""

import copy
from functools import partial
from importlib.util import find_spec
from typing import Any

import optuna
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.config.config import Config
from hpo_cli.config.joint_space import JointSpace
from hpo_cli.config.space import Choice
from hpo_cli.config.strategies import AnySampler
from hpo_cli.errors import InputError, listing
from hpo_cli.search.standing import estimated_scores, remembered
from hpo_cli.storage.optuna_tables import View
from hpo_cli.storage.study import Study

_STARTUP_TRIALS = 8


def check_sampler(config: Config, space: JointSpace, notices: list[str]) -> None:
    name, searched = config.sampler.name, space.flat.searched
    if name == "gp" and find_spec("torch") is None:
        raise InputError("gp needs PyTorch, which is an extra. Run: pip install 'hpo-cli[gp]'", ("sampler",))
    if not searched and not config.select_features:
        hint = " To search around it, add base: auto." * (config.function is None)
        notices.append(f"The space has nothing to search, so the study is one trial.{hint}")
    if name == "cmaes" and (names := [each.name for each in searched if isinstance(each.domain, Choice) or each.when]):
        kinds = "CMA-ES cannot model categorical or conditional parameters"
        notices.append(f"{kinds}. Random sampling draws these: {listing(names, 30)}.")
    if name == "gp" and (names := [each.name for each in searched if each.when]):
        notices.append(f"gp cannot model conditional parameters. Random sampling draws these: {listing(names, 30)}.")


def optuna_sampler(options: AnySampler, study: Study, seed: int) -> tuple[BaseSampler, View | None]:
    given = options.model_dump(exclude={"name"})
    # Families share no parameter, so TPE must model each one's apart.
    by_family: dict[str, Any] = {"multivariate": True, "group": True} if study.space.is_mixed else {}
    match options.name:
        case "auto":
            numbers = remembered(study)
            sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=_STARTUP_TRIALS, **by_family)
            return sampler, lambda trials: [trials[number] for number in numbers]
        case "tpe":
            is_set = "group" in options.model_fields_set or not given["multivariate"]
            return optuna.samplers.TPESampler(seed=seed, **given | ({} if is_set else by_family)), None
        case "cmaes":
            cmaes = optuna.samplers.CmaEsSampler(seed=seed, warn_independent_sampling=False, **given)
            return cmaes, partial(_for_cmaes, study)
        case "gp":
            gp = optuna.samplers.GPSampler(seed=seed, warn_independent_sampling=False, **given)
            return gp, partial(_for_gp, study, remembered(study))
        case _:
            return optuna.samplers.RandomSampler(seed=seed), None


def _unconditional(study: Study, trials: list[FrozenTrial]) -> list[FrozenTrial]:
    """Optuna models any parameter that all complete trials happen to share, and then fails on a trial without it."""
    conditional = {parameter.name for parameter in study.space.flat.parameters if parameter.when}
    shown = [copy.copy(trial) for trial in trials]
    for trial in shown:
        trial.distributions = {name: each for name, each in trial.distributions.items() if name not in conditional}
    return shown


def _for_cmaes(study: Study, trials: list[FrozenTrial]) -> list[FrozenTrial]:
    """Optuna ranks a pruned trial by its last report, which flatters one that saw only an easy fold."""
    estimates, shown = estimated_scores(study), _unconditional(study, trials)
    for trial in shown:
        if trial.state == TrialState.PRUNED and trial.number in estimates:
            trial.intermediate_values = {0: estimates[trial.number]}
    return shown


def _for_gp(study: Study, numbers: list[int], trials: list[FrozenTrial]) -> list[FrozenTrial]:
    """Optuna's GP learns nothing from pruned trials, and would go back to the same bad place again and again."""
    estimates, shown = estimated_scores(study), _unconditional(study, [trials[number] for number in numbers])
    for trial in shown:
        if trial.state == TrialState.PRUNED and trial.number in estimates:
            trial.state, trial.values = TrialState.COMPLETE, [estimates[trial.number]]
    return shown
