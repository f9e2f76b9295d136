"""Read and reduce variables' domains, with a trail to undo it.

A reduction that would empty a domain leaves it as it is and sets FAILED.
"""

import numpy as np

from whyso.core.kernel import subkernel
from whyso.core.machine import count_bits, leading_zeros, lowest_bit, mix
from whyso.search.constraints.engine import memory as at
from whyso.search.constraints.engine.memory import Memory


@subkernel
def draw(m: Memory, choices: int) -> int:
    m[at.DRAWS] += 1
    return int(np.int64(mix(np.uint64(m[at.SEED]), m[at.DRAWS]) >> np.uint64(1)) % choices)


@subkernel
def push(m: Memory, queue: int, record: int) -> None:
    if m[record + at.NEXT] == 0:
        m[record + at.NEXT] = -1
        m[m[queue + 1] + at.NEXT if m[queue] > 0 else queue] = record
        m[queue + 1] = record


@subkernel
def pop(m: Memory, queue: int) -> int:
    """The first record, or 0."""
    record = m[queue]
    if record <= 0:
        return 0
    m[queue] = m[record + at.NEXT]
    m[record + at.NEXT] = 0
    return record


@subkernel
def store(m: Memory, cell: int, value: int) -> None:
    if m[cell + 1] != m[at.EPOCH]:
        top = m[at.TRAIL_TOP]
        m[top] = cell
        m[top + 1] = m[cell]
        m[at.TRAIL_TOP] = top + 2
        m[cell + 1] = m[at.EPOCH]
    m[cell] = value


@subkernel
def holds(m: Memory, v: int, value: int) -> bool:
    if (value < m[v + at.LOW]) | (value > m[v + at.HIGH]):
        return False
    words, place = m[v + at.WORDS], value - m[v + at.BASE]
    return words == 0 or (m[words + 2 * (place >> 6)] >> (place & 63)) & 1 != 0


@subkernel
def at_least(m: Memory, v: int, value: int) -> int:
    """The first of the variable's values from `value`, which is not below LOW; or past HIGH."""
    words = m[v + at.WORDS]
    while words and value <= m[v + at.HIGH]:
        place = value - m[v + at.BASE]
        rest = m[words + 2 * (place >> 6)] >> (place & 63)
        if rest:
            return value + lowest_bit(rest)
        value += 64 - (place & 63)
    return value


@subkernel
def narrow(m: Memory, v: int, low: int, high: int) -> None:
    """Keep only the values from `low` to `high`."""
    old_low, old_high = m[v + at.LOW], m[v + at.HIGH]
    if (low <= old_low) & (high >= old_high):
        return
    m[at.CHANGES] += 1
    low = at_least(m, v, low if low > old_low else old_low)
    high = high if high < old_high else old_high
    if low > high:
        m[at.FAILED] = 1
        return
    size, words, base = high - low + 1, m[v + at.WORDS], m[v + at.BASE]
    if words and size > 1:
        size, place, last = 0, low - base, high - base
        while place <= last:
            word = m[words + 2 * (place >> 6)] & (-1 << (place & 63))
            if last >> 6 == place >> 6:
                word &= ~(-2 << (last & 63))
            if word:
                size += count_bits(word)
                high = base + (place | 63) - leading_zeros(word)
            place = (place | 63) + 1
    store(m, v + at.LOW, low)
    store(m, v + at.HIGH, high)
    store(m, v + at.SIZE, size)
    if m[at.LEVEL] + (size == 1) > at.SINGLETONS:
        push(m, at.CHANGED + 0, v)


@subkernel
def remove(m: Memory, v: int, value: int) -> None:
    """Take out a value that the variable holds."""
    low, high = m[v + at.LOW], m[v + at.HIGH]
    if (value == low) | (value == high):
        narrow(m, v, low + (value == low), high - (value == high))
    elif m[v + at.WORDS]:
        place = value - m[v + at.BASE]
        cell = m[v + at.WORDS] + 2 * (place >> 6)
        store(m, cell, m[cell] & ~(1 << (place & 63)))
        store(m, v + at.SIZE, m[v + at.SIZE] - 1)
        m[at.CHANGES] += 1
        if m[at.LEVEL] > at.SINGLETONS:
            push(m, at.CHANGED + 0, v)
