"""Take in tables that already have dtypes: Polars and pandas frames, and Parquet files."""

import datetime as dt
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import polars as pl

from whyso.core.errors import DataError, FileError
from whyso.tables.parsing import grid
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.limits import check_shape
from whyso.tables.parsing.words import as_text


def read_parquet(data: bytes, log: Log) -> pl.DataFrame:
    with parquet_errors(log.name):
        scan = pl.scan_parquet(io.BytesIO(data))
        check_shape(log.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
    return from_polars(frame, log)


@contextmanager
def parquet_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise FileError(f"Cannot read {name}. On a cluster, each worker needs it too.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise DataError(f"{name} is a damaged Parquet file. Export it again.") from None


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """One below the other. A column whose dtypes differ becomes text, which loses nothing."""
    dtypes: dict[str, set[pl.DataType]] = {}
    for frame in frames:
        for name, dtype in frame.schema.items():
            dtypes.setdefault(name, set()).update([dtype] * (dtype != pl.Null))
    mixed = [name for name, own in dtypes.items() if len(own) > 1]
    alike = [
        frame.with_columns(as_text(frame[name]) for name in mixed if name in frame.columns)
        for frame in frames
    ]
    return pl.concat(alike, how="diagonal_relaxed")


def from_polars(frame: pl.DataFrame, log: Log) -> pl.DataFrame:
    """`frame` with usable names, flat dtypes, and null for NaN and blank text."""
    check_shape(log.name, 0, frame.width)
    return _assemble([named for column in frame for named in _flat(column.name, column)], log)


def from_pandas(frame: Any, log: Log) -> pl.DataFrame:
    """The same for a pandas frame, without the PyArrow that `pl.from_pandas` needs."""
    check_shape(log.name, 0, frame.shape[1])
    levels = [
        (name, frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
        if name is not None and name not in frame.columns
    ]
    columns: list[tuple[str, pl.Series]] = []
    for label, column in [*levels, *frame.items()]:
        name = " ".join(map(str, label)) if isinstance(label, tuple) else str(label)
        columns.extend(_flat(name, _from_pandas_column(column)))
    return _assemble(columns, log)


def _assemble(columns: list[tuple[str, pl.Series]], log: Log) -> pl.DataFrame:
    names = grid.usable_names([name for name, _ in columns], log)
    named = [column.alias(name) for name, (_, column) in zip(names, columns, strict=True)]
    return grid.blank_to_null(pl.DataFrame(named))


def _flat(name: str, column: pl.Series) -> Iterator[tuple[str, pl.Series]]:
    column = column.alias("cells")
    if column.dtype == pl.Struct:
        for field in column.struct.unnest():
            yield from _flat(f"{name}.{field.name}", field)
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        yield name, from_objects(column.to_list())
    elif column.dtype in (pl.Categorical, pl.Enum):
        yield name, column.cast(pl.String)
    else:
        yield name, column.fill_nan(None) if column.dtype.is_float() else column


def _from_pandas_column(column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_localize(None)
    values = column.to_numpy() if type(column.dtype).__module__.startswith("numpy") else None
    if values is not None and values.dtype.kind in "biuf":
        return pl.Series(values)
    if values is not None and values.dtype.kind in "mM":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    return from_objects(column.astype(object).where(column.notna(), None).tolist())


def from_objects(values: list[Any]) -> pl.Series:
    """Python objects as the dtype that they share, or else as text."""
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return pl.Series(values, dtype=pl.String)
    if len(types) == 1 and types <= {bool, float, dt.date, dt.time, dt.timedelta}:
        return pl.Series(values)
    text = pl.Series([_spell(value) for value in values], dtype=pl.String)
    if types <= {int}:
        whole = text.cast(pl.Int64, strict=False)
        return whole if whole.count() == text.count() else text
    return text.cast(pl.Float64) if types <= {int, float, Decimal} else text


def _spell(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return str(value)
