"""Read a problem from TOML."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from datetime import date, time
from fractions import Fraction
from typing import Any

from whyso.core.errors import DataError, suggest
from whyso.core.files import StrPath
from whyso.search.constraints.answering import placed
from whyso.search.constraints.expressions import Decimals, exact, plain
from whyso.search.constraints.formulas import value_meant
from whyso.search.constraints.problem import Problem
from whyso.tables.parsing.sources import read_text

_AIMS = {"minimize": 1, "minimise": 1, "maximize": -1, "maximise": -1}
_NUMBER = r"\s*(-?[0-9]{1,30}(?:\.[0-9]{1,30})?)\s*"
_RANGE = re.compile(rf"{_NUMBER}(?:\.\.\.?|to){_NUMBER}(?:(?:step|by){_NUMBER})?", re.IGNORECASE)
# Each kind of constraint, and the keys that go with it.
_KINDS = {
    "all_different": (),
    "table": ("allowed", "forbidden"),
    "no_overlap": ("durations",),
    "require": (),
}


def read_problem(path: StrPath, encoding: str | None = None) -> Problem:
    name, text = "standard input" if path == "-" else str(path), read_text(path, encoding)
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{name} is not TOML: {error}. Put names with spaces, and all conditions, in straight "
            "quotes, and use each name once."
        ) from None
    with placed(name):
        problem = _problem(_keyed(content, ["variables", "constraints", *_AIMS]))
        problem.posed()
    return problem


def _problem(content: dict[str, Any]) -> Problem:
    problem, variables, constraints = (
        Problem(),
        content.get("variables"),
        content.get("constraints", {}),
    )
    if not isinstance(variables, dict):
        raise DataError('It has no [variables]. List them under that heading, as in x = "1..9".')
    aims = [(key, content[key]) for key in _AIMS if key in content]
    for section in (variables, constraints) if isinstance(constraints, dict) else (variables,):
        # At the end of a file, TOML files the objective under the last heading.
        aims += [(key.lower(), section.pop(key)) for key in list(section) if key.lower() in _AIMS]
    for names, values in _flattened(variables):
        with placed(f"In the variable {names}"):
            for name in filter(None, map(str.strip, names.split(","))):
                problem.variable(name, _values(values))
    for label, stated in _named(constraints):
        with placed(f"In “{label}”" if label else "In the constraints"):
            for part in stated if isinstance(stated, list) else [stated]:
                _constrain(problem, part, label)
    if len(aims) > 1:
        raise DataError("It has two objectives. Join them in one sum.")
    for key, objective in aims:
        with placed("In the objective"):
            (problem.minimize if _AIMS[key] > 0 else problem.maximize)(_formula(objective))
    return problem


def _flattened(variables: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML takes `oven.start = ...` for a table within a table."""
    for name, values in variables.items():
        if isinstance(values, dict):
            yield from _flattened(values, f"{prefix}{name}.")
        else:
            yield prefix + name, values


def _values(stated: Any) -> Iterable[Any]:
    if isinstance(stated, list):
        return list(map(_value, stated))
    if not isinstance(stated, str):
        return [_value(stated)]
    found = _RANGE.fullmatch(stated)
    if not found:
        raise DataError(f'Cannot read {stated!r}. Write "1..9", "0..5 step 0.25" or ["a", "b"].')
    low, high, step = (exact(Fraction(text or 1)) for text in found.groups())
    if step <= 0 or (not found[3] and (high - low).denominator > 1):
        raise DataError(f'{stated!r} needs a step above 0, as in "0..2.5 step 0.25".')
    if isinstance(low, int) and isinstance(step, int):
        return range(low, high // 1 + 1, step)
    if step.numerator == 1 and (first := low * step.denominator).denominator == 1:
        return Decimals(range(int(first), high // step + 1), step.denominator)
    return (plain(low + step * turn) for turn in range((high - low) // step + 1))


def _value(value: Any) -> Any:
    if isinstance(value, list | dict):
        raise DataError(f"{value!r} cannot be a value. Give a number, text, true or false.")
    return value.isoformat() if isinstance(value, date | time) else value


def _named(constraints: Any) -> Iterator[tuple[str | None, Any]]:
    """Under [constraints] each has its name as its key; under [[constraints]], in `name`."""
    if isinstance(constraints, dict):
        yield from constraints.items()
        return
    for one in constraints if isinstance(constraints, list) else [constraints]:
        yield one.pop("name", None) if isinstance(one, dict) else None, one


def _constrain(problem: Problem, stated: Any, name: str | None) -> None:
    if not isinstance(stated, dict):
        problem.require(_formula(stated), name)
        return
    keys = _keyed(stated, [key for kind, more in _KINDS.items() for key in (kind, *more)])
    kind = next((kind for kind in _KINDS if kind in keys), "require")
    more = [key for key in keys if key != kind]
    if kind not in keys or len(more) != bool(_KINDS[kind]) or not {*more} <= {*_KINDS[kind]}:
        raise DataError(
            "Give a condition, or one of: all_different; table with allowed or forbidden; "
            "no_overlap with durations."
        )
    if kind == "require":
        problem.require(list(map(_formula, _list(keys[kind]))), name)
    elif kind == "all_different":
        problem.all_different(list(map(_formula, _list(keys[kind], ","))), name)
    elif kind == "no_overlap":
        starts, durations = (list(map(_formula, _list(keys[key], ","))) for key in (kind, *more))
        problem.no_overlap(starts, durations, name)
    else:
        scope = [problem[str(one)] for one in _list(keys[kind], ",")]
        rows = [list(map(_value, _list(row))) for row in _list(keys[more[0]])]
        for row in rows:
            for place, (variable, value) in enumerate(zip(scope, row, strict=False)):
                row[place] = value_meant(variable, value) if isinstance(value, str) else value
        problem.table(scope, rows, name, allowed=more == ["allowed"])


def _keyed(table: dict[str, Any], known: list[str]) -> dict[str, Any]:
    keys = {re.sub(r"[- ]", "_", key.lower()): value for key, value in table.items()}
    for key in keys:
        if key not in known:
            raise DataError(f"There is no key {key!r}. {suggest(key, known)}")
    if len(keys) < len(table):
        raise DataError("A key is there twice, in two spellings. Join the two.")
    return keys


def _list(stated: Any, separator: str | None = None) -> list[Any]:
    if isinstance(stated, str) and separator:
        return [part.strip() for part in stated.split(separator)]
    return stated if isinstance(stated, list) else [stated]


def _formula(stated: Any) -> Any:
    if not isinstance(stated, str | int | float):
        raise DataError(f'{stated!r} is no formula. Write one in quotes, as in "x + y <= 5".')
    return stated
