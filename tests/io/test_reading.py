"""One table, saved in every form, must give the same study and the same predictions."""

import gzip
import io
import os
import re
import subprocess
import zipfile

import numpy as np
import pandas as pd
import pytest
from support import HPO, Project, hpo, table

from hpo_cli.study.identity import identity_of


def make_table():
    frame, rng = table(rows=150), np.random.default_rng(1)
    frame.loc[::11, "b"] = np.nan
    frame["colour"] = frame["colour"].replace({"blue": "NA", "green": "vert, forêt"})
    return frame.assign(
        amount=(4000 + 900 * frame["a"] + rng.normal(0, 400, 150)).round(2),
        code=rng.choice(["007", "7", "012"], 150),
        member=frame["a"] + rng.normal(size=150) > 0,
        joined=pd.Timestamp("2023-06-01") + pd.to_timedelta((90 * frame["a"]).round(), "D"),
        note=rng.choice(["two\nlines", 'a "quote"', "None"], 150),
        ratio=np.where(frame["a"] > 1.5, np.inf, frame["a"].round(1)),
    )


FRAME = make_table()


def text(frame=FRAME, **options):
    return frame.to_csv(**{"index": False} | options)


def rewritten(change, **options):
    """The table with each row of text cells changed."""
    cells = pd.read_csv(io.StringIO(text()), header=None, dtype=str, keep_default_na=False)
    return change(cells).to_csv(index=False, header=False, **options)


def with_column(name, change, **options):
    return text(FRAME.assign(**{name: FRAME[name].map(change, na_action="ignore")}), **options)


def zipped(*notes):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("data/table.csv", text())
        archive.writestr("__MACOSX/data/._table.csv", "junk")
        for name in notes:
            archive.writestr(name, "About the table")
    return buffer.getvalue()


def workbook(*other_sheets, state="visible", **options):
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        for name in other_sheets:
            pd.DataFrame({"about": ["notes"]}).to_excel(writer, sheet_name=name)
            writer.sheets[name].sheet_state = state
        FRAME.to_excel(writer, sheet_name="Data", **options)
        if options.get("startrow"):
            writer.sheets["Data"]["A1"] = "Customers, 2024"
    return buffer.getvalue()


def row_ends(suffix_of_header, suffix_of_rows):
    header, rows = text(lineterminator="\r\n").split("\r\n", 1)
    return f"{header}{suffix_of_header}\n" + rows.replace("\r\n", f"{suffix_of_rows}\n")


def trailing_in_some_rows(suffix_of_header):
    header, *rows = text(lineterminator="\r\n").split("\r\n")
    return f"{header}{suffix_of_header}\n" + "".join(f"{row}{',' * (index % 3)}\n" for index, row in enumerate(rows, 1))


