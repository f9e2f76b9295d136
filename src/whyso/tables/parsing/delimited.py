"""Read text whose cells are separated by commas, semicolons, tabs or pipes."""

import re
from collections import Counter
from functools import partial
from typing import NamedTuple

import polars as pl

from whyso.core.errors import DataError, listed
from whyso.tables.parsing import grid
from whyso.tables.parsing.grid import Log
from whyso.tables.parsing.limits import MAX_COLUMNS, check_shape

# On a tie the comma loses: it is the one that also turns up in names and numbers.
_SEPARATORS = "\t;|,"
_HEAD_CHARACTERS = 50_000
_QUOTED = r'"[^"]*(?:""[^"]*)*"'


class _Head(NamedTuple):
    """The first rows, as one separator splits them."""

    separator: str
    rows: list[list[str]]
    ends: list[int]  # Where in the text each row ends.
    width: int  # The usual number of cells.
    fit: float  # The share of rows with that number; 0 if this cannot be the separator.


class Layout(NamedTuple):
    separator: str
    header: list[str]


def read_delimited(text: str, log: Log) -> tuple[pl.DataFrame, str]:
    """The cells of `text`, whose lines end in line feeds, and the separator between them."""
    if not re.search(r'[^\s,;|"]', text):
        return pl.DataFrame(), ","
    layout, body = find_layout(text, log)
    return read_rows(body, layout, log), layout.separator


def find_layout(text: str, log: Log) -> tuple[Layout, str]:
    """Also gives the text below the header."""
    hint = re.match(r'"?sep=([ -~\t])"?[,;\t]*\n', text)
    text = text[hint.end() :] if hint else text
    heads = (_split_head(text, mark) for mark in (hint[1] if hint else _SEPARATORS))
    separator, rows, ends, width, _ = max(heads, key=lambda head: head.fit)
    at = grid.find_header(rows)
    grid.note_header(rows, at, log)
    header = rows[at]
    # A separator may end the header's line alone, or every line but that one.
    if not any(cell.strip() for row in rows[at:] for cell in row[min(width, len(header)) :]):
        closing = sum(len(row) == width for row in rows[at + 1 :]) > 1 or len(header) > width
        header = (header + [""] * width)[:width] if closing else header
    return Layout(separator, header), text[ends[at] :]


def read_rows(body: str, layout: Layout, log: Log, *, first: bool = True) -> pl.DataFrame:
    """`first` is whether `body` follows the header directly."""
    separator, header = layout
    check_shape(log.name, body.count("\n"), len(header))
    return grid.finish(_read_body(body, separator, len(header), log), header, log, first=first)


def ends_inside_quotes(text: str, separator: str) -> bool:
    if '"' not in text:
        return False
    opening = rf'(?m)(^|\x{ord(separator):02x}) *"'
    unescaped = pl.Series([text]).str.replace_all('""', "", literal=True)
    return bool(unescaped.str.replace_all(opening + '[^"]*"', "${1}x").str.contains(opening).item())


def _split_head(text: str, separator: str) -> _Head:
    stop = re.escape(separator) + r"\n"
    cell = re.compile(rf"(?: *+((?>{_QUOTED})) *(?![^{stop}])|([^{stop}]*))([{stop}]|\Z)")
    rows: list[list[str]] = []
    ends: list[int] = []
    row: list[str] = []
    for match in cell.finditer(text):
        quoted, bare, end = match.groups()
        row.append(quoted[1:-1].replace('""', '"') if quoted else bare)
        if end != separator or len(row) > 10 * MAX_COLUMNS:
            rows.append(row)
            ends.append(match.end())
            row = []
            enough = grid.HEAD_ROWS if match.end() < _HEAD_CHARACTERS else 40
            if len(rows) >= enough or len(rows[-1]) > MAX_COLUMNS:
                break
    filled = [row for row in rows if any(cell.strip() for cell in row)]
    widths = Counter(len(row) for row in filled if len(row) > 1)
    if not widths:
        return _Head(separator, rows, ends, 1, 1e-9)
    width = max(widths, key=widths.__getitem__)
    fit = widths[width] / len(filled)
    if len(filled[0]) == 1:  # Either a title, or the header of a single column.
        names = next(row for row in filled if len(row) == width)
        if fit < 0.4 or widths[width] < 2 or all(map(grid.is_figure, names)):
            fit = 0
    return _Head(separator, rows, ends, width, fit)


