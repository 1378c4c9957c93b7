"""Charts of an evolutionary search, of the columns kept, and of a Pareto front."""

import itertools
from collections.abc import Iterable, Sequence

from hpo_cli.report.chart import COLORS, GREEN, GREY, ORANGE, Chart, Trace, axis, bars, dots, points
from hpo_cli.results.generations import Generation, generations, share_keeping
from hpo_cli.results.trials import default_pick
from hpo_cli.search.trial import TrialRecord
from hpo_cli.study.study import Study

_MOST_COLUMNS = 60


def _line(history: Sequence[Generation], values: Iterable[float | None], name: str, color: str) -> Trace:
    return points((generation.number for generation in history), values, name, "lines+markers", line={"color": color})


def _by_generation(title: str, traces: list[Trace], y_title: str, note: str = "") -> Chart:
    whole_numbers = {"dtick": 1} if len(traces[0]["x"]) < 10 else {}
    return Chart(title, traces, {"xaxis": axis("generation", **whole_numbers), "yaxis": axis(y_title)}, note)


def generation_charts(study: Study) -> list[Chart]:
    history = generations(study)
    if not history:
        return []
    fitness = [
        _line(history, (generation.mean_score for generation in history), "mean", GREY),
        _line(history, (generation.best_score for generation in history), "best", ORANGE),
    ]
    note = "The mean counts a pruned trial by how far it trailed."
    if any(generation.best_on_test is not None for generation in history):
        fitness.append(
            _line(history, (generation.best_on_test for generation in history), "best, on the test file", GREEN)
        )
        note += " The test file's scores chose nothing."
    charts = [_by_generation("Fitness by generation", fitness, study.settings.metric, note)]
    if study.space.is_mixed:
        shares = [
            _line(history, (generation.family_shares[family] for generation in history), family, color)
            for family, color in zip(study.space.families, itertools.cycle(COLORS))
        ]
        charts.append(_by_generation("Families by generation", shares, "share of trials"))
    if study.settings.select_features:
        sizes = [
            _line(history, (generation.mean_columns for generation in history), "mean", GREY),
            _line(history, (generation.best_columns for generation in history), "best", ORANGE),
        ]
        charts.append(_by_generation("Columns kept by generation", sizes, "columns"))
    return charts


def column_charts(study: Study) -> list[Chart]:
    shares = share_keeping(study, study.finished)
    in_best = share_keeping(study, study.ranked[:1])
    if not in_best:
        return []
    shown = sorted(shares, key=lambda name: (-in_best[name], -shares[name]))[:_MOST_COLUMNS]
    note = "Orange: kept by the best trial." + (f" The first {len(shown)} columns." if len(shares) > len(shown) else "")
    colors = [ORANGE if in_best[name] else GREY for name in shown]
    return [
        bars("How often each column is kept", {name: shares[name] for name in shown}, "share of trials", note, colors)
    ]


def front_charts(study: Study) -> list[Chart]:
    first, *others = study.settings.objectives

    def placed(trials: Sequence[TrialRecord], at: int, name: str, color: str, size: int) -> Trace:
        x = (trial.scores[at] for trial in trials)
        y = (trial.score for trial in trials)
        return dots(trials, x, y, name, color=color, size=size)

    return [
        Chart(
            f"Pareto front: {first.name} against {other.name}",
            [placed(study.ranked, at, "complete trial", GREY, 5), placed(study.front, at, "front", ORANGE, 10)],
            {"xaxis": axis(other.name), "yaxis": axis(first.name)},
            default_pick(study),
        )
        for at, other in enumerate(others, 1)
        if study.ranked
    ]
