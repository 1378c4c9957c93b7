"""Tables as archives, statistics packages and data frames hand them over."""

import zipfile
from datetime import time, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import hpo, table

from hpo_cli.config.sections import FileOptions
from hpo_cli.errors import InputError
from hpo_cli.io.reading import read_file, read_frame
from hpo_cli.io.words import as_text


@pytest.fixture
def read(tmp_path):
    def saved_and_read(content, name="t.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_file(tmp_path / name, FileOptions(**options))

    return saved_and_read


def values(cells):
    return {name: column.to_pylist() for name, column in cells.columns.items()}


@pytest.mark.parametrize(
    "content",
    [
        "1,5.5,40\n0,6.5,41\n1,7.5,42\n",
        "5.5,?,oak\n6.5,3,elm\n7.5,4,ash\n",
        "-1e-05 2.5e+00\n3e-05 1.5e+00\n",
        "2024-01-05,oak\n2024-01-06,elm\n",
        "oak,tall,dry\nelm,tall,wet\noak,low,wet\n",
        "many,1\n2,0\n3,1\n4,0\nmany,0\n",
    ],
)
def test_a_first_row_of_data_is_never_lost(read, content):
    with pytest.raises(InputError, match=r"row 1 reads as data.*data\.header: false"):
        read(content)
    cells = read(content, header=False)
    assert list(cells.rows) == list(range(1, content.count("\n") + 1))
    assert values(cells)["column_1"][0] == content.replace(",", " ").split()[0]


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("2021,2022,2023,kind", {"header": True}),
        ("2021,2022,2023,kind", {"header_row": 1}),
        ("2021,2022,total,kind", {}),
        ("0,1,2,kind", {}),
        ("a,b,c,oak", {}),
    ],
)
def test_names_may_look_like_values(read, header, options):
    assert list(read(f"{header}\n4,5,6,oak\n7,8,9,elm\n", **options).columns) == header.split(",")


def test_with_no_header_a_title_is_skipped_but_a_sparse_row_is_not(read):
    cells = read("Second survey\n1,,,\n2,3,4,5\n6,7,8,9\n", header=False)
    assert (values(cells)["column_1"], list(cells.rows)) == (["1", "2", "6"], [2, 3, 4])
    assert cells.form == "comma-separated, utf-8, no header"


def test_a_sheet_with_no_header(tmp_path):
    pd.DataFrame([[1.5, "a"], [2.5, "b"]]).to_excel(path := tmp_path / "t.xlsx", index=False, header=False)
    with pytest.raises(InputError, match=r"data\.header: false"):
        read_file(path, FileOptions())
    assert values(read_file(path, FileOptions(header=False))) == {"column_1": [1.5, 2.5], "column_2": ["a", "b"]}


def test_a_model_from_a_file_with_no_header_predicts_such_files(project):
    frame = table(rows=100)
    project.write(frame, {"num_leaves": 4}, n_trials=1, name="named").search(name="named")
    assert project.hpo("fit").status == 0
    expected = project.hpo("predict", "train.csv").csv()
    frame.to_csv("bare.csv", index=False, header=False)
    frame.drop(columns="y").to_csv("new.csv", index=False, header=False)
    data = {"path": "bare.csv", "header": False, "target": "column_4"}
    project.write(frame, {"num_leaves": 4}, data, n_trials=1).search()
    assert project.hpo("fit").status == 0
    for name in ("bare.csv", "new.csv"):
        pd.testing.assert_frame_equal(project.hpo("predict", name).csv(), expected)
    from_folder = hpo("predict", project.study_folder, "new.csv", "--set", "data.header=false")
    pd.testing.assert_frame_equal(from_folder.csv(), expected)


def test_a_short_header_is_not_taken_for_a_title(read):
    with pytest.raises(InputError, match="row 1 has 2 names for 5 values"):
        read("kind,y\n" + "1.5,2,3,oak,a\n2.5,4,5,elm,b\n" * 3)


@pytest.mark.parametrize("options", [{}, {"delimiter": " "}])
@pytest.mark.parametrize(
    "content",
    [
        'x kind y\n1.5 "red  oak" a\n10 elm bb\n',
        'x     kind        y\n1.5   "red  oak"  a \n10    elm         bb\n',
        '    x        kind   y\n  1.5  "red  oak"   a\n\n   10         elm  bb',
        'x  kind  y\n1.5  "red  oak"  a\n10  elm  bb\n',
    ],
)
def test_spaces_separate_values(read, content, options):
    assert values(read(content, **options)) == {"x": ["1.5", "10"], "kind": ["red  oak", "elm"], "y": ["a", "bb"]}


