"""Formats that hpo does not read, known well enough to be named."""

import re
from pathlib import Path

from hpo_cli.errors import InputError

_TEXT_FORMATS = {
    "ARFF": re.compile(r"\s*(%[^\r\n]*[\r\n]\s*)*@relation\s", re.IGNORECASE),
    "LibSVM": re.compile(r"\s*(#[^\r\n]*[\r\n]\s*)*[-+\d.,e]+([ \t]+(qid|\d+):[-+\d.e]+)+[ \t]*[#\r\n]"),
    "JSON Lines": re.compile(r'\s*\{\s*"[^\r\n]*\}\s*[\r\n]\s*\{'),
    "JSON": re.compile(r'\s*((\[\s*)?\{\s*"[^"\r\n]*"\s*:|\[\s*\[\s*["\d-])'),
    "HTML": re.compile(r"\s*<(!doctype html|html|table)[\s>]", re.IGNORECASE),
    "XML": re.compile(r"\s*<\?xml\s"),
}
_BINARY_FORMATS = {
    "Stata": {".dta"},
    "SPSS": {".sav", ".zsav"},
    "SAS": {".sas7bdat", ".xpt"},
    "R": {".rds", ".rda", ".rdata"},
    "MATLAB": {".mat"},
    "Feather": {".feather", ".arrow"},
    "ORC": {".orc"},
    "Avro": {".avro"},
    "HDF5": {".h5", ".hdf5"},
    "NumPy": {".npy", ".npz"},
    "pickle": {".pkl", ".pickle"},
    "SQLite": {".sqlite", ".sqlite3"},
}
_CONTROL_CHARACTER = re.compile(r"[\x00\x02-\x08]")  # without \x01, which separates Hive's values
# What lies beside the parts of a table whose log says which of them count.
_LOGS = {"Delta Lake": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}


def refuse_other_formats(path: Path, text: str) -> None:
    """Refuses a file in a format that hpo does not read. `text` is the file's start, read as if it were text."""
    names = [name for name, start in _TEXT_FORMATS.items() if start.match(text)]
    by_suffix = [name for name, suffixes in _BINARY_FORMATS.items() if suffixes & set(map(str.lower, path.suffixes))]
    if by_suffix and _CONTROL_CHARACTER.search(text):
        names = by_suffix
    if names:
        raise InputError(f"{path} is in {names[0]} format, which hpo does not read. Save it as CSV or Parquet.")
    before, nul, _ = text.partition("\x00")
    if nul and (line := len((before + nul).splitlines())) > 1 and "".join(before.split()).isprintable():
        raise InputError(f"{path}, line {line}: there is a NUL character, which text does not have. Remove it.")
    if nul:
        raise InputError(
            f"{path} is a binary file, not a table. Parquet, workbooks and archives are known by their suffix, and "
            "only text is read inside .gz or .zip. UTF-16 without a byte-order mark needs data.encoding."
        )


def doubt_about_parts(folder: Path, parts: list[Path]) -> str | None:
    """Why these Parquet files may hold rows that are not the table's, or None."""
    top = folder.resolve()
    roots = {top / step for part in parts for step in part.relative_to(folder).parents}
    while "=" in top.name or top.name == "data":  # one partition of a table, or Iceberg's folder of parts
        top = top.parent
        roots.add(top)
    for name, log in _LOGS.items():
        if any(any(root.glob(log)) for root in roots):
            return (
                f"{folder} is in {name} format, whose parts still hold deleted and outdated rows. "
                "Save the current rows as plain Parquet."
            )
    return None
