"""A file of many batches is read alike on every core at once, and batch by batch."""

import gzip

import numpy as np
import pyarrow as pa
import pytest

from hpo_cli.config.sections import Cv, Data
from hpo_cli.data import delimited
from hpo_cli.data.cells import first_bytes
from hpo_cli.data.reading import read_batches, read_file
from hpo_cli.data.table import learn_table
from hpo_cli.errors import InputError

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
def test_both_routes_give_the_same_table(tmp_path, changes, kinds):
    plain, packed = saved(tmp_path, changes), saved(tmp_path, changes, "t.csv.gz")
    assert len(list(read_batches(plain.path, plain, at_once=True))) == 1
    assert len(list(read_batches(plain.path, plain))) > 10
    at_once, in_batches = learned(plain), learned(packed)
    assert [column.kind for column in at_once.schema.columns] == kinds
    assert at_once.schema == in_batches.schema
    np.testing.assert_array_equal(at_once.matrix, in_batches.matrix)
    assert list(at_once.matrix[:1000, 0]) == [index / 7 for index in range(1000)]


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


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_first_bytes_of_slices_and_empty_values(kind):
    text = pa.chunked_array([["skipped", "ab", "", "c", ""], [], [""], ["d"]], kind).slice(1)
    assert bytes(first_bytes(text)) == b"a\0c\0\0d"
