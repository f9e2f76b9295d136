"""A position as a board shows it, and the engine's advice there, in bounded time."""

from itertools import accumulate
from time import monotonic
from typing import Any, Literal

import msgspec

from whyso.core.errors import LimitError
from whyso.core.progress import Watcher, watched_by
from whyso.core.why import Why
from whyso.search.games import Player, Position, start

MOST_CHARACTERS, MOST_MOVE_CHARACTERS = 4_000, 20
THINKING_SECONDS, PROVING_SECONDS = 1.0, 1.0
MOST_CLAIMS = 60  # Beyond the line and the score. Each claim of a proof takes a search.
Game = Literal["connect-four", "xiangqi"]
DEPTHS = {
    "beginner": {"connect-four": 2, "xiangqi": 1},
    "casual": {"connect-four": 5, "xiangqi": 3},
    "strong": {"connect-four": 10, "xiangqi": 6},
    "strongest": {"connect-four": 42, "xiangqi": 42},
}


class Turn(msgspec.Struct):
    position: str = ""
    move: str | None = None
    strength: Literal["beginner", "casual", "strong", "strongest"] = "casual"


def viewed(game: Game, turn: Turn) -> dict[str, Any]:
    """The position, after the move if there is one."""
    position = _position(game, turn)
    view = _view(position if turn.move is None else position.play(turn.move))
    return view | {"options": _options(game, turn)}


def advised(game: Game, turn: Turn) -> dict[str, Any]:
    """The best move and its reason or, given another move, what follows that."""
    position = _position(game, turn)
    asked = None if turn.move is None else position.play(turn.move).played[-1]
    player = Player(depth=DEPTHS[turn.strength][game], time_limit=THINKING_SECONDS, threads=1)
    advice = player.choose(position)
    if asked is None or asked == advice.answer:
        why, first, usual = advice.why(), [], advice.line
    else:
        why, first, usual = advice.why_not(asked), [asked], []
    why = _in_time(why)
    line = next((one.data["moves"] for one in why.because if one.kind == "line"), usual)
    along = accumulate([*first, *line], Position.play, initial=position)
    return {
        "move": advice.answer,
        "is_best": not first,
        "why": why.to_html(open_levels=2),
        "views": [_view(one) | {"options": _options(game, turn)} for one in along],
    }


def _position(game: Game, turn: Turn) -> Position:
    if len(turn.position) > MOST_CHARACTERS or len(turn.move or "") > MOST_MOVE_CHARACTERS:
        raise LimitError(
            f"The lab takes a game of {MOST_CHARACTERS:,} characters, and a move of "
            f"{MOST_MOVE_CHARACTERS}. Load the FEN of its last position, or use whyso play."
        )
    return start(game, turn.position)


def _options(game: Game, turn: Turn) -> str:
    return f"--depth {DEPTHS[turn.strength][game]} --time-limit {THINKING_SECONDS:g} --threads 1"


def _view(position: Position) -> dict[str, Any]:
    title, before = position.title, position.before
    return {
        "pieces": _pieces(position),
        "side": position.side,
        "mover": position.mover,
        "legal": [] if position.is_over else position.moves,
        "threatened": position.is_threatened,
        "verdict": position.verdict,
        "last": title.move_name(before, position.codes[-1]) if before else None,
        "told": f"{before.mover} plays {title.described(before, position.codes[-1])}."
        if before
        else "",
    }


def _pieces(position: Position) -> list[str] | dict[str, str]:
    from whyso.search.games.titles import connect_four, xiangqi
    from whyso.search.games.titles.xiangqi_notation import letter_of, square_name

    if position.title is connect_four.TITLE:
        return connect_four.TITLE.columns(position)
    pieces = xiangqi.TITLE.now(position).pieces
    return {square_name(square): letter_of(piece) for square, piece in pieces.items()}


class _Deadline(Watcher):
    """The searches that unfold a proof have no clock of their own."""

    def __init__(self) -> None:
        self._end = monotonic() + PROVING_SECONDS

    def advanced(self, label: str, done: int, total: int | None) -> None:
        if monotonic() > self._end:
            raise TimeoutError


def _in_time(why: Why) -> Why:
    """The reason with no search left in it. The page has a button for each move of the line."""
    parts: list[Why] = []
    try:
        with watched_by(_Deadline()):
            for part in why.because:
                is_folded = part.kind in ("line", "proof")
                parts.append(Why(part.claim, part.kind, part.data) if is_folded else part)
                if part.kind == "proof":
                    parts[-1] = _unfolded(part.to_dict(max_claims=MOST_CLAIMS, max_depth=12))
    except TimeoutError:
        parts.append(
            Why("The proof takes longer than the lab allows. The command gives it.", "end")
        )
    return Why(why.claim, why.kind, why.data, parts)


def _unfolded(entry: dict[str, Any]) -> Why:
    more = [Why("… and so on.", "omitted")] * bool(entry.get("omitted") or entry.get("same_as"))
    return Why(entry["claim"], entry["kind"], {}, [*map(_unfolded, entry["because"]), *more])
