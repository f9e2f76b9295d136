"""Minimax and alpha-beta, as one loop over an explicit stack, so that it can pause."""

from typing import Any

from whyso.search.games.engine.board import (
    LOUD,
    MOVE,
    MOVE_BITS,
    NO_MOVE,
    SURE,
    WIN,
    bounds,
    either_way,
    features,
    is_threatened,
    items,
    key,
    legal,
    loud,
    may_skip,
    play,
    sensible,
    undo,
)

MOST_PLIES = 192
TO_THE_END = 255  # As a depth.
ENDLESS = WIN + 1
# What a search does beyond minimax. DEEPENS and GAMBLES make the tree uneven.
PRUNES, ORDERS, REMEMBERS, SCOUTS, DEEPENS, LEARNS, GAMBLES, TRACES = (1 << bit for bit in range(8))
FLAGS, FUEL, PLY, NODES, LEAVES, CUTOFFS, EVENTS, SCORE, CHOICE, MASK, GUESSED, REGISTERS = range(
    12
)
(ALPHA, BETA, DEPTH, BEST, BEST_MOVE, CURRENT, START, NEXT, END, STAGE, FLOOR, CEILING, STILL,
 KILLER, LENGTH, GUESSES, FIELDS) = range(17)  # fmt: skip
SKIPPED, REDUCED, SCOUTED, IN_FULL = range(4)
AT_MOST, AT_LEAST, EXACTLY = 1, 2, 3
EVENT_WORDS = 6  # Its kind, ply, move, score, alpha and beta.
ENTERED, SCORED, CUT_OFF = range(3)
_NONE = -2 * ENDLESS
_MARGIN = 90  # That a quiet move is not expected to gain, for each ply that is left.
_FIRST, _KILLED = 1 << 30, LOUD - 1


@either_way
def begin(registers: Any, frames: Any, depth: int, alpha: int, beta: int) -> None:
    registers[PLY] = frames[START] = 0
    frames[ALPHA], frames[BETA], frames[DEPTH] = alpha, beta, depth


@either_way
def search(
    board: Any,
    registers: Any,
    frames: Any,
    moves: Any,
    table: Any,
    history: Any,
    lines: Any,
    events: Any,
) -> bool:
    """Go on from where `begin` or the last call left off, and say whether the root has its score.

    The first words of `lines` are the expected line.
    """
    r, f, listed, memory, line = (
        items(registers),
        items(frames),
        items(moves),
        items(table),
        items(lines),
    )
    flags, ply, fuel, mask = r[FLAGS], r[PLY], r[FUEL], r[MASK]
    nodes, value = r[NODES], _NONE
    while True:
        at = ply * FIELDS
        if value == _NONE:  # It has just come to this position.
            if fuel <= 0:
                r[PLY], r[FUEL], r[NODES] = ply, 0, nodes
                return False
            fuel, nodes = fuel - 1, nodes + 1
            if flags & TRACES:
                _note(
                    r,
                    events,
                    ENTERED,
                    ply,
                    f[at - FIELDS + CURRENT] if ply else 0,
                    0,
                    f[at + ALPHA],
                    f[at + BETA],
                )
            value = _entered(board, r, f, listed, memory, items(history), ply, flags, mask)
            if value == _NONE and f[at + STAGE] == SKIPPED:
                f[at + CURRENT] = NO_MOVE
                play(board, NO_MOVE)
                ply = _descend(
                    f, ply, f[at + DEPTH] - 4 - f[at + DEPTH] // 5, f[at + BETA] - 1, f[at + BETA]
                )
                continue
        else:  # The position after its current move has that value.
            score, stage, alpha, beta = -value, f[at + STAGE], f[at + ALPHA], f[at + BETA]
            value = _NONE
            if score > alpha and (stage == REDUCED or (stage == SCOUTED and score < beta)):
                f[at + STAGE] = stage + 1
                ply = _descend(
                    f, ply, f[at + DEPTH] - 1, alpha, alpha + 1 if stage == REDUCED else beta
                )
                continue
            undo(board)
            if stage == SKIPPED:
                value = min(score, SURE - 1) if score >= beta else _NONE
            elif score > f[at + BEST]:
                _improved(r, f, line, ply, score, flags)
                if score >= beta and flags & PRUNES:
                    _cut_off(r, f, listed, items(history), events, ply, flags)
        while value == _NONE:
            if f[at + NEXT] == f[at + END]:
                value = _left(board, r, f, memory, ply, flags, mask)
            elif _tried(board, f, listed, ply, flags):
                break
        if value == _NONE:
            ply += 1
            continue
        if flags & TRACES:
            _note(r, events, SCORED, ply, f[at + BEST_MOVE], value, f[at + ALPHA], f[at + BETA])
        if ply == 0:
            r[SCORE], r[PLY], r[FUEL], r[NODES] = value, 0, fuel, nodes
            return True
        ply -= 1


