"""Depth-first search with propagation. It can stop after any constraint, and go on from there."""

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import pointer
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.engine.domains import (
    at_least,
    draw,
    holds,
    narrow,
    pop,
    push,
    remove,
    store,
)
from whyso.search.constraints.engine.filters import (
    check_load,
    filter_sum,
    filter_table,
    match_values,
    place_needed_values,
)
from whyso.search.constraints.engine.memory import Memory

# In a large model the next variable is picked from so many, and from those that last changed.
_WINDOW = 2048 * at.VARIABLE
_RECENT = 512


@subkernel
def _blame(m: Memory, c: int) -> None:
    """After a constraint has done something: it is part of the proof, and maybe of a dead end."""
    m[c + at.USED] = 1
    if m[at.FAILED]:
        for term in range(m[c + at.TERMS], m[c + at.TERMS_END], at.TERM):
            m[m[term] + at.WEIGHT] += 1


@subkernel
def _keep_from(m: Memory, c: int, v: int, value: int) -> None:
    is_seen = (m[at.LEVEL] > at.ASSIGNMENTS) | m[v + at.TAKEN]
    if holds(m, v, value) and is_seen & m[c + at.ACTIVE] & (m[at.FAILED] == 0):
        remove(m, v, value)
        _blame(m, c)


@subkernel
def _spread(m: Memory, v: int) -> None:
    """Tell the constraints of a variable that it has changed."""
    is_fixed, value = m[v + at.SIZE] == 1, m[v + at.LOW]
    first, links, end = (
        m[v + (at.PAIRS if is_fixed else at.LINKS)],
        m[v + at.LINKS],
        m[v + at.LINKS_END],
    )
    m[at.LOOKS] += 1
    m[at.TICKS] += 2 + (end - first) // at.LINK
    m[at.CHECKS] += (links - first) // at.LINK
    for link in range(first, links, at.LINK):
        _keep_from(m, m[link], m[link + at.OTHER], value + m[link + at.SHIFT])
    for link in range(links, end, at.LINK):
        c = m[link]
        if m[c + at.KIND] == at.DIFFERENT:
            if is_fixed:
                m[at.CHECKS] += 1
                m[at.TICKS] += m[c + at.TERMS_END] - m[c + at.TERMS]
                taken = value + m[link + at.SHIFT]
                for term in range(m[c + at.TERMS], m[c + at.TERMS_END], at.TERM):
                    if m[term] != v:
                        _keep_from(m, c, m[term], taken - m[term + at.FACTOR])
            if m[at.LEVEL] < at.REDUCED:
                continue
        push(m, at.WAITING + 0, c)


@subkernel
def _run(m: Memory, c: int) -> None:
    kind, changes = m[c + at.KIND], m[at.CHANGES]
    m[at.TICKS] += 4 + m[c + at.TERMS_END] - m[c + at.TERMS]
    if (kind == at.PYTHON) | (m[at.LEVEL] <= at.ASSIGNMENTS):
        for term in range(m[c + at.TERMS], m[c + at.TERMS_END], at.TERM):
            if (m[m[term] + at.SIZE] > 1) | (m[at.LEVEL] + m[m[term] + at.TAKEN] * 2 <= 1):
                return
    m[at.CHECKS] += 1
    if kind <= at.UNEQUAL:
        filter_sum(m, c)
    elif kind == at.DIFFERENT:
        if m[c + at.EXTENT] < 64:
            place_needed_values(m, c)
        if m[c + at.DATA] and m[at.CHANGES] == changes:
            match_values(m, c)
    elif kind <= at.FORBIDDEN:
        filter_table(m, c)
    elif kind == at.BUSY:
        check_load(m, c)
    else:
        m[at.ASKED] = c
    if m[at.FAILED] | (m[at.CHANGES] != changes):
        _blame(m, c)


@subkernel
def _wake_all(m: Memory) -> None:
    for v in range(m[at.VARIABLES], m[at.VARIABLES_END], at.VARIABLE):
        push(m, at.CHANGED + 0, v)


@subkernel
def _is_open(m: Memory, v: int) -> bool:
    """Weak propagation has not looked at a variable with one value left until it is taken."""
    return m[v + at.SIZE] > 1 if m[at.LEVEL] >= at.SINGLETONS else m[v + at.TAKEN] == 0


