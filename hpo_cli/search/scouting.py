"""Where a timeout leaves room for few trials, the openings are first tried by scouts: trials on a sample of one fold,
at a high learning rate. The best are then promoted to all folds.

A scout is stored as pruned, since its score compares only with other scouts'."""

from dataclasses import replace

from hpo_cli.search.history import History
from hpo_cli.search.openings import first_new, starting_points
from hpo_cli.search.rate_floor import GOOD_RATE, rounded
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import SCOUT, Fidelity, Point, Proposal, TrialRecord
from hpo_cli.space.parameters import Range

_RATE = 0.15  # four times as quick as a good rate, and settings still rank much as they do there
_SLOW = 0.25  # of the timeout, for one trial at a good rate
_SHARE = 0.2  # of the timeout, for the scouts
_PROMOTED = 2
_FINAL_ROWS = 5  # times those of a sampled fold: the final fit is what predicts, so it gets most of the time
_SHRINKING = 0.85  # of the rows, at each step of the search for as many as there is time for


def scouting_for(terms: Terms, history: History) -> "Scouting | None":
    """Scouting for this search. None where it would use up a trial budget or a patience, or could not rank scouts."""
    budget = terms.budget
    rows = budget.workload.scout_rows
    is_free = budget.timeout is not None and not (budget.counts_trials or terms.patience or history.is_pareto)
    if rows is None or not is_free or history.space.is_mixed:
        return None
    kinds, others = starting_points(terms.guide, rows=rows)
    rate = terms.guide.floored_rate(kinds[0])
    return None if rate is None else Scouting(terms, rows, [*kinds, *others], *rate)


class Scouting:
    def __init__(self, terms: Terms, rows: int, starts: list[Point], rate_name: str, rates: Range) -> None:
        self._budget = terms.budget
        self._guide = terms.guide
        self._rows = rows
        self._starts = starts
        self._rate_name = rate_name
        self._rates = rates

    def propose(self, history: History, seconds_left: float) -> Proposal | None:
        """The next scout or promotion, if there is one."""
        scouts = history.of_track(SCOUT)
        ranked = sorted((scout for scout in scouts if scout.scores), key=history.loss_of)
        if self._goes_on(history, scouts, seconds_left):
            best = ranked[0].point if ranked else self._starts[0]
            openings = [*self._starts, *self._guide.neighbours(best, self._rows)]
            points = [Point(point.values | {self._rate_name: _RATE}, track=SCOUT) for point in openings]
            if scout := first_new(scouts, points):
                return replace(scout, stage="scout")
        return self._promotion(history, ranked, seconds_left)

    def _goes_on(self, history: History, scouts: list[TrialRecord], seconds_left: float) -> bool:
        budget = self._budget
        start = starting_points(self._guide)[0][0]
        is_slow = budget.seconds_at_rate_one(start, self._rate_name, history) / GOOD_RATE > budget.share(_SLOW)
        starts = (scout.started.timestamp() for scout in scouts if scout.started and scout.began_after(budget.started))
        spent = max((-budget.until(moment) for moment in starts), default=0)
        return is_slow and spent < budget.share(_SHARE) and seconds_left > 2 * budget.share(_SHARE)

    def _promotion(self, history: History, ranked: list[TrialRecord], seconds_left: float) -> Proposal | None:
        # An earlier run's promotion to a sample does not count, since this one may have the time for more rows.
        promoted = {
            trial.promoted_from
            for trial in history.trials()
            if trial.fidelity is None or trial.started is None or trial.began_after(self._budget.started)
        }
        scout = next((scout for scout in ranked[:_PROMOTED] if scout.number not in promoted), None)
        if scout is None:
            return None
        point, fidelity = self._affordable(scout, seconds_left)
        return Proposal(point, "promotion", opening=len(self._starts) - 1, scout=scout.number, fidelity=fidelity)

    def _affordable(self, scout: TrialRecord, seconds_left: float) -> tuple[Point, Fidelity | None]:
        """The scout's point on all rows, at the lowest useful rate that there is time for.

        Past the scouts' own rate, fewer rows lose less than fewer rounds would."""
        workload = self._budget.workload
        folds = len(workload.fold_rows)
        rows = workload.rows
        rows_of_folds = sum(workload.fold_rows)
        final_rows = workload.rows
        while True:
            point = self._guide.for_rows(Point(scout.params), self._rows, rows)
            seconds = self._budget.seconds_per_row(scout, point, rows) * (rows_of_folds + final_rows)
            rate = _RATE * seconds / max(seconds_left, 1e-3)
            if rate <= _RATE or rows == self._rows:
                break
            rows = max(self._rows, int(rounded(min(_SHRINKING * rows, rows_of_folds / folds))))
            rows_of_folds = folds * rows
            final_rows = min(workload.rows, _FINAL_ROWS * rows)
        values = point.values | {self._rate_name: self._rates.nearest(max(GOOD_RATE, rounded(rate)))}
        return Point(values), Fidelity(rows, final_rows) if rows_of_folds < sum(workload.fold_rows) else None
