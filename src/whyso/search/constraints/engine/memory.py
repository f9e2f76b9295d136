"""Where everything lies in the one array of integers that holds a model and its search.

A variable or a constraint is known by the address of its record. A *cell* is a value that
backtracking restores. It takes two places: the second says in which epoch it was last saved.
"""

from typing import Any, TypeAlias

Memory: TypeAlias = Any  # In a kernel, a pointer to the array.

# The header: first where the regions begin and end,
VARIABLES, VARIABLES_END, CONSTRAINTS, CONSTRAINTS_END, SCRATCH, STACK = range(1, 7)
TRAIL, TRAIL_TOP, TRAIL_LIMIT = range(7, 10)
# then how to search,
LEVEL, ORDER, VALUES, CUTOFF, SEED, SYMMETRIC, COUNTING, SINGLE_STEP, ROOT_ONLY = range(10, 19)
# the work done, where a tick is a few nanoseconds,
TICKS, CHOICES, DEAD_ENDS, LOOKS, CHECKS, RESTARTS, SOLUTIONS = range(19, 26)
# how far it has come,
STAGE, DEPTH, EPOCH, FAILED, CHANGES, DRAWS, NEXT_RESTART, LAST_VALUE, ASKED = range(26, 35)
ACTION, ACTED_ON, ACTED_VALUE = range(35, 38)
# two queues, each a head and a tail: of variables that changed, and of constraints to run,
CHANGED, WAITING = 38, 40
# and two cells.
FIRST_OPEN, HIGHEST_USED = 42, 44
HEADER = 48

# Both kinds of record. NEXT is 0 outside a queue, and -1 at its end.
NEXT, WEIGHT = 0, 1

# A variable's values are those from LOW to HIGH whose bit is set. Bit 0 of the cells at WORDS
# stands for BASE. A wide variable has no WORDS, and so can lose values only at its ends.
LOW, HIGH, SIZE, TAKEN = 2, 4, 6, 8
WORDS, BASE, PAIRS, LINKS, LINKS_END, LIKED, GIVEN_LOW, GIVEN_HIGH = range(10, 18)
VARIABLE = 18

# A link leads from a variable to a constraint. Those from PAIRS to LINKS say that two variables
# differ, and hold all that is needed to enforce it.
OTHER, SHIFT = 1, 2
LINK = 3

# A constraint. Each of its terms is a variable and a factor, which for DIFFERENT is an offset
# and for BUSY a duration. With a GUARD, which is also a term, it holds if that has GUARD_VALUE.
KIND, ACTIVE, USED, TERMS, TERMS_END, BOUND, GUARD, GUARD_VALUE, DATA, EXTENT = range(2, 12)
LIVE = 12  # A cell: how many rows of a table are still possible.
CONSTRAINT = 14
FACTOR = 1
TERM = 2

# A choice on the stack.
FRAME_TRAIL, FRAME_VARIABLE, FRAME_VALUE, FRAME_ACTION = range(4)
FRAME = 4

AT_MOST, EQUAL, UNEQUAL, DIFFERENT, ALLOWED, FORBIDDEN, BUSY, PYTHON = range(8)  # KIND
NONE, ASSIGNMENTS, NEIGHBOURS, SINGLETONS, REDUCED, EVERYTHING = range(6)  # LEVEL
AS_GIVEN, MOST_CONSTRAINED, WEIGHTED = range(3)  # ORDER
LOWEST, ROTATING, RANDOM = range(3)  # VALUES
STARTING, PROPAGATING, SETTLED, REPAIRING = range(4)  # STAGE
START, ASSIGN, EXCLUDE, KEEP_LOWER, KEEP_UPPER, RESTART, CHECK, MOVE = range(8)  # ACTION
PAUSED, STEPPED, ASKING, FULL, FOUND, EXHAUSTED = range(6)  # Why a kernel returned.

LARGEST = 2**61  # No value or sum may reach this.
NO_VALUE = -(2**62)
REPAIR_WINDOW = 4096  # The values that min-conflicts weighs at once.
