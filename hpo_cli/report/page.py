"""The report: one HTML file with everything in it."""

import json
from importlib.resources import files
from pathlib import Path

import jinja2

from hpo_cli.evaluation.verdict import figure
from hpo_cli.files import write_text
from hpo_cli.report.driver_charts import driver_charts
from hpo_cli.report.evolution_charts import column_charts, front_charts, generation_charts
from hpo_cli.report.quality_charts import quality_charts
from hpo_cli.report.search_charts import parameter_charts, search_charts
from hpo_cli.results.diagnostics import out_of_fold
from hpo_cli.results.overview import about_the_model
from hpo_cli.results.parameters import edges
from hpo_cli.results.summary import summarize
from hpo_cli.results.trials import export_record
from hpo_cli.study.study import Study
from hpo_cli.transforms import TRANSFORMS
from hpo_cli.version import __version__

_DRIVERS = "What drives the model"
_QUALITY = "How well it predicts"
_CHOSEN = " The columns were chosen on these rows, so the charts flatter the model."


def write_report(study: Study, path: Path) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hpo_cli.report", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["figure"] = figure
    summary = summarize(study, path.parent)
    export = export_record(study) if study.ranked else {}
    oof = out_of_fold(study)
    caveat = _CHOSEN if study.settings.select_features else ""
    failures = [trial.failure for trial in study.trials("failed") if trial.failure]
    page = environment.get_template("report.html").render(
        summary=summary,
        target=summary.subject.target(study),
        data=summary.subject.about_the_data(study),
        plain_words=about_the_model(study, oof),
        notes={
            _DRIVERS: "An effect is how the prediction moves as one column changes and the others stay. "
            "It describes the model, and need not be a cause.",
            _QUALITY: oof and f"On rows that each fold's model had not seen, for {oof.source}.{caveat}",
        },
        folds=study.settings.folds,
        failures=list(dict.fromkeys(failures))[:5],
        edges=edges(study),
        sections={
            _DRIVERS: driver_charts(study),
            _QUALITY: quality_charts(study, oof),
            "The trade-off": front_charts(study),
            "The search": search_charts(study),
            "The evolution": generation_charts(study),
            "The columns": column_charts(study),
            "Score against each parameter": parameter_charts(study),
        },
        params=_one_per_line(summary.params or {}),
        steps=[step for name in TRANSFORMS for step in export.get(name, {}).get("steps", ())],
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"),
        version=__version__,
    )
    write_text(path, page)


def _one_per_line(params: dict[str, object]) -> str:
    return "{\n" + ",\n".join(f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in params.items()) + "\n}"
