"""Kinds and spellings of single columns."""

import datetime as dt

import msgspec
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyso.core.errors import DataError
from whyso.tables.readings import Reading, infer_reading

COUNTS = [str(i) for i in range(40)]


def column(cells):
    return pl.Series("x", cells)


def values(reading, cells):
    return reading.parse(column(cells)).values.to_list()


def read(cells, **options):
    return values(infer_reading(column(cells), **options), cells)


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", " ", "2.5", "NA", "null", "n/a", "?"], "number"),
        (["1"] * 100_000 + ["0.5"], "number"),
        (["NULL"] * 5000 + ["7", "$8"], "number"),
        (COUNTS + ["未知"] * 8, "number"),
        (["1", "2", "absent", "4"], "number"),
        (["2019", "2020", "2021"], "number"),
        (["08:30", "17:05:30"], "number"),
        (["20240101", "20240102", "20240103"], "number"),
        (["20240101", "20240325"], "date"),
        (["2011-11", "2011-12", "2012-01"], "date"),
        ([None] * 600 + ["2024-03-04"], "date"),
        (["2024-03-04"] * 30 + ["unknown"], "date"),
        (["1"] * 100_000 + ["word"] * 100_000, "category"),
        (["00123", "45678"], "category"),
        (["00123", "45678", "12345", "12346", "lost"], "category"),
        (["123456789012345678", "123456789012345679"], "category"),
        (["2022-23", "2023-24"], "category"),
        (["2009-10", "2010-11", "2011-12"], "category"),
        (["1", "2", "3+"] * 20, "category"),
        (["900", "800", "5k", "7k"], "category"),
        (["12a", "12b", "14", "15c"], "category"),
        (["1.2.10", "1.3.11"], "category"),
        (["10.0.0.1", "192.168.100.200"], "category"),
        (["1-5", "6-10"], "category"),
        (["May", "June"], "category"),
        (["None", "NA"], "category"),
        (["NaN", "inf"], "category"),
        ([None, None], "category"),
        (["Bank transfer, paid on the first day of the month", "Cash"] * 50, "category"),
        ([f"Allen, Miss. Elisabeth Walton{i}" for i in range(50)], "category"),
        ([f"The parcel came {i} days late" for i in range(50)], "text"),
        ([f"这家店的菜很好吃，等了{i}分钟" for i in range(50)], "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else ascii(value[-1]),
)
def test_the_kind_comes_from_the_whole_column(cells, kind):
    assert infer_reading(column(cells)).kind == kind


@pytest.mark.parametrize(
    ("cells", "expected", "unit"),
    [
        (["1,234.5", "12", "1,234", "12,34,567"], [1234.5, 12, 1234, 1234567], ("", "")),
        (["1.234,5", "0,5", "1.234", "1\u202f234,5"], [1234.5, 0.5, 1234, 1234.5], ("", "")),
        (["1,234", "987"], [1234, 987], ("", "")),
        (["1.234", "2.345"], [1.234, 2.345], ("", "")),
        (["−5", "(5)", "5-", "１２", "1'000", " 1e3 "], [-5, -5, -5, 12, 1000, 1000], ("", "")),
        (["96.3%", "5 %", "7%"], [96.3, 5, 7], ("", "%")),
        (["$1,234", "-$3", "($4)", "$-5", "6"], [1234, -3, -4, -5, 6], ("$", "")),
        (["12,50 €", "3 €"], [12.5, 3], ("", " €")),
        (["12 kg", "3.5 kg"], [12, 3.5], ("", " kg")),
        (["08:30", "5:15 PM", "12:00 am", "36:00:00"], [8.5, 17.25, 0, 36], ("", " h")),
    ],
)
def test_number_spellings(cells, expected, unit):
    assert read(cells) == expected
    assert infer_reading(column(cells)).unit == unit


@settings(max_examples=40)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_numbers_are_read_exactly(numbers):
    plain = [repr(number) for number in [0.5, *numbers]]
    expected = [float(cell) for cell in plain]
    assert read(plain) == expected
    assert read([cell.replace(".", ",") for cell in plain]) == expected
    assert read([f"${number:,}" for number in expected]) == expected


DATE_FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y"),
    *("%d %B %Y", "%a, %b %d, %Y", "%Y年%m月%d日", "%Y-%m-%dT%H:%M:%S.%f+08:00"),
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%MZ", "%m/%d/%Y %I:%M:%S %p", "%d/%m/%Y %H:%M"),
]


@pytest.mark.parametrize("form", DATE_FORMATS)
@settings(max_examples=5)
@given(st.lists(st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2060, 1, 1)), min_size=5))
def test_dates_are_read_as_strptime_reads_them(form, moments):
    cells = [moment.strftime(form) for moment in [dt.datetime(2024, 4, 25), *moments]]
    assert read(cells) == [dt.datetime.strptime(cell, form) for cell in cells]


def test_one_order_holds_for_a_whole_column():
    march, april = dt.datetime(2024, 3, 4), dt.datetime(2024, 4, 3)
    assert read(["03/04/2024", "25/04/2024"])[0] == april
    assert read(["3/4/24", "4/25/24"])[0] == march
    assert read(["03.04.2024"]) == [april]
    assert read(["2024年3月4日"]) == [march]
    assert read(["03/04/2024"], dates="month-first") == [march]
    assert read(["03/04/2024"], dates="day-first") == [april]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "03/04/2024"], "'03/04/2024'.*--dates day-first"),
        (["1,234", "5,678"], "'1,234'.*--kind x=number"),
        (["24-03-04", "24-03-15", "24-04-28"], "'24-03-04'.*may start with its year"),
    ],
)
def test_true_ambiguity_names_the_value_and_the_fix(cells, message):
    with pytest.raises(DataError, match=message):
        infer_reading(column(cells))


