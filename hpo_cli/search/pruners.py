"""Pruners, which end weak trials early, and the steps at which they are asked. `config.names.PRUNERS` lists them."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, cast

import optuna
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from hpo_cli.config.names import PRUNERS, Axis, Options, PairedOptions
from hpo_cli.errors import InputError
from hpo_cli.search.history import History
from hpo_cli.search.ranking import by_proxy, standard_error
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import TrialRecord

TrialPruned = optuna.TrialPruned  # what the user's function may raise to prune itself
_STEP_OPTIONS = ("min_resource", "n_warmup_steps", "interval_steps")
# Folds are few, so halving goes by two. Before 50 rounds, a low learning rate cannot be told from a bad model.
_DEFAULTS: dict[Axis, dict[str, int]] = {
    "folds": {"min_resource": 1, "reduction_factor": 2, "n_warmup_steps": 0},
    "rounds": {"min_resource": 50, "max_resource": 1350, "reduction_factor": 3, "n_warmup_steps": 50},
}
_DEFAULTS_FOR_ANY_STEPS = {"min_resource": 1, "max_resource": "auto", "reduction_factor": 3, "n_warmup_steps": 0}
# Between two close models, a row's losses differ by about this share of the mean loss.
_ROW_NOISE = 0.7
# Labels, ranks and a proxy loss hang on fewer rows than a loss does.
_COARSE_NOISE = 1.5


def check_for_function(options: Options) -> None:
    if options.name == "paired":
        raise InputError("this compares folds, and a function has none. Use median, asha or another.", ("pruner",))
    if getattr(options, "by", None):
        raise InputError("a function's steps are those that it reports. Remove this.", ("pruner", "by"))


def axis_of(options: Options, fold_count: int, is_mixed: bool) -> Axis:
    """Folds, unless the config says otherwise or gives step counts that only rounds could reach."""
    given = options.model_dump(exclude_none=True)
    too_many = [name for name in _STEP_OPTIONS if given.get(name, 0) >= max(2, fold_count)]
    if given.get("max_resource", 0) > fold_count:
        too_many.append("max_resource")
    axis: Axis = given.get("by", "rounds" if too_many and not is_mixed else "folds")
    if axis == "rounds" and is_mixed:
        raise InputError(
            "rounds of two families are not comparable. Write folds, or keep one family.", ("pruner", "by")
        )
    if axis == "folds" and too_many:
        fix = "Lower it: several families are pruned by folds." if is_mixed else "Lower it, or write by: rounds."
        raise InputError(f"there are only {fold_count} folds. {fix}", ("pruner", too_many[0]))
    settled = _DEFAULTS[axis] | given
    if options.name == "hyperband" and settled["min_resource"] > settled.get("max_resource", fold_count):
        raise InputError("min_resource is above max_resource, so nothing would be pruned. Change one.", ("pruner",))
    return axis


@dataclass(frozen=True)
class Leniency:
    """A change to the share by which a trial may trail another."""

    factor: float = 1.0
    extra: float = 0.0
    least: float = 0.0

    def of(self, share: float) -> float:
        return max(self.least, self.factor * share + self.extra)


LeniencyTowards = Callable[[TrialRecord], Leniency]  # from the trial that the running one is held against


class Pruner:
    """Ends weak trials early. The base class prunes nothing."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms

    def prunes(self, history: History, trial: TrialRecord, leniency: LeniencyTowards) -> bool:
        """Whether the running trial should end. It is asked after each report."""
        return False


def make_pruner(terms: Terms) -> Pruner:
    pruner: Pruner = resolve_name(PRUNERS[terms.pruner.name][1])(terms)
    return pruner


class _FromOptuna(Pruner):
    kind: Callable[..., BasePruner]

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        scoring = terms.guide.scoring
        defaults: Mapping[str, object] = _DEFAULTS_FOR_ANY_STEPS
        if scoring.fold_sizes:
            defaults = {"max_resource": len(scoring.fold_sizes), **_DEFAULTS[scoring.axis]}
        given = terms.pruner.model_dump(exclude={"name", "by"})
        options = {name: defaults.get(name) if value is None else value for name, value in given.items()}
        self.pruner = self.kind(**options)

    def prunes(self, history: History, trial: TrialRecord, leniency: LeniencyTowards) -> bool:
        mirror = history.mirror(trial)
        verdict = self.pruner.prune(mirror.study(pruner=self.pruner), mirror.trials[trial.number])
        trial.stored.system_attrs = mirror.trials[trial.number].system_attrs  # where halving notes the rungs reached
        return verdict