@subkernel
def _goes_before(m: Memory, v: int, best: int) -> bool:
    size, rival = m[v + at.SIZE], m[best + at.SIZE]
    if m[at.ORDER] == at.WEIGHTED:
        return float(size) * m[best + at.WEIGHT] < float(rival) * m[v + at.WEIGHT]
    # Of two with as few values, the one with more constraints.
    links = m[v + at.LINKS_END] - m[v + at.PAIRS]
    return (size < rival) | (
        (size == rival) & (links > m[best + at.LINKS_END] - m[best + at.PAIRS])
    )


@subkernel
def _choose(m: Memory) -> int:
    """The variable to decide next, or 0."""
    best, end = m[at.FIRST_OPEN], m[at.VARIABLES_END]
    while best < end and not _is_open(m, best):
        best += at.VARIABLE
    store(m, at.FIRST_OPEN + 0, best)
    if (best == end) | (m[at.ORDER] == at.AS_GIVEN):
        return best if best < end else 0
    first, stop = best, end if end < best + _WINDOW else best + _WINDOW
    m[at.TICKS] += (stop - first) // (2 * at.VARIABLE)
    for v in range(first, stop, at.VARIABLE):
        if _is_open(m, v) and _goes_before(m, v, best):
            best = v
    entry = m[at.TRAIL_TOP] - 2
    while (stop < end) & (entry >= m[at.TRAIL]) & (entry >= m[at.TRAIL_TOP] - _RECENT):
        v = m[entry] - (m[entry] - first) % at.VARIABLE
        if (first <= v) & (v < end) and _is_open(m, v) and _goes_before(m, v, best):
            best = v
        entry -= 2
    return best


@subkernel
def _decide(m: Memory, v: int) -> None:
    """Put a choice for the variable on the stack."""
    low, high, value, action = m[v + at.LOW], m[v + at.HIGH], m[v + at.LIKED], at.ASSIGN
    if not holds(m, v, value):
        value = low
        if m[at.VALUES] == at.ROTATING:
            value = m[at.LAST_VALUE] + 1 if low <= m[at.LAST_VALUE] < high else low
        if (m[at.VALUES] == at.RANDOM) | ((m[at.RESTARTS] > 0) & (m[at.ORDER] != at.WEIGHTED)):
            value = low + draw(m, high - low + 1)
    if m[at.SYMMETRIC] & (value > m[at.HIGHEST_USED]) & (low <= m[at.HIGHEST_USED] + 1):
        value = m[at.HIGHEST_USED] + 1  # One value that is not yet in use is as good as another.
    value = at_least(m, v, value)
    if (m[v + at.WORDS] == 0) & (low < high):
        middle = low + (high - low) // 2
        action, value = (at.KEEP_LOWER, middle) if value <= middle else (at.KEEP_UPPER, middle + 1)
    frame = m[at.STACK] + at.FRAME * m[at.DEPTH]
    m[frame + at.FRAME_TRAIL] = m[at.TRAIL_TOP]
    m[frame + at.FRAME_VARIABLE] = m[at.ACTED_ON] = v
    m[frame + at.FRAME_VALUE] = m[at.ACTED_VALUE] = m[at.LAST_VALUE] = value
    m[frame + at.FRAME_ACTION] = m[at.ACTION] = action
    m[at.DEPTH] += 1
    m[at.CHOICES] += 1


