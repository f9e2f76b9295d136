"""The columns that mark a model's labels, so that they are never taken for a person's."""

from dataclasses import replace

import polars as pl

from whyso.core.errors import FileError, WhysoError
from whyso.core.files import StrPath
from whyso.display.text import counted, joined
from whyso.tables.cells import Cells, read_cells
from whyso.tables.columns import fold
from whyso.tables.readings import Reading
from whyso.tables.writing import as_typed

GIVEN, MODEL_LABELLED = "given", "model-labelled"


def mark_names(target: str) -> list[str]:
    return [f"{target}_{part}" for part in ("source", "guess", "confidence", "generation")]


def marks_in(cells: Cells, target: str) -> list[str]:
    """The mark columns of `target`, if `label` wrote this table."""
    source, guess, *rest = (cells.find(name) for name in mark_names(target))
    if not (
        source and guess and _keys(cells, source).drop_nulls().is_in([GIVEN, MODEL_LABELLED]).all()
    ):
        return []
    return [source, guess, *filter(None, rest)]


def without_model_labels(cells: Cells, target: str) -> Cells:
    """A table that `label` wrote, as it was before. A filled cell that was since changed stays."""
    if not (names := marks_in(cells, target)):
        return cells
    cells = replace(cells, frame=pl.DataFrame(map(as_typed, cells.frame)))
    is_guess = _same(_keys(cells, names[1]), _keys(cells, target))
    filled = (_keys(cells, names[0]) == MODEL_LABELLED).fill_null(False) & is_guess
    kept = cells.frame[target].zip_with(~filled, cells.frame[target].clear(len(filled)))
    warning = (
        f"{target} is model-labelled in {counted(int(filled.sum()))}. Those cells count as blank, "
        f"as a score on them would flatter. To use them, delete {joined(names)}."
    )
    frame = cells.frame.drop(names).with_columns(kept)
    return replace(cells, frame=frame, warnings=(*cells.warnings, *[warning] * filled.any()))


def check_nothing_is_lost(path: StrPath, source: Cells, target: str) -> None:
    """People type labels into the table that `label` wrote, and may then run it again."""
    try:
        earlier = read_cells(path)
    except WhysoError:  # There is no such table.
        return
    if not (name := earlier.find(target)) or not (marks := marks_in(earlier, name)):
        return
    theirs = _keys(without_model_labels(earlier, name), name)
    lost = theirs.is_not_null() & earlier.frame[marks[1]].is_not_null()
    if len(theirs) == source.frame.height:
        lost = theirs.is_not_null() & ~_same(theirs, _keys(source, target))
    if lost.any():
        raise FileError(
            f"{path} has labels in {counted(int(lost.sum()))} that {source.name} lacks, and they "
            f"would be lost. Go on from it with `whyso label {path}`, or give another --out."
        )


def _keys(cells: Cells, name: str) -> pl.Series:
    return fold(Reading("", "category").parse(cells.frame[name]).values)


def _same(these: pl.Series, those: pl.Series) -> pl.Series:
    """A spreadsheet may have made 1.0 of 1."""
    numbers = [one.cast(pl.Float64, strict=False) for one in (these, those)]
    return ((these == those) | ((numbers[0] == numbers[1]) & (numbers[0] % 1 == 0))).fill_null(
        False
    )
