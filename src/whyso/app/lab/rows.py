"""The predicted rows that a step left in its folder: a page of them, and the reason for one."""

from pathlib import Path
from typing import Any

import polars as pl

from whyso.app.lab.steps import CELLS, ROWS
from whyso.display.text import clipped, percent
from whyso.tables.cells import Cells
from whyso.tables.parsing.words import as_text
from whyso.workflow.row_ids import name_row
from whyso.workflow.scorer import Scorer

PAGE_ROWS = 12


def page_of(model: Scorer, folder: Path, start: int, search: str) -> dict[str, Any]:
    """The highest risks or numbers come first. `search` keeps the rows whose id holds it."""
    frame, target = pl.read_parquet(folder / ROWS), model.card.target

    def own(name: str) -> pl.Series | None:
        return frame.get_column(f"{name}_whyso", default=frame.get_column(name, default=None))

    ids, predicted = as_text(frame.to_series(0)), own("prediction")
    chances = [own(f"p_{label}") for label in target.labels]
    figure = (
        predicted
        if not chances
        else chances[1]
        if len(chances) == 2
        else pl.DataFrame(chances).max_horizontal()
    )
    listed = (
        pl.DataFrame({"id": ids, "prediction": predicted, "figure": figure, "flag": own("flag")})
        .with_columns(reason=own("reason_1"))
        .with_row_index("row")
    )
    listed = listed.filter(
        ids.fill_null("").str.to_lowercase().str.contains(search.lower(), literal=True)
    )
    listed = (
        listed if len(chances) > 2 else listed.sort("figure", descending=True, maintain_order=True)
    )
    rows = [
        {
            "row": one["row"],
            "cells": [
                clipped(one["id"] or ""),
                *(
                    [str(one["prediction"]), percent(one["figure"])]
                    if chances
                    else [target.show(one["figure"])]
                ),
                " ".join(
                    filter(
                        None,
                        [
                            one["reason"] and one["reason"] + ".",
                            one["flag"] and f"Take care: {one['flag']}.",
                        ],
                    )
                ),
            ],
        }
        for one in listed.slice(start, PAGE_ROWS).iter_rows(named=True)
    ]
    chance = ["Risk" if len(chances) == 2 else "Chance"] * bool(chances)
    header = [frame.columns[0], "Prediction", *chance, "The strongest reason"]
    return {"header": header, "rows": rows, "total": listed.height, "size": PAGE_ROWS}


def reason_for(model: Scorer, folder: Path, row: int, dates: str | None) -> str:
    cells = pl.scan_parquet(folder / CELLS)
    if model.card.decision.capacity:  # Then the other rows decide.
        return model.why(Cells("The table", cells.collect()), row, dates=dates).to_html()
    alone = Cells("The table", cells.slice(row, 1).collect())
    name = alone.frame.height and name_row(model.card, alone, 0)[0].replace(
        "Row 1", f"Row {row + 1}", 1
    )
    return model.why(alone, 0, name=name or None, dates=dates).to_html()
