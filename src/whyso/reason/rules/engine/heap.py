"""Relations and their hash indexes, all within one array of 32-bit words.

A relation's *records* are its columns and then a stamp: the round that made the fact or, once it
is withdrawn, minus the number of the change that did. Records are only ever appended, so "what is
new" is a range. A region that is outgrown is left behind, and a larger one taken from the top.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import kernel, subkernel
from whyso.core.machine import pointer, prefetch

# The heap's own words, and two scratch regions.
TOP, SIZE, WANTED, CLOCK, CHANGE, FACTS, MOST_FACTS, FUEL, CULPRIT, UNDEFINED, WITHDRAWN, FILED = (
    range(12)
)
KEY, BUFFER, BUFFER_WORDS = 16, 1040, 2048
START = BUFFER + BUFFER_WORDS
# A relation's. Plans read only the VISIBLE records, which keeps a round's facts for the next.
ARITY, WIDTH, COUNT, VISIBLE, CAPACITY, DATA, PRIMARY, GONE, DEAD, RELATION_WORDS = range(10)
# An index's. Records with one key are chained, the newest first. One on all columns has no chains.
OWNER, TABLE, MASK, DONE, CHAIN, N_KEYS, KEYS = range(7)
# After the stamp of a stated fact. Its copies are a value, so that a sum can multiply by them.
COPIES, ORIGIN = 1, 2
ONE = 2
wide: Any = np.int64  # Addresses are worked out in 64 bits.


@subkernel
def claim(h: Any, words: int) -> int:
    """Where so many words of zeros start, or 0 if Python must first make the heap larger."""
    start = wide(h[TOP])
    if start + words > h[SIZE]:
        h[WANTED] = min(start + words, 2**31 - 1)
        return 0
    h[TOP] = start + words
    return int(start)


@subkernel
def make_room(h: Any, relation: int, more: int) -> bool:
    count, width, old = h[relation + COUNT], h[relation + WIDTH], wide(h[relation + DATA])
    had = wide(h[relation + CAPACITY])
    if count + more <= had:
        return True
    capacity = max(had * (4 if had < 2**19 else 2), 16)
    while capacity < count + more:
        capacity *= 2
    is_last = old + had * width == h[TOP]  # Then it grows where it is.
    data = claim(h, (capacity - had * is_last) * width)
    if data == 0:
        return False
    data = old if is_last else data
    for word in range(0 if is_last else wide(count) * width):
        h[data + word] = h[old + word]
    h[relation + DATA], h[relation + CAPACITY] = data, capacity
    return True


@subkernel
def hash_of(h: Any, key: int, n: int) -> int:
    code = np.uint64(0)
    for place in range(n):
        code = (code + np.uint64(np.uint32(h[key + place]))) * np.uint64(0x9E3779B97F4A7C15)
        code ^= code >> np.uint64(29)
    return int(wide(code * np.uint64(0xD1B54A32D192ED03)))


@subkernel
def home_slot(h: Any, index: int, code: int) -> int:
    return wide(h[index + TABLE]) + ((code >> 33) & h[index + MASK])


@subkernel
def slot_of(h: Any, index: int, key: int, code: int) -> int:
    """Where the key's entry is, or would be. An entry is a record's number and part of `code`."""
    table, mask, relation = wide(h[index + TABLE]), wide(h[index + MASK]), h[index + OWNER]
    slot, tag = (code >> 33) & mask, code & 0x7FFFFFFF & ~mask
    while h[table + slot] != 0:
        entry = h[table + slot]
        if entry & ~mask == tag:
            record = h[relation + DATA] + ((entry & mask) - 1) * h[relation + WIDTH]
            same = True
            for place in range(h[index + N_KEYS]):
                same &= h[record + h[index + KEYS + place]] == h[key + place]
            if same:
                break
        slot = (slot + 1) & mask
    return int(table + slot)


@subkernel
def find(h: Any, index: int, key: int) -> int:
    """The newest record with the key, or -1."""
    slot = slot_of(h, index, key, hash_of(h, key, h[index + N_KEYS]))
    return int((h[slot] & h[index + MASK]) - 1)


@subkernel
def _enter(h: Any, index: int, slot: int, code: int, number: int) -> None:
    h[slot] = (code & 0x7FFFFFFF & ~wide(h[index + MASK])) | (number + 1)


@subkernel
def catch_up(heap: np.ndarray, index: int) -> bool:
    """Enter the records that the index has not seen, in a new table if the relation has grown."""
    h = pointer(heap)
    relation, n = h[index + OWNER], h[index + N_KEYS]
    slots, is_chained = 2 * max(wide(h[relation + CAPACITY]), 1), index != h[relation + PRIMARY]
    if h[index + MASK] + 1 < slots:
        table = claim(h, slots + slots // 2 * is_chained)
        if table == 0:
            return False
        h[index + TABLE], h[index + MASK], h[index + DONE] = table, slots - 1, 0
        h[index + CHAIN] = (table + slots) * is_chained
    data, width, mask = wide(h[relation + DATA]), wide(h[relation + WIDTH]), h[index + MASK]
    count = h[relation + COUNT]
    for number in range(h[index + DONE], count):
        soon = data + min(number + 16, count - 1) * width
        for place in range(n):
            h[KEY + place] = h[soon + h[index + KEYS + place]]
        prefetch(heap, home_slot(h, index, hash_of(h, KEY, n)))
        for place in range(n):
            h[KEY + place] = h[data + number * width + h[index + KEYS + place]]
        code = hash_of(h, KEY, n)
        slot = slot_of(h, index, KEY, code)
        if is_chained:
            h[h[index + CHAIN] + number] = (h[slot] & mask) - 1
        _enter(h, index, slot, code, number)
    h[index + DONE] = count
    return True


@subkernel
def ready(heap: np.ndarray, relation: int, more: int) -> bool:
    """Make room for `more` records."""
    h = pointer(heap)
    if not make_room(h, relation, more):
        return False
    return h[relation + PRIMARY] == 0 or catch_up(heap, wide(h[relation + PRIMARY]))


@subkernel
def record_of(h: Any, relation: int, number: int) -> int:
    return int(h[relation + DATA] + wide(number) * h[relation + WIDTH])


@subkernel
def append(h: Any, relation: int, key: int, stamp: int) -> int:
    """Gives the new record's number."""
    number, arity = wide(h[relation + COUNT]), h[relation + ARITY]
    record = record_of(h, relation, number)
    for place in range(arity):
        h[record + place] = h[key + place]
    h[record + arity], h[relation + COUNT] = stamp, number + 1
    return int(number)


