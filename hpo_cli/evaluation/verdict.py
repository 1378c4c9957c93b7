"""The score to expect on new rows, and whether tuning beat the defaults by more than noise."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hpo_cli.arrays import Floats, Truth
from hpo_cli.data.findings import Alternative, Finding
from hpo_cli.data.folds import Scheme
from hpo_cli.data.table import Table
from hpo_cli.evaluation.combining import Combiner
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.metrics import Decision, Scorer, Thresholds, weights_of

Interval = tuple[float, float]
IsLate = Callable[[], bool]
Method = Literal["bbc-cv", "test", "holdout", "none"]
# Intervals come from the resamples' deviation, which 80 give within about 8%. On a test file they cost far less.
_RESAMPLES = 80
_TEST_RESAMPLES = 300
_LEAST_RESAMPLES = 16  # however late it is
_RESAMPLED_ROWS = 1_500_000  # in all; a large file gets fewer resamples, and its intervals are narrow anyway
_LEAST_BLOCKS = 4  # fewer show nothing of their spread
_PERIODS = 5  # as many as there are folds by default, so each is as long as what a fold scores
_NEW_ROWS = {
    "group": "rows from new groups",
    "time": "rows later in time",
    "group and time": "rows from new groups, later in time",
    "fold": "rows held out as your folds are",
}
_SAMPLE_ROWS = 20_000  # for finding the best constant


@dataclass(frozen=True)
class ExpectedCost:
    """The cost per row of acting on the rows above the threshold, on everyone, and on no one."""

    threshold: float
    model: float
    interval: Interval
    everyone: float
    no_one: float

    @property
    def sentence(self) -> str:
        low, high = map(figure, self.interval)
        return (
            f"Acting above a probability of {self.threshold:.3g} costs {figure(self.model)} per row (95%: {low} to "
            f"{high}), against {figure(self.everyone)} for acting on everyone and {figure(self.no_one)} on no one."
        )


@dataclass(frozen=True)
class Coverage:
    """The share of the targets at or below a quantile's prediction."""

    aim: float
    of_rows: float
    of_weight: float | None

    @property
    def sentence(self) -> str:
        weighted = "" if self.of_weight is None else f" ({self.of_weight:.0%} by weight)"
        return f"The prediction covers {self.of_rows:.0%} of unseen rows{weighted}, and aims at {100 * self.aim:g}%."


@dataclass(frozen=True)
class Verdict:
    """The score to expect on new rows, beside that of untuned LightGBM and of a constant.

    Intervals are at 95%. A positive gain means that tuning helped. What could not be measured is None."""

    metric: str
    method: Method
    new_rows: str
    tuned: float | None = None
    tuned_interval: Interval | None = None
    untuned: float | None = None
    gain: float | None = None
    gain_interval: Interval | None = None
    gain_over: Literal["untuned", "constant"] = "untuned"  # whichever of the two is better
    constant: float | None = None  # the score of the best prediction that looks at no column
    beats_constant: bool | None = None  # by more than noise
    alternatives: tuple[Alternative, ...] = ()
    cost: ExpectedCost | None = None
    coverage: Coverage | None = None

    @property
    def finding(self) -> Finding | None:
        if self.beats_constant is not False or self.constant is None:
            return None
        score = f"{self.metric} {figure(self.constant)}"
        has_more = any(other.interval for other in self.alternatives)  # for rows on which it may well be better
        where = f" on {self.new_rows}" if has_more else ""
        return Finding(
            "baseline", (), f"The model is no better than a constant prediction{where} ({score}), beyond noise."
        )

    @property
    def sentence(self) -> str:
        parts = [
            self._expectation,
            *(more.sentence for more in (self.cost, self.coverage) if more),
            *(alternative.text for alternative in self.alternatives),
        ]
        if self.finding is not None:
            parts.insert(0, self.finding.text)
        elif self.constant is not None and self.gain_over != "constant":
            parts.insert(1, f"A constant prediction scores {figure(self.constant)}.")
        return " ".join(parts)

    @property
    def _expectation(self) -> str:
        if self.method == "none":
            return (
                f"The columns were chosen on every row, so nothing says what {self.metric} to expect on new ones. "
                "Give data.test, or start a study with cv.holdout."
            )
        if self.tuned is None or self.tuned_interval is None:
            return f"There are too few independent rows to say what {self.metric} to expect on {self.new_rows}."
        low, high = self.tuned_interval
        expect = f"On {self.new_rows}, expect {self.metric} {figure(self.tuned)} (95%: {figure(low)} to {figure(high)})"
        if self.untuned is None or self.gain is None or self.gain_interval is None:
            return f"{expect}; there was no time to score untuned LightGBM, so no gain is claimed."
        if self.beats_constant is False:  # a gain over a model that is worse than nothing is no news
            return f"{expect}, and {figure(self.untuned)} from untuned LightGBM."
        low, high = self.gain_interval
        span = f"(95%: {figure(low, 2)} to {figure(high, 2)})"
        if low > 0:
            finding = f"the gain of {figure(self.gain, 2)} {span} is more than noise"
        elif high < 0:
            finding = f"tuning did worse, with a gain of {figure(self.gain, 2)} {span}"
        else:
            finding = f"the difference cannot be told from noise, at a gain of {figure(self.gain, 2)} {span}"
        untuned = f"{figure(self.untuned)} for untuned LightGBM"
        if self.gain_over == "constant" and self.constant is not None:
            worse = f"Untuned LightGBM scores {figure(self.untuned)}, which is worse than the constant."
            return f"{expect} against {figure(self.constant)} for a constant: {finding}. {worse}"
        return f"{expect} against {untuned}: {finding}."


