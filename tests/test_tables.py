import csv
import math

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mammoreader.errors import UserError
from mammoreader.tables.reading import read_table, table_from_text
from mammoreader.tables.writing import write_csv, write_workbook

CLEAN = "reader,rating\nMüller,0.5\nb,12\n"
COLUMNS = {"reader": (), "rating": ("score",)}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        "sep=;\nReader;Rating\nMüller;0,5\nb;12".encode(),
        "My study, 2026\n\n READER \tScore\n\nMüller \t 0.5\n\t\nb\t12\n".encode(),
        '"reader","rating",\n"Müller","0,5",\nreader,rating,\nb,12,\n'.encode(),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    (tmp_path / "reads.csv").write_bytes(content)
    table = read_table(tmp_path / "reads.csv", COLUMNS)
    assert (table.texts("reader"), table.numbers("rating")) == (["Müller", "b"], [0.5, 12])


def test_a_workbook_is_read_from_the_sheet_that_fits(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Data")
    for row in ([], ["Title"], [None, "Reader", "Score"], [None, 1.0, 0.5], [None, 2, "bad"]):
        sheet.append(row)
    workbook.save(tmp_path / "reads.xlsx")
    table = read_table(tmp_path / "reads.xlsx", COLUMNS)
    assert table.texts("reader") == ["1", "2"]
    with pytest.raises(UserError, match="row 5: rating is 'bad'"):
        table.numbers("rating")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("reader,grade\na,1", "no column named rating. Its columns are: reader, grade"),
        ("reader,rating,Rating\na,1,2", "more than one column"),
        ("reader,rating\na,0,5", "row 2: 3 cells under 2 headers"),
        ('reader,rating\na,"1,234"', "row 2: .* decimals or thousands"),
        ("reader;rating\na;1.234\nb;0,5", "row 2: .* decimals or thousands"),
        ('reader,rating\na,"4,5"\nb,"1,2,3"', "row 3: .* not a number"),
        ('reader,rating\na,1.5\nb,"1,234"', "row 3: .* decimals or thousands"),
        ("reader,rating\na,inf", "row 2: .* not a number"),
        ('reader,rating,note\na,1,"open\nb,2,\nc,3,\n', "quote"),
    ],
)
def test_faults_name_their_cause(text, cause):
    with pytest.raises(UserError, match=cause):
        table_from_text("reads.csv", text, COLUMNS).numbers("rating")


def test_missing_numbers_are_nan():
    table = table_from_text("t", "reader;rating\na;NA\nb;\nc;−1.234,5", COLUMNS)
    first, second, third = table.numbers("rating")
    assert math.isnan(first) and math.isnan(second) and third == -1234.5


@given(st.binary(max_size=200), st.sampled_from([".csv", ".xlsx"]))
def test_other_bytes_are_refused_plainly(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"noise{suffix}"
    path.write_bytes(content)
    with pytest.raises(UserError, match="noise"):
        read_table(path, COLUMNS)


def test_text_is_never_written_as_a_formula(tmp_path):
    row = ["=1+1", " @SUM(A1)", "-2+3", "<b>肿块</b>", "-2", -2]
    write_csv(tmp_path / "out.csv", list("abcdef"), [row])
    with (tmp_path / "out.csv").open(encoding="utf-8") as stream:
        assert list(csv.reader(stream))[1] == ["'=1+1", "' @SUM(A1)", "'-2+3", *row[3:5], "-2"]
    write_workbook(tmp_path / "out.xlsx", {"reads": (list("abcdef"), [row])})
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [cell.value for cell in cells] == row
    assert [cell.data_type for cell in cells] == list("sssssn")
