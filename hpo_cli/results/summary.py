"""Where a study stands."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hpo_cli.config.address import Address
from hpo_cli.data.findings import Finding
from hpo_cli.errors import HpoError, counted, counts_in_words, number, printable
from hpo_cli.evaluation.verdict import Verdict
from hpo_cli.model.member import describe
from hpo_cli.results.subject import Subject, subject_of
from hpo_cli.results.trials import as_columns, default_pick, describe_trial, describe_trials, exported_params
from hpo_cli.study.departure import departure_of
from hpo_cli.study.pace import slow_trials
from hpo_cli.study.study import Study, open_study, study_names
from hpo_cli.workers.heartbeat import liveness

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Summary:
    """`best` is the best trial as `hpo trials` gives it, and `params` are its parameters as exported.
    `verdict` and `predicts_with` speak of the saved model, which was made after `model_trials` trials.

    >>> summary.verdict.sentence
    >>> summary.trials_dataframe().sort_values("score")
    """

    study: str
    folder: Path
    metric: str
    direction: str
    trials: dict[str, int]
    best: dict[str, Any] | None
    params: dict[str, Any] | None
    verdict: Verdict | None
    predicts_with: str | None
    model_trials: int | None
    pareto_front: list[dict[str, Any]]  # trials, as `best` is; empty with one objective
    pick: str | None  # how `best` was picked from them
    findings: list[Finding]
    gain_over_export: float | None = None  # of the saved model, in the metric
    not_reproducible: str | None = None  # the reason, if the same config could give other trials
    run: str | None = None  # "live" or "killed", unless the last run has ended or was stopped in good order
    slow_trials: dict[int, str] = field(default_factory=dict)  # of a live run: a sentence for each, by number
    changes: list[str] = field(default_factory=list)  # how the config has been edited since the study began
    records: list[dict[str, Any]] = field(default_factory=list)  # every trial, in what `run` gives
    subject: Subject = field(default_factory=Subject, compare=False)  # for how its figures are worded

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def finished(self) -> int:
        return self.trials["complete"] + self.trials["pruned"]

    @property
    def reproducibility(self) -> str:
        if self.not_reproducible:
            return f"Another run may give other trials, because {self.not_reproducible}."
        return "These trials are reproducible: they do not depend on the clock or the number of workers."

    def as_json(self) -> dict[str, Any]:
        verdict = self.verdict and asdict(self.verdict) | {"sentence": self.verdict.sentence}
        fields = {
            name: value
            for name, value in asdict(replace(self, records=[])).items()
            if name not in ("records", "subject")
        }
        return fields | {"folder": str(self.folder), "verdict": verdict}

    def trials_dataframe(self) -> "pd.DataFrame":
        """One row for each trial, with the columns of `hpo trials --format csv`."""
        import pandas as pd

        return pd.DataFrame(as_columns(self.records))

    def _lines(self) -> dict[str, str]:
        best = self.best and f"{self.best['number']}, with {self.metric} {number(self.best['score'])}"
        lines = {
            "Study": f"{self.study}: {counts_in_words(self.trials)}",
            "Verdict": self.verdict.sentence if self.verdict else None,
            "Findings": " ".join(finding.text for finding in self.findings if finding.topic != "baseline"),
            "Model": self.predicts_with,
            "Best trial": best,
            "Its parameters": self.best
            and ", ".join(f"{name}={number(value)}" for name, value in self.best["params"].items()),
            "Files": str(self.folder) if self.folder.exists() else None,
        }
        return {name: printable(str(text)) for name, text in lines.items() if text}

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self._lines().items())

    def _repr_html_(self) -> str:
        cell = 'style="text-align: left; vertical-align: top"'
        rows = (
            f"<tr><th {cell}>{name}</th><td {cell}>{escape(text)}</td></tr>" for name, text in self._lines().items()
        )
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'


def failures_of(study: Study) -> str | None:
    failed = study.trials("failed")
    if not failed:
        return None
    first = failed[0].failure
    last = failed[-1].failure
    latest = "" if last == first else f" The latest: {last}"
    return f"{counted(len(failed), 'trial')} failed. The first cause: {first}{latest}"


def _state_of_the_run(study: Study) -> str | None:
    """A command that was killed before others went on with the study no longer counts."""
    commands = liveness(study.ledger)
    if any(commands.values()):
        return "live"
    latest = [trial for trial in (*study.trials("running"), *study.finished[-1:]) if trial.owner]
    return "killed" if commands and (not latest or any(trial.token in commands for trial in latest)) else None


def summarize(study: Study, folder: Path) -> Summary:
    ranked = study.ranked
    result = study.result
    run = _state_of_the_run(study)
    return Summary(
        study=study.name,
        folder=folder,
        metric=study.settings.metric,
        direction="maximize" if study.settings.objectives[0].maximize else "minimize",
        trials=study.counts | ({"imported": len(imported)} if (imported := study.imported) else {}),
        best=describe_trial(study, ranked[0]) if ranked else None,
        params=exported_params(ranked[0]) if ranked else None,
        verdict=result.verdict if result else None,
        predicts_with=describe(result.members) if result else None,
        model_trials=result.basis["trials"] if result else None,
        pareto_front=[describe_trial(study, trial) for trial in study.front] if study.is_pareto else [],
        pick=default_pick(study) if study.is_pareto else None,
        findings=study.findings,
        gain_over_export=result.gain_over_export if result else None,
        not_reproducible=departure_of(study),
        run=run,
        slow_trials=slow_trials(study) if run == "live" else {},
        subject=subject_of(study),
    )


def with_trials(study: Study, folder: Path) -> Summary:
    return replace(summarize(study, folder), records=describe_trials(study))


def summarize_all(studies_dir: Path, warn: Callable[[str], None]) -> list[Summary]:
    """Summarizes every study in a folder. A study that cannot be read gives a warning, and does not hide the others."""
    summaries = []
    for database in sorted(studies_dir.glob("*/study.db")):
        try:
            for name in study_names(Address(database)):
                with open_study(Address(database), name) as study:
                    summaries.append(summarize(study, database.parent))
        except HpoError as error:
            warn(str(error))
    return summaries


def by_verdict(summary: Summary) -> tuple[object, ...]:
    """A key that puts the best of each metric first."""
    expected = summary.verdict and summary.verdict.tuned
    return summary.metric, expected is None, (expected or 0) * (-1 if summary.direction == "maximize" else 1)
