"""A file of many batches is read as a small one is, or refused if it cannot fit."""

import gzip
import re
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

from hpo_cli.config.sections import Cv, Data
from hpo_cli.data.table import learn_table
from hpo_cli.errors import InputError
from hpo_cli.io import delimited
from hpo_cli.io.reading import read_batches, read_file

ROWS = [f"{index / 7},{index % 13},{'pq'[index % 2]},{index}" for index in range(3000)]


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_BYTES", 4096)


def saved(folder, changes, name="t.csv"):
    content = "\n".join(["Title", "x,n,t,y", *(changes.get(index, row) for index, row in enumerate(ROWS))]).encode()
    (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return Data(path=str(folder / name), target="y")


def learned(data):
    return learn_table(read_file(data.path, data), data, Cv(), None, [])


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({}, ["number", "number", "category"]),
        ({2900: "1,007,p,5"}, ["number", "category", "category"]),
        ({2900: "NA,,,5", 2901: "", 2902: ",,,"}, ["number", "number", "category"]),
        ({index: f'1,2,"two\nlines",{index}' for index in range(1000, 3000)}, ["number", "number", "category"]),
    ],
)
def test_the_size_of_a_batch_changes_nothing(tmp_path, monkeypatch, changes, kinds):
    plain, packed = saved(tmp_path, changes), saved(tmp_path, changes, "t.csv.gz")
    assert len(list(read_batches(packed.path, packed))) > 10
    in_batches = learned(packed)
    monkeypatch.setattr(delimited, "BATCH_BYTES", 1 << 20)
    at_once = learned(plain)
    assert [column.kind for column in at_once.schema.columns] == kinds
    assert at_once.schema == in_batches.schema
    np.testing.assert_array_equal(at_once.matrix, in_batches.matrix)
    assert list(at_once.matrix[:1000, 0]) == [index / 7 for index in range(1000)]


@pytest.mark.parametrize(
    ("written", "keys", "meant"),
    [
        ("NA", {}, np.nan),
        ("007", {}, 7),
        (" 1e3 ", {}, 1000),
        ('"1,234.5"', {}, 1234.5),
        ("-999.0", {"missing": ("-999",)}, np.nan),
    ],
)
def test_a_late_number_may_be_spelled_otherwise(tmp_path, written, keys, meant):
    table = learned(saved(tmp_path, {2900: f"{written},1,p,5"}).model_copy(update=keys))
    np.testing.assert_array_equal(table.matrix[2899:2901, 0], [2899 / 7, meant])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_aligned_columns_in_many_batches(tmp_path, encoding, line_end):
    lines = (f' {index:>6}   "é  {index}" {line_end}' for index in range(3000))
    (path := tmp_path / "t.txt").write_bytes("".join(lines).encode(encoding))
    cells = read_file(path, Data(path=str(path), target="y", header=False))
    assert {name: column.to_pylist() for name, column in cells.columns.items()} == {
        "column_1": [str(index) for index in range(3000)],
        "column_2": [f"é  {index}" for index in range(3000)],
    }


@pytest.mark.parametrize(
    ("names", "note", "dialect"),
    [
        (["note"], "a\n" * 3000 + "b", {}),
        (["x", "note", "y"], "a\n" * 3000 + "b", {}),
        (["x", "note", "y"], '"\r\n,"\n' * 50 + "b", {}),
        (["x", "note", "y"], 'é\n\\"' * 50, {}),
        (["x", "note", "y"], 'é\n\\"' * 50, {"doublequote": False, "escapechar": "\\"}),
    ],
    ids=["alone", "long", "quotes", "backslashes", "escapes"],
)
def test_a_value_may_span_batches(tmp_path, names, note, dialect):
    frame = pd.DataFrame({"x": list("123") * 10, "note": ["plain", '5"', note] * 10, "y": "a"})[names]
    frame.to_csv(path := tmp_path / "t.csv", index=False, quoting=1, **dialect)
    cells = read_file(path, Data(path=str(path), target="y"))
    assert {name: column.to_pylist() for name, column in cells.columns.items()} == frame.to_dict("list")
    assert list(cells.rows) == list(range(2, 32))


