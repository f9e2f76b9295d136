"""Production rules: match, pick one, act, and again.

A rule fires once for each way in which its condition holds, and again only after that has ceased
to hold or its context has been entered anew. The engine's own updates keep the matches current.
"""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

import numpy as np

from whyso.core.errors import suggest
from whyso.core.why import Why
from whyso.reason.rules.changes import changing
from whyso.reason.rules.language.syntax import Production
from whyso.reason.rules.reasoner import Reasoner
from whyso.reason.rules.reasons.explaining import Explainer
from whyso.reason.rules.reasons.wording import Wording
from whyso.reason.rules.stated import Batch, Source

MOST_FIRINGS = 100_000
MOST_EXPLAINED = 1_000
Match = tuple[int, ...]
_CHOICES = {
    "order": "Of the {n} rules that could fire, it is the first in the file.",
    "specificity": "Of the {n} rules that could fire, it is the first with the most conditions.",
    "recency": "Of the {n} rules that could fire, it is the first with the newest match.",
}


class Firings:
    """Work for `run_in_slices`. `fired` has the matches that each rule has used, and is kept."""

    def __init__(
        self,
        reasoner: Reasoner,
        wording: Wording,
        functions: Mapping[str, Callable[..., Any]],
        fired: dict[str, set[Match]],
        most: int,
    ) -> None:
        self._reasoner, self._wording, self._functions = reasoner, wording, functions
        self._program, self._fired, self._most = reasoner.theory.program, fired, most
        self._clock = count()
        self._agenda: dict[str, dict[Match, int]] = {}  # Each rule's matches, and when they came.
        self._context = next(
            (one.context for one in self._program.productions if one.context), None
        )
        self.done, self.is_cut_short = 0, False
        self.record: list[dict[str, Any]] = []
        self.whys: list[Why] = []
        for verb, atom in (action for one in self._program.productions for action in one.actions):
            if verb == "call" and atom.predicate not in functions:
                hint = (
                    suggest(atom.predicate, functions) if functions else "Register it from Python."
                )
                raise self._program.error(
                    atom.line, f"No function is registered as {atom.predicate}. {hint}"
                )
        reasoner.begin()
        self._match_anew(lambda production: True)

    def _match_anew(self, chosen: Callable[[Production], bool]) -> None:
        store, now = self._reasoner.forward().database.store, next(self._clock)
        for production in filter(chosen, self._program.productions):
            name = production.ready.head.predicate
            matches = self._sorted(store.holding(name)[:, : store.arity(name)])
            fired = self._fired[name] = self._fired.get(name, set()).intersection(matches)
            self._agenda[name] = OrderedDict.fromkeys(
                (one for one in matches if one not in fired), now
            )

    def _sorted(self, rows: np.ndarray) -> list[Match]:
        """By their values, so that the order of the facts never matters."""
        rank, is_backward = self._reasoner.database.values.rank, self._program.strategy == "recency"
        return sorted(map(tuple, rows.tolist()), key=rank, reverse=is_backward)

    def advance(self, units: int) -> bool:
        for _ in range(units):
            ready = [
                one
                for one in self._program.productions
                if one.context in (None, self._context) and self._agenda[one.ready.head.predicate]
            ]
            self.is_cut_short = bool(ready) and self.done >= self._most
            if (
                not ready
                or self.is_cut_short
                or not self._fire(max(ready, key=self._priority), len(ready))
            ):
                return True
        return False

    def step(self) -> Mapping[str, Any]:
        return self.record[-1] if self.record else {}

    def _priority(self, production: Production) -> int:
        if self._program.strategy == "recency":
            return next(reversed(self._agenda[production.ready.head.predicate].values()))
        return len(production.ready.body) if self._program.strategy == "specificity" else 0

    def _fire(self, production: Production, rivals: int) -> bool:
        """Says whether to go on."""
        rule, database = production.ready, self._reasoner.database
        agenda = self._agenda[name := rule.head.predicate]
        match = next(reversed(agenda) if self._program.strategy == "recency" else iter(agenda))
        del agenda[match]
        self._fired[name].add(match)
        binding = database.bound(rule.head.terms, match) or {}
        acts = [
            (verb, atom.predicate, database.codes(atom.terms, binding))
            for verb, atom in production.actions
        ]
        self.done, is_doubtful = self.done + 1, self._reasoner.is_doubtful((name, match))
        self.record.append(
            {
                "rule": rule.name,
                "line": rule.line,
                "context": production.context,
                "rests_on_blank": is_doubtful,
                "bindings": {one.name: self._wording.data(code) for one, code in binding.items()},
                "actions": [
                    verb if verb == "stop" else f"{verb} {self._wording.atom(what, codes)}"
                    for verb, what, codes in acts
                ],
            }
        )
        if self.done <= MOST_EXPLAINED:
            because = [
                *Explainer(self._reasoner, self._reasoner.forward(), self._wording)
                .fact((name, match))
                .because
            ]
            because += [Why(_CHOICES[self._program.strategy].format(n=rivals), "choice")] * (
                rivals > 1
            )
            claim = f"Firing {self.done}, of {rule.title}: {', '.join(self.record[-1]['actions'])}."
            claim += " It rests on a blank cell." * is_doubtful
            self.whys.append(Why(claim, "firing", self.record[-1], because))
        self._change(acts, Source(f"added by {rule.title}"), is_doubtful)
        for verb, what, codes in acts:
            if verb == "call":
                self._call(what, codes)
            elif verb == "enter":
                self._enter(what)
        return all(verb != "stop" for verb, _, _ in acts)

    def _change(
        self, acts: list[tuple[str, str, tuple[Any, ...]]], source: Source, is_doubtful: bool
    ) -> None:
        reasoner = self._reasoner
        reasoner.begin()
        home, database = reasoner.theory.home, reasoner.database
        gone = [
            (home(what), database.fitting(home(what), codes).copy())
            for verb, what, codes in acts
            if verb == "delete"
        ]
        with changing(reasoner, self._wording) as change:
            for name, rows in gone:
                reasoner.database.store.unstate(name, rows)
            for _, what, codes in (act for act in acts if act[0] == "add"):
                is_new, rows = not reasoner.is_stated((what, codes)), np.array([codes], np.int32)
                if is_new or not is_doubtful:
                    reasoner.stated.add(Batch(what, rows, source))
                    reasoner.stated.taint(what, rows, is_doubtful=is_doubtful)
        (added, removed), now = change.rows, next(self._clock)
        for name in self._agenda.keys() & removed.keys():
            for match in map(tuple, removed[name].tolist()):
                self._agenda[name].pop(match, None)
                self._fired[name].discard(match)
        for name in self._agenda.keys() & added.keys():
            self._agenda[name].update(dict.fromkeys(self._sorted(added[name]), now))

    def _call(self, name: str, codes: Match) -> None:
        before = self._reasoner.stated.moment()
        self._functions[name](*map(self._wording.data, codes))
        self._reasoner.begin()
        if not self._reasoner.stated.is_still(before):  # The function changed the facts itself.
            self._match_anew(lambda production: True)

    def _enter(self, context: str) -> None:
        self._context = context
        for production in self._program.productions:
            if production.context == context:
                self._fired.pop(production.ready.head.predicate)
        self._match_anew(lambda production: production.context == context)
