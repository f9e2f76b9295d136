"""A model that whyso learned, with its evaluation, its findings and its report."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from whyso.core.files import StrPath, writing
from whyso.core.why import Why
from whyso.learners.forms import check
from whyso.tables.columns import Columns
from whyso.workflow.card import Card, Comparison, Evaluation
from whyso.workflow.findings import Finding
from whyso.workflow.reasons import tree_path
from whyso.workflow.scorer import Scorer
from whyso.workflow.verdict import verdict_text


@dataclass(frozen=True, eq=False, repr=False)
class Model(Scorer):
    card: Card

    kind = "table model"

    def __post_init__(self) -> None:
        super().__post_init__()
        check(
            bool(self.card.decision.bands) != bool(self.card.target.labels), "its task is unclear"
        )

    @property
    def findings(self) -> list[Finding]:
        return list(self.card.findings)

    @property
    def evaluation(self) -> Evaluation:
        return self.card.evaluation

    @property
    def comparison(self) -> Comparison | None:
        """With the model that it was learned `like`."""
        return self.card.comparison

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
            "comparison": card.comparison,
            "findings": card.findings,
            "pairs": card.pairs,
            "verdict": str(self),
        }
        return dict(msgspec.to_builtins(facts))

    def __str__(self) -> str:
        return verdict_text(self.card)

    def _account(self, columns: Columns, x: np.ndarray, code: int) -> list[Why]:
        """The reason that is natural to a learner that was asked for by name."""
        learner, names = self.card.training.learner, self._names(columns)
        if learner == "tree":
            return tree_path(self.form, x, names, self.card.features.level_counts)
        output = code if self.form.n_outputs > 1 else 0
        return [] if learner == "auto" else list(self.form.account(x, output, names))