FORMS = {
    "tabs.tsv": lambda: text(sep="\t"),
    "pipes.txt": lambda: text(sep="|"),
    "spaces.data": lambda: text(sep=" "),
    "escaped quotes.csv": lambda: text(quoting=2, doublequote=False, escapechar="\\"),
    "escaped bare quotes.csv": lambda: text(doublequote=False, escapechar="\\"),
    "with a readme.zip": lambda: zipped("README", "data/table-notes.txt"),
    "hidden sheet.xlsx": lambda: workbook("Lists", state="hidden", index=False),
    "semicolons.csv": lambda: text(sep=";"),
    "decimal commas.csv": lambda: text(sep=";", decimal=","),
    "quoted decimal commas.csv": lambda: text(decimal=","),
    "thousands.csv": lambda: with_column("amount", "{:,.2f}".format),
    "currency.csv": lambda: with_column("amount", "${:,.2f}".format),
    "percent.csv": lambda: with_column("a", "{:.2%}".format),
    "european.csv": lambda: with_column(
        "amount", lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,")), sep=";", decimal=","
    ),
    "spaced thousands.csv": lambda: with_column("amount", lambda value: f"{value:,.2f}".replace(",", "\u00a0")),
    "packed.csv.gz": lambda: gzip.compress(text().encode()),
    "packed.zip": zipped,
    "typed.parquet": lambda: FRAME.to_parquet(),
    "indexed.parquet": lambda: FRAME.astype({"colour": "category"}).set_axis(np.arange(150) ** 2).to_parquet(),
    "plain.xlsx": lambda: workbook(index=False),
    "titled.xlsx": lambda: workbook(startrow=2, startcol=1),
    "bom.csv": lambda: text().encode("utf-8-sig"),
    "utf16.txt": lambda: text(sep="\t").encode("utf-16"),
    "windows.csv": lambda: text().encode("cp1252"),
    "crlf.csv": lambda: text().replace("\n", "\r\n"),
    "cr.csv": lambda: text().replace("\n", "\r"),
    "title.csv": lambda: "Customers, as of 2024\n\n" + text(),
    "padded title.csv": lambda: "Customers;;;;;;;;;\n;;;;;;;;;\n" + text(sep=";"),
    "empty rows.csv": lambda: "\n" + row_ends("\n", "\n,,,,,,,,,") + "\n  \n",
    "empty columns.csv": lambda: rewritten(lambda cells: cells.reindex(columns=[-1, 0, 1, -2, *range(2, 10)])),
    "trailing.csv": lambda: row_ends(",", ","),
    "trailing in rows.csv": lambda: row_ends("", ","),
    "trailing in header.csv": lambda: row_ends(",", ""),
    "trailing in some rows.csv": lambda: trailing_in_some_rows(""),
    "trailing in the header and some rows.csv": lambda: trailing_in_some_rows(","),
    "spaces.csv": lambda: rewritten(lambda cells: " " + cells + "  "),
    "all quoted.csv": lambda: text(quoting=1),
    "pandas index.csv": lambda: text(index=True),
    "pandas index twice.csv": lambda: text(FRAME.reset_index(names="Unnamed: 0"), index=True),
    "r row names.csv": lambda: text(index=True, index_label=False),
    "copied column.csv": lambda: text(pd.concat([FRAME, FRAME["a"]], axis=1)),
    "upper booleans.csv": lambda: with_column("member", lambda value: str(value).upper()),
    "day first.csv": lambda: text(date_format="%d/%m/%Y"),
    "month first.csv": lambda: text(date_format="%m/%d/%y"),
    "dotted dates.csv": lambda: text(date_format="%d.%m.%Y"),
    "worded dates.csv": lambda: text(date_format="%b %d, %Y"),
    "short worded dates.csv": lambda: text(date_format="%d-%b-%y"),
    "timestamps.csv": lambda: text(date_format="%Y-%m-%dT%H:%M:%SZ"),
    "loud target.csv": lambda: text(FRAME.rename(columns={"y": " Y "})),
    "sloppy labels.csv": lambda: text(
        FRAME.assign(y=FRAME["y"].mask(FRAME.index % 9 == 0, FRAME["y"].str.upper() + " "))
    ),
} | {
    f"missing {index}.csv": lambda word=word: text(na_rep=word)
    for index, word in enumerate(["NA", "NaN", "null", "?", "#N/A"])
}


def save(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


def study_and_predictions(project, name, **data):
    project.write(FRAME, {"min_data_in_leaf": 3, "feature_fraction": 0.3}, data={"path": name} | data).search(
        n_trials=2
    )
    assert project.hpo("fit").status == 0
    return (
        identity_of(project.problem()),
        project.hpo("export").json(),
        project.hpo("predict", project.folder / name).out,
    )


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("clean"))
    return project, study_and_predictions(project, "train.csv")


