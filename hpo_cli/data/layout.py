"""How delimited text is written: its packing, encoding, separator and header."""

import csv
import gzip
import itertools
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from hpo_cli.config.sections import FileOptions
from hpo_cli.data.cells import HEAD_ROWS, check_width, header_position
from hpo_cli.errors import InputError, listing
from hpo_cli.files import encoding_of

BATCH_BYTES = 4 << 20
DELIMITER_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}
_ENCODING_SAMPLE_BYTES = 16 << 20
_DIALECT_SAMPLE_CHARACTERS = 8_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


@dataclass(frozen=True)
class Layout:
    encoding: str
    delimiter: str
    header: list[str]
    rows_above_data: int
    first_rows: list[list[str]]


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and Path(name).name[0] != "."]
            if len(names) != 1:
                raise InputError(f"{path} must hold one table, but holds {listing(names) or 'nothing'}.")
            if archive.getinfo(names[0]).flag_bits & 1:
                raise InputError(f"{path} is encrypted. Unpack it first.")
            with archive.open(names[0]) as member:
                yield member
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(IO[bytes], stream)


def layout_of(path: Path, options: FileOptions) -> Layout:
    with open_bytes(path) as stream:
        raw = stream.read(_ENCODING_SAMPLE_BYTES)
        while raw[-1:] >= b"\x80" and (more := stream.read(2)):  # do not end inside a character
            raw += more
    # More ASCII tells the detector nothing more.
    encoding = options.encoding or encoding_of(raw[:4096] if raw.isascii() else raw)
    text = raw[:BATCH_BYTES].decode(encoding, errors="replace").lstrip("\ufeff")
    _refuse_binary(path, text)
    delimiter = options.delimiter or _delimiter(text)
    csv.field_size_limit(max(csv.field_size_limit(), BATCH_BYTES))
    lines = (line[0] for line in _LINE.finditer(text))
    records = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    head = list(itertools.islice(records, HEAD_ROWS))
    if len(raw) > BATCH_BYTES and 1 < len(head) < HEAD_ROWS:
        head.pop()  # cut short
    check_width(str(path), max(map(len, head), default=0))
    position = header_position(str(path), head, options.header_row)
    body = [row for row in head[position + 1 :] if any(cell.strip() for cell in row)]
    if not body and len(head) < HEAD_ROWS:
        raise InputError(f"{path} has a header but no rows.")
    return Layout(encoding, delimiter, _fitted_to_rows(head[position], body), position + 1, body)


def _refuse_binary(path: Path, text: str) -> None:
    before, nul, _ = text.partition("\x00")
    if not nul:
        return
    line = len(_LINE.findall(before + nul))
    if line > 1 and "".join(before.split()).isprintable():
        raise InputError(f"{path}, line {line}: there is a NUL character, which text does not have. Remove it.")
    raise InputError(
        f"{path} is a binary file, not a table. Parquet, workbooks and archives are known by their suffix, and "
        "only text is read inside an archive. UTF-16 without a byte-order mark needs data.encoding."
    )


def _delimiter(text: str) -> str:
    import clevercsv

    lines = [line for line in text[: 40 * _DIALECT_SAMPLE_CHARACTERS].splitlines() if line.strip()]
    count = max(6, min(60, _DIALECT_SAMPLE_CHARACTERS * len(lines) // (sum(map(len, lines)) or 1)))
    sample = "\n".join(line[:_DIALECT_SAMPLE_CHARACTERS] for line in lines[:count])
    # A separator is in every row, the header too, which commas in the values are not.
    unquoted = re.sub('"[^"]*"', "", sample).splitlines()
    reach = {each: sum(each in line for line in unquoted) for each in DELIMITER_NAMES}
    candidates = [each for each in reach if reach[each] == max(reach.values())]
    dialect = clevercsv.Detector().detect(sample, delimiters=candidates) if sample else None
    return (dialect and dialect.delimiter) or ","


def _fitted_to_rows(header: list[str], body: list[list[str]]) -> list[str]:
    """The header at the width of the rows, where the two differ in a way that writers are known for."""
    widths = {len(row) for row in body}
    if len(widths) != 1:
        return header
    width = widths.pop()
    if not any(cell.strip() for cell in header[width:]) and width <= len(header):
        return header[:width]
    if width > len(header) and not any(cell.strip() for row in body for cell in row[len(header) :]):
        return header + [""] * (width - len(header))
    row_names = [row[0] for row in body]
    if width == len(header) + 1 and all(map(str.isdigit, row_names)) and len(set(row_names)) == len(body) > 2:
        return ["", *header]  # R's write.table gives its row names no header
    return header
