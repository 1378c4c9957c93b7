"""Whether one study's model is better than another's by more than noise: `hpo compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from hpo_cli.arrays import Floats
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.folds import Scheme
from hpo_cli.data.target import Target, label_key
from hpo_cli.errors import InputError, counted
from hpo_cli.evaluation.combining import COMBINERS, DEFAULT_COMBINER
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.evaluation.verdict import Interval, Verdict, figure, verdict_from_folds, verdict_from_test
from hpo_cli.io.cells import Cells
from hpo_cli.metrics import Scorer, Thresholds
from hpo_cli.model.predictor import Model
from hpo_cli.results.assessment import FEWEST_ROWS, Labelled, judged, scorers_of

if TYPE_CHECKING:
    from hpo_cli.study.study import Study

_ON_A_FILE = "Compare them on labelled rows that neither has seen, with --data FILE."


@dataclass(frozen=True)
class Entry:
    """One study's line in a comparison. The gain is over the first study, and is positive if this one is better."""

    study: str
    score: float | None
    interval: Interval | None
    gain: float | None = None
    gain_interval: Interval | None = None
    cost: float | None = None  # per row at its own threshold, under the first study's costs

    def sentence(self, first: str, metric: str) -> str:
        if self.gain is None or self.gain_interval is None:
            return f"There are too few independent rows to compare {self.study!r} with {first!r}."
        low, high = self.gain_interval
        gain = f"its gain in {metric} is {figure(self.gain, 2)} (95%: {figure(low, 2)} to {figure(high, 2)})"
        if low <= 0 <= high:
            return f"{self.study!r} cannot be told from {first!r}: {gain}."
        return f"{self.study!r} is {'better' if low > 0 else 'worse'} than {first!r} by more than noise: {gain}."


@dataclass(frozen=True)
class Comparison:
    metric: str
    on: str
    studies: list[Entry]
    notices: list[str]

    @property
    def sentences(self) -> list[str]:
        return [entry.sentence(self.studies[0].study, self.metric) for entry in self.studies[1:]]


def _require_one_target(names: Sequence[str], targets: Sequence[Target]) -> None:
    keys = [list(map(label_key, (target.name, *target.classes))) for target in targets]
    for name, key in zip(names, keys, strict=True):
        if key != keys[0]:
            raise InputError(f"{name!r} and {names[0]!r} differ in their target or its classes, so no score compares.")


def _cost(scorer: Scorer, evidence: Evidence, contender: tuple[Floats, Thresholds]) -> float | None:
    has_costs = scorer.decision.costs is not None and scorer.name != "cost"
    return replace(scorer, name="cost").score(evidence.truth, *contender) if has_costs else None


def compare_on(cells: Sequence[Cells], models: Sequence[tuple[str, Model, FileOptions]]) -> Comparison:
    """Compares models on one file's rows. `cells` holds that file as each model's options read it."""
    _require_one_target([name for name, _, _ in models], [model.schema.target for _, model, _ in models])
    rows = [Labelled.of(model, read, options) for read, (_, model, options) in zip(cells, models, strict=True)]
    if any(labelled.table.truth.y.tolist() != rows[0].table.truth.y.tolist() for labelled in rows):
        raise InputError(f"The configs read other targets from {cells[0].source}. Give them the same data.missing.")
    scorer = scorers_of(models[0][1])[0]
    evidence = rows[0].evidence
    entries = list[Entry]()
    first = rows[0].contender(models[0][1])
    is_enough = len(rows[0].table) >= FEWEST_ROWS
    for labelled, (name, model, _) in zip(rows, models, strict=True):
        verdict = judged(
            scorer, rows[0], evidence, labelled.contender(model), *([first] if entries and is_enough else [])
        )
        cost = _cost(scorer, evidence, labelled.contender(model))
        entries.append(Entry(name, verdict.tuned, verdict.tuned_interval, verdict.gain, verdict.gain_interval, cost))
    notices = dict.fromkeys(notice for labelled in rows for notice in labelled.notices)
    return Comparison(scorer.name, f"{counted(len(rows[0].table), 'row')} of {cells[0].source}", entries, list(notices))


