"""A learned model: it predicts, gives its reasons, and saves itself as data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from whyso.core.container import write_container
from whyso.core.errors import OptionError
from whyso.core.files import StrPath, writing
from whyso.core.progress import watcher
from whyso.core.why import Why
from whyso.learners.forms import Form, check
from whyso.learners.losses import loss_for, probabilities
from whyso.learners.names import Names
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Columns, take
from whyso.workflow.batch import check_batch, read_batch
from whyso.workflow.card import Card, Evaluation
from whyso.workflow.contributions import calibrated_contributions, parts_for
from whyso.workflow.decisions import ranks
from whyso.workflow.findings import Finding
from whyso.workflow.naming import names_for
from whyso.workflow.options import one_or_many
from whyso.workflow.reasons import Reasons, tree_path
from whyso.workflow.row_ids import find_row, name_row, with_ids
from whyso.workflow.verdict import verdict_text

KIND = "table model"
_BLOCK_CELLS = 2_000_000
Sides = TableSource | Sequence[TableSource]


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    card: Card
    form: Form

    def __post_init__(self) -> None:
        card, outputs = self.card, loss_for(self.card.target.n_classes).n_outputs
        check(self.form.n_features == card.features.starts[-1], "its features and arrays differ")
        check(self.form.n_outputs == outputs == len(card.decision.shifts), "its outputs differ")
        check(bool(card.decision.bands) != bool(card.target.labels), "its task is unclear")
        check(outputs == 1 or len(card.decision.favours) == outputs, "its classes differ")
        card.check()

    @property
    def columns(self) -> list[str]:
        """The input columns that it uses."""
        return self.card.features.columns

    @property
    def task(self) -> str:
        return self.card.target.task

    @property
    def findings(self) -> list[Finding]:
        return list(self.card.findings)

    @property
    def evaluation(self) -> Evaluation:
        return self.card.evaluation

    def predict(
        self,
        table: TableSource | Cells,
        *,
        reasons: int = 0,
        join: Sides = (),
        dates: str | None = None,
        force: bool = False,
        numbered: bool = False,
    ) -> pl.DataFrame:
        """A row for each of `table`'s: its ids, the prediction, and a `flag` if a cell was odd.

        `reasons` adds that many of each row's strongest reasons. `force` goes on though a column
        has changed unit or gone blank. `numbered` adds `row`, from 1, where there are no ids.
        """
        if reasons < 0:
            raise OptionError(f"reasons is {reasons}. Give 0 or more.")
        cells = read_cells(table)
        batch = read_batch(self.card, cells, one_or_many(join), dates)
        if not force:
            check_batch(self.card, batch, cells.name)
        X, raw, classes = self._score(batch.columns)
        found = self._outcomes(raw, classes)
        if reasons:
            found |= self._top_reasons(
                batch.columns, X, classes, min(reasons, len(self.card.features.encoders))
            )
        found["flag"] = batch.flags
        return with_ids(
            self.card, cells, found, typed=not isinstance(table, pl.DataFrame), numbered=numbered
        )

    def why(
        self,
        table: TableSource | Cells,
        row: int | None = None,
        *,
        id: object = None,
        join: Sides = (),
        dates: str | None = None,
    ) -> Why:
        """The reason for one row's prediction. Give its place from 0, or its `id`."""
        cells = read_cells(table)
        row = find_row(self.card, cells, row, id)
        alone = replace(cells, frame=cells.frame.slice(row, 1))
        batch = read_batch(self.card, alone, one_or_many(join), dates)
        X, raw, classes = self._score(batch.columns)
        if self.card.decision.capacity and classes is not None:  # Then the other rows decide.
            classes = self._score(read_batch(self.card, cells, one_or_many(join), dates).columns)[2]
            classes = None if classes is None else classes[row : row + 1]
        reasons = self._reasons(batch.columns, X, classes)
        name, ids = name_row(self.card, cells, row)
        claim = reasons.claim(0, name, raw[0, 0] if classes is None else classes[0])
        prediction = self._outcomes(raw, classes)["prediction"][0]
        data: dict[str, Any] = {
            "row": row,
            "ids": ids,
            "prediction": prediction,
            **reasons.figures(0),
            "flag": batch.flags[0],
        }
        if batch.flags[0]:
            claim += f" Take care: {batch.flags[0]}."
        path = self._account(batch.columns, X[0], 0 if classes is None else int(classes[0]))
        if classes is None and self.card.decision.never_negative and data["raw"] < 0:
            lift, data["raw"] = -data["raw"], 0.0
            path.insert(
                0,
                Why(
                    f"The sum below is under 0, which {self.card.target.name} never was, so it "
                    "is raised to 0.",
                    "floor",
                    {"contribution": lift},
                ),
            )
        return Why(claim, "prediction", data, lambda: [*path, *reasons.because(0)])

    def save(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        """Write one data-only file, whole or not at all, and never over one of `inputs`."""
        write_container(path, KIND, msgspec.to_builtins(self.card), self.form.to_arrays(), inputs)

    def report(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        """Write the report, as one HTML file that needs no network."""
        from whyso.workflow.report import render_report

        page = render_report(self.card).encode()
        with writing(path, inputs) as file:
            file.write(page)

    def summary(self) -> dict[str, Any]:
        """The task, the columns, the evaluation and the findings, as JSON values."""
        card = self.card
        facts = {
            "task": self.task,
            "target": card.target.name,
            "labels": card.target.labels,
            "rows": card.rows,
            "columns": self.columns,
            "learner": card.training.leaderboard[0].name,
            "threshold": card.decision.threshold if self.task == "binary" else None,
            "evaluation": card.evaluation,
            "findings": card.findings,
            "pairs": card.pairs,
            "verdict": str(self),
        }
        return dict(msgspec.to_builtins(facts))

    def __str__(self) -> str:
        return verdict_text(self.card)

    def __repr__(self) -> str:
        return (
            f"<whyso model: {self.task}, {self.card.target.name!r} from {len(self.columns)} "
            "columns>"
        )

    def _score(self, columns: Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        X = self.card.features.encode(columns)
        raw = self.card.decision.calibrated(self.form.raw(X))
        return X, raw, self.card.decision.classes(raw) if self.card.target.labels else None

    def _outcomes(self, raw: np.ndarray, classes: np.ndarray | None) -> dict[str, pl.Series]:
        labels, decision = self.card.target.labels, self.card.decision
        if classes is None:
            low, high = decision.range_of(raw[:, 0])
            return {
                "prediction": pl.Series(raw[:, 0]),
                "low": pl.Series(low),
                "high": pl.Series(high),
            }
        found = {"prediction": pl.Series(labels).gather(classes)}
        found |= {
            f"p_{label}": pl.Series(shares)
            for label, shares in zip(labels, probabilities(raw).T, strict=True)
        }
        return found | ({"rank": pl.Series(ranks(raw))} if decision.capacity else {})

    def _reasons(self, columns: Columns, X: np.ndarray, classes: np.ndarray | None) -> Reasons:
        parts = parts_for(calibrated_contributions(self.form, self.card.decision, X), classes)
        return Reasons(self.card.target, self.card.features, columns, X, parts, classes)

    def _names(self, columns: Columns) -> Names:
        return names_for(self.card.features, self.card.target, self.card.decision, columns)

    def _account(self, columns: Columns, x: np.ndarray, code: int) -> list[Why]:
        """The reason that is natural to a learner that was asked for by name."""
        learner, names = self.card.training.learner, self._names(columns)
        if learner == "tree":
            return tree_path(self.form, x, names, self.card.features.level_counts)
        output = code if self.form.n_outputs > 1 else 0
        return [] if learner == "auto" else list(self.form.account(x, output, names))

    def _top_reasons(
        self, columns: Columns, X: np.ndarray, classes: np.ndarray | None, count: int
    ) -> dict[str, pl.Series]:
        size, blocks = (
            int(np.clip(_BLOCK_CELLS // (X.shape[1] * self.form.n_outputs), 512, 16_384)),
            [],
        )
        names = self._names(columns)
        for start in range(0, len(X), size):
            rows = slice(start, start + size)
            if (sentences := self.form.briefly(X[rows], count, names)) is None:
                own = None if classes is None else classes[rows]
                sentences = self._reasons(take(columns, rows), X[rows], own).strongest(count)
            blocks.append(
                pl.DataFrame(
                    {
                        f"reason_{n}": pl.Series(texts, dtype=pl.String)
                        for n, texts in enumerate(sentences, 1)
                    }
                )
            )
            watcher().advanced("Finding reasons", min(rows.stop, len(X)), len(X))
        return pl.concat(blocks).to_dict()
