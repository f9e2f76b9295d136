"""Xiangqi matches against Fairy-Stockfish at fixed depths, with 100 ms a move on one thread for us.

Each opening is played with both colours. Our `Position` is the referee, except that a game is
given up once the opponent's own score has said for three moves that it is decided.
"""

import random
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.runner import Unavailable
from whyso.search.games import Player, Position, start

DEPTHS, GAMES, SECONDS, SEED = (6, 8, 10, 12), 40, 0.1, 1
OPENING_PLIES, CHOICES, BALANCED = 6, 5, 80
DECIDED, DECIDED_MOVES = 1_000, 3  # In its hundredths: about a chariot and a horse.
_MATE = 100_000
_LINE = re.compile(r"multipv (\d+) score (cp|mate) (-?\d+) .* pv (\w+)")


class Opponent:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def ask(self, commands: str, until: str) -> list[str]:
        assert self.process.stdin
        assert self.process.stdout
        print(commands, file=self.process.stdin, flush=True)
        lines = []
        for line in self.process.stdout:
            lines.append(line)
            if line.startswith(until):
                return lines
        raise RuntimeError(f"Fairy-Stockfish ended after {commands!r}.")

    def begin(self, choices: int = 1) -> None:
        self.ask(f"setoption name MultiPV value {choices}\nucinewgame\nisready", "readyok")

    def best(self, position: Position, depth: int) -> list[tuple[str, int]]:
        """Its moves, the best first, with their scores."""
        moves = " ".join(position.played)
        lines = self.ask(f"position startpos moves {moves}\ngo depth {depth}", "bestmove")
        found = {
            rank: (move, int(n) if unit == "cp" else _MATE if int(n) > 0 else -_MATE)
            for rank, unit, n, move in _LINE.findall("".join(lines))
        }
        assert found["1"][0] == lines[-1].split()[1]
        return list(found.values())


@contextmanager
def fairy_stockfish() -> Iterator[Opponent]:
    program = shutil.which("fairy-stockfish") or shutil.which("/usr/games/fairy-stockfish")
    if not program:
        raise Unavailable("fairy-stockfish is not installed")
    pipe = subprocess.PIPE
    with subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True) as process:
        opponent = Opponent(process)
        opponent.ask("uci\nsetoption name UCI_Variant value xiangqi", "uciok")
        yield opponent


def openings(opponent: Opponent, n: int, seed: int) -> list[Position]:
    """Each move is one of the opponent's favourites, and it finds the outcome about level."""
    rng, found = random.Random(seed), dict[int, Position]()
    while len(found) < n:
        position = start("xiangqi")
        opponent.begin(CHOICES)
        for _ in range(OPENING_PLIES):
            position = position.play(rng.choice(opponent.best(position, 4))[0])
        opponent.begin()
        if abs(opponent.best(position, 8)[0][1]) <= BALANCED:
            found[position.key] = position
    return list(found.values())


def game(opponent: Opponent, depth: int, position: Position, ours: str) -> tuple[float, Position]:
    """Our points, and where the game ended."""
    player, scores = Player(time_limit=SECONDS, threads=1), [0] * DECIDED_MOVES
    opponent.begin()
    while not position.is_over:
        if position.mover == ours:
            move = player.choose(position).answer
        else:
            move, score = opponent.best(position, depth)[0]
            scores = [*scores[1:], score]
            if min(scores) >= DECIDED or max(scores) <= -DECIDED:
                return float(score < 0), position
        position = position.play(move)
    return 0.5 if position.winner is None else float(position.winner == ours), position


def figures(pairs: list[list[float]]) -> dict[str, float]:
    """The 95% interval is over openings, since the two games of one are not independent."""
    points = np.array(pairs)
    means = points.mean(axis=1)
    margin = stats.t.ppf(0.975, len(means) - 1) * stats.sem(means)
    return {
        "percent": 100 * means.mean(),
        "low": round(100 * max(means.mean() - margin, 0)),
        "high": round(100 * min(means.mean() + margin, 1)),
        "wins": int((points == 1).sum()),
        "draws": int((points == 0.5).sum()),
        "losses": int((points == 0).sum()),
    }


def results(only: str) -> Iterator[dict[str, Any]]:
    for depth in DEPTHS:
        if only in (name := f"Xiangqi, depth {depth}"):
            with fairy_stockfish() as opponent:
                pairs = [
                    [game(opponent, depth, opening, ours)[0] for ours in opening.title.players]
                    for opening in openings(opponent, GAMES // 2, SEED)
                ]
            yield {"case": name, "depth": depth, "figures": figures(pairs)}


def conclusion(matches: list[dict[str, Any]]) -> list[str]:
    scores = [(match["depth"], match["figures"]["percent"]) for match in matches]
    for (depth, score), (deeper, lower) in pairwise(scores):
        if score >= 50 > lower:
            level = depth + (deeper - depth) * (score - 50) / (score - lower)
            return [f"We score 50% at about its depth {level:.1f}. The aim is 6."]
    where = "beyond" if scores[-1][1] >= 50 else "short of"
    return [f"We score 50% {where} the depths played. The aim is 6."]
