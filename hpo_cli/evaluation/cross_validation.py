"""K-fold cross-validation with early stopping, as a stream of (step, score).

All folds share one number of rounds, chosen on their mean loss, so plain training for that many rounds gives the
same score. Folds grow on demand, which lets them be taken one at a time or all together with the same result.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean
from typing import cast

import numpy as np

from hpo_cli.arrays import Floats, Truth, with_odds
from hpo_cli.candidate import Candidate
from hpo_cli.config.names import Axis
from hpo_cli.data.folds import Fold
from hpo_cli.evaluation.corrections import factor_for_mape, factor_for_the_total, odds_for_the_shares
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.families.base import Learner
from hpo_cli.metrics import Scorer, Threshold, weights_of
from hpo_cli.problem import Problem
from hpo_cli.search.forecast import Forecast
from hpo_cli.transforms import Transforms, undone
from hpo_cli.transforms.scaling import Scaling

# Gains below this share of the loss do not keep a model training.
_LEAST_GAIN = 5e-4
_LEAST_GAIN_OF_FIRST = 2e-6  # on separable rows, the loss falls by a steady share for ever
_LEAST_GAIN_OF_AVERAGE = 4e-3  # an average nears its limit ever more slowly, and never turns back
_REPORT_EVERY = 3  # checkpoints; a report costs a score and a look at storage
_CURVE_POINTS = 16  # stored with every trial, for the report


@dataclass(frozen=True)
class Outcome:
    candidate: Candidate  # with its rounds
    score: float
    fold_scores: list[float]
    other_scores: dict[str, float | None]
    threshold: Threshold
    predictions: Floats  # fold after fold
    fit_seconds: float


def checkpoints(most_rounds: int) -> list[int]:
    """The rounds at which a model is scored. Loss changes slowly late in training, so they thin out."""
    rounds = [1]
    while rounds[-1] < most_rounds:
        last = rounds[-1]
        if last < 10:
            step = 1
        elif last < 20:
            step = 2
        else:
            step = max(4, last // 14)
        rounds.append(min(most_rounds, last + step))
    return rounds


def _stopping_loss(scorer: Scorer, on_the_metric: bool, truth: Truth, predictions: Floats) -> float:
    if on_the_metric and scorer.metric.rows is None:
        return scorer.sign * scorer.score(truth, predictions, scorer.threshold(truth, predictions))
    losses = scorer.row_losses(truth, predictions)
    return float(losses.sum() / len(losses) if truth.weight is None else losses @ truth.weight / truth.weight.sum())


def _loss_without_reweighting(scorer: Scorer, truth: Truth, probabilities: Floats) -> float:
    odds = np.array(odds_for_the_shares(truth, probabilities))
    return _stopping_loss(scorer, False, truth, with_odds(probabilities, odds))


def _scaling_of(candidate: Candidate) -> Scaling:
    return cast(Scaling, candidate.transforms.get("scaling", Scaling()))


class _FoldRun:
    def __init__(
        self, learner: Learner, transforms: Transforms, truth: Truth, loss: Callable[[Truth, Floats], float]
    ) -> None:
        self._learner = learner
        self._transforms = transforms
        self.truth = truth
        self.rounds = 0
        self.seconds = 0.0
        self.losses: dict[int, float] = {}
        self._loss = loss

    def predict(self, rounds: int) -> Floats:
        return undone(self._learner.predict(rounds), self._transforms)

    def loss_at(self, rounds: int) -> float:
        if rounds not in self.losses:
            started = time.perf_counter()
            self._learner.grow_to(rounds)
            self.losses[rounds] = self._loss(self.truth, self.predict(rounds))
            self.rounds = rounds
            self.seconds += time.perf_counter() - started
        return self.losses[rounds]


class CrossValidation:
    """One candidate's evaluation. `affordable` is asked before any growth, and training ends there if it refuses."""

    def __init__(
        self,
        candidate: Candidate,
        trainers: Trainers,
        folds: Sequence[Fold],
        problem: Problem,
        affordable: Callable[[Forecast], bool] = lambda _: True,
    ) -> None:
        family = family_named(candidate.family)
        self._undoes_reweighting = problem.choices.undoes_reweighting and family.reweights(candidate)
        if self._undoes_reweighting:  # a stored candidate's odds are fitted again, to the same values
            candidate = candidate.with_transforms(scaling=replace(_scaling_of(candidate), odds=()))
        self._candidate = candidate
        self._trainers = trainers
        self._table = trainers.table
        self._folds = folds
        self._problem = problem
        self._affordable = affordable
        self._stopping = family.stopping(candidate)
        if self._undoes_reweighting:
            self._stopping = replace(self._stopping, on_the_metric=False)
        self._checkpoints = checkpoints(self._stopping.most_rounds)
        self._reported = {rounds for rounds in self._checkpoints[::_REPORT_EVERY] if rounds >= 10}
        if self._stopping.averages:
            self._checkpoints = sorted({*self._checkpoints[::_REPORT_EVERY], self._stopping.most_rounds})
        self._runs: list[_FoldRun] = []
        self._start_seconds = self._learning_seconds = 0.0
        self._best_rounds = 1
        self._factor = 1.0
        self.cut_short = False

    def steps(self, axis: Axis) -> Iterator[tuple[int, float]]:
        """Trains, and yields the score so far: after each fold, or every few rounds of all folds."""
        for count, fold in enumerate(self._folds, 1):
            self._start(fold)
            if axis == "folds":
                list(self._grow())
                yield count, fmean(self._scores(self._problem.scorer))
        if axis == "rounds":
            for rounds in self._grow():
                if rounds in self._reported:
                    yield rounds, fmean(self._scores(self._problem.scorer))

    def finish(self) -> Outcome:
        """Trains whatever `steps` has not, and gives the result."""
        if not self._runs:
            list(self.steps("rounds"))
        scorer = self._problem.scorer
        candidate = replace(self._candidate, rounds=self._best_rounds)
        self._factor *= self._best_factor()
        scaling = _scaling_of(candidate)
        if self._factor != 1:
            candidate = candidate.with_transforms(scaling=replace(scaling, factor=scaling.factor * self._factor))
        if self._undoes_reweighting:
            candidate = candidate.with_transforms(scaling=replace(scaling, odds=self._odds(self._as_trained())))
        fold_scores = self._scores(scorer)
        threshold = self._threshold(self._predictions())
        as_labelled = scorer.held_at(threshold) if self._problem.outputs > 1 else scorer
        others = {name: fmean(self._scores(replace(as_labelled, name=name))) for name in self._problem.also_report}
        return Outcome(
            candidate=candidate,
            score=fmean(fold_scores),
            fold_scores=fold_scores,
            other_scores={name: score if math.isfinite(score) else None for name, score in others.items()},
            threshold=threshold,
            predictions=np.concatenate(self._predictions()),
            fit_seconds=self._forecast(self._best_rounds).fit_seconds,
        )

    def out_of_fold(self) -> Floats:
        """Trains, and gives only the predictions, fold after fold. It is used in place of `steps` and `finish`."""
        for fold in self._folds:
            self._start(fold)
        list(self._grow())
        return np.concatenate(self._predictions())

    def smooth_loss(self) -> float:
        """Gives the mean smooth loss of the folds that have been trained so far."""
        pairs = zip(self._runs, self._predictions(), strict=True)
        return fmean(_stopping_loss(self._problem.scorer, False, run.truth, p) for run, p in pairs)

    def first_fold_curve(self) -> list[tuple[int, float]]:
        """The metric by round on the one fold that every trial has trained, pruned or not."""
        run = self._runs[0]
        scorer = self._problem.scorer
        rounds = list(run.losses)
        shown = sorted({rounds[index] for index in np.linspace(0, len(rounds) - 1, _CURVE_POINTS).astype(int)})
        total = scorer.metric.total
        w = weights_of(run.truth)
        if scorer.metric.rows is not None:
            points = [(at, total(run.losses[at] * w.sum(), run.truth.y, w)) for at in shown]
        else:
            points = [(at, run.losses[at]) for at in shown if not self._stopping.on_the_metric]
        return [(at, float(f"{value:.5g}")) for at, value in points if math.isfinite(value)]

    def _start(self, fold: Fold) -> None:
        started = time.perf_counter()
        learner, transforms, self._learning_seconds = self._trainers.start(self._candidate, fold)
        # Not a method: a cycle back to this object would keep the folds' models alive until garbage is collected.
        loss = partial(_stopping_loss, self._problem.scorer, self._stopping.on_the_metric)
        if self._undoes_reweighting:
            loss = partial(_loss_without_reweighting, self._problem.scorer)
        self._runs.append(_FoldRun(learner, transforms, self._table.truth.take(fold.valid), loss))
        self._start_seconds += time.perf_counter() - started

    def _grow(self) -> Iterator[int]:
        """Early stopping on the mean loss of the folds started so far."""
        patience = self._stopping.patience
        averages = self._stopping.averages
        gain_share = _LEAST_GAIN_OF_AVERAGE if averages else _LEAST_GAIN
        least = last_gain = least_gain = math.inf
        gained_at = 0
        for rounds in self._checkpoints:
            needs_growth = rounds > 1 and self._runs[-1].rounds < rounds
            # Without early stopping the last round counts, so every fold must end where the first did.
            is_open = patience is not None or self._runs[0].rounds < rounds
            if needs_growth and is_open and not self._affordable(self._forecast(rounds)):
                self.cut_short = True
                if patience is None:
                    self._checkpoints = [at for at in self._checkpoints if at < rounds]
                return
            loss = sum(self._loss_at(run, rounds) for run in self._runs) / len(self._runs)
            if loss < least or patience is None or averages or rounds == 1:
                least = loss
                self._best_rounds = rounds
            if rounds == 1:
                least_gain = _LEAST_GAIN_OF_FIRST * abs(loss)
            if rounds == 1 or loss < last_gain - max(least_gain, gain_share * abs(last_gain)):
                last_gain = loss
                gained_at = rounds
            yield rounds
            if patience is not None and rounds - gained_at >= max(patience, gained_at // 7):
                return

    def _loss_at(self, run: _FoldRun, rounds: int) -> float:
        if self._stopping.most_rounds == 1 and self._runs[0].rounds and not run.rounds:
            # A model that is fitted in one go cannot be cut short, but the caller may give up between folds by raising.
            self._affordable(self._forecast(1))
        return run.loss_at(rounds)

    def _forecast(self, rounds: int) -> Forecast:
        started = list(zip(self._runs, self._folds, strict=False))
        per_row_round = sum(run.seconds for run in self._runs) / sum(run.rounds * len(f.train) for run, f in started)
        per_row_start = self._start_seconds / sum(len(fold.train) for _, fold in started)
        waiting_rows = sum(len(fold.train) for fold in self._folds[len(started) :])

        def seconds_to(target: int) -> float:
            behind = sum(max(0, target - run.rounds) * len(fold.train) for run, fold in started)
            return (behind + target * waiting_rows) * per_row_round + waiting_rows * per_row_start

        fitted_rows = min(len(self._table), self._candidate.most_rows or len(self._table))
        fit_seconds = fitted_rows * (rounds * per_row_round + per_row_start)
        # A fold's transforms may have been kept from an earlier trial, and the final fit must make its own.
        fit_seconds += max(0.0, self._learning_seconds - self._start_seconds / len(started))
        given = self._candidate.rounds
        whole = sum(len(fold.train) for fold in self._folds) * fit_seconds / fitted_rows + fit_seconds
        return Forecast(rounds, seconds_to(rounds), fit_seconds, None if given is None else seconds_to(given), whole)

    def _as_trained(self) -> list[Floats]:
        return [run.predict(self._best_rounds) for run in self._runs]

    def _predictions(self) -> list[Floats]:
        """Gives the predictions of each fold so far, with the corrections that the final model gets."""
        predictions = self._as_trained()
        if self._undoes_reweighting:
            odds = np.array(self._odds(predictions))
            return [with_odds(of_fold, odds) for of_fold in predictions]
        return predictions if self._factor == 1 else [of_fold * self._factor for of_fold in predictions]

    def _pooled(self, predictions: list[Floats]) -> tuple[Truth, Floats]:
        rows = np.concatenate([fold.valid for fold in self._folds[: len(predictions)]])
        return self._table.truth.take(rows), np.concatenate(predictions)

    def _odds(self, predictions: list[Floats]) -> tuple[float, ...]:
        return odds_for_the_shares(*self._pooled(predictions))

    def _best_factor(self) -> float:
        if self._problem.choices.aims_at_mape:
            return factor_for_mape(*self._pooled(self._predictions()))
        if self._problem.choices.keeps_totals:
            return factor_for_the_total(*self._pooled(self._predictions()))
        return 1.0

    def _threshold(self, predictions: list[Floats]) -> Threshold:
        return self._problem.scorer.threshold(*self._pooled(predictions))

    def _scores(self, scorer: Scorer) -> list[float]:
        predictions = self._predictions()
        threshold = self._threshold(predictions) if scorer.metric.labels else None
        return [scorer.score(run.truth, p, threshold) for run, p in zip(self._runs, predictions, strict=True)]
