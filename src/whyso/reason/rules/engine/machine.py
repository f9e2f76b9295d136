"""Run plans: nested loops over relations, whose whole state is in the heap so that they can pause.

A plan's first step reads a *source* from where it last stopped. A job runs its plans in turn until
none has anything left to read, which is semi-naive evaluation.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import pointer, prefetch
from whyso.reason.rules.engine.arithmetic import (
    BLANK,
    NUMBERS,
    OVERFLOW,
    SMALL,
    added,
    coded,
    computed,
    fraction,
    is_blank,
    order,
)
from whyso.reason.rules.engine.heap import (
    ARITY,
    BUFFER,
    BUFFER_WORDS,
    CAPACITY,
    CHAIN,
    CHANGE,
    CLOCK,
    COUNT,
    CULPRIT,
    FACTS,
    FILED,
    FUEL,
    GONE,
    KEY,
    MOST_FACTS,
    N_KEYS,
    PRIMARY,
    UNDEFINED,
    VISIBLE,
    append,
    catch_up,
    find,
    hash_of,
    home_slot,
    insert,
    make_room,
    ready,
    record_of,
    wide,
    withdraw,
)

# A step's words. ARGUMENTS are registers: a lookup's key, then (column, register, tests) triples.
KIND, NEXT, BACK, CURSOR, RELATION, INDEX, VIEW, LIMIT, N_COLUMNS, ARGUMENTS = range(10)
SOURCE, SCAN, LOOKUP, ABSENT, EMIT, COMPARE, COMPUTE, INTERVAL, TOTAL = range(9)
# Which records a step sees: those that hold; also those that this change withdrew; or those
# with a stamp below the register LIMIT's. Other steps keep their operator in VIEW.
ALIVE, LATELY, EARLIER = range(3)
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "blank", "filled")
EQUAL, UNEQUAL, BELOW, AT_MOST, ABOVE, AT_LEAST, IS_BLANK, IS_FILLED = range(len(COMPARISONS))
FUNCTIONS = ("count", "sum", "min", "max")
COUNTED, SUM, LEAST, GREATEST = range(len(FUNCTIONS))
# A plan's words, and what it does with each match.
FIRST, AT, IS_FRESH, HEAD, MODE, PLAN_WORDS = range(6)
INSERT, LIST, WITHDRAW, CLEAR = range(4)
N_PLANS, PLACE, WAS_BUSY, PLANS = range(4)  # A job's.
FINISHED, PAUSED, NEEDS_HEAP, NEEDS_NUMBERS, TOO_MANY, TOO_LARGE = range(6)
_NONE = -7  # The least of nothing. No value has this code.


@kernel
def run(
    heap: np.ndarray, numbers: np.ndarray, letters: np.ndarray, ends: np.ndarray, jobs: np.ndarray
) -> int:
    """Do `jobs` from the place that its first item holds, until they end or the fuel does."""
    h, n = pointer(heap), pointer(numbers)
    while jobs[0] < len(jobs):
        job = wide(jobs[jobs[0]])
        if h[job + PLACE] == h[job + N_PLANS]:  # Between two rounds.
            h[CLOCK] += 1
            for place in range(h[job + N_PLANS]):
                head = h[h[job + PLANS + place] + HEAD]
                h[head + VISIBLE] = h[head + COUNT]
            if h[job + WAS_BUSY] == 0:
                h[job + WAS_BUSY], jobs[0] = 1, jobs[0] + 1
                continue
            h[job + PLACE] = h[job + WAS_BUSY] = 0
            if h[job + N_PLANS] == 0:
                continue
        plan = wide(h[job + PLANS + h[job + PLACE]])
        first = h[plan + FIRST]
        if h[plan + AT] == first and h[first + CURSOR] >= h[h[first + RELATION] + VISIBLE]:
            h[job + PLACE] += 1
            continue
        h[job + WAS_BUSY], h[CULPRIT] = 1, plan
        head = wide(h[plan + HEAD])
        room = min(BUFFER_WORDS // (h[head + ARITY] + 2), 16 + h[head + COUNT])
        if not _prepared(heap, plan, room):
            return NEEDS_HEAP
        if not ready(numbers, wide(NUMBERS), 1):
            return NEEDS_NUMBERS
        found = _join(h, n, letters, ends, plan, room)
        if found < 0:
            return TOO_LARGE
        _deliver(heap, plan, found)
        h[FUEL] -= 20
        if h[FACTS] > h[MOST_FACTS]:
            return TOO_MANY
        if h[FUEL] <= 0:
            return PAUSED
    return FINISHED


@subkernel
def _prepared(heap: np.ndarray, plan: int, room: int) -> bool:
    h = pointer(heap)
    head, step = wide(h[plan + HEAD]), h[plan + FIRST]
    if not ready(heap, head, room * (h[plan + MODE] <= LIST)):
        return False
    if h[plan + MODE] == WITHDRAW and not make_room(h, wide(h[head + GONE]), room):
        return False
    while step:
        if h[step + INDEX] and not catch_up(heap, wide(h[step + INDEX])):
            return False
        step = h[step + NEXT]
    return True


@subkernel
def _deliver(heap: np.ndarray, plan: int, found: int) -> None:
    """In lots, so that the table's slots are fetched while the next hash is worked out."""
    h = pointer(heap)
    head, mode = wide(h[plan + HEAD]), h[plan + MODE]
    arity, before, index = wide(h[head + ARITY]), h[head + COUNT], h[head + PRIMARY]
    stop, stamp = BUFFER + found * (arity + 2), h[CLOCK]
    if mode == INSERT:
        for key in range(BUFFER, stop, arity + 2):
            code = hash_of(h, key, arity)
            h[key + arity], h[key + arity + 1] = code, code >> 32
            prefetch(heap, home_slot(h, index, code))
        for key in range(BUFFER, stop, arity + 2):
            code = wide(h[key + arity + 1]) << 32 | np.uint32(h[key + arity])
            insert(h, head, key, code, stamp)
    else:
        for key in range(BUFFER, stop, arity + 2):
            if mode == LIST:
                h[head + VISIBLE] = append(h, head, key, 1) + 1
            else:
                withdraw(h, head, key)
    h[FACTS] += h[head + COUNT] - before


