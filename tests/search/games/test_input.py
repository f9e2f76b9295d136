"""Positions, trees, games and options as people really give them."""

import io

import numpy as np
import pytest

from whyso import WhysoError
from whyso.app.cli.main import run
from whyso.search.games import Book, Endgame, Game, Player, start, trace_tree

BOARD = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR"
FEN = f"{BOARD} w - - 0 1"


@pytest.mark.parametrize(
    "text",
    [
        f"{FEN} moves h3-e3 H10-G8",
        f"{BOARD} h3-e3, h10g8",
        f"position fen {FEN} moves h3e3 h10g8",
        "Position startpos Moves h3e3 h10g8",
        f'[FEN "{FEN}"]\n1. h3e3 h10g8',
        f"{FEN} 1.h3e3 1... h10g8",
    ],
)
def test_xiangqi_moves_are_read_however_they_are_spelt(text):
    assert start("xiangqi", text).played == ["h3e3", "h10g8"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{FEN} moves C2=5 H8+7", "cannot play C2=5"),
        (f"{FEN} h3xh10 nonsense", "Move 2 .* nonsense"),
        (f"{FEN} nonsense", "'nonsense' after the side"),
        (f"{FEN} 7", "'7' after the side"),
        (f"{FEN} moves b0c2", "b0c2 is b1c3"),
        ("h2e2 h9g7", "ranks are 1 to 10, so h2e2 is h3e3"),
    ],
)
def test_no_word_of_a_xiangqi_position_is_dropped(text, cause):
    with pytest.raises(WhysoError, match=cause):
        start("xiangqi", text)


def takes(n):
    return [k for k in (1, 2) if k <= n]


def less(n, k):
    return n - k


def shrink(heap, k):
    heap[0] -= k
    return heap


def misere(**settings):
    return Game(takes, less, outcome=lambda n: None if n else 1, **settings)


@pytest.mark.parametrize(
    ("game", "state", "cause"),
    [
        (Game(takes, less), object(), "A state is written"),
        (Game(lambda n: [1], lambda n, k: (1, (object(),))), 3, "A state is written"),
        (Game(takes, less), np.zeros(2000), "A state is written"),
        (Game(lambda heap: takes(heap[0]), shrink), [4], r"changed the state \[4\]"),
        (Game(lambda s: takes(s[0][0]), lambda s, k: (shrink(s[0], k),)), ([4],), "changed"),
        (Game(lambda n: [1, "1"][:n], lambda n, k: n - 1), 3, "2 moves .* written '1'"),
        (Game(lambda n: [object()][:n], lambda n, k: n - 1), 3, "A move is written"),
        (Game(lambda n: takes(n) or None, less), 3, "gave None for 0. Return a list"),
        (Game(takes, less, features=lambda n: n), 3, "numbers by name"),
        (Game(takes, less, features=lambda n: {"lead": "big"}), 3, "numbers by name"),
        (Game(takes, less, outcome=lambda n: n <= 0), 3, "None while the game goes on"),
        (Game(takes, less, outcome=lambda n: np.int64(n) <= 0), 3, "None while"),
        (Game(takes, less, outcome=lambda n: None if n else "First"), 3, "None while"),
    ],
)
def test_a_game_that_would_give_wrong_answers_is_refused(game, state, cause):
    with pytest.raises(WhysoError, match=cause):
        Player(depth=6, memory=1).choose(game.start(state))


def test_a_pass_may_return_the_same_state():
    game = Game(lambda n: [0, 1][: 2 * n], lambda n, k: n - k if k else n)
    assert Player(depth=3).choose(game.start(1)).answer == "1"


def test_a_table_or_a_book_serves_only_its_own_game():
    own, other = misere().start(4), Game(takes, less).start(4)
    for player in (
        Player(endgames=[Endgame.make(own)]),
        Player(book=Book.make(own, 1, Player(depth=5))),
    ):
        assert player.choose(own).score < 0
        with pytest.raises(WhysoError, match="name="):
            player.choose(other)
    table = Endgame.make(misere(name="misère").start(4))
    assert Player(endgames=[table]).solve(misere(name="misère").start(4)).answer == -1


@pytest.mark.parametrize(
    ("game", "n", "claim"),
    [
        (misere(), 1, "Second wins at once"),
        (misere(), 2, "First wins in 1 move"),
        (misere(), 4, "Second wins in 1 move"),
        (Game(takes, less), 3, "Second wins in 1 move"),
        (Game(takes, less), 4, "First wins in 2 moves"),
    ],
)
def test_a_win_counts_only_the_winners_moves(game, n, claim):
    assert claim in Player().solve(game.start(n)).why().claim


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("[[.5,1],[03,3.]]", [[0.5, 1], [3, 3]]),
        ("((\u20131 +2) (\u22123 1e+1))", [[-1, 2], [-3, 10]]),
        ("[[3;5];[6;9]]", [[3, 5], [6, 9]]),
        ("[3,5],[6,9,]", [[3, 5], [6, 9]]),
    ],
)
def test_a_tree_is_read_as_it_is_typed(text, tree):
    assert trace_tree(text).steps == trace_tree(tree).steps


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[1,inf],2]", "Node 1.2 is inf. Give a finite"),
        ("[[1,2],[x,3]]", "Node 2.1 is 'x'"),
        ("[3,5;6,9]", "both commas and semicolons"),
        ("[1,,2]", "before character 4"),
        ("[[1,2],[3,4]", "lacks 1 closing bracket"),
        ("[1,2]]", "character 6 closes nothing"),
    ],
)
def test_a_wrong_tree_is_refused_with_its_cause(text, cause):
    with pytest.raises(WhysoError, match=cause):
        trace_tree(text)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("go --threads 0", "--threads is 0"),
        ("tree --position [1,2] --depth 1", "--depth does nothing with a tree"),
        ("go --perft 1 --why-not e5", "--why-not does nothing with --perft"),
        ("go --analyze --second", "--second does nothing with --analyze"),
        ("go --plies 2", "--plies does nothing"),
    ],
)
def test_an_option_that_cannot_be_obeyed_is_refused(capsys, arguments, cause):
    assert run(["play", *arguments.split()]) != 0
    assert cause in capsys.readouterr().err


def test_why_not_asks_for_its_move(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("why not?\n"))
    assert run(["play", "tic-tac-toe"]) == 0
    assert "Name the move" in capsys.readouterr().out
