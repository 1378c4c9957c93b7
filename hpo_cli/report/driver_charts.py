"""Charts of what drives the final model."""

from dataclasses import replace

from hpo_cli.data.columns import Column
from hpo_cli.evaluation.effects import Effect
from hpo_cli.io.dates import DAY
from hpo_cli.report.chart import (
    COLORS,
    PERCENT,
    Chart,
    axis,
    bars,
    label,
    named_axis,
    points,
    short,
)
from hpo_cli.results.overview import column_importances
from hpo_cli.study.study import Study

_MOST_COLUMNS = 15
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SKEW = 100  # from the least value to the greatest, for a log axis


def driver_charts(study: Study) -> list[Chart]:
    shares = {
        name: share for name, share in column_importances(study).items() if share or not study.settings.select_features
    }
    result = study.result
    if result is None or not shares:
        return []
    note = "What each column is worth on unseen rows: its share of the loss that shuffling the columns adds."
    importance = bars("Feature importance", dict([*shares.items()][:_MOST_COLUMNS]), "share", note)
    # All effects are drawn on one scale, so that a small effect looks small.
    changes = [change for effect in result.effects for curve in effect.changes.values() for change in curve]
    effects = [_effect_chart(study, effect, [1.1 * min(changes), 1.1 * max(changes)]) for effect in result.effects]
    return [
        replace(
            importance,
            size="full" if effects else "half",
            layout=importance.layout | {"height": 90 + 20 * min(len(shares), _MOST_COLUMNS)},
        ),
        *effects,
    ]


def _effect_chart(study: Study, effect: Effect, y_range: list[float]) -> Chart:
    target = study.schema.target
    name = study.schema.features[effect.feature]
    column, part = [(column, part) for column in study.schema.columns for part in column.parts or ("",)][effect.feature]
    names = _names_of(column, part, effect.values)
    x = effect.values if names is None else range(len(names))
    traces = []
    for color, (output, changes) in zip(COLORS, effect.changes.items(), strict=False):
        title = target.classes[output] if target.outputs > 1 else ""
        if column.kind in ("category", "boolean"):
            traces.append(
                {"type": "bar", "name": label(title), "x": list(x), "y": short(changes), "marker": {"color": color}}
            )
        else:
            traces.append(points(x, changes, title, "lines+markers", line={"color": color}))
    y_axis = (
        axis("change in chance", **PERCENT)
        if target.has_classes
        else axis(f"change in {'score' if study.schema.query else target.name}")
    )
    is_skewed = 0 < _SKEW * effect.values[0] < effect.values[-1]
    x_axis = axis(type="log", dtick=1) if is_skewed else axis()
    layout = {
        "xaxis": x_axis if names is None else named_axis(names),
        "yaxis": y_axis | {"zeroline": True, "range": y_range},
    }
    return Chart(f"Effect of {name}", traces, layout | {"height": 240, "showlegend": target.outputs > 1}, size="third")


def _names_of(column: Column, part: str, values: list[float]) -> list[str] | None:
    if column.kind in ("category", "boolean") or part == "weekday":
        names = column.levels or (_WEEKDAYS if part else ("false", "true"))
        return [names[int(value)] for value in values]
    return [column.spelled(value * DAY) for value in values] if part == "days" else None
