"""A chart as the JSON that plotly.js draws. Plotly's Python classes would add a second to every run."""

import html
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hpo_cli.search.trial import TrialRecord

BLUE = "#2563eb"
ORANGE = "#ea580c"
GREY = "#a8b0bd"
RED = "#dc2626"
GREEN = "#059669"
COLORS = (BLUE, ORANGE, GREEN, "#9333ea", "#ca8a04", "#0891b2", "#db2777", "#475569")
PERCENT = {"tickformat": ".3~%"}
_LABEL_LENGTH = 40

Trace = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    title: str
    traces: list[Trace]
    layout: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    size: str = "half"  # third, half or full


def label(text: object) -> str:
    """Shortens a label and escapes it, since Plotly reads tags such as <a href> in the user's text."""
    whole = str(text)
    return html.escape(whole if len(whole) <= _LABEL_LENGTH else f"{whole[: _LABEL_LENGTH - 1]}…", quote=False)


def short(values: Iterable[float | None]) -> list[float | None]:
    return [None if value is None or not math.isfinite(value) else float(f"{value:.6g}") for value in values]


def dots(trials: Iterable[TrialRecord], x: Iterable[float], y: Iterable[float], name: str, **marker: object) -> Trace:
    return points(x, y, name, "markers", marker=marker, text=[f"trial {trial.number}" for trial in trials])


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    return {"title": {"text": label(title)}, "automargin": True, "zeroline": False} | options


def named_axis(names: Iterable[object], title: str = "", **options: Any) -> dict[str, Any]:
    """Gives an axis with names at 0, 1, 2 and so on.

    As categories, Plotly would merge names that look alike once shortened.
    """
    ticks = [label(name) for name in names]
    return axis(title, tickvals=list(range(len(ticks))), ticktext=ticks, showgrid=False, **options)


def points(x: Iterable[float | None], y: Iterable[float | None], name: str, mode: str, **options: Any) -> Trace:
    return {"type": "scatter", "mode": mode, "name": label(name), "x": short(x), "y": short(y)} | options


def bars(title: str, values: dict[str, float], x_title: str, note: str = "", colors: object = BLUE) -> Chart:
    trace = {"type": "bar", "orientation": "h", "x": short(values.values()), "marker": {"color": colors}}
    layout = {"xaxis": axis(x_title), "yaxis": named_axis(values, autorange="reversed"), "showlegend": False}
    return Chart(title, [trace | {"hoverinfo": "x"}], layout | {"height": max(320, 70 + 18 * len(values))}, note)