@subkernel
def insert(h: Any, relation: int, key: int, code: int, stamp: int) -> int:
    """The number of the fact's record, which is a new one unless the fact already holds."""
    index = wide(h[relation + PRIMARY])
    slot = slot_of(h, index, key, code)
    number = wide((h[slot] & h[index + MASK]) - 1)
    if number < 0 or h[record_of(h, relation, number) + h[relation + ARITY]] <= 0:
        number = append(h, relation, key, stamp)
        _enter(h, index, slot, code, number)
        h[index + DONE] = number + 1
    return int(number)


@subkernel
def withdraw(h: Any, relation: int, key: int) -> int:
    """Gives the record that held the fact, or 0. The relation's log of the gone must have room."""
    number, arity, gone = (
        find(h, wide(h[relation + PRIMARY]), key),
        h[relation + ARITY],
        wide(h[relation + GONE]),
    )
    record = record_of(h, relation, number)
    if number < 0 or h[record + arity] <= 0:
        return 0
    h[record + arity], h[relation + DEAD] = -h[CHANGE], h[relation + DEAD] + 1
    h[WITHDRAWN] += 1
    h[gone + VISIBLE] = append(h, gone, key, 1) + 1
    return record


@kernel
def state(
    heap: np.ndarray,
    relation: int,
    rows: np.ndarray,
    origin: int,
    repeats: bool,
    numbers: np.ndarray,
) -> bool:
    """Add stated facts. With `repeats`, one that is there already gains a copy."""
    h = pointer(heap)
    arity, first, gone = h[relation + ARITY], h[relation + COUNT], wide(h[relation + GONE])
    if not (
        ready(heap, relation, len(rows)) and make_room(h, gone, min(len(rows), first) * repeats)
    ):
        return False
    index = h[relation + PRIMARY]
    for row in range(len(rows)):
        for place in range(arity):
            h[KEY + place], h[BUFFER + place] = (
                rows[row, place],
                rows[min(row + 16, len(rows) - 1), place],
            )
        prefetch(heap, home_slot(h, index, hash_of(h, BUFFER, arity)))
        code, count = hash_of(h, KEY, arity), h[relation + COUNT]
        number, copies, source = insert(h, relation, KEY, code, 1), ONE, origin + row
        if number < count:
            record = record_of(h, relation, number) + arity
            copies, source = h[record + COPIES] + ONE * repeats, h[record + ORIGIN]
            if repeats and number < first:  # As a new record, so that its sums hear of it.
                withdraw(h, relation, KEY)
                number = insert(h, relation, KEY, code, 1)
        record = record_of(h, relation, number) + arity
        h[record + COPIES], h[record + ORIGIN], numbers[row] = copies, source, number
    h[relation + VISIBLE] = h[relation + COUNT]
    return True


@kernel
def unstate(heap: np.ndarray, relation: int, rows: np.ndarray) -> bool:
    h = pointer(heap)
    if not (ready(heap, relation, 0) and make_room(h, wide(h[relation + GONE]), len(rows))):
        return False
    for row in range(len(rows)):
        for place in range(rows.shape[1]):
            h[KEY + place] = rows[row, place]
        withdraw(h, relation, KEY)
    return True
