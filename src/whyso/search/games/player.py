"""`Player`: choose a move, solve a position, or count its lines, with the reason."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from whyso.core.errors import OptionError, chosen
from whyso.core.result import Result, Status
from whyso.core.slices import check_time_limit, run_in_slices
from whyso.core.threads import in_threads, thread_count
from whyso.core.why import Why
from whyso.display.text import counted
from whyso.search.games import reasons
from whyso.search.games.advice import Advice, check_open
from whyso.search.games.boards.compiled import COMPILED
from whyso.search.games.engine import alpha_beta as ab
from whyso.search.games.engine import counting
from whyso.search.games.perft import count_lines
from whyso.search.games.position import Position, Title, room
from whyso.search.games.proving import Proving, sure_devices
from whyso.search.games.sampling import Network, sampled
from whyso.search.games.searching import Deepening, Pass, Searcher, Solving, is_settled

if TYPE_CHECKING:
    from whyso.search.games.books import Book
    from whyso.search.games.endgames import Endgame

METHODS = ("alpha-beta", "minimax", "playouts")
MOST_DEPTH = 60
USUAL_SECONDS = 1.0
_BEFORE_THREADS = 32  # Units of work, which take about as long as starting threads does.
_UNCOMPILED_ENTRIES = 2**18


@dataclass
class Player:
    """It thinks to `depth`, or for `time_limit` seconds or so many `playouts`; by default a second.

    It keeps a table of `memory` megabytes between moves, and serves one caller at a time. `threads`
    help where it thinks against the clock. `network` guides playouts: it gives a position's prior
    for each move, and its value from -1 to 1.
    """

    method: str | None = None
    depth: int | None = None
    time_limit: float | None = None
    playouts: int | None = None
    threads: int | None = None
    memory: int = 16
    book: "Book | None" = None
    endgames: "Sequence[Endgame]" = ()
    network: Network | None = None
    seed: int = 0
    _tables: dict[tuple[Title, str, int], Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.method or self.playouts or self.network:
            self.method = chosen(
                {"mcts": "playouts"}.get(str(self.method).lower(), self.method or "playouts"),
                METHODS,
                "method",
            )
        check_time_limit(self.time_limit)
        if self.depth is not None and self.depth not in range(1, MOST_DEPTH + 1):
            raise OptionError(f"The depth is {self.depth}. Give from 1 to {MOST_DEPTH}.")
        if not (
            1 <= self.memory <= 2048 and (self.playouts is None or 1 <= self.playouts <= 10**9)
        ):
            raise OptionError(
                "Give from 1 to 2,048 MB of memory, and from 1 to 1,000,000,000 playouts."
            )
        if self.method == "playouts" and self.depth:
            raise OptionError("Playouts have no depth. Give their number, or a time limit.")
        if self.method != "playouts" and (self.playouts or self.network):
            raise OptionError(f"{self.method} makes no playouts. Give a depth, or a time limit.")

    def forget(self) -> None:
        self._tables.clear()

    def choose(
        self,
        position: Position,
        *,
        told: Callable[[Pass], None] | None = None,
        until: threading.Event | None = None,
    ) -> Advice:
        """The best move that it finds. Each finished depth is `told`, and `until` ends it early."""
        check_open(position)
        sources: list[Endgame | Book] = [*self.endgames, *([self.book] if self.book else [])]
        for source in sources:
            if advice := source.advice(position, partial(self._why_not, position)):
                return advice
        if self._samples(position):
            seconds = self.time_limit or (None if self.playouts else USUAL_SECONDS)
            return sampled(position, self.playouts, seconds, self.network, self.seed)
        started = perf_counter()
        work, stopped_by = self._deepened(position, self.depth, told, until)
        best = work.best or Pass(0, 0, (next(iter(position.legal.values())),), False, 0)
        stats = {
            **work.searcher.stats,
            "depth": best.depth,
            "seconds": perf_counter() - started,
            "stopped_by": stopped_by,
        }
        names, title = reasons.names_of(position, best.line), position.title
        steps = tuple(
            {
                "depth": one.depth,
                "score": one.score / title.unit,
                "line": reasons.names_of(position, one.line),
                "nodes": one.nodes,
            }
            for one in work.passes
        )

        def why() -> Why:
            worth = title.worth(position, best.score, is_exact=best.is_exact)
            if not (best.is_exact or title.is_decisive(best.score)):
                worth = f"{counted(best.depth, 'ply', 'plies')} deep, {worth}"
            claim = (
                f"{position.mover}'s best move is {title.described(position, best.line[0])}: "
                f"{worth}."
            )
            return Why(
                claim,
                "best move",
                {"move": names[0], "score": best.score / title.unit, "depth": best.depth},
                self._grounds(position, best, position.side),
            )

        why_not = partial(self._why_not, position, best=best)
        return Advice(
            names[0],
            "stopped" if stopped_by else "solved",
            stats,
            why,
            steps,
            best.score,
            names,
            why_not=why_not,
        )

    def _samples(self, position: Position) -> bool:
        return (
            self.method or ("alpha-beta" if self.depth else position.title.method)
        ) == "playouts"

    def _table(self, position: Position, devices: int) -> Any:
        """A search that gambles keeps its scores apart from one that must be right."""
        title = position.title
        key = title, title.variant(position), devices & (ab.GAMBLES | ab.REMEMBERS)
        if key not in self._tables:
            board, entries = position.board(), 2 ** (self.memory * 2**16).bit_length() // 2
            entries = entries if isinstance(board, COMPILED) else min(entries, _UNCOMPILED_ENTRIES)
            self._tables[key] = room(board, 2 * (entries if devices & ab.REMEMBERS else 1))
        return self._tables[key]

    def _searcher(self, position: Position, devices: int) -> Searcher:
        searcher = Searcher(position, devices, self._table(position, devices))
        searcher.begin(1)
        fuel, searcher.fuel = searcher.fuel, 0
        searcher.go_on()  # With no fuel it only loads the kernel, which no clock should count.
        searcher.fuel = fuel
        return searcher

    def _deepened(
        self,
        position: Position,
        depth: int | None,
        told: Callable[[Pass], None] | None = None,
        until: threading.Event | None = None,
    ) -> tuple[Deepening, str | None]:
        seconds = self.time_limit or (None if self.depth else USUAL_SECONDS)
        devices = 0 if self.method == "minimax" else position.title.devices
        depths = (
            [depth] if depth and not (devices or seconds) else range(1, (depth or MOST_DEPTH) + 1)
        )
        work, is_over = (
            Deepening(self._searcher(position, devices), depths, seconds),
            threading.Event(),
        )
        work.told = told or work.told
        work.is_wanted = lambda: not (until and until.is_set())
        n_helpers = (
            thread_count(self.threads) - 1
            if seconds and devices and isinstance(work.searcher.board, COMPILED)
            else 0
        )

        def help_with(number: int) -> None:
            """It only fills the table, a ply or two ahead."""
            helper = Deepening(
                self._searcher(position, devices), range(2 + number % 2, MOST_DEPTH + 1)
            )
            while not (is_over.is_set() or helper.advance(1)):
                pass

        helpers = [
            threading.Thread(target=help_with, args=(number,), daemon=True)
            for number in range(n_helpers)
        ]
        for helper in helpers:
            helper.start()
        try:
            return work, run_in_slices(work, "Thinking").stopped_by
        finally:
            is_over.set()
            for helper in helpers:
                helper.join()

    def _grounds(self, position: Position, found: Pass, side: int) -> Callable[[], list[Why]]:
        return partial(Proving(position, found, self._searcher).grounds, side)

    def _why_not(self, position: Position, move: Any, best: Pass | None = None) -> Why:
        """Search what follows the move as deeply as the best was searched."""
        title, code = position.title, position.code_of(move)
        if best is None and self._samples(position):
            return replace(self, book=None, endgames=()).choose(position).why_not(move)
        best = best or self._deepened(position, self.depth)[0].passes[-1]
        name, after = title.described(position, code), position.after(code)
        if code == best.line[0]:
            return Why(
                f"{name} is the best move.",
                "best move",
                {"move": title.move_name(position, code)},
                self._grounds(position, best, position.side),
            )
        reply = (
            Pass(0, after.final_score, (), True, 0) if after.is_over else self._reply(after, best)
        )
        score = reasons.passed_back(reply.score)
        worth = title.worth(position, score, is_exact=reply.is_exact)
        usual = title.worth(position, best.score, is_exact=best.is_exact)
        claim = f"After {name}, {worth}; after {title.described(position, best.line[0])}, {usual}."
        if score >= best.score:
            claim = f"{name} is as good, as far as it can see: {worth}."
        data = {
            "move": title.move_name(position, code),
            "score": score / title.unit,
            "is_worse": score < best.score,
        }
        return Why(claim, "refutation", data, self._grounds(after, reply, position.side))

    def _reply(self, after: Position, best: Pass) -> Pass:
        if best.depth == ab.TO_THE_END:
            return self._solved(after)[0]
        if best.is_exact and after.title.is_endless:
            found = self._mate(after, after.title.plies_to_win(after, best.score) or best.depth)[0]
            if found.is_exact:
                return found
        # A quick win ends the deepening early, and another move needs the whole depth.
        depth = self.depth if is_settled(best) else best.depth
        work = self._deepened(after, depth and max(depth - 1, 1))[0]
        return work.best or Pass(0, sum(after.features.values()), (), False, 0)

    def solve(self, position: Position) -> Advice:
        """`answer` is the exact score, in the game's own terms. It is None if the time ran out."""
        started, title = perf_counter(), position.title
        # A table knows who wins, and not by how much.
        tables = () if title.has_margins else self.endgames
        for advice in filter(
            None, (table.advice(position, partial(self._why_not, position)) for table in tables)
        ):
            return replace(advice, answer=title.exact(position, advice.score))
        found, stats = self._solved(position)
        stats["seconds"] = perf_counter() - started
        answer = title.exact(position, found.score) if found.is_exact else None

        def why() -> Why:
            if not found.is_exact:
                return Why(f"It was stopped before it knew. {stats['known']}", "stopped")
            claim = (
                position.verdict
                or f"With best play, {title.worth(position, found.score, is_exact=True)}."
            )
            return Why(
                claim,
                "solution",
                {"score": answer},
                () if position.is_over else self._grounds(position, found, position.side),
            )

        def why_not(move: Any) -> Why:
            check_open(position)
            if not found.is_exact:
                return self._why_not(position, move)
            proving = Proving(position, found, self._searcher)
            line = found.line or (proving.reaching(position, found.score) or 0,)
            return self._why_not(position, move, found._replace(line=line))

        status: Status = "solved" if found.is_exact else "stopped"
        return Advice(
            answer,
            status,
            stats,
            why,
            (),
            found.score,
            reasons.names_of(position, found.line),
            why_not=why_not,
        )

    def _solved(self, position: Position) -> tuple[Pass, dict[str, Any]]:
        title = position.title
        if position.is_over:
            return Pass(ab.TO_THE_END, position.final_score, (), True, 0), {
                "nodes": 0,
                "stopped_by": None,
            }
        if title.is_endless:
            return self._mate(position, MOST_DEPTH)
        searcher = self._searcher(position, title.devices)
        work = Solving(searcher, title.grain, room(searcher.board, 0), room(searcher.board, 2))
        stats: dict[str, Any] = {
            "stopped_by": run_in_slices(work, "Solving", time_limit=self.time_limit).stopped_by
        }
        if not work.done:
            low, high = (
                title.exact(position, int(work.state[at])) for at in (counting.LOW, counting.HIGH)
            )
            stats["known"] = f"The score is from {low:g} to {high:g}."
        found = Pass(ab.TO_THE_END, int(work.scores[0]), (), bool(work.done), 0)
        return found, searcher.stats | stats

    def _mate(self, position: Position, depth: int, score: int = 0) -> tuple[Pass, dict[str, Any]]:
        """The shortest. `score` is what a first look found."""
        devices = sure_devices(position, score)
        table = self._table(position, devices)
        table[:] = 0  # Its scores came from another game's past.
        work = Deepening(searcher := self._searcher(position, devices), range(1, depth + 1))
        run = run_in_slices(work, "Looking for a mate", time_limit=self.time_limit)
        found = work.passes[-1] if work.passes else Pass(0, 0, (), False, 0)
        if not score and sure_devices(position, found.score) != devices:
            return self._mate(position, depth, found.score)
        if found.depth and is_settled(found):
            return found._replace(is_exact=True), {**searcher.stats, "stopped_by": None}
        known = f"Neither side can mate within {counted(max(found.depth - 1, 0), 'ply', 'plies')}."
        return found, {**searcher.stats, "stopped_by": run.stopped_by or "depth", "known": known}

    def scores(self, position: Position, lines: Iterable[Sequence[Any]]) -> list[float]:
        """The exact score after each line of moves from `position`, on all threads."""
        title = position.title
        if title.is_endless:
            return [self.solve(position.play(*line)).unless_interrupted().answer for line in lines]
        codes, ends = title.coded(position, lines)
        devices = title.devices & ~ab.GAMBLES

        def solving(player: Player, ends: np.ndarray) -> Solving:
            searcher = Searcher(position, devices, player._table(position, devices))
            is_compiled = isinstance(searcher.board, COMPILED)
            return Solving(
                searcher,
                title.grain,
                *(one if is_compiled else one.tolist() for one in (codes, ends)),
            )

        def solved(lot: np.ndarray) -> list[int]:
            work = solving(replace(self), ends[lot[0] : lot[-1] + 2])
            if run_in_slices(work, "Solving", total=len(lot)).stopped_by:
                raise KeyboardInterrupt
            return list(map(int, work.scores))

        (first := solving(self, ends)).advance(_BEFORE_THREADS)
        found, rest = (
            np.asarray(first.scores)[: first.done].tolist(),
            np.arange(first.done, len(ends) - 1),
        )
        lots = (
            np.array_split(rest, min(len(rest), 4 * thread_count(self.threads)))
            if len(rest)
            else []
        )
        return [
            title.exact(position, score)
            for score in chain(found, *in_threads(solved, lots, self.threads))
        ]

    def perft(self, position: Position, depth: int) -> Result[int]:
        """Count the lines of so many legal moves."""
        if not 0 <= depth <= MOST_DEPTH:
            raise OptionError(f"The depth is {depth}. Give from 0 to {MOST_DEPTH}.")
        return count_lines(position, depth, self.time_limit, self.threads)
