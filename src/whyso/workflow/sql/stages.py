"""A query as nested SELECTs, so that a value which is used many times is worked out once."""

from collections.abc import Iterable, Sequence

from whyso.core.errors import OptionError

MOST_VALUES = 1_600  # PostgreSQL allows 1,664 in a SELECT.
# Keeps a database from copying each value's expression to all its uses.
_FENCE = "LIMIT 9223372036854775807 OFFSET 0"


class Stages:
    def __init__(self) -> None:
        self._stages: list[list[str]] = []
        self._depths: dict[str, int] = {}

    def value(self, expression: str, needs: Iterable[str] = ()) -> str:
        """A name for `expression`, which uses the values that are named `needs`."""
        depth = 1 + max((self._depths.get(name, -1) for name in needs), default=-1)
        name = f"whyso_{len(self._depths)}"
        if len(self._depths) >= MOST_VALUES:
            raise OptionError(
                f"This model needs over {MOST_VALUES:,} values in one SELECT, which databases "
                "refuse. Learn it from fewer columns, or with --learner boosting."
            )
        self._stages += [[] for _ in range(depth + 1 - len(self._stages))]
        self._stages[depth].append(f"{expression} AS {name}")
        self._depths[name] = depth
        return name

    def select(self, outputs: Sequence[str], table: str | None) -> str:
        """With no `table`, its columns are those of the query around this one."""
        query = "SELECT " + ",\n".join(self._stages[0]) + (f"\nFROM {table}" if table else "")
        # As common tables, since SQLite's parser allows only a few levels of nesting.
        steps = [f"whyso_s0 AS ({query} {_FENCE})"]
        for depth, stage in enumerate(self._stages[1:], 1):
            values = ",\n".join(stage)
            steps.append(
                f"whyso_s{depth} AS (SELECT *, {values}\nFROM whyso_s{depth - 1} {_FENCE})"
            )
        last = f"whyso_s{len(steps) - 1}"
        return "WITH " + ",\n".join(steps) + "\nSELECT " + ",\n".join(outputs) + f"\nFROM {last}"