def test_the_clean_table_is_typed_as_meant(clean):
    project, (_, export, _) = clean
    problem = project.problem()
    assert [column.kind for column in problem.table.schema.columns] == [
        *("number", "number", "category", "number", "category", "boolean", "date", "category", "number")
    ]
    assert export["columns"]["categories"]["code"] == ["007", "7", "012"]
    assert export["columns"]["categories"]["colour"] == ["NA", "red", "vert, forêt"]
    matrix, joined = pd.DataFrame(problem.table.matrix, columns=export["features"]), FRAME["joined"].dt
    for part, expected in {"month": joined.month, "day": joined.day, "weekday": joined.day_of_week}.items():
        assert list(matrix[f"joined ({part})"]) == list(expected)
    np.testing.assert_array_equal(matrix[["b", "ratio"]], FRAME[["b", "ratio"]])
    assert re.search(r"b +number +14 .*\ncolour +category +0 +3 levels", project.hpo("check").out)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_study_and_predictions(project, clean, name):
    clean_project, expected = clean
    save(project.folder / name, FORMS[name]())
    assert study_and_predictions(project, name) == expected
    assert clean_project.hpo("predict", project.folder / name).out == expected[2]


def test_several_sheets_need_a_choice(project, clean):
    save(project.folder / "book.xlsx", workbook("Notes"))
    assert "Notes, Data. Choose one with data.sheet" in project.write(data={"path": "book.xlsx"}).refusal()
    assert study_and_predictions(project, "book.xlsx", sheet="data") == clean[1]
    assert hpo("predict", project.study_folder, "book.xlsx", "--set", "data.sheet=Data").out == clean[1][2]


def lines(values, sep=","):
    return f"x{sep}y\n" + "".join(f"{value}{sep}{'ab'[index % 2]}\n" for index, value in enumerate(values))


@pytest.mark.parametrize(
    ("content", "message", "settled_by", "first_value"),
    [
        (lines(["01/02/1970", "03/04/1970"] * 9), "row 2.*data.date_order", {"date_order": "dmy"}, 31),
        (lines(["01/02/1970", "03/04/1970"] * 9), "row 2.*data.date_order", {"date_order": "mdy"}, 1),
        (lines(['"1,234"', "7"] * 9), "'1,234'.*data.decimal", {"decimal": "."}, 1234),
        (lines(["1.234", "7"] * 9, ";"), "'1.234'.*data.decimal", {"decimal": ","}, 1234),
        (lines([5, *range(40), "ten"]), "row 43, column 'x': 'ten' is not a number", {"missing": ["ten"]}, 5),
        (lines([5, *range(40), "ten"]), "data.categorical", {"categorical": ["x"]}, 35),
        (lines(range(20)) + "3,NA\n", "'NA' could be a class or a missing target", {"missing": ["NA"]}, 0),
    ],
)
def test_an_ambiguous_file_names_the_key_that_settles_it(project, content, message, settled_by, first_value):
    save(project.folder / "t.csv", content)
    assert re.search(message, project.write(data={"path": "t.csv"}).refusal())
    assert project.write(data={"path": "t.csv"} | settled_by).problem().table.matrix[0, 0] == first_value


def test_one_ambiguous_row_is_read_as_the_training_file_was(project):
    save(project.folder / "t.csv", text(date_format="%d/%m/%Y"))
    predictions = study_and_predictions(project, "t.csv")[2].splitlines()
    row = FRAME.index[(FRAME["joined"].dt.day <= 12) & (FRAME["joined"].dt.day != FRAME["joined"].dt.month)][0]
    save(project.folder / "one.csv", text(FRAME.iloc[[row]], date_format="%d/%m/%Y"))
    assert project.hpo("predict", "one.csv").out.splitlines()[1] == predictions[1 + row]


def test_repeated_headers_are_numbered_and_announced(project, clean):
    save(project.folder / "t.csv", text(FRAME.rename(columns={"b": "a"})))
    _, export, predictions = study_and_predictions(project, "t.csv")
    assert (export["features"][:2], export["score"], predictions) == (["a", "a.1"], clean[1][1]["score"], clean[1][2])
    assert "it is called 'a.1'" in project.hpo("check").out


