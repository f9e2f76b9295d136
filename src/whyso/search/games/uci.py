"""The Universal Chess Interface, for Xiangqi: commands are read while another thread thinks."""

import math
import re
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import pairwise
from time import perf_counter

from whyso import __version__
from whyso.core.errors import OptionError, WhysoError
from whyso.search.games.player import MOST_DEPTH, Player
from whyso.search.games.position import IllegalError, Position
from whyso.search.games.searching import Pass
from whyso.search.games.titles.xiangqi import TITLE
from whyso.search.games.titles.xiangqi_notation import START, read_fen

MOST_HASH, MOST_THREADS = 2048, 256
_FIRST_RANKS = {"1-10": 1, "0-9": 0}
_MOVES_TO_GO = 30  # Where the clock must last the whole game.
_LAG = 50  # Milliseconds kept back for the way to the board.
_NUMBER = re.compile(r"-?[0-9]{1,15}")


def converse(
    position: Position, player: Player, lines: Iterable[str], write: Callable[[str], None]
) -> None:
    """Obey `lines` until `quit` or their end, where a search that has a limit is let finish."""
    if position.title is not TITLE:
        raise OptionError(f"UCI is for Xiangqi, and this is {position.title.name}.")
    if player.method == "playouts":
        raise OptionError("UCI needs a search by depth. Leave out the playouts.")
    with ThreadPoolExecutor(1) as thinker:
        engine = _Engine(position, player, write, thinker)
        try:
            for line in lines:
                if not engine.obey(line.lstrip("\ufeff").split()):
                    break
            engine.finish()
        finally:
            engine.stop.set()


def allowed_seconds(limits: dict[str, int], side: int) -> float | None:
    """What one move may take, by the numbers of a `go`."""
    allowed: list[float] = [limits["movetime"]] if "movetime" in limits else []
    if (left := limits.get(f"{'wb'[side]}time")) is not None:
        moves = limits["movestogo"] if limits.get("movestogo", 0) > 0 else _MOVES_TO_GO
        share = (left - _LAG) / moves + 0.75 * limits.get(f"{'wb'[side]}inc", 0)
        allowed.append(min(share, 0.8 * (left - _LAG)))
    return max(min(allowed), 1) / 1000 if allowed else None


