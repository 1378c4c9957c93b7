"""Charts of the final model."""

from collections.abc import Callable

import numpy as np

from hpo_cli.report.chart import BLUE, GREY, Chart, Trace, axis, bars, named_axis, points
from hpo_cli.results.diagnostics import Curve, OutOfFold, calibration_curve, confusion_matrix, out_of_fold, roc_curve
from hpo_cli.study.study import Study

_MOST_FEATURES = 25
_MOST_CURVES = 8
_MOST_CLASSES = 20
_MOST_ROWS = 2000


def model_charts(study: Study) -> list[Chart]:
    charts, result, oof = [], study.result, out_of_fold(study)
    if result is not None and any(result.importances):
        shares = sorted(zip(study.schema.features, result.importances, strict=True), key=lambda pair: -pair[1])
        shares = [pair for pair in shares if pair[1] or not study.settings.select_features]
        charts.append(bars("Feature importance", dict(shares[:_MOST_FEATURES]), "share", "In the saved model."))
    if oof is not None:
        classes, note = study.schema.target.classes, f"Out-of-fold predictions of {oof.source}."
        charts += _class_charts(oof, classes, note) if classes else _number_charts(oof, note)
    return charts


def _dotted_line(x: list[float], y: list[float]) -> Trace:
    return points(x, y, "", "lines", line={"color": GREY, "dash": "dot"}, showlegend=False, hoverinfo="skip")


def _class_charts(oof: OutOfFold, classes: tuple[str, ...], note: str) -> list[Chart]:
    matrix = confusion_matrix(oof, len(classes))
    by_size = np.argsort(-matrix.sum(axis=1), kind="stable")
    codes = [1] if len(classes) == 2 else sorted(by_size[:_MOST_CURVES].tolist())

    def curves(title: str, curve: Callable[[OutOfFold, int], Curve], mode: str, x_title: str, y_title: str) -> Chart:
        traces = [_dotted_line([0, 1], [0, 1]), *(points(*curve(oof, code), classes[code], mode) for code in codes)]
        largest = f" The {len(codes)} largest classes." if len(classes) > _MOST_CURVES else ""
        return Chart(
            title, traces, {"xaxis": axis(x_title), "yaxis": axis(y_title), "showlegend": True}, note + largest
        )

    shown = sorted(by_size[:_MOST_CLASSES].tolist())
    names = [classes[code] for code in shown]
    heatmap = {"type": "heatmap", "z": matrix[np.ix_(shown, shown)].tolist(), "texttemplate": "%{z}", "hoverinfo": "z"}
    heatmap |= {"colorscale": [[0, "#f3f6fd"], [1, BLUE]], "showscale": False}
    layout = {"xaxis": named_axis(names, "predicted"), "yaxis": named_axis(names, "actual", autorange="reversed")}
    detail = f" {classes[1]!r} is predicted above {oof.threshold:.3g}." if oof.threshold is not None else ""
    detail += f" The {len(shown)} largest classes." if len(classes) > _MOST_CLASSES else ""
    return [
        curves("ROC", roc_curve, "lines", "false positive rate", "true positive rate"),
        curves("Calibration", calibration_curve, "lines+markers", "predicted probability", "observed share"),
        Chart("Confusion matrix", [heatmap], layout, note + detail),
    ]


def _number_charts(oof: OutOfFold, note: str) -> list[Chart]:
    rows = np.random.default_rng(0).permutation(len(oof.predictions))[:_MOST_ROWS]
    predicted, actual = oof.predictions[rows], oof.truth.y[rows]
    ends = [float(predicted.min()), float(predicted.max())]
    note += f" A sample of {_MOST_ROWS:,} rows." if len(oof.predictions) > _MOST_ROWS else ""

    def scatter(title: str, y: np.ndarray, y_title: str, ideal: list[float]) -> Chart:
        dots = points(predicted, y, "", "markers", marker={"color": BLUE, "size": 4, "opacity": 0.4})
        layout = {"xaxis": axis("predicted"), "yaxis": axis(y_title), "showlegend": False}
        return Chart(title, [dots, _dotted_line(ends, ideal)], layout, note)

    return [
        scatter("Actual against predicted", actual, "actual", ends),
        scatter("Residuals", actual - predicted, "actual less predicted", [0, 0]),
    ]
