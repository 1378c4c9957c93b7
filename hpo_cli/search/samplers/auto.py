"""The default sampler, as hpo's own search uses it."""

from collections.abc import Mapping, Sequence
from itertools import islice

from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial

from hpo_cli.search.history import History
from hpo_cli.search.ranking import remembered
from hpo_cli.search.samplers.auto_sampler import AutoSampler
from hpo_cli.search.samplers.base import Sampler
from hpo_cli.search.samplers.evidence import by_position
from hpo_cli.search.samplers.from_optuna import by_family
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.parameters import Space

_TPE_STARTUP_TRIALS = 8  # fewer than Optuna's 10, since the openings are no random points
_MOST_COUNTED = 10_000  # points. A space with more is taken never to run out


class _OnDeclaredSpace(AutoSampler):
    def __init__(self, seed: int, space: Space) -> None:
        super().__init__(seed)
        self._declared = by_position(space)

    def _space(self, ended: Sequence[FrozenTrial], asked: Mapping[str, BaseDistribution]) -> Space:
        return self._declared


class Auto(Sampler):
    """A Gaussian process, after all that the scheduler has to offer.

    Where hpo sets the learning rate, it is TPE. There the process goes to slow trials, for no better a model."""

    follows_scouts = True
    follows_openings = True

    @classmethod
    def check(cls, space: JointSpace, trials: int | None, selects_columns: bool, notices: list[str]) -> int | None:
        if space.is_open or not space.flat.is_finite:
            return None
        size = sum(1 for _ in islice(space.flat.grid(), _MOST_COUNTED + 1))
        return size if size <= _MOST_COUNTED else None

    def optuna_sampler(self, seed: int, space: JointSpace) -> BaseSampler:
        if self.terms.guide.sets_rates:
            return TPESampler(seed=seed, n_startup_trials=_TPE_STARTUP_TRIALS, **by_family(space))
        # It seeds each trial by itself, since the first ones are spread out together.
        return AutoSampler(self.terms.seed) if space.is_open else _OnDeclaredSpace(self.terms.seed, space.flat)

    def shown_to_optuna(self, history: History, trials: list[FrozenTrial], track: str | None) -> list[FrozenTrial]:
        if self.terms.guide.sets_rates:
            return [trials[number] for number in remembered(history, len(trials), track)]
        # Trials that Optuna itself added were scored in some other way.
        return [trial for trial in trials if not trial.values or TrialRecord(trial).seconds is not None]

    def draw(self, history: History, trial: TrialRecord) -> TrialRecord:
        """An open space's values are stored only when the trial ends, so the trials after it go by its plan."""
        drawn = super().draw(history, trial)
        if history.space.is_open and not trial.preset:
            mirror = history.mirror(drawn)
            evidence = self.evidence(history, mirror.trials, None)
            with mirror.seen_through(lambda _: evidence):
                drawn.plan = AutoSampler(self.terms.seed).plan(mirror.study(), drawn.stored)
        return drawn
