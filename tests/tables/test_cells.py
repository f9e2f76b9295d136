"""Delimited text, up to its header and cells."""

import csv
import gzip
import io
import sys
from types import SimpleNamespace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyso.core.errors import DataError, FileError, OptionError
from whyso.tables.cells import Cells, read_cells
from whyso.tables.parsing import limits

CLEAN = "name,city,score\nAnn,Paris,1.5\nBob,,2\nCy,Rome,3\n"
ROWS = [("Ann", "Paris", "1.5"), ("Bob", None, "2"), ("Cy", "Rome", "3")]


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cells(path, **options)

    return read


SAME_TABLE = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "bare cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "blank lines above": "\n  \n" + CLEAN,
    "title": "Scores\n\n" + CLEAN,
    "title with a comma": "Scores, spring\n" + CLEAN,
    "title from a spreadsheet": "Scores,,\n,,\n" + CLEAN,
    "title with an open quote": '"Scores\n' + CLEAN,
    "export details": "Exported,2024-01-01\nBy,Ann\n" + CLEAN,
    "group names": "Who,Who,Who\n" + CLEAN,
    "sparse group names": "Who,,Marks\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\nBob", "\n\n,,\n  \n,,,,\nBob") + ",,\n\n",
    "closing separators": CLEAN.replace("\n", ",\n"),
    "closing separator on the header": CLEAN.replace("score", "score,"),
    "closing separators on the rows": CLEAN.replace("\n", ",\n").replace("score,", "score"),
    "spaces around quotes": CLEAN.replace(",Paris", ', "Paris" '),
    "blank of spaces": CLEAN.replace(",,", ", ,"),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("name", SAME_TABLE)
def test_a_file_as_people_save_it_gives_the_clean_table(read, name):
    cells = read(SAME_TABLE[name])
    assert cells.frame.columns == ["name", "city", "score"]
    assert cells.frame.rows() == ROWS
    assert not cells.warnings


@given(
    rows=st.lists(
        st.lists(st.text('ab1é中 ,;\t|"\n', max_size=6), min_size=3, max_size=3), max_size=8
    ),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_the_csv_module_writes_comes_back(tmp_path_factory, rows, separator, quoting):
    rows = [["1", "2", "3"]] * 9 + rows
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator, quoting=quoting).writerows([["x", "y", "z"], *rows])
    expected = [tuple(cell if cell.strip() else None for cell in row) for row in rows]
    cells = read_cells(path)
    assert cells.frame.rows() == [row for row in expected if any(row)]
    assert not cells.warnings


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "姓名,城市\n张三,北京\n李四,上海\n"),
        ("big5", "姓名,城市\n張三,台北\n李四,高雄\n"),
        ("cp932", "名前,都市\n山田,東京\nさとう,大阪\n"),
        ("cp1251", "имя,город\nИван,Москва\nПётр,Казань\n"),
        ("cp1252", "nom,ville\nFrançoise Léger,Köln\nZoë Müller,Nîmes\n"),
        ("cp1252", "name,n\n" + "Smith,12345\n" * 100_000 + "José,1\n"),
    ],
    ids=lambda value: value[:6],
)
def test_other_encodings_give_the_same_table_and_a_note(read, encoding, text):
    cells = read(text.encode(encoding))
    assert cells.frame.equals(read(text).frame)
    assert "--encoding" in cells.notes[0]


def test_a_named_encoding_is_used_or_refused(read):
    assert read("a\né\n".encode("cp437"), encoding="cp437").frame.item() == "é"
    with pytest.raises(DataError, match=r"Line 2 .* not utf-8"):
        read("a\né\n".encode("cp437"), encoding="utf-8")
    with pytest.raises(OptionError, match="no encoding 'klingon'"):
        read(CLEAN, encoding="klingon")


def test_headers_are_kept_as_typed_or_made_usable(read):
    cells = read(',a,a,a.1,<script>,"价格, 元 (%)",*,^b$\n0,p,q,r,s,t,u,v\n')
    names = ["Unnamed: 0", "a", "a.2", "a.1", "<script>", "价格, 元 (%)", "(*)", "(^b$)"]
    assert cells.frame.columns == names
    assert [cells.frame.select(pl.col(name)).item() for name in names] == list("0pqrstuv")
    assert "'a.2'" in cells.notes[0]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (",value\n0,a\n1,b\n", ["Unnamed: 0", "value"], 2),
        ("a,,c\nx,y,z\nu,v,w\n", ["a", "Unnamed: 1", "c"], 2),
        ("country,2020,2021\nPeru,1,2\n", ["country", "2020", "2021"], 1),
        ("a,b,c,d\n1,,,\n2,,,\n", ["a", "b", "c", "d"], 2),
        ("Exported,2024-01-01\n\nname,value\na,1\n", ["name", "value"], 1),
        ("price\n1,5\n2,5\n3\n", ["price"], 3),
        ("remark\nfine\ngood, but slow\nbad\n", ["remark"], 3),
        ("a;b, in EUR\nx;1,5\ny;2,5\n", ["a", "b, in EUR"], 2),
        ("a,tags\n1,x;y\n2,x;z\n", ["a", "tags"], 2),
    ],
)
def test_the_header_and_separator_are_found(read, text, names, rows):
    frame = read(text).frame
    assert (frame.columns, frame.height) == (names, rows)