@either_way
def _entered(
    board: Any,
    r: Any,
    f: Any,
    listed: Any,
    memory: Any,
    history: Any,
    ply: int,
    flags: int,
    mask: int,
) -> int:
    """Its value, if that needs no search. If not, its moves are listed."""
    at = ply * FIELDS
    alpha, beta, depth, start = f[at + ALPHA], f[at + BETA], f[at + DEPTH], f[at + START]
    f[at + LENGTH] = f[at + BEST_MOVE] = 0
    f[at + FLOOR], f[at + CEILING], f[at + GUESSES] = alpha, beta, r[GUESSED]
    best, hint, is_narrow = -ENDLESS, NO_MOVE, beta == alpha + 1
    if ply > 0:
        low, high = bounds(board)
        low, high = _from_root(low, ply), _from_root(high, ply)
        if low == high:
            # Where play can be endless, this end depends on the way to it, so it counts as a guess.
            r[LEAVES], r[GUESSED] = r[LEAVES] + 1, r[GUESSED] + (flags & DEEPENS != 0)
            return low
        if flags & REMEMBERS and (high <= alpha or low >= beta):
            return high if high <= alpha else low
    if flags & REMEMBERS:
        own = key(board)
        slot = _slot(own, mask)
        entry = memory[slot + 1]
        if memory[slot] ^ entry == own:  # Which a write that another thread has torn does not pass.
            hint, kind, score = entry & MOVE, entry >> 24 & 3, _from_root(entry >> 26, ply)
            had = entry >> 16 & 255
            fits = kind & AT_LEAST if score >= beta else kind & AT_MOST if score <= alpha else 0
            if fits and ply > 0 and had >= min(depth, TO_THE_END):
                r[GUESSED] += had < TO_THE_END
                return score
    threatened = flags & DEEPENS != 0 and is_threatened(board)
    still, stage = _NONE, IN_FULL
    if threatened and 0 < ply < MOST_PLIES // 2 and depth >= 0:
        f[at + DEPTH] = depth = depth + 1
    if (depth <= 0 and not threatened) or ply == MOST_PLIES - 1:
        best = features(board, listed, start)
        r[LEAVES], r[GUESSED] = r[LEAVES] + 1, r[GUESSED] + 1
        if not flags & DEEPENS or ply == MOST_PLIES - 1 or (best >= beta and flags & PRUNES):
            return best
        f[at + ALPHA], end = (
            max(alpha, best) if flags & PRUNES else alpha,
            loud(board, listed, start),
        )
    else:
        if flags & GAMBLES and is_narrow and ply > 0 and not threatened and abs(beta) < SURE:
            still = features(board, listed, start)
            r[GUESSED] += 1
            if depth <= 4 and still - _MARGIN * depth >= beta:
                return still
            if (
                depth >= 2
                and still >= beta
                and f[at - FIELDS + CURRENT] != NO_MOVE
                and may_skip(board)
            ):
                stage = SKIPPED
        end = sensible(board, listed, start) if ply else legal(board, listed, start)
        if end == start:
            r[LEAVES] += 1
            return ply - WIN
    if flags & LEARNS or hint:
        for place in range(start, end):
            move = listed[place] & MOVE
            if move == hint:
                listed[place] = _FIRST << MOVE_BITS | move
            elif flags & LEARNS and listed[place] < LOUD << MOVE_BITS:
                listed[place] += (
                    _KILLED // 2 if move == f[at + KILLER] else history[2 * move + (ply & 1)]
                ) << MOVE_BITS
    f[at + BEST], f[at + NEXT], f[at + END], f[at + STAGE], f[at + STILL] = (
        best,
        start,
        end,
        stage,
        still,
    )
    return _NONE


