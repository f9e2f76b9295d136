"""The columns that mark a model's labels, so that they are never taken for a person's."""

from dataclasses import replace

import polars as pl

from whyso.display.text import counted
from whyso.tables.cells import Cells
from whyso.tables.columns import fold
from whyso.tables.readings import Reading

GIVEN, MODEL_LABELLED = "given", "model-labelled"


def mark_names(target: str) -> list[str]:
    return [f"{target}_{part}" for part in ("source", "guess", "confidence", "generation")]


def without_model_labels(cells: Cells, target: str) -> Cells:
    """A table that `label` wrote, as it was before. A filled cell that was since changed stays."""
    names = [cells.find(name) for name in mark_names(target)]
    if not (names[0] and names[1]):
        return cells
    source, guess, label = (
        fold(Reading("", "category").parse(cells.frame[name]).values)
        for name in (names[0], names[1], target)
    )
    if not source.drop_nulls().is_in([GIVEN, MODEL_LABELLED]).all():
        return cells
    same = (guess == label) | (
        guess.cast(pl.Float64, strict=False) == label.cast(pl.Float64, strict=False)
    )
    filled = ((source == MODEL_LABELLED) & same).fill_null(False)
    kept = cells.frame[target].zip_with(~filled, cells.frame[target].clear(len(filled)))
    warning = (
        f"{target} is model-labelled in {counted(int(filled.sum()))}, which count as "
        "blank: a score "
        f"on them would flatter. Delete the columns {names[0]} to {mark_names(target)[-1]} "
        "to use them."
    )
    frame = cells.frame.drop(filter(None, names)).with_columns(kept)
    return replace(cells, frame=frame, warnings=(*cells.warnings, *[warning] * filled.any()))
