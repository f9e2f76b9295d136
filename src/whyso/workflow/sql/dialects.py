"""What differs between databases, and how users' names and words are quoted in each."""

from collections.abc import Sequence
from typing import NamedTuple

from whyso.core.errors import DataError
from whyso.tables.readings import Reading

_TERMS_A_SUM = 40  # Parsers limit how deep an expression is, and a + b + c is three deep.
_SPACES = " \t\r\n\xa0"


class Dialect(NamedTuple):
    """Templates, with {0} for the argument."""

    quote: str
    real: str  # From text or from a number. NULL or an error for anything else.
    seconds: str  # Since 1970, from a date or ISO text.
    month: str  # From 0, of seconds.
    greatest: str
    trim: str
    has_year: str
    lowers_ascii_only: bool = False
    setting: str = ""  # A statement to run first.

    def name(self, name: str) -> str:
        return self.quote + _whole(name).replace(self.quote, 2 * self.quote) + self.quote

    def text(self, column: str) -> str:
        """Without outer spaces, and NULL if blank."""
        return f"NULLIF({self.trim}(CAST({column} AS TEXT), {literal(_SPACES)}), '')"

    def number(self, column: str, reading: Reading) -> str:
        cell, unit = column, (reading.prefix.strip(), reading.suffix.strip())
        if self.lowers_ascii_only:  # SQLite keeps "$1,200" as text in a column of numbers.
            for mark in filter(None, (*unit, "." if reading.decimal == "," else ",")):
                cell = f"replace({cell}, {literal(mark)}, '')"
            cell = f"replace({cell}, ',', '.')" if reading.decimal == "," else cell
            cell = f"(CASE WHEN typeof({column}) = 'text' THEN {cell} ELSE {column} END)"
        if reading.as_imported:
            word = f"lower(CAST({column} AS TEXT))"
            return (
                f"CASE {word} WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0 ELSE "
                f"{self.real.format(cell)} END"
            )
        return self.real.format(cell)


DIALECTS = {
    # SQLite takes an unknown name in double quotes for a string, and never one in backticks.
    "sqlite": Dialect(
        "`",
        "CASE WHEN {0} = CAST({0} AS REAL) THEN CAST({0} AS REAL) END",
        "CASE WHEN trim({0}) <> '' THEN 1.0 * coalesce(CASE WHEN trim({0}) GLOB "
        "'[0-9][0-9][0-9][0-9]-*' "
        "THEN strftime('%s', substr(trim({0}), 1, 19)) "
        "+ CASE substr(trim({0}), 20, 1) WHEN '.' THEN CAST(substr(trim({0}), 20) AS REAL) "
        "ELSE 0 END END, "
        "json_extract('0', 'Write dates as 2024-04-25, not as ' || {0})) END",
        "(strftime('%m', floor({0}), 'unixepoch') - 1)",
        "max",
        "trim",
        "{0} GLOB '*[12][09][0-9][0-9]*'",
        lowers_ascii_only=True,
    ),
    "postgresql": Dialect(
        '"',
        "CAST(NULLIF(btrim(CAST({0} AS TEXT)), '') AS DOUBLE PRECISION)",
        "CAST(extract(epoch FROM CAST(NULLIF(btrim(CAST({0} AS TEXT)), '') AS TIMESTAMP)) AS "
        "DOUBLE PRECISION)",
        "(extract(month FROM to_timestamp({0}) AT TIME ZONE 'UTC') - 1)",
        "greatest",
        "btrim",
        "{0} ~ '(19|20)[0-9][0-9]'",
        setting="SET jit = off;",  # It would compile thousands of CASEs, and cannot be stopped.
    ),
    "duckdb": Dialect(
        '"',
        "CAST(NULLIF(trim(CAST({0} AS TEXT)), '') AS DOUBLE)",
        "epoch(CAST(NULLIF(trim(CAST({0} AS TEXT)), '') AS TIMESTAMP))",
        "(month(make_timestamp(CAST({0} * 1e6 AS BIGINT))) - 1)",
        "greatest",
        "trim",
        "regexp_matches({0}, '(19|20)[0-9][0-9]')",
    ),
}


def literal(value: object) -> str:
    if isinstance(value, str):
        return "'" + _whole(value).replace("'", "''") + "'"
    return str(value).upper() if isinstance(value, bool | int) else real(float(str(value)))


def real(value: float) -> str:
    """With an exponent, or some databases would compute in decimals."""
    text = repr(min(max(float(value), -1e300), 1e300) if abs(value) > 1e-300 else 0.0)
    text += "" if "e" in text else "e0"
    return f"({text})" if text.startswith("-") else text


def total(terms: Sequence[str]) -> str:
    if len(terms) <= _TERMS_A_SUM:
        return f"({' + '.join(terms) or '0e0'})"
    lots = range(0, len(terms), _TERMS_A_SUM)
    return total([total(terms[at : at + _TERMS_A_SUM]) + "\n" for at in lots])


def clamped(value: str, low: float, high: float) -> str:
    """Unlike `least` and `greatest`, it keeps NULL in every database."""
    return (
        f"CASE WHEN {value} < {real(low)} THEN {real(low)} WHEN {value} > {real(high)} THEN "
        f"{real(high)} ELSE {value} END"
    )


def _whole(text: str) -> str:
    if "\0" in text:
        raise DataError(f"SQL cannot hold {text!r}, which has a null character.")
    return text
