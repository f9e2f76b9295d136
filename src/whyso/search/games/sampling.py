"""Choose a move by playouts, or with a network in their place."""

import math
from collections.abc import Callable, Mapping
from time import perf_counter
from typing import Any

import numpy as np

from whyso.core.errors import DataError
from whyso.core.slices import run_in_slices
from whyso.core.why import Why
from whyso.display.text import counted, percent
from whyso.search.games import reasons
from whyso.search.games.advice import Advice
from whyso.search.games.boards.compiled import COMPILED, for_board
from whyso.search.games.engine import playouts as tree
from whyso.search.games.position import Position, room

Network = Callable[[Position], tuple[Mapping[Any, float], float]]
MOST_NODES = 40_000_000
_BOLDNESS, _GUIDED_BOLDNESS = 1.0, 1.5
_LEAST_TOLD = 8  # Visits, for a move to be part of the expected line.
_MOST_LISTED = 5


class _Tree:
    def __init__(
        self, position: Position, goal: int | None, network: Network | None, seed: int
    ) -> None:
        self.position, self._goal, self._network = position, goal or 2**31 - 1, network
        self._board = board = position.board()
        self._registers, self._trail = room(board, tree.REGISTERS), room(board, tree.MOST_DEPTH + 2)
        self._registers[tree.USED], self._registers[tree.SEED], self._registers[tree.IS_GUIDED] = (
            1,
            seed % 2**40,
            int(network is not None),
        )
        self._moves, self._lot = (
            room(board, position.title.most_moves + 1),
            64 if isinstance(board, COMPILED) and not network else 1,
        )
        size = 2**18 if isinstance(board, COMPILED) else 2**12
        self.nodes, self.sums = (
            room(board, size * tree.NODE_WORDS, np.int32),
            room(board, size * tree.NODE_FLOATS, np.float64),
        )
        self.done, self.is_full, self.deadline = 0, False, math.inf
        self._grow_to(0)  # It loads the kernel, which no clock should count.

    def advance(self, units: int) -> bool:
        for _ in range(units):
            self._grow_to(min(self.done + self._lot, self._goal))
            if self.done == self._goal or self.is_full or perf_counter() > self.deadline:
                return True
        return False

    def _grow_to(self, goal: int) -> None:
        grow, value = for_board(tree.grow, self._board), 0.0
        boldness = _GUIDED_BOLDNESS if self._network else _BOLDNESS
        while status := grow(
            self._board,
            self._registers,
            self.nodes,
            self.sums,
            self._trail,
            self._moves,
            goal,
            boldness,
            value,
        ):
            if status == tree.NEEDS_VALUE:
                value = self._valued()
            elif len(self.nodes) >= MOST_NODES * tree.NODE_WORDS:
                self.is_full = True
                break
            else:
                self.nodes, self.sums = _larger(self.nodes), _larger(self.sums)
        self.done = int(self._registers[tree.DONE])

    def _valued(self) -> float:
        assert self._network
        path = list(map(int, self._trail[: self._registers[tree.DEPTH] + 1]))
        leaf = reasons.along(self.position, list(map(self.via, path[1:])))[-1]
        priors, value = self._network(leaf)
        by_code = {leaf.legal.get(str(move)): prior for move, prior in priors.items()}
        weights = np.array(
            [by_code.get(self.via(child), 0) for child in self.children(path[-1])], float
        )
        if not (-1 <= value <= 1 and (weights >= 0).all() and np.isfinite(weights).all()):
            raise DataError(
                f"The network gave the value {value}. Give one from -1 to 1, and priors "
                "of 0 or more."
            )
        weights += not weights.any()
        for child, weight in zip(
            self.children(path[-1]), (weights / weights.sum()).tolist(), strict=True
        ):
            self.sums[child * tree.NODE_FLOATS + tree.PRIOR] = weight
        return float(value)

    def step(self) -> Mapping[str, Any]:
        return {"playouts": self.done}

    def children(self, node: int) -> range:
        first = int(self.nodes[node * tree.NODE_WORDS + tree.FIRST])
        return range(first, first + int(self.nodes[node * tree.NODE_WORDS + tree.CHILDREN]))

    def via(self, node: int) -> int:
        return int(self.nodes[node * tree.NODE_WORDS + tree.VIA])

    def visits(self, node: int) -> int:
        return int(self.nodes[node * tree.NODE_WORDS + tree.VISITS])

    def share(self, node: int) -> float:
        """Of its games, for the side that moved to it. A draw is a half."""
        return (
            1 + float(self.sums[node * tree.NODE_FLOATS + tree.TOTAL]) / max(self.visits(node), 1)
        ) / 2

    def line(self, node: int) -> list[int]:
        found = [self.via(node)]
        while (node := max(self.children(node), key=self.visits, default=0)) and self.visits(
            node
        ) >= _LEAST_TOLD:
            found.append(self.via(node))
        return found


def _larger(array: Any) -> Any:
    if isinstance(array, list):
        return array + [0] * len(array)
    larger = np.zeros(4 * len(array), array.dtype)
    larger[: len(array)] = array
    return larger


def sampled(
    position: Position,
    playouts: int | None,
    seconds: float | None,
    network: Network | None,
    seed: int,
) -> Advice:
    work, title = _Tree(position, playouts, network, seed), position.title
    work.deadline = perf_counter() + (seconds or math.inf)
    run = run_in_slices(work, "Playing games out", total=playouts)
    ranked = sorted(work.children(0), key=lambda child: (-work.visits(child), -work.share(child)))
    moves = {
        work.via(child): (work.visits(child), work.share(child), work.line(child))
        for child in ranked
    }
    best, total, tried = next(iter(moves)), work.done, "visits" if network else "playouts"

    def told(code: int) -> Why:
        visits, share, line = moves[code]
        names, move = reasons.names_of(position, line), title.described(position, code)
        claim = (
            f"{move} scored {percent(share)} in {visits:,} of {total:,} {tried}."
            if visits
            else f"{move} was never tried."
        )
        because = [Why(f"The line most tried is {' '.join(names)}.", "line", {"moves": names})] * (
            len(line) > 1
        )
        return Why(claim, "playouts", {"move": names[0], "visits": visits, "share": share}, because)

    def why() -> Why:
        claim = (
            f"{position.mover}'s best move is {title.described(position, best)}: of "
            f"{counted(len(moves), 'move', 'moves')}, it was tried most."
        )
        return Why(
            claim,
            "best move",
            {"move": title.move_name(position, best)},
            map(told, list(moves)[:_MOST_LISTED]),
        )

    def why_not(move: Any) -> Why:
        if (code := position.code_of(move)) == best:
            return why()
        often = "as often as" if moves.get(code, (0,))[0] == moves[best][0] else "less often than"
        return Why(
            f"{title.described(position, code)} was tried {often} "
            f"{title.described(position, best)}.",
            "refutation",
            {"move": title.move_name(position, code)},
            [told(code), told(best)],
        )

    names = reasons.names_of(position, moves[best][2])
    stats = {
        **run.stats,
        "playouts": total,
        "share": moves[best][1],
        "visits": {title.move_name(position, code): one[0] for code, one in moves.items()},
    }
    return Advice(
        names[0],
        run.status,
        stats,
        why,
        (),
        round((2 * moves[best][1] - 1) * title.unit),
        names,
        why_not=why_not,
    )
