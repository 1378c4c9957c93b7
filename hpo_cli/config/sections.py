"""The config's sections: every key, its type and its default. Descriptions reach editors through the JSON Schema."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    InstanceOf,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from hpo_cli.config import fields
from hpo_cli.config.code import Reference
from hpo_cli.config.fields import Count, Place, Seconds, Section, Text, Texts, listed, one_of, refusal, seconds_in
from hpo_cli.metrics import METRICS

Builtin = Literal["breast_cancer", "diabetes", "digits", "iris", "wine"]
DateOrder = Literal["dmy", "mdy", "ymd"]
LossName = Literal[
    "logloss", "squared_error", "absolute_error", "huber", "quantile", "poisson", "gamma", "tweedie", "lambdarank"
]

LOSS_ALIASES = dict.fromkeys(["l2", "mse", "rmse", "regression"], "squared_error")
LOSS_ALIASES |= dict.fromkeys(["l1", "mae", "regression_l1"], "absolute_error")
LOSS_ALIASES |= {"binary": "logloss", "multiclass": "logloss", "pinball": "quantile"}
METRIC_ALIASES = {alias: name for name, metric in METRICS.items() for alias in metric.aliases}
_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|"}

# What `pareto` may list beside metrics. Lower is better.
NON_METRIC_OBJECTIVES = ("n_features", "predict_time")
MetricField = Annotated[str, one_of(METRICS, METRIC_ALIASES)]
ObjectiveField = Annotated[str, one_of((*METRICS, *NON_METRIC_OBJECTIVES), METRIC_ALIASES)]


class FileOptions(Section):
    """What settles a file that could be read in two ways."""

    sheet: Text | None = Field(None, description="The sheet of a workbook.")
    delimiter: str | None = Field(None, description="One character. Found from the file if left out.")
    header: bool | None = Field(None, description="false: there is none, and the columns are column_1, column_2, ...")
    header_row: Annotated[Count, Field(le=100)] | None = Field(None, description="From 1. Found if left out.")
    encoding: str | None = Field(None, description="Such as cp1250. UTF-8, UTF-16 and Windows-1252 need none.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where 1,234 could be either.")
    date_order: Annotated[DateOrder, one_of(get_args(DateOrder))] | None = Field(
        None, description="Whether 01/02/2024 starts with the day or the month."
    )
    missing: Texts = Field((), description="More values that mean missing, in every column.")

    @field_validator("delimiter", mode="before")
    @classmethod
    def _delimiter_by_name(cls, given: Any) -> Any:
        delimiter = _DELIMITERS.get(str(given).lower(), str(given))
        if not re.fullmatch(r"[\t\x01 !#-~]", delimiter):
            raise refusal(f"this must be one ASCII character, or tab, not {given!r}.")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise refusal(f"{name!r} is not a text encoding. Write one such as utf-8 or cp1250.") from None
        return name


class Frame:
    """A table that was handed over in Python. Workers are sent what was read from it, so it is never copied."""

    def __init__(self, rows: object = None) -> None:
        self.rows = rows

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Frame, ()


class Data(FileOptions):
    path: Place | None = Field(None, description="CSV, TSV, Parquet or xlsx, relative to this config.")
    builtin: Annotated[Builtin, one_of(get_args(Builtin))] | None = Field(
        None, description="A table that scikit-learn ships, in place of path."
    )
    target: Text = Field("target", description="The column to predict.")
    positive: Text | None = Field(
        None, description="The positive class of a binary target. Default: 1, true or yes, or else the rarer."
    )
    drop: Texts = Field((), description="Columns that the model must not see.")
    ids: Texts | None = Field(None, description="Columns that name a row, and are not trained on. Found if left out.")
    not_missing: Annotated[tuple[float, ...], listed(float)] = Field(
        (), description="Targets that are real, though they look like codes for missing."
    )
    categorical: Texts = Field((), description="Columns to read as categories. Text columns are already.")
    text: Texts | None = Field(None, description="Columns of free text, such as reviews. Found if left out.")
    weight: Text | None = Field(None, description="Row weights, for training and for metrics.")
    exposure: Text | None = Field(None, description="For counts: a column whose log is the offset.")
    query: Text | None = Field(None, description="For ranking: rows that share this column's value are one list.")
    frame: SkipJsonSchema[InstanceOf[Frame] | None] = Field(None, exclude=True, repr=False)
    test: Place | None = Field(None, description="Rows for the verdict. Never used to choose anything.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.path, self.builtin, self.frame)) != 1:
            raise refusal("give either path or builtin, as in data: {path: train.csv, target: churn}.")
        if self.builtin is None and "target" not in self.model_fields_set:
            raise refusal("name the column to predict, as in target: churn.", "target")
        return self


def _span(given: Any) -> int | timedelta:
    if type(given) is int and given >= 0:
        return given
    if re.search(r"(?i)\d\s*m\b", str(given)):
        raise refusal("m could be minutes or months. Write min, or days as in 30d.")
    if isinstance(given, str) and re.search("[a-zA-Z]", given) and (seconds := seconds_in(given)) < 1e12:
        return timedelta(seconds=seconds)
    raise refusal("write a count of timestamps, such as 7, or a duration, such as 7d.")


Span = Annotated[int | timedelta, PlainValidator(_span, json_schema_input_type=int | str)]


class Cv(Section):
    folds: Annotated[int, Field(strict=True, ge=2, le=100)] | None = Field(
        None, description="Default: 5, or 3 from 100,000 rows."
    )
    repeats: Annotated[Count, Field(le=20)] = 1
    group: Text | None = Field(None, description="Rows that share this column's value stay in one fold.")
    fold: Text | None = Field(None, description="A column that holds each row's fold.")
    time: Texts = Field((), description="Each fold is scored on later rows: a column, or [year, month].")
    shuffle: bool | None = Field(
        None, description="true: new rows are drawn like these, so no group or time is chosen."
    )
    gap: Span | None = Field(None, description="Left out between training and scored rows.")
    horizon: Span | None = Field(None, description="The length of each scored period.")
    window: Span | None = Field(None, description="The most history to train on. Default: all.")
    holdout: bool | None = Field(
        None, description="Keep rows from the search, for the verdict. Default: with select_features and no data.test."
    )

    @property
    def has_scheme(self) -> bool:
        return bool(self.group or self.fold or self.time)

    @model_validator(mode="after")
    def _one_scheme(self) -> Self:
        schemes = [key for key in ("group", "fold", "time") if getattr(self, key)]
        if self.fold and len(schemes) > 1:
            raise refusal(f"this cannot go with {schemes[0]}. Keep one.", schemes[1])
        if self.shuffle and schemes:
            raise refusal(f"this cannot go with {schemes[0]}. Keep one.", "shuffle")
        if self.shuffle is False and not schemes:
            raise refusal("folds are shuffled unless they go by a column. Set group, time or fold.", "shuffle")
        for key in ("gap", "horizon", "window"):
            if getattr(self, key) is not None and not self.time:
                raise refusal("this needs time: COLUMN.", key)
            if key != "gap" and getattr(self, key) in (0, timedelta(0)):
                raise refusal("this must be above 0.", key)
        if self.repeats > 1 and schemes and schemes != ["group"]:
            raise refusal(f"folds by {schemes[-1]} are the same every time. Remove this.", "repeats")
        return self


class Loss(Section):
    name: LossName
    alpha: Annotated[float, Field(gt=0)] | None = Field(None, description="The quantile, or Huber's threshold.")
    power: Annotated[float, Field(gt=1, lt=2)] | None = Field(None, description="Tweedie's power. Default: 1.5.")
    at: Count | None = Field(None, description="For ranking: how many of a query's first rows are scored.")

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if self.alpha is not None and self.name not in ("quantile", "huber"):
            raise refusal("only quantile and huber take this.", "alpha")
        if self.power is not None and self.name != "tweedie":
            raise refusal("only tweedie takes this.", "power")
        if self.at is not None and self.name != "lambdarank":
            raise refusal("only ranking takes this.", "at")
        if self.name == "quantile" and not (self.alpha and self.alpha < 1):
            raise refusal("a quantile between 0 and 1 is needed, as in {name: quantile, alpha: 0.9}.", "alpha")
        return self

    @property
    def tweedie_power(self) -> float:
        return self.power or 1.5


class ErrorCosts(Section):
    false_negative: Annotated[float, Field(gt=0)] = Field(description="Of missing one positive row.")
    false_positive: Annotated[float, Field(gt=0)] = Field(description="Of acting on one negative row.")


class Ensemble(Section):
    trials: Annotated[Count, Field(le=10)] = Field(6, description="The most trials to average.")
    seeds: Annotated[Count, Field(le=20)] | None = Field(
        None, description="Models fitted for each of those trials. Default: up to 8 in all, as time allows."
    )


class RankingMetric(Section):
    name: Annotated[str, one_of(("ndcg", "map"))]
    at: Count | None = Field(None, description="How many of a query's first rows are scored. Default: 10.")


def _metric(given: Any, info: ValidationInfo) -> str | Reference:
    return fields.code_reference(given, info) if ".py" in str(given) else fields.spelled(given, METRICS, METRIC_ALIASES)


def _loss(given: Any) -> Any:
    return fields.with_its_name(given, get_args(LossName), LOSS_ALIASES)


def _ensemble(given: Any) -> Any:
    word = str(given).lower()
    if word in ("true", "yes", "auto"):
        return {}
    return {"trials": 1, "seeds": 1} if word in ("false", "no", "none") else given


def _switch(given: Any) -> Any:
    return str(given).lower() == "auto" or given


def _workers(given: Any) -> Any:
    return None if str(given).lower() == "auto" else given


Direction = Literal["minimize", "maximize"]
_DIRECTIONS = {"minimise": "minimize", "min": "minimize", "maximise": "maximize", "max": "maximize"}
DirectionField = Annotated[Direction, one_of(get_args(Direction), _DIRECTIONS)]
Directions = Annotated[tuple[DirectionField, ...], listed(DirectionField)]
LossField = Annotated[Loss, BeforeValidator(_loss, json_schema_input_type=LossName | Loss)]
_METRIC_SPELLINGS = fields.literal(METRICS) | fields.CodeText | RankingMetric
AnyMetric = Annotated[str | Reference, PlainValidator(_metric, json_schema_input_type=_METRIC_SPELLINGS)]
Metrics = Annotated[tuple[MetricField, ...], listed(MetricField)]
Averaging = Annotated[Ensemble, BeforeValidator(_ensemble, json_schema_input_type=bool | Literal["auto"] | Ensemble)]
Switch = Annotated[bool, BeforeValidator(_switch, json_schema_input_type=bool | Literal["auto"])]
Workers = Annotated[Count | None, BeforeValidator(_workers, json_schema_input_type=int | Literal["auto"])]


def _gpus(given: Any) -> tuple[int, ...] | str:
    if given == "all":
        return "all"
    if not isinstance(given, list | tuple) or not all(type(gpu) is int and gpu >= 0 for gpu in given):
        raise refusal("write all, or a list of GPUs that counts from 0, as in [0, 1].")
    return tuple(given)


Gpus = Annotated[tuple[int, ...] | str, PlainValidator(_gpus, json_schema_input_type=list[int] | Literal["all"])]


def _can_name_a_folder(name: str) -> str:
    if not name.strip(".") or len(name.encode()) > 200 or re.search(r"[/\\\x00-\x1f]", name):
        raise refusal("the name becomes a folder, so it needs 1 to 200 characters and no slash.")
    return name


StudyName = Annotated[Text, AfterValidator(_can_name_a_folder)]
Seed = Annotated[int, Field(strict=True, ge=0, lt=2**31 - 100)]


class ScriptOptions(Section):
    """The keys of a config that also suit a script, or `hpo_cli.optimize`."""

    name: StudyName | None = None
    studies_dir: Place = Path("studies")
    n_trials: Count | None = None
    timeout: Seconds | None = None
    trial_timeout: Seconds | None = None
    workers: Workers = None
    gpus: Gpus = ()
    seed: Seed | None = None

    def folder_for(self, script: Path) -> Path:
        """The suffix stays, since a config of the same stem often lies beside the script."""
        return self.studies_dir / (self.name or script.name)