class _Engine:
    def __init__(
        self,
        position: Position,
        player: Player,
        write: Callable[[str], None],
        thinker: ThreadPoolExecutor,
    ) -> None:
        self._write, self._writing, self._thinker = write, threading.Lock(), thinker
        self._player = replace(player, threads=player.threads or 1)
        self._usual = player.depth, player.time_limit
        self._position: Position | None = _playable(position)
        self._first_rank, self._guesses_ranks, self._variant = 1, True, "xiangqi"
        self._known: tuple[list[str], Position] = [], position  # The last game, as it was read.
        self._search: Future[None] | None = None
        self.stop, self._is_endless = threading.Event(), False

    def obey(self, words: list[str]) -> bool:
        """Whether to go on. Unknown words before a command are passed over."""
        for at, word in enumerate(words):
            rest = words[at + 1 :]
            try:
                match word:
                    case "uci":
                        self._introduce()
                    case "isready":
                        _load_kernels()
                        self._say("readyok")
                    case "setoption":
                        self._set(" ".join(rest).lower())
                    case "ucinewgame":
                        self.finish()
                        self._player.forget()
                    case "position":
                        self._position = None  # A bad one must not leave the last in its place.
                        self._position = self._read(rest)
                    case "go":
                        self._go(rest)
                    case "stop" | "ponderhit" | "quit":
                        self.stop.set()
                    case "debug" | "register":
                        pass
                    case _:
                        continue
            except WhysoError as error:
                self._say(f"info string {error}")
            return word != "quit"
        return True

    def finish(self) -> None:
        if self._is_endless:
            self.stop.set()
        if self._search:
            self._search.result()

    def _say(self, *lines: str) -> None:
        with self._writing:
            self._write("".join(f"{line}\n" for line in lines))

    def _introduce(self) -> None:
        memory, threads = self._player.memory, self._player.threads
        self._say(
            f"id name whyso {__version__}",
            "id author the whyso contributors",
            f"option name Hash type spin default {memory} min 1 max {MOST_HASH}",
            f"option name Threads type spin default {threads} min 1 max {MOST_THREADS}",
            "option name UCI_Variant type combo default xiangqi var xiangqi",
            "option name Ranks type combo default auto var auto var 1-10 var 0-9",
            "uciok",
        )

    def _set(self, text: str) -> None:
        name, _, value = text.removeprefix("name ").partition(" value ")
        if name == "hash":
            self.finish()
            self._player = replace(self._player, memory=_spin("Hash", value, MOST_HASH))
        elif name == "threads":
            self._player.threads = _spin("Threads", value, MOST_THREADS)
        elif name == "uci_variant":
            self._variant = value
            if value != "xiangqi":
                raise OptionError(f"UCI_Variant is {value!r}, and only xiangqi is played.")
        elif name == "ranks":
            if value not in ("auto", *_FIRST_RANKS):
                raise OptionError(f"Ranks is {value!r}. Give auto, 1-10 or 0-9.")
            self._first_rank, self._guesses_ranks = _FIRST_RANKS.get(value, 1), value == "auto"
        else:
            raise OptionError(f"There is no option {name!r}.")

    def _read(self, words: list[str]) -> Position:
        """The moves show how the board counts ranks, if they are legal only the other way."""
        n = words.index("moves") if "moves" in words else len(words)
        if words[:n] != ["startpos"] and (words[:1] != ["fen"] or n < 2):
            raise IllegalError("Write position startpos or position fen FEN, and then moves.")
        fen, errors = " ".join(words[1:n]) or START, []
        for first in (self._first_rank, 1 - self._first_rank)[: 1 + self._guesses_ranks]:
            game = [fen, *(_shifted(move, 1 - first) for move in words[n + 1 :])]
            # A board sends the whole game for each move, and only its end is new.
            known, position = self._known
            if not known or game[: len(known)] != known:
                known, position = [fen], _playable(Position(TITLE, read_fen(fen)))
            try:
                for number in range(len(known), len(game)):
                    position = _playable(position.play(game[number]))
            except IllegalError as error:
                counting = "" if first else ", with ranks counted from 1"
                errors.append((number, f"Move {number} ({words[n + number]}){counting}: {error}"))
                continue
            if first != self._first_rank:
                self._say(f"info string Ranks are now read and written as {first}-{first + 9}.")
            self._first_rank, self._known = first, (game, position)
            return position
        raise IllegalError(max(errors, key=lambda error: error[0])[1])

    def _go(self, words: list[str]) -> None:
        self.finish()
        limits = {name: int(value) for name, value in pairwise(words) if _NUMBER.fullmatch(value)}
        position = self._position if self._variant == "xiangqi" else None
        if position and "perft" in limits:
            self._count(position, limits["perft"])
            return
        if "searchmoves" in words:
            self._say("info string searchmoves is not supported: every move is searched.")
        self.stop, self._is_endless = threading.Event(), "infinite" in words or "ponder" in words
        # A mate can hide behind reduced moves, so it is given some plies more than it needs.
        depth = limits.get("depth", 2 * limits["mate"] + 4 if "mate" in limits else None)
        depth = None if depth is None else min(max(depth, 1), MOST_DEPTH)
        seconds = allowed_seconds(limits, position.side if position else 0)
        if self._is_endless or (seconds is None and (depth or "nodes" in limits)):
            seconds = math.inf
        self._player.depth, self._player.time_limit = (depth, seconds) if seconds else self._usual
        self._search = self._thinker.submit(self._answer, position, limits.get("nodes", math.inf))

    def _count(self, position: Position, depth: int) -> None:
        counts = Player(threads=self._player.threads).perft(position, depth)
        parts = [part.data for part in counts.why().because]
        self._say(
            *(f"{self._spelt([part['move']])}: {part['count']}" for part in parts),
            f"Nodes searched: {counts.answer}",
        )

    def _answer(self, position: Position | None, most_nodes: float) -> None:
        move = "(none)"
        try:
            if position is None:
                self._say("info string There is no legal position of Xiangqi to search.")
            elif position.is_over:
                self._say("info depth 0 score mate 0")
            else:
                move = self._think(position, most_nodes)
            if self._is_endless:
                self.stop.wait()
        finally:
            self._say(f"bestmove {move}")

    def _think(self, position: Position, most_nodes: float) -> str:
        started = perf_counter()

        def inform(depth: int, score: int, nodes: int, line: Sequence[str]) -> None:
            is_mate, seconds = TITLE.is_decisive(score), perf_counter() - started
            self._say(
                f"info depth {depth} score "
                f"{f'mate {TITLE.exact(position, score)}' if is_mate else f'cp {score}'} "
                f"nodes {nodes} nps {nodes / seconds:.0f} time {1000 * seconds:.0f} "
                f"pv {self._spelt(line)}"
            )

        def told(found: Pass) -> None:
            line = [TITLE.move_name(position, code) for code in found.line]
            inform(found.depth, found.score, found.nodes, line)
            if found.nodes >= most_nodes:
                self.stop.set()
            nodes_told.append(found.nodes)

        nodes_told: list[int] = []
        advice = self._player.choose(position, told=told, until=self.stop)
        if (nodes := advice.stats.get("nodes", 0)) not in nodes_told[-1:]:
            inform(advice.stats.get("depth", 0), advice.score, nodes, advice.line)
        return self._spelt([advice.answer])

    def _spelt(self, moves: Sequence[str]) -> str:
        return _shifted(" ".join(moves), self._first_rank - 1)


@cache
def _load_kernels() -> None:
    Player(depth=1, memory=1).choose(Position(TITLE, read_fen(START)))


def _playable(position: Position) -> Position:
    """A board may play on where our rules end a game that has moves left. Its past is dropped."""
    if position.is_over or len(position.codes) >= TITLE.most_plies:
        return Position(TITLE, TITLE.now(position)._replace(quiet=0))
    return position


def _shifted(moves: str, ranks: int) -> str:
    return re.sub("[0-9]{1,2}", lambda rank: str(int(rank[0]) + ranks), moves)


def _spin(name: str, value: str, most: int) -> int:
    if not (_NUMBER.fullmatch(value) and 1 <= int(value) <= most):
        raise OptionError(f"{name} is {value!r}. Give a whole number from 1 to {most}.")
    return int(value)
