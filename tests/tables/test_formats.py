"""Workbooks, JSON, Parquet and frames."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from whyso.core.errors import DataError, OptionError
from whyso.tables.cells import read_cells
from whyso.tables.typed import read_table, type_table

TABLE = pl.DataFrame(
    {
        "code": ["00123", "04567", "10000"],
        "id": ["123456789012345678", "123456789012345679", "123456789012345680"],
        "count": [1, None, 3],
        "tiny": [1.234e-12, 1.234, -0.123456789012345],
        "day": [dt.date(2024, 3, 4), dt.date(2024, 4, 25), None],
        "at": [dt.datetime(2024, 3, 4, 5, 6, 7), None, dt.datetime(2024, 3, 5)],
        "support": ["None", "NA", "Parent"],
    }
)


def write_xlsx(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 1, row)
    return path


WRITERS = {
    "csv": TABLE.write_csv,
    "parquet": TABLE.write_parquet,
    "jsonl": TABLE.write_ndjson,
    "json": TABLE.write_json,
    "xlsx": lambda path: write_xlsx(path, data=[["Title"], [], TABLE.columns, *TABLE.rows()]),
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_table_whatever_its_name(tmp_path, form):
    WRITERS[form](tmp_path / "table")
    assert_frame_equal(read_table(tmp_path / "table"), TABLE, check_exact=True)


@pytest.mark.parametrize("trained", WRITERS)
def test_readings_from_one_format_apply_to_the_others(tmp_path, trained):
    for form, write in WRITERS.items():
        write(tmp_path / form)
    table = type_table(read_cells(tmp_path / trained))
    for source in [*(tmp_path / form for form in WRITERS), pd.read_csv(tmp_path / "csv")]:
        cells = read_cells(source).frame
        for name in ("code", "id", "count", "day", "at"):
            assert table.readings[name].parse(cells[name]).values.equals(table.frame[name])


def test_the_sheet_with_the_data_is_chosen_unless_one_is_named(tmp_path):
    rows = [["a", "b"], *([i, i] for i in range(20))]
    path = write_xlsx(tmp_path / "t.xlsx", Notes=[["About"], ["Read me"]], Empty=[], Data=rows)
    cells = read_cells(path)
    assert cells.frame.shape == (20, 2)
    assert "'Data'" in cells.notes[0]
    assert read_cells(path, sheet="notes").frame.columns == ["About"]
    assert read_cells(path, sheet="1").frame.columns == ["About"]
    with pytest.raises(DataError, match="is empty"):
        read_cells(path, sheet="Empty")
    with pytest.raises(OptionError, match="Did you mean 'Data'"):
        read_cells(path, sheet="Dta")


def test_a_workbook_keeps_times_truths_and_numbers_beside_words(tmp_path):
    rows = [[dt.time(8, 30), True, 1e-12, "1,5", 1.234]] * 4 + [[None, False, "absent", "2", 2.345]]
    table = type_table(read_cells(write_xlsx(tmp_path / "t.xlsx", s=[list("abcde"), *rows])))
    assert table.frame.row(0) == (8.5, "true", 1e-12, 1.5, 1.234)
    assert table.unreadable == {"c": 1}


def test_a_workbook_with_a_far_cell_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", 1)
    with pytest.raises(DataError, match="1,048,576 rows by 16,384 columns"):
        read_cells(tmp_path / "t.xlsx")


def test_json_may_be_nested_and_uneven(tmp_path):
    records = [{"a": 1, "b": {"c": "x"}, "*": [1]}, {"a": float("nan")}, {"d": True, "a": 0.1}]
    (tmp_path / "t").write_text("\n".join(map(json.dumps, records)))
    assert read_table(tmp_path / "t").to_dict(as_series=False) == {
        "a": [1, 0.1],
        "b.c": ["x", None],
        "(*)": ["[1]", None],
        "d": [None, True],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": 2\n{"a": 3}\n', "Line 2 "),
        ('{"a": 1}\n{"a": 2}\n{"a": "x', "Line 3 "),
        ('{"a": 1}\n\n7\n', "Line 3 "),
        ('[\n{"a": 1},\n{"a": oops}\n]', "Line 3 "),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("{}\n{}\n", "is empty"),
    ],
    ids=range(6),
)
def test_faulty_json_is_named(tmp_path, text, message):
    (tmp_path / "t").write_text(text)
    with pytest.raises(DataError, match=message):
        read_cells(tmp_path / "t")


def test_pandas_dtypes():
    frame = pd.DataFrame(
        {
            0: [1.5, np.nan],
            "nullable": pd.array([1, None], dtype="Int64"),
            "flag": pd.array([True, None], dtype="boolean"),
            "level": pd.Categorical(["a", None]),
            "bins": pd.cut([1, np.nan], [0, 2]),
            "word": ["x", None],
            "mixed": pd.array([1, "x"], dtype=object),
            "money": [Decimal("0.1"), None],
            "wait": pd.to_timedelta(["90min", None]),
            "zoned": pd.to_datetime(["2024-03-04 23:30", None]).tz_localize("Asia/Shanghai"),
            "seconds": np.array(["2024-03-04T01:02:03", "NaT"], dtype="M8[s]"),
            "month": pd.PeriodIndex(["2024-03", None], freq="M"),
            "half": np.array([0.5, np.nan], dtype="f2"),
            "nothing": [None, None],
        }
    ).set_axis(pd.Index(["r", "s"], name="key"))
    table = read_table(frame)
    assert table.row(0, named=True) == {
        "key": "r",
        "0": 1.5,
        "nullable": 1,
        "flag": True,
        "level": "a",
        "bins": "(0, 2]",
        "word": "x",
        "mixed": "1",
        "money": 0.1,
        "wait": 1.5,
        "zoned": dt.datetime(2024, 3, 4, 23, 30),
        "seconds": dt.datetime(2024, 3, 4, 1, 2, 3),
        "month": dt.date(2024, 3, 1),
        "half": 0.5,
        "nothing": None,
    }
    assert {value for value in table.row(1) if value is not None} == {"s", "x"}


def test_polars_dtypes_and_empty_rows_of_a_frame():
    frame = pl.DataFrame(
        {
            "single": pl.Series([0.1, float("nan")], dtype=pl.Float32),
            "money": [Decimal("1.10"), None],
            "level": pl.Series(["a", None], dtype=pl.Enum(["a"])),
            "time": [dt.time(8, 30), None],
            "point": [{"x": 1}, None],
            "days": [[dt.date(2024, 3, 4)], None],
            "raw": [b"ab", None],
            "long": [2**60, None],
            "blank": ["x", " "],
        }
    )
    assert read_table(frame.lazy()).rows() == [
        (0.1, 1.1, "a", 8.5, 1, '["2024-03-04"]', "ab", str(2**60), "x"),
        (None,) * 9,
    ]


def test_repeated_pandas_names_are_told_apart():
    assert read_table(pd.DataFrame([[1, 2]], columns=["a", "a"])).to_dicts() == [{"a": 1, "a.1": 2}]


@pytest.mark.parametrize("source", [[1, 2], np.eye(2), pd.Series([1]), pl.DataFrame(), None])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(DataError):
        read_cells(source)