def test_a_blank_between_single_spaces_keeps_its_place(read):
    assert values(read("a b c\n1  3\n 5 6\n7 8 \n")) == {
        "a": ["1", None, "7"],
        "b": [None, "5", "8"],
        "c": ["3", "6", None],
    }


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("start time\n2024-01-05 10:00\n2024-01-06 11:00\n", ["start time"]),
        ("home town,day of visit\n" + "Le Mans,5 May 2024\n" * 9, ["home town", "day of visit"]),
        ("home\twork\n" + "1 Elm St, X, Y\t2 Oak St, X, Y\n" * 9, ["home", "work"]),
        ("Visits in May\n\ntags;y\n" + "a|b|c|d;1\n" * 9, ["tags", "y"]),
    ],
)
def test_marks_inside_values_separate_nothing(read, content, names):
    assert list(read(content, "t.csv").columns) == names


def test_a_separator_that_is_not_found_names_its_key(read):
    with pytest.raises(InputError, match=r"set data\.delimiter"):
        read("x~y\n1~a\n").find("y")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r'"a 5\" nail, bent"', 'a 5" nail, bent'),
        (r'"\"C:\new\\\""', '"C:\\new\\"'),
        ('"C:\\new\\"', "C:\\new\\"),
        (r'"{""a"": ""\""""}"', r'{"a": "\""}'),
    ],
)
def test_a_backslash_escapes_a_quote_only_where_the_rows_say_so(read, written, meant):
    cells = read("x,note,y\n" + "1,plain,a\n" * 300 + f"\\N,{written},b\n2,plain,a\n")
    assert [column[300] for column in values(cells).values()] == ["\\N", meant, "b"]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("% Birds\n\n@RELATION birds\n@ATTRIBUTE span REAL\n@DATA\n1.5\n", "ARFF"),
        ("+1 1:0.5 7:2\n-1 3:1e-3\n", "LibSVM"),
        ("2 qid:1 1:0.5 # first\r\n0 qid:1 2:1\r\n", "LibSVM"),
    ],
)
def test_other_formats_are_refused_by_name(read, content, name):
    with pytest.raises(InputError, match=f"is in {name} format"):
        read(content)


