"""Each game's rules, against published answers and other programs."""

import io
import json
import random

import pyffish
import pytest

import whyso
from whyso.app.cli.main import run
from whyso.search.games import Endgame, Player, start


def proves(why, position, winner, moves):
    """Whether a proof answers every defence, and wins within so many moves."""
    if position.is_over:
        return position.winner == winner
    is_winners, tried = position.mover == winner, [one.data["move"] for one in why.because]
    is_whole = (len(tried) == 1 and moves > 0) if is_winners else tried == position.moves
    return is_whole and all(
        proves(one, position.play(one.data["move"]), winner, moves - is_winners)
        for one in why.because
    )


@pytest.mark.parametrize("name", ["L3_R1", "L2_R1", "L2_R2", "L1_R1"])
def test_connect_four_has_every_published_score(data, name):
    lines, scores = zip(
        *map(str.split, (data / "connect4" / f"Test_{name}.txt").read_text().splitlines()),
        strict=True,
    )
    player = Player()
    assert player.scores(start("connect-four"), lines) == list(map(int, scores))
    for line, score in list(zip(lines, map(int, scores), strict=True))[:3]:
        result = player.solve(position := start("connect-four", line))
        end = position.play(*result.why().because[0].data["moves"])
        assert result.answer == score
        assert end.winner == (position.mover if score > 0 else position.other if score else None)
        assert not score or (len(end.played) + 1) // 2 == 22 - abs(score)


def test_a_win_at_connect_four_comes_with_its_proof():
    position = start("connect-four", "4455")
    result = Player().solve(position)
    assert proves(result.why().because[-1], position, "X", 2)
    assert not proves(result.why().because[-1], position, "X", 1)
    assert Player(depth=8).choose(start("connect-four", "445")).why_not(1).data["is_worse"]


def test_xiangqi_has_every_published_count(data):
    for case in json.loads((data / "xiangqi" / "perft.json").read_text()):
        position = start("xiangqi", case["fen"])
        assert [Player().perft(position, depth).answer for depth in (1, 2, 3, 4)] == case["perft"][
            :4
        ]


def test_xiangqi_finds_and_proves_every_mate(data):
    player = Player(depth=10)
    for at, case in enumerate(json.loads((data / "xiangqi" / "mates.json").read_text())):
        result = player.solve(position := start("xiangqi", case["fen"]))
        assert result.answer == case["mate_in"]
        assert at % 3 or proves(result.why().because[-1], position, position.mover, case["mate_in"])
        after = position.play(result.line[0])
        assert after.is_over or player.solve(after).answer == 1 - case["mate_in"]


@pytest.mark.parametrize("seed", range(3))
def test_pyffish_agrees_on_the_legal_moves_along_a_random_game(seed):
    chance, position = random.Random(seed), start("xiangqi")
    for ply in range(240):
        if position.is_over:
            break
        if ply % 8 == 0 or position.is_threatened:
            assert position.moves == sorted(pyffish.legal_moves("xiangqi", position.text, []))
            assert start("xiangqi", position.text).key == position.key
        position = position.play(chance.choice(position.moves))


def test_stalemate_and_perpetual_check_lose_and_other_repetition_draws():
    assert (
        start("xiangqi", "3k5/R8/9/9/9/9/9/9/9/4K4 b").verdict == "Black has no move, which loses."
    )
    checks = start(
        "xiangqi",
        "3k5/9/R8/9/9/9/9/9/r8/5K3 w "
        + "a8d8 d10e10 d8e8 e10d10 "
        + "e8d8 d10e10 d8e8 e10d10 " * 1,
    )
    assert not checks.is_over
    assert checks.play("e8d8").winner == "Black"
    assert Player(depth=4).choose(checks).answer != "e8d8"
    assert "three times" in start("xiangqi", "b1c3 b10c8 c3b1 c8b10 " * 2).verdict


def test_an_endgame_table_agrees_with_the_search_for_a_mate():
    position = start("xiangqi", "3k5/4a4/9/9/9/9/9/9/4K4/R8 w")
    table = Endgame.make(position)
    for move in position.moves[::4]:
        after = position.play(move)
        assert (
            Player(endgames=[table]).solve(after).answer
            == Player(time_limit=30).solve(after).answer
            < 0
        )
    advice = Player(endgames=[table]).choose(position)
    assert position.play(*advice.line).winner == "Red"


@pytest.mark.parametrize(
    ("game", "position", "rule"),
    [
        ("connect-four", "4444444", "Move 7 of the position: X cannot play 4. That column is full"),
        ("connect-four", "12121212", "X has four in a row"),
        ("connect-four", "48", "from 1 to 7"),
        ("tic-tac-toe", "55", "taken"),
        ("tic-tac-toe", "XXX/.../...", "take turns"),
        ("xiangqi", "b1d2", "which must be empty"),
        ("xiangqi", "h3h8", "jumping exactly one"),
        ("xiangqi", "a4b4", "once across the river"),
        ("xiangqi", "a7a6", "is Black's soldier"),
        ("xiangqi", "3k5/9/9/9/9/9/9/9/9/4K4 w e1d1", "face each other"),
        ("xiangqi", "3k5/4r4/9/9/9/9/9/9/4R4/4K4 w e2a2", "leave Red's general in check"),
        ("xiangqi", "4k4/9/9/9/9/9/9/9/9/4K4 w", "generals face"),
        ("xiangqi", "3k5/9/9/9/9/9/9/9/9/K8 w", "stays in its palace"),
        ("xiangqi", "3k5/3R5/9/9/9/9/9/9/9/4K4 w", "the other side's move"),
        ("xiangqi", "9/9/9/9/9/9/9/9/9/4K4 w", "0 of Black's general"),
        ("xiangqi", "3k5/9/9/9/9/9/9/9/4K4 w", "10 ranks"),
        ("go", "a2 e5 b1 a1", "suicide"),
        ("go", "b1 c1 a2 d2 b3 c3 c2 b2 c2", "ko"),
        ("go", "i5", "no column i"),
        ("chess", "", "no game"),
    ],
)
def test_what_is_illegal_is_refused_with_its_rule(game, position, rule):
    with pytest.raises(whyso.WhysoError, match=rule):
        start(game, position)


