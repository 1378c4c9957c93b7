"""What every sampler is. By itself, the base class samples at random.

A sampler is pure. Each draw is seeded from the study's seed and the trial's number, and depends only on the history
that it is given. So a resumed study equals an uninterrupted one, and no two workers draw alike."""

from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np
import optuna
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from hpo_cli.config.names import Options
from hpo_cli.search.history import History
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import Point, TrialRecord
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.masks import Mask
from hpo_cli.space.parameters import Parameter, Range

_EXAMPLE_MASKS = 8  # the best trials, whose columns a drawn mask leans towards


class NoTrial(Enum):
    YET = "it depends on trials that are running"
    LEFT = "this worker is done"


class Sampler:
    """Suggests values, and chooses among `columns` if the columns are searched."""

    may_repeat = False  # whether it suggests points again on purpose. They then take their earlier score
    # What the scheduler may put before its draws: scouts; and starting points, single changes and the rate's floor.
    follows_scouts = False
    follows_openings = False

    def __init__(self, terms: Terms, columns: Columns | None = None) -> None:
        self.terms = terms
        self.columns = columns

    @classmethod
    def check(cls, space: JointSpace, trials: int | None, selects_columns: bool, notices: list[str]) -> int | None:
        """Refuses a space that it cannot search. Gives the number of points, if it visits each once."""
        return None

    @classmethod
    def screens_columns(cls, options: Options) -> bool:
        """Whether masks start from a first look at which columns matter."""
        return True

    @classmethod
    def population(cls, terms: Terms) -> int | None:
        """The trials in a generation of a new study, if it evolves."""
        return None

    def generation_start(self, number: int, whole: History) -> int:
        """A sampler that learns by whole generations sees all trials before this one's, whatever the lag."""
        return 0

    def is_exhausted(self, history: History) -> bool:
        return False

    def suggest(self, history: History, affordable: Callable[[Point], Point]) -> Point | NoTrial:
        """The values and columns that it chooses as a whole. `draw` fills in the rest."""
        return Point({})

    def optuna_sampler(self, seed: int, space: JointSpace) -> BaseSampler:
        """What draws the values that a point leaves open."""
        return optuna.samplers.RandomSampler(seed=seed)

    def shown_to_optuna(self, history: History, trials: list[FrozenTrial], track: str | None) -> list[FrozenTrial]:
        """What that sampler is to learn from, of the history's trials and the running one."""
        return trials

    def evidence(self, history: History, trials: list[FrozenTrial], track: str | None) -> list[FrozenTrial]:
        """The same values give another score on another track, so each learns only from its own."""
        return [trial for trial in self.shown_to_optuna(history, trials, track) if TrialRecord(trial).track == track]

    def seed_of(self, trial: TrialRecord) -> int:
        return int(np.random.SeedSequence([self.terms.seed, trial.number]).generate_state(1)[0])

    def draw(self, history: History, trial: TrialRecord) -> TrialRecord:
        """A copy of the running trial with all its values and columns, among them any that it has."""
        trial = trial.copy()
        space = history.space_of(trial.track)
        if space.is_open:  # its code draws, as it runs
            return trial
        seed = self.seed_of(trial)
        if self.columns is not None and trial.mask is None:
            trial.mask = self.columns.above(0) if trial.is_enqueued else self.draw_mask(history, self.columns, seed)
        mirror = history.mirror(trial)
        evidence = self.evidence(history, mirror.trials, trial.track)
        with mirror.seen_through(lambda _: evidence):
            live = optuna.Trial(mirror.study(self.optuna_sampler(seed, space)), trial.number)
            values = space.flat.draw(lambda parameter: _suggest(live, parameter))
        drawn = mirror.trials[trial.number]
        drawn.params = {name: values[name] for name in drawn.params}
        drawn.system_attrs = without_notes(drawn.system_attrs)
        return TrialRecord(drawn)

    def draw_mask(self, history: History, columns: Columns, seed: int) -> Mask:
        """The columns, which are drawn apart from the values: as parameters, hundreds would swamp a sampler."""
        best = history.front if history.is_pareto else history.ranked
        return columns.drawn(np.random.default_rng(seed), [trial.mask for trial in best[:_EXAMPLE_MASKS] if trial.mask])


def without_notes(attributes: dict[str, Any]) -> dict[str, Any]:
    """The attributes without some samplers' notes to themselves, which would only repeat the values."""
    return {key: note for key, note in attributes.items() if not key.startswith(("tpe:", "gp:"))}


def _suggest(trial: optuna.Trial, parameter: Parameter) -> Any:
    name = parameter.name
    domain = parameter.domain
    if not isinstance(domain, Range):
        return trial.suggest_categorical(name, domain.choices)
    if domain.integer:
        return trial.suggest_int(name, domain.low, domain.high, step=domain.step or 1, log=domain.log)
    value = trial.suggest_float(name, domain.low, domain.high, step=domain.step, log=domain.log)
    return value if domain.step is None else domain.nearest(value)  # 0.3, not 0.30000000000000004
