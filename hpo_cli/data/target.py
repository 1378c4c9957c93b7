"""The column to predict: its task, and its labels as codes."""

import math
import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.column_reader import ColumnReader
from hpo_cli.data.columns import TRUTH_WORDS, Column
from hpo_cli.errors import InputError, listing, suggestion
from hpo_cli.io.numbers import Spellings
from hpo_cli.io.totals import refuse_labelled_totals, refuse_summed_target
from hpo_cli.io.words import Words, in_natural_order, level_of
from hpo_cli.tasks import TASKS

MAX_CLASSES = 1000
_MOST_RELEVANCE = 30  # LightGBM's
Expected = str | None  # a task, or "classes" for either of two
_KEY = ("data", "target")
_MISSING_OR_CLASS = ("na", "n/a", "nan", "null", "#n/a", "<na>", "?")


@dataclass(frozen=True)
class Target:
    name: str
    task: str
    classes: tuple[str, ...] = ()  # in the order of their codes; the second of two is the positive one

    @property
    def has_classes(self) -> bool:
        return TASKS[self.task].has_classes

    @property
    def outputs(self) -> int:
        return TASKS[self.task].outputs(len(self.classes))

    @property
    def labels(self) -> list[str] | list[int] | list[bool]:
        """The classes as Python would hold them: numbers or booleans, if all of them are."""
        if {label.lower() for label in self.classes} == {"true", "false"}:
            return [label.lower() == "true" for label in self.classes]
        if all(re.fullmatch("0|-?[1-9][0-9]*", level_of(label)) for label in self.classes):
            return [int(level_of(label)) for label in self.classes]
        return list(self.classes)


def label_key(label: str) -> str:
    """What spellings of one class have in common."""
    return level_of(" ".join(label.casefold().split()))


def learn_target(
    reader: ColumnReader,
    name: str,
    expected: Expected,
    positive: str | None,
    is_text: bool,
    notices: list[str],
    was_positive: str | None = None,
) -> tuple[Target, Floats]:
    refuse_labelled_totals(reader.cells, name)
    if expected == "ranking":
        values = _relevances(reader, name)
        _check_numbers(reader, name, values)
        return Target(name, "ranking"), values
    if expected == "regression":
        values = reader.numbers(name)
    elif expected is None and not is_text:
        column, values = reader.infer(name)
        if column.kind == "date":
            raise InputError(f"{name!r} holds dates, and hpo predicts numbers or classes.", _KEY)
        if column.kind == "number" and _has_over_two_values(values):
            expected = "regression"
    if expected == "regression":
        _check_numbers(reader, name, values)
        return Target(name, "regression"), values
    counts, spelling = _count_classes(reader, name, is_text, notices)
    task = _task_of_classes(name, [spelling[key] for key in counts], expected)
    keys = in_natural_order(set(counts))
    if task == "binary":
        if positive is None and was_positive is not None and label_key(was_positive) in counts:
            positive = was_positive
        chosen = label_key(positive) if positive is not None else _usual_positive(keys, counts)
        if chosen not in counts:
            message = f"{name!r} has no class {positive!r}. {suggestion(positive, spelling.values())}"
            raise InputError(message, ("data", "positive"))
        keys.sort(key=chosen.__eq__)
    target = Target(name, task, tuple(spelling[key] for key in keys))
    return target, read_target(reader, target, name)


def _usual_positive(keys: list[str], counts: Counter[str]) -> str:
    """Picks the positive class: the one that says yes, however common. Otherwise the rarer, and of equals the later."""
    no = [key for key in keys if key in ("0", "-1") or TRUTH_WORDS.get(key) == 0]
    yes = [key for key in keys if key in ("true", "yes") or (no and (key in ("1", "+1") or TRUTH_WORDS.get(key)))]
    return yes[0] if len(yes) == 1 else min(reversed(keys), key=counts.__getitem__)


def read_target(reader: ColumnReader, target: Target, name: str) -> Floats:
    """Reads the target as numbers or class codes, with NaN for rows that have none."""
    refuse_labelled_totals(reader.cells, name)
    if target.task == "ranking":
        return _relevances(reader, name)
    if target.task == "regression":
        return _finite(reader, name, reader.numbers(name))
    words = reader.words(name)
    known = {label_key(label): float(code) for code, label in enumerate(target.classes)}
    codes = np.array([known.get(label_key(word), math.nan) for word in words.texts])
    for index in np.flatnonzero(np.isnan(codes)):  # some test files end each row with a full stop
        codes[index] = known.get(label_key(words.texts[index].removesuffix(".")), math.nan)
    unknown = np.isnan(codes) & ~words.spells_missing
    if unknown.any():
        problem = f"is none of the study's classes ({listing(target.classes)})."
        raise reader.cells.error_at(name, words.first_row(unknown), problem)
    return words.per_row(codes)


