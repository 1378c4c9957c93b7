"""The names that a config may give for a sampler, a pruner, a family or an objective: their options, and the class
behind each.

Classes are named as text, so that reading a config imports no library. Optuna's options keep Optuna's names."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PlainValidator, SerializeAsAny, create_model, model_validator

from hpo_cli.config.fields import Count, Section, Whole, literal, one_of, refusal, with_its_name

Axis = Literal["folds", "rounds"]
AxisField = Annotated[Axis, one_of(get_args(Axis))]
Scheme = Literal["steady", "classic"]
Chance = Annotated[float, Field(ge=0, le=1)]
Factor = Annotated[int, Field(strict=True, ge=2)]


class Options(Section):
    name: str


class TpeOptions(Options):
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


class CmaesOptions(Options):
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


class GpOptions(Options):
    n_startup_trials: Count = 10
    deterministic_objective: bool = False


class EvolutionOptions(Options):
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


class PairedOptions(Options):
    """Drops a trial once its folds so far lose clearly to the best trial's same folds."""

    tolerance: Annotated[float, Field(ge=0)] = 1.0


class HalvingOptions(Options):
    by: AxisField | None = None
    min_resource: Count | None = None
    reduction_factor: Factor | None = None
    bootstrap_count: Whole = 0


class AshaOptions(HalvingOptions):
    min_early_stopping_rate: Whole = 0


class HyperbandOptions(HalvingOptions):
    max_resource: Count | None = None


class WaitingOptions(Options):
    by: AxisField | None = None
    n_warmup_steps: Whole | None = None
    interval_steps: Count = 1


class MedianOptions(WaitingOptions):
    n_startup_trials: Whole = 5
    n_min_trials: Count = 1


class ThresholdOptions(WaitingOptions):
    lower: float | None = None
    upper: float | None = None

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if self.lower is None and self.upper is None:
            raise refusal("a bound is needed, as in {name: threshold, upper: 0.5}.")
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise refusal("this must be below upper.", "lower")
        return self


_SAMPLERS = "hpo_cli.search.samplers"
_PRUNERS = "hpo_cli.search.pruners"
_FAMILIES = "hpo_cli.families"
SAMPLERS: dict[str, tuple[type[Options], str]] = {
    "auto": (Options, f"{_SAMPLERS}.auto:Auto"),
    "tpe": (TpeOptions, f"{_SAMPLERS}.from_optuna:Tpe"),
    "cmaes": (CmaesOptions, f"{_SAMPLERS}.from_optuna:CmaEs"),
    "random": (Options, f"{_SAMPLERS}.from_optuna:Random"),
    "grid": (Options, f"{_SAMPLERS}.grid:Grid"),
    "gp": (GpOptions, f"{_SAMPLERS}.from_optuna:Gp"),
    "evolution": (EvolutionOptions, f"{_SAMPLERS}.evolution.sampler:Evolution"),
}
PRUNERS: dict[str, tuple[type[Options], str]] = {
    "paired": (PairedOptions, f"{_PRUNERS}:Paired"),
    "asha": (AshaOptions, f"{_PRUNERS}:Asha"),
    "hyperband": (HyperbandOptions, f"{_PRUNERS}:Hyperband"),
    "median": (MedianOptions, f"{_PRUNERS}:Median"),
    "threshold": (ThresholdOptions, f"{_PRUNERS}:Threshold"),
    "none": (Options, f"{_PRUNERS}:Pruner"),
}
FAMILIES = {
    "lightgbm": f"{_FAMILIES}.lightgbm.family:LightGbm",
    "random_forest": f"{_FAMILIES}.sklearn.forest:RandomForest",
    "catboost": f"{_FAMILIES}.catboost.family:CatBoost",
    "xgboost": f"{_FAMILIES}.xgboost.family:XgBoost",
}
# By the top-level key that names what is tuned.
OBJECTIVES = {
    "function": "hpo_cli.objectives.function:FunctionObjective",
    "objective": "hpo_cli.objectives.optuna_objective:OptunaObjective",
    "command": "hpo_cli.objectives.command:CommandObjective",
    "data": "hpo_cli.objectives.table.objective:TableObjective",
}


def _options_from(table: Mapping[str, tuple[type[Options], str]], aliases: Mapping[str, str]) -> PlainValidator:
    """Reads a name from the table, alone or in a mapping with that name's options."""

    def validate(given: Any) -> Options:
        section = with_its_name(given, table, aliases)
        return table[section["name"]][0].model_validate(section)

    accepts = literal(table)
    for name, (options, _) in table.items():
        accepts |= create_model(name, __base__=options, name=(literal([name]), ...))
    return PlainValidator(validate, json_schema_input_type=accepts)


SamplerField = Annotated[Options, _options_from(SAMPLERS, {"cma": "cmaes"}), SerializeAsAny()]
PrunerField = Annotated[
    Options, _options_from(PRUNERS, {"successive_halving": "asha", "false": "none"}), SerializeAsAny()
]
