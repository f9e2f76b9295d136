"""The analyst's steps. Each runs as a job, writes into one folder, and says what to show."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace as changed

from whyso.app.lab.wording import for_the_page
from whyso.core import container
from whyso.core.errors import DataError, WhysoError
from whyso.core.progress import watcher
from whyso.tables.cells import Cells, read_cells
from whyso.tables.columns import Column
from whyso.tables.parsing import limits
from whyso.tables.parsing.words import as_text
from whyso.tables.typed import type_table
from whyso.tables.writing import write_table
from whyso.workflow import project
from whyso.workflow.findings import Finding
from whyso.workflow.loading import load_scorer
from whyso.workflow.model import Model
from whyso.workflow.scorer import Scorer
from whyso.workflow.target import read_target
from whyso.workflow.verdict import audit_sentence, task_sentence, verdict, warnings

MOST_UNPACKED_BYTES = 300 * 2**20
MOST_CELLS = 20_000_000
MOST_COLUMNS = 1_000
MODEL, REPORT, CELLS, ROWS = "model.whyso", "report.html", "cells.parquet", "rows.parquet"
PREDICTIONS = "predictions.csv"
_PREVIEW_ROWS = 5
_MOST_ROWS_WITH_REASONS = 50_000


class Reading(Struct, forbid_unknown_fields=True):
    sheet: str | None = None
    encoding: str | None = None
    dates: str | None = None
    kinds: dict[str, Literal["number", "date", "category", "text"]] = {}


class Aim(Struct, forbid_unknown_fields=True):
    target: str
    task: Literal["regression"] | None = None
    positive: str | None = None
    time: str | None = None
    cost: dict[str, float] | None = None
    keep: list[str] = []
    drop: list[str] = []


class Upload(NamedTuple):
    path: Path
    name: str  # The user's own, which is only ever shown.
    size: int
    reading: Reading

    def cells(self) -> Cells:
        _lower_the_limits()
        watcher().stage("Reading the table")
        try:
            cells = read_cells(self.path, encoding=self.reading.encoding, sheet=self.reading.sheet)
        except WhysoError as error:
            raise self.renamed(error) from None
        return replace(cells, name=self.name)

    def renamed(self, error: WhysoError) -> DataError:
        return DataError(str(error).replace(str(self.path), self.name))

    def keywords(self, aim: Aim) -> dict[str, Any]:
        own = {
            name: getattr(aim, name)
            for name in ("task", "positive", "time", "cost", "keep", "drop")
        }
        return {"dates": self.reading.dates, "kinds": self.reading.kinds, **own}


def _lower_the_limits() -> None:
    """For this job's process alone: a laptop may be running thirty."""
    limits.MAX_BYTES = container.MAX_ARRAY_BYTES = MOST_UNPACKED_BYTES
    limits.MAX_CELLS, limits.MAX_COLUMNS = MOST_CELLS, MOST_COLUMNS


def read(upload: Upload, folder: Path) -> dict[str, Any]:
    cells = upload.cells()
    limits.check_shape(cells.name, *cells.frame.shape)
    table = type_table(cells, kinds=upload.reading.kinds, dates=upload.reading.dates)
    columns = []
    for name, reading in table.readings.items():
        values = table.frame[name]
        try:
            target = read_target(
                Column.of(values, reading.kind), cells.frame[name].dtype, None, None
            )[0]
        except WhysoError:
            target = None
        columns.append(
            {
                "name": name,
                "kind": reading.kind,
                "how": reading.describe().partition(", ")[2],
                "blank": values.null_count(),
                "unreadable": table.unreadable.get(name, 0),
                "first": as_text(cells.frame[name].head(_PREVIEW_ROWS)).str.head(40).to_list(),
                "task": target and target.task,
                "labels": [str(label) for label in target.labels] if target else [],
            }
        )
    return {
        "name": upload.name,
        "reading": upload.reading,
        "rows": cells.frame.height,
        "notes": list(map(for_the_page, [*cells.warnings, *cells.notes])),
        "columns": columns,
    }


