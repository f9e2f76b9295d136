"""Exact arithmetic on coded values.

A code's low bits tell its kind: x0 is a small integer, 01 a fraction in the table of numbers, and
11 a text or, if it is negative, a blank. Equal values have equal codes.
"""

from typing import Any

import numpy as np

from whyso.core.kernel import subkernel
from whyso.reason.rules.engine.heap import KEY, START, hash_of, insert, record_of, wide

OPERATORS = ("+", "-", "*", "/", "\\", "abs", "floor", "round", "min", "max")
PLUS, MINUS, TIMES, OVER, MODULO, ABS, FLOOR, ROUND, MIN, MAX = range(len(OPERATORS))
BLANK, OVERFLOW = -1, -3  # No value has the second code.
SMALL = 2**30
NUMBERS = START  # The one relation in the heap of numbers: each one's halves, above and below.
_ROOM = 9.2e18


@subkernel
def is_blank(code: int) -> bool:
    return code < 0 and code & 3 == 3


@subkernel
def fraction(n: Any, code: int) -> tuple[int, int]:
    if code & 1 == 0:
        return wide(code) >> 1, wide(1)
    at = record_of(n, NUMBERS, code >> 2)
    return wide(n[at + 1]) << 32 | np.uint32(n[at]), wide(n[at + 3]) << 32 | np.uint32(n[at + 2])


@subkernel
def coded(n: Any, top: int, bottom: int) -> int:
    """Of a fraction in its lowest terms. The table must have room for it."""
    if bottom == 1 and -SMALL <= top < SMALL:
        return 2 * top
    n[KEY], n[KEY + 1], n[KEY + 2], n[KEY + 3] = top, top >> 32, bottom, bottom >> 32
    return 4 * insert(n, NUMBERS, KEY, hash_of(n, KEY, 4), 1) + 1


@subkernel
def _divisor(a: int, b: int) -> int:
    a, b = abs(a), abs(b)
    while b:
        a, b = b, a % b
    return a


@subkernel
def added(a: int, b: int, c: int, d: int) -> tuple[int, int]:
    """a/b + c/d. A denominator of 0 says that it does not fit."""
    shared = b if b == d else _divisor(b, d)
    ours, theirs = d // shared, b // shared
    if abs(float(a)) * ours + abs(float(c)) * theirs > _ROOM or float(b) * ours > _ROOM:
        return 0, 0
    top, bottom = a * ours + c * theirs, b * ours
    shared = 1 if bottom == 1 else _divisor(top, bottom)
    return top // shared, bottom // shared


@subkernel
def _multiplied(a: int, b: int, c: int, d: int) -> tuple[int, int]:
    one, other = _divisor(a, d), _divisor(c, b)
    a, b, c, d = a // one, b // other, c // other, d // one
    return (0, 0) if max(abs(float(a) * c), float(b) * d) > _ROOM else (a * c, b * d)


@subkernel
def computed(
    n: Any, letters: np.ndarray, ends: np.ndarray, operator: int, left: int, right: int
) -> int:
    """A blank where there is no answer, as for 1/0 or a text."""
    if left & 3 == 3 or right & 3 == 3:
        return BLANK
    if operator >= MIN:
        return left if (order(n, letters, ends, left, right) < 0) == (operator == MIN) else right
    (a, b), (c, d) = fraction(n, left), fraction(n, right)
    if operator <= MINUS:
        a, b = added(a, b, c if operator == PLUS else -c, d)
    elif operator == TIMES:
        a, b = _multiplied(a, b, c, d)
    elif operator == ABS:
        a = abs(a)
    elif operator == FLOOR:
        a, b = a // b, 1
    elif operator == ROUND:  # A half goes away from 0, as in accounts.
        if d != 1 or not 0 <= c <= 18:
            return BLANK
        scale = 10**c
        top, bottom = _multiplied(abs(a), b, scale, 1)
        if bottom == 0:
            return OVERFLOW
        whole = top // bottom + (top % bottom >= bottom - top % bottom)
        a, b = _multiplied(whole if a > 0 else -whole, 1, 1, scale)
    elif c == 0 or (operator == MODULO and (b != 1 or d != 1)):
        return BLANK
    elif operator == OVER:
        a, b = _multiplied(a, b, d if c > 0 else -d, abs(c))
    else:
        a = abs(a) % abs(c) * (1 if a > 0 else -1)
    return coded(n, a, b) if b else OVERFLOW


@subkernel
def order(n: Any, letters: np.ndarray, ends: np.ndarray, left: int, right: int) -> int:
    """Below 0 if `left` comes first. Numbers come before texts, which go by their UTF-8 bytes."""
    if (left | right) & 1 == 0:
        return int(wide(left) - right)
    if left & 3 == 3 and right & 3 == 3:
        at, other = ends[left >> 2], ends[right >> 2]
        size, other_size = ends[(left >> 2) + 1] - at, ends[(right >> 2) + 1] - other
        for place in range(min(size, other_size)):
            if letters[at + place] != letters[other + place]:
                return int(wide(letters[at + place]) - wide(letters[other + place]))
        return int(size - other_size)
    if left & 3 == 3 or right & 3 == 3:
        return 1 if left & 3 == 3 else -1
    (a, b), (c, d), sign = fraction(n, left), fraction(n, right), 1
    while a // b == c // d:  # By continued fractions, since cross products would overflow.
        if a % b == 0 or c % d == 0:
            return sign * (int(a % b != 0) - int(c % d != 0))
        a, b, c, d, sign = b, a % b, d, c % d, -sign
    return sign if a // b > c // d else -sign