def new_rows_of(scheme: Scheme) -> str:
    return _NEW_ROWS.get(scheme, "new rows like these")


def figure(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:,.{digits}g}"


def alternative_of(name: str, where: str, verdict: Verdict, scorer: Scorer, shift: float = 0.0) -> Alternative | None:
    """Turns a verdict on other rows, moved by `shift`, into a figure to show beside the main verdict.

    `where` begins its sentence."""
    if verdict.tuned is None or verdict.tuned_interval is None:
        return None
    score, low, high = np.clip(
        np.array([verdict.tuned, *verdict.tuned_interval]) + shift, *scorer.metric.bounds
    ).tolist()
    return Alternative(
        name, score, f"{where}, expect {figure(score)} (95%: {figure(low)} to {figure(high)}).", (low, high)
    )


def expected_cost(verdict: Verdict, decision: Decision, truth: Truth) -> ExpectedCost | None:
    """Gives the expected cost per row from a verdict whose metric is the cost, or None if it cannot be told."""
    costs = decision.costs
    share = float(np.average(truth.y, weights=truth.weight))
    if costs is None or decision.cut is None or verdict.tuned is None or verdict.tuned_interval is None:
        return None
    always = (1 - share) * costs.false_positive, share * costs.false_negative
    return ExpectedCost(decision.cut, verdict.tuned, verdict.tuned_interval, *always)


def coverage_of(scorer: Scorer, truth: Truth, predictions: Floats) -> Coverage | None:
    if scorer.loss.name != "quantile" or scorer.loss.alpha is None:
        return None
    is_covered = truth.y <= predictions
    by_weight = None if truth.weight is None else float(np.average(is_covered, weights=truth.weight))
    return Coverage(scorer.loss.alpha, float(is_covered.mean()), by_weight)


def best_constant(table: Table, scorer: Scorer) -> Floats:
    """The best prediction that looks at no column: the classes' shares, or a number, which under exposure is a rate."""
    classes = len(table.schema.target.classes)
    if classes:
        shares = np.bincount(table.truth.y.astype(np.int64), weights_of(table.truth), classes)
        shares = shares / shares.sum()
        cut = scorer.decision.cut
        if cut is None or scorer.metric.labels is None:
            return np.asarray(shares[1] if classes == 2 else shares)
        # The cut is the model's. A constant is free to name whichever class does better.
        sides = (float(shares[1]), cut, float(np.nextafter(cut, 1)))
        return np.asarray(
            min(sides, key=lambda side: scorer.sign * scorer.score(table.truth, np.full(len(table), side)))
        )
    if table.truth.query is not None:
        return np.zeros(())
    exposure = np.ones(len(table)) if table.exposure is None else table.exposure
    mean = weights_of(table.truth) @ table.truth.y / (weights_of(table.truth) @ exposure)
    rows = np.random.default_rng(0).permutation(len(table))[:_SAMPLE_ROWS]
    truth = table.truth.take(rows)
    exposure = exposure[rows]

    def loss(rate: float) -> float:
        return float(np.nan_to_num(scorer.sign * scorer.score(truth, rate * exposure), nan=np.inf))

    if scorer.name in ("rmse", "r2", "poisson_deviance"):
        return np.asarray(mean)
    # Any other metric, the user's own too, has its best near one of the quantiles.
    options = np.unique(np.quantile(truth.y / exposure, np.linspace(0, 1, 21), method="nearest"))
    at = int(np.argmin([loss(rate) for rate in options]))
    nearby = np.linspace(options[max(0, at - 1)], options[min(at + 1, len(options) - 1)], 21)
    return np.asarray(min([float(mean), float(options[at]), *nearby.tolist()], key=loss))


