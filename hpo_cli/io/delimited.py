"""Delimited text, plain or packed, as batches of text cells."""

import codecs
import csv
import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path
from typing import IO, NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hpo_cli.arrays import Ints
from hpo_cli.config.sections import FileOptions
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.files import EncodingGuess, guess_encoding
from hpo_cli.io.cells import BYTES_PER_CELL, Cells, check_memory, is_blank, name_columns
from hpo_cli.io.header import HEAD_ROWS, find_header
from hpo_cli.io.other_formats import refuse_other_formats

BATCH_BYTES = 4 << 20
_DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe", " ": "space"}
_MARK = re.compile("[,;\t|]")
_ESCAPED = re.compile(r'\\"(?!"[^,;|\s])')  # not a backslash before a doubled quote, as JSON in a cell has
_ALIGNED_VALUE = re.compile(rb'"(?:\\.|""|[^"\\])*"(?!\S)|\S+')
_NOTES = re.compile(
    r"read.?me|licen[cs]e|\.names$|^(data.?)?descr|dictionary|codebook|^index$|\.(md|pdf|html?|docx?|rtf)$",
    re.IGNORECASE,
)
_UNREADABLE = "\udcff"  # a lone surrogate, which no text has
codecs.register_error("hpo-mark", lambda error: (_UNREADABLE, cast(UnicodeDecodeError, error).end))


class _Dialect(NamedTuple):
    delimiter: str
    escape: str = ""
    is_aligned: bool = False

    def as_csv(self, text: str) -> bytes:
        """Rewrites whole lines of this dialect so that a CSV parser can take them."""
        if self.escape:  # a parser would drop the backslashes of C:\data and \N too
            text = re.sub(rf'\\\\|\\(?![\r\n"{re.escape(self.delimiter)}])', r"\\\\", text)
        if not self.is_aligned:
            return text.encode()
        rows = (_ALIGNED_VALUE.findall(line) if b'"' in line else line.split() for line in text.encode().splitlines())
        return b"".join(b" ".join(row) + b"\n" for row in rows)

    def rows(self, lines: bytes) -> Iterator[list[str]]:
        stream = io.TextIOWrapper(io.BytesIO(lines), "utf-8", newline="")
        trims = self.delimiter != " "
        return csv.reader(stream, delimiter=self.delimiter, escapechar=self.escape or None, skipinitialspace=trims)