class Asha(_FromOptuna):
    kind = optuna.pruners.SuccessiveHalvingPruner


class Threshold(_FromOptuna):
    kind = optuna.pruners.ThresholdPruner


class Hyperband(_FromOptuna):
    """Optuna's draws a trial's bracket from the study's name, so the same config would prune others under another."""

    kind = optuna.pruners.HyperbandPruner

    def prunes(self, history: History, trial: TrialRecord, leniency: LeniencyTowards) -> bool:
        pruner = cast(Any, self.pruner)
        named_by_seed = SimpleNamespace(study_name=str(self.terms.seed))
        pruner._get_bracket_id = lambda _, trial: type(pruner)._get_bracket_id(pruner, named_by_seed, trial)
        if pruner._max_resource == "auto":  # Optuna would take the longest so far, which differs after a resume
            lengths = (done.last_step for done in history.finished if done.state == "complete")
            pruner._max_resource = next((last + 1 for last in lengths if last is not None), "auto")
        return super().prunes(history, trial, leniency)


class _LatestMedianPruner(optuna.pruners.MedianPruner):
    """Optuna's judges a trial by its best report, so one easy first fold would shield it from all the others."""

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        reports = trial.intermediate_values
        shown = copy.copy(trial)
        shown.intermediate_values = dict.fromkeys(reports, reports[max(reports)])
        return super().prune(study, shown)


class Median(_FromOptuna):
    kind = _LatestMedianPruner


class Paired(Pruner):
    """Prunes a trial that trails the best one on the same folds by more than the remaining rows could make up."""

    def prunes(self, history: History, trial: TrialRecord, leniency: LeniencyTowards) -> bool:
        step = trial.last_step
        ranked = history.ranked_as(trial.track) or history.ranked
        if step is None or not ranked or step not in ranked[0].reports:
            return False
        best = ranked[0]
        gap = history.sign * (trial.reports[step] - best.reports[step])
        if not (trial.proxy_scores and (rivals := by_proxy(ranked))):
            return gap > self._allowed_gap(best, step, leniency(best), is_proxy=False)
        # The best of many coarse scores is a lucky one, and would prune better trials.
        leader = min(rivals, key=history.loss_of)
        proxy_gap = history.sign * (trial.by_proxy().reports[step] - leader.reports[step])
        return gap >= 0 and proxy_gap > self._allowed_gap(leader, step, leniency(leader), is_proxy=True)

    def _allowed_gap(self, best: TrialRecord, step: int, leniency: Leniency, is_proxy: bool) -> float:
        scoring = self.terms.guide.scoring
        uncertainty = math.sqrt(1 / sum(scoring.fold_sizes[:step]) - 1 / sum(scoring.fold_sizes))
        share = leniency.of((_ROW_NOISE if scoring.is_smooth else _COARSE_NOISE) * uncertainty)
        return cast(PairedOptions, self.terms.pruner).tolerance * share * self._row_loss(best, step, is_proxy)

    def _row_loss(self, best: TrialRecord, step: int, is_proxy: bool) -> float:
        """The size of one row's loss."""
        scoring = self.terms.guide.scoring
        if math.isinf(scoring.ideal):  # the user's own metric, of which only the spread over folds is known
            return standard_error(best) * math.sqrt(sum(scoring.fold_sizes)) / 2
        # A perfect score on a few rows says nothing of the noise, so the best trial's final score counts too.
        size = max(abs(best.reports[step] - scoring.ideal), abs(best.score - scoring.ideal))
        # A label is right or wrong, and two close models disagree on about half as many rows as they get wrong.
        return max(size, math.sqrt(size / 2) / _COARSE_NOISE) if scoring.counts_labels and not is_proxy else size
