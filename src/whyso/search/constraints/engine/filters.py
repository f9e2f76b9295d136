"""What each kind of constraint rules out. Once its variables are fixed, a filter is a check."""

from whyso.core.kernel import subkernel
from whyso.core.machine import count_bits, lowest_bit
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.engine.domains import (
    at_least,
    holds,
    narrow,
    remove,
    store,
)
from whyso.search.constraints.engine.memory import Memory


@subkernel
def filter_sum(m: Memory, c: int) -> None:
    """AT_MOST, EQUAL and UNEQUAL, by the least and the most that the sum can be."""
    kind, guard, bound = m[c + at.KIND], m[c + at.GUARD], m[c + at.BOUND]
    if guard and not holds(m, guard, m[c + at.GUARD_VALUE]):
        return
    least = most = unfixed = last = 0
    for term in range(m[c + at.TERMS], m[c + at.TERMS_END], at.TERM):
        factor = m[term + at.FACTOR]
        one, other = factor * m[m[term] + at.LOW], factor * m[m[term] + at.HIGH]
        least += one if factor > 0 else other
        most += other if factor > 0 else one
        if one != other:
            unfixed += 1
            last = term
    reachable, v, value = (least <= bound) & (bound <= most), guard, bound
    if (kind != at.AT_MOST) & (unfixed == 1) & reachable:
        v, factor = m[last], m[last + at.FACTOR]
        value = m[v + (at.LOW if factor > 0 else at.HIGH)] + (bound - least) // factor
        reachable = (bound - least) % factor == 0 and holds(m, v, value)
    broken = least > bound if kind == at.AT_MOST else not reachable
    if kind == at.UNEQUAL:
        broken = reachable & (unfixed == 0)
    if broken:
        if guard == 0:
            m[at.FAILED] = 1
            return
        v, value = guard, m[c + at.GUARD_VALUE]
    elif guard and m[guard + at.SIZE] > 1:
        return
    if broken | ((kind == at.UNEQUAL) & (unfixed == 1) & reachable):
        remove(m, v, value)
    elif kind != at.UNEQUAL:
        up, down = bound - least, most - (bound if kind == at.EQUAL else least)
        for term in range(m[c + at.TERMS], m[c + at.TERMS_END], at.TERM):
            v, factor = m[term], m[term + at.FACTOR]
            low, high, step = m[v + at.LOW], m[v + at.HIGH], abs(factor)
            if (step * (high - low) > up) | (step * (high - low) > down):
                rise, fall = (up, down) if factor > 0 else (down, up)
                narrow(m, v, high - fall // step, low + rise // step)


@subkernel
def _as_word(m: Memory, c: int, term: int) -> int:
    v = m[term]
    base = m[v + at.BASE]
    word = m[m[v + at.WORDS]] & (-1 << (m[v + at.LOW] - base)) & ~(-2 << (m[v + at.HIGH] - base))
    return word << (base + m[term + at.FACTOR] - m[c + at.BOUND])


@subkernel
def place_needed_values(m: Memory, c: int) -> None:
    """DIFFERENT within one word: where every value is needed, one that has one place goes there."""
    first, end = m[c + at.TERMS], m[c + at.TERMS_END]
    once = twice = 0
    for term in range(first, end, at.TERM):
        word = _as_word(m, c, term)
        twice |= once & word
        once |= word
    if count_bits(once) * at.TERM == end - first:
        for term in range(first, end, at.TERM):
            only = _as_word(m, c, term) & ~twice
            if only:
                value = m[c + at.BOUND] + lowest_bit(only) - m[term + at.FACTOR]
                narrow(m, m[term], value, value)


@subkernel
def match_values(m: Memory, c: int) -> None:
    """DIFFERENT fails unless each term can have a value of its own.

    The matching is kept between calls and only mended. Terms and values count from 1 in it.
    """
    terms, floor = m[c + at.TERMS] - at.TERM, m[c + at.BOUND] - 1
    n = (m[c + at.TERMS_END] - m[c + at.TERMS]) // at.TERM
    owner = m[c + at.DATA] - 1
    matched = owner + m[c + at.EXTENT]
    parent, seen, queue = matched + n, matched + 2 * n, m[at.SCRATCH]
    for one in range(1, n + 1):
        term, slot = terms + at.TERM * one, m[matched + one]
        if slot and not holds(m, m[term], slot + floor - m[term + at.FACTOR]):
            m[owner + slot] = 0
            m[matched + one] = 0
    for root in range(1, n + 1):
        if m[matched + root]:
            continue
        m[at.TICKS] += 1
        visit, head, tail, free, one = m[at.TICKS], queue, queue + 1, 0, root
        m[queue] = root
        while (head < tail) & (free == 0):
            one = m[head]
            head += 1
            v, shift = m[terms + at.TERM * one], m[terms + at.TERM * one + at.FACTOR] - floor
            value = m[v + at.LOW]
            while (value <= m[v + at.HIGH]) & (free == 0):
                rival = m[owner + value + shift]
                if rival == 0:
                    free = value + shift
                elif m[seen + rival] != visit:
                    m[seen + rival] = visit
                    m[parent + rival] = one
                    m[tail] = rival
                    tail += 1
                m[at.TICKS] += 1
                value = at_least(m, v, value + 1)
        if free == 0:
            m[at.FAILED] = 1
            return
        while free:  # Each term on the path hands its value to the one before it.
            given_up = m[matched + one]
            m[matched + one] = free
            m[owner + free] = one
            free, one = given_up, m[parent + one]


@subkernel
def filter_table(m: Memory, c: int) -> None:
    """ALLOWED and FORBIDDEN. Rows that have become impossible move behind the live ones."""
    terms, rows, live = m[c + at.TERMS], m[c + at.DATA], m[c + at.LIVE]
    width = (m[c + at.TERMS_END] - terms) // at.TERM
    m[at.TICKS] += live * width
    for row in range(rows + (live - 1) * width, rows - 1, -width):
        column = 0
        while column < width and holds(m, m[terms + at.TERM * column], m[row + column]):
            column += 1
        if column < width:
            live -= 1
            for cell in range(row, row + width):
                last = cell - row + rows + live * width
                m[cell], m[last] = m[last], m[cell]
    store(m, c + at.LIVE, live)
    is_allowed = m[c + at.KIND] == at.ALLOWED
    if live == 0:
        m[at.FAILED] = is_allowed
        return
    unfixed = 0
    for column in range(width):
        unfixed += m[m[terms + at.TERM * column] + at.SIZE] > 1
    if not is_allowed and unfixed != 1:
        m[at.FAILED] = unfixed == 0
        return
    marks = m[at.SCRATCH]
    for column in range(width):
        v = m[terms + at.TERM * column]
        if m[v + at.SIZE] == 1:
            continue
        base, words = m[v + at.BASE], m[v + at.WORDS]
        low, high = m[v + at.HIGH], m[v + at.LOW]
        if words == 0:
            # A forbidden value in the middle of a wide domain is met once the variable is fixed.
            if is_allowed:
                for cell in range(rows + column, rows + live * width, width):
                    low = m[cell] if m[cell] < low else low
                    high = m[cell] if m[cell] > high else high
                narrow(m, v, low, high)
            continue
        first, end = (high - base) >> 6, ((low - base) >> 6) + 1
        for word in range(first, end):
            m[marks + word] = 0
        for cell in range(rows + column, rows + live * width, width):
            m[marks + ((m[cell] - base) >> 6)] |= 1 << ((m[cell] - base) & 63)
        for word in range(first, end):
            dead = m[words + 2 * word] & (~m[marks + word] if is_allowed else m[marks + word])
            while dead:
                value = base + 64 * word + lowest_bit(dead)
                if holds(m, v, value):
                    remove(m, v, value)
                dead &= dead - 1


@subkernel
def check_load(m: Memory, c: int) -> None:
    """BUSY fails if the tasks that must lie within some stretch of time are longer than it."""
    first, end = m[c + at.TERMS], m[c + at.TERMS_END]
    m[at.TICKS] += (end - first) * (end - first) // 8
    for term in range(first, end, at.TERM):  # By latest end. They were nearly in order.
        v, length, place = m[term], m[term + at.FACTOR], term
        while place > first and m[m[place - 2] + at.HIGH] + m[place - 1] > m[v + at.HIGH] + length:
            m[place], m[place + 1] = m[place - 2], m[place - 1]
            place -= at.TERM
        m[place], m[place + 1] = v, length
    for opener in range(first, end, at.TERM):
        start = finish = m[m[opener] + at.LOW]
        for term in range(first, end, at.TERM):
            if m[m[term] + at.LOW] >= start:
                finish += m[term + at.FACTOR]
                if finish > m[m[term] + at.HIGH] + m[term + at.FACTOR]:
                    m[at.FAILED] = 1
                    return