@subkernel
def _join(h: Any, n: Any, letters: np.ndarray, ends: np.ndarray, plan: int, room: int) -> int:
    """Put up to `room` matches in the buffer, and count them. -1 is an overflow."""
    step, is_fresh, first = (
        wide(h[plan + AT]),
        h[plan + IS_FRESH] != 0,
        wide(h[plan + FIRST]),
    )
    found, out, fuel = 0, BUFFER, h[FUEL]
    while fuel > 0 and found < room:
        kind, passes = h[step + KIND], True
        fuel -= 1
        if kind <= ABSENT:
            passes, cost = _next_record(h, step, kind, is_fresh)
            fuel -= cost
            if kind == ABSENT:
                passes = not passes
            elif kind == SOURCE and not passes:
                break
        elif kind == EMIT:
            arity, passes = h[step + N_COLUMNS], False
            if h[plan + MODE] == CLEAR:
                source = wide(h[first + RELATION])
                h[record_of(h, source, h[first + CURSOR] - 1) + h[source + ARITY]] = 0
            else:
                for place in range(arity):
                    h[out + place] = h[h[step + ARGUMENTS + place]]
                found, out = found + 1, out + arity + 2
        elif kind == COMPARE:
            passes = _compares(h, n, letters, ends, step)
        elif n[NUMBERS + COUNT] == n[NUMBERS + CAPACITY]:
            break
        else:
            left, right = h[h[step + ARGUMENTS]], h[h[step + ARGUMENTS + 1]]
            if kind == COMPUTE:
                value = computed(n, letters, ends, h[step + VIEW], left, right)
                h[UNDEFINED] |= value == BLANK and not (is_blank(left) or is_blank(right))
            elif kind == TOTAL:
                value = _total(h, n, letters, ends, step)
            else:
                value = left if is_fresh else h[h[step + LIMIT]] + 2
                value = (
                    value
                    if (left | right) & 1 == 0 and value <= right and value < 2 * SMALL
                    else _NONE
                )
            if value == OVERFLOW:
                return -1
            h[h[step + LIMIT]], passes = value, value != _NONE
        step, is_fresh = wide(h[step + (NEXT if passes else BACK)]), passes
    h[plan + AT], h[plan + IS_FRESH], h[FUEL] = step, is_fresh, fuel
    return found


