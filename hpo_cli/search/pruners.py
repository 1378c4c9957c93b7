"""Pruners, and the axis along which a study reports to them."""

import copy
import math
from collections.abc import Sequence
from itertools import accumulate

import optuna
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.config import strategies
from hpo_cli.config.strategies import AnyPruner, Axis
from hpo_cli.data.folds import Folds
from hpo_cli.errors import InputError
from hpo_cli.search.openings import KINDS, OPENING
from hpo_cli.storage.study import Study, in_state

_STEP_OPTIONS = ("min_resource", "n_warmup_steps", "interval_steps")
_DEFAULTS: dict[Axis, dict[str, int]] = {
    "folds": {"min_resource": 1, "reduction_factor": 2, "n_warmup_steps": 0},
    "rounds": {"min_resource": 50, "max_resource": 1350, "reduction_factor": 3, "n_warmup_steps": 50},
}
# Between two close models, a row's losses differ by about this share of the mean loss.
_ROW_NOISE = 0.7
# Labels and ranks are coarser than a loss.
_COARSE_NOISE = 1.5
# A model of another kind adds much to an ensemble, even if it trails by this share.
_KIND_MARGIN = 0.05


def axis_of(options: AnyPruner, fold_count: int) -> Axis:
    """Folds, unless the config says otherwise or gives step counts that only rounds could reach."""
    given = options.model_dump(exclude_none=True)
    too_many = [name for name in _STEP_OPTIONS if given.get(name, 0) >= max(2, fold_count)]
    too_many += ["max_resource"] * (given.get("max_resource", 0) > fold_count)
    axis: Axis = given.get("by", "rounds" if too_many else "folds")
    if axis == "folds" and too_many:
        raise InputError(f"there are only {fold_count} folds. Lower it, or write by: rounds.", ("pruner", too_many[0]))
    settled = _DEFAULTS[axis] | given
    if options.name == "hyperband" and settled["min_resource"] > settled.get("max_resource", fold_count):
        raise InputError("min_resource is above max_resource, so nothing would be pruned. Change one.", ("pruner",))
    return axis


def make_pruner(options: AnyPruner, folds: Folds, study: Study) -> BasePruner:
    if isinstance(options, strategies.PairedPruner):
        return PairedPruner(study, [len(fold.valid) for fold in folds.folds], options.tolerance)
    defaults = {"max_resource": len(folds.folds)} | _DEFAULTS[axis_of(options, len(folds.folds))]
    given = options.model_dump(exclude={"name", "by"})
    settled = {name: defaults.get(name) if value is None else value for name, value in given.items()}
    classes: dict[str, type[BasePruner]] = {
        "asha": optuna.pruners.SuccessiveHalvingPruner,
        "hyperband": optuna.pruners.HyperbandPruner,
        "median": LatestMedianPruner,
        "threshold": optuna.pruners.ThresholdPruner,
        "none": optuna.pruners.NopPruner,
    }
    return classes[options.name](**settled)


class LatestMedianPruner(optuna.pruners.MedianPruner):
    """Optuna's judges a trial by its best report, so one easy first fold would shield it from all the others."""

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        reports = trial.intermediate_values
        shown = copy.copy(trial)
        shown.intermediate_values = dict.fromkeys(reports, reports[max(reports)])
        return super().prune(study, shown)


class PairedPruner(BasePruner):
    """Prunes a trial that trails the best one on the same folds by more than the remaining rows could make up."""

    def __init__(self, study: Study, fold_rows: Sequence[int], tolerance: float) -> None:
        self._study = study
        self._rows_seen = list(accumulate(fold_rows))
        self._tolerance = tolerance
        self._noise = tolerance * (_ROW_NOISE if study.scorer.metric.rows else _COARSE_NOISE)

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        step, ranked, scorer = trial.last_step, self._study.ranked, self._study.scorer
        if step is None or not ranked or step not in ranked[0].intermediate_values:
            return False
        to_beat = ranked[0].intermediate_values[step]
        uncertainty = math.sqrt(1 / self._rows_seen[step - 1] - 1 / self._rows_seen[-1])
        # A perfect score on a few rows says nothing of the noise, so the best trial's final score counts too.
        scale = max(
            abs(to_beat - scorer.metric.ideal), abs(scorer.sign * self._study.loss_of(ranked[0]) - scorer.metric.ideal)
        )
        margin = self._noise * uncertainty * scale
        if trial.system_attrs.get(OPENING, math.inf) < KINDS:
            margin = max(margin, _KIND_MARGIN * self._tolerance * scale)
        return scorer.sign * (trial.intermediate_values[step] - to_beat) > margin


def estimated_scores(study: Study) -> dict[int, float]:
    """Complete trials' scores, and for pruned ones the best score plus their gap to the best trial when they ended."""
    ranked, sign = study.ranked, study.scorer.sign
    scores = {trial.number: sign * study.loss_of(trial) for trial in ranked}
    if not ranked:
        return scores
    best = scores[ranked[0].number]
    for trial in in_state(study.ledger.trials, TrialState.PRUNED):
        if trial.last_step is not None:
            gap = trial.intermediate_values[trial.last_step] - ranked[0].intermediate_values.get(trial.last_step, best)
            scores[trial.number] = best + sign * max(0.0, sign * gap)
    return scores
