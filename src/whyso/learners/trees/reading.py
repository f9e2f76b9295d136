"""Read a single tree aloud: the whole of it, or the path that one row takes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whyso.core.why import Why
from whyso.display.text import counted, figure, joined
from whyso.learners.trees.form import Trees


class Wording(NamedTuple):
    """The user's words for a feature, for one of its values, and for a node's values."""

    feature: Callable[[int], str]
    value: Callable[[int, float], str]
    outcome: Callable[[np.ndarray], str]


class Branch(NamedTuple):
    child: int
    condition: str
    codes: list[float] | None = None  # The categories that it names.


@dataclass(frozen=True, eq=False)
class TreeReader:
    """`tree` holds one tree. The other arrays are known only where it was just grown."""

    tree: Trees
    wording: Wording
    level_counts: np.ndarray
    has_blanks: np.ndarray | None = None  # (features,)
    chained: np.ndarray | None = None  # (nodes,) it goes on with its parent's many-way test
    disorder: np.ndarray | None = None  # (nodes,)
    considered: Callable[[int], dict[str, float]] | None = None  # The disorder that each test left.

    def whole(self, node: int = 0, condition: str = "All rows") -> Why:
        def branches() -> Iterator[Why]:
            return (self.whole(*branch) for branch in self._labelled(node))

        return self._about(node, condition, branches)

    def path(self, row: np.ndarray) -> list[Why]:
        """The tests that `row` meets, in order. The last one ends at its leaf."""
        leaf = int(self.tree.leaves(row[None])[0])
        parents = np.zeros(len(self.tree.feature), np.intp)
        splits = np.flatnonzero(self.tree.feature >= 0)
        parents[self.tree.left[splits]] = parents[self.tree.left[splits] + 1] = splits
        visited = [leaf]
        while visited[-1]:
            visited.append(int(parents[visited[-1]]))
        steps, node = [], 0
        while node != leaf:
            feature = int(self.tree.feature[node])
            node, condition, codes = next(
                one for one in self._branches(node) if one.child in visited
            )
            value = self.wording.value(feature, row[feature])
            said = f"{condition} (it is {value})"
            if np.isnan(row[feature]) or (codes and row[feature] not in codes):
                said = f"{self.wording.feature(feature)} is {value}, which goes with “{condition}”"
            elif codes and len(codes) == 1:
                said = condition
            elif condition.endswith(
                f" {value}"
            ):  # Rounded, the value and the cut would look alike.
                said = (
                    f"{condition.removesuffix(value)}{float(self.tree.threshold[parents[node]])!r} "
                    f"(it is {float(row[feature])!r})"
                )
            steps.append(
                self._about(
                    node, said, (), {"feature": self.wording.feature(feature), "value": value}
                )
            )
        return steps

    def _about(
        self,
        node: int,
        condition: str,
        because: Callable[[], Iterator[Why]] | tuple[()],
        step: dict[str, str] | None = None,
    ) -> Why:
        weight, outcome = float(self.tree.weight[node]), self.wording.outcome(self.tree.value[node])
        rows = counted(int(weight)) if weight % 1 == 0 else f"weight {figure(weight)}"
        data: dict[str, object] = {
            "node": node,
            "weight": weight,
            "values": self.tree.value[node].tolist(),
            **(step or {}),
        }
        lines = [condition, f"{outcome}; {rows}" if outcome else rows]
        if self.disorder is not None and not step:
            data["disorder"] = float(self.disorder[node])
            lines[1] += f"; disorder {figure(self.disorder[node], digits=4)}"
        claim = f"{lines[0]}: {lines[1]}."
        if self.considered and not step and (tests := self.considered(node)):
            data["considered"] = tests
            lines += [
                f"{name} {left:.4f}" if left < 10 else f"{name} {figure(left, digits=4)}"
                for name, left in tests.items()
            ]
            claim += f" Disorder after each test: {', '.join(lines[2:])}."
        return Why(
            claim,
            "test" if self.tree.feature[node] >= 0 else "leaf",
            {**data, "lines": lines},
            because,
        )

    def _branches(self, node: int) -> list[Branch]:
        tree, feature = self.tree, int(self.tree.feature[node])
        if feature < 0:
            return []
        name, left = self.wording.feature(feature), int(tree.left[node])
        if tree.category_set[node] >= 0:
            return self._by_category(node, feature)
        if tree.threshold[node] == np.inf:
            return [Branch(left, f"{name} is given"), Branch(left + 1, f"{name} is blank")]
        cut = self.wording.value(feature, tree.threshold[node])
        return [
            Branch(left, f"{name} is at most {cut}"),
            Branch(left + 1, f"{name} is above {cut}"),
        ]

    def _by_category(self, node: int, feature: int) -> list[Branch]:
        tree, taken = self.tree, set[float]()
        branches: list[Branch] = []
        while not branches or (
            self.chained is not None and self.chained[node] and tree.feature[node] >= 0
        ):
            bits = np.unpackbits(tree.category_sets[tree.category_set[node]], bitorder="little")
            codes = np.flatnonzero(bits).astype(float).tolist()
            branches.append(
                Branch(int(tree.left[node]), self._among(feature, codes or [np.nan]), codes)
            )
            taken.update(codes)
            node = branches[-1].child + 1
        rest = [float(code) for code in range(self.level_counts[feature]) if code not in taken]
        if rest and len(rest) <= max(len(taken), 3):
            return [*branches, Branch(node, self._among(feature, rest), rest)]
        return [*branches, Branch(node, f"{self.wording.feature(feature)} is anything else")]

    def _labelled(self, node: int) -> Iterator[tuple[int, str]]:
        """The branches, saying which one the blanks take where training had any."""
        branches = self._branches(node)
        blanks = (
            bool(branches)
            and self.has_blanks is not None
            and self.has_blanks[self.tree.feature[node]]
        )
        for branch in branches:
            takes = blanks and (branch is branches[-1] or self.tree.missing_left[node])
            said = takes and not branch.condition.endswith(" is blank")
            yield branch.child, branch.condition + (", or blank" if said else "")
            blanks, node = blanks and not takes, branch.child + 1

    def _among(self, feature: int, codes: list[float]) -> str:
        name, values = (
            self.wording.feature(feature),
            [self.wording.value(feature, code) for code in codes],
        )
        return (
            f"{name} is {values[0]}" if len(values) == 1 else f"{name} is one of {joined(values)}"
        )
