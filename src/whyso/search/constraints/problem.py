"""The face of the solver: state variables and named constraints, then ask."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from whyso.core.errors import DataError, suggest
from whyso.core.files import StrPath
from whyso.core.result import Result
from whyso.core.why import Why
from whyso.display.text import clipped
from whyso.search.constraints.answering import Answer, Posed, Requirement
from whyso.search.constraints.expressions import (
    Decimals,
    Expression,
    Junction,
    Variable,
    as_condition,
    exact,
    is_number,
    spelt,
    variables_in,
)
from whyso.search.constraints.lowering import Lowering

MOST_LISTED_VALUES = 1_000_000
MOST_TASKS = 500  # In one no-overlap, which has a flag for each pair.
MOST_SOLUTIONS = 1_000_000


class Problem:
    """Wherever an expression is wanted, text such as "x + y <= 5" will do too.

    Constraints with the same `name` count as one. One with no name goes by its own text.
    Every question takes `time_limit`, `steps`, and the search's `method`, `propagation`, `order`,
    `values`, `restarts` and `seed`.
    """

    def __init__(self) -> None:
        self.variables: dict[str, Variable] = {}
        self._requirements: dict[str, Requirement] = {}
        self._objective: tuple[Any, int, str] | None = None
        self._posed: Posed | None = None

    @classmethod
    def read(cls, path: StrPath, encoding: str | None = None) -> "Problem":
        """From a TOML file."""
        from whyso.search.constraints.model_file import read_problem

        return read_problem(path, encoding)

    @property
    def constraints(self) -> list[str]:
        return list(self._requirements)

    def variable(self, name: str, values: Iterable[Any]) -> Variable:
        """`values` are a range, or any numbers, words or other hashable things."""
        name = str(name)
        if name in self.variables:
            raise DataError(f"There are two variables called {name!r}. Rename one.")
        self.variables[name] = Variable(name, _domain(name, values), len(self.variables))
        self._posed = None
        return self.variables[name]

    def __getitem__(self, name: str) -> Variable:
        if name not in self.variables:
            raise DataError(f"There is no variable {name!r}. {suggest(str(name), self.variables)}")
        return self.variables[name]

    def require(self, condition: Any, name: str | None = None) -> None:
        """A condition, or a list of them, must hold."""
        is_list = isinstance(condition, Iterable) and not isinstance(condition, str)
        given = list(condition) if is_list else [condition]
        whole = Junction("and", *(as_condition(self._expression(one)) for one in given))
        text = " and ".join(f"({one})" if len(given) > 1 else spelt(one) for one in given)
        self._add(name, text, [whole], lambda lowering: lowering.require(whole))

    def all_different(self, things: Iterable[Any], name: str | None = None) -> None:
        """No two of these variables or expressions have the same value."""
        parts = self._expressions(things)
        text = f"{_some(parts)} all differ"
        self._add(name, text, parts, lambda lowering: lowering.all_different(parts))

    def table(
        self,
        variables: Iterable[Variable | str],
        rows: Iterable[Sequence[Any]],
        name: str | None = None,
        *,
        allowed: bool = True,
    ) -> None:
        """The variables' values are one of `rows`, or with `allowed=False`, none of them."""
        scope = self._scope(variables)
        cells = [
            tuple(row) if isinstance(row, Iterable) and not isinstance(row, str) else (row,)
            for row in rows
        ]
        for number, row in enumerate(cells, 1):
            if len(row) != len(scope):
                raise DataError(
                    f"Row {number} of the table of {_some(scope)} is {list(row)}. Give one value "
                    "for each variable."
                )
        text = f"{_some(scope)} match {'a' if allowed else 'no'} row of a table of {len(cells):,}"
        self._add(name, text, scope, lambda lowering: lowering.table(scope, cells, allowed))

    def no_overlap(
        self, starts: Iterable[Any], durations: Iterable[Any], name: str | None = None
    ) -> None:
        """No two tasks run at once. One may start at the moment that another ends."""
        begins, lengths = self._expressions(starts), self._expressions(durations)
        if len(begins) != len(lengths) or len(begins) > MOST_TASKS:
            raise DataError(
                f"There are {len(begins):,} starts and {len(lengths):,} durations. Give as many of "
                f"each, and at most {MOST_TASKS}."
            )
        text = f"tasks that start at {_some(begins)} and last {_some(lengths)} do not overlap"
        self._add(
            name, text, begins + lengths, lambda lowering: lowering.no_overlap(begins, lengths)
        )

    def predicate(
        self,
        function: Callable[..., Any],
        variables: Iterable[Variable | str],
        name: str | None = None,
    ) -> None:
        """`function` of the variables' values is true. It must depend on nothing that changes."""
        scope = self._scope(variables)
        called = getattr(function, "__name__", "<lambda>").replace("<lambda>", "predicate")
        text = f"{called}({_some(scope)})"
        self._add(name, text, scope, lambda low: low.predicate(function, scope, name or text))

    def minimize(self, objective: Any) -> None:
        self._aim(objective, 1)

    def maximize(self, objective: Any) -> None:
        self._aim(objective, -1)

    def solve(self, **options: Any) -> Result[Answer | None]:
        """A value for each variable. With an objective, the best: see `stats["objective"]`."""
        return self.posed().solve(**options)

    def solutions(self, limit: int = MOST_SOLUTIONS, **options: Any) -> Result[list[Answer]]:
        """All solutions, whatever their objective. If there are over `limit`, it is stopped."""
        return self.posed().solutions(limit, **options)

    def count(self, **options: Any) -> Result[int]:
        return self.posed().count(**options)

    def suppose(self, given: Mapping[Any, Any], **options: Any) -> Result[Answer | None]:
        """Solve with some variables set to these values."""
        scope = self._scope(given)
        return self.posed().solve(dict(zip(scope, given.values(), strict=True)), **options)

    def why_not(self, variable: Variable | str, value: Any, **options: Any) -> Why:
        """Why a variable cannot have a value. If it can: a solution, and what that costs."""
        return self.suppose({variable: value}, **options).why()

    def posed(self) -> Posed:
        """The problem as it stands, checked and ready for the solvers."""
        if not self.variables:
            raise DataError("The problem has no variables. Add some.")
        if self._posed is None:
            variables, requirements = list(self.variables.values()), self._requirements.values()
            self._posed = Posed(variables, list(requirements), self._objective)
        return self._posed

    def _aim(self, objective: Any, sign: int) -> None:
        expression = self._expression(objective)
        self._own([expression])
        self._objective, self._posed = (expression, sign, clipped(spelt(objective), 80)), None

    def _add(
        self, name: str | None, text: str, parts: Sequence[Any], lower: Callable[[Lowering], Any]
    ) -> None:
        key, scope = text if name is None else str(name), self._own(parts)
        earlier = self._requirements.get(key, Requirement(key))
        self._requirements[key], self._posed = earlier.extended(text, scope, lower), None

    def _own(self, parts: Sequence[Any]) -> list[Variable]:
        scope = list(variables_in(parts))
        for variable in scope:
            if self.variables.get(variable.name) is not variable:
                raise DataError(f"The variable {variable} belongs to another problem.")
        return scope

    def _scope(self, variables: Iterable[Any]) -> list[Variable]:
        things = [variables] if isinstance(variables, str | Expression) else variables
        scope = [one if isinstance(one, Variable) else self[str(one)] for one in things]
        if not scope:
            raise DataError("No variable is named. Give at least one.")
        self._own(scope)
        return scope

    def _expressions(self, things: Iterable[Any]) -> list[Any]:
        if isinstance(things, str) or not isinstance(things, Iterable):
            raise DataError(f"{things!r} is not a list. Give one, as in ['x', 'y'].")
        return list(
            map(self._expression, things.values() if isinstance(things, Mapping) else things)
        )

    def _expression(self, thing: Any) -> Any:
        if not isinstance(thing, str):
            return thing
        if thing in self.variables:
            return self.variables[thing]
        from whyso.search.constraints.formulas import parse_formula

        return parse_formula(thing, self.variables)


