"""The `sampler` and `pruner` sections. Options of Optuna's own classes keep Optuna's names."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from hpo_cli.config.fields import Count, Section, Whole, named, one_of, refusal

Axis = Literal["folds", "rounds"]
AxisField = Annotated[Axis, one_of(get_args(Axis))]
Scheme = Literal["steady", "classic"]
Chance = Annotated[float, Field(ge=0, le=1)]
Factor = Annotated[int, Field(strict=True, ge=2)]


class AutoSampler(Section):
    """Strong starting points, then TPE, at a learning rate that fits the time."""

    name: Literal["auto"] = "auto"


class TpeSampler(Section):
    name: Literal["tpe"]
    n_startup_trials: Whole = 10
    n_ei_candidates: Count = 24
    multivariate: bool = True
    group: bool = False
    constant_liar: bool = True

    @model_validator(mode="after")
    def _group_needs_multivariate(self) -> Self:
        if self.group and not self.multivariate:
            raise refusal("this needs multivariate: true.", "group")
        return self


class CmaesSampler(Section):
    name: Literal["cmaes"]
    n_startup_trials: Count = 1
    popsize: Annotated[int, Field(strict=True, ge=4)] | None = None
    # Optuna's default is false, with which a pruned study hardly ever fills a generation.
    consider_pruned_trials: bool = True
    use_separable_cma: bool = False
    with_margin: bool = False
    lr_adapt: bool = False

    @model_validator(mode="after")
    def _one_variant(self) -> Self:
        if self.use_separable_cma + self.with_margin + self.lr_adapt > 1:
            raise refusal("use_separable_cma, with_margin and lr_adapt exclude each other. Keep one.")
        return self


class RandomSampler(Section):
    name: Literal["random"]


class GridSampler(Section):
    name: Literal["grid"]


class GpSampler(Section):
    name: Literal["gp"]
    n_startup_trials: Count = 10
    deterministic_objective: bool = False


class EvolutionSampler(Section):
    name: Literal["evolution"]
    scheme: Annotated[Scheme, one_of(get_args(Scheme))] = Field(
        "steady", description="classic: whole generations, from a random start."
    )
    population: Annotated[int, Field(strict=True, ge=2, le=10_000)] | None = Field(
        None, description="Default: sized to the budget when the study is created."
    )
    generations: Count | None = Field(None, description="Ends the search. Default: as the budget allows.")
    crossover_rate: Chance = Field(0.5, description="The chance that two parents swap a gene.")
    mutation_rate: Chance | None = Field(None, description="The chance that a gene changes. Classic: 0.05.")
    tournament_size: Annotated[Count, Field(le=10_000)] = 2
    elitism: Whole | None = Field(None, description="How many of the best always survive. Classic: 0. Steady: all.")

    @model_validator(mode="after")
    def _elite_fits(self) -> Self:
        if self.elitism and self.population is None:
            raise refusal("this needs a population to be part of. Set that too.", "elitism")
        if self.elitism and self.population and self.elitism + (self.scheme == "classic") > self.population:
            raise refusal("this leaves no room for children. Lower it, or raise population.", "elitism")
        return self


class PairedPruner(Section):
    """Drops a trial once its folds so far lose clearly to the best trial's same folds."""

    name: Literal["paired"] = "paired"
    tolerance: Annotated[float, Field(ge=0)] = 1.0


class HalvingPruner(Section):
    by: AxisField | None = None
    min_resource: Count | None = None
    reduction_factor: Factor | None = None
    bootstrap_count: Whole = 0


class AshaPruner(HalvingPruner):
    name: Literal["asha"]
    min_early_stopping_rate: Whole = 0


class HyperbandPruner(HalvingPruner):
    name: Literal["hyperband"]
    max_resource: Count | None = None


class WaitingPruner(Section):
    by: AxisField | None = None
    n_warmup_steps: Whole | None = None
    interval_steps: Count = 1


class MedianPruner(WaitingPruner):
    name: Literal["median"]
    n_startup_trials: Whole = 5
    n_min_trials: Count = 1


class ThresholdPruner(WaitingPruner):
    name: Literal["threshold"]
    lower: float | None = None
    upper: float | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.lower is None and self.upper is None:
            raise refusal("a bound is needed, as in {name: threshold, upper: 0.5}.")
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise refusal("this must be below upper.", "lower")
        return self


class NoPruner(Section):
    name: Literal["none"]


AnySampler = AutoSampler | TpeSampler | CmaesSampler | RandomSampler | GridSampler | GpSampler | EvolutionSampler
AnyPruner = PairedPruner | AshaPruner | HyperbandPruner | MedianPruner | ThresholdPruner | NoPruner
SamplerName = Literal["auto", "tpe", "cmaes", "random", "grid", "gp", "evolution"]
PrunerName = Literal["paired", "asha", "hyperband", "median", "threshold", "none"]

Sampler = Annotated[
    AnySampler, Field(discriminator="name"), named(get_args(SamplerName), {"cma": "cmaes"}, SamplerName | AnySampler)
]
Pruner = Annotated[
    AnyPruner,
    Field(discriminator="name"),
    named(get_args(PrunerName), {"successive_halving": "asha", "false": "none"}, PrunerName | AnyPruner),
]