def _read_body(text: str, separator: str, width: int, log: Log) -> pl.DataFrame:
    if '"' in text:
        # Tab-separated files often have no quoting: each line is a row, whatever its quotes say.
        by_line = separator == "\t" and width > 1
        by_line = by_line and _widths(text.replace('"', "x"), "\t").is_in([0, width]).all()
        if by_line or not _is_strict(text, separator):
            text = _requote(text, separator, by_line, log)
    read = partial(
        pl.read_csv,
        # A full first line keeps Polars from judging the width, or the format, by the data.
        f"{separator.join('x' * width)}\n{text}".encode(),
        separator=separator,
        infer_schema=False,
        has_header=False,
    )
    try:
        frame = read().slice(1)
    except pl.exceptions.PolarsError:
        _refuse_long_rows(_widths(text, separator), width, separator, log)
        frame = read(truncate_ragged_lines=True).slice(1)  # Only empty rows were too long.
    frame = grid.blank_to_null(frame)
    kept = grid.has_values(frame)
    frame = frame if kept.all() else frame.filter(kept)
    if frame.to_series(width - 1).has_nulls():
        _warn_of_short_rows(_widths(text, separator).head(len(kept)).filter(kept), width, log)
    return frame


def _is_strict(text: str, separator: str) -> bool:
    """Whether quotes stand only around whole cells, as Polars needs them to."""
    end = rf"\x{ord(separator):02x}\n"
    cell = rf'(?:{_QUOTED}|[^"{end}]*)'
    return bool(pl.Series([text]).str.contains(rf"\A{cell}(?:[{end}]{cell})*\z").item())


def _requote(text: str, separator: str, by_line: bool, log: Log) -> str:
    """Rewrite quotes as people type them (5" nails; a space before a quote) in the strict form."""

    def strict(match: re.Match[str]) -> str:
        quoted, bare = match.groups()
        if quoted:
            return str(quoted)
        if not by_line and bare.lstrip().startswith('"') and bare.count('"') % 2:
            before = cell.sub(strict, text[: match.start()])
            row = (_widths(before + "x", separator) > 0).sum()
            raise DataError(
                f"Row {row} of {log.name} opens a quote at {bare[:30]!r} and does not close it. "
                'Close it, and write any quote inside a quoted cell twice ("").'
            )
        return '"' + str(bare).replace('"', '""') + '"'

    end = re.escape(separator) + r"\n"
    whole = _QUOTED.replace('[^"]', f'[^"{end}]') if by_line else _QUOTED
    cell = re.compile(rf'(?<![^{end}])(?: *+((?>{whole})) *(?![^{end}])|([^"{end}]*+"[^{end}]*))')
    return cell.sub(strict, text)


def _widths(text: str, separator: str) -> pl.Series:
    """The number of cells in each row of strictly quoted `text`; 0 for a row with no value."""
    bare = pl.Series([text]).str.replace_all(r'"[^"]*"', "x")
    lines = bare.str.split("\n").item()
    cells = lines.str.count_matches(separator, literal=True) + 1
    widths: pl.Series = cells * lines.str.contains(rf"[^\s\x{ord(separator):02x}]")
    return widths


def _refuse_long_rows(widths: pl.Series, width: int, separator: str, log: Log) -> None:
    widths = widths.filter(widths > 0)
    if len(long := (widths > width).arg_true()):
        raise DataError(
            f"Row {long[0] + 1} of {log.name} has {widths[long[0]]} cells, but the header has "
            f"{width}. Put quotes around any cell that holds {separator!r}, or name every column."
        ) from None


def _warn_of_short_rows(widths: pl.Series, width: int, log: Log) -> None:
    short = (widths < width).arg_true()
    if len(short) == 1:
        log.warnings.append(
            f"Row {short[0] + 1} is cut off: it has {widths[short[0]]} of {width} cells. "
            "The rest count as missing."
        )
    elif len(short):
        log.warnings.append(
            f"Rows {listed(short + 1)} end early: they have fewer than {width} cells. "
            "The rest count as missing."
        )
