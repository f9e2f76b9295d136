"""A model that another library fitted. It predicts as the original does, and says why."""

from dataclasses import dataclass
from typing import Any

import msgspec

from whyso.display.text import counted
from whyso.workflow.card import ImportedCard
from whyso.workflow.scorer import Scorer
from whyso.workflow.verdict import metric_text


@dataclass(frozen=True, eq=False, repr=False)
class ImportedModel(Scorer):
    card: ImportedCard

    kind = "imported model"

    def summary(self) -> dict[str, Any]:
        card = self.card
        facts = {
            "origin": card.origin,
            "task": self.task,
            "target": card.target.name,
            "labels": card.target.labels,
            "rows": card.rows,
            "columns": self.columns,
            "scores": card.measured and card.measured.scores,
        }
        return dict(msgspec.to_builtins(facts))

    def __str__(self) -> str:
        card, columns = self.card, counted(len(self.columns), "column", "columns")
        lines = [f"A {self.task} model from {card.origin}, of {card.target.name} from {columns}."]
        if not card.reference:
            return f"{lines[0]} To monitor it, import it with --table."
        lines.append(f"New rows will be compared with the {counted(card.rows)} of {card.table}.")
        if card.measured:
            metric = card.measured.metric
            score = metric_text(card, metric, card.measured.scores[metric].value)
            lines.append(
                f"On them {metric} is {score}, which new outcomes will be held to. If it learned "
                "from these rows, that is too good: import it with rows that it has not seen."
            )
        return " ".join(lines)
