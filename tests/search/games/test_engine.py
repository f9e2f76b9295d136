"""The searches, on trees and small games that brute force can check."""

import math
import random
import signal
from functools import cache
from pathlib import Path

import pytest

import whyso
from whyso.search.games import Book, Endgame, Game, Player, start, trace_tree

SAVED = {"connect-four": "44", "xiangqi": "h3e3", "go": "e5 c3", "tic-tac-toe": "5"}


def random_tree(chance, depth):
    if not depth or chance.random() < 0.15:
        return chance.randint(-9, 9) / 2
    return [random_tree(chance, depth - 1) for _ in range(chance.randint(1, 4))]


def minimax(tree, is_max=True):
    return (
        (max if is_max else min)(minimax(one, not is_max) for one in tree)
        if isinstance(tree, list)
        else tree
    )


def textbook(tree, is_max, alpha, beta, path, seen):
    if not isinstance(tree, list):
        seen.append(path)
        return tree
    for at, child in enumerate(tree, 1):
        value = textbook(child, not is_max, alpha, beta, (*path, at), seen)
        alpha, beta = (max(alpha, value), beta) if is_max else (alpha, min(beta, value))
        if alpha >= beta:
            break
    return alpha if is_max else beta


def walk(why):
    return [why, *(one for child in why.because for one in walk(child))]


def test_the_worked_tree_never_looks_at_the_8():
    result = trace_tree("((2 7) (1 8))")
    assert (result.answer, result.stats["move"], result.stats["cut"]) == (2, 1, [[2, 2]])
    assert trace_tree([[2, 7], [1, 8]], method="minimax").stats["evaluated"] == 4
    for wrong in ("[[2, 7], [1, 8]", "[[2, x]]", "[[], 1]", "5", "[" * 200 + "1" + "]" * 200):
        with pytest.raises(whyso.WhysoError):
            trace_tree(wrong)


@pytest.mark.parametrize("seed", range(25))
def test_alpha_beta_equals_minimax_and_sees_the_leaves_that_the_textbook_does(seed):
    chance, seen = random.Random(seed), []
    tree, is_max = [random_tree(chance, 4) for _ in range(3)], seed % 2 == 0
    result = trace_tree(tree, maximise=is_max)
    assert (
        result.answer
        == minimax(tree, is_max)
        == textbook(tree, is_max, -math.inf, math.inf, (), seen)
    )
    told = walk(result.why())
    assert [tuple(one.data["path"]) for one in told if one.kind == "leaf"] == seen
    for one in (one for one in told if one.kind == "node"):
        subtree = tree
        for branch in one.data["path"]:
            subtree = subtree[branch - 1]
        truth, said = (
            minimax(subtree, is_max == (len(one.data["path"]) % 2 == 0)),
            one.data["value"],
        )
        assert (
            truth <= said
            if "at most" in one.claim
            else truth >= said
            if "at least" in one.claim
            else truth == said
        )


