"""Charts of how the search went."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from hpo_cli.report.chart import BLUE, GREEN, GREY, ORANGE, RED, Chart, Trace, axis, bars, dots, named_axis, points
from hpo_cli.results.parameters import importances, searched_in
from hpo_cli.results.subject import subject_of
from hpo_cli.search.ranking import estimated_scores
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.joint import MODEL
from hpo_cli.space.parameters import Parameter, Range
from hpo_cli.space.syntax import inline
from hpo_cli.study.study import Study

_MOST_LINES = 120
_MOST_PARAMETERS = 24
_ESTIMATE_NOTE = "A pruned trial is placed by how far it trailed the best trial when it was stopped."


def search_charts(study: Study) -> list[Chart]:
    states = bars("Trials by state", dict(study.counts), "trials", colors=[BLUE, GREY, RED, GREEN, ORANGE])
    charts = [_best_against_time(study) if study.ranked else None, states, _learning_curves(study)]
    if shares := importances(study):
        charts.append(bars("Parameter importance", shares, "share", "PED-ANOVA: what sets the best trials apart."))
    return [chart for chart in charts if chart]


def parameter_charts(study: Study) -> list[Chart]:
    scores = estimated_scores(study)
    searched = searched_in(study)
    if not study.ranked:
        return []
    if study.space.is_mixed:  # the best trial's family
        searched = [
            gene for gene in searched if study.ranked[0].params[MODEL] in gene.when.get(MODEL, study.space.families)
        ]
    searched = searched[:_MOST_PARAMETERS]
    if not searched:
        return []
    return [
        _parallel_coordinates(study, searched, scores),
        *(_slice(study, parameter, scores) for parameter in searched),
    ]


def _score_axis(study: Study, scores: Sequence[float], title: str = "") -> dict[str, Any]:
    """Gives the axis of scores. Its view starts without the worst trials, which would flatten all the rest."""
    low, high = np.percentile(scores, [10, 100] if study.sign < 0 else [0, 90])
    zoom = {"range": [low - (high - low) / 12, high + (high - low) / 12]} if len(scores) > 20 and high > low else {}
    return axis(title or study.settings.metric, **zoom)


def _search_clock(study: Study) -> dict[int, float]:
    """When each trial ended, counting only time in which some trial ran, and so no pauses between runs."""
    spans = sorted(
        (trial.started.timestamp(), trial.ended.timestamp(), trial.number)
        for trial in study.finished
        if trial.started and trial.ended
    )
    ended = {}
    idle = 0.0
    busy_until = 0.0
    for start, end, number in spans:
        idle += max(0.0, start - busy_until)
        busy_until = max(busy_until, end)
        ended[number] = end - idle
    return ended


def _best_against_time(study: Study) -> Chart:
    clock = _search_clock(study)
    sign = study.sign
    trials = sorted(study.ranked, key=lambda trial: clock[trial.number])
    times = [clock[trial.number] for trial in trials]
    losses = [study.loss_of(trial) for trial in trials]
    scores = [sign * loss for loss in losses]
    best = [sign * loss for loss in accumulate(losses, min)]
    steps = {"color": ORANGE, "shape": "hv"}
    traces = [
        dots(trials, times, scores, "complete trial", color=BLUE, opacity=0.5),
        points([*times, max(clock.values())], [*best, best[-1]], "best so far", "lines", line=steps),
    ]
    layout = {"xaxis": axis("seconds of search", rangemode="tozero"), "yaxis": axis(study.settings.metric)}
    return Chart("Best score against time", traces, layout, subject_of(study).about_scores)


def _thinned(trials: Sequence[TrialRecord]) -> Sequence[TrialRecord]:
    return trials[:: 1 + len(trials) // _MOST_LINES]


def _looks(study: Study) -> list[tuple[str, Sequence[TrialRecord], str]]:
    ranked = study.ranked
    pruned = [trial for trial in study.trials("pruned") if trial.track is None]
    return [("pruned", pruned, GREY), ("complete", ranked[1:], BLUE), ("best", ranked[:1], ORANGE)]


def _lines(lines: Sequence[Sequence[Sequence[Any]]], name: str, color: str) -> Trace:
    """Many lines as one trace, with gaps between them."""
    joined = [point for line in lines for point in (*line, (None, None))]
    style = {"line": {"color": color, "width": 3 if name == "best" else 1}, "opacity": 1 if name == "best" else 0.5}
    return points((x for x, _ in joined), (y for _, y in joined), name, "lines", hoverinfo="skip", **style)


def _learning_curves(study: Study) -> Chart | None:
    subject = subject_of(study)
    traces = []
    for name, trials, color in _looks(study):
        shown = [trial for trial in _thinned(trials) if subject.curve(trial)]
        curves = [subject.curve(trial) for trial in shown]
        if curves:
            traces.append(_lines(curves, name, color))
        if curves and name == "pruned":
            x, y = zip(*(curve[-1] for curve in curves), strict=True)
            traces.append(dots(shown, x, y, "pruned here", symbol="x", color=RED, size=6))
    if not traces:
        return None
    step, scale, measure = subject.curve_axes(study.settings.metric)
    layout = {"xaxis": axis(step, type=scale), "yaxis": axis(measure)}
    return Chart("Learning curves", traces, layout, subject.about_curves)


def _place(parameter: Parameter, value: Any) -> float | None:
    domain = parameter.domain
    if value is None:
        return None
    return domain.share_of(value) if isinstance(domain, Range) else domain.choices.index(value) / (domain.size - 1)


def _parallel_coordinates(study: Study, searched: Sequence[Parameter], scores: dict[int, float]) -> Chart:
    """Draws parallel coordinates with plain lines.

    Plotly's own kind needs WebGL, which remote desktops and printers lack.
    """
    low = min(scores.values())
    high = max(scores.values())

    def line(trial: TrialRecord) -> list[tuple[int, float | None]]:
        score = (scores.get(trial.number, low) - low) / (high - low or 1)
        return list(
            enumerate([*(_place(parameter, trial.params.get(parameter.name)) for parameter in searched), score])
        )

    traces = [
        _lines([line(t) for t in _thinned(trials)], name, color) for name, trials, color in _looks(study) if trials
    ]
    ends = [
        (parameter.domain.low, parameter.domain.high)
        if isinstance(parameter.domain, Range)
        else parameter.domain.choices
        for parameter in searched
    ] + [(float(f"{low:.4g}"), float(f"{high:.4g}"))]
    ticks = [
        (x, place / (len(values) - 1), value) for x, values in enumerate(ends) for place, value in enumerate(values)
    ]
    x, y, values = zip(*ticks, strict=True)
    text = named_axis(value if isinstance(value, str) else inline(value) for value in values)["ticktext"]
    places = ["bottom center" if place == 0 else "top center" for place in y]
    traces.append(points(x, y, "", "text", text=text, textposition=places, showlegend=False, hoverinfo="skip"))
    names = named_axis([*(parameter.name for parameter in searched), study.settings.metric]) | {"showgrid": True}
    layout = {"xaxis": names, "yaxis": {"visible": False, "range": [-0.1, 1.1]}, "height": 420}
    return Chart("Parallel coordinates", traces, layout, _ESTIMATE_NOTE, "full")


def _slice(study: Study, parameter: Parameter, scores: dict[int, float]) -> Chart:
    domain = parameter.domain
    traces = []
    for name, trials, color in _looks(study):
        shown = [trial for trial in trials if parameter.name in trial.params and trial.number in scores]
        values = [trial.params[parameter.name] for trial in shown]
        x = values if isinstance(domain, Range) else [domain.choices.index(value) for value in values]
        y = (scores[trial.number] for trial in shown)
        traces.append(dots(shown, x, y, name, color=color, size=10 if name == "best" else 5, opacity=0.8))
    if isinstance(domain, Range):
        x_axis = axis(type="log" if domain.log else "linear", nticks=5)
    else:
        x_axis = named_axis(map(inline, domain.choices), range=[-0.5, domain.size - 0.5])
    layout = {"xaxis": x_axis, "yaxis": _score_axis(study, list(scores.values())), "height": 220, "showlegend": False}
    return Chart(parameter.name, traces, layout, size="third")