def predictions_of(constant: Floats, table: Table) -> Floats:
    repeated = np.broadcast_to(constant, (len(table), *constant.shape))
    return repeated if table.exposure is None else repeated * table.exposure


def verdict_from_folds(
    combiner: Combiner,
    allowed: Callable[[set[int]], bool],
    constant: Floats,
    untuned: Floats | None,
    scheme: Scheme,
    is_late: IsLate | None = None,
    judge: Scorer | None = None,
) -> Verdict:
    """Gives the verdict from out-of-fold predictions, corrected for the luck of the choice.

    This is BBC-CV (Tsamardinos, Greasidou and Borboudakis, 2018): make the choice again on each resample of the
    out-of-fold predictions, and score it on the rows that the resample left out. Once `is_late` is true, fewer
    resamples are drawn, and the interval widens to match. A `judge` scores the choice by another metric than that by
    which it is made."""
    scorer = judge or combiner.scorer
    truth = combiner.evidence.truth
    yardsticks = [constant] if untuned is None else [constant, untuned]
    as_chosen = combiner.blend(combiner.choose(np.ones(combiner.block_count), allowed))
    in_hindsight = [scorer.prepare(truth, p, scorer.threshold(truth, p)) for p in (as_chosen, *yardsticks)]
    scores = []
    for counts in _resamples(combiner.block_count, _RESAMPLES, is_late):
        inside = combiner.row_weights(counts)
        outside = combiner.row_weights((counts == 0).astype(np.float64))
        contenders = [combiner.blend(combiner.choose(counts, allowed)), *yardsticks]
        blind = [scorer.prepare(truth, p, scorer.threshold(Truth(truth.y, inside), p)) for p in contenders]
        scores.append([[score(outside) for score in side] for side in (blind, in_hindsight)])
    pairs = np.array(scores)
    pairs = pairs[np.isfinite(pairs).all(axis=(1, 2))]
    verdict = Verdict(scorer.name, "bbc-cv", new_rows_of(scheme))
    if len(pairs) < _LEAST_RESAMPLES // 2:
        return verdict
    # Luck is what hindsight gains on the same rows, so the chance of which rows were drawn cancels out.
    samples = pairs[:, 0]
    lucks = (pairs[:, 0] - pairs[:, 1]).mean(axis=0)
    centres = np.array([score(weights_of(truth)) for score in in_hindsight]) + lucks
    # Early stopping and pruning chose on these rows too, and cannot be repeated. On noise, they add about half as
    # much luck again as the final choice does.
    luck = max(0.0, scorer.sign * lucks[0])
    centres[0] = np.clip(centres[0] + scorer.sign * luck / 2, *scorer.metric.bounds)
    verdict = _with_figures(verdict, scorer, centres, samples, combiner.evidence, True, doubt=float(luck / 2))
    return _for_the_next_period(verdict, scorer, combiner.evidence, as_chosen) if "time" in scheme else verdict


def _for_the_next_period(verdict: Verdict, scorer: Scorer, evidence: Evidence, predictions: Floats) -> Verdict:
    """Widens the verdict's interval to hold the score of the next period.

    Where things drift, the next period differs from the mean of past ones as those differ from one another."""
    if verdict.tuned is None or verdict.tuned_interval is None:
        return verdict
    score = scorer.prepare(evidence.truth, predictions, scorer.threshold(evidence.truth, predictions))
    periods = evidence.blocks * _PERIODS // (int(evidence.blocks.max()) + 1)
    scores = np.array([score(weights_of(evidence.truth) * (periods == period)) for period in np.unique(periods)])
    scores = scores[np.isfinite(scores)]
    if len(scores) < _LEAST_BLOCKS - 1:
        return verdict
    errors = _students_t(len(scores) - 1) * math.sqrt(1 + 1 / len(scores))
    if scorer.metric.bounds == (0, math.inf) and scores.min() > 0:  # a loss grows by factors
        reach = math.exp(errors * np.log(scores).std(ddof=1))
        low = verdict.tuned / reach
        high = verdict.tuned * reach
    else:
        reach = errors * float(scores.std(ddof=1))
        low, high = np.clip([verdict.tuned - reach, verdict.tuned + reach], *scorer.metric.bounds).tolist()
    return replace(verdict, tuned_interval=(min(low, verdict.tuned_interval[0]), max(high, verdict.tuned_interval[1])))


