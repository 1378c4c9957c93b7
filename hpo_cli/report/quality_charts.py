"""Charts of how well the final model predicts."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.metrics import Costs, binary_cut, rule_in_words, weights_of
from hpo_cli.report.chart import (
    BLUE,
    COLORS,
    GREY,
    ORANGE,
    PERCENT,
    Chart,
    Trace,
    axis,
    named_axis,
    points,
    short,
)
from hpo_cli.results import diagnostics
from hpo_cli.results.diagnostics import Cuts, OutOfFold
from hpo_cli.study.study import Study

_MOST_CURVES = 8
_MOST_CLASSES = 20
_MOST_ROWS = 2000
_LEAST_FLAGGED = 0.005  # above the first few rows, precision is all chance
_DEPTHS = (1, 3, 5, 10, 20)


def quality_charts(study: Study, oof: OutOfFold | None) -> list[Chart]:
    if oof is None:
        return []
    if oof.truth.query is not None:
        return [_depth_chart(study, oof)]
    return _class_charts(study, oof) if study.schema.target.has_classes else _number_charts(study, oof)


def _dotted_line(x: Iterable[float], y: Iterable[float]) -> Trace:
    return points(x, y, "", "lines", line={"color": GREY, "dash": "dot"}, showlegend=False, hoverinfo="skip")


def _mark(x: float, y: float, name: str) -> Trace:
    return points([x], [y], name, "markers", marker={"color": ORANGE, "size": 10})


def _class_charts(study: Study, oof: OutOfFold) -> list[Chart]:
    classes = study.schema.target.classes
    is_binary = study.schema.target.task == "binary"
    matrix = diagnostics.confusion_matrix(oof, len(classes))
    by_size = np.argsort(-matrix.sum(axis=1), kind="stable")
    codes = [1] if is_binary else sorted(by_size[:_MOST_CURVES].tolist())
    cuts = {code: class_cuts for code in codes if (class_cuts := Cuts.of(oof, code))}
    largest = f" The {len(codes)} largest classes." if len(classes) > _MOST_CURVES else ""

    def curves(
        line: Callable[[Cuts], tuple[Floats, Floats]], figure: Callable[[Cuts], str] = lambda _: ""
    ) -> list[Trace]:
        return [
            points(*line(class_cuts), classes[code][:24] + figure(class_cuts), "lines", line={"color": color})
            for color, (code, class_cuts) in zip(COLORS, cuts.items(), strict=False)
        ]

    def chart(title: str, traces: list[Trace], x_title: str, y_axis: dict[str, object], note: str) -> Chart:
        return Chart(
            title, traces, {"xaxis": axis(x_title, **PERCENT), "yaxis": y_axis, "showlegend": True}, note + largest
        )

    def lift(own: Cuts) -> tuple[Floats, Floats]:
        shown = own.flagged >= _LEAST_FLAGGED
        return own.flagged[shown], own.recall[shown] / own.flagged[shown]

    precise = curves(lambda curve: (curve.recall[curve.flagged >= _LEAST_FLAGGED], lift(curve)[1] * curve.base_rate))
    if is_binary:
        precision, recall, flagged = diagnostics.precision_and_recall(oof)
        if flagged:
            precise.append(_mark(recall, precision, f"at the threshold, {binary_cut(oof.threshold):.3g}"))
    roc = curves(lambda curve: (curve.wrong / curve.wrong[-1], curve.recall), lambda curve: f" (AUC {curve.auc:.3f})")
    charts = [
        chart(
            "Precision and recall",
            precise,
            "recall (the share that is found)",
            axis("precision", rangemode="tozero", **PERCENT),
            "Flagging more rows finds more of the class, and more of those flagged are wrong.",
        ),
        chart(
            "Lift",
            [_dotted_line([0, 1], [1, 1]), *curves(lift)],
            "share of rows, the likeliest first",
            axis("times as many as by chance", rangemode="tozero"),
            "How much better than chance the top of the list is.",
        ),
        chart(
            "ROC",
            [_dotted_line([0, 1], [0, 1]), *roc],
            "false positive rate",
            axis("true positive rate", **PERCENT),
            "An AUC of 0.5 is chance, and 1 is perfect.",
        ),
    ]
    if cuts and (costs := study.decision.costs) is not None:
        charts.insert(0, _cost_chart(cuts[1], costs, oof))
    return [
        *(charts if cuts else ()),
        _calibration_chart(oof, {code: classes[code] for code in codes}),
        _confusion_chart(oof, classes, matrix),
    ]


def _cost_chart(cuts: Cuts, costs: Costs, oof: OutOfFold) -> Chart:
    cost = cuts.cost(costs)
    threshold = binary_cut(oof.threshold)
    shown = cuts.thresholds > 0
    _, recall, flagged = diagnostics.precision_and_recall(oof)
    paid = costs.false_negative * cuts.base_rate * (1 - recall) + costs.false_positive * (
        flagged - recall * cuts.base_rate
    )
    ends = [min(threshold, cuts.thresholds[shown].min(initial=1)), max(threshold, cuts.thresholds[0])]
    traces = [
        points(cuts.thresholds[shown], cost[shown], "the model", "lines", line={"color": BLUE}),
        points(ends, [cost[0]] * 2, "acting on no one", "lines", line={"color": GREY, "dash": "dot"}),
        _mark(threshold, paid, f"the threshold, {threshold:.3g}"),
    ]
    top = 1.05 * min(cost.max(), 2 * max(paid, min(cost[0], cost[-1])))
    layout = {"xaxis": axis("threshold"), "yaxis": axis("cost per row", range=[0, max(top, 1.05 * cost[0])])}
    note = f"A miss costs {costs.false_negative:g}, and a false alarm {costs.false_positive:g}."
    return Chart("Cost against threshold", traces, layout, note)


def _calibration_chart(oof: OutOfFold, names: dict[int, str]) -> Chart:
    traces = []
    top = 0.0
    for color, (code, name) in zip(COLORS, names.items(), strict=False):
        predicted, observed, errors = diagnostics.calibration(oof, code)
        noise = {"error_y": {"array": short(2 * errors), "color": GREY, "width": 0}} if len(names) == 1 else {}
        traces.append(points(predicted, observed, name, "lines+markers", line={"color": color}, **noise))
        top = max(top, predicted.max())
    layout = {
        "xaxis": axis("predicted chance", **PERCENT),
        "yaxis": axis("observed share", rangemode="nonnegative", **PERCENT),
    }
    note = "On the dotted line, a predicted chance can be taken at its word."
    note += " The bars show how far chance alone would move a point." if len(names) == 1 else ""
    return Chart("Calibration", [_dotted_line([0, top], [0, top]), *traces], layout | {"showlegend": True}, note)


def _confusion_chart(oof: OutOfFold, classes: tuple[str, ...], matrix: np.ndarray) -> Chart:
    shown = sorted(np.argsort(-matrix.sum(axis=1), kind="stable")[:_MOST_CLASSES].tolist())
    names = [classes[code] for code in shown]
    heatmap = {"type": "heatmap", "z": matrix[np.ix_(shown, shown)].tolist(), "texttemplate": "%{z}", "hoverinfo": "z"}
    heatmap |= {"colorscale": [[0, "#f3f6fd"], [1, BLUE]], "showscale": False}
    layout = {"xaxis": named_axis(names, "predicted"), "yaxis": named_axis(names, "actual", autorange="reversed")}
    note = "Numbers of rows." if oof.threshold is None else f"It predicts {rule_in_words(oof.threshold, classes)}."
    note += f" The {len(shown)} largest classes." if len(classes) > _MOST_CLASSES else ""
    return Chart("Confusion matrix", [heatmap], layout, note)


def _depth_chart(study: Study, oof: OutOfFold) -> Chart:
    scorer = study.scorer
    traces = []
    for name, scores, color in (("the model", oof.predictions, BLUE), ("chance", np.zeros(len(oof.predictions)), GREY)):
        at_depths = (replace(scorer, loss=scorer.loss.model_copy(update={"at": at})) for at in _DEPTHS)
        y = [depth_scorer.score(oof.truth, scores) for depth_scorer in at_depths]
        traces.append(points(_DEPTHS, y, name, "lines+markers", line={"color": color}))
    layout = {"xaxis": axis("first rows of each query"), "yaxis": axis(scorer.name, range=[0, 1])}
    return Chart("Score by depth", traces, layout, "1 is the best possible order.")


def _number_charts(study: Study, oof: OutOfFold) -> list[Chart]:
    rows = np.random.default_rng(0).permutation(len(oof.predictions))[:_MOST_ROWS]
    predicted = oof.predictions[rows]
    actual = oof.truth.y[rows]
    ends = [float(predicted.min()), float(predicted.max())]
    note = f"A sample of {_MOST_ROWS:,} rows." if len(oof.predictions) > _MOST_ROWS else "Each dot is a row."

    def scatter(title: str, y: np.ndarray, y_title: str, ideal: list[float]) -> Chart:
        dots = points(predicted, y, "", "markers", marker={"color": BLUE, "size": 4, "opacity": 0.4})
        layout = {"xaxis": axis("predicted"), "yaxis": axis(y_title), "showlegend": False}
        return Chart(title, [dots, _dotted_line(ends, ideal)], layout, note)

    def means(title: str, groups: np.ndarray, names: tuple[str, ...], x_title: str, note: str) -> Chart:
        *both, _ = diagnostics.means_by(groups, oof.truth.y, oof.predictions, weights_of(oof.truth))
        x = range(len(both[0]))
        lines = zip(both, ("predicted", "actual"), (BLUE, ORANGE), strict=True)
        traces = [points(x, y, name, "lines+markers", line={"color": color}) for y, name, color in lines]
        x_axis = named_axis(names if len(names) == len(x) else range(1, len(x) + 1), x_title)
        return Chart(title, traces, {"xaxis": x_axis, "yaxis": axis(f"mean {study.schema.target.name}")}, note)

    deciles = diagnostics.deciles_of(oof.predictions)
    charts = [
        means("Actual against predicted, by decile", deciles, (), "decile", "Rows in ten groups, by their prediction.")
    ]
    if study.is_in_time:
        periods = study.result.periods if study.result else ()
        later = "Each period was predicted from earlier ones."
        charts.append(means("Actual against predicted, over time", study.evidence.blocks, periods, "period", later))
    return [
        *charts,
        scatter("Actual against predicted", actual, "actual", ends),
        scatter("Residuals", actual - predicted, "actual less predicted", [0, 0]),
    ]
