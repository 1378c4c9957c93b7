"""The rows on which the verdict is measured, where that is not out of fold."""

from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Ints, Truth
from hpo_cli.config.config import Config
from hpo_cli.data.findings import Finding
from hpo_cli.data.fingerprint import query_keys, row_keys
from hpo_cli.data.guesses import LIKENESSES
from hpo_cli.data.splits import Splits
from hpo_cli.data.table import Table, apply_schema
from hpo_cli.data.text import stacked, text_keys
from hpo_cli.errors import InputError, counted
from hpo_cli.inspection.choosing import cv_under
from hpo_cli.inspection.copies import copies_in, with_copies
from hpo_cli.inspection.missing_codes import refuse_missing_codes
from hpo_cli.io.reading import read_file
from hpo_cli.problem import Problem, check_scorable

_KEY = ("data", "test")
_SHORTEST_STRETCH = 20  # of rows that are in both files in the same order, which no chance gives


def with_rows_for_the_verdict(config: Config, problem: Problem, notices: list[str], findings: list[Finding]) -> Problem:
    """The problem with the test file's rows, or with those that the folds set aside."""
    data = config.table
    if data.test is None:
        holdout = problem.folds.holdout
        return problem if holdout is None else replace(problem, test=problem.table.take(holdout.valid))
    table = problem.whole_table
    cv = cv_under(config, problem.choices)
    try:
        test = apply_schema(read_file(data.test, data), table.schema, data, cv, notices)
    except InputError as error:
        raise InputError(str(error), _KEY) from None
    if not table.schema.target.has_classes:
        trained_on = test.truth.y[(table.truth.y.min() <= test.truth.y) & (test.truth.y <= table.truth.y.max())]
        refuse_missing_codes(table.schema.target.name, test.truth.y, {*data.not_missing, *trained_on.tolist()}, _KEY)
    new = _new_rows(test, table)
    if not len(new):
        raise InputError("these are the training rows, on which any model looks good. Name other rows.", _KEY)
    if len(new) < len(test):
        text = f"{len(test) - len(new):,} of the test file's {counted(len(test), 'row')} are copies of training rows"
        findings.append(Finding("test", (), f"{text}, and are left out of its score."))
        test = test.take(new)
    check_scorable(problem, test.truth, "the test file", _KEY)
    test = replace(test, splits=replace(test.splits, copies=copies_in(test)))
    if problem.seen is None:
        return replace(problem, test=test)
    return replace(problem, test=test.narrowed(test.schema.only(problem.table.schema.names)), whole_test=test)


def _new_rows(test: Table, table: Table) -> Ints:
    """The test rows that are no copies of training rows, nor made from them.

    Where rows are alike by nature, a match is no copy, unless the very same rows come in the same order."""
    matrix = np.concatenate([table.matrix, test.matrix])
    y = np.concatenate([table.truth.y, test.truth.y])
    texts = {name: stacked(table.texts[name], counts) for name, counts in test.texts.items()}
    keys = row_keys([*matrix.T, *text_keys(texts), y], len(y))
    known = keys[: len(table)]
    given = keys[len(table) :]
    if table.truth.query is not None and test.truth.query is not None:
        is_new = ~np.isin(query_keys(given, test.truth.query), query_keys(known, table.truth.query))
        return np.flatnonzero(is_new[test.truth.query])
    both = Table(table.schema, matrix, Truth(y), None, np.arange(len(y)), Splits(), texts)
    both = with_copies(both, LIKENESSES)[0]
    is_tested = both.positions >= len(table)
    if (copies := both.splits.copies) is not None:
        is_tested &= ~np.isin(copies, copies[~is_tested])
    elif len(test) >= _SHORTEST_STRETCH and given.tobytes() in known.tobytes():
        return np.arange(0)
    return np.asarray(both.positions[is_tested] - len(table))