def test_merged_labels_are_announced(project):
    save(project.folder / "t.csv", FORMS["sloppy labels.csv"]())
    assert "'YES'" in project.write(data={"path": "t.csv"}).hpo("check").out


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "\n \n", "is empty"),
        ("t.csv", "x,y\n", "a header but no rows"),
        ("t.csv", lines(range(9)) + "1,a,extra\n", "row 11: 3 values where the header has 2"),
        ("t.csv", lines(range(9)) + "1\n", "row 11: 1 value where the header has 2"),
        ("t.csv", lines(range(9)) + '1,"a\n2,b\n3,a\n', "row 11: a quote is opened"),
        ("t.csv", "y,name,x\na,Ann,\nb,Smith, John,\n" + "a,Bo,1\n" * 9, "row 3: 4 values where the header has 3"),
        ("t.csv", lines(range(40)) + " \n \nten,a\n", "row 44, column 'x': 'ten' is not a number"),
        ("t.csv", lines("pq" * 9) + "Grand Total:,a\n", "row 20, column 'x': 'Grand Total:' starts the last row"),
        ("t.csv", "y,x\n" + "a,1\nb,2\n" * 9 + "TOTAL,27\n", "row 20, column 'y': 'TOTAL' starts the last row"),
        ("t.csv", "x,y\n" + "1,0\n2,1\n" * 9 + "27,9\n", "row 20, column 'y': '9' is the sum of the rows above"),
        ("t.csv", bytes(range(256)) * 9, "is a binary file"),
        ("t.csv", lines(range(9)) + "1,a\0\n", "line 11: there is a NUL character"),
        ("t.csv", lines(range(9)).encode("utf-16-le"), "without a byte-order mark needs data.encoding"),
        ("t.csv", "x,y\n" + "1,a\n" * 9, "a single class"),
        ("t.csv", lines(range(4)), "5 folds need at least 5 rows"),
        ("t.csv", "y\n" + "a\nb\n" * 9, "no column left to learn from"),
        ("t.csv", "x,y,y\n" + "1,a,b\n2,b,a\n" * 9, "two different columns called 'y'"),
        ("t.csv", lines(["13/01/2024", "01/13/2024"] * 9), "'01/13/2024' is not a date in dmy order"),
        ("t.csv", lines(["2024-02-30", "2024-01-01"] * 9), "'2024-02-30' is not a date"),
        ("t.csv", "x,y\n" + "".join(f"1,c{index}\n" for index in range(1001)), "the limit is 1,000"),
        ("t.csv", ("1," * 20_000 + "y\n") * 3, "The limit is 20,000"),
        ("t.csv.gz", gzip.compress(lines(range(999)).encode())[:-30], "Cannot read"),
        ("t.parquet", "x,y\n1,2\n", "Cannot read"),
        ("t.xlsx", "x,y\n1,2\n", "not a readable workbook"),
        ("t.zip", "x,y\n1,2\n", "Cannot read"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_gets_a_one_line_cause(project, name, content, cause):
    save(project.folder / name, content)
    message = project.write(data={"path": name}).refusal()
    assert cause in message
    assert len(message.splitlines()) == 1


def first_column(project, content, **data):
    save(project.folder / "t.csv", content)
    table = project.write(data={"path": "t.csv"} | data).problem().table
    return table.schema.columns[0], table.matrix[:, 0]


@pytest.mark.parametrize("word", ["5 €", "≥65", "✓", "£"])
def test_a_little_utf8_is_still_utf8(project, word):
    assert set(first_column(project, lines([word, "b"] * 9))[0].levels) == {word, "b"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("05Jan2024", "2024-01-05"),
        ("2024-Jan-05", "2024-01-05"),
        ("1-15-24", "2024-01-15"),
        ("25/12/55", "1955-12-25"),
        ("25-Dec-55", "1955-12-25"),
        ("15. 01. 2024", "2024-01-15"),
        ("Jan 2024", "2024-01-01"),
        ("01/2024", "2024-01-01"),
        ("1/15/2024 3:30 PM", "2024-01-15T15:30"),
        ("2024-01-05T00:30+01:00", "2024-01-04T23:30"),
        ("9999-12-31", "9999-12-31"),
    ],
)
def test_dates_in_rarer_spellings(project, written, meant):
    days = first_column(project, lines([written] * 18))[1]
    assert days[0] == pytest.approx(np.datetime64(meant, "m").astype(float) / 1440, abs=1e-6)


