"""What every model of a table does, whoever fitted it: predict, explain, monitor and export."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import msgspec
import numpy as np
import polars as pl

from whyso.core.container import write_container
from whyso.core.errors import OptionError
from whyso.core.files import StrPath
from whyso.core.progress import watcher
from whyso.core.why import Why
from whyso.learners.forms import Form, check
from whyso.learners.losses import loss_for, probabilities
from whyso.learners.names import Names
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Columns, take
from whyso.workflow.batch import Batch, check_batch, read_batch, with_side_tables
from whyso.workflow.card import Predicting
from whyso.workflow.contributions import calibrated_contributions, parts_for
from whyso.workflow.decisions import ranks
from whyso.workflow.naming import names_for
from whyso.workflow.options import one_or_many
from whyso.workflow.reasons import Reasons
from whyso.workflow.row_ids import find_row, name_row, with_ids

if TYPE_CHECKING:
    from whyso.workflow.monitoring.outcome import Monitoring
    from whyso.workflow.rulebook.distilling import Distilled
    from whyso.workflow.rulebook.overriding import Overrides
    from whyso.workflow.streaming import Written

_BLOCK_CELLS = 2_000_000
Sides = TableSource | Cells | Sequence[TableSource | Cells]


class Scored(NamedTuple):
    X: np.ndarray
    raw: np.ndarray  # Calibrated.
    classes: np.ndarray | None


@dataclass(frozen=True, eq=False, repr=False)
class Scorer:
    card: Predicting
    form: Form

    kind: ClassVar[str]  # Of its file.

    def __post_init__(self) -> None:
        card, outputs = self.card, loss_for(self.card.target.n_classes).n_outputs
        check(self.form.n_features == card.features.starts[-1], "its features and arrays differ")
        check(self.form.n_outputs == outputs == len(card.decision.shifts), "its outputs differ")
        check(outputs == 1 or len(card.decision.favours) == outputs, "its classes differ")
        card.check()
        if card.reference:
            card.reference.check(self.columns, card.target.n_classes)

    @property
    def columns(self) -> list[str]:
        """The input columns that it uses."""
        return self.card.features.columns

    @property
    def task(self) -> str:
        return self.card.target.task

    def predict(
        self,
        table: TableSource | Cells,
        *,
        reasons: int = 0,
        join: Sides = (),
        dates: str | None = None,
        force: bool = False,
        numbered: bool = False,
        rules: object = None,
    ) -> pl.DataFrame:
        """A row for each of `table`'s: its ids, the prediction, and a `flag` if a cell was odd.

        `reasons` adds that many of each row's strongest reasons. `force` goes on though a column
        has changed unit or gone blank. `numbered` adds `row`, from 1, where there are no ids.
        `rules`, a path or their text, may override it: see docs/rules-and-models.md.
        """
        if reasons < 0:
            raise OptionError(f"reasons is {reasons}. Give 0 or more.")
        cells = read_cells(table)
        batch = read_batch(self.card, cells, one_or_many(join), dates)
        if not force:
            check_batch(self.card, batch, cells.name)
        X, _, classes = scored = self.score(batch.columns)
        found = {name: pl.Series(values) for name, values in self.outcomes(scored).items()}
        if classes is not None:
            found["prediction"] = pl.Series(self.card.target.labels).gather(classes)
        if reasons:
            found |= self._top_reasons(
                batch.columns, X, classes, min(reasons, len(self.card.features.encoders))
            )
        found["flag"] = batch.flags
        if rules is not None:
            found = self._overrides(rules, cells, join, dates, scored).applied(found)
        return with_ids(
            self.card, cells, found, typed=not isinstance(table, pl.DataFrame), numbered=numbered
        )

    def predict_to(
        self,
        table: TableSource,
        out: StrPath,
        *,
        workers: int | None = None,
        scheduler: Any = None,
        **options: Any,
    ) -> "Written":
        """Write the predictions for a table of any length, holding only a part of it at a time.

        `options` are those of `predict`, with `encoding` and `sheet`.
        """
        from whyso.workflow.streaming import write_predictions

        return write_predictions(self, table, out, workers=workers, scheduler=scheduler, **options)

    def why(
        self,
        table: TableSource | Cells,
        row: int | None = None,
        *,
        id: object = None,
        change: str | Sequence[str] = (),
        to: object = None,
        name: str | None = None,
        join: Sides = (),
        dates: str | None = None,
        rules: object = None,
    ) -> Why:
        """The reason for one row's prediction. Give its place from 0, or its `id`.

        With `change`, it is a small change to those columns that would flip the decision, or that
        would bring the prediction `to` a label or a number. `name` is what to call the row.
        With `rules`, it is their proof, which goes on into the model's reason.
        """
        if rules is not None and (change or to is not None):
            raise OptionError("--change searches the model alone. Leave out --rules.")
        cells = read_cells(table)
        row = find_row(self.card, cells, row, id)
        alone = replace(cells, frame=cells.frame.slice(row, 1))
        batch = read_batch(self.card, alone, one_or_many(join), dates)
        scored, others = self.score(batch.columns), None
        if self.card.decision.capacity:  # Then the other rows decide.
            _, raw, classes = self.score(
                read_batch(self.card, cells, one_or_many(join), dates).columns
            )
            scored = scored._replace(classes=None if classes is None else classes[row : row + 1])
            others = np.delete(raw[:, 0], row)
        numbered, ids = name_row(self.card, cells, row)
        name = name or numbered
        if change or to is not None:
            from whyso.workflow.changes import what_would_change

            whole = with_side_tables(self.card, alone, one_or_many(join))[0]
            return what_would_change(
                self, whole, dates, name, one_or_many(change), to, scored, others
            )
        reason = self.explain(batch, scored, name, row=row, ids=ids)
        if rules is None:
            return reason
        every = self.score(read_batch(self.card, cells, one_or_many(join), dates).columns)
        return self._overrides(rules, cells, join, dates, every).why(row, name, reason)

    def rules(
        self,
        table: TableSource | Cells,
        *,
        most: int = 10,
        form: str = "auto",
        join: Sides = (),
        dates: str | None = None,
    ) -> "Distilled":
        """At most `most` rules that imitate it, fitted on some of `table`, tested on the rest.

        `form` is "list" (the first match decides), "points" (a scorecard) or "auto".
        """
        from whyso.workflow.rulebook.distilling import distil

        return distil(self, table, most, form, join, dates)

    def _overrides(
        self, rules: object, cells: Cells, join: Sides, dates: str | None, scored: Scored
    ) -> "Overrides":
        from whyso.workflow.rulebook.overriding import Overrides

        whole = with_side_tables(self.card, cells, one_or_many(join))[0]
        return Overrides(self.card, rules, whole, scored, dates)

    def monitor(self, table: TableSource | Cells, **options: Any) -> "Monitoring":
        """Compare new rows with those that it learned from. See its `alarms`.

        `options` are `outcomes`, `by`, `join`, `dates`, `encoding`, `sheet`, `workers` and
        `scheduler`. docs/monitoring.md explains them.
        """
        from whyso.workflow.monitoring.watch import monitor

        return monitor(self, table, **options)

    def to_sql(
        self, *, dialect: str = "sqlite", table: str | None = None, column: str | None = None
    ) -> str:
        """An expression for one `column` of `predict`, or with `table` a query for all of them."""
        from whyso.workflow.sql.query import as_sql

        return as_sql(self, dialect, table, column)

    def save(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        """Write one data-only file, whole or not at all, and never over one of `inputs`."""
        content = msgspec.to_builtins(self.card)
        write_container(path, self.kind, content, self.form.to_arrays(), inputs)

    def __repr__(self) -> str:
        return (
            f"<whyso model: {self.task}, {self.card.target.name!r} from {len(self.columns)} "
            "columns>"
        )

    def score(self, columns: Columns) -> Scored:
        return self.score_features(self.card.features.encode(columns))

    def score_features(self, X: np.ndarray) -> Scored:
        raw = self.card.decision.calibrated(self.form.raw(X))
        return Scored(X, raw, self.card.decision.classes(raw) if self.card.target.labels else None)

    def outcomes(self, scored: Scored) -> dict[str, np.ndarray]:
        """The columns of `predict`, with class codes in place of labels."""
        (_, raw, classes), decision = scored, self.card.decision
        if classes is None:
            ends = decision.range_of(raw[:, 0]) if decision.bands else ()
            return {"prediction": raw[:, 0], **dict(zip(("low", "high"), ends, strict=False))}
        found = {"prediction": classes} | {
            f"p_{label}": shares
            for label, shares in zip(self.card.target.labels, probabilities(raw).T, strict=True)
        }
        return found | ({"rank": ranks(raw)} if decision.capacity else {})

    def explain(self, batch: Batch, scored: Scored, name: str, **about: Any) -> Why:
        """For a batch of one row, which is called `name`."""
        (X, raw, classes), target = scored, self.card.target
        reasons = self._reasons(batch.columns, X, classes)
        predicted = raw[0, 0] if classes is None else classes[0]
        claim = reasons.claim(0, name, predicted)
        data: dict[str, Any] = {
            **about,
            "prediction": float(predicted) if classes is None else target.labels[predicted],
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

    def _reasons(self, columns: Columns, X: np.ndarray, classes: np.ndarray | None) -> Reasons:
        decision = self.card.decision
        parts = parts_for(calibrated_contributions(self.form, decision, X), classes, decision.link)
        return Reasons(self.card.target, self.card.features, columns, X, parts, classes)

    def _names(self, columns: Columns) -> Names:
        return names_for(self.card.features, self.card.target, self.card.decision, columns)

    def _account(self, columns: Columns, x: np.ndarray, code: int) -> list[Why]:
        """The reason that is natural to its learner, beside the contributions."""
        return []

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
