"""Numbers as people write them: either decimal mark, thousands separators, currency and percent signs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpo_cli.arrays import Flags, Floats
from hpo_cli.io.cells import is_text
from hpo_cli.io.words import Words, flags, matching

_PROBE_ROWS = 300
_COMMONLY_MISSING = ("", "NA", "N/A", "NaN", "nan", "null", "NULL", "?")
_DECORATIONS = (
    (r"^\((.*\d.*)\)$", r"-\1"),  # an accountant's negative
    (r"^(\d[\d.,]*[.,]\d+)-$", r"-\1"),  # as ledgers export it; a whole number such as 2- may be a grade
    ("^\u2212", "-"),
    (r"^([-+]?)[$€£¥₹]\s*", r"\1"),
    ("[\\s\u00a0\u202f]*[$€£¥₹%]$", ""),
)
_SPACED_THOUSANDS = "[ '\u2019\u00a0\u202f]"


def _pattern(mark: str) -> str:
    other = "[,]" if mark == "." else "[.]"
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{other}|{_SPACED_THOUSANDS})\d{{3}})+|[1-9]\d?(?:{other}\d\d)+{other}\d{{3}}"
    return rf"[-+]?(?:(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|inf|infinity)"


@dataclass(frozen=True)
class Spellings:
    """Which of a column's distinct words are numbers under each decimal mark."""

    bare: pa.Array
    symbols: np.ndarray  # a currency or percent sign, or ""
    fits: dict[str, Flags]

    @classmethod
    def of(cls, distinct: pa.Array) -> "Spellings":
        bare = distinct
        for pattern, replacement in _DECORATIONS:
            bare = pc.replace_substring_regex(bare, pattern, replacement)
        symbols = pc.extract_regex(distinct, "(?P<symbol>[$€£¥₹%])").flatten()[0].fill_null("")
        return cls(
            bare, symbols.to_numpy(zero_copy_only=False), {mark: matching(bare, _pattern(mark)) for mark in ".,"}
        )

    @property
    def is_number(self) -> Flags:
        return self.fits["."] | self.fits[","]

    @property
    def proven_mark(self) -> str | None:
        point = (self.fits["."] & ~self.fits[","]).sum()
        comma = (self.fits[","] & ~self.fits["."]).sum()
        if point == comma == 0:
            return None
        return "." if point >= comma else ","

    def containing(self, mark: str) -> Flags:
        return self.is_number & flags(pc.match_substring(self.bare, mark))

    def values(self, mark: str) -> Floats:
        """Each word's number, or NaN where it is none."""
        text = pc.if_else(pa.array(self.fits[mark]), self.bare, None)
        text = pc.replace_substring_regex(text, f"[{',' if mark == '.' else '.'}]|{_SPACED_THOUSANDS}", "")
        numbers = to_floats(pc.replace_substring(text, ",", "."))
        # Dividing by 100 would not always give the same float as writing the fraction out.
        percent = self.symbols == "%"
        numbers[percent] = [float(f"{value / 100:.15g}") for value in numbers[percent]]
        return numbers


def proven_marks(columns: Iterable[pa.ChunkedArray]) -> set[str]:
    """The decimal marks that the first rows of the number columns prove."""
    marks = set()
    for column in filter(is_text, columns):
        probe = pc.utf8_trim_whitespace(column.slice(0, _PROBE_ROWS).drop_null().unique())
        if pc.any(pc.match_substring_regex(probe, r"\d[.,]\d")).as_py():
            spellings = Spellings.of(probe)
            if spellings.is_number.mean() > 0.8 and spellings.proven_mark:
                marks.add(spellings.proven_mark)
    return marks


def stored_numbers(column: pa.ChunkedArray) -> Floats | None:
    """The column's values, if its format already holds them as numbers."""
    if pa.types.is_decimal(column.type) or pa.types.is_float32(column.type):
        return to_floats(column.cast(pa.string()))  # as written, so that 0.1 is the 0.1 of a CSV
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_null)
    return to_floats(column) if any(is_kind(column.type) for is_kind in kinds) else None


def plain_numbers(column: pa.ChunkedArray) -> Floats | None:
    """Reads quickly a text column in which every value is a number as a program would write it. Otherwise None."""
    if not is_text(column):
        return None
    probe = column.slice(0, _PROBE_ROWS)
    # A cast that fails is slow, so a few rows go first. Looking for missing values is slow too, so it comes second.
    for prepare in (pa.chunked_array, _without_missing):
        with suppress(pa.ArrowInvalid):
            to_floats(prepare(probe))
            return to_floats(prepare(column))
    return None


def _without_missing(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(text, pa.array(_COMMONLY_MISSING)), None, text)


def has_codes(text: pa.ChunkedArray | pa.Array) -> bool:
    """Whether a value such as 007 shows that the digits are names. A fraction shows that they are not."""
    if not is_text(text):
        return False
    suspects = text.filter(pc.starts_with(text, "0"))
    suspects = suspects.filter(pc.greater(pc.binary_length(suspects), 1))
    is_padded = pc.any(pc.and_(pc.less(suspects, "0:"), pc.utf8_is_digit(suspects))).as_py()
    return bool(is_padded and not pc.any(pc.match_substring_regex(text, r"^-?\d*[.,]\d*[1-9]")).as_py())


def are_strays(words: Words, readable: Flags) -> bool:
    """Whether the words that cannot be read look like slips in a typed column, rather than levels of a text one."""
    if not readable.any():
        return False
    other = ~readable & ~words.spells_missing
    read_rows = words.counts[readable].sum()
    other_rows = words.counts[other].sum()
    few_rows = other_rows <= max(1, 0.02 * read_rows) and other_rows < read_rows
    few_words = readable.sum() > 20 and (other.sum() <= 5 or other_rows <= read_rows / 4)
    return bool(few_rows or few_words)


def to_floats(column: pa.ChunkedArray | pa.Array) -> Floats:
    # Chunk by chunk, so that only one array of the column's length is made.
    values = np.empty(len(column))
    start = 0
    for chunk in column.chunks if isinstance(column, pa.ChunkedArray) else [column]:
        floats = chunk if pa.types.is_float64(chunk.type) else chunk.cast(pa.float64(), safe=False)
        values[start : start + len(chunk)] = floats.to_numpy(zero_copy_only=False)
        start += len(chunk)
    return values
