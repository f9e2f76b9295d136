"""`whyso play`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from whyso.app.cli.settings import option, switch
from whyso.app.cli.terminal import (
    Everything,
    Json,
    complain,
    finish,
    progress,
    say,
    say_json,
    say_reason,
    say_why,
    write,
)
from whyso.core.errors import OptionError, WhysoError
from whyso.core.files import check_writable
from whyso.core.why import Why
from whyso.display.text import counted, printable

if TYPE_CHECKING:
    from whyso.search.games import Player, Position
    from whyso.search.games.advice import Advice

_MOST_CLAIMS = 300  # Each move of a proof takes a search.
_HELP = "Type a move, or: hint, why, why not MOVE, undo, moves, go (let it move for you), quit."
_BOARD = {"--size", "--komi"}
_THOUGHT = _BOARD | {
    "--method",
    "--depth",
    "--time-limit",
    "--playouts",
    "--threads",
    "--book",
    "--table",
}
_TAKES = {
    "a game at the prompt": _THOUGHT | {"--second"},
    "a tree": {"--method", "--second"},
    "--solve": _BOARD | {"--time-limit", "--threads", "--table", "--why-not"},
    "--analyze": _THOUGHT | {"--why-not"},
    "--perft": _BOARD | {"--time-limit", "--threads"},
    "--make-book": _THOUGHT | {"--plies"},
    "--make-table": _BOARD,
    "--uci": _THOUGHT,
}


def play(
    game: Annotated[str, typer.Argument(help="tic-tac-toe, connect-four, xiangqi, go or tree.")],
    position: Annotated[
        str,
        option(
            "P",
            "Columns as 4453, a FEN, points as 'e5 c3', or a tree as '[[2,7],[1,8]]'.",
            "--position",
        ),
    ] = "",
    solve: Annotated[bool, switch("--solve", "Give the exact score.")] = False,
    analyze: Annotated[bool, switch("--analyze", "Give the best move.", "--analyse")] = False,
    perft: Annotated[int | None, option("N", "Count the lines of N legal moves.")] = None,
    why_not: Annotated[str | None, option("MOVE", "Say what is wrong with this move.")] = None,
    second: Annotated[bool, switch("--second", "Let it move first. In a tree, Min does.")] = False,
    method: Annotated[
        str | None, option("NAME", "alpha-beta, minimax or playouts. Default: by the game.")
    ] = None,
    depth: Annotated[int | None, option("PLIES", "Think so deep.")] = None,
    time_limit: Annotated[
        float | None, option("SECONDS", "Think so long. Default: 1 for a move.")
    ] = None,
    playouts: Annotated[int | None, option("N", "Play so many games out.")] = None,
    threads: Annotated[int | None, option("N", "Default: all cores.")] = None,
    memory: Annotated[int, option("MB", "For positions that it has seen. Default: 16.")] = 16,
    book: Annotated[Path | None, option("FILE", "Open from this book.")] = None,
    tables: Annotated[
        list[Path] | None, option("FILE", "Finish from this table.", "--table")
    ] = None,
    make_book: Annotated[Path | None, option("FILE", "Write a book of the first --plies.")] = None,
    plies: Annotated[int | None, option("N", "For --make-book. Default: 3.")] = None,
    make_table: Annotated[
        Path | None, option("FILE", "Solve all that the position can lead to.")
    ] = None,
    size: Annotated[int | None, option("N", "Of a Go board: 5 to 9. Default: 9.")] = None,
    komi: Annotated[
        float | None, option("POINTS", "White's extra points in Go. Default: 7.5.")
    ] = None,
    uci: Annotated[
        bool, switch("--uci", "Be a Xiangqi engine for a board or a match runner.")
    ] = False,
    seed: Annotated[int, option("N", "For playouts. Default: 0.")] = 0,
    everything: Everything = False,
    as_json: Json = False,
) -> None:
    """Play a game in the terminal, or solve or analyze a position, and ask why.

    \b
    Example: whyso play connect-four
             whyso play connect-four --position 32164625 --solve
    """
    from whyso.search import games

    jobs = {
        "--solve": solve,
        "--analyze": analyze,
        "--perft": perft is not None,
        "--make-book": make_book,
        "--make-table": make_table,
        "--uci": uci,
    }
    if len(asked := [name for name, is_asked in jobs.items() if is_asked]) > 1:
        raise OptionError(f"Give {asked[0]} or {asked[1]}, and not both.")
    if threads == 0:
        raise OptionError("--threads is 0. Give 1 or more, or leave it out to use all cores.")
    given = {
        "--why-not": why_not,
        "--second": second or None,
        "--method": method,
        "--depth": depth,
        "--time-limit": time_limit,
        "--playouts": playouts,
        "--threads": threads,
        "--book": book,
        "--table": tables or None,
        "--plies": plies,
        "--size": size,
        "--komi": komi,
    }
    job = asked[0] if asked else "--analyze" if why_not or as_json else "a game at the prompt"
    job = "a tree" if game.lower() == "tree" else job
    for name, value in given.items():
        if value is not None and name not in _TAKES[job]:
            raise OptionError(f"{name} does nothing with {job}. Leave it out.")
    if job == "a tree":
        if not position or set(asked) - {"--solve", "--analyze"}:
            raise OptionError("A tree takes --position '[[2,7],[1,8]]', with --solve or --analyze.")
        traced = games.trace_tree(position, method=method or "alpha-beta", maximise=not second)
        say_reason(traced.why(), True) if not as_json else None
        finish(
            traced,
            traced.stats["move"] if analyze else traced.answer,
            as_json,
            steps=list(traced.steps),
        )
    settings = {name: one for name, one in (("size", size), ("komi", komi)) if one is not None}
    here = games.start(game, position, **settings)
    opening, endgames = (
        games.Book.read(book) if book else None,
        list(map(games.Endgame.read, tables or ())),
    )
    player = games.Player(
        method, depth, time_limit, playouts, threads, memory, opening, endgames, seed=seed
    )
    if uci:
        from whyso.search.games.uci import converse

        converse(here, player, sys.stdin, write)
    elif out := make_book or make_table:
        check_writable(out)
        with progress():
            plies = 3 if plies is None else plies
            made = games.Book.make(here, plies, player) if make_book else games.Endgame.make(here)
            made.save(out)
        say_json({"out": out, "positions": len(made)}) if as_json else say(
            f"Wrote {counted(len(made), 'position', 'positions')} to {out}"
        )
    elif asked or why_not or as_json:
        with progress():
            advice = (
                None if perft is not None else player.solve(here) if solve else player.choose(here)
            )
            result = advice or player.perft(here, perft or 0)
            reason = advice.why_not(why_not) if advice and why_not else result.why()
            if not as_json:
                _say_board(here)
                _say_brief(reason, everything)
            more = {"why_not": reason.to_dict(max_claims=_MOST_CLAIMS)} if why_not else {}
            finish(
                result,
                result.answer,
                as_json,
                _MOST_CLAIMS,
                **more,
                **({"line": advice.line} if advice else {}),
            )
    else:
        _Match(here, player, (here.side + second) % 2).play()


def _say_board(position: "Position") -> None:
    write("".join(f"{printable(line)}\n" for line in str(position).split("\n")))


def _say_brief(why: Why, everything: bool = False) -> None:
    if everything:
        say_why(why, max_depth=100, max_claims=5_000, max_children=200)
    else:
        brief = (Why(one.claim, one.kind) if one.kind == "line" else one for one in why.because)
        say_why(Why(why.claim, why.kind, {}, brief), max_claims=60)


class _Match:
    def __init__(self, position: "Position", player: "Player", side: int) -> None:
        self._position, self._player, self._side = position, player, side
        self._last: Advice | None = None

    def play(self) -> None:
        say(_HELP)
        shown = None
        while True:
            if self._position.side != self._side and not self._position.is_over:
                self._reply()
            if shown is not self._position:
                _say_board(shown := self._position)
            write(
                "Game over. undo, why or quit> "
                if self._position.is_over
                else f"{self._position.mover}> "
            )
            typed = sys.stdin.readline()
            write("" if sys.stdin.isatty() and typed else f"{printable(typed.strip())}\n")
            if not typed or typed.strip().lower() in ("quit", "q", "exit", "resign"):
                say(f"The position was: {self._position.text}") if self._position.codes else None
                return
            try:
                self._obey(
                    " ".join(typed.lower().replace("?", " ").replace("why-not", "why not").split())
                )
            except WhysoError as error:
                complain(str(error))

    def _thought(self) -> "Advice":
        with progress():
            return self._player.choose(self._position)

    def _reply(self) -> None:
        self._last, before = self._thought(), self._position
        self._position = before.play(self._last.answer)
        say(f"{before.mover} plays {before.title.described(before, self._position.codes[-1])}.")

    def _obey(self, words: str) -> None:
        position = self._position
        if words in ("", "help"):
            say(_HELP)
        elif words == "moves":
            say(" ".join(position.moves))
        elif words == "go":
            self._reply()
        elif words == "why":
            _say_brief(self._last.why()) if self._last else say("It has not moved yet. Try hint.")
        elif words == "hint":
            _say_brief(self._thought().why())
        elif words == "why not":
            say("Name the move: why not MOVE. Type moves for a list.")
        elif words.startswith("why not "):
            _say_brief(self._why_not(words.removeprefix("why not ")))
        elif words == "undo":
            self._undo()
        else:
            self._position = position.play(words)

    def _why_not(self, move: Any) -> Why:
        """Of your move or, if it is none of yours, of one that it could have made."""
        try:
            self._position.code_of(move)
        except WhysoError as refusal:
            with suppress(WhysoError):
                if self._last:
                    return self._last.why_not(move)
            raise refusal from None
        return self._thought().why_not(move)

    def _undo(self) -> None:
        earlier = self._position.before
        while earlier and earlier.side != self._side:
            earlier = earlier.before
        if earlier is None:
            raise OptionError("You have no move to take back.")
        self._position, self._last = earlier, None


def register(app: typer.Typer) -> None:
    app.command()(play)
