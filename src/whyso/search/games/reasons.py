"""The reason for a move: the expected line, the score at its end, and the proof of a win."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from whyso.core.why import Why
from whyso.display.text import counted
from whyso.search.games.engine.board import SURE
from whyso.search.games.position import Position

# A move that reaches a score which is known to be there. None, if it was not found again in time.
Prover = Callable[[Position, int], int | None]


def passed_on(score: int) -> int:
    """The same score for the other side, a ply later."""
    return -score - (1 if score >= SURE else -1 if score <= -SURE else 0)


def passed_back(score: int) -> int:
    return -score + (1 if score >= SURE else -1 if score <= -SURE else 0)


def along(position: Position, line: Sequence[int]) -> list[Position]:
    return list(accumulate(line, Position.after, initial=position))


def names_of(position: Position, line: Sequence[int]) -> list[str]:
    return list(map(position.title.move_name, along(position, line), line))


def line_reason(position: Position, line: Sequence[int], side: int) -> list[Why]:
    """The moves, and then how it stands after them for `side`."""
    title, positions = position.title, along(position, line)
    names = names_of(position, line)
    moves = [
        Why(f"{before.mover} plays {title.described(before, code)}.", "move", {"move": name})
        for before, code, name in zip(positions, line, names, strict=False)
    ]
    expected = [
        Why(f"The expected line is {' '.join(names)}.", "line", {"moves": names}, moves)
    ] * bool(line)
    end = positions[-1]
    return [
        *expected,
        Why(f"Then the game is over. {end.verdict}", "end") if end.is_over else standing(end, side),
    ]


def standing(position: Position, side: int) -> Why:
    title, sign = position.title, 1 if side == position.side else -1
    parts = {name: sign * score for name, score in position.features.items()}
    because = [
        Why(
            f"{name[:1].upper()}{name[1:]}: {title.shown(score)}.",
            "contribution",
            {"feature": name, "contribution": score / title.unit},
        )
        for name, score in sorted(parts.items(), key=lambda part: -abs(part[1]))
        if score
    ]
    claim = (
        f"There the static score is {title.shown(total := sum(parts.values()))} for "
        f"{title.players[side]}."
    )
    return Why(claim, "static score", {"score": total / title.unit}, because)


def proof(position: Position, score: int, prover: Prover) -> Why:
    """One move for the winner and every move for the loser, built as far as it is read."""
    title, known = position.title, dict[tuple[int, int], Why]()

    def turns(here: Position, bound: int) -> Iterator[Why]:
        if here.is_over:
            yield Why(str(here.verdict), "end")
        elif bound < 0:
            yield from (turn(here, here.legal[name], bound) for name in here.moves)
        elif code := prover(here, bound):
            yield turn(here, code, bound)
        else:
            yield Why("The next move was not found again in the time allowed.", "stopped")

    def turn(here: Position, code: int, bound: int) -> Why:
        after, move = here.after(code), title.described(here, code)
        claim = f"{here.mover} plays {move}." if bound > 0 else f"If {here.mover} plays {move}:"
        data = {"move": title.move_name(here, code), "by": here.mover}
        if (key := (here.key ^ code, bound)) not in known:
            known[key] = Why(
                claim,
                "winning move" if bound > 0 else "defence",
                data,
                lambda: turns(after, passed_on(bound)),
            )
        return known[key]

    winner = position.mover if score > 0 else position.other
    moves = title.moves_to_win(position, score)
    within = f" within {counted(moves, 'move', 'moves')}" if moves else ""
    return Why(
        f"{winner} wins{within}, whatever the other side does.",
        "proof",
        {"winner": winner},
        lambda: turns(position, score),
    )
