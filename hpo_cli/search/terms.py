"""All that a search is told."""

from dataclasses import dataclass, field

from hpo_cli.config.names import EvolutionOptions, Options
from hpo_cli.search.budget import Budget
from hpo_cli.search.guide import Guide


@dataclass(frozen=True)
class Terms:
    sampler: Options
    pruner: Options
    seed: int = 0
    budget: Budget = field(default_factory=Budget)
    guide: Guide = field(default_factory=Guide)
    patience: int | None = None
    grid_size: int | None = None  # the points of the space, if each is visited once
    population: int | None = None  # the trials in a generation, if the study evolves

    @property
    def generations(self) -> int | None:
        return self.sampler.generations if isinstance(self.sampler, EvolutionOptions) else None

    @property
    def trials_of_all_generations(self) -> int | None:
        return self.generations and self.generations * (self.population or 0)

    @property
    def most_trials(self) -> int | None:
        return min(filter(None, (self.budget.trials, self.grid_size, self.trials_of_all_generations)), default=None)