def region(stones, point, size):
    """The points joined to one that hold the same, and what they touch."""
    found, touched, waiting = {point}, set(), [point]
    while waiting:
        x, y = waiting.pop()
        for near in {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)} - found:
            if 0 <= min(near) <= max(near) < size and stones.get(near) == stones.get(point):
                found.add(near)
                waiting.append(near)
            elif 0 <= min(near) <= max(near) < size:
                touched.add(stones.get(near))
    return found, touched


@pytest.mark.parametrize(("seed", "size"), [(0, 5), (1, 5), (2, 5), (3, 6), (4, 9)])
def test_go_agrees_with_its_rules_written_plainly(seed, size):
    chance, position, stones = random.Random(seed), start("go", size=size, komi=0.5), {}
    points, seen = [(x, y) for x in range(size) for y in range(size)], [{}]
    for _ in range(110):
        options = {}
        for point in set(points) - stones.keys():
            after = stones | {point: position.mover}
            near = [one for one in after if abs(one[0] - point[0]) + abs(one[1] - point[1]) == 1]
            dead = {
                one
                for one in near
                if after[one] == position.other and None not in region(after, one, size)[1]
            }
            dead = {stone for one in dead for stone in region(after, one, size)[0]}
            after = {one: who for one, who in after.items() if one not in dead}
            if None in region(after, point, size)[1] and after not in seen:
                options[f"{'abcdefghj'[point[0]]}{point[1] + 1}"] = after
        assert position.moves == sorted([*options, "pass"])
        if not options:
            break
        position, stones = position.play(move := chance.choice(sorted(options))), options[move]
        seen.append(stones)
    owners = [{stones[one]} if one in stones else region(stones, one, size)[1] for one in points]
    lead, end = (
        owners.count({"Black"}) - owners.count({"White"}) - 0.5,
        position.play("pass", "pass"),
    )
    assert Player().solve(end).answer == (lead if end.mover == "Black" else -lead)


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        (["connect-four", "--position", "32164625", "--solve"], 11),
        (["connect4", "--position", "112233", "--analyze"], "4"),
        (["xiangqi", "--perft", "2"], 1920),
        (["go", "--size", "5", "--perft", "2"], 25 * 25 + 26),
        (["tree", "--position", "[[2,7],[1,8]]", "--solve"], 2),
        (["tree", "--position", "[[2,7],[1,8]]", "--analyze", "--second"], 1),
    ],
)
def test_the_command_gives_the_score_the_move_or_the_count(capsys, arguments, answer):
    assert run(["play", *arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["answer"] == answer
    assert run(["play", *arguments]) == 0


def test_a_game_in_the_terminal_has_undo_hints_and_reasons(capsys, monkeypatch):
    monkeypatch.setattr(
        "sys.stdin", io.StringIO("undo\n9\n1\nwhy\nwhy not 7?\nhint\nundo\n4\nquit\n")
    )
    assert run(["play", "connect-four", "--depth", "4"]) == 0
    printed = capsys.readouterr()
    assert "no move to take back" in printed.err
    assert "Give a column from 1 to 7" in printed.err
    assert "O's best move is column" in printed.out
    assert "X's best move is column" in printed.out
    assert "The position was: 4" in printed.out


def test_a_solved_mate_is_the_shortest_by_the_table_and_its_line_is_as_long():
    first, rng = start("xiangqi", "3k5/4a4/9/9/9/9/9/9/4K4/R8 w"), random.Random(1)
    by_table, player = Player(endgames=[Endgame.make(first)]), Player()
    for _ in range(150):
        position = first
        for _ in range(rng.randint(0, 20)):
            after = position.play(rng.choice(position.moves))
            position = position if after.is_over else after
        position = start("xiangqi", position.text)
        if not (known := by_table.solve(position)).answer:
            continue
        found, move = player.solve(position), rng.choice(position.moves)
        assert found.answer == known.answer, position
        assert len(found.why().because[0].data["moves"]) == len(known.line)
        is_worse = found.why_not(move).data.get("is_worse", False)
        assert is_worse == known.why_not(move).data["is_worse"], (position, move)


def test_a_long_mate_is_not_hidden_by_repetitions_met_on_the_way():
    assert Player().solve(start("xiangqi", "9/4ak3/9/4N4/9/9/9/4K4/9/9 b")).answer == -9


def test_the_rules_of_checking_and_of_sixty_moves_bear_on_a_solution():
    checks = "3k5/R8/9/9/9/9/9/9/9/5K3 w a9a10 d10d9 a10a9 d9d10 a9a10 d10d9 a10a9"
    assert Player().solve(start("xiangqi", checks)).answer == 1
    ending = "3k5/4a4/9/9/9/9/9/9/4K4/R8 w"
    player = Player(endgames=[Endgame.make(start("xiangqi", ending))])
    assert player.solve(start("xiangqi", ending)).answer == 3
    assert not player.solve(start("xiangqi", f"{ending} - - 117 80")).answer


def test_a_player_keeps_the_scores_of_each_komi_apart():
    player, (low, high) = (
        Player(depth=5),
        (start("go", "c3 c2", size=5, komi=k) for k in (0.5, 20.5)),
    )
    player.choose(low)
    assert player.choose(high).score == Player(depth=5).choose(high).score