def verdict_from_test(
    verdict: Verdict,
    scorer: Scorer,
    evidence: Evidence,
    contenders: Sequence[tuple[Floats, Thresholds]],
    is_late: IsLate | None,
    or_constant: bool = False,
) -> Verdict:
    """Fills in a verdict's figures from predictions of test rows.

    `contenders` are predictions with their thresholds: the tuned model's, the constant's, and any untuned model's. The
    gain is over the last of them or, with `or_constant`, over the constant if that is better."""
    prepared = [scorer.prepare(evidence.truth, predictions, threshold) for predictions, threshold in contenders]
    weights = weights_of(evidence.truth)
    block_count = int(evidence.blocks.max()) + 1
    count = int(np.clip(_RESAMPLED_ROWS // len(weights), 2 * _LEAST_RESAMPLES, _TEST_RESAMPLES))
    resampled = (weights * counts[evidence.blocks] for counts in _resamples(block_count, count, is_late))
    samples = np.array([[score(drawn) for score in prepared] for drawn in resampled])
    samples = samples[np.isfinite(samples).all(axis=1)]
    if len(samples) < _LEAST_RESAMPLES // 2:
        return verdict
    centres = np.array([score(weights) for score in prepared])
    return _with_figures(verdict, scorer, centres, samples, evidence, or_constant)


def _resamples(blocks: int, count: int, is_late: IsLate | None) -> Iterator[Floats]:
    rng = np.random.default_rng(0)
    for done in range(count):
        if done >= _LEAST_RESAMPLES and is_late is not None and is_late():
            return
        yield np.bincount(rng.integers(blocks, size=blocks), minlength=blocks).astype(np.float64)


def _with_figures(
    verdict: Verdict,
    scorer: Scorer,
    centres: Floats,
    samples: Floats,
    evidence: Evidence,
    or_constant: bool,
    doubt: float = 0.0,
) -> Verdict:
    blocks = int(evidence.blocks.max()) + 1
    if blocks < _LEAST_BLOCKS:
        return verdict
    quantile = _students_t(min(blocks, len(samples)) - 1)

    def around(centre: float, draws: Floats, bounds: Interval = (-math.inf, math.inf)) -> Interval:
        reach = doubt + max(quantile * float(draws.std(ddof=1)), _least_reach(scorer, evidence))
        if bounds == (0, math.inf) and centre > reach:  # a sample more often lacks the rare large loss than has it
            return centre - reach, centre * math.exp(reach / centre)
        return max(bounds[0], centre - reach), min(bounds[1], centre + reach)

    tuned = float(centres[0])
    verdict = replace(verdict, tuned=tuned, tuned_interval=around(tuned, samples[:, 0], scorer.metric.bounds))
    lead = around(scorer.sign * float(centres[1] - tuned), samples[:, 1] - samples[:, 0])
    verdict = replace(verdict, constant=float(centres[1]), beats_constant=lead[0] > 0)
    if len(centres) == 2:
        return verdict
    rival = 1 if or_constant and scorer.sign * (centres[1] - centres[2]) < 0 else 2
    gain = scorer.sign * float(centres[rival] - tuned) + 0.0
    return replace(
        verdict,
        untuned=float(centres[2]),
        gain=gain,
        gain_interval=around(gain, samples[:, rival] - samples[:, 0]),
        gain_over="constant" if rival == 1 else "untuned",
    )


def _students_t(freedom: int) -> float:
    """Gives the 97.5% quantile of Student's t.

    It uses a series in the degrees of freedom, which spares the end of a run SciPy's import."""
    return 1.96 + 2.373 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3 + 1.590 / freedom**4


def _least_reach(scorer: Scorer, evidence: Evidence) -> float:
    """Gives the least half-width of an interval, by the rule of three.

    No resample of flawless rows shows a flaw, however few the rows are."""
    if scorer.metric.ranks is None and scorer.metric.labels is None:
        return 0.0
    if scorer.name == "cost" and scorer.decision.costs is not None:
        return float(3 * max(vars(scorer.decision.costs).values()) / len(evidence.truth.y))
    by_class = np.unique(evidence.truth.y, return_counts=True)[1]
    return float(3 / (by_class.sum() if scorer.name == "accuracy" else by_class.min() * (len(by_class) - 1 or 1)))


def gain_over_one(combiner: Combiner, allowed: Callable[[set[int]], bool], plain: Sequence[int]) -> float | None:
    """Gives the ensemble's mean gain over the best of the `plain` trials.

    Both are chosen on a resample, and scored on the rest."""
    gains = []
    for counts in _resamples(combiner.block_count, _LEAST_RESAMPLES, None):
        inside = combiner.row_weights(counts)
        outside = combiner.row_weights((counts == 0).astype(np.float64))
        alone = min(plain, key=lambda number: combiner.metric_loss((number,), inside))
        gains.append(
            combiner.metric_loss((alone,), outside) - combiner.metric_loss(combiner.choose(counts, allowed), outside)
        )
    finite = [gain for gain in gains if math.isfinite(gain)]
    return float(np.mean(finite)) if finite else None
