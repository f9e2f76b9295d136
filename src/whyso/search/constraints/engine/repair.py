"""Min-conflicts: give every variable a value, then move each to where it breaks the least.

A variable's value is its LIKED. The queue holds a variable of every broken constraint, so an
empty queue is a solution. A constraint weighs more each time that no move can mend it.
"""

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import pointer
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.engine.domains import at_least, draw, holds, pop, push
from whyso.search.constraints.engine.memory import Memory

_WORST_EXCESS = 2**24
_NOISE = 50  # One move in so many of those that cannot improve is made at random.


@subkernel
def _tally(m: Memory, v: int, link: int, costs: int, first: int, last: int) -> None:
    """Add to `costs + value` what the link's constraint costs if the variable takes `value`."""
    c = m[link]
    kind, weight = m[c + at.KIND], m[c + at.WEIGHT] * m[c + at.ACTIVE]
    terms, end = m[c + at.TERMS], m[c + at.TERMS_END]
    m[at.TICKS] += end - terms
    if kind == at.DIFFERENT:
        for term in range(terms, end, at.TERM):
            value = m[m[term] + at.LIKED] + m[term + at.FACTOR] - m[link + at.SHIFT]
            if (m[term] != v) & (first <= value) & (value <= last):
                m[costs + value] += weight
    elif kind <= at.UNEQUAL:
        rest, guard = -m[c + at.BOUND], m[c + at.GUARD]
        for term in range(terms, end, at.TERM):
            rest += m[term + at.FACTOR] * m[m[term] + at.LIKED] * (m[term] != v)
        for value in range(first, last + 1):
            excess = rest + m[link + at.SHIFT] * value
            if kind == at.EQUAL:
                excess = abs(excess)
            elif kind == at.UNEQUAL:
                excess = 0 if excess else 1
            applies = (
                guard == 0
                or (value if guard == v else m[guard + at.LIKED]) == m[c + at.GUARD_VALUE]
            )
            if applies & (excess > 0):
                m[costs + value] += weight * (excess if excess < _WORST_EXCESS else _WORST_EXCESS)
    elif kind <= at.FORBIDDEN:
        width = (end - terms) // at.TERM
        m[at.TICKS] += m[c + at.LIVE] * width
        if kind == at.ALLOWED:
            for value in range(first, last + 1):
                m[costs + value] += weight
            weight = -weight
        for row in range(m[c + at.DATA], m[c + at.DATA] + m[c + at.LIVE] * width, width):
            value, fits = first, True
            for column in range(width):
                other = m[terms + at.TERM * column]
                value = m[row + column] if other == v else value
                fits &= (other == v) | (m[row + column] == m[other + at.LIKED])
            if fits & (first <= value) & (value <= last):
                m[costs + value] += weight


@subkernel
def _complain(m: Memory, v: int, is_stuck: bool) -> None:
    """Queue the variable, and those with which it now breaks a constraint."""
    value, cost = m[v + at.LIKED], m[at.SCRATCH]
    for link in range(m[v + at.PAIRS], m[v + at.LINKS], at.LINK):
        if m[m[link + at.OTHER] + at.LIKED] == value + m[link + at.SHIFT]:
            m[m[link] + at.WEIGHT] += is_stuck
            push(m, at.CHANGED + 0, m[link + at.OTHER])
    for link in range(m[v + at.LINKS], m[v + at.LINKS_END], at.LINK):
        c, m[cost] = m[link], 0
        _tally(m, v, link, cost - value, value, value)
        if m[cost]:
            m[c + at.WEIGHT] += is_stuck
            for term in range(m[c + at.TERMS], m[c + at.TERMS_END], at.TERM):
                clashes = m[m[term] + at.LIKED] + m[term + at.FACTOR] == value + m[link + at.SHIFT]
                if (m[term] != v) & (clashes | (m[c + at.KIND] != at.DIFFERENT)):
                    push(m, at.CHANGED + 0, m[term])
    push(m, at.CHANGED + 0, v)


@kernel
def repair(memory: np.ndarray, fuel: int) -> int:
    """Go on from a model whose root is propagated, for about `fuel` ticks."""
    m = pointer(memory)
    until = m[at.TICKS] + fuel
    if m[at.STAGE] != at.REPAIRING:
        m[at.STAGE], m[at.ACTION], m[at.FAILED] = at.REPAIRING, at.MOVE, 0
        for v in range(m[at.VARIABLES], m[at.VARIABLES_END], at.VARIABLE):
            if not holds(m, v, m[v + at.LIKED]):
                low = m[v + at.LOW]
                m[v + at.LIKED] = at_least(m, v, low + draw(m, m[v + at.HIGH] - low + 1))
            push(m, at.CHANGED + 0, v)
    while m[at.TICKS] < until:
        v = pop(m, at.CHANGED + 0)
        if v == 0:
            return at.FOUND
        now, first, last = m[v + at.LIKED], m[v + at.LOW], m[v + at.HIGH]
        if last - first >= at.REPAIR_WINDOW:
            reach = at.REPAIR_WINDOW // 2 - 1
            first = now - reach if now - reach > first else first
            last = now + reach if now + reach < last else last
        costs = m[at.SCRATCH] - first
        for value in range(first, last + 1):
            m[costs + value] = 0
        m[at.TICKS] += 10 + last - first + (m[v + at.LINKS] - m[v + at.PAIRS]) // at.LINK
        for link in range(m[v + at.PAIRS], m[v + at.LINKS], at.LINK):
            value = m[m[link + at.OTHER] + at.LIKED] - m[link + at.SHIFT]
            if (first <= value) & (value <= last):
                m[costs + value] += m[m[link] + at.WEIGHT] * m[m[link] + at.ACTIVE]
        for link in range(m[v + at.LINKS], m[v + at.LINKS_END], at.LINK):
            m[at.TICKS] += last - first
            _tally(m, v, link, costs, first, last)
        m[at.LOOKS] += 1
        m[at.CHECKS] += (m[v + at.LINKS_END] - m[v + at.PAIRS]) // at.LINK
        if m[costs + now] == 0:
            continue
        best, ties = now, 1
        for value in range(first, last + 1):
            if (value != now) & (m[costs + value] <= m[costs + best]) and holds(m, v, value):
                ties = ties + 1 if m[costs + value] == m[costs + best] else 1
                best = value if ties == 1 or draw(m, ties) == 0 else best
        is_stuck = m[costs + best] == m[costs + now]
        # Weights part two variables, but are the same for all within one large constraint.
        if is_stuck & (m[v + at.LINKS] < m[v + at.LINKS_END]) and draw(m, _NOISE + 0) == 0:
            low = m[v + at.LOW]
            best = at_least(m, v, low + draw(m, m[v + at.HIGH] - low + 1))
        m[at.ACTED_ON] = v
        m[v + at.LIKED] = m[at.ACTED_VALUE] = best
        m[at.CHOICES] += best != now
        if is_stuck or m[costs + best]:
            _complain(m, v, is_stuck)
        if m[at.SINGLE_STEP] & (best != now):
            return at.STEPPED
    return at.PAUSED