def archive_of(folder, members):
    with zipfile.ZipFile(folder / "t.zip", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return read_file(folder / "t.zip", FileOptions())


@pytest.mark.parametrize("name", ["surnames.csv", "birds.data", "birds.txt"])
def test_an_archive_may_hold_notes_beside_its_table(tmp_path, name):
    members = {"ReadMe.txt": "About", "birds.names": "x, y", name: "x,y\n1,a\n", "paper.pdf": ""}
    assert values(archive_of(tmp_path, members)) == {"x": ["1"], "y": ["a"]}


def test_an_archive_of_two_tables_names_both(tmp_path):
    with pytest.raises(InputError, match=r"holds train\.csv, test\.csv\."):
        archive_of(tmp_path, {"train.csv": "x\n1\n", "README": "", "test.csv": "x\n2\n"})


def test_a_folder_of_parquet_parts_is_one_table(project):
    frame, folder = table(rows=120), project.folder / "parts"
    expected = project.write(frame, n_trials=1).problem().table
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    (folder / "._part-0.parquet").write_text("junk")
    for number in range(12):
        frame[10 * number : 10 * number + 10].to_parquet(folder / f"part-{number}.parquet")
    found = project.write(frame, data={"path": "parts"}, n_trials=1).problem().table
    np.testing.assert_array_equal(found.matrix, expected.matrix)
    project.search()
    assert project.hpo("fit").status == 0
    pd.testing.assert_frame_equal(project.hpo("predict", "parts").csv(), project.hpo("predict", "train.csv").csv())


def test_a_column_that_became_folders_comes_back(tmp_path):
    pd.DataFrame({"x": [1, 2, 3], "town": ["A/B", "Le Mans", None]}).to_parquet(tmp_path, partition_cols=["town"])
    assert values(read_file(tmp_path, FileOptions())) == {"x": [1, 2, 3], "town": ["A/B", "Le Mans", ""]}


def test_parts_may_differ_in_type_but_not_in_columns(tmp_path):
    with pytest.raises(InputError, match="is a folder, but not"):
        read_file(tmp_path, FileOptions())
    pd.DataFrame({"x": [1], "y": [None]}).to_parquet(tmp_path / "1.parquet")
    pd.DataFrame({"y": ["a"], "x": [2.5]}).to_parquet(tmp_path / "2.parquet")
    assert values(read_file(tmp_path, FileOptions())) == {"x": [1, 2.5], "y": [None, "a"]}
    pd.DataFrame({"x": [3]}).to_parquet(tmp_path / "3.parquet")
    with pytest.raises(InputError, match="only some have 'y'"):
        read_file(tmp_path, FileOptions())


@pytest.mark.parametrize(
    ("saved_as", "options", "town", "assumed"),
    [
        ("cp1250", {}, "£ódŸ", True),
        ("cp1250", {"encoding": "cp1250"}, "Łódź", False),
        ("utf-16", {}, "Łódź", False),
        ("utf-8", {}, "Łódź", False),
        ("utf-8-sig", {}, "Łódź", False),
    ],
)
def test_an_assumed_encoding_is_announced(read, saved_as, options, town, assumed):
    cells = read("town,y\nŁódź,1\n".encode(saved_as), **options)
    assert values(cells)["town"] == [town]
    assert ["data.encoding" in notice and "cp1250" in notice for notice in cells.notices] == [True] * assumed


def test_ascii_is_utf8(read):
    cells = read("x,y\n1,a\n")
    assert (cells.form, cells.notices) == ("comma-separated, utf-8, header in row 1", ())


def test_a_last_letter_shows_the_encoding(read):
    assert values(read("x,y\n1,café".encode("cp1252")))["y"] == ["café"]


def test_pandas_columns_that_arrow_cannot_take():
    frame = pd.DataFrame(
        {
            "cut": pd.cut([1, 7, np.nan], [0, 5, 10]),
            "sparse": pd.arrays.SparseArray([0, 2.5, 0], fill_value=0),
            "month": pd.period_range("2024-01", periods=3, freq="M"),
            "mixed": pd.Categorical([1, "a", None]),
        }
    )
    assert values(read_frame(frame)) == {
        "cut": ["(0, 5]", "(5, 10]", None],
        "sparse": [0, 2.5, 0],
        "month": ["2024-01", "2024-02", "2024-03"],
        "mixed": ["1", "a", None],
    }


def test_any_frame_with_the_arrow_stream_interface():
    views = pa.array(["a", "b"], pa.string_view())
    columns = {
        "text": views,
        "coded": pa.DictionaryArray.from_arrays(pa.array([1, None], pa.uint32()), views),
        "wait": pa.array([timedelta(seconds=1), None], pa.duration("ms")),
        "clock": pa.array([time(9, 30), None], pa.time64("ns")),
    }

    class Frame:
        __arrow_c_stream__ = pa.table(columns).__arrow_c_stream__

    cells = read_frame(Frame())
    assert [as_text(cells, name).value_counts().field(0).to_pylist() for name in ("text", "coded")] == [
        ["a", "b"],
        ["b", None],
    ]
    assert [cells.columns[name].type for name in ("text", "coded")] == [pa.large_string()] * 2
    assert all(cells.columns[name].chunk(0).equals(columns[name]) for name in ("wait", "clock"))


def test_what_is_no_frame_is_named():
    with pytest.raises(InputError, match="not a ndarray"):
        read_frame(np.zeros((2, 2)))


def test_every_parquet_part_is_read_whatever_its_suffix_and_index(tmp_path):
    frame = table(rows=90)
    frame[:30].to_parquet(tmp_path / "0.parquet")
    frame.iloc[[*range(30, 59), 89]].to_parquet(tmp_path / "1.parq")
    frame[59:89].to_parquet(tmp_path / "2_0")
    (tmp_path / "README").write_text("Three parts.")
    cells = read_file(tmp_path, FileOptions())
    assert (len(cells.rows), list(cells.columns)) == (90, list(frame))


@pytest.mark.parametrize(
    "names", [("wages.txt", "data_dictionary.csv"), ("job_descriptions.txt", "README.txt"), ("names.csv", "about.txt")]
)
def test_an_archives_table_is_told_from_its_notes(tmp_path, names):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr(names[0], "a,y\n1,2\n3,4\n")
        archive.writestr(names[1], "column,meaning\na,age\n")
    assert list(read_file(tmp_path / "t.zip", FileOptions()).columns) == ["a", "y"]
