"""What an addition or a retraction changed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import islice

import numpy as np

from whyso.core.why import Why
from whyso.display.text import counted
from whyso.reason.rules.engine import heap as words
from whyso.reason.rules.reasoner import Reasoner, among
from whyso.reason.rules.reasons.wording import Wording
from whyso.reason.rules.stated import Moment

Rows = dict[str, np.ndarray]
_MOST_SHOWN = 1_000


class Change:
    """`added` and `removed` list facts, stated and concluded. It is true if there are any."""

    def __init__(self, wording: Wording) -> None:
        self._wording = wording
        self._candidates: Callable[[], tuple[Rows, Rows]] = lambda: ({}, {})

    @cached_property
    def rows(self) -> tuple[Rows, Rows]:
        """The codes of the added and of the removed, by relation."""
        new, gone = self._candidates()
        return _without(new, gone), _without(gone, new)

    @cached_property
    def added(self) -> list[str]:
        return sorted(self._wording.atom(*fact) for fact in _facts(self.rows[0]))

    @cached_property
    def removed(self) -> list[str]:
        return sorted(self._wording.atom(*fact) for fact in _facts(self.rows[1]))

    def __bool__(self) -> bool:
        return any(name[0] != "#" for rows in self.rows for name in rows)

    def __repr__(self) -> str:
        return (
            "Change(...)"
            if "rows" not in vars(self)
            else f"Change(added={self.added[:9]}, removed={self.removed[:9]})"
        )

    def why(self) -> Why:
        lines = [
            Why(
                template.format(self._wording.sentence(*fact)),
                kind,
                {"fact": self._wording.atom(*fact)},
            )
            for rows, kind, template in zip(
                self.rows, ("added", "removed"), ("Now: {}.", "No longer: {}."), strict=True
            )
            for fact in islice(_facts(rows), _MOST_SHOWN)
        ]
        n_new, n_gone = (
            sum(len(found) for name, found in rows.items() if name[0] != "#") for rows in self.rows
        )
        claim = f"{counted(n_new, 'fact', 'facts')} came to hold, and {n_gone:,} ceased to."
        return Why(claim, "change", {"added": n_new, "removed": n_gone}, lines)


@contextmanager
def changing(reasoner: Reasoner, wording: Wording) -> Iterator[Change]:
    """Around a change of stated facts. What has not been concluded is worked out only if read."""
    reasoner.begin()
    change, store, evaluator = Change(wording), reasoner.database.store, reasoner.evaluator
    if not evaluator.is_complete:
        before = reasoner.stated.moment()
        with evaluator.changing():
            yield change
        after = reasoner.stated.moment()
        change._candidates = lambda: (_all_at(reasoner, after), _all_at(reasoner, before))
        return
    names = list(dict.fromkeys([*reasoner.stated.arities, *evaluator.derived]))
    places = np.array([store.relations[name] for name in names], np.intp)
    counted_words = np.concatenate([places, store.heap[places + words.GONE]]) + words.COUNT
    counts = store.heap[counted_words]
    with evaluator.changing():
        yield change
    found: tuple[Rows, Rows] = {}, {}
    for at in np.flatnonzero(store.heap[counted_words] != counts).tolist():
        is_gone, name = at >= len(names), names[at % len(names)]
        records = store.holding("#gone " * is_gone + name, int(counts[at]))
        found[is_gone][name] = records[:, : store.arity(name)].copy()
    change._candidates = lambda: found


def _all_at(reasoner: Reasoner, moment: Moment) -> Rows:
    store = (then := reasoner.at(moment)).forward().database.store
    return {name: store.holding(name)[:, : store.arity(name)] for name in then.stated.arities}


def _without(rows: Mapping[str, np.ndarray], others: Mapping[str, np.ndarray]) -> Rows:
    kept = {
        name: found[~among(found, others[name])] if name in others else found
        for name, found in rows.items()
    }
    return {name: found for name, found in kept.items() if len(found)}


def _facts(rows: Rows) -> Iterator[tuple[str, list[int]]]:
    return ((name, row) for name, found in rows.items() if name[0] != "#" for row in found.tolist())
