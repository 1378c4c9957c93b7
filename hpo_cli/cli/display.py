"""What the terminal shows. All text goes through `Text`, so none of the user's is read as markup."""

import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from hpo_cli.errors import counted, counts_in_words, listing, number, printable
from hpo_cli.listener import Listener, Progress
from hpo_cli.space.syntax import inline

if TYPE_CHECKING:
    from hpo_cli.commands.checking import Checked
    from hpo_cli.results.assessment import Assessment, Total
    from hpo_cli.results.comparison import Comparison
    from hpo_cli.results.summary import Summary

_PLAIN_LINE_SECONDS = 5


def _text(value: object, style: str = "") -> Text:
    return Text(printable(str(value)), style)


def _say(line: object, style: str = "", stderr: bool = False) -> None:
    Console(stderr=stderr).print(_text(line, style), soft_wrap=True)


def _span(interval: tuple[float, float] | None) -> str:
    if interval is None:
        return ""
    return " to ".join(f"{end:,.0f}" if abs(end) >= 1e4 else f"{end:.4g}" for end in interval)


def _show_table(header: Sequence[str], rows: Iterable[Iterable[object]], is_cut: bool = False) -> None:
    """Prints a table. On a terminal the last column wraps or, with `is_cut`, is cut at the terminal's edge."""
    table = Table(box=None, pad_edge=False)
    for position, name in enumerate(header, 1):
        table.add_column(_text(name), overflow="fold", no_wrap=position < len(header))
    for row in rows:
        table.add_row(*(_text(number(cell)) for cell in row))
    console = Console()
    is_bounded = sys.stdout.isatty()
    for line in Console(width=None if is_bounded and not is_cut else 10_000).render_lines(table, pad=False):
        text = Text.assemble(*((part.text, part.style or "") for part in line))
        text.rstrip()
        console.print(text, no_wrap=True, overflow="ellipsis" if is_bounded else "ignore", soft_wrap=not is_bounded)


def show_error(message: str) -> None:
    _say(f"Error: {message}", "red", stderr=True)


class Terminal(Listener):
    """A live bar on a terminal, and a plain line now and then elsewhere."""

    def __init__(self, stream: TextIO | None = None) -> None:
        """With a `stream`, it writes there, and leaves standard error to the program."""
        self._console = Console(stderr=True, file=stream)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=stream is None,
        )
        self._last_line = (0.0, "")

    def close(self) -> None:
        self._live.stop()

    def notice(self, text: str) -> None:
        self._console.print(_text(text), soft_wrap=True)

    def warning(self, text: str) -> None:
        self._console.print(_text(f"Warning: {text}", "yellow"), soft_wrap=True)

    def progress(self, progress: Progress) -> None:
        parts = progress.parts
        if self._console.is_interactive:
            bar = Table.grid(padding=(0, 1))
            bar.add_row(progress.phase, ProgressBar(1, progress.share_done, width=20), _text(" · ".join(parts)))
            self._live.start()
            self._live.update(bar, refresh=True)
        elif time.monotonic() > self._last_line[0] + _PLAIN_LINE_SECONDS or progress.phase != self._last_line[1]:
            self._last_line = (time.monotonic(), progress.phase)
            self.notice(f"{progress.phase}: {'; '.join(parts)}")


def _show_best(best: dict[str, Any], summary: "Summary", label: str) -> None:
    others = "".join(f", {name} {number(score)}" for name, score in best.get("also_report", {}).items())
    _say(f"{label}: trial {best['number']}, {summary.subject.scoring}{summary.metric} {number(best['score'])}{others}.")
    rounds = {"rounds": best["rounds"]} if best.get("rounds") else {}
    family = summary.subject.label_of(best["model"])
    _say(f"  {family}{_params(best['params'] | rounds)}", "dim")
    if "features" in best:
        _say(f"  {counted(best['n_features'], 'column')}: {listing(best['features'], 30)}", "dim")


def show_summary(summary: "Summary", ended: bool) -> None:
    _say(f"Study {summary.study!r}: {counts_in_words(summary.trials)}.", "bold")
    if summary.run == "live":
        _say("A run is live.")
    elif summary.run == "killed":
        _say("Its run was killed, and nothing is running. No finished trial is lost: run it again to go on.", "yellow")
    for sentence in summary.slow_trials.values():
        _say(sentence, "yellow")
    if front := summary.pareto_front:
        _say("Pareto front:")
        rows = ((trial["number"], *trial["objectives"].values(), trial["model"]) for trial in front)
        _show_table(("trial", *front[0]["objectives"], "model"), rows)
        _say(summary.pick)
    if summary.best is not None:
        _show_best(summary.best, summary, "Best" if summary.gain_over_export is None else "Best to export")
    if summary.verdict is not None:
        is_current = summary.model_trials == summary.finished
        _say(
            f"Verdict{'' if is_current else f' after {summary.model_trials} trials'}: {summary.verdict.sentence}",
            "bold",
        )
        _say(f"hpo predict uses {summary.predicts_with}; hpo export gives one trial's parameters.")
        if (gain := summary.gain_over_export) is not None:
            lead = f"gains {number(float(f'{gain:.2g}'))} in {summary.metric}" if gain > 0 else "gains nothing"
            _say(f"On rows that chose neither, that ensemble {lead} over the exported trial.")
    for finding in summary.findings:
        if finding.topic != "baseline":  # the verdict begins with that one
            _say(f"Note: {finding.text}", "yellow")
    if summary.changes:
        _say("The config has been edited, and this is the study from before:", "bold red")
        _say("\n".join(f"  - {change}" for change in summary.changes[:12]), "red")
        _say("hpo run --restart starts a study of the edited config.")
    if ended:
        _say(f"In {summary.folder}: best.json, {'model/, ' if summary.predicts_with else ''}report.html")
    elif summary.finished and not summary.changes:
        _say(summary.reproducibility)


