import queue
import re
import threading

import pyffish
import pytest

from whyso.core.errors import OptionError
from whyso.search.games import Player, start
from whyso.search.games.uci import allowed_seconds, converse

START = pyffish.start_fen("xiangqi")
MATE_IN_ONE = "3k5/9/9/9/9/9/9/9/R8/4K4 w - - 0 1"
MATED = "3k5/9/9/9/9/9/9/9/3R5/4K4 b - - 1 1"
SHUFFLE = "b1c3 b10c8 c3b1 c8b10 "


def said(*commands):
    out = []
    converse(start("xiangqi"), Player(memory=1), commands, out.append)
    return "".join(out).splitlines()


def legal(moves="", fen=START):
    return pyffish.legal_moves("xiangqi", fen, moves.split())


def best(lines):
    (move,) = [line.split()[1] for line in lines if line.startswith("bestmove")]
    return move


def from_zero(moves):
    return re.sub(r"\d+", lambda rank: str(int(rank[0]) - 1), moves)


def test_it_introduces_itself_and_passes_over_unknown_words():
    lines = said("\ufeffuci\r\n", "", "xyzzy", "stop", "joho \t isready", "quit", "isready")
    assert lines[0].startswith("id name whyso")
    assert {"Hash", "Threads", "UCI_Variant"} < {line.split()[2] for line in lines[2:-2]}
    assert lines[-2:] == ["uciok", "readyok"]


def test_each_depth_is_told_with_a_legal_line():
    lines = said("position startpos moves h3e3", "go depth 4")
    form = r"info depth (\d) score cp -?\d+ nodes \d+ nps \d+ time \d+ pv (.+)"
    found = [re.fullmatch(form, line) for line in lines[:-1]]
    assert [one[1] for one in found] == list("1234")
    line = ["h3e3", *found[-1][2].split()]
    assert all(move in legal(" ".join(line[:at])) for at, move in enumerate(line))
    assert best(lines) == line[1]


@pytest.mark.parametrize(
    "limit", ["movetime 5", "movetime 0", "wtime 200 btime 0", "wtime -3", "nodes 500", "depth 0"]
)
def test_every_limit_ends_in_a_move(limit):
    options = "setoption name HASH value 2", "setoption name Threads value 2", "ucinewgame"
    lines = said(*options, f"go {limit}")
    assert best(lines) in legal()
    assert not any("string" in line for line in lines)


def test_a_move_never_takes_the_whole_clock():
    assert allowed_seconds({"wtime": 60_000, "btime": 600}, 0) == pytest.approx(2, rel=0.01)
    assert allowed_seconds({"wtime": 60_000, "btime": 600, "binc": 9_000}, 1) < 0.5
    assert 0.5 < allowed_seconds({"wtime": 1_000, "movestogo": 1}, 0) < 0.9
    assert allowed_seconds({"depth": 3}, 0) is None


def test_mates_are_counted_in_moves():
    lines = said(f"position fen {MATE_IN_ONE}", "go mate 1")
    assert " score mate 1 " in lines[-2]
    assert not legal(best(lines), MATE_IN_ONE)
    losing = "3k5/9/9/p8/9/9/9/9/1R7/4K4 b - - 0 1"
    assert " score mate -1 " in said(f"position fen {losing}", "go depth 5")[-2]
    assert said(f"position fen {MATED}", "go") == ["info depth 0 score mate 0", "bestmove (none)"]


@pytest.mark.parametrize("fen", [START, MATE_IN_ONE])
def test_an_infinite_search_answers_isready_and_waits_for_stop(fen):
    commands, out = queue.Queue(), queue.Queue()
    arguments = start("xiangqi", fen), Player(memory=1), iter(commands.get, None), out.put
    thread = threading.Thread(target=converse, args=arguments, daemon=True)
    thread.start()

    def until(command, word):
        commands.put(command)
        lines = [out.get(timeout=120)]
        while not lines[-1].startswith(word):
            lines.append(out.get(timeout=120))
        return lines

    try:
        assert "bestmove" not in "".join(until("go infinite", "info") + until("isready", "readyok"))
        assert best(until("stop", "bestmove")) in legal(fen=fen)
    finally:
        commands.put("quit")
        thread.join()


def test_the_end_of_input_stops_an_infinite_search():
    assert best(said("go infinite")) in legal()


def test_ranks_from_zero_are_noticed_and_kept_or_can_be_set():
    lines = said("position startpos moves h2e2 h9g7", "go depth 2")
    ours = said("position startpos moves h3e3 h10g8", "go depth 2")
    assert best(lines) == from_zero(best(ours))
    assert lines[-2].split(" pv ")[1] == from_zero(ours[-2].split(" pv ")[1])
    mate = f"position fen {MATE_IN_ONE}", "go depth 3"
    for before in ("position startpos moves c3c4", "setoption name Ranks value 0-9"):
        assert best(said(before, *mate)) == from_zero(best(said(*mate)))
    fixed = said("setoption name Ranks value 1-10", "position startpos moves h2e2", "go depth 1")
    assert best(fixed) == "(none)"


@pytest.mark.parametrize("moves", [SHUFFLE * 2, SHUFFLE * 40 + "h3e3"])
def test_it_plays_on_past_a_repetition(moves):
    assert best(said(f"position startpos moves {moves}", "go depth 2")) in legal(moves)


def test_it_plays_on_past_sixty_moves():
    lines = said(f"position fen {MATE_IN_ONE.replace('0 1', '130 99')}", "go depth 3")
    assert not legal(best(lines), MATE_IN_ONE)


def test_a_game_can_grow_and_be_taken_back():
    games = ["h3e3", "h3e3 h10g8 e3e7", "h3e3 h10g8", "b3e3", ""]
    lines = said(
        *(one for game in games for one in (f"position startpos moves {game}", "go perft 1"))
    )
    counts = [int(line.split()[-1]) for line in lines if line.startswith("Nodes")]
    assert counts == [len(legal(game)) for game in games]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("position startpos moves h3e3 a10a5", "Move 2 (a10a5): Black cannot"),
        ("position startpos moves h2e2 a9a4", "Move 2 (a9a4), with ranks counted from 1"),
        (f"position fen {MATED} moves d10e10", "checkmated"),
        ("position fen 9/9 w", "10 ranks"),
        ("position fen", "Write position"),
        ("position startpos h3e3", "Write position"),
        ("setoption name UCI_Variant value chess", "only xiangqi"),
    ],
)
def test_a_bad_position_gets_its_cause_and_no_stale_move(command, cause):
    lines = said("position startpos", command, "go depth 1")
    assert lines[0].startswith("info string")
    assert cause in lines[0]
    assert best(lines) == "(none)"


@pytest.mark.parametrize("option", ["Hash value lots", "Threads value 0", "Ranks", "Style value x"])
def test_a_bad_option_is_reported_and_changes_nothing(option):
    lines = said(f"setoption name {option}", "go depth 1")
    assert lines[0].startswith("info string")
    assert best(lines) in legal()


def test_other_games_and_playouts_are_refused():
    with pytest.raises(OptionError, match="for Xiangqi"):
        converse(start("tic-tac-toe"), Player(), [], print)
    with pytest.raises(OptionError, match="playouts"):
        converse(start("xiangqi"), Player(playouts=5), [], print)