def test_a_short_year_that_may_come_first_is_not_guessed(project):
    content = lines(f"24-01-{day:02}" for day in range(1, 21))
    save(project.folder / "t.csv", content)
    assert "data.date_order" in project.write(data={"path": "t.csv"}).refusal()
    assert list(np.diff(first_column(project, content, date_order="ymd")[1])) == [1] * 19


def test_a_list_of_options_decides_no_other_columns_decimal_mark(project):
    content = "x,picks,y\n" + '1.125,"1,2",a\n2.375,3,b\n' * 9
    assert first_column(project, content, drop=["picks"])[1][0] == 1.125
    assert "data.decimal" in project.write(data={"path": "t.csv"}).refusal()


@pytest.mark.parametrize(
    ("content", "data", "values"),
    [
        (lines(["05", 1.37] * 9), {}, [5, 1.37]),
        (lines(["1.234,50-", "2,25"] * 9, ";"), {}, [-1234.5, 2.25]),
        (lines([" Infinity", "-INF"] * 9), {}, [np.inf, -np.inf]),
        (lines(["9.99E+37", 1] * 9), {"missing": [9.99e37]}, [np.nan, 1]),
        (lines(["-999.0", "4.0"] * 9), {"missing": [-999], "categorical": ["x"]}, [np.nan, 0]),
        ("y, x\n" + 'a, "1.5"\nb, "2"\n' * 9, {}, [1.5, 2]),
        ("y;x;street\n" + "a;0,3456;1 Main St, X, Y\nb;1,5;2 High St, X, Y\n" * 30, {}, [0.3456, 1.5]),
        ("Exported,today\n" + lines([3, 4] * 9), {"header_row": 2}, [3, 4]),
    ],
)
def test_awkward_numbers(project, content, data, values):
    np.testing.assert_array_equal(first_column(project, content, **data)[1][:2], values)


def test_grades_are_not_negative_numbers(project):
    assert first_column(project, lines(["1", "2-", "2"] * 9))[0].levels == ("1", "2", "2-")


def test_output_is_utf8_whatever_the_locale(clean):
    project, _ = clean
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*HPO, "check", project.config], capture_output=True, env=environment, check=True)
    assert "forêt" in done.stdout.decode()


@pytest.mark.parametrize("name", ["european.csv", "titled.xlsx", "indexed.parquet", "utf16.txt"])
def test_init_and_the_test_file_use_the_same_reader(project, name):
    save(project.folder / name, FORMS[name]())
    assert hpo("init", project.folder / name, "--target", "y").status == 0
    expected = project.write(FRAME).problem().table.matrix
    save(project.folder / "other.csv", text(FRAME.assign(a=FRAME["a"] + 1)))
    np.testing.assert_array_equal(
        project.write(data={"path": "other.csv", "test": name}).problem().test.matrix, expected
    )


def test_totals_with_no_target_are_left_out(project):
    column, values = first_column(project, lines([1, 2] * 9) + "Total,\n")
    assert (column.kind, len(values)) == ("number", 18)


def test_total_may_be_an_ordinary_level(project):
    assert first_column(project, lines(["Shell", "Total"] * 9))[0].levels == ("Shell", "Total")


def test_a_stray_quote_does_not_swallow_rows(project):
    save(project.folder / "t.csv", lines([1, 2, '"big', *range(9), '12" pipe', *range(9)], "\t"))
    assert "row 4: a quote is opened" in project.write(data={"path": "t.csv"}).refusal()