def test_a_missing_header_is_pointed_out(read):
    assert "looks like data" in read("5.1,3.5,setosa\n4.9,3.0,setosa\n").warnings[0]


def test_rows_of_units_and_totals_are_left_out_aloud(read):
    cells = read(CLEAN.replace("score\n", "score\n,,kg\n") + "Total,,6.5\n")
    assert cells.frame.rows() == ROWS
    assert ["totals" in cells.warnings[0], "units" in cells.warnings[1]] == [True, True]
    assert read(CLEAN + "Total,Paris,4\n").frame.height == 4


def test_files_joined_end_to_end_lose_their_extra_headers(read):
    cells = read(CLEAN * 3)
    assert cells.frame.rows() == ROWS * 3
    assert cells.warnings == ("Rows that repeat the header were left out: 2.",)


def test_quotes_that_open_no_cell_are_plain_characters(read):
    assert read('a,b\n5" nail,1\n"Big" top,2\n').frame["a"].to_list() == ['5" nail', '"Big" top']
    assert read('a\tb\n1\t"fine\n2\tgood"\n').frame["b"].to_list() == ['"fine', 'good"']


def test_a_short_row_is_named(read):
    cells = read('a,b,c\n\n1,"x\n,y",\n2,y,z\n3,c')
    assert cells.warnings == ("Row 3 is cut off: it has 2 of 3 cells. The rest count as missing.",)
    assert cells.frame.row(2) == ("3", "c", None)
    assert read("a,b,c\n1\n2,y,z\n3,c\n4,y,z\n").warnings[0].startswith("Rows 1, 3 ")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "Smith, Di,Oslo,4\n", "Row 4 of .* has 4 cells, but the header has 3"),
        (CLEAN + "Smith, Di,Oslo,\n", "Row 4 of .* has 4 cells"),
        (CLEAN.replace("Ann", "Smith, Ann"), "Row 1 of .* has 4 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "Row 1 of .* has 3 cells"),
        (CLEAN + "x,y,1\n" * 5000 + "1,2,3,4\n", "Row 5004 of"),
        (CLEAN.replace("Bob", '\n"Bob'), "Row 2 of .* opens a quote"),
        ('a,b\n1,"x\n2,"y"\n3,"z\n4,"w"\n', "Row 1 of .* opens a quote"),
        (("a,b\n" + "张三,北京\n" * 50).encode()[:-2], "Line 51 .* cut off"),
        ("", "is empty"),
        (" \n\n", "is empty"),
        (",,\n,,\n", "is empty"),
        ("a,b\n", "a header but no rows"),
        ("a,b", "a header but no rows"),
        (bytes(range(256)) * 8, "binary file"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "binary file"),
        (gzip.compress(CLEAN.encode())[:-12], "gzip"),
        (b"PAR1\x15\x04broken", "damaged Parquet"),
        (b"PK\x03\x04broken", "workbook"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_bad_input_gets_one_clear_error(read, content, message):
    with pytest.raises(DataError, match=message) as error:
        read(content)
    assert "t.csv" in str(error.value)


def test_limits_count_unpacked_bytes_and_columns(read, monkeypatch):
    with pytest.raises(DataError, match="30,000 columns"):
        read((",".join(f"c{i}" for i in range(30_000)) + "\n") * 2)
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(DataError, match="10,000 bytes"):
        read(gzip.compress(CLEAN.encode() * 1000))


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(CLEAN.encode())))
    cells = read_cells("-")
    assert (cells.name, cells.frame.rows()) == ("standard input", ROWS)


def test_a_path_is_never_a_pattern(tmp_path):
    (tmp_path / "a[1].csv").write_text(CLEAN)
    assert read_cells(tmp_path / "a[1].csv").frame.rows() == ROWS
    with pytest.raises(FileError):
        read_cells(tmp_path / "*.csv")


def test_a_users_name_finds_its_column():
    cells = Cells("churn.csv", pl.DataFrame({"Churn": [1], "café": [1], "x": [1], "X": [1]}))
    asked = [" churn ", "CAFE\u0301", "X", "x ", "y"]
    assert [cells.find(name) for name in asked] == ["Churn", "café", "X", None, None]
    assert read_cells(cells) is cells
    with pytest.raises(DataError) as error:
        cells.require("chrn", "to predict")
    assert str(error.value) == "churn.csv has no column 'chrn' to predict. Did you mean 'Churn'?"
