"""Read the step that the engine has just made out of its memory, in the user's words."""

from typing import Any

import numpy as np

from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.engine.layout import Layout
from whyso.search.constraints.solver import Wording

_ACTIONS = ("start", "assign", "exclude", "at most", "at least", "restart", "check", "move")
_MOST_LISTED = 64


class Recorder:
    """A step's `domains` are those that differ from the step before, so that steps replay."""

    def __init__(self, layout: Layout, wording: Wording | None) -> None:
        self._layout, self._wording = layout, wording
        self._last: np.ndarray | None = None

    def step(self, m: np.ndarray) -> dict[str, Any]:
        action = m.item(at.ACTION)
        step = {
            "action": _ACTIONS[action],
            "depth": m.item(at.DEPTH),
            "dead_end": bool(m[at.FAILED]),
        }
        if self._wording is None:
            return step
        names, value = self._wording
        number = (m.item(at.ACTED_ON) - m.item(at.VARIABLES)) // at.VARIABLE
        if action not in (at.START, at.RESTART, at.CHECK) and number < len(names):
            step |= {"variable": names[number], "value": value(number, m.item(at.ACTED_VALUE))}
        domains = {names[one]: self._domain(m, one) for one in self._changed(m, len(names))}
        return step | {"looks": m.item(at.LOOKS), "domains": domains}

    def _changed(self, m: np.ndarray, n: int) -> list[int]:
        records, counts = self._layout.variables[:n], self._layout.word_counts[:n]
        ends = (at.LIKED, at.LIKED) if m[at.STAGE] == at.REPAIRING else (at.LOW, at.HIGH)
        words = m[m[at.VARIABLES_END] :][: 2 * counts.sum() : 2]
        state = np.concatenate([m[records + ends[0]], m[records + ends[1]], words])
        numbers = np.arange(n)
        owners = np.concatenate([numbers, numbers, np.repeat(numbers, counts)])
        last, self._last = self._last, state
        return list(np.unique(owners if last is None else owners[state != last]).tolist())

    def _domain(self, m: np.ndarray, number: int) -> Any:
        """A list of values, or where there are many, the two ends."""
        assert self._wording
        value, record = (
            self._wording.value,
            m[self._layout.variables[number] :][: at.VARIABLE].tolist(),
        )
        if m[at.STAGE] == at.REPAIRING:
            return [value(number, record[at.LIKED])]
        low, high, base = record[at.LOW], record[at.HIGH], record[at.BASE]
        if low == high:
            return [value(number, low)]
        if record[at.SIZE] > _MOST_LISTED or not record[at.WORDS]:
            return {"from": value(number, low), "to": value(number, high)}
        words = m[record[at.WORDS] :][: 2 * self._layout.word_counts[number] : 2].astype("<i8")
        codes = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")) + base
        return [value(number, code) for code in codes.tolist() if low <= code <= high]
