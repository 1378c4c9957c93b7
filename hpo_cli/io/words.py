"""A column as its distinct values, so that each spelling is looked at once."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.errors import InputError
from hpo_cli.io.cells import Cells, is_text, tidy

MISSING_SPELLINGS = (
    "", "na", "n/a", "n.a.", "nan", "-nan", "nat", "null", "none", "<na>", "?", "-", "--", "\u2013", "\u2014", ".",
    "\\n", "#n/a", "#na", "#null!", "#div/0!", "#value!", "#num!",
)  # fmt: skip
_WHOLE_FLOAT = re.compile(r"(-?\d+)(?:\.0+|,0)")


@dataclass(frozen=True)
class Words:
    distinct: pa.Array  # trimmed; a missing value is ""
    index: Ints  # for each row, its place in `distinct`

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.index, minlength=len(self.distinct))

    @cached_property
    def spells_missing(self) -> Flags:
        """Which words mean missing in a column that is not text."""
        return flags(pc.is_in(pc.utf8_lower(self.distinct), pa.array(MISSING_SPELLINGS)))

    @cached_property
    def texts(self) -> list[str]:
        return [tidy(word) for word in self.distinct.to_pylist()]

    def first_row(self, marked: Flags) -> int:
        return int(np.argmax(marked[self.index]))

    def per_row(self, values: Floats | list[float]) -> Floats:
        return np.asarray(values, dtype=np.float64).take(self.index)


def words_of(cells: Cells, name: str, missing: tuple[str, ...]) -> Words:
    text = as_text(cells, name)
    encoded = (text.fill_null("") if text.null_count else text).dictionary_encode().combine_chunks()
    # After a separator and a space, the parser leaves quotes in the value.
    unquoted = pc.replace_substring_regex(encoded.dictionary, r'^ +"(.*)" *$', r"\1")
    distinct = pc.utf8_trim_whitespace(unquoted).cast(pa.string())
    if missing:
        levels = pc.replace_substring_regex(distinct, f"^{_WHOLE_FLOAT.pattern}$", r"\1")
        distinct = pc.if_else(pc.is_in(levels, pa.array(list(map(level_of, missing)))), "", distinct)
    return Words(distinct, encoded.indices.to_numpy())


def as_text(cells: Cells, name: str) -> pa.ChunkedArray:
    column = cells.columns[name]
    if is_text(column):
        return column
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
        if pc.all(pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**63))).as_py():
            column = column.cast(pa.int64(), safe=False)  # Arrow would write large whole numbers as 1e+10
    try:
        return column.cast(pa.string())
    except pa.ArrowException:
        raise InputError(
            f"{cells.source}: column {name!r} holds {column.type}, which is no number, text or date. "
            "Add it to data.drop."
        ) from None


def level_of(word: str) -> str:
    """A word as a category. pandas writes the code 415 as 415.0 once its column has a blank."""
    whole = _WHOLE_FLOAT.fullmatch(word)
    return whole[1] if whole else word


def in_natural_order(levels: set[str]) -> list[str]:
    try:
        return sorted(levels, key=lambda level: (int(level), level))
    except ValueError:
        return sorted(levels)


def matching(words: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(words, f"^(?:{pattern})$", ignore_case=True))


def flags(booleans: pa.Array) -> Flags:
    return np.asarray(booleans.to_numpy(zero_copy_only=False), dtype=bool)