def compare_out_of_fold(studies: Sequence["Study"]) -> Comparison:
    """Compares studies by their out-of-fold predictions.

    Each model was chosen on these rows, so each score is corrected for its luck, as in the verdict."""
    first = studies[0]
    for study in studies:
        _require_paired(study, first)
    _require_one_target([study.name for study in studies], [study.schema.target for study in studies])
    scorer = first.scorer
    evidence = first.evidence
    entries = list[Entry]()
    measured = [_out_of_fold(study, scorer) for study in studies]
    for study, (contender, verdict, luck) in zip(studies, measured, strict=True):
        entry = Entry(study.name, verdict.tuned, verdict.tuned_interval)
        (base, _, base_luck) = measured[0]
        paired = verdict_from_test(verdict, scorer, evidence, [contender, base, base], None)
        if entries and paired.gain is not None and paired.gain_interval is not None:
            shift = base_luck - luck
            (low, high) = paired.gain_interval
            doubt = abs(shift) / 2
            entry = replace(entry, gain=paired.gain + shift, gain_interval=(low + shift - doubt, high + shift + doubt))
        entries.append(replace(entry, cost=_cost(scorer, evidence, contender)))
    return Comparison(scorer.name, str(first.settings.folds), entries, [])


def _require_paired(study: "Study", first: "Study") -> None:
    from hpo_cli.results.subject import subject_of  # comparing on a file needs no study, and so no Optuna

    subject_of(study).require_rows(study)
    result = study.result
    ours = study.settings.identity
    theirs = first.settings.identity
    if result is None:
        raise InputError(f"{study.name!r} has no model yet. Run it to its end with hpo run.")
    if study.settings.select_features:
        raise InputError(f"{study.name!r} chose its columns on its folds, which flatters it there. {_ON_A_FILE}")
    if ours["folds"]["rows"] != theirs["folds"]["rows"] or ours["table"]["target"] != theirs["table"]["target"]:
        raise InputError(f"{study.name!r} and {first.name!r} were scored on other rows or folds. {_ON_A_FILE}")
    if ours["table"].get("weight") != theirs["table"].get("weight"):
        raise InputError(f"{study.name!r} and {first.name!r} weigh their rows differently. {_ON_A_FILE}")
    if not {member.trial for member in result.members} <= study.predictions.keys():
        raise InputError(f"{study.name!r} has trials that are newer than its model. Run hpo resume first.")


def _out_of_fold(study: "Study", judge: Scorer) -> tuple[tuple[Floats, Thresholds], Verdict, float]:
    """Gives the saved model's predictions and threshold, its verdict by the judge, and how much luck flatters it."""
    result = study.result
    predictions = study.predictions
    evidence = study.evidence
    assert result is not None
    combiner = COMBINERS[DEFAULT_COMBINER](study.scorer, evidence, predictions, study.is_varied)
    blend = study.blend_of(result.members)
    most = len({member.trial for member in result.members})
    scheme: Scheme = "time" if study.is_in_time else "plain"
    verdict = result.verdict
    if (verdict.method, verdict.metric) != ("bbc-cv", judge.name) or study.scorer != judge:
        is_tuned_alike = study.scorer.tunes_threshold and study.scorer.name == judge.name
        scorer = study.scorer if is_tuned_alike else judge.held_at(result.threshold)
        verdict = verdict_from_folds(combiner, lambda trials: len(trials) <= most, blend, None, scheme, None, scorer)
    score = judge.score(evidence.truth, blend, result.threshold)
    return (blend, result.threshold), verdict, 0.0 if verdict.tuned is None else judge.sign * (verdict.tuned - score)
