import gzip
from functools import cache

import polars as pl
import pytest
from made_up import customers
from polars.testing import assert_frame_equal

import whyso
from whyso.core.errors import DataError, FileError
from whyso.tables import parts
from whyso.workflow import streaming

NEW = customers(3000, seed=1)


@cache
def learned(**keywords):
    return whyso.learn(customers(800), "outcome", effort="quick", **keywords)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tmp_path):
    monkeypatch.setattr(parts, "PART_CELLS", 3000)
    monkeypatch.setattr(parts, "PART_CHARACTERS", 9000)
    monkeypatch.setattr(streaming, "_HELD_BYTES", 50_000)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows").mkdir()
    for place, frame in enumerate(NEW.iter_slices(700)):
        frame.write_parquet(f"rows/part[{place}].parquet")


@pytest.mark.parametrize("out", ["out.csv", "out.parquet", "out.tsv.gz", "out.jsonl", "out.xlsx"])
def test_a_folder_gives_what_its_rows_give_whole(out, tmp_path):
    written = learned().predict_to("rows", out, reasons=1)
    assert written.rows == 3000
    expected = learned().predict(NEW, reasons=1).drop("flag")
    assert_frame_equal(whyso.read_table(out).select(expected.columns), expected)
    assert sorted(path.name for path in tmp_path.iterdir()) == [out, "rows"]


def test_ranks_and_row_numbers_run_through_all_parts():
    model, rows = learned(capacity=50), NEW.drop("ref")
    model.predict_to(rows, "out.parquet", numbered=True)
    assert_frame_equal(pl.read_parquet("out.parquet"), model.predict(rows, numbered=True))


@pytest.mark.parametrize(
    ("encoding", "packed"), [("utf-8-sig", False), ("gb18030", True), ("utf-16", False)]
)
def test_a_long_text_file_is_read_in_parts_as_it_is_whole(encoding, packed, tmp_path):
    notes = [
        '我们觉得这个 "很好"; 价格也便宜\n下次还会\n再来购买' if row > 900 else "ok"
        for row in range(3000)
    ]
    text = NEW.with_columns(note=pl.Series(notes)).write_csv(separator=";", line_terminator="\r\n")
    content = f"Export of today\r\n\r\n{text}".encode(encoding)
    (tmp_path / "long").write_bytes(gzip.compress(content) if packed else content)
    frames = [part().frame for part in parts.parts_of("long")]
    assert len(frames) > 10
    assert pl.concat(frames)["note"].to_list() == notes
    learned().predict_to("long", "out.parquet")
    assert_frame_equal(pl.read_parquet("out.parquet"), learned().predict(NEW))


def test_a_change_of_unit_stops_it_but_one_odd_part_does_not(tmp_path):
    with pytest.raises(DataError, match="'usage' is about 100 times"):
        learned().predict_to(NEW.with_columns(pl.col("usage") * 100), "out.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["rows"]
    tail_blank = NEW.with_columns(pl.when(pl.int_range(3000) < 2600).then("usage"))
    assert learned().predict_to(tail_blank, "out.csv").rows_with_odd_cells == 400


def test_folders_named_for_values_and_files_of_other_dtypes(tmp_path):
    NEW.with_columns(pl.col("usage").round()).write_parquet("keyed", partition_by="plan")
    (tmp_path / "keyed" / "_SUCCESS").touch()
    for path in (tmp_path / "keyed").glob("plan=Gold/*.parquet"):
        pl.read_parquet(path, hive_partitioning=False).drop("plan", strict=False).cast(
            {"usage": int}
        ).write_parquet(path)
    expected = learned().predict(NEW.with_columns(pl.col("usage").round()))
    assert_frame_equal(learned().predict("keyed"), expected, check_row_order=False)
    assert learned().monitor("keyed").score == pytest.approx(
        learned().monitor("rows").score, abs=0.01
    )


def test_a_bad_file_is_named_and_no_input_is_replaced(tmp_path):
    with pytest.raises(FileError, match="Will not write over"):
        learned().predict_to("rows", "rows/part[0].parquet")
    NEW.drop("usage").write_parquet("rows/z.parquet")
    with pytest.raises(DataError, match=r"z.parquet has no column 'usage'"):
        learned().predict_to("rows", "out.csv")
    (tmp_path / "rows" / "z.parquet").write_bytes(b"PAR1 cut off")
    with pytest.raises(DataError, match=r"z.parquet is a damaged"):
        learned().monitor("rows")


def test_no_file_of_a_folder_is_silently_left_out(tmp_path):
    (tmp_path / "rows" / "part[1].parquet").rename(tmp_path / "rows" / "part[1]_0")
    (tmp_path / "other").mkdir()
    NEW.head(7).rename(str.upper).write_parquet("other/late.parquet")
    (tmp_path / "rows" / "z").symlink_to(tmp_path / "other")
    (tmp_path / "rows" / "README.md").write_text("Exported nightly.")
    assert_frame_equal(learned().predict("rows"), learned().predict(pl.concat([NEW, NEW.head(7)])))
    with pytest.raises(FileError, match="outside that folder"):
        learned().predict_to("rows", "rows/out.parquet")
    NEW.write_csv("rows/more.csv")
    with pytest.raises(DataError, match=r"more.csv is not Parquet"):
        learned().monitor("rows")


def test_a_long_files_totals_and_end_mark_are_no_rows(tmp_path):
    (tmp_path / "long.csv").write_text(
        f"{NEW.write_csv()}Total,{NEW['usage'].sum():.1f},,,,,,\n\x1a"
    )
    assert learned().predict_to("long.csv", "out.csv").rows == 3000
