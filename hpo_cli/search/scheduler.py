"""The one owner of the search's policy: which trial is next, with what values, and whether it goes on."""

from functools import partial

from hpo_cli.search.history import History
from hpo_cli.search.openings import borrowed_opening, next_change, next_opening
from hpo_cli.search.pruners import Leniency, make_pruner
from hpo_cli.search.rate_floor import affordable, slower_best
from hpo_cli.search.samplers.base import NoTrial, Sampler
from hpo_cli.search.scouting import scouting_for
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import Point, Proposal, TrialRecord
from hpo_cli.search.turns import next_track
from hpo_cli.space.joint import MODEL

# A model of another kind adds much to an ensemble, even if it trails by this share.
_KIND_MARGIN = 0.05
# A companion is nearer to the plain model. Where a trial takes a large share of the timeout, it must keep level.
_COMPANION_MARGIN = 0.02
_SLOW_SHARE = 0.08
_SHORT_OF_TIME = 0.25


def untried_families(history: History, terms: Terms) -> list[str]:
    tried = {history.family_of(trial) for trial in history.trials()}
    return [family for family in terms.guide.families() if family not in tried]


class Scheduler:
    """Decides on trials. It keeps no state, so any worker gives the same answer for the same history."""

    def __init__(self, terms: Terms, sampler: Sampler) -> None:
        self.terms = terms
        self.sampler = sampler

    def propose(self, history: History, seconds_left: float) -> Proposal | NoTrial:
        """The next trial's track, its fidelity, and any values that are not left to the sampler."""
        terms = self.terms
        if self.sampler.is_exhausted(history):
            return NoTrial.LEFT
        scouting = scouting_for(terms, history) if self.sampler.follows_scouts else None
        if scouting and (proposal := scouting.propose(history, seconds_left)):
            return proposal
        if self.sampler.follows_openings and (proposal := slower_best(history, terms, seconds_left)):
            return proposal
        track = next_track(history, terms.guide)
        return self._on_plain_track(history) if track is None else self._on_companion(history, track)

    def _on_plain_track(self, history: History) -> Proposal | NoTrial:
        sampler = self.sampler
        if sampler.follows_openings and (opening := next_opening(history, self.terms.guide, sampler.columns)):
            return opening
        point = sampler.suggest(history, partial(self._affordable, history))
        if isinstance(point, NoTrial):
            return point
        # There must be a model to fall back on before a slow family takes the time.
        lacks_a_model = history.space.is_mixed and not point.values and not history.ranked
        if lacks_a_model and (untried := untried_families(history, self.terms)):
            return Proposal(Point({MODEL: untried[0]}))
        return Proposal(point)

    def _on_companion(self, history: History, track: str) -> Proposal:
        guide = self.terms.guide
        opening = borrowed_opening(history, guide, track)
        if opening is None and self.sampler.follows_openings:
            opening = next_change(history, guide, track)
        return opening or Proposal(Point({}, track=track))

    def drawn(self, history: History, trial: TrialRecord) -> TrialRecord:
        """A copy of the trial with all its values and columns."""
        drawn = self.sampler.draw(history, trial)
        # Other openings keep the rate of the trial that they change, so that the change is judged fairly.
        if not trial.params and (trial.preset is None or trial.stage == "first"):
            drawn.params.update(self._affordable(history, drawn.point).values)
        return drawn

    def _affordable(self, history: History, point: Point) -> Point:
        return affordable(point, history, self.terms) if self.sampler.follows_openings else point

    def prunes(self, history: History, trial: TrialRecord) -> bool:
        """Whether a running trial should end, after its latest report."""
        return make_pruner(self.terms).prunes(history, trial, partial(self._leniency, history, trial))

    def _leniency(self, history: History, trial: TrialRecord, best: TrialRecord) -> Leniency:
        """How much further than noise allows a trial may trail the best one, for what it could add to an ensemble."""
        budget = self.terms.budget
        if history.family_of(trial) != history.family_of(best):
            return Leniency(extra=_KIND_MARGIN)
        if trial.track != best.track:
            is_short_of_time = budget.follows_the_clock and (best.seconds or 0) > budget.share(_SLOW_SHARE)
            return Leniency(factor=_SHORT_OF_TIME) if is_short_of_time else Leniency(extra=_COMPANION_MARGIN)
        return Leniency(least=_KIND_MARGIN if trial.stage == "first" and trial.track is None else 0.0)
