"""Pruners, and the axis along which a study reports to them."""

import copy
import math
from collections.abc import Sequence
from itertools import accumulate
from types import SimpleNamespace
from typing import Any, cast

import optuna
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from hpo_cli.config import strategies
from hpo_cli.config.strategies import AnyPruner, Axis
from hpo_cli.errors import InputError
from hpo_cli.metrics import Metric
from hpo_cli.search.job import Job, TableJob
from hpo_cli.search.openings import KIND
from hpo_cli.search.standing import guided, standard_error
from hpo_cli.storage.study import Study

_STEP_OPTIONS = ("min_resource", "n_warmup_steps", "interval_steps")
_DEFAULTS: dict[Axis, dict[str, int]] = {
    "folds": {"min_resource": 1, "reduction_factor": 2, "n_warmup_steps": 0},
    "rounds": {"min_resource": 50, "max_resource": 1350, "reduction_factor": 3, "n_warmup_steps": 50},
}
_FUNCTION_DEFAULTS = {"min_resource": 1, "max_resource": "auto", "reduction_factor": 3, "n_warmup_steps": 0}
# Between two close models, a row's losses differ by about this share of the mean loss.
_ROW_NOISE = 0.7
# Labels, ranks and a guide hang on fewer rows than a loss does.
_COARSE_NOISE = 1.5
# A model of another kind adds much to an ensemble, even if it trails by this share.
_KIND_MARGIN = 0.05
_LAST_FORMAT_WITH_BRACKETS_BY_NAME = 2


def check_for_function(options: AnyPruner) -> None:
    if options.name == "paired":
        raise InputError("this compares folds, and a function has none. Use median, asha or another.", ("pruner",))
    if getattr(options, "by", None):
        raise InputError("a function's steps are those that it reports. Remove this.", ("pruner", "by"))


def axis_of(options: AnyPruner, fold_count: int, is_mixed: bool) -> Axis:
    """Folds, unless the config says otherwise or gives step counts that only rounds could reach."""
    given = options.model_dump(exclude_none=True)
    too_many = [name for name in _STEP_OPTIONS if given.get(name, 0) >= max(2, fold_count)]
    too_many += ["max_resource"] * (given.get("max_resource", 0) > fold_count)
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


def make_pruner(job: Job, study: Study) -> BasePruner:
    options, defaults = job.config.pruner, _FUNCTION_DEFAULTS
    if isinstance(job, TableJob):
        rows = [len(fold.valid) for fold in job.folds.folds]
        if isinstance(options, strategies.PairedPruner):
            return PairedPruner(study, job.problem.scorer.metric, rows, options.tolerance)
        defaults = {"max_resource": len(rows), **_DEFAULTS[axis_of(options, len(rows), study.space.is_mixed)]}
    given = options.model_dump(exclude={"name", "by"})
    settled = {name: defaults.get(name) if value is None else value for name, value in given.items()}
    if options.name == "hyperband" and study.ledger.get("format") > _LAST_FORMAT_WITH_BRACKETS_BY_NAME:
        return SeededHyperbandPruner(job.config.seed, **settled)
    classes: dict[str, type[BasePruner]] = {
        "asha": optuna.pruners.SuccessiveHalvingPruner,
        "hyperband": optuna.pruners.HyperbandPruner,
        "median": LatestMedianPruner,
        "threshold": optuna.pruners.ThresholdPruner,
        "none": optuna.pruners.NopPruner,
    }
    return classes[options.name](**settled)


class SeededHyperbandPruner(optuna.pruners.HyperbandPruner):
    """Optuna's draws a trial's bracket from the study's name, so the same config would prune others under another."""

    def __init__(self, seed: int, **options: Any) -> None:
        super().__init__(**options)
        self._named_by_seed = cast(optuna.Study, SimpleNamespace(study_name=str(seed)))

    def _get_bracket_id(self, study: optuna.Study, trial: FrozenTrial) -> int:
        return super()._get_bracket_id(self._named_by_seed, trial)


class LatestMedianPruner(optuna.pruners.MedianPruner):
    """Optuna's judges a trial by its best report, so one easy first fold would shield it from all the others."""

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        reports = trial.intermediate_values
        shown = copy.copy(trial)
        shown.intermediate_values = dict.fromkeys(reports, reports[max(reports)])
        return super().prune(study, shown)


class PairedPruner(BasePruner):
    """Prunes a trial that trails the best one on the same folds by more than the remaining rows could make up."""

    def __init__(self, study: Study, metric: Metric, fold_rows: Sequence[int], tolerance: float) -> None:
        self._study = study
        self._metric = metric
        self._rows_seen = list(accumulate(fold_rows))
        self._tolerance = tolerance

    def prune(self, study: optuna.Study, trial: FrozenTrial) -> bool:
        step, ranked = trial.last_step, self._study.ranked
        if step is None or not ranked or step not in ranked[0].intermediate_values:
            return False
        if (own := guided([trial])) and (rivals := guided(ranked)):
            # The best of many coarse scores is a lucky one, and would prune better trials.
            leader = min(rivals, key=self._study.loss_of)
            return self._gap(trial, ranked[0], step) >= 0 and self._trails(own[0], leader, step, by_guide=True)
        return self._trails(trial, ranked[0], step, by_guide=False)

    def _gap(self, trial: FrozenTrial, best: FrozenTrial, step: int) -> float:
        return self._study.sign * (trial.intermediate_values[step] - best.intermediate_values[step])

    def _trails(self, trial: FrozenTrial, best: FrozenTrial, step: int, by_guide: bool) -> bool:
        uncertainty = math.sqrt(1 / self._rows_seen[step - 1] - 1 / self._rows_seen[-1])
        share, family_of = (
            (_ROW_NOISE if self._metric.rows else _COARSE_NOISE) * uncertainty,
            self._study.space.family_of,
        )
        if family_of(trial.params) != family_of(best.params):
            share += _KIND_MARGIN
        elif KIND in trial.system_attrs:
            share = max(share, _KIND_MARGIN)
        return self._gap(trial, best, step) > self._tolerance * share * self._scale(best, step, by_guide)

    def _scale(self, best: FrozenTrial, step: int, by_guide: bool) -> float:
        """The size of one row's loss."""
        ideal = self._metric.ideal
        if math.isinf(ideal):  # the user's own metric, of which only the spread over folds is known
            return standard_error(best) * math.sqrt(self._rows_seen[-1]) / 2
        # A perfect score on a few rows says nothing of the noise, so the best trial's final score counts too.
        scale = max(abs(best.intermediate_values[step] - ideal), abs(float(best.values[0]) - ideal))
        # A label is right or wrong, and two close models disagree on about half as many rows as they get wrong.
        return max(scale, math.sqrt(scale / 2) / _COARSE_NOISE) if self._metric.labels and not by_guide else scale
