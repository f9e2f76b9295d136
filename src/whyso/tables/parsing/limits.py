"""How large a table may be."""

from whyso.core.errors import DataError

MAX_BYTES = 2 * 2**30
MAX_COLUMNS = 20_000
MAX_CELLS = 500_000_000


def check_bytes(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise DataError(
            f"{name} holds more than {MAX_BYTES:,} bytes when unpacked, which is the limit. "
            "Split it, or take a sample of its rows."
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Keep the ones that matter."
        )
    if rows * columns > MAX_CELLS:
        raise DataError(
            f"{name} spans {rows:,} rows by {columns:,} columns, and the limit is "
            f"{MAX_CELLS:,} cells. Split it, or take a sample of its rows."
        )