def read_delimited(path: Path, options: FileOptions, at_once: bool) -> Iterator[Cells]:
    with _unpacked(path) as (stream, size):
        raw = stream.read(16 << 20)
    guess = guess_encoding(raw)
    encoding = codecs.lookup(options.encoding or guess.usual).name.removesuffix("-sig")
    text = raw[:BATCH_BYTES].decode(encoding, errors="replace").lstrip("\ufeff").replace("\n\ufeff", "\n")
    refuse_other_formats(path, text)
    csv.field_size_limit(max(csv.field_size_limit(), 8 * BATCH_BYTES))
    dialect = _dialect(path, text, options.delimiter)
    lines = dialect.as_csv(text)
    delimiter = dialect.delimiter
    head = list(islice(dialect.rows(lines), HEAD_ROWS))
    if len(raw) > BATCH_BYTES and 1 < len(head) < HEAD_ROWS:
        head.pop()  # cut short
    header, above, place = find_header(str(path), head, options)
    if at_once:
        sampled = len(lines) + BYTES_PER_CELL * (lines.count(delimiter.encode()) + lines.count(b"\n"))
        check_memory(path, sampled * size / min(len(raw), BATCH_BYTES))
    form = f"{_DELIMITERS.get(delimiter, repr(delimiter))}-separated, {encoding}, {place}"
    is_assumed = not options.encoding and encoding == "cp1252"
    doubt = _doubt_about_encoding(path, dialect, raw, guess) if is_assumed else None
    notices: tuple[str, ...] = ()
    if is_assumed:
        assumed = f"{_first_unreadable(path, dialect, 'utf-8')}, so the file is read as cp1252."
        notices = (doubt or f"{assumed} If its letters look wrong, set data.encoding, such as cp1250 or gb18030.",)
    way_on = "Set data.encoding to the file's own, such as cp1252 for Western European text, or mend the row."
    if guess.usual.startswith("utf-8") and not encoding.startswith("utf") and not raw.isascii():
        # The key was written for the training file, and later ones are often saved otherwise.
        way_on = "Set data.encoding: utf-8. To use a trained model on it, name its folder in place of the config."
        notices = (f"{path} looks like UTF-8, and is read as {encoding}. {way_on}",)
    try:
        for table, rows in _Parser(path, dialect, header, above).batches(encoding):
            cells = name_columns(str(path), header, table.columns, rows)
            yield replace(cells, form=form, delimiter=delimiter, notices=notices, doubt=doubt).without_empty_rows()
    except UnicodeDecodeError:
        raise InputError(doubt or f"{_first_unreadable(path, dialect, encoding)}. {way_on}") from None


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[IO[bytes], float]]:
    """Opens the table, unpacking it if need be. Gives a stream of its bytes, and about how many there are."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(name := _table_in(path, archive)) as stream:
            yield stream, archive.getinfo(name).file_size
    elif path.suffix.lower() == ".gz":
        # gzip stores the size only modulo 4 GB, so the first part stands for the whole.
        with path.open("rb") as packed, suppress(EOFError, gzip.BadGzipFile):
            start = packed.read(1 << 17)
            size = 0
            for block in iter(gzip.GzipFile(fileobj=io.BytesIO(start)).read1, b""):
                size += len(block)
        with gzip.open(path) as text:
            yield cast(IO[bytes], text), size * path.stat().st_size / len(start)
    else:
        with path.open("rb") as stream:
            yield stream, path.stat().st_size


def _table_in(path: Path, archive: zipfile.ZipFile) -> str:
    names = [name for name in archive.namelist() if not name.endswith("/") and Path(name).name[0] != "."]
    names = [name for name in names if not _NOTES.search(Path(name).name)] or names
    tables = [name for name in names if name.lower().endswith((".csv", ".tsv", ".data"))] or names
    if len(tables) != 1:
        raise InputError(f"{path} must hold one table, but holds {listing(tables) or 'nothing'}. Unpack it first.")
    return tables[0]


def _first_unreadable(path: Path, dialect: _Dialect, encoding: str) -> str:
    """The place and the value of the first byte that is not in this encoding, as the start of a message."""
    with _unpacked(path) as (stream, _), io.TextIOWrapper(stream, encoding, "hpo-mark", newline="") as text:
        for number, row in enumerate(csv.reader(text, delimiter=dialect.delimiter), 1):
            for value in row:
                if (at := value.find(_UNREADABLE)) >= 0:
                    shown = value[max(0, at - 20) : at + 20].replace(_UNREADABLE, "?")
                    return f"{path}, row {number}: {shown!r} is not {encoding}"
    return f"{path} is not {encoding}"


def _doubt_about_encoding(path: Path, dialect: _Dialect, raw: bytes, guess: EncodingGuess) -> str | None:
    """Says why Windows-1252 would garble this file, or gives None. This only words a message, and picks no encoding."""
    readable = raw.decode(errors="ignore")
    bad_bytes = len(raw) - len(readable.encode())
    letters = len(readable) - len(readable.encode("ascii", "ignore"))
    if 0 < 3 * bad_bytes <= letters:
        place = _first_unreadable(path, dialect, "utf-8")
        return f"{place}, though most of the file is. Mend the row, or set data.encoding."
    if guess.likelier:
        word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", raw[:BATCH_BYTES].decode(guess.likelier, "replace"))
        sample = f", in which it has {word[0]!r}" if word else ""
        return (
            f"{path} is not UTF-8, and looks like {guess.likelier}{sample}. Set data.encoding: {guess.likelier}, or "
            "the code page that it was saved in, which is cp1252 for Western European text."
        )
    return None


def _dialect(path: Path, text: str, given: str | None) -> _Dialect:
    """Picks the dialect that gives the most even rows.

    CleverCSV's Detector is not used, because it also weighs cell types, and so splits addresses.
    """
    from clevercsv.detect_pattern import pattern_score
    from clevercsv.dialect import SimpleDialect

    lines = [line[:20_000] for line in text.splitlines() if line.strip()] or [""]
    # Titles are left out of the sample, and later lines with escapes are added to it. A space may be the delimiter only
    # where the first line has nothing else between names.
    start = list(dropwhile(lambda line: not _MARK.search(line), lines[:60])) or lines[:60]
    sample = "\n".join(start + [line for line in lines[60:] if "\\" in line and _ESCAPED.search(line)][:10])
    is_spaced = not _MARK.search(lines[0]) and lines[0].count(" ") > (".csv" in path.suffixes)
    marks = given or (",;\t| " if is_spaced else ",;\t|")
    # Two spaces in a row hold a blank value, unless the rows are as even without such values.
    rows = list(_Dialect(" ").rows("\n".join(lines[:60]).encode()))
    widths = {len(row) for row in rows}
    filled = {sum(map(bool, row)) for row in rows}
    is_aligned = widths != filled and len(filled) <= len(widths)
    escapes = ("\\", "") if _ESCAPED.search(sample) else ("",)
    return max(
        (_Dialect(mark, escape, is_aligned and mark == " ") for mark in marks for escape in escapes),
        key=lambda form: pattern_score(form.as_csv(sample).decode(), SimpleDialect(form.delimiter, '"', form.escape)),
    )


class _Parser:
    """Feeds a file to Arrow's CSV parser block by block.

    Arrow's own streaming calls Python from a thread, which can hang the process at exit.
    """

    def __init__(self, path: Path, dialect: _Dialect, header: list[str], rows_above: int) -> None:
        self.path = path
        self.dialect = dialect
        self._width = len(header)
        self._rows_above = rows_above
        self._last_named = max((place for place, name in enumerate(header) if name), default=0)
        self._first_longer: tuple[int, int] | None = None  # a row's number and width
        self._ends_in_blanks = False

    def batches(self, encoding: str) -> Iterator[tuple[pa.Table, Ints]]:
        # Inside quotes or not, the marker makes a block's last row too wide. So Arrow hands that row back, for the next
        # block.
        marker = '"'.join([self.dialect.delimiter * (self._width + 1)] * 2).encode()
        rest = b""
        done = 0
        with _unpacked(self.path) as (stream, _), io.TextIOWrapper(stream, encoding, newline="") as text:
            while (lines := text.read(BATCH_BYTES) + text.readline(BATCH_BYTES)) or rest:
                if len(rest) > 4 * BATCH_BYTES:
                    raise InputError(f"{self.path}, row {done + 1}: a quote is opened, or the row never ends. Mend it.")
                even, uneven = self._parsed(rest, self.dialect.as_csv(lines.lstrip("\ufeff")), marker if lines else b"")
                rest = uneven.pop().text.encode().removesuffix(marker) if lines else b""
                yield self._completed(even, uneven, done)
                done += len(even) + len(uneven)

    def _parsed(self, *pieces: bytes) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
        """Parses a block into the rows as wide as the header, and the others.

        It uses one thread, because only then does Arrow know the numbers of the others.
        """
        names = [str(place) for place in range(self._width)]
        block = pa.BufferOutputStream()
        uneven: list[pyarrow.csv.InvalidRow] = []
        block.writelines(pieces)
        reading = pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=block.tell() + 1)
        parsing = pyarrow.csv.ParseOptions(delimiter=self.dialect.delimiter, escape_char=self.dialect.escape or False)
        parsing.newlines_in_values = True
        parsing.ignore_empty_lines = False
        parsing.invalid_row_handler = lambda row: uneven.append(row) or "skip"  # type: ignore[func-returns-value]
        as_text = pyarrow.csv.ConvertOptions(check_utf8=False, null_values=[""], strings_can_be_null=True)
        as_text.column_types = dict.fromkeys(names, pa.string())
        return pyarrow.csv.read_csv(block.getvalue(), reading, parsing, as_text), uneven

    def _completed(self, table: pa.Table, uneven: list[pyarrow.csv.InvalidRow], done: int) -> tuple[pa.Table, Ints]:
        """Drops the header from a block, and puts back the rows that differ from it only by trailing separators."""
        rows = np.delete(np.arange(len(table) + len(uneven)), [row.number - 1 for row in uneven]) + done + 1
        table = table.slice(np.sum(rows <= self._rows_above))
        rows = rows[rows > self._rows_above]
        added = {done + row.number: row.text for row in uneven if done + row.number > self._rows_above}
        columns = list(zip(*map(self._fitted, added, added.values()), strict=True))
        self._refuse_if_shifted(table)
        if added:
            rows = np.append(rows, list(added))
            table = pa.concat_tables([table, pa.table(columns, schema=table.schema)]).take(np.argsort(rows))
            rows.sort()
        self._refuse_swallowed_rows(table, rows)
        return table, rows

    def _fitted(self, number: int, line: str) -> list[str | None]:
        values = next(self.dialect.rows(line.encode())) if line.strip(f"{self.dialect.delimiter} \t\x1a") else []
        if values and (len(values) <= self._last_named or "".join(values[self._last_named + 1 :]).strip()):
            raise self._ragged(number, len(values))
        if len(values) > self._width:
            self._first_longer = self._first_longer or (number, len(values))
        return [value or None for value in values + [""] * self._width][: self._width]

    def _refuse_if_shifted(self, even: pa.Table) -> None:
        """Refuses a row with a separator too many, in a file whose rows may end in a blank.

        There the separator could as well be inside a value, as in Smith, John.
        """
        if not self._ends_in_blanks:
            suspects = np.flatnonzero(is_blank(even[self._last_named]))
            if len(suspects):
                self._ends_in_blanks = not all(is_blank(column.take(suspects)).all() for column in even.columns)
        if self._ends_in_blanks and self._first_longer:
            raise self._ragged(*self._first_longer)

    def _refuse_swallowed_rows(self, table: pa.Table, rows: Ints) -> None:
        """Refuses a value into which a stray quote has taken whole rows. The parser gives no error for that."""
        for column in table.columns if self._width > 1 else ():
            if any(b"\n" in bytes(chunk.buffers()[2] or b"") for chunk in column.chunks):
                for index in np.flatnonzero(pc.count_substring(column, "\n").to_numpy() > 2):
                    lines = column[int(index)].as_py().split("\n")[1:-1]
                    if np.mean([line.count(self.dialect.delimiter) == self._width - 1 for line in lines]) > 0.8:
                        problem = "a quote is opened, and takes in the next rows. Mend it."
                        raise InputError(f"{self.path}, row {rows[index]}: {problem}")

    def _ragged(self, number: int, width: int) -> InputError:
        return InputError(
            f"{self.path}, row {number}: {counted(width, 'value')} where the header has {self._width}. "
            f"Mend or remove the row, or set data.delimiter (now {self.dialect.delimiter!r}) or data.header_row."
        )
