"""A clustering: it assigns rows to its groups, says why, and saves itself as data."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
import polars as pl

from whyso.core.container import Arrays, write_container
from whyso.core.errors import OptionError
from whyso.core.files import StrPath, writing
from whyso.core.why import Why
from whyso.display.text import counted, figure, joined, percent
from whyso.learners.forms import check, part_of, within
from whyso.learners.gaussian.form import Gaussian
from whyso.learners.losses import probabilities
from whyso.learners.scaling import Scaling
from whyso.tables.cells import Cells, TableSource, read_cells
from whyso.tables.columns import Columns
from whyso.workflow.batch import Batch, check_batch, read_batch
from whyso.workflow.groups.card import KIND, Group, GroupsCard
from whyso.workflow.groups.space import Space
from whyso.workflow.options import one_or_many
from whyso.workflow.row_ids import find_row, name_row, with_ids

if TYPE_CHECKING:
    from whyso.workflow.groups.outliers import Outlier

Table = TableSource | Cells | None
_BLOCK_CELLS = 2_000_000
_WELL_APART = 0.5
_BEYOND_CHANCE = 0.07


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Where no table is given, a method uses the one that was clustered. A saved file has none."""

    card: GroupsCard
    scaling: Scaling
    form: Gaussian
    source: Cells | None = None
    steps: Sequence[Mapping[str, Any]] = ()  # The iterations, with centres in scaled units.

    def __post_init__(self) -> None:
        card, width = self.card, self.scaling.n_columns
        card.check()
        owners = np.unique(self.scaling.owners)
        check(
            len(owners) == self.scaling.n_features == card.features.starts[-1],
            "its features differ",
        )
        check(self.form.means.shape == (len(card.groups), width), "its groups differ")
        check(self.form.n_features == width, "its arrays differ")
        check({len(axis.direction) for axis in card.axes} == {width}, "its map differs")

    @classmethod
    def restored(cls, content: Any, arrays: Arrays) -> Self:
        scaling, form = Scaling.from_arrays(part_of("space", arrays)), Gaussian.from_arrays(arrays)
        return cls(msgspec.convert(content, GroupsCard), scaling, form)

    @property
    def columns(self) -> list[str]:
        return self.card.features.columns

    @property
    def groups(self) -> list[Group]:
        return list(self.card.groups)

    @property
    def k(self) -> int:
        return len(self.card.groups)

    @property
    def space(self) -> Space:
        return Space(self.card.features, self.scaling)

    def predict(
        self,
        table: Table = None,
        *,
        reasons: int = 0,
        join: Any = (),
        dates: str | None = None,
        force: bool = False,
        numbered: bool = False,
    ) -> pl.DataFrame:
        """Each row's ids, `group` from 1, and `distance` from its centre. See `Model.predict`."""
        cells = self.cells(table)
        batch = self._batch(cells, join, dates)
        if not force:
            check_batch(self.card, batch, cells.name)
        Z = self.space.points(batch.columns)
        raw = self.form.raw(Z)
        groups = self.form.by_class(raw).argmax(axis=1)
        apart = np.linalg.norm(Z - self.form.means[groups], axis=1)
        found = {
            "group": pl.Series(groups + 1),
            "group_name": pl.Series([group.name for group in self.groups]).gather(groups),
            "distance": pl.Series(apart),
        }
        if self.card.method == "mixture":
            found |= {f"p_{at}": pl.Series(one) for at, one in enumerate(probabilities(raw).T, 1)}
        if reasons > 0:
            found |= self._top_reasons(batch.columns, Z, min(reasons, len(self.columns)))
        far = pl.Series(np.where(apart > 1.25 * self.card.reach, "far from every group", ""))
        flags = (batch.flags.fill_null("") + "; " + far).str.strip_chars("; ")
        found["flag"] = flags.replace("", None)
        return with_ids(
            self.card, cells, found, typed=not isinstance(table, pl.DataFrame), numbered=numbered
        )

    def why(
        self,
        table: Table = None,
        row: int | None = None,
        *,
        id: object = None,
        join: Any = (),
        dates: str | None = None,
    ) -> Why:
        """Why a row is in its group and not the runner-up. The children add up to its `lead`."""
        cells = self.cells(table)
        row = find_row(self.card, cells, row, id)
        alone = replace(cells, frame=cells.frame.slice(row, 1))
        data = self._batch(alone, join, dates).columns
        ((own, rival),), (leads,) = self._leads(self.space.points(data))
        group, (name, ids) = self.groups[own], name_row(self.card, cells, row)
        because = [
            Why(
                f"{self._sentence(data, 0, at, own, rival, leads[at])}.",
                "contribution",
                {"column": self.columns[at], "contribution": float(leads[at])},
            )
            for at in np.argsort(-np.abs(leads[:-1]), kind="stable").tolist()
        ]
        claim = f"{name} is in group {own + 1} ({group.name}). The next best is group {rival + 1}."
        facts = {"group": int(own + 1), "runner_up": int(rival + 1), "base": float(leads[-1])}
        return Why(
            claim, "group", {"row": row, "ids": ids, **facts, "lead": float(leads.sum())}, because
        )

    def outliers(self, table: Table = None, most: int = 10) -> "list[Outlier]":
        """The rows that are unlike any other in their table, the furthest first."""
        from whyso.workflow.groups.outliers import find_outliers

        cells = self.cells(table)
        data = self._batch(cells).columns
        return find_outliers(self.space, data, most, lambda row: name_row(self.card, cells, row)[0])

    def on_map(self, Z: np.ndarray) -> np.ndarray:
        """(points, 2) along the first two principal components."""
        along = [np.asarray(Z) @ axis.direction - axis.origin for axis in self.card.axes]
        return np.column_stack([*along, np.zeros(len(Z))])[:, :2]

    def describe(self) -> Why:
        card, method = (
            self.card,
            "k-means" if self.card.method == "kmeans" else "A Gaussian mixture",
        )
        clearness = (
            "The groups are well apart" if card.silhouette >= _WELL_APART else "The groups touch"
        )
        if card.silhouette < card.cloud_silhouette + _BEYOND_CHANCE:
            clearness = "They are slices of one cloud more than kinds of row"
        choice = f"the best of 2 to {card.tried[-1][0]}" if card.tried else "as you asked"
        claim = (
            f"{method} sorted {counted(card.rows)} by "
            f"{counted(len(self.columns), 'column', 'columns')} "
            f"into {self.k} groups, {choice}. {clearness} (silhouette {card.silhouette:.2f}; one "
            f"cloud would give {card.cloud_silhouette:.2f})."
        )
        because = [
            Why(
                f"Group {group.number}, {counted(group.rows)} "
                f"({percent(group.rows / card.rows)}): {group.name}.",
                "group",
                {"group": group.number, "rows": group.rows},
                [Why(trait.sentence, "trait", {"column": trait.column}) for trait in group.traits],
            )
            for group in card.groups
        ]
        return Why(claim, "groups", {"k": self.k, "silhouette": card.silhouette}, because)

    def remarks(self) -> list[str]:
        aside = [found.columns[0] for found in self.card.findings]
        return [f"Set aside as ids or constants: {joined(aside)}."] * bool(aside) + self.card.notes

    def save(self, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
        arrays = {**self.form.to_arrays(), **within("space", self.scaling.to_arrays())}
        write_container(path, KIND, msgspec.to_builtins(self.card), arrays, inputs)

    def report(
        self,
        path: StrPath,
        inputs: Iterable[StrPath] = (),
        *,
        table: Table = None,
        outliers: "list[Outlier] | None" = None,
    ) -> None:
        """Write one offline HTML file. Unlike the model, it shows rows of the table."""
        from whyso.workflow.groups.report import render_report

        cells = self.cells(table)
        page = render_report(self, cells, self.outliers(cells) if outliers is None else outliers)
        with writing(path, inputs) as file:
            file.write(page.encode())

    def cells(self, table: Table) -> Cells:
        if (table := self.source if table is None else table) is None:
            raise OptionError("A saved clustering holds no rows. Give a table.")
        return read_cells(table)

    def __str__(self) -> str:
        return self.describe().to_text(max_children=self.k + 6, max_claims=10**6)

    def __repr__(self) -> str:
        return f"<whyso clustering: {self.k} groups from {len(self.columns)} columns>"

    def _batch(self, cells: Cells, join: Any = (), dates: str | None = None) -> Batch:
        if cells is self.source and not (join or dates):
            return self._source_batch
        return read_batch(self.card, cells, one_or_many(join), dates)

    @cached_property
    def _source_batch(self) -> Batch:
        return read_batch(self.card, self.cells(None), (), None)

    def _leads(self, Z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's best two groups, and each column's part of the lead, with the prior's last."""
        values, rows = self.form.by_class(self.form.contributions(Z)), np.arange(len(Z))
        best = np.argsort(-self.form.by_class(self.form.raw(Z)), axis=1, kind="stable")[:, :2]
        leads = values[rows, best[:, 0]] - values[rows, best[:, 1]]
        return best, np.column_stack([self.space.by_encoder(leads[:, :-1]), leads[:, -1]])

    def _sentence(
        self, data: Columns, row: int, place: int, own: int, rival: int, lead: float
    ) -> str:
        encoder = self.card.features.encoders[place]
        better, worse = (own + 1, rival + 1) if lead > 0 else (rival + 1, own + 1)
        subject = f"{encoder.label} {encoder.show(data, row)}"
        if abs(lead) < 1e-9:
            return f"{subject} fits both alike"
        return (
            f"{subject} fits group {better} better than group {worse}, by "
            f"{figure(abs(lead), digits=2)}"
        )

    def _top_reasons(self, data: Columns, Z: np.ndarray, count: int) -> dict[str, pl.Series]:
        texts: list[list[str]] = [[] for _ in range(count)]
        size = _BLOCK_CELLS // self.form.means.size + 1
        for start in range(0, len(Z), size):
            best, leads = self._leads(Z[start : start + size])
            order = np.argsort(-leads[:, :-1], axis=1, kind="stable")[:, :count]
            each = zip(best.tolist(), leads.tolist(), order.tolist(), strict=True)
            for row, ((own, rival), lead, places) in enumerate(each, start):
                for column, at in zip(texts, places, strict=True):
                    column.append(self._sentence(data, row, at, own, rival, lead[at]))
        return {f"reason_{n}": pl.Series(column) for n, column in enumerate(texts, 1)}
