"""Xiangqi. A move is two points, as in h3e3, and a position is a FEN, moves, or both."""

import re

from whyso.search.games.boards import xiangqi
from whyso.search.games.boards.xiangqi_moves import possible
from whyso.search.games.boards.xiangqi_score import FEATURES
from whyso.search.games.boards.xiangqi_tables import BLACK, square_at
from whyso.search.games.engine.alpha_beta import DEEPENS, GAMBLES, LEARNS
from whyso.search.games.position import IllegalError, Position, Title
from whyso.search.games.titles.catalogue import replayed
from whyso.search.games.titles.xiangqi_notation import (
    FILES,
    KINDS,
    Setup,
    fen_and_moves,
    fen_of,
    generals_face,
    letter_of,
    piece_name,
    read_fen,
    square_name,
)

_MOVE = re.compile(r"([a-i])(10|[1-9])([a-i])(10|[1-9])")
_WAYS = (
    "",
    "A general moves one point along a line, within its palace.",
    "An advisor moves one point diagonally, within its palace.",
    "An elephant moves two points diagonally, over an empty point, and never across the river.",
    "A horse moves one point along a line, which must be empty, and then one diagonally outward.",
    "A chariot moves along a line, and jumps nothing.",
    "A cannon moves along a line, and captures by jumping exactly one piece.",
    "A soldier moves one point forward or, once across the river, sideways.",
)


class Xiangqi(Title):
    name, players, features = "xiangqi", ("Red", "Black"), FEATURES
    devices = Title.devices | DEEPENS | LEARNS | GAMBLES
    most_moves, most_plies, is_endless = 130, xiangqi.MOST_PLIES - 400, True

    def board(self, setup: Setup) -> xiangqi.XiangqiBoard:
        return xiangqi.new_board(*setup[:3])

    def before_search(self, board: xiangqi.XiangqiBoard, *, is_strict: bool) -> None:
        board.record[xiangqi.ROOT] = board.record[xiangqi.PLY]
        board.record[xiangqi.IS_STRICT] = is_strict

    def plies_left(self, position: Position) -> float:
        return xiangqi.QUIET_PLIES - self.now(position).quiet

    def first_mover(self, setup: Setup) -> int:
        return setup.side // BLACK

    def now(self, position: Position) -> Setup:
        pieces, side, quiet, number = position.setup
        pieces = dict(pieces)
        for code in position.codes:
            quiet, number = 0 if code & 255 in pieces else quiet + 1, number + bool(side)
            pieces[code & 255], side = pieces.pop(code >> 8), side ^ BLACK
        return Setup(pieces, side, quiet, number)

    def move_name(self, position: Position, code: int) -> str:
        return square_name(code >> 8) + square_name(code & 255)

    def described(self, position: Position, code: int) -> str:
        pieces = self.now(position).pieces
        words = KINDS[pieces[code >> 8] & 7] + (
            f" takes {KINDS[pieces[code & 255] & 7]}" if code & 255 in pieces else ""
        )
        return (
            f"{self.move_name(position, code)} "
            f"({words}{', check' * position.after(code).is_threatened})"
        )

    def spelt(self, position: Position, text: str) -> str:
        return re.sub(r"[\sx+#-]", "", text.lower())

    def objection(self, position: Position, text: str) -> str:
        if not (found := _MOVE.fullmatch(text)):
            return (
                "Give the point that a piece leaves and the one that it reaches, as in h3e3. "
                "Ranks are 1 to 10."
            )
        start, end = (square_at(FILES.index(found[at]), int(found[at + 1]) - 1) for at in (1, 3))
        pieces, side, *_ = self.now(position)
        if start not in pieces or pieces[start] & BLACK != side:
            return (
                f"On {square_name(start)} is "
                f"{piece_name(pieces[start]) if start in pieces else 'no piece'}."
            )
        if end in pieces and pieces[end] & BLACK == side:
            return f"{piece_name(pieces[end])} is on {square_name(end)}."
        out = [0] * self.most_moves
        if (
            start << 8 | end
            not in out[: possible(position.board().cells.tolist(), side, out, 0, True)]
        ):
            return _WAYS[pieces[start] & 7]
        pieces[end] = pieces.pop(start)
        if generals_face(pieces):
            return "The generals would face each other on an open file."
        return f"It would leave {position.mover}'s general in check."

    def picture(self, position: Position) -> str:
        pieces, rows = self.now(position).pieces, []
        for rank in range(9, -1, -1):
            marks = (
                letter_of(pieces.get(square_at(file, rank), 0)).replace(
                    " ", "+" if abs(file - 4) <= 1 and not 2 < rank < 7 else "·"
                )
                for file in range(9)
            )
            rows += [f"{rank + 1:2}  " + "  ".join(marks), *["    " + "~" * 25] * (rank == 5)]
        key = (
            "Red has capitals: K general, A advisor, B elephant, N horse, R chariot, C "
            "cannon, P soldier."
        )
        return "\n".join(
            [
                *rows,
                "    " + "  ".join(FILES),
                key,
                *["Check."] * (position.is_threatened and not position.is_over),
            ]
        )

    def text(self, position: Position) -> str:
        return fen_of(self.now(position))

    def verdict(self, position: Position) -> str:
        if not position.board().ending()[0]:
            return (
                f"{position.mover} is checkmated."
                if position.is_threatened
                else f"{position.mover} has no move, which loses."
            )
        if position.winner:
            return f"{position.winner} wins, since the other side has checked without end."
        if self.now(position).quiet >= xiangqi.QUIET_PLIES:
            return "It is a draw: each side has made 60 moves without a capture."
        return "It is a draw: the position has stood three times."

    def exact(self, position: Position, score: int) -> float:
        """The moves to mate: below 0 if the side to move is mated."""
        moves = self.moves_to_win(position, score)
        return 0 if moves is None else max(moves, 1) * (1 if score > 0 else -1)


TITLE = Xiangqi()


def read(text: str) -> Position:
    fen, moves = fen_and_moves(text)
    position = Position(TITLE, read_fen(fen))
    try:
        return replayed(position, moves)
    except IllegalError as error:
        raised = [re.sub("[0-9]", lambda rank: str(int(rank[0]) + 1), move) for move in moves]
        try:
            position.play(*raised)
        except IllegalError:
            raise error from None
        raise IllegalError(
            f"{error} These moves seem to count ranks from 0, as ICCS does. Here ranks are 1 to "
            f"10, so {moves[0]} is {raised[0]}."
        ) from None
