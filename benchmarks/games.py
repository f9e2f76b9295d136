"""Connect Four beside bitbully, playouts beside OpenSpiel, and perft beside Fairy-Stockfish.

Every contestant has one thread, unless its name says otherwise.
"""

import json
import math
import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.data import folder
from benchmarks.runner import OURS, Case, Entry, Unavailable

_SETS = ("L3_R1", "L2_R1", "L2_R2", "L1_R1")


def _published(name: str) -> tuple[list[str], Any]:
    words = (folder().parent / f"connect4/Test_{name}.txt").read_text().split()
    scores = list(map(int, words[1::2]))
    return words[::2], lambda found: {"right": sum(map(int.__eq__, found, scores))}


def _our_scores(name: str, threads: int, *, singly: bool = False) -> Entry:
    from whyso.search.games import Player, start

    (lines, quality), empty = _published(name), start("connect-four")

    def run(lines: list[str] = lines) -> list[float]:
        player = Player(threads=threads)
        return (
            [player.solve(start("connect-four", line)).answer for line in lines]
            if singly
            else player.scores(empty, lines)
        )

    return Entry(run, partial(run, ["4455"] * 20), quality)


def _bitbully(name: str) -> Entry:
    """Its table is cleared before each run, off the clock."""
    from bitbully import bitbully_core

    (lines, quality), solver = _published(name), bitbully_core.BitBullyCore()
    games = [[int(column) - 1 for column in line] for line in lines]

    def run() -> list[int]:
        scores = []
        for moves in games:
            (board := bitbully_core.BoardCore()).setBoard(moves)
            scores.append(solver.mtdf(board, 0))
        return scores

    return Entry(run, None, quality, solver.resetTranspositionTable)


def _our_playouts(game: str, n: int) -> Entry:
    from whyso.search.games import Player, start

    position = start(game)
    return Entry(
        lambda: Player(playouts=n).choose(position), lambda: Player(playouts=9).choose(position)
    )


def _open_spiel(game: str, n: int) -> Entry:
    import pyspiel

    loaded = pyspiel.load_game({"connect-four": "connect_four", "go": "go(board_size=9)"}[game])
    bot = pyspiel.MCTSBot(
        loaded, pyspiel.RandomRolloutEvaluator(1, 0), 1.0, n, 4_000, False, 0, False
    )
    return Entry(
        lambda: bot.mcts_search(loaded.new_initial_state()),
        quality=lambda root: {"playouts": root.explore_count},
    )


def _counts(depth: int, n: int | None) -> tuple[list[str], Any]:
    cases = json.loads((folder().parent / "xiangqi/perft.json").read_text())[:n]
    published = [case["perft"][depth - 1] for case in cases]
    return [case["fen"] for case in cases], lambda found: {
        "right": sum(map(int.__eq__, found, published))
    }


def _our_perft(depth: int, n: int | None) -> Entry:
    from whyso.search.games import Player, start

    fens, quality = _counts(depth, n)

    def run(depth: int = depth) -> list[int]:
        return [Player(threads=1).perft(start("xiangqi", fen), depth).answer for fen in fens]

    return Entry(run, partial(run, 2), quality)


def _stockfish(depth: int, n: int | None) -> Entry:
    if not (
        program := shutil.which("fairy-stockfish") or shutil.which("/usr/games/fairy-stockfish")
    ):
        raise Unavailable("fairy-stockfish is not installed")
    fens, quality = _counts(depth, n)
    engine: Any = subprocess.Popen(
        [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    print("uci\nsetoption name UCI_Variant value xiangqi", file=engine.stdin)

    def counts(depth: int) -> Iterator[int]:
        for fen in fens:
            print(f"position fen {fen}\ngo perft {depth}", file=engine.stdin, flush=True)
            yield next(
                int(found[1])
                for line in engine.stdout
                if (found := re.match(r"Nodes searched: (\d+)", line))
            )

    return Entry(lambda: list(counts(depth)), lambda: list(counts(1)), quality)


CASES = [
    *(
        Case(
            f"Connect Four {name}, 200 positions",
            {
                OURS: partial(_our_scores, name, 1),
                "whyso, 2 threads": partial(_our_scores, name, 2),
                "whyso, a call each": partial(_our_scores, name, 1, singly=True),
                "bitbully": partial(_bitbully, name),
            },
            5,
            "no slower",
        )
        for name in _SETS
    ),
    *(
        Case(
            f"{n:,} playouts of {game}",
            {OURS: partial(_our_playouts, game, n), "OpenSpiel": partial(_open_spiel, game, n)},
            3,
            target,
        )
        for game, n, target in (("connect-four", 100_000, "10x"), ("go", 10_000, "3x"))
    ),
    Case(
        "Xiangqi perft 4, 11 positions",
        {OURS: partial(_our_perft, 4, None), "Fairy-Stockfish": partial(_stockfish, 4, None)},
        3,
        "2x",
    ),
    Case("Xiangqi perft 5, 11 positions", {OURS: partial(_our_perft, 5, None)}, 1),
]


def conclusion(results: list[dict[str, Any]]) -> Iterator[str]:
    if ratios := [
        one["times_as_fast"]["bitbully"] for one in results if "bitbully" in one["times_as_fast"]
    ]:
        yield (
            f"Against bitbully, in geometric mean: {math.prod(ratios) ** (1 / len(ratios)):.1f}x "
            "(target: 2x)"
        )