def _relevances(reader: ColumnReader, name: str) -> Floats:
    column = reader.infer(name)[0]
    is_an_answer = column.kind == "boolean" or column.ignore_case
    values = reader.read(Column(name, "boolean"), name) if is_an_answer else reader.numbers(name)
    if (odd := ~np.isnan(values) & ~np.isin(values, np.arange(_MOST_RELEVANCE + 1))).any():
        problem = f"is no relevance, which is a whole number from 0 to {_MOST_RELEVANCE}. Put the values into grades."
        raise reader.cells.error_at(name, int(np.argmax(odd)), problem)
    return values


def _has_over_two_values(values: Floats) -> bool:
    # The first rows mostly settle it, which saves sorting the column.
    return any(len(np.unique(part[~np.isnan(part)])) > 2 for part in (values[:1000], values))


def _finite(reader: ColumnReader, name: str, values: Floats) -> Floats:
    too_large = np.abs(values) > 1e38  # LightGBM holds targets in 32 bits
    if too_large.any():
        raise reader.cells.error_at(name, int(np.argmax(too_large)), "is too large for a target. Mend or blank it.")
    refuse_summed_target(reader.cells, name, values)
    return values


def _check_numbers(reader: ColumnReader, name: str, values: Floats) -> None:
    known = _finite(reader, name, values)[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        raise InputError(f"{name!r} has {'one' if len(known) else 'no'} value, so there is nothing to learn.", _KEY)


def _count_classes(
    reader: ColumnReader, name: str, is_text: bool, notices: list[str]
) -> tuple[Counter[str], dict[str, str]]:
    """Rows per class, and each class's most common spelling."""
    words = reader.words(name)
    if len(words.distinct) > 20 * MAX_CLASSES:
        raise _too_many(name, len(words.distinct))
    missing = np.array([not word for word in words.texts]) if is_text else _missing_labels(reader, name, words)
    spellings: dict[str, Counter[str]] = {}
    for word, count, is_missing in zip(words.texts, words.counts, missing, strict=True):
        if not is_missing:
            spellings.setdefault(label_key(word), Counter())[word] += int(count)
    usual = {key: max(sorted(seen), key=seen.__getitem__) for key, seen in spellings.items()}
    merged = [f"{listing(map(repr, seen))} as {usual[key]!r}" for key, seen in spellings.items() if len(seen) > 1]
    if merged:
        notices.append(f"Labels that differ only by case or spaces are one class: {'; '.join(merged[:5])}.")
    return Counter({key: seen.total() for key, seen in spellings.items()}), usual


def _missing_labels(reader: ColumnReader, name: str, words: Words) -> np.ndarray:
    others = words.distinct.filter(~words.spells_missing)
    answers = {word.lower() for word in others.to_pylist()}
    if len(answers) > 1 and (answers <= TRUTH_WORDS.keys() or Spellings.of(others).is_number.all()):
        return words.spells_missing
    doubtful = np.array([word.lower() in _MISSING_OR_CLASS for word in words.texts])
    if doubtful.any():
        problem = (
            "could be a class or a missing target. List it under data.missing, or the column under data.categorical."
        )
        raise reader.cells.error_at(name, words.first_row(doubtful), problem)
    return np.array([not word for word in words.texts])


def _too_many(name: str, count: int) -> InputError:
    return InputError(f"{name!r} has {count:,} classes, and the limit is {MAX_CLASSES:,}. Is it the target?", _KEY)


def _task_of_classes(name: str, classes: list[str], expected: Expected) -> str:
    if len(classes) < 2:
        found = f"a single class, {classes[0]!r}" if classes else "no values"
        raise InputError(f"{name!r} has {found}, so there is nothing to learn.", _KEY)
    if len(classes) > MAX_CLASSES:
        raise _too_many(name, len(classes))
    task = "binary" if len(classes) == 2 else "multiclass"
    if expected in ("binary", "multiclass") and expected != task:
        raise InputError(f"{name!r} has {len(classes)} classes ({listing(classes)}). Write task: {task}.", ("task",))
    return task