def test_a_late_letter_in_another_encoding_names_the_key(tmp_path):
    data = saved(tmp_path, {2900: "1,1,é,5"}).model_copy(update={"encoding": "ascii"})
    with pytest.raises(InputError, match=r"row 2903: '\?\?' is not ascii\. Set data\.encoding"):
        read_file(data.path, data)


def test_an_early_stray_quote_is_not_followed_to_the_end(tmp_path):
    with pytest.raises(InputError, match="row 903: a quote is opened, or the row never ends"):
        learned(saved(tmp_path, {900: '1,1,"p,5'}))


def with_memory(monkeypatch, size):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=size))


def test_a_gzip_that_cannot_fit_is_refused_from_its_start(tmp_path, monkeypatch):
    # 500 MB, of 50 million rows. The end is broken, so a reader that got there would give another cause.
    with_memory(monkeypatch, 1e9)
    (path := tmp_path / "t.csv.gz").write_bytes(
        gzip.compress(b"x,y\n") + gzip.compress(b"12.5,good\n" * 100_000) * 500 + b"broken"
    )
    data = Data(path=str(path), target="y")
    with pytest.raises(InputError, match=r"this machine has 1\.0 GB") as refusal:
        read_file(path, data)
    assert float(re.search(r"need about (\S+) GB", str(refusal.value))[1]) == pytest.approx(0.5 + 2, abs=0.11)


@pytest.mark.parametrize("name", ["t.csv", "t.zip", "t.parquet", "t.xlsx"])
def test_any_table_that_cannot_fit_is_refused_before_a_row_is_read(tmp_path, monkeypatch, name):
    frame, path = pd.DataFrame({"x": [1.5] * 1000, "y": "a"}), tmp_path / name
    writer = {"t.parquet": frame.to_parquet, "t.xlsx": frame.to_excel}.get(name, frame.to_csv)
    writer(path, index=False)
    data = Data(path=str(path), target="y")
    with_memory(monkeypatch, 500_000)
    assert len(read_file(path, data).rows) == 1000
    with_memory(monkeypatch, 30_000)
    with pytest.raises(InputError, match="would need about"):
        next(read_batches(path, data, at_once=True))


def test_predicting_needs_no_memory_for_the_whole_file(tmp_path, monkeypatch):
    data = saved(tmp_path, {})
    with_memory(monkeypatch, 30_000)
    assert sum(len(cells.rows) for cells in read_batches(data.path, data)) == 3000


def test_a_file_whose_start_hides_its_size_is_still_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", "x,y\n" + f"{'long' * 100},a\n" * 20 + "b,a\n" * 20_000)
    data = Data(path=str(path), target="y")
    with_memory(monkeypatch, 400_000)
    assert len(next(read_batches(path, data, at_once=True)).rows)
    with pytest.raises(InputError, match="would need about"):
        read_file(path, data)


def test_a_late_value_is_quoted_as_written(tmp_path):
    with pytest.raises(InputError, match=r"row 2903, column 'x': '-1\.50' is no weight"):
        learned(saved(tmp_path, {100: "", 2900: "-1.50,1,p,5"}).model_copy(update={"weight": "x"}))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ten,1,p,5", "row 2903, column 'x': 'ten' is not a number"),
        ("1,1,p", "row 2903: 3 values"),
        ('1,1,p,"5', "row 2903: a quote is opened"),
    ],
)
def test_a_late_fault_is_named_by_its_row(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        learned(saved(tmp_path, {2900: row}))


@pytest.mark.parametrize("trailing", [range(0, 3000, 3), range(500, 1500), range(2000, 3000)])
def test_rows_with_trailing_separators_keep_their_places(tmp_path, trailing):
    data = saved(tmp_path, {index: ROWS[index] + "," for index in trailing})
    cells = read_file(data.path, data)
    assert cells.columns["y"].to_pylist() == [str(index) for index in range(3000)]
    assert list(cells.rows) == list(range(3, 3003))
