"""The whole config: its top-level keys, and the rules and defaults that span several of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, WithJsonSchema, model_validator

from hpo_cli.config import names, sections
from hpo_cli.config.code import Reference
from hpo_cli.config.command_line import CommandField
from hpo_cli.config.fields import CodeField, Count, Place, Seconds, Section, Text, Texts, one_of, refusal
from hpo_cli.config.names import FAMILIES, EvolutionOptions, MedianOptions, Options, PairedOptions
from hpo_cli.config.sections import NON_METRIC_OBJECTIVES, Cv, Data, Ensemble
from hpo_cli.errors import InputError
from hpo_cli.metrics import Costs, Decision
from hpo_cli.query_metrics import USUAL_DEPTH
from hpo_cli.space.syntax import as_declared, spaces_schema
from hpo_cli.tasks import TASKS

_OWN_KINDS = ("objective", "function", "command")
_UNASKED_MEDIAN = MedianOptions.model_construct(name="median")
_FOR_TABLES = (
    "data", "task", "loss", "metric", "also_report", "pareto", "monotone", "cv", "select_features", "keep", "ensemble",
    "companions", "features", "costs", "threshold", "allow_negative",
)  # fmt: skip


def _without_scheme(given: Any) -> Any:
    return given.removeprefix("sqlite:///") if isinstance(given, str) else given


class Config(Section):
    """A config for hpo."""

    name: sections.StudyName = Field("study", description="The study's name. Default: this file's name.")
    studies_dir: Place = Field(Path("studies"), validate_default=True)
    data: Data | None = None
    function: CodeField | None = Field(None, description="Your own code to tune, as file.py:name, in place of data.")
    objective: CodeField | None = Field(None, description="An Optuna objective(trial), in place of data and space.")
    command: CommandField | None = Field(
        None, description="A program to tune, as in python train.py --rate {rate}, in place of data."
    )
    score: Text = Field("score", description="The name before the number that the command prints, as in loss: 0.31.")
    direction: sections.Directions = Field(
        (), description="For your own code: whether a lower or a higher score is better. One for each of its scores."
    )
    task: Annotated[str, one_of(TASKS)] | None = Field(None, description="Inferred if left out.")
    loss: sections.LossField | None = Field(None, description="What the model minimises. Default: from the task.")
    metric: sections.AnyMetric | None = Field(
        None, description="What ranks trials: a name, or file.py:name. Default: from the loss."
    )
    pareto: tuple[sections.ObjectiveField, ...] = Field((), description="Several objectives, in place of metric.")
    also_report: sections.Metrics = Field((), description="More metrics to record for every complete trial.")
    costs: sections.ErrorCosts | None = Field(None, description="Of the two kinds of error. They set the threshold.")
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        None, description="The probability above which the positive class is predicted."
    )
    allow_negative: bool = Field(False, description="Let predictions go below 0, though no training target does.")
    monotone: dict[Text, Literal[-1, 0, 1]] = Field({}, description="1 or -1, by column name.")
    cv: Cv = Field(default_factory=Cv)
    space: Annotated[dict[str, Any], WithJsonSchema(spaces_schema(FAMILIES))] = {"lightgbm": "auto"}  # noqa: RUF012
    select_features: bool = Field(False, description="Search the set of columns too.")
    keep: Texts = Field((), description="Columns that select_features never drops.")
    sampler: names.SamplerField = Field(default_factory=lambda: Options(name="auto"))
    pruner: names.PrunerField = Field(default_factory=lambda: PairedOptions(name="paired"))
    ensemble: sections.Averaging = Field(
        default_factory=Ensemble, description="false: predict with the best trial alone."
    )
    companions: sections.Switch | None = Field(
        None, description="Also try models of other kinds, for the ensemble. Default: with the built-in space alone."
    )
    features: sections.Switch | None = Field(None, description="Also try made features. Default: as companions.")
    n_trials: Count | None = Field(None, description="Complete and pruned trials in all. Default: 100.")
    timeout: Seconds | None = Field(None, description="Wall time of one run: seconds, or 10m, 2h.")
    trial_timeout: Seconds | None = Field(None, description="A trial that takes longer fails, and the search goes on.")
    patience: Count | None = Field(None, description="Stop after this many trials with no gain.")
    workers: sections.Workers = None
    gpus: sections.Gpus = Field((), description="One worker for each, counted within CUDA_VISIBLE_DEVICES; or all.")
    parallelism: Count | None = Field(
        None, description="How many trials are drawn at once. Default for your own code: the first run's workers."
    )
    seed: sections.Seed = 0
    reproducible: bool = Field(
        True, description="The same trials on any number of workers. false: no worker waits for another."
    )
    start_from: Annotated[Place, BeforeValidator(_without_scheme)] | None = Field(
        None, description="Another config, or an Optuna study's SQLite file, whose best trials go first."
    )
    enqueue: tuple[dict[str, Any], ...] = Field((), description="Parameter sets to try first.")
    storage: str | None = Field(
        None, description="A sqlite:/// or postgresql:// URL. Default: the study's folder.", repr=False
    )
    takeover_after: Annotated[Seconds, Field(ge=3)] = Field(
        60, description="How long a worker may be silent before others take its trial."
    )

    @model_validator(mode="before")
    @classmethod
    def _depth_into_the_loss(cls, given: Any) -> Any:
        """A metric takes its options from the loss, as pinball does its quantile."""
        if not isinstance(given, Mapping) or not isinstance(given.get("metric"), Mapping):
            return given
        try:
            metric = sections.RankingMetric.model_validate(given["metric"])
        except ValidationError:
            raise refusal(
                "write a name, or for ranking {name: ndcg, at: 10}, or the same with map.", "metric"
            ) from None
        loss = given.get("loss") or "lambdarank"
        at = None if metric.at == USUAL_DEPTH else metric.at
        depth = {"loss": (dict(loss) if isinstance(loss, Mapping) else {"name": loss}) | {"at": at}}
        is_implied = metric.at is None or (at is None and not given.get("loss"))
        return {**given, "metric": metric.name, **({} if is_implied else depth)}

    @model_validator(mode="after")
    def _settle(self) -> Self:
        is_own = self.own_kind or isinstance(self.metric, Reference)
        if is_own and not self.direction:
            raise refusal("this is needed for your own code. Write minimize or maximize.", "direction")
        if self.direction and not is_own:
            raise refusal("the direction follows from the metric. Remove this.", "direction")
        if len(self.direction) > 1 and self.objective is None:
            raise refusal("only an Optuna objective has several scores. Write one direction.", "direction")
        if "score" in self.model_fields_set and (self.command is None or not self.score):
            raise refusal("this names what a command prints, as in score: loss. Remove it, or mend that.", "score")
        return self.model_copy(update=self._for_own_code() if self.own_kind else self._for_a_table())

    def _for_own_code(self) -> dict[str, Any]:
        kind = self.own_kind
        for other in _OWN_KINDS:
            if other != kind and getattr(self, other):
                raise refusal(f"this cannot go with {kind}. Remove one.", other)
        for key in _FOR_TABLES:
            if key in self.model_fields_set:
                raise refusal(f"this is for tuning on a table, and cannot go with {kind}. Remove one.", key)
        if not self.objective and ("space" not in self.model_fields_set or not self.space):
            raise refusal(f"a {kind} needs one, as in space: {{x: {{type: float, low: 0, high: 1}}}}.", "space")
        pruner = {} if "pruner" in self.model_fields_set else {"pruner": _UNASKED_MEDIAN}
        return pruner | (self._for_an_objective() if self.objective else {})

    def _for_an_objective(self) -> dict[str, Any]:
        if "space" in self.model_fields_set:
            raise refusal("an objective draws its own parameters, and cannot go with this. Remove one.", "space")
        if self.sampler.name in ("grid", "evolution"):
            raise refusal("this must know the space beforehand. Use auto, tpe, cmaes, gp or random.", "sampler")
        return {"space": {}} | (self._for_several_scores() if len(self.direction) > 1 else {})

    def _for_several_scores(self) -> dict[str, Any]:
        if self.sampler.name == "cmaes":
            raise refusal("CMA-ES has one objective. Choose another sampler for several.", "sampler")
        if "pruner" in self.model_fields_set and self.pruner.name != "none":
            raise refusal("a trial that trails in one objective may lead in another. Remove this.", "pruner")
        if self.patience is not None:
            raise refusal("this watches one score, and there are several. Remove it.", "patience")
        return {"pruner": Options(name="none")}

    def _for_a_table(self) -> dict[str, Any]:
        if self.data is None:
            raise refusal("this is required, as in data: {path: train.csv, target: churn}.", "data")
        if self.gpus:
            raise refusal("this is for your own code. A table's models train on CPUs.", "gpus")
        if self.costs is None and "cost" in (self.metric, *self.pareto, *self.also_report):
            raise refusal("the metric cost needs this, as in costs: {false_negative: 10, false_positive: 1}.", "costs")
        selects = self.select_features or "n_features" in self.pareto
        if selects != self.select_features and "select_features" in self.model_fields_set:
            raise refusal(
                "every trial would have the same n_features. Write true, or change pareto.", "select_features"
            )
        if self.keep and not selects:
            raise refusal("no column is dropped without select_features: true. Add that, or remove this.", "keep")
        if self.cv.holdout and self.data.test is not None:
            raise refusal("holdout cannot go with data.test, which the verdict uses. Remove one.", "cv")
        holdout = selects and self.data.test is None if self.cv.holdout is None else self.cv.holdout
        settled: dict[str, Any] = {"select_features": selects, "cv": self.cv.model_copy(update={"holdout": holdout})}
        is_of_queries = self.metric in ("ndcg", "map") or (self.loss is not None and self.loss.name == "lambdarank")
        if self.task == "ranking" or self.data.query is not None or is_of_queries:
            settled |= self._for_ranking(settled["cv"])
        if selects and self.sampler.name == "auto":
            settled["sampler"] = EvolutionOptions(name="evolution")
        return settled | (self._for_pareto() if "pareto" in self.model_fields_set else {})

    def _for_ranking(self, cv: Cv) -> dict[str, Any]:
        if self.table.query is None:
            raise refusal("ranking needs the column that says which rows are one list, as in query: search_id.", "data")
        if self.task not in (None, "ranking"):
            raise refusal("data.query is for ranking. Remove one.", "task")
        if isinstance(self.metric, Reference):
            raise refusal("your own metric is not told the queries, so it cannot rank. Use ndcg or map.", "metric")
        if cv.repeats > 1:
            raise refusal("ranking does not repeat its folds. Remove repeats, or raise folds.", "cv")
        return {"task": "ranking", "cv": cv if cv.has_scheme else cv.model_copy(update={"group": self.table.query})}

    def _for_pareto(self) -> dict[str, Any]:
        metrics = [name for name in self.pareto if name not in NON_METRIC_OBJECTIVES]
        if not metrics or not 2 <= len(set(self.pareto)) == len(self.pareto) <= 4:
            raise refusal("list 2 to 4 different objectives, with a metric among them: [auc, n_features].", "pareto")
        if self.metric is not None:
            raise refusal("this cannot go with pareto. Remove one.", "metric")
        unpruned = self._for_several_scores()
        alone = Ensemble(trials=1, seeds=1)
        if "ensemble" in self.model_fields_set and self.ensemble != alone:
            raise refusal("an ensemble is not a point on the Pareto front. Remove this.", "ensemble")
        ordered = (metrics[0], *(name for name in self.pareto if name != metrics[0]))
        return {"pareto": ordered, "metric": metrics[0], "ensemble": alone} | unpruned

    @property
    def against_companions(self) -> str | None:
        """What keeps the search from trying other kinds of model for the ensemble, if anything does."""
        is_asked = bool(self.companions or self.features)
        shares_trials = self.sampler.name == "auto" or (is_asked and self.sampler.name not in ("grid", "evolution"))
        obstacles = {
            "a space without lightgbm": "lightgbm" not in self.space,
            "select_features": self.select_features,
            "pareto": bool(self.pareto),
            f"sampler: {self.sampler.name}": not shares_trials,
            "ensemble: false, or one of a single trial": self.ensemble.trials == 1,
        }
        return next((name for name, is_there in obstacles.items() if is_there), None)

    @property
    def against_reproducing(self) -> str | None:
        """Why the search runs freely, so that its trials may depend on timing."""
        obstacles = {
            "reproducible is false": not self.reproducible,
            "predict_time is measured": "predict_time" in self.pareto,
            "there is a timeout": self.timeout is not None,
        }
        return next((name for name, is_there in obstacles.items() if is_there), None)

    def keeps_lag_on(self, workers: int) -> bool:
        """A lone worker with a trial budget does so under a timeout too, so that short runs add up to one study."""
        is_alone = workers == 1 and self.n_trials is not None
        return (self.model_copy(update={"timeout": None}) if is_alone else self).against_reproducing is None

    def gives(self, key: str) -> bool:
        """Whether the config itself gives the key."""
        return key in self.model_fields_set and getattr(self, key) is not _UNASKED_MEDIAN

    @property
    def own_kind(self) -> str:
        """The key that names the user's own code. Empty if a table is tuned."""
        return next((kind for kind in _OWN_KINDS if getattr(self, kind)), "")

    @property
    def declared_spaces(self) -> dict[str, Any]:
        """The space as it is written, since what `auto` stands for is stored with the study."""
        if self.own_kind:
            return as_declared(self.space, ("space",))
        return {family: as_declared(declared, ("space", family)) for family, declared in self.space.items()}

    @property
    def declared_direction(self) -> str | list[str] | None:
        """The direction as a study stores it."""
        return list(self.direction) if len(self.direction) > 1 else next(iter(self.direction), None)

    @property
    def decision(self) -> Decision:
        return Decision(self.threshold, Costs(**self.costs.model_dump()) if self.costs else None)

    @property
    def table(self) -> Data:
        if self.data is None:
            raise InputError(
                "this command needs a table, and a function has none. Use hpo export.",
                (self.own_kind,),
            )
        return self.data

    @property
    def files(self) -> list[Path]:
        """The files that the config reads."""
        code = [named.path for named in (self.function, self.objective, self.metric) if isinstance(named, Reference)]
        return [*code, *filter(None, (self.data.path, self.data.test) if self.data else ())]

    @property
    def generations(self) -> int | None:
        return self.sampler.generations if isinstance(self.sampler, EvolutionOptions) else None

    @property
    def folder(self) -> Path:
        return self.studies_dir / self.name

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def trial_budget(self) -> int | None:
        return self.n_trials or (None if self.timeout or self.generations else 100)