@subkernel
def _retreat(m: Memory) -> None:
    """Undo the last choice and take its opposite, or undo them all."""
    while pop(m, at.CHANGED + 0) | pop(m, at.WAITING + 0):
        pass
    restarts = (m[at.CUTOFF] > 0) & (m[at.DEAD_ENDS] >= m[at.NEXT_RESTART])
    m[at.DEPTH] = 0 if restarts else m[at.DEPTH] - 1
    frame = m[at.STACK] + at.FRAME * m[at.DEPTH]
    for entry in range(m[at.TRAIL_TOP] - 2, m[frame + at.FRAME_TRAIL] - 2, -2):
        m[m[entry]] = m[entry + 1]
    m[at.TRAIL_TOP] = m[frame + at.FRAME_TRAIL] if m[at.DEPTH] else m[at.TRAIL]
    m[at.FAILED] = 0
    action, value = m[frame + at.FRAME_ACTION], m[frame + at.FRAME_VALUE]
    m[at.ACTED_ON] = m[frame + at.FRAME_VARIABLE]
    m[at.ACTED_VALUE] = value + (action == at.KEEP_LOWER) - (action == at.KEEP_UPPER)
    m[at.ACTION] = at.EXCLUDE if action == at.ASSIGN else at.KEEP_LOWER + at.KEEP_UPPER - action
    if restarts:  # Each run may be longer than the last, so that one is long enough to finish.
        m[at.CUTOFF] += m[at.CUTOFF] // 2
        m[at.NEXT_RESTART] = m[at.DEAD_ENDS] + m[at.CUTOFF]
        m[at.RESTARTS] += 1
        m[at.ACTION] = at.RESTART


@subkernel
def _act(m: Memory) -> None:
    action, v, value = m[at.ACTION], m[at.ACTED_ON], m[at.ACTED_VALUE]
    low, high = m[v + at.LOW], m[v + at.HIGH]
    is_new = m[at.SYMMETRIC] & (value > m[at.HIGHEST_USED])
    m[at.EPOCH] += 1
    m[at.TICKS] += 20
    if action == at.ASSIGN:
        low = high = value
        store(m, v + at.TAKEN, action)
        if is_new:
            store(m, at.HIGHEST_USED + 0, value)
        if m[at.LEVEL] > at.NONE:
            push(m, at.CHANGED + 0, v)
    elif action == at.KEEP_LOWER:
        high = value
    elif action == at.KEEP_UPPER:
        low = value
    elif action == at.EXCLUDE:
        if is_new:
            high = value - 1
        else:
            remove(m, v, value)
    narrow(m, v, low, high)


@kernel
def descend(memory: np.ndarray, fuel: int) -> int:
    """Search on for about `fuel` ticks, and say what ended the call."""
    m = pointer(memory)
    until = m[at.TICKS] + fuel
    if m[at.STAGE] == at.STARTING:
        for v in range(m[at.VARIABLES], m[at.VARIABLES_END], at.VARIABLE):
            narrow(m, v, m[v + at.GIVEN_LOW], m[v + at.GIVEN_HIGH])
        if m[at.LEVEL] >= at.NEIGHBOURS:
            _wake_all(m)
        m[at.STAGE] = at.PROPAGATING
    if m[at.ASKED]:  # Python has set FAILED if its predicate said no.
        _blame(m, m[at.ASKED])
        m[at.ASKED] = 0
    while True:
        if m[at.STAGE] == at.PROPAGATING:
            while m[at.FAILED] == 0:
                if m[at.TICKS] >= until:
                    return at.PAUSED
                v = pop(m, at.CHANGED + 0)
                if v:
                    _spread(m, v)
                    continue
                c = pop(m, at.WAITING + 0)
                if c == 0:
                    break
                if m[c + at.ACTIVE]:
                    _run(m, c)
                    if m[at.ASKED]:
                        return at.ASKING
            m[at.STAGE] = at.SETTLED
            m[at.DEAD_ENDS] += m[at.FAILED]
            if m[at.SINGLE_STEP]:
                return at.STEPPED
        if m[at.TRAIL_TOP] > m[at.TRAIL_LIMIT]:
            return at.FULL
        if m[at.FAILED]:
            if m[at.DEPTH] == 0:
                return at.EXHAUSTED
            _retreat(m)
        else:
            v = 0 if m[at.ROOT_ONLY] else _choose(m)
            if v:
                _decide(m, v)
            elif (m[at.LEVEL] == at.NONE) & (m[at.ACTION] != at.CHECK):
                m[at.ACTION] = at.CHECK
            else:
                m[at.SOLUTIONS] += 1
                m[at.FAILED] = 1  # So that the next turn looks for another.
                if m[at.COUNTING]:
                    continue
                return at.FOUND
        _act(m)
        if (m[at.LEVEL] == at.EVERYTHING) | (m[at.ACTION] == at.CHECK):
            _wake_all(m)
        m[at.STAGE] = at.PROPAGATING
