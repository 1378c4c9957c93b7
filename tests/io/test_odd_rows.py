"""Files that could be read without an error and still give the wrong table."""

import gzip
import io

import openpyxl
import pandas as pd
import pytest

from hpo_cli.config.sections import Cv, Data
from hpo_cli.data.table import apply_schema, learn_table
from hpo_cli.errors import InputError
from hpo_cli.io.reading import read_file

HEADER = "region,price,cost,units\n"


def rows(regions=("East", "North", "South"), count=60):
    return "".join(f"{regions[n % len(regions)]},{n * 37 % 61 + 0.5},{n % 7},{n * 1.25}\n" for n in range(count))


@pytest.fixture
def learn(tmp_path):
    """Gives the table and the notices. With no content, the file is there already."""

    def saved_and_learned(content=None, name="t.csv", stored=None, target="units", **keys):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        data = Data(path=str(tmp_path / name), target=target, **keys)
        cells = read_file(data.path, data)
        notices = list(cells.notices)
        return learn_table(cells, data, Cv(), None, notices, stored=stored), notices

    return saved_and_learned


def levels(table):
    return set(table.schema.columns[0].levels)


@pytest.mark.parametrize(
    ("encoding", "regions"),
    [
        ("gb18030", ["东区", "北区", "南区"]),
        ("cp932", ["東京・千葉", "北海道"]),  # with a byte that Windows-1252 lacks
        ("cp949", ["서울", "부산"]),
        ("cp1251", ["Москва", "Казань", "Омск"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
    ],
)
def test_another_code_page_is_refused_with_the_encoding_to_write(learn, encoding, regions):
    with pytest.raises(InputError, match=rf"Set data\.encoding: {encoding},"):
        learn((HEADER + rows(regions)).encode(encoding))
    assert levels(learn(encoding=encoding)[0]) == set(regions)


@pytest.mark.parametrize("region", ["Orléans", "Größe", "£ zone", "São Paulo", "20°C", "Þórshöfn", "«\xa0été\xa0»"])
def test_windows_1252_needs_no_key(learn, region):
    table, notices = learn((HEADER + rows(["East", region])).encode("cp1252"))
    assert levels(table) == {"East", region.replace("\xa0", " ")}
    assert "row 3: " in notices[0] and "read as cp1252" in notices[0]


@pytest.mark.parametrize("regions", [["Nörd", "Süd"], ["东区", "北区"], ["Омск", "Сочи"]])
@pytest.mark.parametrize("above", [0, 30])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_one_bad_byte_in_utf8_is_named_by_its_row(learn, regions, above, encoding):
    content = (HEADER + rows(regions, above)).encode(encoding) + b"caf\xe9,1,2,3\n" + rows(regions).encode()
    with pytest.raises(InputError, match=rf"row {above + 2}: 'caf\?' is not utf-8"):
        learn(content)


def test_a_utf8_file_under_another_files_encoding_names_the_one_to_write(learn):
    assert "data.encoding: utf-8" in learn(HEADER + rows(["东区", "北区"]), encoding="gb18030")[1][0]
    with pytest.raises(InputError, match=r"row 2: .* data\.encoding: utf-8"):
        learn(HEADER + rows(["东"]), encoding="gb18030")
    assert learn(HEADER + rows(), encoding="gb18030")[1] == []


def test_a_study_that_began_on_a_garbled_file_goes_on_with_a_notice(learn, tmp_path):
    began, _ = learn((HEADER + rows(["东区", "北区", "南区"])).encode("gbk"), encoding="cp1252")
    resumed, notices = learn(stored=began.schema)
    assert resumed.schema == began.schema and "data.encoding: gb18030" in notices[0]
    data = Data(path=str(tmp_path / "t.csv"), target="units")
    apply_schema(read_file(data.path, data), began.schema, data, Cv(), notices := [])
    assert "data.encoding: gb18030" in notices[0]


def save_with_merged_header(path):
    book = openpyxl.Workbook()
    book.active.append(["region", "price", "Sales"])
    book.active.append([None, None, "cost", "units"])
    for row in pd.read_csv(io.StringIO(HEADER + rows())).itertuples(index=False):
        book.active.append(row)
    for cells in ("A1:A2", "B1:B2", "C1:D1"):
        book.active.merge_cells(cells)
    book.save(path)


def test_a_name_merged_down_into_the_header_names_its_column(learn, tmp_path):
    save_with_merged_header(tmp_path / "t.xlsx")
    table, notices = learn(name="t.xlsx", header_row=2)
    plain, _ = learn(HEADER + rows())
    assert (table.schema.names, notices) == (["region", "price", "cost"], [])
    assert table.matrix.tolist() == plain.matrix.tolist()
    with pytest.raises(InputError, match=r"in row 2: .* data\.header_row"):
        learn(name="t.xlsx")


def test_a_study_that_began_without_the_first_columns_goes_on_without_them(learn, tmp_path):
    save_with_merged_header(tmp_path / "t.xlsx")
    began, _ = learn(HEADER + rows(), drop=["region", "price"])
    assert learn(name="t.xlsx", header_row=2, stored=began.schema)[0].schema.names == ["cost"]
    assert learn(",,cost,units\n" + rows(), header_row=1, stored=began.schema)[0].schema.names == ["cost"]


@pytest.mark.parametrize(
    ("values", "is_index"),
    [
        ([*range(30), *range(30)], True),
        ([f"car {n}" for n in range(60)], True),
        ([n / 10 for n in range(60)], True),
        (["East", "North"] * 30, False),
        ([n * 37 % 61 + 0.5 for n in range(60)], False),
    ],
    ids=["joined frames", "labels", "seconds", "a category", "a measurement"],
)
def test_only_what_could_be_a_row_index_is_dropped_for_having_no_name(learn, values, is_index):
    content = "," + HEADER + "".join(f"{value},{row}\n" for value, row in zip(values, rows().split(), strict=True))
    if is_index:
        assert learn(content)[1] == ["The unnamed row index is not a feature."]
    else:
        with pytest.raises(InputError, match="column 1 has no name"):
            learn(content)


@pytest.mark.parametrize(
    ("log", "name"),
    [("_delta_log/0.json", "Delta Lake"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/0.commit", "Hudi")],
)
@pytest.mark.parametrize("given", ["lake", "lake/t", "lake/t/data", "lake/t/data/year=2024"])
def test_a_folder_with_a_log_of_its_parts_is_refused_by_name(learn, tmp_path, log, name, given):
    (parts := tmp_path / "lake/t/data/year=2024").mkdir(parents=True)
    pd.read_csv(io.StringIO(HEADER + rows())).to_parquet(parts / "0.parquet")
    assert len(learn(name=given)[0]) == 60
    (entry := tmp_path / "lake/t" / log).parent.mkdir()
    entry.write_text("{}")
    with pytest.raises(InputError, match=f"is in {name} format"):
        learn(name=given)


def as_stata():
    pd.DataFrame({"units": [1.0]}).to_stata(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    ("file", "content", "name"),
    [
        ("t.jsonl", '{"region":"East","units":44.0}\n' * 3, "JSON Lines"),
        ("t.txt.gz", gzip.compress(b'{"units": 44.0}\r\n' * 3, mtime=0), "JSON Lines"),
        ("t.json", '[\n  {\n    "units": 44.0\n  }\n]', "JSON"),
        ("t.json", '{"units":{"0":44.0}}', "JSON"),
        ("t.xml", "<?xml version='1.0'?>\n<data/>", "XML"),
        ("t.csv", "<!DOCTYPE html>\n<html>Sign in</html>", "HTML"),
        ("t.dta", as_stata(), "Stata"),
        ("t.SAV", b"$FL2@(#) SPSS DATA FILE\x02\0\0\0", "SPSS"),
        ("t.sas7bdat", bytes(12) + b"\xc2\xea\x81\x60", "SAS"),
        ("t.xpt", b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!\0\x01", "SAS"),
        ("t.rds", gzip.compress(b"X\n\0\0\0\3", mtime=0), "R"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_another_format_is_refused_by_name(learn, file, content, name):
    with pytest.raises(InputError, match=f"is in {name} format"):
        learn(content, file)


def test_text_is_read_whatever_its_suffix(learn):
    assert len(learn(HEADER + rows(), "t.dta")[0]) == 60


@pytest.mark.parametrize("units", [",EUR,EUR,kg", ",,,kg", "Region,Price paid,Cost,Units sold"])
def test_a_row_of_units_is_named(learn, units):
    with pytest.raises(InputError, match="row 2: this looks like a row of units"):
        learn(f"{HEADER}{units}\n{rows()}")


def test_a_first_row_with_no_target_or_with_one_slip_is_not_refused_as_units(learn):
    assert len(learn(f"{HEADER},EUR,EUR,\n{rows()}")[0]) == 60
    assert len(learn(f"{HEADER}East,unknown,unknown,unknown\n{rows()}", missing=["unknown"])[0]) == 60
    with pytest.raises(InputError, match="'ten' is not a number"):
        learn(f"{HEADER}East,ten,1,2\n{rows()}")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_repeated_header_is_named_even_where_it_could_pass_for_a_class(learn, mark):
    with pytest.raises(InputError, match="row 62: this row repeats the header"):
        learn((mark + HEADER + rows()) * 2)
    with pytest.raises(InputError, match="row 20: this row repeats the header"):
        learn((f"{mark}tree,y\n" + "oak,y\nelm,n\n" * 9) * 2, target="y")


def test_odd_rows_are_named_in_files_to_predict(learn, tmp_path):
    table, _ = learn(HEADER + rows())
    data = Data(path=str(tmp_path / "new.csv"), target="units")
    for content, cause in {(HEADER + rows()) * 2: "repeats the header", f"{HEADER},$,$,kg\n{rows()}": "units"}.items():
        data.path.write_text(content)
        with pytest.raises(InputError, match=f"this .* {cause}"):
            apply_schema(read_file(data.path, data), table.schema, data, Cv(), [])