@subkernel
def _first_with_key(h: Any, step: int) -> int:
    index = wide(h[step + INDEX])
    for place in range(h[index + N_KEYS]):
        h[KEY + place] = h[h[step + ARGUMENTS + place]]
    return find(h, index, KEY)


@subkernel
def _next_record(h: Any, step: int, kind: int, is_fresh: bool) -> tuple[bool, int]:
    """Move to the next record that fits, and bind its columns. Also counts those passed over."""
    relation, index, view = wide(h[step + RELATION]), h[step + INDEX], h[step + VIEW]
    cursor, visible, columns, chain = (
        wide(h[step + CURSOR]),
        h[relation + VISIBLE],
        step + ARGUMENTS,
        0,
    )
    if index:
        columns, chain = columns + h[index + N_KEYS], h[index + CHAIN]
        cursor = _first_with_key(h, step) if is_fresh else cursor
    elif is_fresh and kind != SOURCE:
        cursor = 0
    fits, cost = False, -1
    while not fits and cursor >= 0 and (index or cursor < visible):
        number, cost = cursor, cost + 1
        cursor = cursor + 1 if not index else h[chain + number] if chain else -1
        record = record_of(h, relation, number)
        stamp = h[record + h[relation + ARITY]]
        fits = stamp > 0
        if view == EARLIER:
            fits = 0 < stamp < h[h[step + LIMIT]]
        elif view == LATELY:
            fits = fits or stamp == -h[CHANGE]
        fits &= number < visible
        for at in range(columns, columns + 3 * h[step + N_COLUMNS], 3):
            if h[at + 2]:
                fits &= h[h[at + 1]] == h[record + h[at]]
            else:
                h[h[at + 1]] = h[record + h[at]]
    h[step + CURSOR] = cursor
    return fits, max(cost, 0)


@subkernel
def _compares(h: Any, n: Any, letters: np.ndarray, ends: np.ndarray, step: int) -> bool:
    """A blank is in no order, and equals only itself. LIMIT says that it gets the benefit."""
    test, left, right = h[step + VIEW], h[h[step + ARGUMENTS]], h[h[step + ARGUMENTS + 1]]
    if test >= IS_BLANK:
        return is_blank(left) == (test == IS_BLANK)
    if is_blank(left) or is_blank(right):
        return h[step + LIMIT] != 0 or (test == EQUAL and left == right != BLANK)
    if test <= UNEQUAL:
        return (left == right) == (test == EQUAL)
    if (left & 3 == 3) != (right & 3 == 3) and n[n[FILED] + COUNT]:
        n[KEY] = left if left & 3 == 3 else right
        if find(n, wide(n[n[FILED] + PRIMARY]), KEY) >= 0:
            h[UNDEFINED] = 1
            return h[step + LIMIT] != 0
    lead = order(n, letters, ends, left, right)
    if lead == 0:
        return test in (AT_MOST, AT_LEAST)
    return (lead < 0) == (test <= AT_MOST)


@subkernel
def _total(h: Any, n: Any, letters: np.ndarray, ends: np.ndarray, step: int) -> int:
    """Blanks are passed over. The group's newest record remembers the answer for this change."""
    relation, index, function = wide(h[step + RELATION]), h[step + INDEX], h[step + VIEW]
    number, arity = _first_with_key(h, step), h[relation + ARITY]
    if number < 0:
        return 0 if function <= SUM else _NONE
    memory = record_of(h, relation, number) + arity + 1
    if h[memory] != h[CHANGE]:
        top, bottom, best = 0, 1, _NONE
        while number >= 0:
            record = record_of(h, relation, number)
            value, number = h[record + h[index + N_KEYS]], h[h[index + CHAIN] + number]
            if h[record + arity] <= 0:
                continue
            if function == COUNTED:
                top += not is_blank(value)
            elif function == SUM and value & 3 != 3:
                part, parts = fraction(n, value)
                top, bottom = added(top, bottom, part, parts)
                if bottom == 0:
                    return OVERFLOW
            elif function > SUM and not is_blank(value):
                is_first = best == _NONE
                if is_first or (order(n, letters, ends, value, best) < 0) == (function == LEAST):
                    best = value
        h[memory], h[memory + 1] = h[CHANGE], coded(n, top, bottom) if function <= SUM else best
    return int(h[memory + 1])