def _domain(name: str, values: Iterable[Any]) -> Sequence[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise DataError(f"The values of {name} are {values!r}. Give a list or a range.")
    units = values.units if isinstance(values, Decimals) else values
    if isinstance(units, range) and max(abs(units.start), abs(units.stop)) > 10**17:
        raise DataError(f"The values of {name} have too many digits. Keep to 17 in all.")
    if (
        isinstance(values, range | Decimals)
        and isinstance(units, range)
        and abs(units.step) == 1
        and units
    ):
        return values
    distinct: dict[Any, Any] = {}
    # A set's order would change from run to run.
    for value in sorted(values, key=str) if isinstance(values, set | frozenset) else values:
        value = value.item() if hasattr(value, "item") else value  # Of NumPy.
        try:
            distinct.setdefault(exact(value) if is_number(value) else value, value)
        except TypeError:
            raise DataError(
                f"{value!r} cannot be a value of {name}. Use a tuple or text."
            ) from None
        if len(distinct) > MOST_LISTED_VALUES:
            raise DataError(
                f"{name} lists over {MOST_LISTED_VALUES:,} values. Give a range with a step of 1, "
                "and multiply it where it is used."
            )
    if not distinct:
        raise DataError(f"{name} has no values. Give it at least one.")
    return tuple(distinct.values())


def _some(things: Sequence[Any]) -> str:
    return ", ".join(map(spelt, things))