def test_the_users_kind_wins_if_any_cell_fits():
    assert read(["007", "x", "y"], kind="number") == [7, None, None]
    assert read(["1,234"], kind="number") == [1234]
    assert read([1.0, 2.5], kind="category") == ["1", "2.5"]
    assert read([45355.5], kind="date") == [dt.datetime(2024, 3, 4, 12)]
    with pytest.raises(DataError, match=r"'x' cannot be read as a date.*'red'"):
        infer_reading(column(["red"]), "date")


def test_categories_keep_their_case_and_their_markers():
    reading = Reading("x", "category")
    cells = [" Yes ", "NA", "None", "", "e\u0301", "a\xa0b", "Ａ１", "1.0", "1.10"]
    assert values(reading, cells) == ["Yes", "NA", "None", None, "é", "a b", "A1", "1", "1.10"]
    assert values(reading, [True, False]) == ["true", "false"]
    assert values(reading, [1.0, float("nan")]) == ["1", None]


def test_unreadable_cells_are_flagged_and_missing_ones_are_not():
    cells = ["1", "absent", "inf", "5 kg", "5%", "10²", "1,23,4", "NA", " ", None, "nan"]
    parsed = Reading("x", "number").parse(column(cells))
    assert parsed.values.to_list() == [1] + [None] * 10
    assert parsed.unreadable.to_list() == [False] + [True] * 6 + [False] * 4
    native = Reading("x", "number").parse(column([float("inf"), float("nan"), None]))
    assert (native.values.count(), native.unreadable.to_list()) == (0, [True, False, False])


@pytest.mark.parametrize(
    ("reading", "cells"),
    [
        (Reading("x", "number"), ["1.5", "1.234", "0,5", "$3", "1,234", "x", "inf", "-", "1e3"]),
        (Reading("x", "number", ",", suffix="%"), ["1,5%", "1,234", "0.5", "1.234", "2,5", "€1"]),
        (Reading("x", "number", clock=True), ["08:30", "8.5", "late"]),
        (Reading("x", "date", order="day-first"), ["03/04/2024", "2024-03-04", "03-04-24", "x"]),
        (Reading("x", "date"), ["25/04/2024", "04/25/2024", "2024-02-30", "45355", "20240304"]),
        (Reading("x", "category", digits=3), ["7", "007", " a", "1234", None]),
    ],
)
def test_a_cell_reads_the_same_in_any_batch(reading, cells):
    assert values(reading, cells) == [values(reading, [cell])[0] for cell in cells]


def test_other_plain_spellings_still_read():
    assert values(Reading("x", "number", ",", "$"), ["0.5", "$0,5", "€1"]) == [0.5, 0.5, None]
    assert values(Reading("x", "number", ","), [1.234]) == [1.234]
    reading = Reading("x", "date", order="day-first")
    for cell in ("2024-03-04", dt.date(2024, 3, 4), 20240304, "4 Mar 2024"):
        assert values(reading, [cell]) == [dt.datetime(2024, 3, 4)]


@pytest.mark.parametrize(
    ("reading", "cells", "named"),
    [
        (Reading("x", "date", order="day-first"), ["04/25/2024", "04/03/2024"], "04/25/2024"),
        (Reading("x", "date"), ["04/03/2024"], "04/03/2024"),
        (Reading("x", "number", ","), ["0.963", "1.234"], "0.963"),
        (Reading("x", "number", "."), ["0,963", "1,234"], "0,963"),
    ],
)
def test_a_batch_in_another_format_is_refused(reading, cells, named):
    with pytest.raises(DataError, match=named):
        reading.parse(column(cells))


def test_one_slip_does_not_stop_a_batch():
    cells = ["25/04/2024"] * 30 + ["04/25/2024"]
    parsed = Reading("x", "date", order="day-first").parse(column(cells))
    assert parsed.unreadable.arg_true().to_list() == [30]


@pytest.mark.parametrize("kind", ["number", "date", "category", "text"])
@pytest.mark.parametrize("rows", [0, 2])
@pytest.mark.parametrize(
    "dtype",
    [pl.Null, pl.String, pl.Int8, pl.Float32, pl.Boolean, pl.Date, pl.Time, pl.Duration("ms")],
)
def test_a_blank_column_of_any_dtype_is_missing(kind, rows, dtype):
    parsed = Reading("x", kind).parse(pl.Series("x", [None] * rows, dtype))
    expected = {"number": pl.Float64, "date": pl.Datetime("us")}.get(kind, pl.String)
    assert (parsed.values.dtype, parsed.values.to_list()) == (expected, [None] * rows)
    assert parsed.unreadable.to_list() == [False] * rows


def test_a_reading_is_plain_data_and_describes_itself():
    reading = infer_reading(column(["12,5 €", "3 €"]))
    assert msgspec.json.decode(msgspec.json.encode(reading), type=Reading) == reading
    assert reading.describe() == "number, in €, with a decimal comma"
    assert infer_reading(column(["30/01/1999"])).describe() == "date, day first (25/04/2024)"
