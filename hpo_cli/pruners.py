"""Pruners, which end weak trials early, and the steps at which they are asked. `config.names.PRUNERS` lists them."""

import copy
import math
from collections.abc import Callable, Mapping
from itertools import accumulate
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any, cast

import optuna
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from hpo_cli.config.names import PRUNERS, Axis, Options, PairedOptions
from hpo_cli.errors import InputError
from hpo_cli.study.job import Job
from hpo_cli.study.ranking import by_proxy, standard_error
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.study import Study

TrialPruned = optuna.TrialPruned  # what the user's function may raise to prune itself
_STEP_OPTIONS = ("min_resource", "n_warmup_steps", "interval_steps")
# Folds are few, so halving goes by two. Before 50 rounds, a low learning rate cannot be told from a bad model.
_DEFAULTS: dict[Axis, dict[str, int]] = {
    "folds": {"min_resource": 1, "reduction_factor": 2, "n_warmup_steps": 0},
    "rounds": {"min_resource": 50, "max_resource": 1350, "reduction_factor": 3, "n_warmup_steps": 50},
}
_FUNCTION_DEFAULTS = {"min_resource": 1, "max_resource": "auto", "reduction_factor": 3, "n_warmup_steps": 0}
# Between two close models, a row's losses differ by about this share of the mean loss.
_ROW_NOISE = 0.7
# Labels, ranks and a proxy loss hang on fewer rows than a loss does.
_COARSE_NOISE = 1.5
# A model of another kind adds much to an ensemble, even if it trails by this share.
_KIND_MARGIN = 0.05
# A companion is nearer to the plain model. Where a trial takes over this share of the timeout, it must keep level.
_COMPANION_MARGIN, _SLOW = 0.02, 0.08
_LAST_FORMAT_WITH_BRACKETS_BY_NAME = 2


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


def make_pruner(job: Job, study: Study) -> "Pruner":
    pruner: Pruner = resolve_name(PRUNERS[job.config.pruner.name][1])(job, study)
    return pruner


class Pruner:
    """By itself, it prunes nothing."""

    def __init__(self, job: Job, study: Study) -> None:
        self.job = job
        self.study = study

    def prunes(self, trial: TrialRecord) -> bool:
        """Asked after each of a running trial's reports."""
        return False


class _FromOptuna(Pruner):
    kind: Callable[..., BasePruner]

    def __init__(self, job: Job, study: Study) -> None:
        super().__init__(job, study)
        defaults: Mapping[str, object] = _FUNCTION_DEFAULTS
        if job.setup is not None:
            defaults = {"max_resource": len(job.setup.folds.folds), **_DEFAULTS[job.objective.axis]}
        given = job.config.pruner.model_dump(exclude={"name", "by"})
        self.pruner = self.kind(
            **{name: defaults.get(name) if value is None else value for name, value in given.items()}
        )
        self._seen = optuna.Study(study.name, study.mirror, optuna.samplers.RandomSampler(), self.pruner)

    def prunes(self, trial: TrialRecord) -> bool:
        mirror = self.study.mirror
        mirror.put(shown := copy.copy(trial.stored))
        verdict = self.pruner.prune(self._seen, shown)
        trial.stored.system_attrs = mirror.trials[trial.number].system_attrs  # where halving notes the rungs reached
        return verdict


class Asha(_FromOptuna):
    kind = optuna.pruners.SuccessiveHalvingPruner


class Threshold(_FromOptuna):
    kind = optuna.pruners.ThresholdPruner


class Hyperband(_FromOptuna):
    """Optuna's draws a trial's bracket from the study's name, so the same config would prune others under another."""

    kind = optuna.pruners.HyperbandPruner

    def __init__(self, job: Job, study: Study) -> None:
        super().__init__(job, study)
        if study.ledger.get("format") > _LAST_FORMAT_WITH_BRACKETS_BY_NAME:
            pruner, named_by_seed = cast(Any, self.pruner), SimpleNamespace(study_name=str(job.config.seed))
            bracket_of = pruner._get_bracket_id
            pruner._get_bracket_id = lambda _, trial: bracket_of(named_by_seed, trial)

    def prunes(self, trial: TrialRecord) -> bool:
        pruner = cast(Any, self.pruner)
        if pruner._max_resource == "auto":  # Optuna would take the longest so far, which differs after a resume
            lengths = (own.last_step for own in self.study.finished if own.state == "complete")
            pruner._max_resource = next((last + 1 for last in lengths if last is not None), "auto")
        return super().prunes(trial)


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

    def __init__(self, job: Job, study: Study) -> None:
        assert job.setup is not None
        super().__init__(job, study)
        self._metric = job.setup.problem.scorer.metric
        queries, folds = job.setup.table.truth.query, job.setup.folds.folds
        self._rows_seen = list(
            accumulate(len(fold.valid if queries is None else set(queries[fold.valid].tolist())) for fold in folds)
        )
        self._tolerance = cast(PairedOptions, job.config.pruner).tolerance

    def prunes(self, trial: TrialRecord) -> bool:
        step, ranked = trial.last_step, self.study.ranked_as(trial.companion) or self.study.ranked
        if step is None or not ranked or step not in ranked[0].reports:
            return False
        if (own := by_proxy([trial])) and (rivals := by_proxy(ranked)):
            # The best of many coarse scores is a lucky one, and would prune better trials.
            leader = min(rivals, key=self.study.loss_of)
            return self._gap(trial, ranked[0], step) >= 0 and self._trails(own[0], leader, step, is_proxy=True)
        return self._trails(trial, ranked[0], step, is_proxy=False)

    def _gap(self, trial: TrialRecord, best: TrialRecord, step: int) -> float:
        return self.study.sign * (trial.reports[step] - best.reports[step])

    def _trails(self, trial: TrialRecord, best: TrialRecord, step: int, is_proxy: bool) -> bool:
        uncertainty = math.sqrt(1 / self._rows_seen[step - 1] - 1 / self._rows_seen[-1])
        share = (_ROW_NOISE if self._metric.rows or self._metric.queries else _COARSE_NOISE) * uncertainty
        family_of = self.study.space.family_of
        if family_of(trial.params) != family_of(best.params):
            share += _KIND_MARGIN
        elif trial.companion != best.companion:
            is_short_of_time = self.job.follows_the_clock and (best.seconds or 0) > _SLOW * (
                self.job.config.timeout or 0
            )
            share = share / 4 if is_short_of_time else share + _COMPANION_MARGIN
        elif trial.is_new_kind and trial.companion is None:
            share = max(share, _KIND_MARGIN)
        return self._gap(trial, best, step) > self._tolerance * share * self._scale(best, step, is_proxy)

    def _scale(self, best: TrialRecord, step: int, is_proxy: bool) -> float:
        """The size of one row's loss."""
        ideal = self._metric.ideal
        if math.isinf(ideal):  # the user's own metric, of which only the spread over folds is known
            return standard_error(best) * math.sqrt(self._rows_seen[-1]) / 2
        # A perfect score on a few rows says nothing of the noise, so the best trial's final score counts too.
        scale = max(abs(best.reports[step] - ideal), abs(best.score - ideal))
        # A label is right or wrong, and two close models disagree on about half as many rows as they get wrong.
        return max(scale, math.sqrt(scale / 2) / _COARSE_NOISE) if self._metric.labels and not is_proxy else scale
