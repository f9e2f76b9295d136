"""Sudoku: 81 variables and 27 all-differents, laid out once."""

import re
from functools import cache
from typing import Any

import numpy as np

from whyso.core.errors import DataError
from whyso.core.files import StrPath
from whyso.core.result import Result, Status
from whyso.core.why import Why
from whyso.search.constraints import reasons
from whyso.search.constraints.conflicts import minimal_conflict
from whyso.search.constraints.engine.layout import Layout, lay_out
from whyso.search.constraints.engine.search import Search
from whyso.search.constraints.flat import Flat
from whyso.search.constraints.jobs import Job, Plan
from whyso.search.constraints.methods import limit_for, solver_for
from whyso.search.constraints.solver import Harvest, Verdict, Wording
from whyso.search.constraints.strategy import Strategy

CELLS = [f"r{row}c{column}" for row in range(1, 10) for column in range(1, 10)]
_WORDING = Wording(CELLS, lambda _, digit: digit)
_RULED = re.compile(r"[-+=|\s]*[-=]{3}[-+=|\s]*")
_ONE_LINE = re.compile(r"(?<![\w.*])[0-9._*]{81}(?![\w.*])")
_TITLE = re.compile(r"^\s*#|[^\W\d_xX]{2}")
_BLANKS = str.maketrans(".·_*xX?-", "0" * 8)


def sudoku(
    puzzle: Any, *, time_limit: float | None = None, steps: bool = False, **how: Any
) -> Result[str | None]:
    """Fill in a puzzle, given as text or as nine rows. A blank is `.`, `0`, `_` or None."""
    digits, strategy = _digits(puzzle), Strategy.of(**how)
    if len(digits) != 81:
        raise DataError(f"The puzzle has {len(digits)} cells. Give 81, with . or 0 for a blank.")
    clues = {cell: (int(digit),) * 2 for cell, digit in enumerate(digits) if digit != "0"}
    job = Job("Searching", limit_for(strategy, time_limit), steps)
    is_theirs = strategy.method == "cpsat"
    solver = (
        solver_for(_layout().model, strategy)
        if is_theirs
        else Search(_layout(), strategy, _WORDING)
    )
    job.run(solver.one(job, clues))
    verdict = job.outcome or Verdict(None)
    answer = _text(verdict.values) if verdict.possible else None

    def why() -> Why:
        if verdict.possible is None:
            return reasons.undecided(job.stats)
        return _fits(clues, answer) if answer else _clash(clues, time_limit)

    status: Status = "solved" if answer else "impossible" if job.is_finished else "stopped"
    return Result(answer, status, job.stats, cache(why), job.steps)


def read_puzzles(path: StrPath, encoding: str | None = None) -> list[str]:
    """Grids or lines of 81 cells. Other lines with words in them are titles."""
    from whyso.tables.parsing.sources import read_text

    lines = []
    for line in read_text(path, encoding).splitlines():
        line = re.sub(r"\s#.*", "", line)
        if line[:1] != "#" and (runs := _ONE_LINE.findall(line)):
            # Beside a puzzle may stand its name, its rating or its solution.
            lines += [runs[0], *(run for run in runs[1:] if re.search("[^1-9]", run))]
        elif not _TITLE.search(line):
            lines.append(line)
    digits = _digits("\n".join(lines))
    if not digits or len(digits) % 81:
        raise DataError(f"{path} has {len(digits):,} cells. Give 81 a puzzle, with . for a blank.")
    return [digits[start : start + 81] for start in range(0, len(digits), 81)]


def _digits(puzzle: Any) -> str:
    if not isinstance(puzzle, str):
        puzzle = "".join(map(_cell, np.array(puzzle, object).ravel()))
    digits = "".join(map(_row, puzzle.splitlines()))
    if odd := re.search("[^0-9]", digits):
        raise DataError(
            f"Cell {odd.start() + 1} of the puzzle is {odd[0]!r}. Give 1 to 9, or . for a blank."
        )
    return digits


def _cell(cell: Any) -> str:
    text = str(cell).strip().lower()
    if text in ("", "none", "nan", "<na>"):
        return "0"
    if isinstance(cell, int | float) and cell not in range(10):
        raise DataError(f"The puzzle has the number {cell}. Give 1 to 9, or 0 for a blank.")
    return text.removesuffix(".0") if isinstance(cell, float) else text


def _row(line: str) -> str:
    """Nine cells between separators may be empty, and a line of dashes may be blanks or a rule."""
    for cells in (re.split("[,;\t]", line), line.strip()[1:-1].split("|"), line.split("|")):
        if len(cells) == 9 and all(len(cell.strip()) < 2 for cell in cells):
            line = "".join(cell.strip() or "0" for cell in cells)
            break
    digits = re.sub(r"[\s,;|/\"'\[\]\u2500-\u257f]", "", line)
    return "" if _RULED.fullmatch(line) and digits != "-" * 9 else digits.translate(_BLANKS)


def _text(values: np.ndarray) -> str:
    return (values + ord("0")).astype(np.uint8).tobytes().decode()


@cache
def _layout() -> Layout:
    rows, ones = np.arange(81).reshape(9, 9), np.ones(81, np.int64)
    boxes = rows.reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9)
    return lay_out(Flat.of_differences(ones, 9 * ones, np.vstack([rows, rows.T, boxes])))


def _fits(clues: dict[int, Any], answer: str) -> Why:
    job, harvest = Job("Looking for another solution"), Harvest()
    job.run(Search(_layout(), Strategy()).every(job, harvest, 2, clues))
    other = next((text for text in map(_text, harvest.solutions) if text != answer), None)
    claim = "It keeps every clue, and each row, column and box has 1 to 9."
    if other:
        cell = next(cell for cell in range(81) if other[cell] != answer[cell])
        more = [
            Why(
                f"It is not the only solution: another has {other[cell]} at {CELLS[cell]}.",
                "another",
                {"solution": other},
            )
        ]
    else:
        more = [
            Why("It is the only solution: the search ruled out all others.", "unique")
        ] * job.is_finished
    return Why(claim, "solution", {}, more)


def _clash(clues: dict[int, Any], time_limit: float | None) -> Why:
    search = Search(_layout(), Strategy())

    def trial(job: Job, cells: list[int], effort: float) -> Plan[Verdict]:
        verdict = yield from search.one(job, {cell: clues[cell] for cell in cells}, None, effort)
        return verdict._replace(used=np.array(cells))

    # Two clues that clash outright are the plainest reason.
    units = _layout().model.variables.reshape(27, 9).tolist()
    twins = (
        [a, b]
        for unit in units
        for a in unit
        for b in unit
        if a < b and clues.get(a, 0) == clues.get(b)
    )
    conflict = minimal_conflict(next(twins, list(clues)), trial, time_limit)
    named = {CELLS[cell]: clues[cell][0] for cell in conflict.members}
    claim = f"There is no solution: these {len(named)} clues cannot all stand."
    lines = [
        Why(f"Row {cell[1]}, column {cell[3]} is {digit}.", "clue") for cell, digit in named.items()
    ]
    data = {"clues": named, "minimal": conflict.is_minimal}
    return Why(claim, "conflict", data, [*lines, *reasons.minimality(conflict, "clues")])