def _params(params: dict[str, Any]) -> str:
    """A float keeps its point, since 1 and 1.0 may mean different things to a library."""
    rounded = {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in params.items()}
    return " ".join(f"{name}={value if isinstance(value, float) else inline(value)}" for name, value in rounded.items())


def show_studies(summaries: Sequence["Summary"]) -> None:
    if not summaries:
        _say("There is no study under ./studies/. To see one elsewhere, name its config.")
        return
    rows = (
        (summary.study, summary.metric, *_expectation(summary), counts_in_words(summary.trials))
        for summary in summaries
    )
    _show_table(("study", "metric", "expected", "95%", "trials"), rows)


def _expectation(summary: "Summary") -> tuple[object, str]:
    if summary.verdict is not None and summary.verdict.tuned is not None:
        return summary.verdict.tuned, _span(summary.verdict.tuned_interval)
    if summary.best is not None and (score := summary.subject.expectation(summary.best["score"])) is not None:
        return score, "(best trial)"
    return None, "(no verdict)"


def show_assessment(found: "Assessment", by: str) -> None:
    if isinstance(found.threshold, list):
        cut = ", with a threshold for each class"
    else:
        cut = "" if found.threshold is None else f", with the threshold at {found.threshold:.4g}"
    weights = "" if found.weight is None else f", with scores and totals weighted by {found.weight!r}"
    _say(f"On {counted(found.rows, 'labelled row')}{weights}{cut}:", "bold")
    scores = ((name, scored.score, _span(scored.interval), scored.constant) for name, scored in found.metrics.items())
    _show_table(("metric", "score", "95%", "best constant"), scores)
    totals = [(name, total.actual, total.predicted, _ratio(total)) for name, total in found.totals.items()]
    if totals:
        _say("")
        _show_table(("total of", "actual", "predicted", "predicted / actual"), totals)
    _say("")
    for told in (found.verdict, found.cost, found.coverage):
        if told is not None:
            _say(told.sentence)
    if band := found.interval_coverage:
        _say(f"Intervals at {band['level']:g} hold {band['covered']:.1%} of these targets.")
    for drift in found.drift or ():
        _say(f"Drift: {drift.text}", "yellow")
    if found.drift == []:
        _say("No column has drifted.")
    if found.by:
        metric = next(iter(found.metrics))
        has_one_total = len(found.totals) == 1
        rows = []
        for group in found.by:
            scored = group.metrics[metric]
            total = next(iter(group.totals.values()), None)
            sums = (total.actual, total.predicted, _ratio(total)) if total and has_one_total else ()
            rows.append((group.value[:40], group.rows, scored.score, _span(scored.interval), *sums))
        _say("")
        _show_table((by, "rows", metric, "95%", *(("actual", "predicted", "ratio") if has_one_total else ())), rows)


def _ratio(total: "Total") -> str:
    return f"{total.predicted / total.actual:.3f}" if total.actual > 0 else ""


def show_comparison(comparison: "Comparison") -> None:
    _say(f"On {comparison.on}:", "bold")
    header = ["study", comparison.metric, "95%", "gain", "95%"]
    if comparison.studies[0].cost is not None:
        header.append("cost per row")
    rows = (
        (entry.study, entry.score, _span(entry.interval), entry.gain, _span(entry.gain_interval), entry.cost)[
            : len(header)
        ]
        for entry in comparison.studies
    )
    _show_table(header, rows)
    _say("\n".join(comparison.sentences))


def show_trials(records: Sequence[dict[str, Any]], metric: str, sign: int) -> None:
    records = sorted(
        records, key=lambda trial: (trial["score"] is None, "feasible" in trial, sign * (trial["score"] or 0))
    )
    flat = [trial | trial.get("objectives", {}) | trial.get("also_report", {}) for trial in records]
    scores = [name for key in ("objectives", "also_report") for trial in records for name in trial.get(key, ())]
    names = [
        name
        for name in dict.fromkeys([*scores, "n_features", "generation", "companion", "rounds", "old_score", "feasible"])
        if name != metric
    ]
    names = [name for name in names if any(trial.get(name) is not None for trial in flat)]
    if len({record["model"] for record in records} - {None}) > 1:
        names.append("model")
    rows = (
        (
            trial["number"], trial["state"], trial["score"], *map(trial.get, names),
            trial["seconds"] and round(trial["seconds"], 2), f"{_params(trial['params'])} {trial.get('failure', '')}",
        )
        for trial in flat
    )  # fmt: skip
    _show_table(("trial", "state", metric, *names, "seconds", "parameters"), rows, is_cut=True)


def show_check(checked: "Checked") -> None:
    if checked.columns:
        _show_table(("column", "type", "missing", "values"), checked.columns)
    for family, space in checked.spaces.items():
        if not space:
            continue
        _say(f"\nSpace of {family}:" if len(checked.spaces) > 1 else "\nSpace:", "bold")
        for name, declaration in space.items():
            _say(f"  {name}: {inline(declaration)}")
    _say("\n" + "\n".join(checked.lines))
    for warning in checked.warnings:
        Terminal().warning(warning)
