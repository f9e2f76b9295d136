"""Whole tables: columns that settle each other, overrides, and the public tables."""

import datetime as dt
import json

import numpy as np
import pandas as pd
import pytest

from whyso.core.errors import DataError, OptionError
from whyso.tables.cells import read_cells
from whyso.tables.typed import read_table, type_table


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return tmp_path / "t.csv"

    return save


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("a,b\n03/04/2024,25/04/2024\n", dt.date(2024, 4, 3)),
        ("a,b\n03/04/2024,04/25/2024\n", dt.date(2024, 3, 4)),
        ("a;b\n1,234;x\n", 1.234),
        ('a,b\n"1,234",x\n', 1234),
        ("a,b\n1.234,x\n", 1.234),
        ("a;b\n1.234;0,5\n", 1234),
        ("a;b\n1.234;0.5\n", 1.234),
        ("a;b\n1.234;x\n987;y\n", 1234),
        ("a\tb\n1,234\t0,5\n", 1.234),
        ("a\tb\n1,234\t0.5\n", 1234),
    ],
)
def test_the_rest_of_the_file_settles_a_doubtful_column(save, text, first):
    assert read_table(save(text))["a"][0] == first


@pytest.mark.parametrize(
    "text",
    [
        "a;b\n1.234;x\n",
        "a\tb\n1,234\tx\n",
        "a,b\n03/04/2024,x\n",
        "a,b\n" + "25/04/2024,x\n04/25/2024,y\n" * 5,
    ],
)
def test_a_doubtful_column_stops_the_read_unless_it_is_skipped(save, text):
    cells = read_cells(save(text))
    with pytest.raises(DataError, match=r"t\.csv: .* column 'a'"):
        type_table(cells)
    assert type_table(cells, skip=["a"]).readings["a"].kind == "category"


def test_overrides_are_checked(save):
    path = save("Zip,day\n1,03/04/2024\n")
    table = read_table(path, kinds={"zip": "category"}, dates="day-first")
    assert table.row(0) == ("1", dt.date(2024, 4, 3))
    for options, message in [
        ({"kinds": {"zipp": "text"}}, "Did you mean 'Zip'"),
        ({"kinds": {"zip": "numeric"}}, "Did you mean 'number'"),
        ({"dates": "dayfirst"}, "Did you mean 'day-first'"),
        ({"sheet": "1"}, "not a workbook"),
    ]:
        with pytest.raises(OptionError, match=message):
            read_table(path, **options)


def test_read_table_warns_of_what_it_could_not_read(save):
    with pytest.warns(UserWarning, match="t.csv") as caught:
        table = read_table(save("a,b\n1,x\n2,x\nabsent,x\n4\n"))
    assert table["a"].to_list() == [1, 2, None, 4]
    assert "Row 4 is cut off" in str(caught[0].message)
    assert "'a' that are not a number count as missing: 1 of 4" in str(caught[1].message)


# What pandas has to be told, and the columns in which it cannot see what they are.
PUBLIC = {
    "tables/bank-marketing.csv.gz": ({"sep": ";"}, {}),
    "tables/beijing-lianjia-gbk.csv.gz": (
        {"encoding": "gbk", "na_values": {"Construction time": "未知"}},
        {"TradeTime": "date"},
    ),
    "tables/bike-hour.csv.gz": ({}, {"dteday": "date"}),
    "tables/clothing-reviews.csv.gz": ({}, {"Title": "text", "Review Text": "text"}),
    "tables/diamonds.csv.gz": ({}, {}),
    "tables/elec2.csv.gz": ({}, {}),
    "tables/hotel-bookings.csv.gz": ({}, {"reservation_status_date": "date"}),
    "tables/mushrooms.csv": ({}, {}),
    "tables/parkinsons-updrs.csv": ({}, {}),
    "tables/student-dropout.csv": ({"sep": ";"}, {}),
    "tables/student-mat.csv": ({"sep": ";"}, {}),
    "tables/taipei-sales-big5.csv": (
        {"encoding": "big5hkscs", "dtype": {"總樓層數": str, "建築完成年月": str}},
        {"土地區段位置或建物區門牌": "text"},
    ),
    "tables/taxis.csv": ({}, {"pickup": "date", "dropoff": "date"}),
    "tables/telco-churn.csv": ({"na_values": " "}, {}),
    "tables/titanic3.csv": ({}, {}),
    "school/students.csv": ({"dtype": {"student_id": str}}, {"snapshot_date": "date"}),
    "school/next_year.csv": ({"dtype": {"student_id": str}}, {"snapshot_date": "date"}),
}


@pytest.mark.parametrize("file", PUBLIC)
def test_public_tables_match_a_well_instructed_pandas(data, file):
    options, kinds = PUBLIC[file]
    table = type_table(read_cells(data / file))
    peer = pd.read_csv(data / file, low_memory=False, **options)
    peer = peer.dropna(how="all").rename(columns=str.strip)
    assert table.frame.columns == list(peer.columns)
    for name, theirs in peer.items():
        ours, known = table.frame[name], theirs.notna().to_numpy()
        is_number = theirs.dtype.kind in "if" and known.any()
        assert table.readings[name].kind == kinds.get(name, "number" if is_number else "category")
        if is_number:
            np.testing.assert_array_equal(ours.to_numpy(), theirs)
        elif kinds.get(name) == "date":
            np.testing.assert_array_equal(ours.to_numpy(), pd.to_datetime(theirs).to_numpy())
        elif name not in kinds and known.any():
            assert ours.filter(known).to_list() == theirs[known].str.strip().to_list()


def test_the_public_workbook_matches_its_manifest(data):
    manifest = json.loads((data / "tables/manifest.json").read_text(encoding="utf-8"))
    (entry,) = (entry for entry in manifest if entry["file"].endswith(".xlsx"))
    table = read_table(data / "tables" / entry["file"])
    assert table.shape == (entry["rows"], entry["columns"])
    assert all(dtype.is_numeric() for dtype in table.dtypes)
    assert table[entry["time_column"]][0] == pytest.approx(2012.917, abs=1e-3)