@pytest.mark.parametrize(("width", "depth"), [(3, 4), (5, 4), (4, 5)])
def test_a_perfectly_ordered_tree_takes_the_square_root(width, depth):
    def ordered(value, levels, sign):
        return (
            [ordered(value - sign * at * width**levels, levels - 1, -sign) for at in range(width)]
            if levels
            else value
        )

    leaves = trace_tree(ordered(0, depth, 1)).stats["evaluated"]
    assert leaves == width ** math.ceil(depth / 2) + width ** (depth // 2) - 1


def random_game(seed):
    """States are (ply, number), so that many lines meet in one."""

    def moves(state):
        return random.Random(f"{seed}{state}").sample(range(12), 3) if state[0] < 7 else [0]

    def worth(state):
        return random.Random(f"{state}{seed}").randint(-50, 50)

    def outcome(state):
        return (
            worth(state) % 3 - 1 if state[0] == 7 or (state[0] > 2 and worth(state) > 44) else None
        )

    @cache
    def value(state, depth):
        if outcome(state) is not None:
            return outcome(state) * (10**6 - state[0])
        return (
            max(-value((state[0] + 1, move), depth - 1) for move in moves(state))
            if depth
            else 100 * worth(state)
        )

    game = Game(
        moves,
        lambda state, move: (state[0] + 1, move),
        outcome=outcome,
        features=lambda state: {"luck": worth(state)},
    )
    return game.start((0, 0)), value


@pytest.mark.parametrize("seed", range(10))
def test_a_table_and_deepening_change_no_score_and_the_line_ends_in_it(seed):
    position, value = random_game(seed)
    for depth in (2, 5):
        advice = Player(depth=depth).choose(position)
        assert (
            advice.score == Player("minimax", depth).choose(position).score == value((0, 0), depth)
        )
        if abs(advice.score) < 10**5:
            end = advice.why().because[-1]
            assert (
                end.kind == "end"
                or sum(one.data["contribution"] for one in end.because) == advice.score / 100
            )
        for move in position.moves:
            assert (
                advice.why_not(move).data.get("score", advice.score / 100)
                == -value((1, int(move)), depth - 1) / 100
            )
    assert (
        Player().solve(position).score == Endgame.make(position).score(position) == value((0, 0), 9)
    )


NIM = Game(
    lambda heaps: [(at, n) for at, size in enumerate(heaps) for n in range(1, size + 1)],
    lambda heaps, move: tuple(size - move[1] * (at == move[0]) for at, size in enumerate(heaps)),
)


def test_nim_is_won_just_where_the_heaps_do_not_cancel(tmp_path):
    Endgame.make(NIM.start((3, 4, 5))).save(tmp_path / "nim")
    player = Player(endgames=[Endgame.read(tmp_path / "nim")])
    for move in NIM.start((3, 4, 5)).moves:
        position = NIM.start((3, 4, 5)).play(move)
        a, b, c = NIM.state(position)
        assert (
            Player().solve(position).answer
            == player.solve(position).answer
            == (1 if a ^ b ^ c else -1)
        )
    with pytest.raises(whyso.WhysoError, match="is for the game"):
        player.choose(start("tic-tac-toe"))


def test_a_game_that_goes_round_is_a_draw_by_its_table():
    circle = Game(lambda n: [1, 2], lambda n, step: (n + step) % 5).start(0)
    with pytest.raises(whyso.WhysoError, match="endgame table"):
        Player().solve(circle)
    assert Player(endgames=[Endgame.make(circle)]).solve(circle).answer == 0


def test_tic_tac_toe_is_a_draw_of_255168_games():
    @cache
    def games(text):
        position = start("tic-tac-toe", text)
        return (
            1
            if position.is_over
            else sum(games(position.play(move).text) for move in position.moves)
        )

    assert games("") == 255_168
    assert Player().solve(start("Tic Tac Toe")).answer == 0
    assert len(Endgame.make(start("tictactoe"))) == 5_478
    assert Player().perft(start("tictactoe", "51"), 4).answer == 7 * 6 * 5 * 4 - 3 * 2 * 5 * 4


def test_playouts_find_the_win_and_repeat_with_their_seed():
    position = start("connect-four", "44556")
    assert Player(playouts=300).choose(start("tic-tac-toe", "1524")).answer == "3"
    assert Player(playouts=5000).choose(start("connect-four", "112233")).answer == "4"
    first, again, other = (
        Player(playouts=2000, seed=seed).choose(position).stats["visits"] for seed in (1, 1, 2)
    )
    assert first == again != other
    assert sum(first.values()) == 2000


def test_a_network_guides_the_playouts():
    def network(position):
        stones = position.title.columns(position)[0]
        return dict.fromkeys(position.moves, 1), 0.9 * (stones[:1] == position.mover) - 0.9 * (
            stones[:1] == position.other
        )

    assert Player(playouts=60, network=network).choose(start("connect-four")).answer == "1"
    assert (
        Player(playouts=20, network=lambda _: ({6: 1}, 0)).choose(start("connect-four")).answer
        == "6"
    )
    with pytest.raises(whyso.WhysoError, match="from -1 to 1"):
        Player(playouts=5, network=lambda _: ({}, 7)).choose(start("connect-four"))


def test_a_move_is_ready_whenever_it_is_stopped():
    position = start("xiangqi")
    assert Player(time_limit=1e-6, threads=2).choose(position).answer in position.moves
    advice = Player(depth=40).choose(
        position, told=lambda found: found.depth == 3 and signal.raise_signal(signal.SIGINT)
    )
    assert (advice.status, advice.answer in position.moves) == ("stopped", True)
    unsolved = Player(time_limit=0.01).solve(start("connect-four"))
    assert (unsolved.answer, unsolved.status) == (None, "stopped")
    assert "The score is from" in unsolved.why().claim


def test_a_book_answers_at_once_by_any_order_of_moves(tmp_path):
    Book.make(start("connect-four"), 4, Player(depth=4)).save(tmp_path / "book")
    player, position = Player(depth=1, book=Book.read(tmp_path / "book")), start("connect-four")
    for reply in "17":
        advice = player.choose(position)
        assert (advice.stats["source"], advice.answer) == (
            "book",
            Player(depth=4).choose(position).answer,
        )
        assert "depth 4" in advice.why().claim
        position = position.play(advice.answer, reply)
    assert "source" not in player.choose(position).stats


def test_another_move_is_searched_in_full_though_the_best_wins_at_once():
    why = Player(depth=7).choose(start("connect-four", "4455")).why_not(1)
    assert len(why.because[0].data["moves"]) >= 5


def test_a_book_and_a_table_of_format_2_still_play():
    """They find a position by its key, so this also holds each game's keys still."""
    for game, text in SAVED.items():
        position = start(game, text)
        book = Book.read(Path(__file__).parents[2] / "saved" / f"format-2-{game}.book")
        assert Player(book=book).choose(position).stats["source"] == "book"
    table = Endgame.read(Path(__file__).parents[2] / "saved" / "format-2-tic-tac-toe.table")
    advice = Player(endgames=[table]).solve(start("tic-tac-toe", "1 2 5"))
    assert (advice.answer, advice.stats["source"]) == (-1, "table")


def test_a_long_win_is_told_to_its_end():
    game = Game(lambda n: [k for k in (1, 2) if k <= n], lambda n, k: n - k)
    line, end, _ = Player().solve(game.start(100)).why().because
    assert len(line.data["moves"]) == 67
    assert "First has won" in end.claim