def audit(upload: Upload, aim: Aim, folder: Path) -> dict[str, Any]:
    cells = upload.cells()
    found = project.audit(cells, aim.target, **upload.keywords(aim))
    questions = []
    for name in (name for name in cells.frame.columns if name != found.target.name):
        own = [one for one in found.findings if name in one.columns and one.action != "noted"]
        is_leak = any(one.is_leak and one.action == "held out" for one in own)
        state = (
            "leak"
            if is_leak
            else "aside"
            if name not in found.columns
            else "asked"
            if own
            else "fine"
        )
        reasons = [_as_html(one) for one in own]
        questions.append({"name": name, "state": state, "reasons": reasons})
    task = task_sentence(found.target, found.rows, len(found.columns))
    return {
        "summary": f"{task} {audit_sentence(found)}",
        "aim": aim,
        "columns": questions,
        "notes": [
            _as_html(one)
            for one in found.findings
            if one.action == "noted" or not set(one.columns) - {found.target.name}
        ],
    }


def learn(upload: Upload, aim: Aim, folder: Path) -> dict[str, Any]:
    cells = upload.cells()
    model = project.learn(cells, aim.target, **_as_ticked(cells, upload, aim))
    _predict(model, cells, upload, folder, force=True)
    return _shown(model, folder) | {"rows": cells.frame.height, "aim": aim}


def _as_ticked(cells: Cells, upload: Upload, aim: Aim) -> dict[str, Any]:
    """Keywords that use no unticked column, and keep the test that the audit promised.

    What the audit holds out is left to it, so that ids stay and the report tells of each leak.
    """
    keywords = upload.keywords(changed(aim, drop=[]))
    while aim.drop:
        found = project.audit(cells, aim.target, **keywords)
        if not (used := [name for name in found.columns if name in aim.drop]):
            break
        keywords["drop"] += used
        if found.time in used:
            keywords["time"] = aim.time or found.time
        if found.group in used:
            keywords["group"] = found.group
    return keywords


def reopen(upload: Upload, folder: Path) -> dict[str, Any]:
    _lower_the_limits()
    try:
        return _shown(load_scorer(upload.path, "the lab"), folder)
    except WhysoError as error:
        raise upload.renamed(error) from None


def monitor(upload: Upload, model_file: Path, folder: Path) -> dict[str, Any]:
    model, cells = load_scorer(model_file, "the lab"), upload.cells()
    found = model.monitor(cells, dates=upload.reading.dates)
    found.report(folder / REPORT)
    shown: dict[str, Any] = {
        "headline": found.headline,
        "alarms": [for_the_page(alarm.message) for alarm in found.alarms],
        "notes": [" ".join(found.score_sentences()), *found.notes],
    }
    try:
        _predict(model, cells, upload, folder, force=False)
    except DataError:  # An alarm has named the cause.
        return shown
    return shown | {"rows": cells.frame.height}


def _as_html(finding: Finding) -> str:
    return changed(finding, message=for_the_page(finding.message)).why().to_html(open_levels=0)


def _shown(model: Scorer, folder: Path) -> dict[str, Any]:
    model.save(folder / MODEL)
    target = model.card.target.name
    if not isinstance(model, Model):
        return {
            "target": target,
            "warnings": [],
            "sections": [("An imported model", [str(model)], False)],
            "report": False,
        }
    model.report(folder / REPORT)
    # The ticks have answered when each column is known.
    card = changed(model.card, findings=[one for one in model.findings if one.kind != "timing"])
    sections = [
        (name, list(map(for_the_page, texts)), is_list) for name, texts, is_list in verdict(card)
    ]
    return {
        "target": target,
        "warnings": warnings(model.card),
        "sections": sections,
        "report": True,
    }


def _predict(model: Scorer, cells: Cells, upload: Upload, folder: Path, *, force: bool) -> None:
    """The file to download, and beside it what the page lists and explains."""
    watcher().stage("Predicting each row")
    reasons = 3 * (cells.frame.height <= _MOST_ROWS_WITH_REASONS)
    found = model.predict(
        cells, reasons=reasons, dates=upload.reading.dates, force=force, numbered=True
    )
    write_table(found, folder / PREDICTIONS)
    found.write_parquet(folder / ROWS, row_group_size=5_000)
    cells.frame.write_parquet(folder / CELLS, row_group_size=5_000)
