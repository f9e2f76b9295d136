"""What the audit found, what was done about it, and the evidence."""

import math
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from whyso.core.why import Why

Action = Literal["held out", "asked", "noted"]
LEAK_KINDS = ("leak", "twins", "presence", "formula")


class Evidence(Struct, frozen=True):
    claim: str
    data: dict[str, Any]


class Finding(Struct, frozen=True):
    kind: str
    columns: list[str]
    action: Action
    message: str
    evidence: list[Evidence]

    @property
    def is_leak(self) -> bool:
        return self.kind in LEAK_KINDS

    def why(self) -> Why:
        because = [Why(item.claim, "evidence", item.data) for item in self.evidence]
        return Why(
            self.message, self.kind, {"columns": self.columns, "action": self.action}, because
        )


def by_urgency(findings: list[Finding]) -> list[Finding]:
    """Leaks, then questions, then the rest."""
    ranks = {"asked": 1, "held out": 2, "noted": 3}
    return sorted(
        findings, key=lambda one: 0 if one.is_leak and one.action != "asked" else ranks[one.action]
    )


def evidence(claim: str, **data: object) -> Evidence:
    return Evidence(claim, {name: _plain(value) for name, value in data.items()})


def finite(value: float) -> float | None:
    """JSON has no NaN."""
    return float(value) if math.isfinite(value) else None


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return finite(value) if isinstance(value, float) else value