@either_way
def _tried(board: Any, f: Any, listed: Any, ply: int, flags: int) -> bool:
    """Play the next move and set up the search below it, unless it is not worth one."""
    at = ply * FIELDS
    place, depth, alpha = f[at + NEXT], f[at + DEPTH], f[at + ALPHA]
    chosen, tried = listed[place], place - f[at + START]
    if flags & ORDERS:
        top = place
        for other in range(place + 1, f[at + END]):
            if listed[other] >> MOVE_BITS > chosen >> MOVE_BITS:
                top, chosen = other, listed[other]
        listed[top], listed[place] = listed[place], chosen
    f[at + NEXT], f[at + CURRENT] = place + 1, chosen & MOVE
    play(board, chosen & MOVE)
    stage, lost = SCOUTED if flags & SCOUTS and tried and depth > 0 else IN_FULL, 0
    if (
        flags & GAMBLES
        and tried
        and depth > 0
        and chosen >> MOVE_BITS < _KILLED // 2
        and f[at + BEST] > -SURE
        and not is_threatened(board)
    ):
        still = f[at + STILL]
        if (
            still != _NONE
            and depth <= 3
            and (still + _MARGIN * depth <= alpha or tried > 6 + 5 * depth)
        ):
            undo(board)
            return False
        if depth >= 3 and tried >= 3:
            stage, lost = (
                REDUCED,
                min(
                    1
                    + (tried >= 8)
                    + (tried >= 16 and depth >= 6)
                    - (still == _NONE and tried >= 8),
                    depth - 2,
                ),
            )
    f[at + STAGE] = stage
    _descend(
        f,
        ply,
        depth - (depth < TO_THE_END) - lost,
        alpha,
        f[at + BETA] if stage == IN_FULL else alpha + 1,
    )
    return True


@either_way
def _descend(f: Any, ply: int, depth: int, alpha: int, beta: int) -> int:
    below = (ply + 1) * FIELDS
    f[below + ALPHA], f[below + BETA], f[below + DEPTH], f[below + START] = (
        -beta,
        -alpha,
        depth,
        f[ply * FIELDS + END],
    )
    return ply + 1


@either_way
def _improved(r: Any, f: Any, line: Any, ply: int, score: int, flags: int) -> None:
    at = ply * FIELDS
    f[at + BEST], f[at + BEST_MOVE] = score, f[at + CURRENT]
    if score > f[at + ALPHA]:
        f[at + ALPHA] = score if flags & PRUNES else f[at + ALPHA]
        if f[at + CEILING] > f[at + FLOOR] + 1:
            own, n = ply * MOST_PLIES, f[at + FIELDS + LENGTH]
            line[own], f[at + LENGTH] = f[at + CURRENT], n + 1
            for step in range(n):
                line[own + 1 + step] = line[own + MOST_PLIES + step]
        if ply == 0:
            r[CHOICE], r[SCORE] = f[CURRENT], score


@either_way
def _cut_off(r: Any, f: Any, listed: Any, history: Any, events: Any, ply: int, flags: int) -> None:
    at = ply * FIELDS
    r[CUTOFFS] += f[at + NEXT] < f[at + END]
    if flags & TRACES:
        for place in range(f[at + NEXT], f[at + END]):
            _note(
                r,
                events,
                CUT_OFF,
                ply,
                listed[place] & MOVE,
                f[at + BEST],
                f[at + FLOOR],
                f[at + BETA],
            )
    if flags & LEARNS and f[at + DEPTH] > 0:
        f[at + KILLER], bonus = f[at + CURRENT], min(f[at + DEPTH], 12) ** 2
        for place in range(f[at + START], f[at + NEXT]):
            own = 2 * (listed[place] & MOVE) + (ply & 1)
            history[own] += (
                ((4096 if place == f[at + NEXT] - 1 else -4096) - history[own]) * bonus // 512
            )
    f[at + NEXT] = f[at + END]


@either_way
def _left(board: Any, r: Any, f: Any, memory: Any, ply: int, flags: int, mask: int) -> int:
    at = ply * FIELDS
    best = f[at + BEST]
    if flags & REMEMBERS:
        own, kind = (
            key(board),
            (best > f[at + FLOOR]) * AT_LEAST | (best < f[at + CEILING]) * AT_MOST,
        )
        depth = (
            TO_THE_END
            if r[GUESSED] == f[at + GUESSES]
            else min(max(f[at + DEPTH], 0), TO_THE_END - 1)
        )
        entry = (
            _from_root(best, -ply) << 26
            | kind << 24
            | depth << 16
            | f[at + BEST_MOVE] * (kind != AT_MOST)
        )
        slot = _slot(own, mask)
        memory[slot], memory[slot + 1] = own ^ entry, entry
    return best


@either_way
def _slot(own: int, mask: int) -> int:
    return ((own ^ own >> 29) * 0x2545F4914F6CDD1D >> 36 & mask) * 2


@either_way
def _from_root(score: int, ply: int) -> int:
    """A win that lies further off is worth less."""
    return score - ply if score >= SURE else score + ply if score <= -SURE else score


@either_way
def _note(
    r: Any, events: Any, kind: int, ply: int, move: int, score: int, alpha: int, beta: int
) -> None:
    at = r[EVENTS] * EVENT_WORDS
    if at < len(events):
        events[at], events[at + 1], events[at + 2] = kind, ply, move
        events[at + 3], events[at + 4], events[at + 5] = score, alpha, beta
        r[EVENTS] += 1
