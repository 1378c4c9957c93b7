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
    ("changes", "keys"),
    [
        ({}, {}),
        ({2900: "NA,1,p,5"}, {}),
        ({2900: "007,1,p,5", 2901: " 1e3 ,1,p,5", 2902: "-inf,1,p,5", 2903: ",1,p,5", 2904: '"2.5",1,p,5'}, {}),
        ({2900: '"1,234.5",1,p,5'}, {}),
        ({2900: "-999.0,1,p,5"}, {"missing": ("-999",)}),
        ({2900: '1,"1,234",p,5'}, {}),  # x shows the decimal mark
        ({100: "", 200: "1,1,p,", 2900: "1.50,1,p,5", 2901: "1.5,1,p,5"}, {"categorical": ("x",)}),
        ({}, {"drop": ("x",)}),
    ],
)
def test_a_column_parsed_as_floats_is_read_as_its_text_would_be(tmp_path, changes, keys):
    plain, packed = (saved(tmp_path, changes, name).model_copy(update=keys) for name in ("t.csv", "t.csv.gz"))
    at_once, in_batches = learned(plain), learned(packed)
    assert at_once.schema == in_batches.schema
    np.testing.assert_array_equal(at_once.matrix, in_batches.matrix)


def test_only_sure_fractions_are_parsed_as_floats(tmp_path):
    data = saved(tmp_path, {index: f"{index / 7},1.{index + 100},p,{index}" for index in range(100)})
    assert read_file(data.path, data).parsed == {"x"}
    assert not read_file(data.path, data.model_copy(update={"decimal": ","})).parsed


def test_a_parsed_value_is_quoted_as_written(tmp_path):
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


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
def test_first_bytes_of_slices_and_empty_values(kind):
    text = pa.chunked_array([["skipped", "ab", "", "c", ""], [], [""], ["d"]], kind).slice(1)
    assert bytes(first_bytes(text)) == b"a\0c\0\0d"
