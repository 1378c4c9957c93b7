"""What a study's results say because of what it tunes: models of a table, or the user's own code."""

from collections.abc import Sequence
from typing import Any

from hpo_cli.candidate import Candidate
from hpo_cli.data.target import Target
from hpo_cli.errors import InputError
from hpo_cli.metrics import METRICS
from hpo_cli.results.overview import about_the_data
from hpo_cli.search.trial import TrialRecord
from hpo_cli.study.identity import tunes_a_table
from hpo_cli.study.study import Study
from hpo_cli.transforms import with_schemas

_MOST_STEPS = 120  # of a curve


class Subject:
    """The user's own code, of which only parameters and scores are known."""

    scoring = ""  # the word before a trial's score
    about_scores = ""
    about_curves = "As reported."

    def label_of(self, family: str) -> str:
        """Gives the text that goes before a trial's parameters."""
        return ""

    def expectation(self, best_score: float) -> float | None:
        """Gives the score to expect of a study that has no verdict."""
        return best_score

    def require_rows(self, study: Study) -> None:
        raise InputError(f"{study.name!r} tunes a function, which has no rows to compare on. Use hpo status.")

    def default_trial(self, study: Study) -> TrialRecord:
        """The trial to train again, where none is named."""
        return study.ranked[0]

    def details(self, trial: TrialRecord) -> dict[str, Any]:
        return {}

    def exported(self, study: Study, trial: TrialRecord) -> dict[str, Any]:
        """Gives what an export needs, beside a trial's parameters, for them to be used."""
        return {}

    def target(self, study: Study) -> Target | None:
        return None

    def about_the_data(self, study: Study) -> str | None:
        return None

    def curve(self, trial: TrialRecord) -> Sequence[Sequence[float]]:
        reports = sorted(trial.reports.items())
        return reports[:: -1 - len(reports) // _MOST_STEPS][::-1]

    def curve_axes(self, metric: str) -> tuple[str, str, str]:
        """The title and scale of the horizontal axis, and the title of the vertical one."""
        return "step", "linear", metric


class TableSubject(Subject):
    scoring = "cross-validated "
    about_scores = "Cross-validated scores. The best of many is a lucky one."
    about_curves = "On the first fold, which every trial trains."

    def label_of(self, family: str) -> str:
        return f"{family}: "

    def expectation(self, best_score: float) -> None:
        """Gives no score, since the best of many cross-validated scores would flatter."""

    def require_rows(self, study: Study) -> None:
        pass

    def default_trial(self, study: Study) -> TrialRecord:
        """The exported trial, unless that would leave a text's words unread."""
        return study.contenders[0] if study.schema.texts else study.ranked[0]

    def details(self, trial: TrialRecord) -> dict[str, Any]:
        return {} if trial.recipe is None else {"rounds": trial.rounds}

    def exported(self, study: Study, trial: TrialRecord) -> dict[str, Any]:
        candidate = Candidate.from_stored(trial.recipe)
        schema = study.schema.narrowed(candidate.mask)
        optional = {
            "classes": schema.target.labels,
            "threshold": study.threshold_of(trial),
            "also_report": study.other_scores_of(trial),
        }
        record: dict[str, Any] = {"features": schema.features}
        record |= {key: value for key, value in optional.items() if value}
        if isinstance(record.get("threshold"), list):
            record["decision"] = (
                "Divide each class's probability by its threshold, and predict the class with the most."
            )
        record["columns"] = schema.encoding()
        for name, transform, given in with_schemas(candidate.transforms, study.schema):
            if steps := transform.exported(given):
                record[name] = steps
        if findings := study.findings:
            record["findings"] = [finding.as_json() for finding in findings]
        return record

    def target(self, study: Study) -> Target:
        return study.schema.target

    def about_the_data(self, study: Study) -> str:
        return about_the_data(study)

    def curve(self, trial: TrialRecord) -> Sequence[Sequence[float]]:
        return trial.curve

    def curve_axes(self, metric: str) -> tuple[str, str, str]:
        is_by_rows = metric in METRICS and METRICS[metric].rows
        return "round", "log", metric if is_by_rows else "the loss that stops training"


def subject_of(study: Study) -> Subject:
    return TableSubject() if tunes_a_table(study) else Subject()
